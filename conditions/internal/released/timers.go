package released

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

// timerKind is what a timer waits on. The values are stored data.
type timerKind string

const (
	outageTimer   timerKind = "unavailable"
	faultTimer    timerKind = "degraded"
	errorTimer    timerKind = "error"
	upgradeTimer  timerKind = "notupgradeable"
	progressTimer timerKind = "progressing"
	absenceTimer  timerKind = "absent"
)

// turns returns the condition that a fired timer of this kind makes unhealthy, or "" for no known kind.
func (k timerKind) turns() conditionType {
	switch k {
	case outageTimer:
		return configv1.OperatorAvailable
	case upgradeTimer:
		return configv1.OperatorUpgradeable
	case faultTimer, errorTimer, progressTimer, absenceTimer:
		return configv1.OperatorDegraded
	}
	return ""
}

// recovers reports whether timers of this kind outlive short gaps.
func (k timerKind) recovers() bool { return k == faultTimer || k == errorTimer }

// usualDelay in a timerID stands for the source's own delay, so that changing it keeps the timer.
const usualDelay time.Duration = -1

// timerID tells the timers of one source apart.
type timerID struct {
	kind  timerKind
	delay time.Duration
}

// timer is the memory of one wait.
type timer struct {
	timerID
	key    string
	fired  bool
	since  time.Time // when the wait began or, once fired, when it ended
	gone   time.Time // when its cause went away, if it is in a recovery window
	reason string

	// The rest is not stored.
	typ    conditionType // as it was read, which saves spelling it again
	source *source
	causes []*Finding // what the source reports for it now; empty while it is only remembered
	wake   time.Time  // when it changes by itself
}

// storedTimer returns the source's timer from the previous status.
func (s *source) storedTimer(id timerID) (timer, bool) {
	for i := range s.stored {
		if s.stored[i].timerID == id {
			t := s.stored[i]
			t.source = s
			return t, true
		}
	}
	return timer{timerID: id, key: s.key, source: s}, false
}

// hadFired reports whether the source made the condition unhealthy in the previous status.
func (s *source) hadFired(typ conditionType) bool {
	return anyFired(s.stored, typ)
}

// turned reports whether the timer makes the condition unhealthy.
func (t *timer) turned(typ conditionType) bool { return t.fired && t.kind.turns() == typ }

// anyFired reports whether one of the timers makes the condition unhealthy.
func anyFired(timers []timer, typ conditionType) bool {
	for i := range timers {
		if timers[i].turned(typ) {
			return true
		}
	}
	return false
}

// fireAt fires the timer if due has come, and otherwise asks to be woken then. A fired timer stays fired.
func (t *timer) fireAt(due, now time.Time) {
	switch {
	case t.fired:
	case due.After(now):
		t.wake = due
	default:
		t.fired, t.since = true, now
	}
}

// timeAbsence waits for a declared source that is missing from the reports.
func (e *evaluation) timeAbsence(s *source) {
	if s.report != nil {
		return
	}
	t, known := s.storedTimer(timerID{absenceTimer, usualDelay})
	if !known {
		t.since = e.now
	}
	start := t.since
	if started := storedTime(e.policy.Started); started.After(start) {
		start = started
	}
	t.fireAt(start.Add(s.delays.Stall), e.now)
	t.reason = ReasonSourceAbsent
	t.causes = []*Finding{s.finding(ReasonSourceAbsent, "has not reported; see the operator's log")}
	e.timers = append(e.timers, t)
}

// overdue reports whether a blind source has been so for long enough to be named in Degraded.
func (e *evaluation) overdue(s *source) bool {
	for i := range e.timers {
		t := &e.timers[i]
		if t.source == s && t.fired && len(t.causes) > 0 && (t.kind == absenceTimer || t.kind == errorTimer) {
			return true
		}
	}
	return false
}

func (e *evaluation) nextWake() time.Time {
	var next time.Time
	for i := range e.timers {
		if wake := e.timers[i].wake; !wake.IsZero() && (next.IsZero() || wake.Before(next)) {
			next = wake
		}
	}
	return next
}
