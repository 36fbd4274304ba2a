package tracker

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// trackUnwell is the last resort, for a component whose short faults and short rollouts follow each
// other: each ends before its delay, and a rollout ends a streak. From the first time that one gives
// way to the other, the component has three times its longest delay to be well for the Recovery delay.
//
// Progress starts that time again, so a long rollout is safe. But each rollout that ends takes a
// fresh start along with its marks, and when there are none left, progress does not count.
func trackUnwell(c tracked, in *Input) tracked {
	t, stored := c.timer(timer.Unwell, in.Now)
	unwell := c.hasFault(configv1.OperatorDegraded) || c.canStall()
	if stored && !t.Fired() && unwell && c.recovered(t, in.Now) {
		t, stored = timer.Start(timer.Unwell.Usual(), in.Now), false
	}
	if !stored && !c.tookTurns(in.Now) {
		return c
	}

	before, _ := c.stored.Get(timer.Progress.Usual())
	_, moving := c.waits.find(timer.Progress.Usual())
	switch {
	case stored && hasMarks(before) && !moving:
		t, _ = in.spend(t)
	case stored && in.releaseChanged:
		t = in.freshStart(t, in.Now)
	case c.progressed && !in.exhausted(t):
		t = t.Restart(in.Now)
	}
	if !t.Fired() && c.waits.Turned(configv1.OperatorDegraded) {
		return c // it has nothing left to wait for
	}
	if !unwell {
		waits := awaitRecovery(c.Component, t, in)
		return c.withoutCountersOf(waits).with(waits...)
	}

	causes, longest := c.troubles()
	t.Reason, t.Longest = reasonStalled, max(t.Longest, longest)
	t = in.afterGap(t, c.Delays.Due(t))
	return c.with(run(t, causes, c.Delays.Due(t), in.Now))
}

// troubles returns what would make the component Degraded if it lasted, and the longest delay for that.
func (c tracked) troubles() (causes []message.Cause, longest time.Duration) {
	for _, f := range c.faults {
		if c.canTurn(f, configv1.OperatorDegraded) {
			causes, longest = append(causes, f.causes...), max(longest, c.Delays.Of(f.id))
		}
	}
	if c.canStall() {
		causes = append(causes, c.Awaited...)
	}
	if c.Delays.Stall != timer.Never {
		progress, _ := c.waits.find(timer.Progress.Usual())
		longest = max(longest, min(c.Delays.Stall+progress.Longest, timer.LongestDelay))
	}
	return causes, longest
}

// canStall reports whether the component is seen in a rollout that has a limit.
func (c tracked) canStall() bool {
	progress, moving := c.waits.find(timer.Progress.Usual())
	return moving && progress.Frozen() == timer.Running && c.Required && c.Delays.Stall != timer.Never
}

// tookTurns reports whether a rollout has just given way to a fault, or a fault to a rollout.
func (c tracked) tookTurns(now time.Time) bool {
	ended := func(t timer.Timer) bool {
		_, found := c.waits.find(t.ID)
		return !found && t.Kind != timer.Cumulative && !t.Fired() && !c.recovered(t, now)
	}
	if c.hasFault(configv1.OperatorDegraded) {
		before, moved := c.stored.Get(timer.Progress.Usual())
		return moved && ended(before)
	}
	clearing := slices.ContainsFunc(c.waits, func(w Wait) bool { return w.State() == timer.Clearing && w.Kind != timer.Cumulative })
	faultEnded := clearing || slices.ContainsFunc(c.stored, func(t timer.Timer) bool { return t.Kind.Spec().Recovers && ended(t) })
	return c.canStall() && faultEnded
}
