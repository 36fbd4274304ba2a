package conditions

import (
	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// timeAbsence is the rule "A silent source is named".
func timeAbsence(m *member, at moment) wait {
	t, known := m.stored[timer.Absence.Usual()]
	if !known {
		t = timer.Timer{ID: timer.Absence.Usual(), Since: at.now}
	}
	start := t.Since
	if at.started.After(start) {
		start = at.started
	}
	t.Reason = ReasonSourceAbsent
	causes := []message.Cause{m.remark(ReasonSourceAbsent, "has not reported; see the operator's log")}
	return run(t, causes, start.Add(m.delays.Stall), at.now)
}
