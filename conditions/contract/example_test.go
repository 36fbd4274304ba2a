package contract_test

import (
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/contract"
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

	history := []contract.Snapshot{{Time: now, Status: status, Release: "4.21.0"}}
	for _, v := range contract.CheckHistory(history, 0) {
		if v.Severity == contract.SeverityError {
			fmt.Printf("%s: %s\n", v.Rule, v.Message)
		}
	}
	// Output: unavailable-in-upgrade: at 2030-01-01T10:00:00Z, in an upgrade, Available was False (NoPods)
}

func ExampleCheck() {
	var status configv1.ClusterOperatorStatus
	status.Conditions, _ = conditions.Set(nil, configv1.ClusterOperatorStatusCondition{Type: configv1.OperatorAvailable, Status: configv1.ConditionTrue}, time.Now())

	for _, v := range contract.Check(status) {
		if v.Severity == contract.SeverityError {
			fmt.Printf("%s: %s\n", v.Rule, v.Message)
		}
	}
	// Output:
	// missing-condition: there is no Progressing condition
	// missing-condition: there is no Degraded condition
	// missing-version: Available is True without an operator version, so upgrades wait for ever
}

func ExampleJudge() {
	co := &configv1.ClusterOperator{Status: configv1.ClusterOperatorStatus{
		Conditions: []configv1.ClusterOperatorStatusCondition{
			{Type: configv1.OperatorAvailable, Status: configv1.ConditionTrue},
			{Type: configv1.OperatorDegraded, Status: configv1.ConditionFalse},
		},
		Versions: []configv1.OperandVersion{{Name: "operator", Version: "4.21.0"}, {Name: "web", Version: "4.20.0"}},
	}}
	expected := []configv1.OperandVersion{{Name: "operator", Version: "4.21.0"}, {Name: "web", Version: "4.21.0"}}

	verdict := contract.Judge(co, expected, contract.ModeUpdate)
	fmt.Println(verdict.Outcome, verdict.Blocks, verdict.Message)
	// Output: Updating true upgrading web from 4.20.0 to 4.21.0
}
