//go:build go1.25

package librarygo_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
	"github.com/steadystate/steadystate/conditions/reporter"
	"github.com/steadystate/steadystate/internal/fixture"
)

// verdictOf is what must not move when the writer changes.
func verdictOf(status configv1.ClusterOperatorStatus) map[string]string {
	verdict := map[string]string{}
	for _, c := range status.Conditions {
		if !conditions.IsTimer(c.Type) {
			verdict[string(c.Type)] = string(c.Status) + " " + c.Reason + " " + c.LastTransitionTime.UTC().Format(time.RFC3339)
		}
	}
	for _, v := range status.Versions {
		verdict["version of "+v.Name] = v.Version
	}
	return verdict
}

// keepsVerdict fails if any status that is stored while change runs has another verdict than the one before.
func (a *adopter) keepsVerdict(change func()) {
	a.t.Helper()
	before, err := a.configs.ConfigV1().ClusterOperators().Get(a.t.Context(), a.name, metav1.GetOptions{})
	require.NoError(a.t, err)
	watch, err := a.configs.ConfigV1().ClusterOperators().Watch(a.t.Context(), metav1.ListOptions{
		ResourceVersion: before.ResourceVersion, FieldSelector: fields.OneTermEqualSelector("metadata.name", a.name).String(),
	})
	require.NoError(a.t, err)
	defer watch.Stop()
	time.Sleep(time.Second) // so that a time that is stamped again differs

	change()

	after, err := a.configs.ConfigV1().ClusterOperators().Get(a.t.Context(), a.name, metav1.GetOptions{})
	require.NoError(a.t, err)
	require.NotEqual(a.t, before.ResourceVersion, after.ResourceVersion, "the new writer should have written")
	for seen := before; seen.ResourceVersion != after.ResourceVersion; {
		event := <-watch.ResultChan()
		require.IsType(a.t, seen, event.Object)
		seen = event.Object.(*co)
		assert.Equal(a.t, verdictOf(before.Status), verdictOf(seen.Status))
	}
}

// wordedBy tells the two writers apart by the message of a healthy Upgradeable.
func wordedBy(libraryGo bool) func(configv1.ClusterOperatorStatus) bool {
	return func(status configv1.ClusterOperatorStatus) bool {
		c, _ := conditions.Find(status.Conditions, configv1.OperatorUpgradeable)
		return (c.Message == "All is well") == libraryGo
	}
}

func hasTimers(status configv1.ClusterOperatorStatus) bool {
	return slices.ContainsFunc(status.Conditions, func(c configv1.ClusterOperatorStatusCondition) bool { return conditions.IsTimer(c.Type) })
}

func hasNoTimers(status configv1.ClusterOperatorStatus) bool { return !hasTimers(status) }

func TestTakingOverFromLibraryGo(t *testing.T) {
	t.Parallel()
	healthy, degraded := state{Available: true, Version: "1"}, state{Available: true, Degraded: true, Version: "1"}
	byLibraryGo, byUs := wordedBy(true), wordedBy(false)

	// installed returns an operator that library-go has brought to that state.
	installed := func(t *testing.T, want state) (*adopter, *adopterProcess) {
		a := newAdopter(t)
		a.routeFails.Store(want.Degraded)
		a.set("APIServerAvailable", operatorv1.ConditionTrue, "AsExpected")
		a.set("APIServerProgressing", operatorv1.ConditionFalse, "AsExpected")
		p := a.start("1").withStatusSyncer(a.name)
		a.shows(want, func(status configv1.ClusterOperatorStatus) bool {
			p.operandRuns() // causes a sync
			c, _ := conditions.Find(status.Conditions, configv1.OperatorDegraded)
			return c.Reason != "NoData" && len(status.Versions) == 2
		})
		return a, p
	}

	t.Run("a healthy operator without Deployments goes forward, back and forward, and then upgrades", func(t *testing.T) {
		t.Parallel()
		a, p := installed(t, healthy)
		a.keepsVerdict(func() {
			p.stop()
			p = a.start("1").withOurs() // its versions stay empty
			a.shows(healthy, byUs)
			p.stop()
			p = a.start("1").withStatusSyncer(a.name)
			a.shows(healthy, byLibraryGo)
			p.stop()
			p = a.start("1").operandRuns().withOurs()
			a.shows(healthy, byUs, hasNoTimers)
		})
		p.stop()
		p = a.start("2").withOurs()
		a.shows(state{Available: true, Progressing: true, Version: "1"})
		p.operandRuns().skipAMinute()
		a.shows(state{Available: true, Version: "2"}, hasNoTimers)
	})

	t.Run("a Degraded operator stays so, and a fault that ends after a rollback does not come back", func(t *testing.T) {
		t.Parallel()
		a, p := installed(t, degraded)
		a.keepsVerdict(func() {
			p.stop()
			p = a.start("1").operandRuns().withOurs()
			a.shows(degraded, byUs, hasTimers)
			p.stop()
			p = a.start("1").withStatusSyncer(a.name).operandRuns()
			a.shows(degraded, byLibraryGo, hasTimers)
		})
		time.Sleep(time.Second) // the recovery must be later than the timer, in whole seconds
		a.routeFails.Store(false)
		a.shows(healthy, hasTimers) // library-go leaves them
		a.keepsVerdict(func() {
			p.stop()
			p = a.start("1").operandRuns().withOurs()
			a.shows(healthy, byUs, hasNoTimers)
		})
	})
}

// recordedPair is an operator resource, and the status that library-go made from it.
type recordedPair struct {
	Name            string
	Spec            operatorv1.OperatorSpec
	Status          operatorv1.OperatorStatus
	ClusterOperator configv1.ClusterOperatorStatus
}

func TestRecordedOperatorsAgree(t *testing.T) {
	for _, path := range fixture.Corpus(t, "operator-resources/*.jsonl") {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		for line := range strings.Lines(string(content)) {
			var pair recordedPair
			require.NoError(t, json.Unmarshal([]byte(line), &pair))
			t.Run(filepath.Base(path)+"/"+pair.Name, pair.agrees)
		}
	}
}

func (pair recordedPair) agrees(t *testing.T) {
	versions := map[string]string{}
	for _, v := range pair.ClusterOperator.Versions {
		versions[v.Name] = v.Version
	}
	source := operatorstatus.Source{Operands: versions}
	policy, report := source.Policy(versions["operator"]), source.Report(&pair.Spec, &pair.Status, versions)

	// With nothing to inherit, the resource alone gives the same statuses, reasons and versions.
	fresh, err := policy.Evaluate(configv1.ClusterOperatorStatus{}, time.Now(), report)
	require.NoError(t, err)
	want := verdictOf(pair.ClusterOperator)
	delete(want, string(configv1.EvaluationConditionsDetected))
	differences := conditions.Diff(pair.ClusterOperator, fresh.Status)
	if c, _ := conditions.Find(pair.ClusterOperator.Conditions, configv1.OperatorUpgradeable); c.Reason == "NoData" {
		require.Len(t, differences, 1)
		assert.Equal(t, "True", differences[0].To, "no Upgradeable condition blocks nothing")
		delete(want, string(configv1.OperatorUpgradeable))
	} else {
		assert.Empty(t, differences)
	}

	// A takeover on the real server moves none of them, and no time.
	c := realCluster(t)
	operators := c.configs.ConfigV1().ClusterOperators()
	obj, err := operators.Create(t.Context(), &co{ObjectMeta: metav1.ObjectMeta{Name: newName()}}, metav1.CreateOptions{})
	require.NoError(t, err)
	obj.Status = pair.ClusterOperator
	_, err = operators.UpdateStatus(t.Context(), obj, metav1.UpdateOptions{})
	require.NoError(t, err)
	r, err := reporter.New(operators, reporter.Config{Name: obj.Name, Policy: policy})
	require.NoError(t, err)
	require.NoError(t, r.Report(report))
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(t, r.Start(t.Context())) })
	t.Cleanup(running.Wait)
	require.NoError(t, r.Flush(t.Context()))

	stored := c.status(t, obj.Name)
	assert.Subset(t, verdictOf(stored), want)
	assert.Len(t, stored.Versions, len(versions))
	assert.False(t, hasTimers(stored))
	for _, c := range pair.Status.Conditions {
		for _, united := range stored.Conditions {
			if strings.HasSuffix(c.Type, string(united.Type)) {
				assert.Contains(t, united.Message, c.Message, "the message of %s", c.Type)
			}
		}
	}
}
