package conditions_test

import (
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
)

func ExamplePolicy_Evaluate() {
	now := time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)
	policy := conditions.Policy{Release: "4.21.0", Sources: []string{"certificates"}}
	report := conditions.Report{Source: "certificates", Findings: []conditions.Finding{{
		Effect:  conditions.Degraded,
		Subject: "secret/serving-cert",
		Reason:  "CertificateExpired",
		Message: "it has expired; delete the secret to have it issued again",
	}}}

	first, err := policy.Evaluate(configv1.ClusterOperatorStatus{}, now, report)
	if err != nil {
		panic(err)
	}
	fmt.Println("ask again after", first.Next.Sub(now))

	second, err := policy.Evaluate(first.Status, first.Next, report)
	if err != nil {
		panic(err)
	}
	fmt.Println(second.Changes)
	// Output:
	// ask again after 2m0s
	// [Degraded: False -> True (CertificateExpired): secret/serving-cert: it has expired; delete the secret to have it issued again]
}

func ExampleSet() {
	now := time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)
	detected := configv1.ClusterOperatorStatusCondition{Type: configv1.EvaluationConditionsDetected, Status: configv1.ConditionFalse}

	list, changed := conditions.Set(nil, detected, now)
	fmt.Println(changed)
	list, changed = conditions.Set(list, detected, now.Add(time.Hour))
	fmt.Println(changed, list[0].LastTransitionTime.Format(time.Kitchen))
	// Output:
	// true
	// false 12:00PM
}

func ExamplePolicy_Explain() {
	now := time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)
	report := conditions.Report{Source: "certificates", Findings: []conditions.Finding{{Effect: conditions.Degraded, Reason: "CertificateExpired"}}}

	explanations, err := conditions.Policy{Release: "4.21.0"}.Explain(configv1.ClusterOperatorStatus{}, now, report)
	if err != nil {
		panic(err)
	}
	for _, e := range explanations {
		for _, wait := range e.Waits {
			fmt.Printf("%s: %s, %s until %s; then %s\n", e.Source, wait.Kind, wait.State, wait.Deadline.Format(time.TimeOnly), wait.Then)
		}
	}
	// Output:
	// certificates: Fault, Waiting until 12:02:00; then it makes Degraded=True
}
