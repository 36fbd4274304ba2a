package reporter_test

import (
	"context"
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/reporter"
)

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	client := conditionstest.NewServer[configv1.ClusterOperator]() // or a clientset's ClusterOperators()

	status, err := reporter.New(client, reporter.Config{
		Name:   "example",
		Policy: conditions.Policy{Release: "4.21.0", Sources: []string{"web", "imports"}},
		OnChange: func(_ *configv1.ClusterOperator, changes []conditions.Change) {
			for _, change := range changes {
				fmt.Println(change)
			}
			stop()
		},
	})
	if err != nil {
		panic(err)
	}

	// Each controller reports at the end of every reconcile, under a name from Sources.
	err = errors.Join(status.Report(conditions.Report{Source: "web"}), status.Report(conditions.Report{Source: "imports"}))
	// With controller-runtime, mgr.Add(status) starts it.
	if err := errors.Join(err, status.Start(ctx)); err != nil {
		panic(err)
	}
	// Output:
	// Available: none -> True (AsExpected): Available at version 4.21.0
	// Progressing: none -> False (AsExpected): Settled at version 4.21.0
	// Degraded: none -> False (AsExpected): No lasting fault
	// Upgradeable: none -> True (AsExpected): Nothing blocks an upgrade
	// version of operator: none -> 4.21.0
}
