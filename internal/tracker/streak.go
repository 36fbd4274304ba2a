package tracker

import (
	"slices"
	"time"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/timer"
)

// trackStreaks makes one fault after another count as one. Say that a source is short of pods,
// which may last 30 minutes. At minute 25 it has no pods for a moment, and then it is short again.
// Each fault's own timer ends while the other's runs, so a streak remembers when the first began,
// and the longest of their delays. At minute 30 it fires the faults that are reported then.
func trackStreaks(c tracked, in *Input) tracked {
	if !slices.ContainsFunc(c.stored, func(t timer.Timer) bool { return !t.Fired() }) {
		return c // only a timer that has not fired can begin or be a streak
	}
	for _, kind := range findingKinds {
		if c.waits.Turned(kind.Turns()) {
			continue
		}
		streak, found := carryOver(c, kind.Spec().Streak, in.Now)
		if found {
			c = c.with(runStreak(c, streak, in)...)
		}
	}
	return c
}

// carryOver returns the component's streak, if it has one. It begins with the first wait that is cut
// short, and takes on the delay of each.
func carryOver(c tracked, kind timer.Kind, now time.Time) (timer.Timer, bool) {
	var first time.Time
	var longest time.Duration
	for _, t := range c.stored {
		if t.Kind.Turns() == kind.Turns() && c.cutShort(t, now) {
			first, longest = status.Earliest(first, t.Since()), max(longest, c.Delays.Of(t.ID))
		}
	}
	streak, stored := c.stored.Get(kind.Usual())
	if !stored || c.recovered(streak, now) {
		streak = timer.Start(kind.Usual(), first)
	}
	streak.Longest = max(streak.Longest, longest)
	return streak, !streak.Since().IsZero()
}

// cutShort reports whether a stored wait has stopped running, although the component is not known to be well.
func (c tracked) cutShort(t timer.Timer, now time.Time) bool {
	if t.Fired() || c.recovered(t, now) || c.remembers(t) {
		return false
	}
	if t.Kind == timer.Absence {
		// A short one is left out, or every healthy restart would leave a timer behind.
		return now.Sub(t.Since()) > c.Delays.Recovery
	}
	return t.Kind.Spec().OnFault && c.unwell(t.Kind.Turns())
}

// remembers reports whether a wait needs no streak to remember its start. A paused one does need
// it if its Recovery delay could pass unseen, or if another fault is reported beside it.
func (c tracked) remembers(t timer.Timer) bool {
	w, found := c.waits.find(t.ID)
	if found && w.Paused() != timer.Running {
		return t.Cleared().IsZero() && !c.hasFault(t.Kind.Turns())
	}
	return found && w.counting()
}

// counting reports whether the wait is on its way to firing.
func (w Wait) counting() bool {
	return w.Paused() == timer.Running && !w.Fired() && w.Cleared().IsZero()
}

func (c tracked) unwell(typ conditionType) bool { return c.Blind() || c.hasFault(typ) }

// hasFault reports whether the component reports a fault that can turn the condition.
func (c tracked) hasFault(typ conditionType) bool {
	return slices.ContainsFunc(c.faults, func(f faultGroup) bool { return f.id.Kind.Turns() == typ })
}

// runStreak returns the streak's wait or, if it has run out, the waits that it fires.
func runStreak(c tracked, streak timer.Timer, in *Input) Waits {
	typ := streak.Kind.Turns()
	if !c.unwell(typ) {
		return awaitRecovery(c.Component, streak, in.Now)
	}

	streak = streak.Resume()
	if slices.ContainsFunc(c.faults, func(f faultGroup) bool { return f.excused && f.id.Kind.Turns() == typ }) {
		streak.Longest = max(streak.Longest, c.Delays.Stall) // how long a rollout excuses a fault
	}
	running := slices.DeleteFunc(slices.Clone(c.waits), func(w Wait) bool {
		return !w.counting() || w.Kind.Turns() != typ || w.Kind == timer.Progress
	})
	switch {
	case len(running) == 0 && c.Blind():
		return Waits{paused(streak, timer.WhileBlind)}
	case len(running) == 0 && c.newLow(): // a rollout that excuses the fault may take any time, as long as it makes progress
		return Waits{paused(streak.Restart(in.Now), timer.WhileExcused)}
	case len(running) == 0:
		return Waits{paused(streak, timer.WhileExcused)}
	}
	if c.Absent && streak.Restarts == 0 && in.stoppedOver(streakEnd(c.Delays, streak, running)) {
		streak = restarted(streak, in) // so that it has time to report
	}
	end := streakEnd(c.Delays, streak, running)
	if end.After(in.Now) {
		return Waits{{Timer: streak, Deadline: end}}
	}
	for i, w := range running {
		running[i] = run(w.Timer, w.Causes, in.Now, in.Now)
	}
	return running
}

// streakEnd returns when the longest delay has passed, of the streak and of the waits that are running.
func streakEnd(delays timer.Delays, streak timer.Timer, running Waits) time.Time {
	end := streak.Since().Add(streak.Longest)
	for _, w := range running {
		end = status.Latest(end, streak.Since().Add(delays.Of(w.ID)))
		if w.Kind == timer.Absence { // a restart by itself turns nothing
			end = status.Latest(end, w.Since().Add(delays.Recovery))
		}
	}
	return end
}
