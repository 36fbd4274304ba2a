package conditions

import (
	"slices"
	"time"

	"github.com/steadystate/steadystate/internal/timer"
)

// timeStreaks is the rule "One fault after another counts as one". Each fault's own timer lapses
// while another's runs, so a streak remembers when the first began, and the longest of their
// delays. When that has passed, the faults that are reported now are shown.
func timeStreaks(o outcome, at *moment) outcome {
	if !slices.ContainsFunc(o.stored, func(t timer.Timer) bool { return !t.Fired }) {
		return o // only a timer that was still waiting can begin or be a streak
	}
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

// carryOver returns the member's streak, if it has one. It begins with the first wait that is cut
// short, and takes on the delay of each.
func carryOver(o outcome, kind timer.Kind, now time.Time) (timer.Timer, bool) {
	streak, goesOn := o.stored.Get(kind.Usual())
	if !goesOn || o.recovered(streak, now) {
		streak, goesOn = timer.Timer{ID: kind.Usual()}, false
	}
	var first time.Time
	for _, t := range o.stored {
		if t.Kind.Turns() == kind.Turns() && o.cutShort(t, now) {
			first, streak.Longest = earliest(first, t.Since), max(streak.Longest, o.delay(t.ID))
		}
	}
	if !goesOn {
		streak.Since = first
	}
	return streak, !streak.Since.IsZero()
}

// cutShort reports whether a stored wait has stopped running, although the member is not known to be well.
func (o outcome) cutShort(t timer.Timer, now time.Time) bool {
	if t.Fired || o.recovered(t, now) || o.remembers(t) {
		return false
	}
	if t.Kind == timer.Absence {
		// A short one is left out, or every healthy restart would leave a timer behind.
		return now.Sub(t.Since) > o.delays.Recovery
	}
	return t.Kind.OnFault() && o.unwell(t.Kind.Turns())
}

// remembers reports whether a wait needs no streak to remember its start. A frozen one does need
// it if its recovery window could pass unseen, or if another fault is reported beside it.
func (o outcome) remembers(t timer.Timer) bool {
	i := slices.IndexFunc(o.waits, func(w wait) bool { return w.ID == t.ID })
	if i >= 0 && o.waits[i].state == StateFrozen {
		return t.Gone.IsZero() && !o.hasFault(t.Kind.Turns())
	}
	return i >= 0 && o.waits[i].state == StateWaiting
}

func (o outcome) unwell(typ conditionType) bool { return o.blind() || o.hasFault(typ) }

// hasFault reports whether the member reports a fault that can turn the condition.
func (o outcome) hasFault(typ conditionType) bool {
	return slices.ContainsFunc(o.faults, func(f fault) bool { return f.id.Kind.Turns() == typ })
}

// runStreak returns the streak's wait or, if it has run out, the waits of what it shows.
func runStreak(o outcome, streak timer.Timer, at *moment) []wait {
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
		return w.state != StateWaiting || w.Kind.Turns() != typ || w.Kind == timer.Progress
	})
	if len(running) == 0 {
		if o.newLow() { // a rollout that excuses the fault may take any time, as long as it makes progress
			streak.Since = at.now
		}
		return []wait{freeze(streak)}
	}
	if o.absent && streak.Restarts == 0 && at.stoppedOver(streakEnd(o.member, streak, running)) {
		streak = restarted(streak, at) // so that it has time to report
	}
	end := streakEnd(o.member, streak, running)
	if end.After(at.now) {
		return []wait{{Timer: streak, state: StateWaiting, deadline: end}}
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
