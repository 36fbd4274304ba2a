package decide

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
)

// write is a status that was sent, and the one that it was to replace.
type write struct {
	before, after status
	at            time.Time
}

// need says how urgently the server should be visited. A flush is as urgent as a verdict.
func (m Memory) need(flush Ticket) need {
	if flush > m.flushed {
		return verdict
	}
	return difference(m.live, m.status)
}

// offer returns what to write to the object that was just read, if it is the turn of anything.
func (m Memory) offer(in Input) (Memory, *status) {
	m.schedule.exchange.read, m.schedule.exchange.serves, m.schedule.exchange.writes = in.Now, 0, false
	if difference(m.live, m.status) == none {
		m.stored, m.schedule.exchange.serves = m.live, in.Flush
		return m, nil
	}
	if !m.schedule.allows(m.need(in.Flush), in.Now) {
		return m, nil
	}

	after := m.Status(in.Now)
	if skipsProgressing(m.stored, after) {
		after = m.startOfUpgrade(in.Now)
	} else {
		m.schedule.exchange.serves = in.Flush
	}
	m.sent, m.schedule.exchange.writes = &write{before: m.live, after: after, at: in.Now}, true
	return m, after.DeepCopy()
}

// skipsProgressing reports whether the version would change with Progressing never having been
// stored as True. OpenShift's CI looks for it in every upgrade.
func skipsProgressing(before, after status) bool {
	was, _ := conditions.Find(before.Conditions, configv1.OperatorProgressing)
	old := conditions.Version(before)
	return old != "" && old != conditions.Version(after) && was.Status != configv1.ConditionTrue
}

// startOfUpgrade returns what would have been stored had no source reported yet.
func (m Memory) startOfUpgrade(now time.Time) status {
	previous := m.status
	previous.Versions = m.stored.Versions
	previous.Conditions = slices.Concat(ownConditions(m.stored), otherConditions(m.status))

	policy := m.config.Policy
	policy.Started = now
	result, _ := policy.Evaluate(previous, now) // the policy has just given a new version, so it is valid
	return withStoredTimes(result.Status, m.live, m.stored, now)
}

// recognizeWrite finds out from a read that a write was stored although its reply was lost.
func (m Memory) recognizeWrite(live status) (Memory, Plan) {
	if m.sent == nil || !m.sent.showsIn(live) {
		return m, Plan{}
	}
	return m.confirm()
}

// showsIn allows for another writer having changed its own data since.
func (w write) showsIn(live status) bool {
	if len(conditions.Diff(w.before, w.after)) > 0 {
		return len(conditions.Diff(w.after, live)) == 0
	}
	return difference(live, w.after) == none || !sameOwnPart(w.before, w.after) && sameOwnPart(live, w.after)
}

// finish ends an exchange that succeeded.
func (m Memory) finish() (Memory, Plan) {
	var plan Plan
	if m.schedule.exchange.writes {
		m, plan = m.confirm()
	}
	m.flushed = max(m.flushed, m.schedule.exchange.serves)
	m.schedule = m.schedule.succeeded()
	m.stage, m.backlog = running, nil
	return m, plan
}

// confirm takes the last write as stored. It remembers the status as it was sent: the server may
// spell the extension differently, and that must not look like something left to write.
func (m Memory) confirm() (Memory, Plan) {
	sent := *m.sent
	m.live, m.stored, m.sent = sent.after, sent.after, nil
	m.schedule = m.schedule.wrote(sent.at)
	m.stage, m.backlog = running, nil
	return m, Plan{Announce: true, Changes: conditions.Diff(sent.before, sent.after)}
}
