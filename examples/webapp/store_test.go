package webapp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/update"
)

// These tests hold update.Resource to the real API server, controller-runtime and kstatus.

var webOnly = conditions.Policy{Sources: []string{"web"}}

func newResource(t *testing.T) *update.Resource[*WebApp] {
	resource, err := update.NewResource(server.Client.Get, server.Client.Status().Update, statusFields, webOnly)
	require.NoError(t, err)
	return resource
}

// end is a reconcile that returns the error, or reports the findings.
func end(ctx context.Context, resource *update.Resource[*WebApp], seen *WebApp, url string, failure error, findings ...conditions.Finding) (err error) {
	var requeueAfter time.Duration
	status := resource.Begin(seen)
	defer status.End(ctx, &requeueAfter, &err)
	seen.Status.URL = url
	if failure == nil {
		status.Report(conditions.Report{Source: "web", Findings: findings})
	}
	return failure
}

func TestNoFieldIsLostInAnyLife(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			seen := playLife(t, rand.New(rand.NewPCG(seed, 1)))
			for _, what := range []string{"conflict", "lost reply", "stale cache", "Current", "InProgress", "Failed"} {
				assert.Positive(t, seen[what], "the life has no %s", what)
			}
		})
	}
}

// playLife reconciles one WebApp beside a second writer, in virtual time. It counts what has happened.
func playLife(t *testing.T, random *rand.Rand) map[string]int {
	a, now, seen := newRig(t).create("shop", firstSpec), time.Now(), map[string]int{}
	sometimes := func(what string) bool {
		happens := random.IntN(4) == 0
		if happens {
			seen[what]++
		}
		return happens
	}
	var backedUp string
	backUp := func() {
		backedUp = fmt.Sprint("Backup", random.Int())
		a.applyBackedUp(backedUp)
	}
	write := func(ctx context.Context, obj client.Object, _ ...client.SubResourceUpdateOption) error {
		if sometimes("conflict") {
			backUp()
		}
		err := server.Client.Status().Update(ctx, obj)
		if err == nil && sometimes("lost reply") {
			return io.ErrUnexpectedEOF
		}
		return err
	}
	resource, err := update.NewResource(server.Client.Get, write, statusFields, webOnly)
	require.NoError(t, err)
	resource.Now = func() time.Time { return now }
	backUp()

	effects := []conditions.Effect{conditions.Note, conditions.Note, conditions.Progressing, conditions.Unavailable, conditions.Terminal}
	cache, url := a.get(), ""
	for step := range 60 {
		now = now.Add(time.Duration(random.IntN(90)) * time.Second)
		if sometimes("edit") {
			a.edit(fmt.Sprintf(`{"replicas":%d}`, step+3))
		}
		if sometimes("new URL") {
			url = fmt.Sprint("http://", step)
		}
		var failure error
		if sometimes("early return") {
			failure = errors.New("no route")
		}
		finding := conditions.Finding{Effect: effects[random.IntN(len(effects))]}
		if !sometimes("stale cache") {
			cache = a.get()
		}
		stale := cache.Status.URL != a.get().Status.URL

		err := end(t.Context(), resource, cache.DeepCopy(), url, failure, finding)
		if err != nil {
			require.Same(t, failure, err)
		}
		if stale { // the URL that it started from has changed since, so that one may have stayed
			cache = a.get()
			_ = end(t.Context(), resource, cache.DeepCopy(), url, failure, finding)
		}
		live := a.get()
		require.Equal(t, url, live.Status.URL, "step %d", step)
		require.Equal(t, backedUp, a.condition("BackedUp").Reason, "step %d", step)

		want := kstatus.InProgressStatus
		switch {
		case cache.Generation < live.Generation:
		case meta.IsStatusConditionTrue(live.Status.Conditions, "Ready"):
			want = kstatus.CurrentStatus
		case meta.IsStatusConditionTrue(live.Status.Conditions, "Stalled"):
			want = kstatus.FailedStatus
		}
		require.Equal(t, want, a.kstatus().Status, "step %d: %s", step, gist(live))
		seen[string(want)]++
	}
	return seen
}

func TestTheRealTerminalErrorIsKnown(t *testing.T) {
	t.Parallel()
	for _, failure := range []error{
		reconcile.TerminalError(errors.New("bad spec")), reconcile.TerminalError(nil),
		errors.Join(io.EOF, fmt.Errorf("checking: %w", reconcile.TerminalError(io.EOF))),
	} {
		a := newRig(t).create("shop", firstSpec)
		err := end(t.Context(), newResource(t), a.get(), "", failure)
		require.ErrorIs(t, err, reconcile.TerminalError(nil))
		a.isRead("Stalled (TerminalError) at 1", kstatus.FailedStatus)
	}
}

func TestAnAppThatIsReplacedGetsNothingOfTheOld(t *testing.T) {
	t.Parallel()
	a := newRig(t).create("shop", firstSpec)
	old := a.get()
	require.NoError(t, server.Client.Delete(t.Context(), old))
	a.create("shop", firstSpec)
	err := end(t.Context(), newResource(t), old, "http://old", nil)
	require.NoError(t, err)
	assert.Equal(t, Status{ObservedGeneration: -1}, a.get().Status)
}

func TestAMutatingAdmissionPolicysRefusalIsNamed(t *testing.T) {
	t.Parallel()
	a := newRig(t).create("shop", firstSpec)
	apply := server.Kubectl(t.Context(), "apply", "-f", "-")
	apply.Stdin = strings.NewReader(strings.ReplaceAll(`
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: NAME}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: NAME}}
    resourceRules: [{apiGroups: [example.com], apiVersions: [v1], resources: [webapps/status], operations: [UPDATE]}]
  mutations: [{patchType: JSONPatch, jsonPatch: {expression: '[JSONPatch{op: "add", path: "/status/url", value: object.spec.missing}]'}}]
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: NAME}
spec: {policyName: NAME}
`, "NAME", a.namespace))
	output, err := apply.CombinedOutput()
	require.NoError(t, err, "%s", output)

	require.Eventually(t, func() bool { // the server takes a moment to load it
		err = end(t.Context(), newResource(t), a.get(), time.Now().String(), nil)
		return err != nil
	}, patience, 100*time.Millisecond)
	require.ErrorIs(t, err, update.ErrForbidden)
	assert.ErrorContains(t, err, "admission control refuses")
}
