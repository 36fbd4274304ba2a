package tracker

import (
	"time"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/timer"
)

// spend counts a fresh start, and reports whether the timer had one left.
func (in *Input) spend(t timer.Timer) (timer.Timer, bool) {
	t.Restarts = min(t.Restarts, in.FreshStarts) + 1
	return t, !in.exhausted(t)
}

// exhausted reports whether the timer has been refused a fresh start.
func (in *Input) exhausted(t timer.Timer) bool { return t.Restarts > in.FreshStarts }

// freshStart lets a timer count from since, if it has not run out and has a fresh start left.
func (in *Input) freshStart(t timer.Timer, since time.Time) timer.Timer {
	if t.RanOut() {
		return t
	}
	return in.restartCounted(t, since)
}

// restartCounted lets a timer count from since, if it has a fresh start left. It may have run out.
func (in *Input) restartCounted(t timer.Timer, since time.Time) timer.Timer {
	t, granted := in.spend(t)
	if !granted {
		return t
	}
	return t.Restart(since)
}

// afterGap keeps a deadline that passed unseen from turning anything. Say that there are no pods for
// 10 seconds, the operator stops for 5 minutes, and then there are no pods again. Nobody knows that
// it is the same outage, so it gets its minute again. Had the stop taken 20 seconds, the wait would go on.
func (in *Input) afterGap(t timer.Timer, due time.Time) timer.Timer {
	if in.missed(t, due) {
		return in.freshStart(t, in.Now)
	}
	return t
}

// missed reports whether the deadline of a timer whose owner can see again passed in a gap: while
// that owner was blind, or before this process started.
func (in *Input) missed(t timer.Timer, due time.Time) bool {
	seenSince := in.started()
	if t.Frozen() == timer.WhileBlind {
		seenSince = in.Now
	}
	return !due.IsZero() && due.Before(seenSince)
}

// started returns when this process began, or zero. A start in the future counts as now.
func (in *Input) started() time.Time {
	if in.Started.IsZero() {
		return time.Time{}
	}
	return status.Earliest(in.Started, in.Now)
}

// beganAfterRestart reports whether a fault is a new one, although no deadline was missed. Nobody saw
// the old one end, but the fault's own time says that there was room for it to. Say that the operator starts at
// 12:00:00, and at 12:00:50 a source first reports a crash that began at 12:00:40. That is not the stored crash.
func beganAfterRestart(c tracked, f faultGroup, was *Previous) bool {
	ofSource := c.stored
	if c.isPart() {
		ofSource = was.Timers.Of(timer.Owner{Source: c.Owner.Source})
	}
	absence, _ := ofSource.Get(timer.Absence.Usual())
	recovered := absence.Since()
	if f.id.Kind.Spec().Recovers {
		recovered = timer.After(recovered, c.Delays.Recovery)
	}
	return !recovered.IsZero() && f.began.After(recovered)
}
