package conditions

import (
	"slices"
	"time"

	"github.com/steadystate/steadystate/internal/timer"
)

// timeStreaks is the rule "One fault after another counts as one". Each fault's own timer lapses
// while another's runs, so a streak remembers when the first began, and the longest of their
// delays. When that has passed, the faults that are reported now are shown.
func timeStreaks(o outcome, at moment) outcome {
	for _, kind := range []timer.Kind{timer.OutageStreak, timer.FaultStreak, timer.BlockerStreak} {
		if o.turned(kind.Turns()) {
			continue
		}
		streak, found := carryOver(o, kind, at.now)
		if found {
			o = o.with(runStreak(o, streak, at)...)
		}
	}
	return o
}

// carryOver returns the member's streak, if it has one: the stored one, with every wait that was
// cut short added to it.
func carryOver(o outcome, kind timer.Kind, now time.Time) (timer.Timer, bool) {
	streak, found := o.stored[kind.Usual()]
	if !found || o.recovered(streak, now) || o.progressedSince(streak) {
		streak, found = timer.Timer{ID: kind.Usual()}, false
	}
	for _, t := range o.stored {
		if t.Kind.Turns() == kind.Turns() && o.cutShort(t, now) && !o.progressedSince(t) {
			streak.Longest, found = max(streak.Longest, o.delay(t.ID)), true
			if streak.Restarts == 0 { // or it would count from before the stop again
				streak.Since = earliest(streak.Since, t.Since)
			}
		}
	}
	return streak, found
}

// cutShort reports whether a stored wait has stopped running, although the member is not known to be well.
func (o outcome) cutShort(t timer.Timer, now time.Time) bool {
	// A frozen wait is its own memory, unless its recovery window could pass unseen, or another
	// fault is reported beside it.
	forgetful := !t.Gone.IsZero() || slices.ContainsFunc(o.faults, func(f fault) bool { return f.id.Kind.Turns() == t.Kind.Turns() })
	goesOn := slices.ContainsFunc(o.waits, func(w wait) bool { return w.ID == t.ID && (w.state == Waiting || w.state == Frozen && !forgetful) })
	if t.Fired || goesOn || o.recovered(t, now) {
		return false
	}
	if t.Kind == timer.Absence {
		// A short one is left out, or every healthy restart would leave a timer behind.
		return now.Sub(t.Since) > o.delays.Recovery
	}
	return t.Kind.OnFault() && o.unwell(t.Kind.Turns())
}

// unwell reports whether the member is blind, or reports a fault that can turn the condition.
func (o outcome) unwell(typ conditionType) bool {
	return o.blind() || slices.ContainsFunc(o.faults, func(f fault) bool { return f.id.Kind.Turns() == typ })
}

// progressedSince reports whether a rollout excuses all that is wrong with the member, and has
// made progress since t began. That ends a streak, since such a rollout may take any time.
func (o outcome) progressedSince(t timer.Timer) bool {
	progressed := slices.ContainsFunc(o.waits, func(w wait) bool { return w.Kind == timer.Progress && w.Low > 0 && w.Since.After(t.Since) })
	excused := !slices.ContainsFunc(o.faults, func(f fault) bool { return !f.excused })
	return progressed && excused && !o.blind()
}

// runStreak returns the streak's wait or, if it has run out, the waits of what it shows.
func runStreak(o outcome, streak timer.Timer, at moment) []wait {
	typ := streak.Kind.Turns()
	if !o.unwell(typ) {
		if w, remembered := lapse(o.member, streak, at.now); remembered {
			return []wait{w}
		}
		return nil
	}

	streak.Gone = time.Time{}
	if slices.ContainsFunc(o.faults, func(f fault) bool { return f.excused && f.id.Kind.Turns() == typ }) {
		streak.Longest = max(streak.Longest, o.delays.Stall) // how long a rollout excuses a fault
	}
	running := slices.DeleteFunc(slices.Clone(o.waits), func(w wait) bool {
		return w.state != Waiting || w.Kind.Turns() != typ || w.Kind == timer.Progress
	})
	if len(running) == 0 {
		return []wait{freeze(streak)}
	}
	if o.absent && streak.Restarts == 0 && at.stoppedOver(streakEnd(o.member, streak, running)) {
		streak = restarted(streak, at) // so that it has time to report
	}
	end := streakEnd(o.member, streak, running)
	if end.After(at.now) {
		return []wait{{Timer: streak, state: Waiting, deadline: end}}
	}
	for i, w := range running {
		running[i] = run(w.Timer, w.causes, at.now, at.now)
	}
	return running
}

// streakEnd returns when the longest delay has passed, of the streak and of the waits that are running.
func streakEnd(m *member, streak timer.Timer, running []wait) time.Time {
	end := streak.Since.Add(streak.Longest)
	for _, w := range running {
		end = latest(end, streak.Since.Add(m.delay(w.ID)))
		if w.Kind == timer.Absence { // a restart by itself turns nothing
			end = latest(end, w.Since.Add(m.delays.Recovery))
		}
	}
	return end
}
