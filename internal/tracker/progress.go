package tracker

import (
	"time"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// The reason of a progress timer says why its component keeps Progressing True. These are stored data.
const (
	reasonChanging       = "Changing"       // it reported a change, which has not finished
	reasonHoldingVersion = "HoldingVersion" // it only holds back a release that is not published yet
)

// trackProgress gives a wait to a component that keeps Progressing True. One that does so for the whole Stall delay is
// Degraded, until it finishes. If other code left Progressing True, any component that is blind or unfinished inherits that.
func trackProgress(c tracked, in *Input, inherited bool) tracked {
	t, known := c.timer(timer.Progress, in.Now)
	if t.Fired() && !c.Required { // it had another role then
		t = t.Suppress()
	}
	if known && in.releaseChanged {
		t = in.forNewChange(t)
	}
	if inherited {
		t.Reason = reasonChanging
	}

	var w Wait
	changeGoesOn := c.Work != Finished && t.Reason == reasonChanging
	mayBeBusy := known || inherited
	switch {
	case c.Work == Changing, changeGoesOn:
		t.Reason = reasonChanging
		w, c.progressed = awaitStall(c.Component, t, in)
	case c.Work != Finished && in.Pending && c.Required:
		t.Reason = reasonHoldingVersion
		w, c.progressed = awaitStall(c.Component, t, in)
	case !c.Blind(), !mayBeBusy:
		return c
	case t.Frozen() == timer.WhileAsked:
		w = Wait{Timer: t}
	default:
		w = frozen(t, timer.WhileBlind)
	}
	w.Inherited = inherited
	c.waits = Waits{w}
	return c
}

// forNewChange gives a new release or revision its own time. If release 2 has hung for 19 minutes and release 3
// replaces it, release 3 is not Degraded a minute later. A stall that is shown stays until there is progress.
func (in *Input) forNewChange(t timer.Timer) timer.Timer {
	t, granted := in.spend(t)
	if !granted {
		return t
	}
	t.Low, t.High = 0, 0
	if t.Fired() {
		return t
	}
	return t.Restart(in.Now).Freeze(t.Frozen())
}

// awaitStall runs the timer, and reports whether the change has just made progress. A paused
// component does not stall, and has its whole delay when it resumes. One that is not required never
// stalls, but it does become overdue, which ends what its rollout excuses.
func awaitStall(c *Component, t timer.Timer, in *Input) (Wait, bool) {
	switch {
	case c.Paused && t.RanOut():
		return Wait{Timer: t.Restart(in.Now).Freeze(timer.WhileAsked), Causes: c.Awaited}, false
	case c.Paused:
		return Wait{Timer: t.Freeze(timer.WhileAsked), Causes: c.Awaited}, false
	case t.Frozen() == timer.WhileAsked:
		t = t.Restart(in.Now)
	}

	t, progressed := noteProgress(c, t, in)
	t.Longest = max(t.Longest, c.Grace)
	t = withoutUnusedTime(in.afterGap(t, c.Delays.Due(t)), c.Grace, in.Now)
	w := run(t, c.Awaited, c.Delays.Due(t), in.Now)
	if w.Fired() && !c.Required {
		w.Timer = t.Resume().Suppress()
	}
	return w, progressed
}

// withoutUnusedTime ends an extension of the timer when its cause ends, but for the part that has passed. If a pod that
// may drain for a week is gone after a minute, the rollout stalls 20 minutes later. needed is the extension that is still called for.
func withoutUnusedTime(t timer.Timer, needed time.Duration, now time.Time) timer.Timer {
	if !t.RanOut() {
		t.Longest = max(needed, min(t.Longest, now.Sub(t.Since())))
	}
	return t
}

// noteProgress starts the Stall delay again each time that less remains, or more is done, than ever before.
// Going from 40 left to 45 and back to 40 is no progress. The first figure of a change only sets the mark.
func noteProgress(c *Component, t timer.Timer, in *Input) (timer.Timer, bool) {
	hasFigures := c.Remaining > 0 || c.Done > 0 || c.Revision != ""
	if c.Blind() || !hasFigures {
		return t, false
	}
	knowsAChange := hasMarks(t) || t.Revision != ""
	if knowsAChange && t.Revision != c.Revision {
		t = in.forNewChange(t)
	}
	progressed := c.beats(t)
	if progressed {
		t = t.Restart(in.Now)
		t.Longest = 0
	}
	t.Low, t.High, t.Revision = lowest(t.Low, c.Remaining), max(t.High, c.Done), c.Revision
	return t, progressed
}

// InChange reports whether the wait is for a change that is under way, rather than for a mere hold of the version.
func (w Wait) InChange() bool { return w.Kind == timer.Progress && w.Reason == reasonChanging }

// hasMarks reports whether a timer knows how far a change has got.
func hasMarks(t timer.Timer) bool { return t.Low > 0 || t.High > 0 }

// beats reports whether the component is further than the timer's marks.
func (c *Component) beats(t timer.Timer) bool {
	newLow := 0 < c.Remaining && c.Remaining < t.Low
	newHigh := 0 < t.High && t.High < c.Done
	return newLow || newHigh
}

// lowest returns the lower figure. Zero is not known.
func lowest(a, b int) int {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// trackAbsence makes a source Degraded that has not reported for the whole Stall delay. Its
// first restart is a fresh start even if no deadline was missed, so that it has time to report.
func trackAbsence(c tracked, in *Input) Wait {
	t, _ := c.timer(timer.Absence, in.Now)
	firstRestart := t.Restarts == 0 && in.Started.After(t.Since())
	if firstRestart || in.missed(t, c.Delays.Due(t)) {
		t = in.freshStart(t, in.started())
	}
	t.Reason = reasonAbsent
	cause := message.Cause{Subject: c.Name, Reason: reasonAbsent, Message: "has not reported; see the operator's log"}
	return run(t, []message.Cause{cause}, c.Delays.Due(t), in.Now)
}
