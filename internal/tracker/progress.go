package tracker

import (
	"time"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/timer"
)

// The reason of a progress timer says why its component keeps Progressing True. These are stored data.
const (
	reasonChanging       = "Changing"       // it reported a change, which has not finished
	reasonHoldingVersion = "HoldingVersion" // it only holds back a release that is not published yet
)

// trackProgress returns the wait of a component that keeps Progressing True, and whether it does.
// One that does so for the whole Stall delay is Degraded, until it finishes. If other code left
// Progressing True, any component that is blind or unfinished inherits that.
func trackProgress(c tracked, in *Input, inherited bool) (Wait, bool) {
	t, known := c.timer(timer.Progress, in.Now)
	if in.newRelease() {
		t.Low = 0 // that was the low of another change
	}
	if t.Fired() && !c.Required { // it had another role then
		t = t.Suppress()
	}
	if inherited {
		t.Reason = reasonChanging
	}

	switch {
	case c.Work == Changing, c.Work != Done && t.Reason == reasonChanging:
		t.Reason = reasonChanging
	case c.Work != Done && in.Pending && c.Required:
		t.Reason = reasonHoldingVersion
	case c.Blind() && (known || inherited):
		return Wait{Timer: t.Pause(timer.WhileBlind), Inherited: inherited}, true
	default:
		return Wait{}, false
	}
	w := awaitStall(c.Component, noteProgress(c, t, in.Now), in.Now)
	w.Inherited = inherited
	return w, true
}

// awaitStall runs the timer. A component that is not required never stalls, but it does become
// overdue, which ends what its rollout excuses.
func awaitStall(c *Component, t timer.Timer, now time.Time) Wait {
	due := t.Since().Add(c.Delays.Stall)
	switch {
	case c.Required:
		return run(t, c.Awaited, due, now)
	case t.RanOut() || !due.After(now):
		return Wait{Timer: t.Suppress(), Causes: c.Awaited}
	}
	return Wait{Timer: t, Deadline: due, Causes: c.Awaited}
}

// noteProgress starts the Stall delay again each time that less remains than ever before. Going
// from 40 to 45 and back to 40 is no progress. The first figure of a change only sets the mark.
func noteProgress(c tracked, t timer.Timer, now time.Time) timer.Timer {
	switch {
	case c.Blind() || c.Remaining == 0:
	case t.Low == 0 || t.Revision != c.Revision:
		t.Low, t.Revision = c.Remaining, c.Revision
	case c.newLow():
		t = t.Restart(now)
		t.Details = timer.Details{Low: c.Remaining, Revision: c.Revision}
	}
	return t
}

// newLow reports whether less remains of the component's change than its progress timer has seen.
func (c tracked) newLow() bool {
	t, _ := c.stored.Get(timer.Progress.Usual())
	return !c.Blind() && t.Revision == c.Revision && 0 < c.Remaining && c.Remaining < t.Low
}

// trackAbsence makes a source Degraded that has not reported for the whole Stall delay.
func trackAbsence(c tracked, in *Input) Wait {
	t, _ := c.timer(timer.Absence, in.Now)
	if restartExcuses(t, c.Delays.Stall, in) {
		t = restarted(t, in)
	}
	t.Reason = reasonAbsent
	cause := message.Cause{Subject: c.Name, Reason: reasonAbsent, Message: "has not reported; see the operator's log"}
	return run(t, []message.Cause{cause}, t.Since().Add(c.Delays.Stall), in.Now)
}

// restartExcuses gives a source time to report after a restart, but not for ever. The first restart
// starts the wait again. One more does, if it comes after a stop that lasted a whole stall past the deadline.
func restartExcuses(t timer.Timer, stall time.Duration, in *Input) bool {
	switch {
	case t.Fired():
		return false
	case t.Restarts == 0:
		return in.Started.After(t.Since())
	}
	return t.Restarts == 1 && in.stoppedOver(t.Since().Add(stall).Add(stall))
}

// stoppedOver reports whether this process started only after a deadline had passed.
func (in *Input) stoppedOver(deadline time.Time) bool {
	return !in.Started.IsZero() && status.Earliest(in.Started, in.Now).After(deadline)
}

// restarted returns the timer counting from the start of this process. A start in the future counts as now.
func restarted(t timer.Timer, in *Input) timer.Timer {
	overdue := t.RanOut()
	t = t.Restart(status.Earliest(in.Started, in.Now))
	t.Restarts++
	if overdue {
		return t.Suppress()
	}
	return t
}
