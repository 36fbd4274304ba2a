package syncer

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
)

// write is a status that was sent, and the one that it was to replace.
type write struct {
	before, after operatorStatus
	at            time.Time
}

// urgency says how soon to sync. A flush is always urgent, and so is a look at what someone else wrote.
func (m Memory) urgency(in Input) urgency {
	switch {
	case in.Flush > m.flushed:
		return urgent
	case m.config.Shadow:
		return m.shadowUrgency(in.Now)
	case !m.schedule.sync.open && m.seesAnEdit():
		return urgent
	}
	lacks := difference(m.live, m.status)
	if lacks == routine && len(m.firstChanges(m.live, m.status, in.Now)) > 0 {
		return urgent
	}
	return lacks
}

// seesAnEdit reports whether an informer has another status than the server was last known to have.
func (m Memory) seesAnEdit() bool {
	return m.watched != nil && difference(*m.watched, m.live) != upToDate
}

// writesFromLast reports whether the sync that begins has something to write, and no cause to doubt what the server has.
func (m Memory) writesFromLast() bool {
	trusted := m.stage == running && m.schedule.failures == 0 && !m.seesAnEdit()
	hasItsTurn := m.schedule.sync.turn != upToDate
	return trusted && hasItsTurn && !m.config.Shadow && difference(m.live, m.status) != upToDate
}

// planWrite returns what to write to the object that was just read, if it is the turn of anything.
func (m Memory) planWrite(in Input) (Memory, *operatorStatus) {
	m.schedule.sync.fromLast = m.schedule.sync.fromLast && m.schedule.sync.read.IsZero() // any further read is a request
	m.schedule.sync.read, m.schedule.sync.serves, m.schedule.sync.writes = in.Now, 0, false
	if difference(m.live, m.status) == upToDate {
		m.stored, m.schedule.sync.serves = m.live, in.Flush
		return m, nil
	}
	if !m.schedule.allows(m.urgency(in), in.Now) {
		return m, nil
	}

	after := m.Status(in.Now)
	if skipsProgressing(m.stored, after) {
		after = m.startOfUpgrade(in.Now)
	} else {
		m.schedule.sync.serves = in.Flush
	}
	m.sent, m.inFlight, m.schedule.sync.writes = &write{before: m.live, after: after, at: in.Now}, true, true
	return m, after.DeepCopy()
}

// skipsProgressing reports whether the version would change with Progressing never having been
// stored as True. OpenShift's CI looks for it in every upgrade.
func skipsProgressing(before, after operatorStatus) bool {
	was, _ := conditions.Find(before.Conditions, configv1.OperatorProgressing)
	old := conditions.Version(before)
	return old != "" && old != conditions.Version(after) && was.Status != configv1.ConditionTrue
}

// startOfUpgrade returns what would have been stored had no source reported yet.
func (m Memory) startOfUpgrade(now time.Time) operatorStatus {
	return withStoredTimes(m.evaluateFrom(m.stored, now).Status, m.live, m.stored, now)
}

// recognizeWrite finds out from a read that a write was stored although its reply was lost.
func (m Memory) recognizeWrite(live operatorStatus) (Memory, Plan) {
	if m.sent == nil || !m.sent.showsIn(live) {
		return m, Plan{}
	}
	return m.confirm()
}

// showsIn allows for another writer having changed its own data since.
func (w write) showsIn(live operatorStatus) bool {
	if len(conditions.Diff(w.before, w.after)) > 0 {
		return len(conditions.Diff(w.after, live)) == 0
	}
	ownPartArrived := !sameOwnPart(w.before, w.after) && sameOwnPart(live, w.after)
	return difference(live, w.after) == upToDate || ownPartArrived
}

// finish ends a sync that succeeded.
func (m Memory) finish() (Memory, Plan) {
	var plan Plan
	if m.schedule.sync.writes {
		m, plan = m.confirm()
	}
	m.flushed = max(m.flushed, m.schedule.sync.serves)
	m.schedule = m.schedule.succeeded()
	m.stage, m.backlog = running, nil
	return m, plan
}

// confirm takes the last write as stored. It remembers the status as it was sent: the server may
// spell the extension differently, and that must not look like something left to write.
func (m Memory) confirm() (Memory, Plan) {
	sent := *m.sent
	m.live, m.stored, m.sent, m.inFlight = sent.after, sent.after, nil, false
	m.storedTimers = m.storedTimers.with(m.firstChanges(sent.before, sent.after, sent.at))
	m.schedule = m.schedule.wrote(sent.at)
	m.stage, m.backlog = running, nil
	return m, Plan{Announce: true, Changes: conditions.Diff(sent.before, sent.after)}
}
