package conditions

import (
	"slices"
	"time"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// gatherFaults is the rule "Faults with the same delay share a wait". rolling is whether the
// member is within its time for a change or for a release that is pending, and changing whether
// that is a change that it reported, rather than just its hold of a release.
func gatherFaults(m *member, rolling, changing bool, now time.Time) []fault {
	var faults []fault
	position := map[timer.ID]int{}
	for _, f := range m.findings {
		for _, id := range m.timersFor(f) {
			i, known := position[id]
			if !known {
				i = len(faults)
				position[id] = i
				faults = append(faults, fault{id: id, since: now, began: now, excused: !pastExcusing(m.stored, id, changing)})
			}
			shared := &faults[i]
			shared.causes = append(shared.causes, f.cause())
			if f.Since.Before(shared.began) { // as the zero time is
				shared.began = timer.Stamp(f.Since)
			}
			if !excusedByRollout(f, rolling) {
				shared.excused, shared.since = false, earliest(shared.since, timer.Stamp(f.Since))
			}
		}
	}
	if m.err != nil {
		cause := m.remark(ReasonSourceError, "could not be checked: "+m.err.Error())
		faults = append(faults, fault{id: timer.Error.Usual(), causes: []message.Cause{cause}, since: earliest(now, m.expired)})
	}
	return faults
}

// excusedByRollout is the rule "A rollout excuses what is normal in it".
func excusedByRollout(f Finding, rolling bool) bool {
	return rolling && f.NormalInRollout && f.Effect != NotUpgradeable
}

// pastExcusing reports whether a timer must go on in a rollout. A rollout does not excuse a fault
// that is shown already, and a new release alone does not excuse one that was there before it.
func pastExcusing(stored timer.Set, id timer.ID, changing bool) bool {
	t, known := stored.Get(id)
	wasThere := known && t.Gone.IsZero()
	return t.Fired || t.Overdue || wasThere && !changing
}

// timersFor is the rule "Only an essential outage is unavailable". It returns the timers that wait on f.
func (m *member) timersFor(f Finding) []timer.ID {
	switch f.Effect {
	case Degraded:
		return []timer.ID{m.timerID(timer.Fault, f.delayOr(m.delays.Degraded))}
	case NotUpgradeable:
		return []timer.ID{m.timerID(timer.Blocker, f.delayOr(0))}
	case Unavailable:
		delay := f.delayOr(m.delays.Unavailable)
		// An outage is not Degraded before it is Unavailable.
		degraded := m.timerID(timer.Fault, max(delay, m.delays.Degraded))
		if m.role != Essential {
			return []timer.ID{degraded}
		}
		return []timer.ID{m.timerID(timer.Outage, delay), degraded}
	default:
		return nil
	}
}

func (f Finding) delayOr(usual time.Duration) time.Duration {
	if f.Delay == 0 {
		return usual
	}
	return wholeSeconds(f.Delay)
}

func (m *member) timerID(kind timer.Kind, delay time.Duration) timer.ID {
	if delay == m.delay(kind.Usual()) {
		return kind.Usual()
	}
	return timer.ID{Kind: kind, Delay: delay}
}

// timeFaults runs a timer for each fault that is not excused, and lets the member's other fault timers lapse.
func timeFaults(m *member, faults []fault, at *moment) []wait {
	var waits []wait
	for _, f := range faults {
		if !f.excused {
			waits = append(waits, awaitDelay(m, f, at))
		}
	}
	var lapsed []wait
	for _, t := range m.stored {
		running := slices.ContainsFunc(faults, func(f fault) bool { return f.id == t.ID && !f.excused })
		if running || !t.Kind.OnFault() {
			continue
		}
		w, remembered := lapse(m, t, at.now)
		if remembered {
			lapsed = append(lapsed, w)
		}
	}
	return append(waits, bestRemembered(lapsed)...)
}

// awaitDelay is the rule "A fault waits for its delay".
func awaitDelay(m *member, f fault, at *moment) wait {
	t, known := m.stored.Get(f.id)
	if !known || !t.Fired && (m.recovered(t, at.now) || beganAfterRestart(m, f, at.was)) {
		t = timer.Timer{ID: f.id, Since: f.since}
	}
	if !t.Fired {
		t.Since = earliest(t.Since, f.since)
	}
	t.Reason = message.Reason(f.causes, at.was.reason(f.id.Kind.Turns()))
	return run(t, f.causes, t.Since.Add(m.delay(f.id)), at.now)
}

// beganAfterRestart is the rule "A fault that began after a restart is a new one". Nobody saw the
// old one end, but Since says that there was room for it to.
func beganAfterRestart(m *member, f fault, was *memory) bool {
	absence, wasAbsent := was.timers.Of(timer.Owner{Source: m.owner.Source}).Get(timer.Absence.Usual())
	recovered := absence.Since
	if f.id.Kind.Recovers() {
		recovered = recovered.Add(m.delays.Recovery)
	}
	return wasAbsent && f.began.After(recovered)
}

// lapse is the rule "A fault must stay away to be gone". It returns the wait of a timer whose
// fault is not reported now, and whether the timer is still remembered. Such a timer never fires.
func lapse(m *member, t timer.Timer, now time.Time) (wait, bool) {
	if m.blind() {
		return freeze(t), true
	}
	t.Gone = earliest(t.Gone, now)
	end := t.Gone.Add(m.delays.Recovery)
	return wait{Timer: t, state: StateRecovering, deadline: end}, t.Kind.Recovers() && end.After(now)
}
