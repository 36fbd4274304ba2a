package reporter_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/reporter"
	"github.com/steadystate/steadystate/conditions/update"
)

type (
	co    = configv1.ClusterOperator
	state = conditionstest.State
)

var (
	steady   = state{Available: true, Version: "1"}
	moving   = state{Available: true, Progressing: true, Version: "1"}
	degraded = state{Available: true, Degraded: true, Version: "1"}
	related  = []configv1.ObjectReference{{Resource: "namespaces", Name: "example"}}
)

// rig is a server and the operator that runs against it, in virtual time.
type rig struct {
	*conditionstest.Server[*co]
	t        *testing.T
	clock    reporter.Clock
	reporter *reporter.Reporter
	stop     func()

	mu      sync.Mutex
	changes []string
	errs    []error
}

// prepare replaces the operator with one that is not started yet.
func (r *rig) prepare(release string) {
	if r.stop != nil {
		r.stop()
	}
	var err error
	r.reporter, err = reporter.New(r, reporter.Config{
		Name: "x", Clock: r.clock, Policy: conditions.Policy{Release: release, Sources: []string{"a"}, RelatedObjects: related},
		OnChange: func(_ *co, changes []conditions.Change) {
			r.mu.Lock()
			defer r.mu.Unlock()
			for _, c := range changes {
				r.changes = append(r.changes, string(c.Condition)+c.Operand+"="+c.To)
			}
		},
		OnError: func(err error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.errs = append(r.errs, err)
		},
	})
	require.NoError(r.t, err)
}

func (r *rig) start() {
	ctx, cancel := context.WithCancel(r.t.Context())
	var wg sync.WaitGroup
	wg.Go(func() { assert.NoError(r.t, r.reporter.Start(ctx)) })
	r.stop = func() { cancel(); wg.Wait() }
	synctest.Wait()
}

func (r *rig) report(effects ...conditions.Effect) {
	report := conditions.Report{Source: "a"}
	for _, effect := range effects {
		report.Findings = append(report.Findings, conditions.Finding{Effect: effect})
	}
	require.NoError(r.t, r.reporter.Report(report))
	clear(report.Findings) // the reporter has its own copy
	synctest.Wait()
}

func (r *rig) status() configv1.ClusterOperatorStatus {
	live, err := r.Get(r.t.Context(), "x", metav1.GetOptions{})
	require.NoError(r.t, err)
	return live.Status
}

func (r *rig) after(d time.Duration, want state) {
	r.t.Helper()
	time.Sleep(d)
	synctest.Wait()
	assert.Empty(r.t, cmp.Diff(want, conditionstest.StateOf(r.status())))
}

// heard returns what the callbacks were told since the last call.
func (r *rig) heard() (changes []string, errs []error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	changes, errs, r.changes, r.errs = r.changes, r.errs, nil, nil
	return changes, errs
}

// fast is a clock that runs 60 times as fast as the bubble's.
type fast struct{ start time.Time }

func (c fast) Now() time.Time                       { return c.start.Add(60 * time.Since(c.start)) }
func (fast) After(d time.Duration) <-chan time.Time { return time.After(d / 60) }

// Each story begins with the operator running, healthy at release 1.
func TestReporter(t *testing.T) {
	tests := map[string]func(t *testing.T, r *rig){
		"the steady state writes nothing": func(t *testing.T, r *rig) {
			writes := r.StatusWrites()
			r.report()
			r.after(time.Hour, steady)
			assert.Equal(t, writes, r.StatusWrites())
			assert.Equal(t, related, r.status().RelatedObjects)
		},
		"it wakes itself at the deadline, between polls": func(t *testing.T, r *rig) {
			r.after(7*time.Second, steady)
			r.report(conditions.Degraded)
			r.after(119*time.Second, steady)
			r.after(time.Second, degraded)
			changes, _ := r.heard()
			assert.Equal(t, []string{"Degraded=True"}, changes)
		},
		"a successor fires the timer on time": func(_ *testing.T, r *rig) {
			r.report(conditions.Degraded)
			r.after(time.Minute, steady)
			r.prepare("1")
			r.start()
			r.report(conditions.Degraded)
			r.after(59*time.Second, steady)
			r.after(time.Second, degraded)
		},
		"it goes by the injected clock": func(_ *testing.T, r *rig) {
			r.clock = fast{time.Now()}
			r.prepare("1")
			r.start()
			r.report(conditions.Degraded)
			r.after(time.Second, steady)
			r.after(time.Second, degraded)
		},
		"an upgrade with nothing to roll out still shows Progressing": func(t *testing.T, r *rig) {
			r.prepare("2")
			r.report()
			r.start()
			changes, _ := r.heard()
			assert.Equal(t, []string{"Progressing=True", "Progressing=False", "operator=2"}, changes)
		},
		"the start of a rollout is not lost when reports pile up": func(_ *testing.T, r *rig) {
			r.prepare("1")
			r.report(conditions.Progressing)
			r.report(conditions.Unfinished)
			r.start()
			r.after(time.Minute, moving)
			r.report()
			r.report(conditions.Unfinished)
			r.after(0, steady)
		},
		"an edit is repaired, and others' conditions stay": func(t *testing.T, r *rig) {
			_, err := update.Status(t.Context(), r, "x", func(o *co) error {
				o.Status.Conditions[2].Status, o.Status.RelatedObjects = "True", nil
				o.Status.Conditions, _ = conditions.Set(o.Status.Conditions, configv1.ClusterOperatorStatusCondition{Type: "Foreign", Status: "True"}, time.Now())
				return nil
			})
			require.NoError(t, err)
			r.after(time.Minute, steady)
			assert.Len(t, r.status().Conditions, 5)
			assert.Equal(t, related, r.status().RelatedObjects)
		},
		"an edited version does not end an upgrade": func(t *testing.T, r *rig) {
			r.prepare("2")
			r.start()
			r.report(conditions.Unfinished)
			for _, edit := range []configv1.OperandVersion{{Name: "operator", Version: "2"}, {Name: "other", Version: "1"}} {
				_, err := update.Status(t.Context(), r, "x", func(o *co) error { o.Status.Versions[0] = edit; return nil })
				require.NoError(t, err)
				r.after(time.Minute, moving)
			}
		},
		"a change whose reply was lost is announced although the next undoes it": func(t *testing.T, r *rig) {
			r.Inject(conditionstest.LostReply)
			r.report(conditions.Progressing)
			r.report()
			r.after(time.Second, steady)
			changes, _ := r.heard()
			assert.Equal(t, []string{"Progressing=True", "Progressing=False"}, changes)
		},
		"a version whose reply was lost is not taken for an edit": func(_ *testing.T, r *rig) {
			r.prepare("2")
			r.start()
			r.Inject(conditionstest.LostReply)
			r.report()
			r.report(conditions.Unfinished)
			r.after(time.Second, state{Available: true, Version: "2"})
		},
		"a deletion in an upgrade is repaired in full": func(t *testing.T, r *rig) {
			r.prepare("2")
			r.start()
			r.report(conditions.Progressing)
			before := r.status()
			require.NoError(t, r.Delete(t.Context(), "x", metav1.DeleteOptions{}))
			r.after(time.Minute, moving)
			assert.Empty(t, cmp.Diff(before, r.status()))
		},
		"a conflict never becomes a condition, and a lost reply is announced once": func(t *testing.T, r *rig) {
			r.Inject(conditionstest.Conflict, conditionstest.Timeout, conditionstest.LostReply)
			r.report(conditions.Progressing)
			r.after(5*time.Minute, moving)
			changes, errs := r.heard()
			assert.Equal(t, []string{"Progressing=True"}, changes)
			assert.Empty(t, errs)
		},
		"a lasting failure is told, retried slowly however many reports come, and mended": func(t *testing.T, r *rig) {
			r.SetStatusSubresource(false)
			for i := range 600 {
				r.report(slices.Repeat([]conditions.Effect{conditions.Progressing}, 1+i%2)...)
				time.Sleep(100 * time.Millisecond)
			}
			_, errs := r.heard()
			require.Len(t, errs, 5)
			require.ErrorIs(t, errs[0], update.ErrNoStatusSubresource)
			r.SetStatusSubresource(true)
			r.after(32*time.Second, moving)
		},
		"no write starts after the context ends": func(t *testing.T, r *rig) {
			r.Inject(conditionstest.Conflict)
			r.report(conditions.Progressing)
			r.stop()
			writes := r.StatusWrites()
			r.report(conditions.Unavailable)
			r.after(time.Hour, steady)
			assert.Equal(t, writes, r.StatusWrites())
		},
		"an error is reported like a fault": func(t *testing.T, r *rig) {
			require.NoError(t, r.reporter.Report(conditions.Report{Source: "a", Err: errors.New("no access")}))
			r.after(2*time.Minute, degraded)
		},
		"misuse is refused": func(t *testing.T, r *rig) {
			require.ErrorContains(t, r.reporter.Report(conditions.Report{Source: "typo"}), `"typo" is not among the policy's sources ["a"]`)
			_, errs := r.heard()
			assert.Len(t, errs, 1, "in case the caller drops the error")
			require.ErrorContains(t, r.reporter.Start(t.Context()), "running already")
			assert.True(t, r.reporter.NeedLeaderElection())
		},
	}
	for name, story := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := &rig{Server: conditionstest.NewServer[co](), t: t}
				r.prepare("1")
				r.start()
				defer func() { r.stop() }()
				r.after(0, state{Progressing: true})
				r.report()
				r.after(0, steady)
				r.heard()
				story(t, r)
			})
		})
	}
}

func TestNewRefuses(t *testing.T) {
	policy := conditions.Policy{Release: "1", Sources: []string{"a"}}
	for want, config := range map[string]reporter.Config{
		"name":           {Policy: policy},
		"Policy.Sources": {Name: "x", Policy: conditions.Policy{Release: "1"}},
		"no release":     {Name: "x", Policy: conditions.Policy{Sources: policy.Sources}},
		"30ns":           {Name: "x", Policy: policy, Poll: 30},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := reporter.New(conditionstest.NewServer[co](), config)
			require.ErrorContains(t, err, want)
		})
	}
}
