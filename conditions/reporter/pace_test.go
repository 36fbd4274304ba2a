//go:build go1.25

package reporter_test

import (
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// busiest returns the most of the times that fall within any span of that length, both ends included.
func busiest(times []time.Time, span time.Duration) int {
	most, first := 0, 0
	for i, at := range times {
		for at.Sub(times[first]) > span {
			first++
		}
		most = max(most, i-first+1)
	}
	return most
}

// storm gives ten reports a second for that long.
func (r *rig) storm(d time.Duration, next func(i int) report) {
	for i := range int(d / (100 * time.Millisecond)) {
		r.give(next(i))
		time.Sleep(100 * time.Millisecond)
	}
}

func TestAStormThatTurnsNoCondition(t *testing.T) {
	storms := map[string]func(i int) report{
		"an error with a new request id each time": func(i int) report { return report{Source: "a", Err: fmt.Errorf("request %d failed", i)} },
		"a fault that flaps":                       func(i int) report { return []report{sees("a", conditions.Degraded), sees("a")}[i%2] },
		"an outage that flaps":                     func(i int) report { return []report{sees("a", conditions.Unavailable), sees("a")}[i%2] },
		"a message that goes back and forth":       func(i int) report { return note(strconv.Itoa(i % 2)) },
		"a reason that keeps changing": func(i int) report {
			return report{Source: "a", Findings: []finding{{Effect: conditions.Note, Reason: "Reason" + strconv.Itoa(i)}}}
		},
		"related objects, a further condition and the extension": func(i int) report {
			return report{
				Source: "a", Extension: fmt.Appendf(nil, `{"n":%d}`, i),
				RelatedObjects: []configv1.ObjectReference{{Resource: "pods", Name: strconv.Itoa(i)}},
				Conditions:     []condition{{Type: "Further", Status: []configv1.ConditionStatus{"True", "False"}[i%2]}},
			}
		},
	}
	tests := stories{}
	for name, next := range storms {
		for server, trouble := range map[string]trouble{"a quick server": nil, "a slow server": slow} {
			tests[name+", on "+server] = func(t *testing.T, r *rig) {
				r.cause(trouble)
				r.storm(135*time.Second, next) // by then, what becomes Degraded has
				r.traffic()
				r.storm(3*time.Minute, next)
				last := next(1)
				last.Conditions = []condition{{Type: "Last", Status: "True"}}
				r.give(last)
				pass(12 * time.Second)
				assert.NotEmpty(t, r.condition("Last"), "the last report is stored within 12 seconds")
				assert.LessOrEqual(t, busiest(r.traffic(), time.Minute), 15)
			}
		}
	}
	tests.run(t)
}

func TestPace(t *testing.T) {
	tests := stories{
		"the steady state only reads, once a minute": func(t *testing.T, r *rig) {
			writes := r.server.StatusWrites()
			r.storm(time.Minute, func(int) report { return sees("a") })
			r.after(59*time.Minute, steady)
			assert.Len(t, r.traffic(), 60)
			assert.Equal(t, writes, r.server.StatusWrites())
		},
		"a condition that flaps is written once a second, and is never more than a second late": func(t *testing.T, r *rig) {
			r.storm(20*time.Second, func(i int) report { return []report{sees("a", conditions.Progressing), sees("a"), sees("a")}[i%3] })
			r.report(conditions.NotUpgradeable)
			r.after(time.Second, state{Available: true, NotUpgradeable: true, Version: "1"})
			writes := r.traffic("update")
			assert.Greater(t, len(writes), 10)
			assert.Equal(t, 1, busiest(writes, time.Second-time.Nanosecond))
		},
		"a condition that turns does not wait for the turn of text": func(_ *testing.T, r *rig) {
			r.give(note("one"))
			pass(time.Second)
			r.give(note("two"))
			r.report(conditions.Progressing)
			r.after(0, moving)
		},
		"a storm of text neither shortens nor lengthens a delay": func(t *testing.T, r *rig) {
			r.give(note("uses up the turn"))
			pass(3 * time.Second)
			due := time.Now().Add(2 * time.Minute)
			r.storm(119*time.Second, func(i int) report { return report{Source: "a", Err: errors.New(strconv.Itoa(i))} })
			r.after(999*time.Millisecond, steady)
			r.after(time.Second, degraded)
			assert.WithinDuration(t, due, r.condition("Degraded").LastTransitionTime.Time, 0)
		},
		"a gap between two writes restarts the wait for Available": func(_ *testing.T, r *rig) {
			r.report(conditions.Unavailable)
			pass(2 * time.Second)
			r.report()
			pass(3 * time.Second)
			r.report(conditions.Unavailable)
			r.turnsAfter(time.Minute, steady, down)
		},
		"a short poll does not speed up writes": func(t *testing.T, r *rig) {
			r.config.Poll = 200 * time.Millisecond
			r.restart("1")
			r.storm(time.Minute, func(i int) report { return note(strconv.Itoa(i)) })
			assert.Equal(t, 1, busiest(r.traffic("update"), 10*time.Second-time.Nanosecond))
		},
		"a restart whose source stays absent stores its timer": func(t *testing.T, r *rig) {
			r.restart("1")
			r.after(10*time.Second, steady)
			assert.Len(t, r.traffic("update"), 1)
		},
	}
	rich := report{
		Source: "a", Findings: note("all is well").Findings, Versions: []configv1.OperandVersion{{Name: "web", Version: "7"}},
		RelatedObjects: []configv1.ObjectReference{{Resource: "pods"}}, Conditions: []condition{{Type: "Further", Status: "True"}},
		Extension: []byte(`{"b": 1.0, "a": 2}`), Parts: []report{sees("part")},
	}
	for _, late := range []time.Duration{0, 9900 * time.Millisecond} {
		tests["a healthy restart writes nothing, with a report after "+late.String()] = func(t *testing.T, r *rig) {
			r.give(rich)
			r.edit(func(s *status) {
				set("Foreign", "True")(s)
				s.Conditions[0], s.Conditions[5] = s.Conditions[5], s.Conditions[0]
			})
			r.traffic()
			r.restart("1")
			pass(late)
			r.give(rich)
			r.after(time.Hour, steady)
			assert.Empty(t, r.traffic("update", "create"))
		}
	}
	tests.run(t)
}

// counting is a clock that counts how often it is read, which is once for each report and each step.
type counting struct{ reads *atomic.Int64 }

func (c counting) Now() time.Time                       { c.reads.Add(1); return time.Now() }
func (counting) After(d time.Duration) <-chan time.Time { return time.After(d) }

func TestAThousandSourcesAndTenThousandReportsASecond(t *testing.T) {
	const sources, perSecond, seconds = 1000, 10_000, 10
	tests := stories{}
	for server, trouble := range map[string]trouble{"answers": nil, "was never reached": unavailable} {
		tests["while the server "+server] = func(t *testing.T, r *rig) {
			clock := counting{new(atomic.Int64)}
			r.config.Clock, r.config.Policy.Sources = clock, nil
			for i := range sources {
				r.config.Policy.Sources = append(r.config.Policy.Sources, "source"+strconv.Itoa(i))
			}
			r.cause(trouble)
			r.restart("1")

			n := 0
			for range seconds * perSecond / 10 {
				for range 10 {
					n++
					next := report{Source: r.config.Policy.Sources[n%sources], Findings: []finding{{Effect: conditions.Note, Message: strconv.Itoa(n)}}}
					if n%7 == 0 {
						next.Findings[0].Effect = conditions.Degraded
					}
					require.NoError(t, r.reporter.Report(next))
				}
				time.Sleep(10 * time.Second / perSecond)
			}
			assert.Less(t, clock.reads.Load()-int64(n), int64(seconds*30), "reports are evaluated together, about 20 times a second")
			if trouble == nil {
				assert.LessOrEqual(t, len(r.traffic()), 6)
				assert.Equal(t, steady, conditionstest.StateOf(r.status()))
			}
		}
	}
	tests.run(t)
}
