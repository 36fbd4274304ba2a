package conditions_test

import (
	"errors"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/contract"
)

type (
	state  = conditionstest.State
	report = conditions.Report
	status = configv1.ClusterOperatorStatus
)

var (
	t0 = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

	steady      = state{Available: true, Version: "1"}
	degraded    = state{Available: true, Degraded: true, Version: "1"}
	progressing = state{Available: true, Progressing: true, Version: "1"}
	stalled     = state{Available: true, Progressing: true, Degraded: true, Version: "1"}
	down        = state{Version: "1"}
)

func healthy(source string) report { return report{Source: source} }

func failing(source string) report { return report{Source: source, Err: errors.New("no access")} }

func sees(source string, effects ...conditions.Effect) report {
	r := report{Source: source}
	for _, effect := range effects {
		r.Findings = append(r.Findings, conditions.Finding{Effect: effect, Reason: "Is" + string(effect), Message: "seen by " + source})
	}
	return r
}

func finds(source string, findings ...conditions.Finding) report {
	return report{Source: source, Findings: findings}
}

// step is one line of a story.
type step func(t *testing.T, s *conditionstest.Story)

func reports(rs ...report) step {
	return func(_ *testing.T, s *conditionstest.Story) { s.Report(rs...) }
}
func wait(d time.Duration) step { return func(_ *testing.T, s *conditionstest.Story) { s.Advance(d) } }
func upgrade(v string) step     { return func(_ *testing.T, s *conditionstest.Story) { s.Upgrade(v) } }
func expect(want state) step    { return func(_ *testing.T, s *conditionstest.Story) { s.Expect(want) } }

func restart(_ *testing.T, s *conditionstest.Story) { s.Restart() }

// turnsAfter expects one state until the last second of d, and the other from then.
func turnsAfter(d time.Duration, before, after state) step {
	return func(_ *testing.T, s *conditionstest.Story) {
		s.Advance(d - time.Second)
		s.Expect(before)
		s.Advance(time.Second)
		s.Expect(after)
	}
}

func says(typ configv1.ClusterStatusConditionType, reason, part string) step {
	return func(t *testing.T, s *conditionstest.Story) {
		assert.Equal(t, reason, s.Condition(typ).Reason)
		assert.Contains(t, s.Condition(typ).Message, part)
	}
}

func noTimers(t *testing.T, s *conditionstest.Story) { assert.Len(t, s.Status().Conditions, 4) }

func TestStories(t *testing.T) {
	const (
		available = configv1.OperatorAvailable
		progress  = configv1.OperatorProgressing
		fault     = configv1.OperatorDegraded
	)
	noPods := conditions.Finding{Effect: conditions.Unavailable, Reason: "NoPods", NormalInRollout: true}
	short := conditions.Finding{Effect: conditions.Degraded, Reason: "Short", Delay: 30 * time.Minute}
	rolling := conditions.Finding{Effect: conditions.Progressing}
	withDelays := func(r report, d conditions.Delays) report { r.Delays = d; return r }

	// Each story begins with sources a and b healthy at release 1.
	tests := map[string][]step{
		"the reason stays while its cause lasts": {
			reports(finds("b", conditions.Finding{Reason: "Zebra"})), wait(2 * time.Minute),
			reports(finds("a", conditions.Finding{Reason: "Aardvark"})), wait(2 * time.Minute), says(fault, "Zebra", "a: Aardvark"),
			reports(healthy("b")), wait(30 * time.Second), says(fault, "Aardvark", "a: Aardvark"),
		},
		"an upgrade is Available and Progressing at the old version until every source is done": {
			upgrade("2"), expect(progressing), reports(healthy("a")), expect(progressing),
			reports(sees("b", conditions.Unfinished)), expect(progressing),
			reports(healthy("b")), expect(state{Available: true, Version: "2"}), noTimers,
		},
		"a downgrade is a change like any other": {
			upgrade("0"), expect(progressing), reports(healthy("a"), healthy("b")), expect(state{Available: true, Version: "0"}),
		},
		"Degraded does not hold the version": {
			upgrade("2"), reports(healthy("a"), sees("b", conditions.Degraded)), expect(state{Available: true, Version: "2"}),
		},
		"Unavailable holds the version": {
			upgrade("2"), reports(healthy("a"), sees("b", conditions.Unavailable)), expect(progressing),
		},
		"Unfinished keeps its own source's Progressing going and never starts it": {
			reports(sees("a", conditions.Unfinished), sees("b", conditions.Unfinished)), expect(steady),
			reports(sees("a", conditions.Progressing)), reports(sees("a", conditions.Unfinished)), expect(progressing),
			reports(healthy("a")), expect(steady),
		},
		"a rollback ends the Progressing that only the held version caused": {
			upgrade("2"), reports(healthy("a"), sees("b", conditions.Unfinished)),
			upgrade("1"), reports(healthy("a"), sees("b", conditions.Unfinished)), expect(steady),
		},
		"Available waits a minute and returns at once": {
			reports(sees("a", conditions.Unavailable)), turnsAfter(time.Minute, steady, down), says(available, "IsUnavailable", "seen by a"),
			reports(healthy("a")), expect(steady),
		},
		"any gap restarts the wait for Available": {
			reports(sees("a", conditions.Unavailable)), wait(50 * time.Second), reports(healthy("a")),
			reports(sees("a", conditions.Unavailable)), turnsAfter(time.Minute, steady, down),
		},
		"Available returns although another source is blind": {
			reports(sees("a", conditions.Unavailable)), wait(time.Minute), reports(failing("b"), healthy("a")), expect(steady),
		},
		"Degraded waits two minutes and clears after the recovery window": {
			reports(sees("a", conditions.Degraded)), turnsAfter(2*time.Minute, steady, degraded),
			reports(healthy("a")), turnsAfter(30*time.Second, degraded, steady), noTimers,
		},
		"an outage is Degraded too": {
			reports(sees("a", conditions.Unavailable)), turnsAfter(2*time.Minute, down, state{Degraded: true, Version: "1"}),
		},
		"raising the Unavailable delay is enough for an outage": {
			reports(withDelays(sees("a", conditions.Unavailable), conditions.Delays{Unavailable: 10 * time.Minute})),
			turnsAfter(10*time.Minute, steady, state{Degraded: true, Version: "1"}),
		},
		"the finding's own time counts": {
			reports(finds("a", conditions.Finding{Since: t0.Add(-90 * time.Second)})), turnsAfter(30*time.Second, steady, degraded),
		},
		"a time in the future does not postpone": {
			reports(finds("a", conditions.Finding{Since: t0.Add(time.Hour)})), turnsAfter(2*time.Minute, steady, degraded),
		},
		"a short gap does not restart the wait": {
			reports(sees("a", conditions.Degraded)), wait(time.Minute), reports(healthy("a")), wait(29 * time.Second),
			reports(sees("a", conditions.Degraded)), turnsAfter(31*time.Second, steady, degraded),
		},
		"a full gap restarts the wait": {
			reports(sees("a", conditions.Degraded)), wait(time.Minute), reports(healthy("a")), wait(30 * time.Second),
			reports(sees("a", conditions.Degraded)), turnsAfter(2*time.Minute, steady, degraded),
		},
		"a timer does not fire in a gap, but as soon as the fault is back": {
			reports(sees("a", conditions.Degraded)), wait(110 * time.Second), reports(healthy("a")), wait(20 * time.Second), expect(steady),
			reports(sees("a", conditions.Degraded)), expect(degraded),
		},
		"each delay has its own timer": {
			reports(finds("a", short)), wait(10 * time.Minute),
			reports(finds("a", short, conditions.Finding{Reason: "Crash"})), turnsAfter(2*time.Minute, steady, degraded), says(fault, "Crash", ""),
		},
		"a delay never improves what is published": {
			reports(sees("a", conditions.Degraded)), wait(2 * time.Minute),
			reports(finds("a", short)), wait(time.Minute), expect(degraded), says(fault, "Short", "a"),
			reports(healthy("a"), finds("b", conditions.Finding{Reason: "Young"})), wait(time.Minute), expect(degraded), says(fault, "Young", "b"),
		},
		"a reboot elsewhere does not prolong Degraded": {
			reports(sees("a", conditions.Degraded)), wait(2 * time.Minute),
			reports(healthy("a"), finds("b", short)), turnsAfter(30*time.Second, degraded, steady),
		},
		"a new release does not excuse an outage that began before it": {
			reports(finds("a", noPods)), wait(30 * time.Second), upgrade("2"), reports(finds("a", noPods), healthy("b")),
			turnsAfter(30*time.Second, progressing, state{Progressing: true, Version: "1"}),
		},
		"raising a delay does not end a fault that is shown": {
			reports(sees("a", conditions.Degraded)), wait(2 * time.Minute),
			reports(withDelays(sees("a", conditions.Degraded), conditions.Delays{Degraded: time.Hour})), wait(time.Minute), expect(degraded),
		},
		"NoDelay acts at once, both ways": {
			reports(withDelays(sees("a", conditions.Degraded), conditions.Delays{Degraded: conditions.NoDelay})), expect(degraded),
			reports(withDelays(healthy("a"), conditions.Delays{Recovery: conditions.NoDelay})), expect(steady),
		},
		"a stalled source is named, Progressing stays, and finishing late clears it": {
			reports(sees("a", conditions.Progressing)), turnsAfter(20*time.Minute, progressing, stalled),
			says(fault, "ProgressStalled", "a has not finished"), says(progress, "IsProgressing", "Error"),
			reports(healthy("a")), expect(steady), noTimers,
		},
		"holding a new release can stall": {
			upgrade("2"), reports(healthy("a"), sees("b", conditions.Unfinished)), turnsAfter(20*time.Minute, progressing, stalled),
		},
		"Unfinished alone never stalls": {
			reports(sees("a", conditions.Unfinished)), wait(24 * time.Hour), expect(steady), noTimers,
		},
		"the stall limit can be raised": {
			reports(withDelays(sees("a", conditions.Progressing), conditions.Delays{Stall: time.Hour})), turnsAfter(time.Hour, progressing, stalled),
		},
		"an absent source is named": {
			restart, reports(healthy("a")), turnsAfter(20*time.Minute, steady, degraded), says(fault, "SourceAbsent", "b: has not reported"),
			reports(healthy("b")), expect(steady),
		},
		"a restarted operator's sources get the full time": {
			restart, wait(19 * time.Minute), restart, turnsAfter(20*time.Minute, steady, degraded),
		},
		"an error holds the version and is Degraded when it lasts": {
			upgrade("2"), reports(healthy("a"), failing("b")), turnsAfter(2*time.Minute, progressing, stalled), says(fault, "SourceError", "no access"),
		},
		"an error does not clear its source's fault": {
			reports(sees("a", conditions.Unavailable, conditions.NotUpgradeable)), wait(2 * time.Minute), reports(failing("a")), wait(time.Hour),
			expect(state{Degraded: true, NotUpgradeable: true, Version: "1"}), says(fault, "IsUnavailable", "no access"),
		},
		"a pending timer does not fire while its source is absent": {
			reports(sees("a", conditions.Degraded)), restart, wait(10 * time.Minute), expect(steady),
		},
		"a timer survives a restart": {
			reports(sees("a", conditions.Degraded)), wait(time.Minute), restart,
			reports(sees("a", conditions.Degraded)), turnsAfter(time.Minute, steady, degraded),
		},
		"NotUpgradeable acts at once, both ways": {
			reports(sees("a", conditions.NotUpgradeable)), expect(state{Available: true, NotUpgradeable: true, Version: "1"}),
			reports(healthy("a")), expect(steady), noTimers,
		},
		"a Note shows on the healthy conditions, and survives a restart": {
			reports(sees("a", conditions.Note)), restart, expect(steady),
			says(available, "IsNote", "seen by a"), says(progress, "IsNote", "seen by a"), says(fault, "IsNote", "seen by a"),
			says(configv1.OperatorUpgradeable, "AsExpected", ""),
		},
		"what is normal in a rollout counts only past the deadline": {
			reports(finds("a", rolling)), reports(finds("a", noPods)), turnsAfter(20*time.Minute, progressing, stalled),
			turnsAfter(time.Minute, stalled, state{Progressing: true, Degraded: true, Version: "1"}),
		},
		"what is normal in a rollout counts outside one": {
			reports(finds("a", noPods)), turnsAfter(time.Minute, steady, down),
		},
		"a rollout does not excuse an outage that is published": {
			reports(finds("a", noPods)), wait(time.Minute), reports(finds("a", noPods, rolling)), expect(state{Progressing: true, Version: "1"}),
		},
	}
	for name, steps := range tests {
		t.Run(name, func(t *testing.T) {
			s := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"a", "b"}})
			s.Expect(state{Progressing: true})
			s.Report(healthy("a"), healthy("b"))
			for _, step := range steps {
				step(t, s)
			}
			conditionstest.KeepsContract(t, s.History(), contract.RuleUnavailableInUpgrade, contract.RuleDegradedInUpgrade, contract.RuleProgressingTooLong)
		})
	}
}

func TestAFlappingFaultIsReportedOnce(t *testing.T) {
	s := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"a"}})
	for range 30 {
		s.Report(sees("a", conditions.Degraded))
		s.Advance(10 * time.Second)
		s.Report(healthy("a"))
		s.Advance(10 * time.Second)
	}
	s.Expect(degraded)
	assert.Equal(t, t0.Add(2*time.Minute), s.Condition(configv1.OperatorDegraded).LastTransitionTime.UTC())
}
