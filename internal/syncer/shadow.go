package syncer

import (
	"cmp"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
)

// comparison is what a shadow remembers of its last look at the live status.
type comparison struct {
	// lastsFrom has, for all that differed, the uptime from which the difference has lasted.
	lastsFrom map[subject]time.Duration
	// again asks for another look at the next routine turn.
	again bool

	// announced is whether anything was, and differences and holders are what was announced last.
	announced   bool
	differences []conditions.Change
	holders     string
}

// subject is a condition or a version entry.
type subject struct {
	condition configv1.ClusterStatusConditionType
	operand   string
}

// compare is what a shadow does in place of a write. It then acts as if the server had its status,
// so that it reads again whenever a reporter would write.
//
// Two writers never turn at the same instant. So a difference is announced only once it has lasted
// for a routine turn, or at a flush. For the same reason the shadow looks again after each change of
// its own: if it sees an outage first, both still say Available=True, and they differ a moment later.
func (m Memory) compare(in Input) (Memory, Plan) {
	last := m.comparison
	next := comparison{lastsFrom: map[subject]time.Duration{}, announced: last.announced, holders: m.hold.lasting(in.Now)}
	found := conditions.Diff(in.Live, m.status)
	for _, d := range found {
		about := subject{d.Condition, d.Operand}
		from, seen := last.lastsFrom[about]
		if !seen {
			from = m.schedule.uptime + m.config.Pace.Routine
		}
		if in.Flush > m.flushed {
			from = m.schedule.uptime
		}
		next.lastsFrom[about] = from
		if from <= m.schedule.uptime {
			next.differences = append(next.differences, d)
		}
	}
	unsettled := len(next.differences) < len(found)
	hasMoved := m.stage == running && difference(m.live, m.status) != upToDate
	next.again = unsettled || hasMoved

	var plan Plan
	changed := next.holders != last.holders || !slices.EqualFunc(last.differences, next.differences, sameButForMessage)
	firstResult := !last.announced && !unsettled
	if changed || firstResult {
		next.announced = true
		plan = Plan{Announce: true, Changes: slices.Clone(next.differences)}
		if next.holders != "" {
			plan.Changes = append(plan.Changes, m.hold.change(m.config.Policy.Release))
		}
	}

	m.stage, m.backlog = running, nil
	m.live, m.stored, m.comparison = m.status, in.Live, next
	m.schedule.sync.read, m.schedule.sync.serves = in.Now, in.Flush
	if next.again {
		m.schedule.lastRoutine = in.Now
	}
	return m, plan
}

func sameButForMessage(a, b conditions.Change) bool {
	a.Message, b.Message = "", ""
	return a == b
}

// shadowUrgency says how soon a shadow must look at the live status.
func (m Memory) shadowUrgency(now time.Time) urgency {
	switch {
	case m.watched != nil && len(conditions.Diff(m.stored, *m.watched)) > 0:
		return urgent
	case m.comparison.again, m.hold.lasting(now) != m.comparison.holders:
		return max(routine, difference(m.live, m.status))
	}
	return difference(m.live, m.status)
}

// hold is what would keep the next release from being published, such as an operand whose version is
// never set. While the present release is published, no condition shows that.
type hold struct {
	// lastsFrom is zero while nothing holds.
	lastsFrom time.Time
	// holders names the sources and parts, and why adds their reasons.
	holders, why string
}

// usualHold is long enough for the controllers to start, and for a pod to be replaced.
const usualHold = 5 * time.Minute

// withHold brings the hold up to the status.
func (m Memory) withHold(now time.Time) Memory {
	var holders, why []string
	if conditions.Version(m.status) == m.config.Policy.Release {
		explanations, _ := m.Explain(now) // the step has the same error from Evaluate
		for _, e := range explanations {
			if e.HoldsVersion {
				name := cmp.Or(e.Part, e.Source)
				holders, why = append(holders, name), append(why, name+" ("+e.Why+")")
			}
		}
	}
	if len(holders) == 0 {
		m.hold = hold{}
		return m
	}
	const few = 3
	m.hold = hold{status.Earliest(m.hold.lastsFrom, now.Add(usualHold)), text.List(holders, few), text.List(why, few)}
	return m
}

// lasting returns the holders, once something has held for longer than is usual.
func (h hold) lasting(now time.Time) string {
	if h.lastsFrom.After(now) {
		return ""
	}
	return h.holders
}

// wake returns when the hold will have lasted, unless it has.
func (h hold) wake(now time.Time) time.Time {
	if h.lastsFrom.After(now) {
		return h.lastsFrom
	}
	return time.Time{}
}

func (h hold) change(release string) conditions.Change {
	return conditions.Change{Operand: status.OperatorEntry, From: release, To: release, Message: "the next release would be held by " + h.why}
}
