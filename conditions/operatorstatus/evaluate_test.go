package operatorstatus_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
)

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func TestEvaluate(t *testing.T) {
	further := []configv1.ClusterOperatorStatusCondition{{Type: "Admitted", Status: "True", Reason: "Valid"}}
	four := []string{"Available", "Progressing", "Degraded", "Upgradeable"}
	for name, tc := range map[string]struct {
		policy   conditions.Policy
		previous []operatorv1.OperatorCondition
		report   conditions.Report
		want     []string
	}{
		"a new resource gets the four": {want: four},
		"conditions keep their places": {
			previous: []operatorv1.OperatorCondition{{Type: "Other"}, {Type: "Degraded", Status: "False"}},
			want:     []string{"Other", "Degraded", "Available", "Progressing", "Upgradeable"},
		},
		"a retired type goes": {
			policy:   conditions.Policy{Retire: []configv1.ClusterStatusConditionType{"Old"}},
			previous: []operatorv1.OperatorCondition{{Type: "Old", Status: "True"}},
			want:     four,
		},
		"a part's further condition is there once": {
			report: conditions.Report{Parts: []conditions.Report{{Source: "a", Conditions: further}}},
			want:   append(four, "Admitted"),
		},
		"readiness is there once": {policy: conditions.Policy{Ready: true}, want: append(four, "Ready", "Reconciling", "Stalled")},
	} {
		t.Run(name, func(t *testing.T) {
			tc.policy.Release, tc.report.Source = "1", "dns"
			first, err := operatorstatus.Evaluate(tc.policy, tc.previous, start, tc.report)
			require.NoError(t, err)
			assert.True(t, first.Changed)
			var types []string
			for _, c := range first.Conditions {
				types = append(types, c.Type)
			}
			assert.Equal(t, tc.want, types)

			slices.Reverse(first.Conditions)
			again, err := operatorstatus.Evaluate(tc.policy, first.Conditions, start.Add(time.Hour), tc.report)
			require.NoError(t, err)
			assert.False(t, again.Changed, "in whatever order it was stored")
		})
	}
}

func TestEvaluateTimesAFaultAndLeavesOthersAlone(t *testing.T) {
	policy := conditions.Policy{Release: "1"}
	other := operatorv1.OperatorCondition{Type: "PodsScheduled", Status: "True"}
	fault := conditions.Report{Source: "dns", Findings: []conditions.Finding{{Effect: conditions.Degraded, Reason: "Short"}}}

	waiting, err := operatorstatus.Evaluate(policy, []operatorv1.OperatorCondition{other}, start, fault)
	require.NoError(t, err)
	require.Equal(t, start.Add(2*time.Minute), waiting.Next)
	assert.Equal(t, 30*time.Second, waiting.RequeueAfter)
	shown, err := operatorstatus.Evaluate(policy, waiting.Conditions, waiting.Next, fault)
	require.NoError(t, err)
	require.Len(t, shown.Changes, 1)
	assert.Equal(t, "Degraded: False -> True (Short): dns: Short", shown.Changes[0].String())
	assert.Equal(t, other, shown.Conditions[0])

	failed, err := operatorstatus.Evaluate(conditions.Policy{Sources: []string{"another"}}, shown.Conditions, waiting.Next, fault)
	require.Error(t, err)
	assert.Equal(t, operatorstatus.Result{Conditions: shown.Conditions}, failed)
}

func TestEvaluateWithoutARelease(t *testing.T) {
	longAgo := metav1.NewTime(start.Add(-1000 * time.Hour))
	outage := conditions.Finding{Effect: conditions.Unavailable, Reason: "NoPods", Message: "no pod is available"}
	shortage := conditions.Finding{Effect: conditions.Unfinished, Reason: "Short", Message: "2 of 3 pods are available"}
	for name, tc := range map[string]struct {
		stored  operatorv1.ConditionStatus
		finding conditions.Finding
		want    string
	}{
		"a new resource is unavailable with its cause's reason": {"", outage, "False NoPods"},
		"so is one that has been down for weeks":                {"False", outage, "False NoPods"},
		"one that was available stays so with a pod missing":    {"True", shortage, "True AsExpected"},
	} {
		t.Run(name, func(t *testing.T) {
			var previous []operatorv1.OperatorCondition
			if tc.stored != "" {
				previous = append(previous, operatorv1.OperatorCondition{Type: "Available", Status: tc.stored, LastTransitionTime: longAgo})
			}
			report := conditions.Report{Source: "router", Findings: []conditions.Finding{tc.finding}}
			result, err := operatorstatus.Evaluate(conditions.Policy{}, previous, start, report)
			require.NoError(t, err)
			assert.Equal(t, tc.want, string(result.Conditions[0].Status)+" "+result.Conditions[0].Reason)
			for _, c := range result.Conditions[:4] {
				assert.NotRegexp(t, "(?i)install|version|updating", c.Reason+" "+c.Message)
			}
			again, err := operatorstatus.Evaluate(conditions.Policy{}, result.Conditions, start, report)
			require.NoError(t, err)
			assert.False(t, again.Changed)
		})
	}
}

func TestEvaluateRetriesAnErrorBeforeItsDelayEnds(t *testing.T) {
	result, err := operatorstatus.Evaluate(conditions.Policy{Release: "1"}, nil, start, conditions.Report{Source: "dns", Err: errors.New("timeout")})
	require.NoError(t, err)
	assert.Equal(t, start.Add(2*time.Minute), result.Next)
	assert.Equal(t, time.Second, result.RequeueAfter)
}
