//go:build go1.25

package update_test

import (
	"context"
	"fmt"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/update"
)

func ExampleStatus() {
	ctx := context.Background()
	client := conditionstest.NewServer[configv1.ClusterOperator]() // or a clientset's ClusterOperators()
	client.Inject(conditionstest.Conflict, conditionstest.Timeout)
	policy, report := conditions.Policy{Release: "4.21.0"}, conditions.Report{Source: "web"}

	for range 2 {
		result, err := update.Status(ctx, client, "example", func(co *configv1.ClusterOperator) error {
			next, err := policy.Evaluate(co.Status, time.Now(), report)
			co.Status = next.Status
			return err
		}, update.CreateIfMissing(client.Create, &configv1.ClusterOperator{}))
		fmt.Println(result.Written, err)
	}
	// Output:
	// true <nil>
	// false <nil>
}

func ExampleWriter() {
	ctx := context.Background()
	client := conditionstest.NewServer[configv1.ClusterOperator]()
	writer := update.NewWriter(client, "example", update.CreateIfMissing(client.Create, &configv1.ClusterOperator{}))

	var controllers sync.WaitGroup
	for _, typ := range []configv1.ClusterStatusConditionType{"DNSReady", "RouteReady", "StorageReady"} {
		controllers.Go(func() {
			_, err := writer.Update(ctx, func(co *configv1.ClusterOperator) error {
				ready := configv1.ClusterOperatorStatusCondition{Type: typ, Status: configv1.ConditionTrue}
				co.Status.Conditions, _ = conditions.Set(co.Status.Conditions, ready, time.Now())
				return nil
			})
			if err != nil {
				panic(err)
			}
		})
	}
	controllers.Wait()

	result, err := writer.Update(ctx, func(*configv1.ClusterOperator) error { return nil })
	fmt.Println(len(result.Object.Status.Conditions), err)
	// Output: 3 <nil>
}
