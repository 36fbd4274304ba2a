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
// An error is a fault here too. So is an absence, once it has outlasted the Recovery delay: a shorter one is just a restart.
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
			waits := runStreak(c, streak, in)
			c = c.withoutCountersOf(waits).with(waits...)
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
	over := seen && c.recovered(streak, now)
	if !stored || over {
		streak = timer.Start(kind.Usual(), first.Since()).Freeze(first.Frozen())
	}
	streak.Longest = max(streak.Longest, longest)
	return streak, !streak.Since().IsZero()
}

// cutShort reports whether a stored wait has stopped running, although the component is not known to be well.
func (c tracked) cutShort(t timer.Timer, now time.Time) bool {
	if t.Fired() || t.Kind == timer.Cumulative || c.recovered(t, now) || c.Delays.Of(t.ID) == timer.Never {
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
	notWell := dropped || c.hasFault(t.Kind.Turns())
	return t.Kind.Spec().OnFault && notWell
}

// counting reports whether the wait is on its way to firing.
func (w Wait) counting() bool {
	return w.Frozen() == timer.Running && !w.Fired() && w.Cleared().IsZero()
}

// hasFault reports whether the component reports a fault that can turn the condition in the end.
func (c tracked) hasFault(typ conditionType) bool {
	return slices.ContainsFunc(c.faults, func(f faultGroup) bool { return c.canTurn(f, typ) })
}

// canTurn leaves out cumulative faults, which keep a count of their own.
func (c tracked) canTurn(f faultGroup, typ conditionType) bool {
	excusedForEver := f.excused && c.Delays.Stall == timer.Never
	return f.id.Kind.Turns() == typ && f.id.Kind != timer.Cumulative && !excusedForEver
}

// runStreak returns the streak's wait or, if it has run out, the waits that it fires.
func runStreak(c tracked, streak timer.Timer, in *Input) Waits {
	typ := streak.Kind.Turns()
	running := c.waits.firedByStreak(typ)
	switch {
	case c.Absent && len(running) > 0:
		return runInAbsence(c, streak, running[0], in)
	case !c.hasFault(typ):
		return awaitRecovery(c.Component, streak, in)
	}

	streak = c.withTimeForExcuses(streak)
	streak = in.afterGap(streak, streakEnd(c.Delays, streak, running)).Resume()
	if len(running) == 0 {
		return Waits{runWhileExcused(c, streak, in.Now)}
	}
	end := streakEnd(c.Delays, streak, running)
	if end.After(in.Now) {
		return Waits{{Timer: streak.Restart(streak.Since()), Deadline: end}}
	}
	for i, w := range running {
		running[i].Timer, running[i].Deadline = w.Fire(in.Now), time.Time{}
	}
	return running
}

// firedByStreak returns the waits that a streak for the condition fires when it runs out: those that are on
// their way to turning it. A stall is not among them, since a rollout is no fault.
func (waits Waits) firedByStreak(typ conditionType) Waits {
	return slices.DeleteFunc(slices.Clone(waits), func(w Wait) bool {
		return !w.counting() || w.Deadline.IsZero() || w.Kind.Turns() != typ || w.Kind == timer.Progress || w.Kind == timer.Cumulative
	})
}

// withTimeForExcuses gives a streak that meets an excused fault as long as the rollout would have. If a pod
// crashes at 12:00, and at 12:01 a Recreate rollout with the repair takes all pods away, the streak lasts until 12:20.
func (c tracked) withTimeForExcuses(streak timer.Timer) timer.Timer {
	if slices.ContainsFunc(c.faults, func(f faultGroup) bool { return f.excused && c.canTurn(f, streak.Kind.Turns()) }) {
		streak.Longest = max(streak.Longest, c.Delays.Stall)
	}
	return streak
}

// runWhileExcused runs a streak whose faults are all excused, so that it has nothing to fire. The rollout may take any
// time as long as it makes progress. A streak that runs out is marked as overdue: its end was seen, so no later
// gap starts it again, and it fires the next fault that has no excuse.
func runWhileExcused(c tracked, streak timer.Timer, now time.Time) Wait {
	if c.progressed {
		streak = streak.Restart(now)
	}
	end := c.Delays.Due(streak)
	if end.After(now) {
		return Wait{Timer: streak.Restart(streak.Since()).Freeze(timer.WhileExcused), Deadline: end}
	}
	return frozen(streak.Suppress(), timer.WhileExcused)
}

// runInAbsence is runStreak for a source that has not reported. That is a gap for its faults, so the
// streak is frozen. But the absence itself goes on with it, once it is more than a restart.
func runInAbsence(c tracked, streak timer.Timer, absence Wait, in *Input) Waits {
	silent := timer.After(absence.Since(), c.Delays.Recovery)
	mayBeARestart := !streak.Cleared().IsZero() && silent.After(in.Now)
	switch {
	case c.recovered(streak, absence.Since()):
		return nil
	case silent.IsZero(), mayBeARestart:
		return Waits{{Timer: streak.Freeze(timer.WhileBlind), Deadline: silent}}
	}
	streak = in.afterGap(streak.Resume(), streakEnd(c.Delays, streak, Waits{absence}))
	end := status.Latest(streakEnd(c.Delays, streak, Waits{absence}), silent)
	if end.After(in.Now) {
		return Waits{{Timer: streak.Freeze(timer.WhileBlind), Deadline: end}}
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
