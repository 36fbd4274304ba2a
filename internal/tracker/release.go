package tracker

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// trackRelease names a release that goes nowhere. Two sources that hold it in turn, 15 minutes
// each, never stall on their own. So the release has a wait too: three times the longest Stall
// delay of its holders, counted from the last progress. It belongs to the operator as a whole.
func trackRelease(all []tracked, in *Input) Waits {
	if !in.Pending {
		return nil
	}
	t, timed := in.releaseTimer()
	if !timed {
		t = timer.Start(timer.Release.Usual(), in.Now)
		t.Release = timer.Hash(in.Release)
	}
	if slices.ContainsFunc(all, func(c tracked) bool { return c.advanced }) {
		t = t.Restart(in.Now)
	}
	t.Reason, t.Longest = reasonStalled, max(t.Longest, longestStall(all))
	if !t.Fired() && t.Restarts == 0 && in.stoppedOver(releaseDeadline(t)) {
		t = restarted(t, in)
	}

	// A holder that is Degraded on its own says more than this wait could.
	if !t.Fired() && slices.ContainsFunc(all, func(c tracked) bool { return c.HoldsVersion() && c.waits.Turned(configv1.OperatorDegraded) }) {
		return Waits{paused(t, timer.WhileHolderDegraded)}
	}
	cause := message.Cause{Subject: "version " + message.Name(in.Release), Reason: t.Reason, Message: "it has made no progress for too long; Progressing says what holds it"}
	return Waits{run(t, []message.Cause{cause}, releaseDeadline(t), in.Now)}
}

func releaseDeadline(t timer.Timer) time.Time {
	return t.Since().Add(t.Longest).Add(t.Longest).Add(t.Longest) // the product could overflow
}

func longestStall(all []tracked) time.Duration {
	var longest time.Duration
	for _, c := range all {
		if c.HoldsVersion() {
			longest = max(longest, c.Delays.Stall)
		}
	}
	return longest
}

// releaseTimer returns the stored timer of the release that is pending, and whether there is one.
func (in *Input) releaseTimer() (timer.Timer, bool) {
	if !in.Pending {
		return timer.Timer{}, false
	}
	t, _ := in.Previous.Timers.Of(timer.Operator()).Get(timer.Release.Usual())
	return t, t.Release == timer.Hash(in.Release)
}

// newRelease reports whether this is the first evaluation in which the release is pending.
func (in *Input) newRelease() bool {
	_, timed := in.releaseTimer()
	return in.Pending && !timed
}

// recordHold keeps what a component did for the pending release after its own progress timer has
// ended. With that record, holding the release once more does not pass for progress.
func recordHold(c tracked, in *Input) tracked {
	if _, timed := in.releaseTimer(); !timed || !c.Required {
		return c
	}
	record, recorded := c.stored.Get(timer.Held.Usual())
	before, held := c.stored.Get(timer.Progress.Usual())
	_, holds := c.waits.find(timer.Progress.Usual())
	low := lowest(record.Low, before.Low)

	firstHold := !held && !recorded && !c.isPart() // there can be new parts for ever
	newLow := 0 < c.Remaining && c.Remaining < low
	c.advanced = holds && !c.Blind() && (firstHold || newLow)

	finished := held && !holds
	if finished && (low > 0 || !c.isPart()) {
		record = timer.Start(timer.Held.Usual(), in.Now)
		record.Low = low
		return c.with(Wait{Timer: record})
	}
	if recorded {
		return c.with(Wait{Timer: record})
	}
	return c
}

// lowest returns the lower figure. Zero is not known.
func lowest(a, b int) int {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
