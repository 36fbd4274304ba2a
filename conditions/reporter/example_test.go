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

// The functions below are those of docs/reporter.md.

func newStatus(client reporter.Client, release string) (*reporter.Reporter, error) {
	return reporter.New(client, reporter.Config{
		Name:   "example",
		Policy: conditions.Policy{Release: release, Sources: []string{"storage"}},
	})
}

func reconcile(ctx context.Context, status *reporter.Reporter, syncStorage func(context.Context) error) error {
	report := conditions.Report{Source: "storage", Err: syncStorage(ctx)}
	return errors.Join(report.Err, status.Report(report))
}

func printWhoHoldsTheRelease(status *reporter.Reporter) {
	state := status.Current()
	if state.Published {
		return
	}
	for _, e := range state.Explanations {
		if e.HoldsVersion {
			fmt.Printf("%s: %s\n", e.Source, e.Why)
		}
	}
}

func newShadow(client reporter.Client, policy conditions.Policy) (*reporter.Reporter, error) {
	return reporter.New(client, reporter.Config{
		Name:   "example",
		Policy: policy,
		Shadow: func(differences []conditions.Change) {
			fmt.Println("differences from the live status:", len(differences))
			for _, d := range differences {
				fmt.Println(d)
			}
		},
	})
}

// run starts the reporter, and returns a function that stops it.
func run(status *reporter.Reporter, err error) (*reporter.Reporter, func()) {
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- status.Start(ctx) }()
	return status, func() { cancel(); <-stopped }
}

func giveUp(ctx context.Context, status *reporter.Reporter, cause error) error {
	err := status.Report(conditions.Report{Source: "storage", Findings: []conditions.Finding{
		{Effect: conditions.Unfinished, Reason: "InvalidConfiguration", Message: cause.Error()}, // holds the release
		{Effect: conditions.Degraded, Reason: "InvalidConfiguration", Message: cause.Error(), Delay: conditions.NoDelay},
	}})
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	return errors.Join(cause, err, status.Flush(ctx))
}

func ExampleReporter_Flush() {
	status, stop := run(newStatus(conditionstest.NewServer[configv1.ClusterOperator](), "4.21.0"))
	defer stop()

	fmt.Println(giveUp(context.Background(), status, errors.New("the bucket has no name")))
	degraded, _ := conditions.Find(status.Current().Status.Conditions, configv1.OperatorDegraded)
	fmt.Println(degraded.Status, degraded.Reason)
	// Output:
	// the bucket has no name
	// True InvalidConfiguration
}

func ExampleReporter_Current() {
	status, stop := run(newStatus(conditionstest.NewServer[configv1.ClusterOperator](), "4.21.0"))
	defer stop()

	if err := status.Flush(context.Background()); err != nil {
		log.Print(err)
	}
	printWhoHoldsTheRelease(status)
	// Output: storage: it has not reported
}

func ExampleConfig_shadow() {
	ctx, client := context.Background(), conditionstest.NewServer[configv1.ClusterOperator]()
	old, stopOld := run(newStatus(client, "4.20.0"))
	defer stopOld()
	if err := errors.Join(old.Report(conditions.Report{Source: "storage"}), old.Flush(ctx)); err != nil {
		log.Print(err)
	}

	shadow, stop := run(newShadow(client, conditions.Policy{Release: "4.21.0", Sources: []string{"storage"}}))
	defer stop()
	if err := shadow.Flush(ctx); err != nil {
		log.Print(err)
	}
	// Output:
	// differences from the live status: 1
	// Progressing: False -> True (AwaitingSources): Updating to 4.21.0: waiting for storage to report
}
