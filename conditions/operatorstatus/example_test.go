package operatorstatus_test

import (
	"fmt"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
)

func ExampleEvaluate() {
	var dns operatorv1.DNS
	policy := conditions.Policy{Release: "4.21.0"}

	result, err := operatorstatus.Evaluate(policy, dns.Status.Conditions, time.Now(), conditions.Report{Source: "dns"})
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
