package conditions

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// The reason of a progress timer says why its member keeps Progressing True. These are stored data.
const (
	reasonChanging       = "Changing"       // it reported a change, which has not finished
	reasonHoldingVersion = "HoldingVersion" // it only holds back a release that is not published yet
)

// timeProgress is the rule "A stalled change is named". It returns the member's wait, and whether
// the member keeps Progressing True and so has one.
func timeProgress(m *member, at *moment) (wait, bool) {
	t, known := m.stored.Get(timer.Progress.Usual())
	if !known {
		t = timer.Timer{ID: timer.Progress.Usual(), Since: at.now}
	}
	if at.newRelease() {
		t.Low = 0 // that was the low of another change
	}
	if t.Fired && m.role == Optional { // it had another role then
		t.Fired, t.Overdue = false, true
	}
	// Any member that is blind or unfinished may be behind a Progressing that other code wrote.
	inherited := at.legacy.has(configv1.OperatorProgressing)
	if inherited {
		t.Reason = reasonChanging
	}

	switch {
	case m.has(Progressing), m.unfinished() && t.Reason == reasonChanging:
		t.Reason = reasonChanging
	case m.unfinished() && at.pending() && m.role != Optional:
		t.Reason = reasonHoldingVersion
	case m.blind() && (known || inherited):
		return wait{Timer: t, state: StateFrozen, inherited: inherited}, true
	default:
		return wait{}, false
	}
	w := awaitStall(noteProgress(t, m, at.now), m, at.now)
	w.inherited = inherited
	return w, true
}

// awaitStall runs the timer. An optional member never stalls, but it does become overdue, which ends what its rollout excuses.
func awaitStall(t timer.Timer, m *member, now time.Time) wait {
	due := t.Since.Add(m.delays.Stall)
	if m.role != Optional {
		return run(t, m.awaited(), due, now)
	}
	t.Overdue = t.Overdue || !due.After(now)
	if t.Overdue {
		due = time.Time{}
	}
	return wait{Timer: t, state: StateWaiting, deadline: due, causes: m.awaited()}
}

// noteProgress is the rule "Progress postpones a stall". The first figure of a change only sets the mark.
func noteProgress(t timer.Timer, m *member, now time.Time) timer.Timer {
	switch {
	case m.blind() || m.remaining == 0:
	case t.Low == 0 || t.Revision != m.revision:
		t.Low, t.Revision = m.remaining, m.revision
	case m.newLow():
		return timer.Timer{ID: t.ID, Reason: t.Reason, Since: now, Details: timer.Details{Low: m.remaining, Revision: m.revision}}
	}
	return t
}

// newLow reports whether less remains of the member's change than its progress timer has seen.
func (m *member) newLow() bool {
	t, _ := m.stored.Get(timer.Progress.Usual())
	return !m.blind() && t.Revision == m.revision && 0 < m.remaining && m.remaining < t.Low
}

// awaited returns the findings that best say what the member is waiting for.
func (m *member) awaited() []message.Cause {
	switch {
	case m.has(Progressing):
		return m.causes(Progressing)
	case m.has(Unfinished):
		return m.causes(Unfinished)
	}
	return m.causes(Unavailable)
}
