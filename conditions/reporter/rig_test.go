//go:build go1.25

package reporter_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/reporter"
	"github.com/steadystate/steadystate/conditions/update"
)

type (
	co        = configv1.ClusterOperator
	status    = configv1.ClusterOperatorStatus
	condition = configv1.ClusterOperatorStatusCondition
	state     = conditionstest.State
	report    = conditions.Report
	finding   = conditions.Finding
)

var (
	steady   = state{Available: true, Version: "1"}
	moving   = state{Available: true, Progressing: true, Version: "1"}
	degraded = state{Available: true, Degraded: true, Version: "1"}
	down     = state{Version: "1"}
	upgraded = state{Available: true, Version: "2"}
	related  = []configv1.ObjectReference{{Resource: "namespaces", Name: "example"}}
)

// stories each begin with the operator running, healthy at release 1, and quiet for the last 15 seconds.
type stories map[string]func(t *testing.T, r *rig)

func (s stories) run(t *testing.T) {
	for name, story := range s {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := &rig{server: conditionstest.NewServer[co](), t: t, config: reporter.Config{
					Name: "x", Policy: conditions.Policy{Sources: []string{"a"}, RelatedObjects: related},
				}}
				r.config.OnChange, r.config.OnError = r.onChange, r.onError
				r.prepare("1")
				r.report()
				r.start()
				defer func() { r.stop() }()
				r.after(15*time.Second, steady)
				r.heard()
				r.traffic()
				story(t, r)
			})
		})
	}
}

// rig is a server and the operator that runs against it, in virtual time. It is the operator's client.
type rig struct {
	server   *conditionstest.Server[*co]
	t        *testing.T
	config   reporter.Config
	reporter *reporter.Reporter
	stop     func()

	mu       sync.Mutex
	changes  []string
	errs     []error
	requests []request
	trouble  trouble
}

type request struct {
	verb string
	at   time.Time
}

// trouble runs before each request is served, and may hold it up or fail it.
type trouble func(ctx context.Context, verb string) error

func unavailable(context.Context, string) error { return apierrors.NewServiceUnavailable("restarting") }

func writesHang(ctx context.Context, verb string) error {
	if verb == "update" {
		<-ctx.Done()
	}
	return ctx.Err()
}

func slow(context.Context, string) error {
	time.Sleep(300 * time.Millisecond)
	return nil
}

func (r *rig) cause(trouble trouble) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trouble = trouble
}

func (r *rig) admit(ctx context.Context, verb string) error {
	r.mu.Lock()
	r.requests = append(r.requests, request{verb, time.Now()})
	trouble := r.trouble
	r.mu.Unlock()
	if trouble == nil {
		return nil
	}
	return trouble(ctx, verb)
}

func (r *rig) Get(ctx context.Context, name string, opts metav1.GetOptions) (*co, error) {
	if err := r.admit(ctx, "get"); err != nil {
		return nil, err
	}
	return r.server.Get(ctx, name, opts)
}

func (r *rig) Create(ctx context.Context, obj *co, opts metav1.CreateOptions) (*co, error) {
	if err := r.admit(ctx, "create"); err != nil {
		return nil, err
	}
	return r.server.Create(ctx, obj, opts)
}

func (r *rig) UpdateStatus(ctx context.Context, obj *co, opts metav1.UpdateOptions) (*co, error) {
	if err := r.admit(ctx, "update"); err != nil {
		return nil, err
	}
	return r.server.UpdateStatus(ctx, obj, opts)
}

// traffic returns the times of the operator's requests with those verbs, or with any, since the last call.
func (r *rig) traffic(verbs ...string) (times []time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, request := range r.requests {
		if len(verbs) == 0 || slices.Contains(verbs, request.verb) {
			times = append(times, request.at)
		}
	}
	r.requests = nil
	return times
}

func (r *rig) onChange(_ *co, changes []conditions.Change) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range changes {
		r.changes = append(r.changes, string(c.Condition)+c.Operand+"="+c.To)
	}
}

func (r *rig) onError(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.errs = append(r.errs, err)
}

// heard returns what the callbacks were told since the last call.
func (r *rig) heard() (changes []string, errs []error) {
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	changes, errs, r.changes, r.errs = r.changes, r.errs, nil, nil
	return changes, errs
}

// prepare replaces the operator with one that is not started yet.
func (r *rig) prepare(release string) {
	if r.stop != nil {
		r.stop()
	}
	r.config.Policy.Release = release
	var err error
	r.reporter, err = reporter.New(r, r.config)
	require.NoError(r.t, err)
}

func (r *rig) start() {
	ctx, cancel := context.WithCancel(r.t.Context())
	var wg sync.WaitGroup
	wg.Go(func() { assert.NoError(r.t, r.reporter.Start(ctx)) })
	r.stop = func() { cancel(); wg.Wait() }
	synctest.Wait()
}

func (r *rig) restart(release string) {
	r.prepare(release)
	r.start()
}

// report makes source a report findings with those effects.
func (r *rig) report(effects ...conditions.Effect) { r.give(sees("a", effects...)) }

func (r *rig) give(reports ...report) {
	r.t.Helper()
	for _, report := range reports {
		require.NoError(r.t, r.reporter.Report(report))
	}
	synctest.Wait()
}

func sees(source string, effects ...conditions.Effect) report {
	seen := report{Source: source}
	for _, effect := range effects {
		seen.Findings = append(seen.Findings, finding{Effect: effect})
	}
	return seen
}

func note(message string) report {
	return report{Source: "a", Findings: []finding{{Effect: conditions.Note, Message: message}}}
}

// edit changes the status as another writer would.
func (r *rig) edit(change func(*status)) {
	_, err := update.Status(r.t.Context(), r.server, "x", func(o *co) error { change(&o.Status); return nil },
		update.CreateIfMissing(r.server.Create, &co{}))
	require.NoError(r.t, err)
}

func set(typ configv1.ClusterStatusConditionType, value configv1.ConditionStatus) func(*status) {
	return func(s *status) {
		s.Conditions, _ = conditions.Set(s.Conditions, condition{Type: typ, Status: value}, time.Now())
	}
}

func (r *rig) deleteObject() {
	require.NoError(r.t, r.server.Delete(r.t.Context(), "x", metav1.DeleteOptions{}))
}

// observe tells the reporter of the live object, as an informer would.
func (r *rig) observe() {
	live, err := r.server.Get(r.t.Context(), "x", metav1.GetOptions{})
	if err != nil {
		live = nil
	}
	r.reporter.Observe(live)
	synctest.Wait()
}

func (r *rig) status() status {
	live, err := r.server.Get(r.t.Context(), "x", metav1.GetOptions{})
	require.NoError(r.t, err)
	return live.Status
}

func (r *rig) condition(typ configv1.ClusterStatusConditionType) condition {
	c, _ := conditions.Find(r.status().Conditions, typ)
	return c
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) after(d time.Duration, want state) {
	r.t.Helper()
	pass(d)
	assert.Empty(r.t, cmp.Diff(want, conditionstest.StateOf(r.status())))
}

// turnsAfter expects one state to be stored until the last second of d, and the other from then.
func (r *rig) turnsAfter(d time.Duration, before, after state) {
	r.t.Helper()
	r.after(d-time.Second, before)
	r.after(time.Second, after)
}
