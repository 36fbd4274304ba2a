//go:build go1.25

package reporter_test

import (
	"context"
	"errors"
	"log"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/reporter"
	"github.com/steadystate/steadystate/conditions/update"
)

// fast is a clock that runs 60 times as fast as the bubble's.
type fast struct{ start time.Time }

func (c fast) Now() time.Time                       { return c.start.Add(60 * time.Since(c.start)) }
func (fast) After(d time.Duration) <-chan time.Time { return time.After(d / 60) }

func TestDelays(t *testing.T) {
	stories{
		"it wakes itself at the deadline, between polls": func(t *testing.T, r *rig) {
			r.report(conditions.Degraded)
			r.turnsAfter(2*time.Minute, steady, degraded)
			changes, _ := r.heard()
			assert.Equal(t, []string{"Degraded=True"}, changes)
		},
		"a successor fires the timer on time": func(_ *testing.T, r *rig) {
			r.report(conditions.Degraded)
			r.after(time.Minute, steady)
			r.restart("1")
			r.report(conditions.Degraded)
			r.turnsAfter(time.Minute, steady, degraded)
		},
		"a successor gives an absent source the full time": func(_ *testing.T, r *rig) {
			r.restart("1")
			r.after(19*time.Minute, steady)
			r.restart("1")
			r.turnsAfter(20*time.Minute, steady, degraded)
		},
		"it goes by the injected clock": func(_ *testing.T, r *rig) {
			r.config.Clock = fast{time.Now()}
			r.restart("1")
			r.report(conditions.Degraded)
			r.after(time.Second, steady)
			r.after(time.Second+time.Millisecond, degraded)
		},
		"an error is reported like a fault": func(_ *testing.T, r *rig) {
			r.give(report{Source: "a", Err: errors.New("no access")})
			r.turnsAfter(2*time.Minute, steady, degraded)
		},
		"healthy time that could not be stored still separates two short outages": func(t *testing.T, r *rig) {
			r.report(conditions.Unavailable)
			pass(10 * time.Second)
			r.cause(unavailable)
			r.report()
			pass(65 * time.Second)
			r.report(conditions.Unavailable)
			r.cause(nil)
			r.after(59*time.Second, steady)
			changes, _ := r.heard()
			assert.Empty(t, changes)
			r.after(time.Second, down)
		},
		"an outage that starts while the server is away waits its delay once": func(_ *testing.T, r *rig) {
			r.cause(unavailable)
			r.report(conditions.Unavailable)
			pass(50 * time.Second)
			r.cause(nil)
			r.turnsAfter(10*time.Second, steady, down)
		},
		"so does one that starts before the first read": func(_ *testing.T, r *rig) {
			r.cause(unavailable)
			r.restart("1")
			r.report(conditions.Unavailable)
			pass(20 * time.Second)
			r.report()
			pass(time.Second)
			r.report(conditions.Unavailable)
			pass(50 * time.Second)
			r.cause(nil)
			r.turnsAfter(10*time.Second, steady, down)
		},
		"the status moves on while a write hangs": func(t *testing.T, r *rig) {
			r.cause(writesHang)
			r.report(conditions.Unavailable)
			pass(5 * time.Second)
			r.report()
			pass(5 * time.Second)
			r.report(conditions.Unavailable)
			due := time.Now().Add(time.Minute)
			r.after(100*time.Second, steady)
			r.cause(nil)
			r.report(conditions.Unavailable, conditions.Note)
			pass(40 * time.Second)
			assert.Equal(t, configv1.ConditionFalse, r.condition("Available").Status)
			assert.WithinDuration(t, due, r.condition("Available").LastTransitionTime.Time, 0)
		},
		"a condition that changed and changed back unstored keeps its time": func(t *testing.T, r *rig) {
			before := r.condition("Progressing")
			r.cause(unavailable)
			r.report(conditions.Progressing)
			pass(time.Minute)
			r.give(note("new words"))
			r.cause(nil)
			r.after(5*time.Second, steady)
			assert.Contains(t, r.condition("Progressing").Message, "new words")
			assert.Equal(t, before.LastTransitionTime, r.condition("Progressing").LastTransitionTime)
		},
	}.run(t)
}

func TestUpgrades(t *testing.T) {
	showsProgressing := []string{"Progressing=True", "Progressing=False", "operator=2"}
	stories{
		"one with nothing to roll out still shows Progressing": func(t *testing.T, r *rig) {
			r.prepare("2")
			r.report()
			r.start()
			r.turnsAfter(time.Second, moving, upgraded)
			changes, _ := r.heard()
			assert.Equal(t, showsProgressing, changes)
		},
		"so does one that ran its course while writes failed": func(t *testing.T, r *rig) {
			r.cause(writesHang)
			r.restart("2")
			r.report(conditions.Progressing)
			pass(time.Minute)
			r.report()
			r.cause(nil)
			r.after(time.Minute, upgraded)
			changes, _ := r.heard()
			assert.Equal(t, showsProgressing, changes)
		},
		"the start of a rollout is not lost when reports pile up": func(t *testing.T, r *rig) {
			r.prepare("1")
			r.give(report{Source: "a", Findings: []finding{{Effect: conditions.Progressing, Reason: "Began"}}})
			r.report(conditions.Unfinished, conditions.Note)
			r.give(report{Source: "a", Findings: []finding{{Effect: conditions.Unfinished, Reason: "Continues"}}})
			r.start()
			r.after(0, moving)
			assert.Equal(t, "Continues", r.condition("Progressing").Reason)
			r.report()
			r.report(conditions.Unfinished)
			r.after(time.Second, steady)
		},
		"a rollout that began and ended unseen is not carried on": func(_ *testing.T, r *rig) {
			r.prepare("1")
			r.report(conditions.Progressing)
			r.report()
			r.report(conditions.Unfinished)
			r.start()
			r.after(time.Minute, steady)
		},
		"a rollout that begins during a write is not lost": func(_ *testing.T, r *rig) {
			r.cause(slow)
			r.give(note("words"))
			pass(400 * time.Millisecond)
			r.give(sees("a", conditions.Progressing), sees("a", conditions.Unfinished))
			r.after(time.Minute, moving)
		},
		"a new operand version alone is stored at once": func(t *testing.T, r *rig) {
			for _, version := range []string{"7", "8"} {
				r.give(report{Source: "a", Versions: []configv1.OperandVersion{{Name: "web", Version: version}}})
				assert.Contains(t, r.status().Versions, configv1.OperandVersion{Name: "web", Version: version})
				pass(time.Second)
			}
		},
		"a version whose reply was lost is not taken for an edit": func(t *testing.T, r *rig) {
			r.restart("2")
			pass(time.Second)
			r.server.Inject(conditionstest.LostReply)
			r.report()
			r.report(conditions.Unfinished)
			r.after(time.Minute, upgraded)
			changes, _ := r.heard()
			assert.Equal(t, showsProgressing, changes)
		},
	}.run(t)
}

func TestRepair(t *testing.T) {
	stories{
		"an edit is repaired, and others' conditions stay": func(t *testing.T, r *rig) {
			r.edit(func(s *status) { s.Conditions[2].Status, s.RelatedObjects = "True", nil })
			r.edit(set("Foreign", "True"))
			r.after(time.Minute, steady)
			assert.Len(t, r.status().Conditions, 5)
			assert.Equal(t, related, r.status().RelatedObjects)
		},
		"an edited version does not end an upgrade": func(_ *testing.T, r *rig) {
			r.restart("2")
			r.report(conditions.Unfinished)
			for _, edit := range []configv1.OperandVersion{{Name: "operator", Version: "2"}, {Name: "other", Version: "1"}} {
				r.edit(func(s *status) { s.Versions[0] = edit })
				r.after(time.Minute, moving)
			}
		},
		"nor does it start one": func(t *testing.T, r *rig) {
			r.edit(func(s *status) { s.Versions[0].Version = "0" })
			r.after(time.Minute, steady)
			changes, _ := r.heard()
			assert.Equal(t, []string{"operator=1"}, changes)
		},
		"a deletion in an upgrade is repaired in full": func(t *testing.T, r *rig) {
			r.restart("2")
			r.report(conditions.Progressing)
			pass(10 * time.Second)
			before := r.status()
			r.deleteObject()
			r.after(time.Minute, moving)
			assert.Empty(t, cmp.Diff(before, r.status()))
		},
		"so is an object that another writer recreated, under a young error": func(t *testing.T, r *rig) {
			r.edit(func(s *status) { s.Extension.Raw = []byte(`{"pool":"ready"}`) })
			r.edit(set("Earlier", "True"))
			r.give(report{Source: "a", Err: errors.New("no access")})
			pass(time.Second)
			want := r.status()
			r.deleteObject()
			r.edit(set("Foreign", "True"))
			want.Conditions = slices.Insert(want.Conditions, 4, r.condition("Foreign"))
			r.after(time.Minute, steady)
			assert.Empty(t, cmp.Diff(want, r.status()))
			r.turnsAfter(59*time.Second, steady, degraded)
		},
		"what others remove of their own stays removed": func(t *testing.T, r *rig) {
			r.edit(func(s *status) { set("Foreign", "True")(s); s.Extension.Raw = []byte(`{"pool":"ready"}`) })
			pass(time.Minute)
			r.edit(func(s *status) { s.Conditions, s.Extension.Raw = s.Conditions[:4], nil })
			r.report(conditions.Progressing)
			assert.Empty(t, r.condition("Foreign"))
			assert.Empty(t, r.status().Extension.Raw)
		},
	}.run(t)
}

func TestFailures(t *testing.T) {
	refused := errors.New("refused") // the writer does not retry an error that it does not know
	refuse := func(context.Context, string) error { return refused }
	waits := func(times []time.Time) (seconds []int) {
		for i := 1; i < len(times); i++ {
			seconds = append(seconds, int(times[i].Sub(times[i-1]).Seconds()))
		}
		return seconds
	}
	stories{
		"a conflict never becomes a condition, and a lost reply is announced once": func(t *testing.T, r *rig) {
			r.server.Inject(conditionstest.Conflict, conditionstest.Timeout, conditionstest.LostReply)
			r.report(conditions.Progressing)
			r.after(5*time.Minute, moving)
			changes, errs := r.heard()
			assert.Equal(t, []string{"Progressing=True"}, changes)
			assert.Empty(t, errs)
		},
		"a change whose reply was lost is announced although the next undoes it": func(t *testing.T, r *rig) {
			r.server.Inject(conditionstest.LostReply)
			r.report(conditions.Progressing)
			r.report()
			r.after(time.Second, steady)
			changes, _ := r.heard()
			assert.Equal(t, []string{"Progressing=True", "Progressing=False"}, changes)
		},
		"retries slow down however many reports come, and are quick again after a success": func(t *testing.T, r *rig) {
			r.cause(refuse)
			for i := range 1000 {
				r.report(slices.Repeat([]conditions.Effect{conditions.Progressing}, 1+i%2)...)
				time.Sleep(100 * time.Millisecond)
			}
			assert.Equal(t, []int{1, 2, 4, 8, 16, 32, 32}, waits(r.traffic()))
			r.cause(nil)
			r.after(time.Minute, moving)

			r.traffic()
			r.cause(refuse)
			r.report()
			pass(5 * time.Second)
			assert.Equal(t, []int{1, 2}, waits(r.traffic()))
		},
		"a server that was away for long is noticed within seconds": func(_ *testing.T, r *rig) {
			r.cause(unavailable)
			r.report(conditions.Progressing)
			pass(10 * time.Minute)
			r.cause(nil)
			r.after(5*time.Second, moving)
		},
		"a lasting failure is told, and mended": func(t *testing.T, r *rig) {
			r.server.SetStatusSubresource(false)
			r.report(conditions.Progressing)
			pass(time.Minute)
			_, errs := r.heard()
			require.NotEmpty(t, errs)
			require.ErrorIs(t, errs[0], update.ErrNoStatusSubresource)
			r.server.SetStatusSubresource(true)
			r.after(32*time.Second, moving)
		},
		"a reconcile that returns the report's error is tried again, which clears Degraded": func(_ *testing.T, r *rig) {
			r.config.Policy.Sources = []string{"storage"}
			r.restart("1")
			mendedAt := time.Now().Add(3 * time.Minute)
			reconcile := func() error {
				seen := report{Source: "storage"}
				if time.Now().Before(mendedAt) {
					seen.Err = refused
				}
				return errors.Join(seen.Err, r.reporter.Report(seen))
			}
			for reconcile() != nil { // as a controller's queue does
				pass(10 * time.Second)
			}
			r.turnsAfter(30*time.Second, degraded, steady)
		},
		"no request starts after the context ends": func(t *testing.T, r *rig) {
			r.server.Inject(conditionstest.Conflict)
			r.report(conditions.Progressing)
			r.stop()
			r.traffic()
			r.report(conditions.Unavailable)
			r.after(time.Hour, steady)
			assert.Empty(t, r.traffic())
		},
		"Start returns at once while a write hangs, and can be called again": func(t *testing.T, r *rig) {
			r.cause(writesHang)
			r.report(conditions.Progressing)
			asked := time.Now()
			r.stop()
			assert.Zero(t, time.Since(asked))
			_, errs := r.heard()
			assert.Empty(t, errs)

			r.cause(nil)
			r.start()
			r.after(0, moving)
		},
		"it runs once at a time, and on the leader": func(t *testing.T, r *rig) {
			require.ErrorContains(t, r.reporter.Start(t.Context()), "running already")
			assert.True(t, r.reporter.NeedLeaderElection())
		},
	}.run(t)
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

func TestAPlaceholderReleaseIsLoggedOnce(t *testing.T) {
	tests := stories{}
	for release, want := range map[string]int{"0.0.1-snapshot": 1, "0.0.1-snapshot-kubernetes": 1, "4.21.0": 0} {
		tests[release] = func(t *testing.T, r *rig) {
			var logged strings.Builder
			defer log.SetOutput(log.Writer())
			log.SetOutput(&logged) // where slog writes by default

			r.restart(release)
			r.report()
			r.after(time.Hour, state{Available: true, Version: release})
			assert.Equal(t, want, strings.Count(logged.String(), "build placeholder"))
			_, errs := r.heard()
			assert.Empty(t, errs, "it is no failure")
		}
	}
	tests.run(t)
}
