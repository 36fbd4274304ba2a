package operatorstatus_test

import (
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
)

func ExampleEvaluate() {
	var dns operatorv1.DNS

	result, err := operatorstatus.Evaluate(conditions.Policy{}, dns.Status.Conditions, time.Now(), conditions.Report{Source: "dns"})
	if err != nil {
		panic(err)
	}
	dns.Status.Conditions = result.Conditions // store it if result.Changed

	for _, c := range dns.Status.Conditions {
		fmt.Println(c.Type, c.Status)
	}
	// Output:
	// Available True
	// Progressing False
	// Degraded False
	// Upgradeable True
}

func ExampleSource() {
	source := operatorstatus.Source{Operands: map[string]string{"oauth-apiserver": "4.21.0"}}
	status := &operatorv1.OperatorStatus{Conditions: []operatorv1.OperatorCondition{
		{Type: "APIServicesAvailable", Status: operatorv1.ConditionTrue},
		{Type: "APIServerProgressing", Status: operatorv1.ConditionTrue, Reason: "PodsUpdating", Message: "1 of 3 pods is updated"},
	}}
	report := source.Report(&operatorv1.OperatorSpec{}, status, map[string]string{})

	// In a live operator, hand the report to a reporter.Reporter instead.
	result, err := source.Policy("4.21.0").Evaluate(configv1.ClusterOperatorStatus{}, time.Now(), report)
	if err != nil {
		panic(err)
	}
	for _, c := range result.Status.Conditions[:3] {
		fmt.Println(c.Type, c.Status, c.Reason)
	}
	// Output:
	// Available True AsExpected
	// Progressing True APIServer_PodsUpdating
	// Degraded False AsExpected
}
