package reporter_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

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

// run starts a reporter for the source "storage", and returns a function that stops it.
func run(client reporter.Client, release string, shadow func([]conditions.Change)) (*reporter.Reporter, func()) {
	policy := conditions.Policy{Release: release, Sources: []string{"storage"}}
	status, err := reporter.New(client, reporter.Config{Name: "example", Policy: policy, Shadow: shadow})
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- status.Start(ctx) }()
	return status, func() { cancel(); <-stopped }
}

// An operator that cannot go on stores Degraded before it exits.
func ExampleReporter_Flush() {
	status, stop := run(conditionstest.NewServer[configv1.ClusterOperator](), "4.21.0", nil)
	defer stop()

	const reason, message = "InvalidConfiguration", "the bucket has no name"
	err := status.Report(conditions.Report{Source: "storage", Findings: []conditions.Finding{
		{Effect: conditions.Unfinished, Reason: reason, Message: message}, // holds the release
		{Effect: conditions.Degraded, Reason: reason, Message: message, Delay: conditions.NoDelay},
	}})
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	if err := errors.Join(err, status.Flush(ctx)); err != nil {
		log.Print(err)
	}

	degraded, _ := conditions.Find(status.Current().Status.Conditions, configv1.OperatorDegraded)
	fmt.Println(degraded.Status, degraded.Reason)
	// Output: True InvalidConfiguration
}

// Current says who holds the release.
func ExampleReporter_Current() {
	status, stop := run(conditionstest.NewServer[configv1.ClusterOperator](), "4.21.0", nil)
	defer stop()
	if err := status.Flush(context.Background()); err != nil {
		log.Print(err)
	}

	for _, e := range status.Current().Explanations {
		if e.HoldsVersion {
			fmt.Printf("%s: %s\n", e.Source, e.Why)
		}
	}
	// Output: storage: it has not reported
}

func ExampleConfig_shadow() {
	ctx, client := context.Background(), conditionstest.NewServer[configv1.ClusterOperator]()
	old, stopOld := run(client, "4.20.0", nil)
	defer stopOld()
	if err := errors.Join(old.Report(conditions.Report{Source: "storage"}), old.Flush(ctx)); err != nil {
		log.Print(err)
	}

	shadow, stop := run(client, "4.21.0", func(differences []conditions.Change) {
		for _, d := range differences {
			fmt.Printf("%s is %s, and would be %s (%s)\n", d.Condition, d.From, d.To, d.Reason)
		}
	})
	defer stop()
	if err := shadow.Flush(ctx); err != nil {
		log.Print(err)
	}
	// Output: Progressing is False, and would be True (AwaitingSources)
}
