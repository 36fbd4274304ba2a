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
//
// An error is a fault here too. So is an absence, once it has outlasted the Recovery delay: a shorter
// one is just a restart.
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
	var first timer.Timer
	var longest time.Duration
	for _, t := range c.stored {
		if t.Kind.Turns() != kind.Turns() || !c.cutShort(t, now) {
			continue
		}
		longest = max(longest, c.Delays.Of(t.ID))
		if first.Since().IsZero() || t.Since().Before(first.Since()) {
			first = t
		}
	}
	streak, stored := c.stored.Get(kind.Usual())
	seen := !c.Blind() || c.hasFault(kind.Turns())
	if !stored || seen && c.recovered(streak, now) {
		streak = timer.Start(kind.Usual(), first.Since()).Pause(first.Paused())
	}
	streak.Longest = max(streak.Longest, longest)
	return streak, !streak.Since().IsZero()
}

// cutShort reports whether a stored wait has stopped running, although the component is not known to be well.
func (c tracked) cutShort(t timer.Timer, now time.Time) bool {
	if t.Fired() || c.recovered(t, now) || c.Delays.Of(t.ID) == timer.Never {
		return false
	}
	w, found := c.waits.find(t.ID)
	switch {
	case found && w.counting():
		return false
	case t.Kind == timer.Absence:
		return now.Sub(t.Since()) > c.Delays.Recovery
	}
	dropped := !found && c.Blind()
	return t.Kind.Spec().OnFault && (dropped || c.hasFault(t.Kind.Turns()))
}

// counting reports whether the wait is on its way to firing.
func (w Wait) counting() bool {
	return w.Paused() == timer.Running && !w.Fired() && w.Cleared().IsZero()
}

// hasFault reports whether the component reports a fault that can turn the condition in the end.
func (c tracked) hasFault(typ conditionType) bool {
	return slices.ContainsFunc(c.faults, func(f faultGroup) bool { return c.canTurn(f, typ) })
}

func (c tracked) canTurn(f faultGroup, typ conditionType) bool {
	return f.id.Kind.Turns() == typ && (!f.excused || c.Delays.Stall != timer.Never)
}

// runStreak returns the streak's wait or, if it has run out, the waits that it fires.
func runStreak(c tracked, streak timer.Timer, in *Input) Waits {
	typ := streak.Kind.Turns()
	running := slices.DeleteFunc(slices.Clone(c.waits), func(w Wait) bool {
		return !w.counting() || w.Deadline.IsZero() || w.Kind.Turns() != typ || w.Kind == timer.Progress
	})
	switch {
	case c.Absent && len(running) > 0:
		return runInAbsence(c, streak, running[0], in)
	case !c.hasFault(typ):
		return awaitRecovery(c.Component, streak, in)
	}

	if slices.ContainsFunc(c.faults, func(f faultGroup) bool { return f.excused && c.canTurn(f, typ) }) {
		streak.Longest = max(streak.Longest, c.Delays.Stall) // how long a rollout excuses a fault
	}
	streak = in.afterGap(streak, streakEnd(c.Delays, streak, running)).Resume()
	if len(running) == 0 && c.progressed { // a rollout that excuses the fault may take any time, as long as it makes progress
		streak = streak.Restart(in.Now)
	}
	end := streakEnd(c.Delays, streak, running)
	switch {
	case len(running) == 0 && end.After(in.Now):
		return Waits{{Timer: streak.Restart(streak.Since()).Pause(timer.WhileExcused), Deadline: end}}
	case len(running) == 0: // its end was seen, so a later gap gives it no fresh start
		return Waits{paused(streak.Suppress(), timer.WhileExcused)}
	case end.After(in.Now):
		return Waits{{Timer: streak.Restart(streak.Since()), Deadline: end}}
	}
	for i, w := range running {
		running[i].Timer, running[i].Deadline = w.Fire(in.Now), time.Time{}
	}
	return running
}

// runInAbsence is runStreak for a source that has not reported. That is a gap for its faults, so the
// streak is paused. But the absence itself goes on with it, once it is more than a restart.
func runInAbsence(c tracked, streak timer.Timer, absence Wait, in *Input) Waits {
	silent := timer.After(absence.Since(), c.Delays.Recovery)
	switch {
	case c.recovered(streak, absence.Since()):
		return nil
	case silent.IsZero(), !streak.Cleared().IsZero() && silent.After(in.Now):
		return Waits{{Timer: streak.Pause(timer.WhileBlind), Deadline: silent}}
	}
	streak = in.afterGap(streak.Resume(), streakEnd(c.Delays, streak, Waits{absence}))
	end := status.Latest(streakEnd(c.Delays, streak, Waits{absence}), silent)
	if end.After(in.Now) {
		return Waits{{Timer: streak.Pause(timer.WhileBlind), Deadline: end}}
	}
	return Waits{run(absence.Timer, absence.Causes, in.Now, in.Now)}
}

// streakEnd returns when the longest delay has passed, of the streak and of the waits that are running.
func streakEnd(delays timer.Delays, streak timer.Timer, running Waits) time.Time {
	end := delays.Due(streak)
	for _, w := range running {
		end = status.Latest(end, streak.Since().Add(delays.Of(w.ID)))
	}
	return end
}
