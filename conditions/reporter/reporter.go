// Package reporter keeps a ClusterOperator up to date for an operator with any number of controllers.
//
// Each controller hands its conditions.Report to one [Reporter]. The Reporter keeps the status in
// memory, starting from the stored one, and moves it on as reports come and delays run out, whether
// or not the API server answers. It stores the status at this pace:
//
//   - The status of one of the four conditions, or the versions: at once, but with at least a second between writes.
//   - The first change to each kind of a source's timers after a start: the same, so that an
//     operator that keeps crashing still shows a lasting fault.
//   - Anything else, such as a message or a timer: within ten seconds, and no more often.
//
// So an error whose text changes ten times a second costs six requests a minute. A healthy restart
// writes nothing, if every source reports within ten seconds. A condition that changes and changes back
// between two writes keeps its stored transition time. Every upgrade stores Progressing=True, even one
// with nothing to roll out, because OpenShift's CI looks for it; the new version follows a second later.
//
// A new version, or a first Available=True, is taken back if a report contradicts it before its write is sent.
//
// Package update retries a failed write for up to 30 seconds. Then OnError is told, and the Reporter
// tries again. Its attempts start 1, 2, 4 and at most 32 seconds apart, or sooner with a shorter Poll.
//
// Run one Reporter for each ClusterOperator, under leader election: two releases that both write would take turns.
//
// # Repair
//
// The Reporter creates the ClusterOperator if it is missing. It writes from the object that it last
// stored, and reads only after a failed write or to look for edits, when it has made no request for [Config].Poll.
//
//   - It undoes an edit of the four conditions, the timers, the versions, or anything that the policy or a current report gives.
//   - It keeps any other change to the conditions, the related objects or the extension. Only an
//     emptied list of related objects is put back.
//   - If the object was deleted or recreated, or has lost one of the four conditions, it restores all
//     that is missing, others' data included.
//
// # Limits
//
//   - A timer can be up to ten seconds newer than what is stored. If the process dies then, its successor
//     goes by the stored one. A source that never reports goes unnoticed if no process lives for ten seconds.
//   - After a burst of 40 changed reports, reports are evaluated together, 20 times a second. A fault that comes and goes
//     between two evaluations is not seen. The start of a rollout, an extension and further conditions are never lost that way.
//   - Until its first read, the Reporter has no status to move on. It remembers the last 64 changes of
//     the reports, not counting changes of wording, and applies them once it has one.
package reporter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/update"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/syncer"
	"github.com/steadystate/steadystate/internal/text"
)

// Client is the part of the OpenShift clientset's ClusterOperators() that a Reporter uses. It needs
// get and create on clusteroperators, and update on clusteroperators/status. A shadow needs only get.
type Client interface {
	update.Client[*configv1.ClusterOperator]
	Create(ctx context.Context, co *configv1.ClusterOperator, opts metav1.CreateOptions) (*configv1.ClusterOperator, error)
}

// Config describes a Reporter. Name, Policy.Release and Policy.Sources are required.
//
// OnChange, OnError and Shadow cannot hold up the status. Each is called in order, on a goroutine that writes do not wait for. If
// one falls 256 calls behind, the oldest are dropped. A panic is recovered and told to OnError, or logged if it is OnError's own.
type Config struct {
	// Name is the ClusterOperator's.
	Name   string
	Policy conditions.Policy
	// OnChange is called after each stored write, with the object as stored. changes is empty if
	// no status, reason or version changed.
	OnChange func(co *configv1.ClusterOperator, changes []conditions.Change)
	// OnError is called after each failed write, which is then retried. [Reporter.Report] also calls it
	// for a report that it refuses, so it must be safe for concurrent use. The default logs the error.
	OnError func(err error)
	// Shadow, if set, makes a Reporter that never writes or creates, to run beside the code that does. It is told how the
	// Reporter's status differs from the live one: once at the start, and then whenever that changes, also to no difference.
	// From is the live value and To is the Reporter's. Messages are not compared. A difference counts once it has lasted 10
	// seconds, or at a [Reporter.Flush]. A change of the live object is noticed within Poll, or by [Reporter.Observe].
	//
	// Once the release is published, no condition shows a source that would hold the next one. If one has for 5 minutes,
	// a last difference says so in its Message. Its Operand is "operator", and From and To are both the release.
	//
	// A shadow starts from the live status and then keeps its own. Its timers are not stored, so its delays
	// start again when the process does.
	Shadow func(differences []conditions.Change)
	// Poll is how often to look for edits and deletions. The default is 1 minute. If an
	// informer calls [Reporter.Observe], set it to [conditions.Never]: an idle Reporter then makes no request.
	Poll time.Duration
	// Clock is for tests. Delays and the pace both go by it. The default is the system's.
	Clock Clock
}

// Reporter collects reports and stores the status. Its methods are safe for concurrent use.
type Reporter struct {
	config Config
	client *prereadClient
	writer *update.Writer[*configv1.ClusterOperator]
	inbox  *inbox
	state  *loopState
	// watched is the object of the last Observe, until the loop takes it. observed has a value then.
	watched  atomic.Pointer[configv1.ClusterOperator]
	observed chan struct{}
	running  atomic.Bool
	// changeCalls are those of OnChange or Shadow, and errorCalls those of OnError.
	changeCalls, errorCalls callbacks
}

// New returns a Reporter, which does nothing until it is started. If the release is the build
// placeholder 0.0.1-snapshot, New logs a warning with [slog.Default]; the release is still published.
func New(client Client, config Config) (*Reporter, error) {
	switch {
	case client == nil || config.Name == "":
		return nil, errors.New("a reporter needs a client and the ClusterOperator's name")
	case len(config.Policy.Sources) == 0:
		return nil, errors.New("a reporter needs Policy.Sources, or the first source to report would publish the version")
	case config.Poll != 0 && config.Poll < time.Millisecond:
		return nil, fmt.Errorf("the poll interval %s is under a millisecond", config.Poll)
	}
	if err := config.Policy.Validate(); err != nil {
		return nil, err
	}
	if status.IsPlaceholder(config.Policy.Release) {
		slog.Warn("the release is a build placeholder, so an upgrade would wait for ever; outside development, build the manifests into the release",
			"clusteroperator", config.Name, "release", config.Policy.Release)
	}
	config.Policy.Sources = slices.Clone(config.Policy.Sources)
	config.Policy.RelatedObjects = slices.Clone(config.Policy.RelatedObjects)
	config.Policy.MayStaySilent = slices.Clone(config.Policy.MayStaySilent)
	config.Policy.Retire = slices.Clone(config.Policy.Retire)
	config.Poll = cmp.Or(config.Poll, time.Minute)
	if config.Clock == nil {
		config.Clock = systemClock{}
	}
	if config.OnError == nil {
		config.OnError = utilruntime.HandleError
	}

	r := &Reporter{config: config, client: &prereadClient{Client: client}, inbox: newInbox(config.Policy), state: newLoopState(), observed: make(chan struct{}, 1)}
	r.errorCalls = callbacks{name: "OnError", onError: utilruntime.HandleError}
	if config.Shadow != nil {
		r.changeCalls = callbacks{name: "Shadow", onError: r.handleError}
		r.writer = update.NewWriter(readOnly(client), config.Name)
	} else {
		r.changeCalls = callbacks{name: "OnChange", onError: r.handleError}
		r.writer = update.NewWriter(r.client, config.Name, update.CreateIfMissing(client.Create, &configv1.ClusterOperator{}))
	}
	return r, nil
}

// prereadClient answers the next Get with an object that is at hand, if it is given one.
type prereadClient struct {
	Client
	next atomic.Pointer[configv1.ClusterOperator]
}

func (c *prereadClient) Get(ctx context.Context, name string, opts metav1.GetOptions) (*configv1.ClusterOperator, error) {
	co := c.next.Swap(nil)
	if co != nil {
		return co, nil
	}
	return c.Client.Get(ctx, name, opts)
}

// readOnly returns a client that has no way to write, and that reads a missing object as an empty one.
func readOnly(client Client) update.Client[*configv1.ClusterOperator] {
	return update.Funcs[*configv1.ClusterOperator]{
		GetFunc: func(ctx context.Context, name string) (*configv1.ClusterOperator, error) {
			co, err := client.Get(ctx, name, metav1.GetOptions{})
			if apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) { // the second is a missing CRD
				return &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: name}}, nil
			}
			return co, err
		},
	}
}

// Report replaces what the source last said. It keeps a copy, does not wait for the server, and
// may be called before Start. A report that says the same as the last one costs a comparison.
//
// The error is for a report that is refused, because the policy does not declare its source or
// [conditions.Policy.Validate] finds a mistake. OnError is told too, and the source's last report stands.
//
// The report's own Err is not returned, and only another report clears it. So that a controller
// tries again, end its reconcile with
//
//	return ctrl.Result{}, errors.Join(report.Err, status.Report(report))
func (r *Reporter) Report(report conditions.Report) error {
	err := r.inbox.put(report, r.config.Clock.Now())
	if err != nil {
		r.errorCalls.protect(func() { r.config.OnError(text.RedactError(err)) })
	}
	return err
}

// Observe tells the Reporter what an informer has for the ClusterOperator. Pass nil if it has none.
// If someone has edited or deleted it, the Reporter reads it within a second and repairs it, instead
// of at the next Poll. The informer needs list and watch on clusteroperators.
//
// Call it as often as you like: an object that is as the Reporter left it costs no request, and one
// with another name is ignored. A cache that is behind can cause a read, but never a write.
func (r *Reporter) Observe(co *configv1.ClusterOperator) {
	switch {
	case co == nil:
		r.watched.Store(&configv1.ClusterOperator{})
	case co.Name == r.config.Name:
		r.watched.Store(co.DeepCopy())
	default:
		return
	}
	signal(r.observed)
}

// NeedLeaderElection tells a controller-runtime manager to start the Reporter on the leader only.
func (*Reporter) NeedLeaderElection() bool { return true }

// Start runs until ctx ends and returns nil. It starts no write after that, not even a last one,
// since another leader may have taken over: see [Reporter.Flush]. It gives callbacks a second to
// finish. It returns an error only if the Reporter is running already.
func (r *Reporter) Start(ctx context.Context) error {
	if !r.running.CompareAndSwap(false, true) {
		return errors.New("the reporter is running already")
	}
	defer r.running.Store(false)

	config := syncer.Config{Policy: r.config.Policy, Pace: syncer.ReporterPace(r.config.Poll), Shadow: r.config.Shadow != nil}
	l := loop{Reporter: r, memory: syncer.Start(config, r.config.Clock.Now()), events: make(chan event)}
	l.run(ctx)
	r.state.stopped(r.config.Clock.Now())

	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), callbackTimeout)
	defer cancel()
	r.changeCalls.drain(draining.Done())
	r.errorCalls.drain(draining.Done())
	return nil
}

// handleError queues a call of OnError.
func (r *Reporter) handleError(err error) {
	r.errorCalls.add(func() { r.config.OnError(text.RedactError(err)) })
}

// announce queues a call of Shadow or OnChange.
func (r *Reporter) announce(e event, changes []conditions.Change) {
	nothingStored := e.kind == syncer.Done && !e.written
	switch {
	case r.config.Shadow != nil:
		r.changeCalls.add(func() { r.config.Shadow(changes) })
	case r.config.OnChange != nil && !nothingStored:
		co := e.object.DeepCopy()
		r.changeCalls.add(func() { r.config.OnChange(co, changes) })
	}
}
