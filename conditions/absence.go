package conditions

import (
	"time"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// timeAbsence is the rule "A silent source is named".
func timeAbsence(m *member, at *moment) wait {
	t, known := m.stored.Get(timer.Absence.Usual())
	if !known {
		t = timer.Timer{ID: timer.Absence.Usual(), Since: at.now}
	}
	if restartExcuses(t, m.delays.Stall, at) {
		t = restarted(t, at)
	}
	t.Reason = ReasonSourceAbsent
	return run(t, absenceCauses(m), t.Since.Add(m.delays.Stall), at.now)
}

func absenceCauses(m *member) []message.Cause {
	return []message.Cause{m.remark(ReasonSourceAbsent, "has not reported; see the operator's log")}
}

// restartExcuses is the rule "A restart gives time to report, but not for ever". The first restart
// starts the wait again. One more does, if it comes after a stop that lasted a whole stall past the deadline.
func restartExcuses(t timer.Timer, stall time.Duration, at *moment) bool {
	switch {
	case t.Fired:
		return false
	case t.Restarts == 0:
		return at.started.After(t.Since)
	}
	return t.Restarts == 1 && at.stoppedOver(t.Since.Add(stall).Add(stall))
}

// stoppedOver reports whether this process started only after a deadline had passed.
func (m *moment) stoppedOver(deadline time.Time) bool {
	return !m.started.IsZero() && earliest(m.started, m.now).After(deadline)
}

// restarted returns the timer counting from the start of this process. A start in the future counts as now.
func restarted(t timer.Timer, at *moment) timer.Timer {
	t.Since = earliest(at.started, at.now)
	t.Restarts++
	return t
}
