package decide

import (
	"slices"

	"github.com/steadystate/steadystate/conditions"
)

// compare is what a shadow does in place of a write. It then acts as if the server had its status,
// so that it reads again whenever a reporter would write, and never compares with an old copy.
func (m Memory) compare(in Input) (Memory, Plan) {
	differences := conditions.Diff(in.Live, m.status)
	changed := m.stage != running || !slices.EqualFunc(m.differences, differences, sameButForMessage)

	m.stage, m.backlog = running, nil
	m.live, m.stored, m.differences = m.status, in.Live, differences
	m.schedule.exchange.read, m.schedule.exchange.serves = in.Now, in.Flush
	// A new difference is often only the other writer being a moment behind.
	m.schedule.exchange.recheck = changed && len(differences) > 0
	if !changed {
		return m, Plan{}
	}
	return m, Plan{Announce: true, Changes: slices.Clone(differences)}
}

func sameButForMessage(a, b conditions.Change) bool {
	a.Message, b.Message = "", ""
	return a == b
}
