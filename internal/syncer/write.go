package syncer

import (
	"slices"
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

// A status makes two claims on which a cluster acts for good: a version, and the first Available=True. Evaluate
// never withdraws either. But a reporter writes a moment after it evaluates. If a source says healthy and 200 ms later
// that a rollout has begun, the new version has not left the process yet. What was not sent can be taken back.

// sameClaims reports whether s claims no more and no less than the earlier status.
func sameClaims(earlier, s operatorStatus) bool {
	installing := conditions.Version(earlier) == "" && !isAvailable(earlier)
	firstAvailable := installing && isAvailable(s)
	return slices.Equal(earlier.Versions, s.Versions) && !firstAvailable
}

func isAvailable(s operatorStatus) bool {
	c, _ := conditions.Find(s.Conditions, configv1.OperatorAvailable)
	return c.Status == configv1.ConditionTrue
}

// lastUnclaimed returns the newest status that claims no more than the stored one.
func (m Memory) lastUnclaimed() operatorStatus {
	switch {
	case sameClaims(m.stored, m.status):
		return m.status
	case sameClaims(m.stored, m.unclaimed):
		return m.unclaimed
	}
	return m.stored
}

// mayTakeBack reports whether the status has a claim that the server neither has nor may be getting.
func (m Memory) mayTakeBack() bool {
	onItsWay := m.inFlight && !sameClaims(m.stored, m.sent.after)
	return !m.config.Shadow && !sameClaims(m.stored, m.status) && !onItsWay
}

// takeBack evaluates the reports as if the claim had never been made, and prefers that result if it does not come to
// the same claims. To restore only the version would lose the release's timer, and so hide a release that flaps.
func (m Memory) takeBack(result conditions.Result, reports []conditions.Report, now time.Time) conditions.Result {
	for _, name := range m.config.Policy.MayStaySilent { // no claim is made before their time to report is over, and it does not begin again
		if !slices.ContainsFunc(reports, func(r conditions.Report) bool { return r.Source == name }) {
			reports = append(slices.Clip(reports), conditions.Report{Source: name})
		}
	}
	modest := m.evaluateFrom(m.unclaimed, now, reports...)
	if sameClaims(modest.Status, result.Status) {
		return result
	}
	return modest
}

// evaluateFrom goes back to the reporter's own part of an earlier status. The timers there have not run since, so
// that time counts as a gap.
func (m Memory) evaluateFrom(earlier operatorStatus, now time.Time, reports ...conditions.Report) conditions.Result {
	previous := m.status
	previous.Versions = earlier.Versions
	previous.Conditions = slices.Concat(ownConditions(earlier), otherConditions(m.status))

	policy := m.config.Policy
	policy.Started = now
	result, _ := policy.Evaluate(previous, now, reports...) // it has accepted these reports before
	return result
}
