//go:build go1.25

package librarygo_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	libstatus "github.com/openshift/library-go/pkg/operator/status"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
)

// unionDifference is a way in which we may differ from library-go's union. Its text starts an item
// in the comment of package operatorstatus.
type unionDifference string

const (
	diffNoData      unionDifference = "No condition ends in Degraded, Progressing or Upgradeable"
	diffNoAvailable unionDifference = "No condition ends in Available"
	diffShortOutage unionDifference = "An outage under a minute old"
	diffLongOutage  unionDifference = "An outage over 45 minutes old"
	diffUnknown     unionDifference = "A condition is Unknown"
	diffNoTime      unionDifference = "A fault has no lastTransitionTime"
	diffSeveral     unionDifference = "Several causes at once"
	diffSpelling    unionDifference = "A reason is empty or has a space"
)

var healthyStatus = map[configv1.ClusterStatusConditionType]operatorv1.ConditionStatus{
	"Available": "True", "Progressing": "False", "Degraded": "False", "Upgradeable": "True", "EvaluationConditionsDetected": "False",
}

// wordFor is our reason where library-go's is empty.
var wordFor = map[configv1.ClusterStatusConditionType]string{
	"Available": "Unavailable", "Progressing": "Progressing", "Degraded": "Degraded", "Upgradeable": "NotUpgradeable",
	"EvaluationConditionsDetected": "EvaluationConditionsDetected",
}

func inertiaByPrefix(c operatorv1.OperatorCondition) time.Duration {
	switch {
	case strings.HasPrefix(c.Type, "Slow"):
		return 30 * time.Minute
	case strings.HasPrefix(c.Type, "Instant"):
		return 0
	}
	return 2 * time.Minute
}

// randomConditions keeps ages well away from every delay, since library-go reads the real clock.
func randomConditions(random *rand.Rand, now time.Time) []operatorv1.OperatorCondition {
	ages := []time.Duration{10 * time.Second, 90 * time.Second, 10 * time.Minute, 40 * time.Minute, 2 * time.Hour}
	reasons := []string{"Error", "SyncError", "NoPod", "A_B::C_D", "", "Not ready"}
	var list []operatorv1.OperatorCondition
	for _, prefix := range []string{"APIServices", "Slow", "Instant", ""} {
		for _, suffix := range []configv1.ClusterStatusConditionType{"Available", "Progressing", "Degraded", "Upgradeable", "EvaluationConditionsDetected", "Encrypted"} {
			c := operatorv1.OperatorCondition{Type: prefix + string(suffix), Status: healthyStatus[suffix], Reason: reasons[random.IntN(len(reasons))], Message: "some text"}
			if random.IntN(3) == 0 {
				c.Status = []operatorv1.ConditionStatus{"True", "False", "True", "False", "Unknown"}[random.IntN(5)]
			}
			if random.IntN(20) > 0 {
				c.LastTransitionTime = metav1.NewTime(now.Add(-ages[random.IntN(len(ages))]))
			}
			if random.IntN(2) == 0 {
				list = append(list, c)
			}
		}
	}
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

// unionCase is one of the five conditions, as both sides compute it from one resource.
type unionCase struct {
	resource     []operatorv1.OperatorCondition
	now          time.Time
	theirs, ours configv1.ClusterOperatorStatusCondition
	// oursLater is ours after a minute without change.
	oursLater configv1.ClusterOperatorStatusCondition
}

// find returns the conditions with that ending and status that pass the test, if one is given.
func (u unionCase) find(suffix configv1.ClusterStatusConditionType, status operatorv1.ConditionStatus, test func(operatorv1.OperatorCondition) bool) (found []operatorv1.OperatorCondition) {
	for _, c := range u.resource {
		if strings.HasSuffix(c.Type, string(suffix)) && c.Status == status && (test == nil || test(c)) {
			found = append(found, c)
		}
	}
	return found
}

func (u unionCase) age(c operatorv1.OperatorCondition) time.Duration {
	if c.LastTransitionTime.IsZero() {
		return 0
	}
	return u.now.Sub(c.LastTransitionTime.Time)
}

func (u unionCase) pastInertia(c operatorv1.OperatorCondition) bool {
	return u.age(c) >= inertiaByPrefix(c)
}

func (u unionCase) outagesOver(d time.Duration) []operatorv1.OperatorCondition {
	return u.find("Available", "False", func(c operatorv1.OperatorCondition) bool { return u.age(c) >= d })
}

// explain names the difference, or returns "" if it is none that is allowed.
func (u unionCase) explain() unionDifference {
	if u.ours.Type == configv1.OperatorDegraded {
		return u.explainDegraded()
	}
	healthy := string(u.ours.Status) == string(healthyStatus[u.ours.Type])
	switch {
	case u.theirs.Status == u.ours.Status:
		return u.explainReason()
	case !healthy || u.ours.Type == configv1.EvaluationConditionsDetected:
		return ""
	case u.theirs.Reason == "NoData" && u.ours.Type == configv1.OperatorAvailable:
		return allowedIf(u.oursLater.Status == "False" && u.oursLater.Reason == "NoData", diffNoAvailable)
	case u.theirs.Reason == "NoData":
		return diffNoData
	case u.theirs.Status == "Unknown":
		return diffUnknown
	}
	return allowedIf(u.ours.Type == configv1.OperatorAvailable && len(u.outagesOver(time.Minute)) == 0 && u.oursLater.Status == "False", diffShortOutage)
}

func (u unionCase) explainDegraded() unionDifference {
	faults := u.find("Degraded", "True", u.pastInertia)
	blind := slices.Concat(u.find("Degraded", "Unknown", u.pastInertia), u.find("Available", "Unknown", u.pastInertia), u.find("Progressing", "Unknown", u.pastInertia))
	longOutages := u.outagesOver(45 * time.Minute)
	// We are Degraded exactly if there is one of these.
	if (u.ours.Status == "True") != (len(faults)+len(blind)+len(longOutages) > 0) {
		return ""
	}
	switch {
	case u.ours.Status == "False" && u.theirs.Reason == "NoData":
		return diffNoData
	case u.ours.Status == "False":
		undated := func(c operatorv1.OperatorCondition) bool { return c.LastTransitionTime.IsZero() }
		return allowedIf(len(u.find("Degraded", "True", undated))+len(u.find("Degraded", "Unknown", undated)) > 0, diffNoTime)
	case u.namesOneOf("Degraded", u.find("Degraded", "Unknown", nil)), u.namesOneOf("Available", u.find("Available", "Unknown", nil)),
		u.namesOneOf("Progressing", u.find("Progressing", "Unknown", nil)):
		return diffUnknown
	case u.namesOneOf("Available", longOutages):
		return diffLongOutage
	}
	return allowedIf(u.theirs.Status == "True", u.explainReason())
}

// explainReason allows our reason to be library-go's for one of the causes.
func (u unionCase) explainReason() unionDifference {
	typ := u.ours.Type
	causes := slices.DeleteFunc(slices.Clone(u.resource), func(c operatorv1.OperatorCondition) bool {
		return !strings.HasSuffix(c.Type, string(typ)) || c.Status == healthyStatus[typ]
	})
	var reasons []string
	for _, c := range causes {
		reasons = append(reasons, reasonAlone(typ, c))
	}
	if typ == configv1.EvaluationConditionsDetected { // ours are joined too
		slices.Sort(reasons)
		return allowedIf(u.ours.Reason == strings.Join(reasons, "::"), diffSpelling)
	}
	matches := slices.Contains(reasons, u.ours.Reason)
	if len(causes) > 1 {
		return allowedIf(matches, diffSeveral)
	}
	return allowedIf(matches, diffSpelling)
}

// reasonAlone is library-go's reason for one cause, without spaces.
func reasonAlone(typ configv1.ClusterStatusConditionType, c operatorv1.OperatorCondition) string {
	reason := libstatus.UnionClusterCondition(typ, healthyStatus[typ], nil, c).Reason
	if c.Status == "Unknown" && typ != configv1.EvaluationConditionsDetected {
		typ = configv1.OperatorDegraded
	}
	return cmp.Or(strings.ReplaceAll(reason, " ", ""), wordFor[typ])
}

func (u unionCase) namesOneOf(typ configv1.ClusterStatusConditionType, causes []operatorv1.OperatorCondition) bool {
	return slices.ContainsFunc(causes, func(c operatorv1.OperatorCondition) bool { return reasonAlone(typ, c) == u.ours.Reason })
}

func allowedIf(holds bool, difference unionDifference) unionDifference {
	if holds {
		return difference
	}
	return ""
}

func TestEveryDifferenceFromLibraryGosUnionIsDocumented(t *testing.T) {
	source := operatorstatus.Source{Inertia: inertiaByPrefix}
	policy := source.Policy("1")
	installed, err := conditions.Policy{Release: "1"}.Evaluate(configv1.ClusterOperatorStatus{}, time.Now().Add(-24*time.Hour), conditions.Report{Source: "any"})
	require.NoError(t, err)

	counts, same := map[unionDifference]int{}, 0
	for seed := range uint64(20000) {
		now := time.Now()
		resource := randomConditions(rand.New(rand.NewPCG(seed, 0)), now)
		report := source.Report(nil, &operatorv1.OperatorStatus{Conditions: resource}, map[string]string{"operator": "1"})
		result, err := policy.Evaluate(installed.Status, now, report)
		require.NoError(t, err)
		later, err := policy.Evaluate(result.Status, now.Add(time.Minute), report)
		require.NoError(t, err)

		for typ, healthy := range healthyStatus {
			var inertia libstatus.Inertia
			if typ == configv1.OperatorDegraded {
				inertia = inertiaByPrefix
			}
			u := unionCase{resource: resource, now: now, theirs: libstatus.UnionClusterCondition(typ, healthy, inertia, resource...)}
			u.ours, _ = conditions.Find(result.Status.Conditions, typ)
			u.oursLater, _ = conditions.Find(later.Status.Conditions, typ)
			if u.ours.Status == u.theirs.Status && u.ours.Reason == u.theirs.Reason {
				same++
				continue
			}
			difference := u.explain()
			require.NotEmpty(t, difference, "seed %d: library-go has %v, we have %v, from %v", seed, &u.theirs, &u.ours, resource)
			counts[difference]++
		}
	}

	doc, err := os.ReadFile("../operatorstatus/doc.go")
	require.NoError(t, err)
	t.Logf("%6d the same status and reason", same)
	for _, difference := range []unionDifference{diffNoData, diffNoAvailable, diffShortOutage, diffLongOutage, diffUnknown, diffNoTime, diffSeveral, diffSpelling} {
		t.Logf("%6d %s", counts[difference], difference)
		assert.Positive(t, counts[difference], "%q is allowed, but never happens", difference)
		assert.True(t, strings.Contains(string(doc), fmt.Sprintf("- %s: ", difference)), "the package comment has no item for %q", difference)
	}
}
