package decide

import (
	"slices"
	"time"

	"github.com/steadystate/steadystate/conditions"
)

// moment is the reports from one time on.
type moment struct {
	at      time.Time
	reports []conditions.Report
}

// maxBacklog bounds the memory of a reporter that has never reached the server. Past it the oldest
// moment is forgotten, and a fault that began then counts from the next.
const maxBacklog = 64

// record adds the input's reports to the backlog, for as long as a seed may need it.
func (m Memory) record(in Input) Memory {
	if m.stage == running {
		return m
	}
	for _, reports := range [][]conditions.Report{in.Carried, in.Reports} {
		if reports != nil {
			m.backlog = extend(m.backlog, moment{in.Now, reports})
		}
	}
	return m
}

// extend spends no room on reports that only reword the ones before.
func extend(backlog []moment, next moment) []moment {
	if last := len(backlog) - 1; last >= 0 && slices.EqualFunc(backlog[last].reports, next.reports, replaces) {
		next.at, backlog = backlog[last].at, backlog[:last]
	}
	if len(backlog) == maxBacklog {
		backlog = backlog[1:]
	}
	return slices.Concat(backlog, []moment{next})
}

// replaces reports whether b runs the same timers as a, and leaves nothing of a in the status.
func replaces(a, b conditions.Report) bool {
	sameWait := func(f, g conditions.Finding) bool {
		return f.Effect == g.Effect && f.Delay == g.Delay && f.NormalInRollout == g.NormalInRollout
	}
	sameType := func(c, d condition) bool { return c.Type == d.Type }
	return a.Source == b.Source && a.Role == b.Role && a.Delays == b.Delays && a.Remaining == b.Remaining &&
		(a.Err == nil) == (b.Err == nil) && slices.EqualFunc(a.Findings, b.Findings, sameWait) &&
		(a.Extension == nil) == (b.Extension == nil) && slices.EqualFunc(a.Conditions, b.Conditions, sameType) &&
		a.OmitsHealthyParts == b.OmitsHealthyParts && slices.EqualFunc(a.Parts, b.Parts, replaces)
}

// seed starts the status from the live one and plays the backlog on it, so that the delays are
// those of a reporter that could read at once.
func (m Memory) seed(live status, now time.Time) Memory {
	m.stage, m.status, m.stored = seeded, live, live
	for i, moment := range m.backlog {
		end := now
		if i+1 < len(m.backlog) {
			end = m.backlog[i+1].at
		}
		// An error leaves the status as it was, and the step reports it if it still holds.
		m, _ = m.evaluate(moment.reports, moment.at)
		for !m.next.IsZero() && m.next.Before(end) {
			m, _ = m.evaluate(moment.reports, m.next)
		}
	}
	return m
}
