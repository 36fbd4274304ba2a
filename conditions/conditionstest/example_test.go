package conditionstest_test

import (
	"context"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// printer stands in for the *testing.T that an example does not have.
type printer struct{}

func (printer) Helper()                           {}
func (printer) Errorf(format string, args ...any) { fmt.Printf(format, args...) }
func (printer) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func ExampleStory() {
	var t printer

	story := conditionstest.NewStory(t, conditions.Policy{Release: "1.0", Sources: []string{"db"}})
	story.Report(conditions.Report{Source: "db", Findings: []conditions.Finding{{Effect: conditions.Degraded, Reason: "SlowDisk"}}})
	story.Advance(time.Minute)
	story.Expect(conditionstest.State{Available: true, Version: "1.0"})

	wait := story.Explain()[0].Waits[0]
	fmt.Println(wait.Condition, "in", wait.Deadline.Sub(story.Now()))

	story.Advance(time.Minute)
	story.Expect(conditionstest.State{Available: true, Degraded: true, Version: "1.0"})
	fmt.Println(story.Condition(configv1.OperatorDegraded).Reason)
	// Output:
	// Degraded in 1m0s
	// SlowDisk
}

func ExampleServer() {
	ctx, server := context.Background(), conditionstest.NewServer[configv1.ClusterOperator]()
	co, err := server.Create(ctx, &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "example"}}, metav1.CreateOptions{})
	if err != nil {
		panic(err)
	}

	co.Status.Conditions = []configv1.ClusterOperatorStatusCondition{{Type: configv1.OperatorAvailable, Status: configv1.ConditionTrue}}
	_, err = server.UpdateStatus(ctx, co, metav1.UpdateOptions{})
	fmt.Println("a zero time is invalid:", apierrors.IsInvalid(err))
	// Output: a zero time is invalid: true
}
