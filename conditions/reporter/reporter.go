// Package reporter keeps a ClusterOperator up to date for an operator with any number of controllers.
//
// Each controller hands its conditions.Report to one [Reporter], which evaluates them on the live
// status, writes it, wakes itself when a delay runs out, retries failed writes, and repairs a
// ClusterOperator that was edited or deleted.
//
// Run one Reporter for each ClusterOperator, under leader election: two releases that both
// write would take turns.
package reporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/update"
)

// Client is the part of the OpenShift clientset's ClusterOperators() that a Reporter uses.
// It needs get and create on clusteroperators, and update on clusteroperators/status.
type Client interface {
	update.Client[*configv1.ClusterOperator]
	Create(ctx context.Context, co *configv1.ClusterOperator, opts metav1.CreateOptions) (*configv1.ClusterOperator, error)
}

// Clock tells the time. The clocks of k8s.io/utils/clock fit.
type Clock interface {
	Now() time.Time
	After(d time.Duration) <-chan time.Time
}

// Config describes a Reporter. Name, Policy.Release and Policy.Sources are required.
type Config struct {
	// Name is the ClusterOperator's.
	Name   string
	Policy conditions.Policy
	// OnChange is called after each stored write, with the object as stored. changes is empty if
	// only a message or a timer changed. The next write waits for it to return.
	OnChange func(co *configv1.ClusterOperator, changes []conditions.Change)
	// OnError is called after each failed write, which is then retried, and for a report that is
	// refused, so it must be safe for concurrent use. The default logs the error.
	OnError func(err error)
	// Poll is how often to look for edits and deletions. The default is 1 minute.
	Poll time.Duration
	// Clock is for tests. The default is the system's.
	Clock Clock
}

// Reporter collects reports and stores the status. Its methods are safe for concurrent use.
type Reporter struct {
	config  Config
	writer  *update.Writer[*configv1.ClusterOperator]
	inbox   *inbox
	running atomic.Bool

	// These belong to the goroutine that runs Start.
	stored  *configv1.ClusterOperatorStatus // the last status confirmed
	sent    *write                          // the last write, until it is confirmed
	offered []configv1.OperandVersion       // the last new versions sent, which a request that timed out may yet store
}

// New returns a Reporter, which does nothing until it is started.
func New(client Client, config Config) (*Reporter, error) {
	switch {
	case client == nil || config.Name == "":
		return nil, errors.New("a reporter needs a client and the ClusterOperator's name")
	case len(config.Policy.Sources) == 0:
		return nil, errors.New("a reporter needs Policy.Sources, or the first source to report would publish the version")
	case config.Poll != 0 && config.Poll < time.Millisecond:
		return nil, fmt.Errorf("the poll interval %s is under a millisecond", config.Poll)
	}
	if _, err := config.Policy.Evaluate(configv1.ClusterOperatorStatus{}, time.Unix(0, 0)); err != nil {
		return nil, err
	}
	config.Policy.Sources = slices.Clone(config.Policy.Sources)
	config.Policy.RelatedObjects = slices.Clone(config.Policy.RelatedObjects)
	config.Policy.Retire = slices.Clone(config.Policy.Retire)
	config.Poll = cmp.Or(config.Poll, time.Minute)
	if config.Clock == nil {
		config.Clock = systemClock{}
	}
	if config.OnError == nil {
		config.OnError = utilruntime.HandleError
	}
	return &Reporter{
		config: config,
		writer: update.NewWriter(client, config.Name, update.CreateIfMissing(client.Create, &configv1.ClusterOperator{})),
		inbox:  newInbox(config.Policy.Sources),
	}, nil
}

// Report replaces what the source last said. It keeps a copy, does not wait for the server, and
// may be called before Start. The only error is a source that the policy does not declare, which
// OnError is told too.
func (r *Reporter) Report(report conditions.Report) error {
	err := r.inbox.put(report)
	if err != nil {
		r.config.OnError(err)
	}
	return err
}

// NeedLeaderElection tells a controller-runtime manager to start the Reporter on the leader only.
func (*Reporter) NeedLeaderElection() bool { return true }

// Start runs until ctx ends and returns nil. It starts no write after that, not even a last one,
// since another leader may have taken over. It returns an error only if the Reporter is running already.
func (r *Reporter) Start(ctx context.Context) error {
	if !r.running.CompareAndSwap(false, true) {
		return errors.New("the reporter is running already")
	}
	defer r.running.Store(false)
	r.config.Policy.Started, r.stored, r.sent, r.offered = r.config.Clock.Now(), nil, nil, nil

	for failures := 0; ctx.Err() == nil; {
		next, err := r.sync(ctx)
		now := r.config.Clock.Now()
		switch {
		case ctx.Err() != nil:
		case err != nil:
			r.config.OnError(fmt.Errorf("reporting ClusterOperator %q: %w", r.config.Name, err))
			// New reports do not cut this short: they would not mend a missing RBAC rule.
			r.sleep(ctx, now.Add(min(time.Second<<min(failures, 5), r.config.Poll)), nil)
			failures++
		default:
			failures = 0
			if poll := now.Add(r.config.Poll); next.IsZero() || poll.Before(next) {
				next = poll
			}
			r.sleep(ctx, next, r.inbox.news)
		}
	}
	return nil
}

func (r *Reporter) sleep(ctx context.Context, until time.Time, interrupt <-chan struct{}) {
	clock := r.config.Clock
	wait := until.Sub(clock.Now())
	if wait <= 0 {
		return
	}
	alarm := clock.After(wait)
	if !clock.Now().Before(until) { // a test's clock can jump between the two calls
		return
	}
	select {
	case <-ctx.Done():
	case <-interrupt:
	case <-alarm:
	}
}

type systemClock struct{}

func (systemClock) Now() time.Time                         { return time.Now() }
func (systemClock) After(d time.Duration) <-chan time.Time { return time.After(d) }
