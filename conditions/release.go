package conditions

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// timeRelease is the rule "A release that goes nowhere is named". Sources that hold it in turn
// never stall on their own, so the release has a wait too: three times the longest Stall delay,
// counted from the last progress. The wait belongs to the operator as a whole.
func timeRelease(outcomes []outcome, at *moment) []wait {
	if !at.pending() {
		return nil
	}
	t, timed := at.releaseTimer()
	if !timed {
		t = timer.Timer{ID: timer.Release.Usual(), Details: timer.Details{Release: timer.Hash(at.release)}}
	}
	if !timed || slices.ContainsFunc(outcomes, func(o outcome) bool { return o.advanced }) {
		t.Fired, t.Overdue, t.Since = false, false, at.now
	}
	t.Reason, t.Longest = ReasonProgressStalled, max(t.Longest, longestStall(outcomes))
	if !t.Fired && t.Restarts == 0 && at.stoppedOver(releaseDeadline(t)) {
		t = restarted(t, at)
	}

	// A holder that is Degraded on its own says more than this wait could.
	if !t.Fired && slices.ContainsFunc(outcomes, func(o outcome) bool { return o.holdsVersion() && o.turned(configv1.OperatorDegraded) }) {
		return []wait{freeze(t)}
	}
	cause := message.Cause{Subject: "version " + message.Name(at.release), Reason: t.Reason, Message: "it has made no progress for too long; Progressing says what holds it"}
	return []wait{run(t, []message.Cause{cause}, releaseDeadline(t), at.now)}
}

func releaseDeadline(t timer.Timer) time.Time {
	return t.Since.Add(t.Longest).Add(t.Longest).Add(t.Longest) // the product could overflow
}

func longestStall(outcomes []outcome) time.Duration {
	var longest time.Duration
	for _, o := range outcomes {
		if o.holdsVersion() {
			longest = max(longest, o.delays.Stall)
		}
	}
	return longest
}

// releaseTimer returns the stored timer of the release that is pending, and whether there is one.
func (m *moment) releaseTimer() (timer.Timer, bool) {
	if !m.pending() {
		return timer.Timer{}, false
	}
	t, _ := m.was.timers.Of(timer.Operator()).Get(timer.Release.Usual())
	return t, t.Release == timer.Hash(m.release)
}

// newRelease reports whether this is the first evaluation in which the release is pending.
func (m *moment) newRelease() bool {
	_, timed := m.releaseTimer()
	return m.pending() && !timed
}

// recordHold keeps what a member did for the pending release after its own progress timer has
// ended. With that record, holding the release once more does not pass for progress.
func recordHold(o outcome, at *moment) outcome {
	if _, timed := at.releaseTimer(); !timed || o.role == Optional {
		return o
	}
	record, recorded := o.stored.Get(timer.Held.Usual())
	before, held := o.stored.Get(timer.Progress.Usual())
	holds := slices.ContainsFunc(o.waits, func(w wait) bool { return w.Kind == timer.Progress })
	low := lowest(record.Low, before.Low)

	firstHold := !held && !recorded && !o.isPart() // there can be new parts for ever
	newLow := 0 < o.remaining && o.remaining < low
	o.advanced = holds && !o.blind() && (firstHold || newLow)

	finished := held && !holds
	if finished && (low > 0 || !o.isPart()) {
		return o.with(freeze(timer.Timer{ID: timer.Held.Usual(), Since: at.now, Details: timer.Details{Low: low}}))
	}
	if recorded {
		return o.with(freeze(record))
	}
	return o
}

// lowest returns the lower figure. Zero is not known.
func lowest(a, b int) int {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
