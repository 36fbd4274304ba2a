package released

import (
	configv1 "github.com/openshift/api/config/v1"
)

// The reason of a progress timer says why its source keeps Progressing True. These are stored data.
const (
	reasonChanging       = "Changing"       // it reported a change, which has not finished
	reasonHoldingVersion = "HoldingVersion" // it only holds back a release that is not published yet
)

// adoptProgress takes over a Progressing=True that no timer explains, as other code leaves it.
// Any source that is blind or not finished may be its cause, and keeps it going.
func (e *evaluation) adoptProgress() {
	was := e.was(configv1.OperatorProgressing)
	if was.Status != configv1.ConditionTrue || was.Reason == ReasonAwaitingSources || Version(e.previous) != e.policy.Release {
		return
	}
	id := timerID{progressTimer, usualDelay}
	for i := range e.sources {
		if _, known := e.sources[i].storedTimer(id); known {
			return
		}
	}
	for i := range e.sources {
		s := &e.sources[i]
		s.stored = append(s.stored, timer{timerID: id, key: s.key, since: e.now, reason: reasonChanging})
	}
}

// timeProgress runs a source's timer for as long as it keeps Progressing True.
func (e *evaluation) timeProgress(s *source) {
	t, known := s.storedTimer(timerID{progressTimer, usualDelay})
	holds := s.holdsVersion()
	switch {
	case s.has(Progressing), holds && known && t.reason == reasonChanging:
		t.reason, t.causes = reasonChanging, s.holders()
	case holds && e.published != e.policy.Release:
		t.reason, t.causes = reasonHoldingVersion, s.holders()
	case known && s.blind(): // the timer is only remembered, and stands still
	default:
		return
	}
	if !known {
		t.since = e.now
	}
	if len(t.causes) > 0 {
		t.fireAt(t.since.Add(s.delays.Stall), e.now)
	}
	s.rolling, s.changing = !t.fired, t.reason == reasonChanging
	e.timers = append(e.timers, t)
}

// holders returns the findings that best say what the source is waiting for.
func (s *source) holders() []*Finding {
	effect := Unavailable
	if s.has(Progressing) {
		effect = Progressing
	} else if s.has(Unfinished) {
		effect = Unfinished
	}
	return s.pick(func(e Effect) bool { return e == effect })
}
