package released

import (
	"cmp"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

// urgency is how a source's faults are timed in one pass.
type urgency int

const (
	afterDelay   urgency = iota
	atOnce               // without their delay, unless it is a longer one of their own
	evenInChange         // without their delay, and although a rollout would excuse them
)

// timeFaults runs the timers of the given kinds, which decide one condition.
//
// A delay never improves what is published: if the condition is unhealthy and would turn healthy
// only because the faults now reported are too young, they count at once. The exception is
// another source's fault with a long delay of its own, which is harmless until that has passed.
func (e *evaluation) timeFaults(typ conditionType, kinds ...timerKind) {
	unhealthy := e.wasUnhealthy(typ)
	unexplained := unhealthy && !slices.ContainsFunc(e.sources, func(s source) bool { return s.hadFired(typ) })
	if unexplained {
		e.blameBlind(typ, kinds[0])
	}

	first := len(e.timers)
	for i := range e.sources {
		e.timeSource(&e.sources[i], kinds, afterDelay)
	}
	if !unhealthy || anyFired(e.timers, typ) {
		return
	}
	e.timers = e.timers[:first]
	for i := range e.sources {
		if s := &e.sources[i]; unexplained || s.hadFired(typ) {
			e.timeSource(s, kinds, evenInChange)
		} else {
			e.timeSource(s, kinds, atOnce)
		}
	}
}

// wasUnhealthy reads the previous status as its consumers do: Unknown is bad, except for Upgradeable.
// Available=False before the first release is no verdict on a fault.
func (e *evaluation) wasUnhealthy(typ conditionType) bool {
	was := e.was(typ)
	switch typ {
	case configv1.OperatorAvailable:
		return was.Status != configv1.ConditionTrue && Version(e.previous) != ""
	case configv1.OperatorDegraded:
		return was.Type != "" && was.Status != configv1.ConditionFalse
	default:
		return was.Status == configv1.ConditionFalse
	}
}

// blameBlind takes over an unhealthy condition that no timer explains, as other code leaves it.
// Any blind source may be its cause, so each gets a fired timer that only a clean report ends.
func (e *evaluation) blameBlind(typ conditionType, kind timerKind) {
	id := timerID{kind, usualDelay}
	for i := range e.sources {
		if s := &e.sources[i]; s.blind() {
			s.stored = append(slices.DeleteFunc(slices.Clone(s.stored), func(t timer) bool { return t.timerID == id }),
				timer{timerID: id, key: s.key, fired: true, since: e.now, reason: e.previousReason(typ)})
		}
	}
}

// timeSource runs one timer for each delay among the source's faults, and lets the others lapse.
func (e *evaluation) timeSource(s *source, kinds []timerKind, u urgency) {
	for _, kind := range kinds {
		first := len(e.timers)
		for faults := s.faults(kind); len(faults) > 0; {
			id := s.timerFor(kind, faults[0])
			n := 1
			for n < len(faults) && s.timerFor(kind, faults[n]) == id {
				n++
			}
			e.runTimer(s, id, faults[:n:n], u)
			faults = faults[n:]
		}
		for i := range s.stored {
			id := s.stored[i].timerID
			if id.kind == kind && !slices.ContainsFunc(e.timers[first:], func(t timer) bool { return t.timerID == id }) {
				e.lapseTimer(s, id)
			}
		}
	}
}

// runTimer starts or continues the timer for faults that are reported now.
func (e *evaluation) runTimer(s *source, id timerID, faults []*Finding, u urgency) {
	t, known := s.storedTimer(id)
	start, counts := e.now, t.fired
	for _, f := range faults {
		if f.NormalInRollout && s.rolling && u != evenInChange && f.Effect != NotUpgradeable {
			// A new release alone does not explain a fault that was there before it.
			counts = counts || !s.changing && known && t.gone.IsZero()
			continue
		}
		counts = true
		if since := storedTime(f.Since); !since.IsZero() && since.Before(start) {
			start = since
		}
	}
	if !counts {
		return
	}

	recovered := !t.gone.IsZero() && !e.now.Before(t.gone.Add(s.delays.Recovery))
	if !t.fired && (!known || recovered) {
		t.since = start
	}
	if t.since.Before(start) {
		start = t.since
	}
	due := e.now
	if u == afterDelay || u == atOnce && id.delay > s.wait(timerID{id.kind, usualDelay}) {
		due = start.Add(s.wait(id))
	}
	t.fireAt(due, e.now)
	t.gone, t.causes = time.Time{}, faults
	t.reason = pickReason(faults, e.previousReason(id.kind.turns()))
	e.timers = append(e.timers, t)
}

// lapseTimer handles a stored timer whose fault is not reported now. It stands still while the
// source cannot see, waits out the recovery window if it has one, and never fires.
func (e *evaluation) lapseTimer(s *source, id timerID) {
	t, _ := s.storedTimer(id)
	if !s.blind() || id.kind == errorTimer && s.report != nil {
		if t.gone.IsZero() {
			t.gone = e.now
		}
		t.wake = t.gone.Add(s.delays.Recovery)
		if !id.kind.recovers() || !t.wake.After(e.now) {
			return
		}
	}
	e.timers = append(e.timers, t)
}

// faults returns the findings that timers of this kind wait on, those of one timer together.
func (s *source) faults(kind timerKind) []*Finding {
	if kind == errorTimer {
		if s.report == nil || s.report.Err == nil {
			return nil
		}
		return []*Finding{s.finding(ReasonSourceError, "could not be checked: "+s.report.Err.Error())}
	}
	faults := s.pick(func(effect Effect) bool {
		return effect == Unavailable && kind != upgradeTimer || effect == Degraded && kind == faultTimer || effect == NotUpgradeable && kind == upgradeTimer
	})
	if len(faults) > 1 {
		slices.SortFunc(faults, func(a, b *Finding) int { return cmp.Compare(s.timerFor(kind, a).delay, s.timerFor(kind, b).delay) })
	}
	return faults
}

// timerFor returns the timer of this kind that waits on f.
func (s *source) timerFor(kind timerKind, f *Finding) timerID {
	id := timerID{kind, usualDelay}
	usual := s.wait(id)
	delay := usual
	if f.Delay != 0 {
		delay = wholeSeconds(f.Delay)
	}
	if kind == faultTimer && f.Effect == Unavailable { // an outage is not Degraded before it is Unavailable
		delay = max(usual, s.wait(s.timerFor(outageTimer, f)))
	}
	if delay != usual {
		id.delay = delay
	}
	return id
}

// wait returns how long the timer waits.
func (s *source) wait(id timerID) time.Duration {
	switch {
	case id.delay != usualDelay:
		return id.delay
	case id.kind == outageTimer:
		return s.delays.Unavailable
	case id.kind == upgradeTimer:
		return 0
	}
	return s.delays.Degraded
}
