package conditions_test

import (
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
)

func ExampleCheckHistory() {
	now := time.Date(2030, time.January, 1, 10, 0, 0, 0, time.UTC)
	status := configv1.ClusterOperatorStatus{Versions: []configv1.OperandVersion{{Name: "operator", Version: "4.20.0"}}}
	for _, c := range []configv1.ClusterOperatorStatusCondition{
		{Type: configv1.OperatorAvailable, Status: configv1.ConditionFalse, Reason: "NoPods"},
		{Type: configv1.OperatorProgressing, Status: configv1.ConditionTrue, Reason: "RollingOut"},
		{Type: configv1.OperatorDegraded, Status: configv1.ConditionFalse, Reason: "AsExpected"},
	} {
		status.Conditions, _ = conditions.Set(status.Conditions, c, now)
	}

	history := []conditions.Snapshot{{Time: now, Status: status, Release: "4.21.0"}}
	for _, v := range conditions.CheckHistory(history, 0) {
		if v.Severity == conditions.SeverityError {
			fmt.Printf("%s: %s\n", v.Rule, v.Message)
		}
	}
	// Output: unavailable-in-upgrade: at 2030-01-01T10:00:00Z, in an upgrade, Available was False (NoPods)
}
