package recipes

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

func TestTakeover(t *testing.T) {
	stored := configv1.ClusterOperatorStatus{
		Conditions: []configv1.ClusterOperatorStatusCondition{
			{Type: configv1.OperatorAvailable, Status: configv1.ConditionTrue},
			{Type: configv1.OperatorDegraded, Status: configv1.ConditionTrue, Reason: "SyncFailed"},
		},
		Versions: []configv1.OperandVersion{{Name: "operator", Version: "4.20.0"}},
	}
	story := conditionstest.NewStoryFrom(t, conditions.Policy{Release: "4.21.0", Sources: []string{"web"}}, stored)
	story.Expect(conditionstest.State{Available: true, Progressing: true, Degraded: true, Version: "4.20.0"})

	story.Report(conditions.Report{Source: "web"})
	story.Advance(time.Minute)
	story.Expect(conditionstest.State{Available: true, Version: "4.21.0"})
}
