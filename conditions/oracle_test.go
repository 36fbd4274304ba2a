package conditions_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// This file is a second, plain account of the delays. It watches the reports and never reads a timer.

const (
	recovery = 30 * time.Second
	stall    = 20 * time.Minute
)

// watch is how long a source has shown something.
type watch struct {
	since, gone time.Time // gone is when it was first seen to be over
	now         bool
	// unseen is whether the source is blind to it, and over whether it has been seen to last its delay.
	unseen, over bool
	freshStarts  int
}

// see notes whether it shows now, and if so from when. It is forgotten after it was seen to be away for window.
// It starts again if its delay has passed unseen.
func (w watch) see(now, from time.Time, shows, blind bool, window, delay time.Duration) watch {
	if !w.gone.IsZero() && now.Sub(w.gone) >= window && (shows || !blind) {
		w = watch{}
	}
	if w.open() && w.unseen && (shows || !blind) && !w.over && now.Sub(w.since) > delay {
		w = w.fresh(now)
	}
	w.now, w.unseen = shows, blind && !shows
	switch {
	case shows:
		w.gone = time.Time{}
		if w.since.IsZero() || from.Before(w.since) {
			w.since = from
		}
		w.over = w.over || w.lasted(now, delay)
	case !blind && window == 0:
		w = watch{}
	case !blind && w.open() && w.gone.IsZero():
		w.gone = now
	}
	return w
}

// fresh starts it again, three times at most.
func (w watch) fresh(now time.Time) watch {
	w.freshStarts++
	if w.freshStarts <= 3 {
		w.since, w.over = now, false
	}
	return w
}

func (w watch) open() bool { return !w.since.IsZero() }

func (w watch) lasted(now time.Time, d time.Duration) bool { return w.now && now.Sub(w.since) >= d }

// sight is what the reports say of one condition.
type sight struct {
	due      bool // a fault has lasted its delay
	mayBeDue bool // so it has, or a source has had one fault or another for that long
	young    bool // a fault is reported that must keep the condition unhealthy
	open     bool // something is reported, or not yet known to be gone
}

func (s sight) or(other sight) sight {
	return sight{s.due || other.due, s.mayBeDue || other.mayBeDue, s.young || other.young, s.open || other.open}
}

// delayFor returns how long f waits before it turns the condition, if it does.
func delayFor(typ string, f conditions.Finding, role conditions.Role) (time.Duration, bool) {
	own := func(usual time.Duration) time.Duration {
		if f.Delay == 0 {
			return usual
		}
		return max(f.Delay, 0).Round(time.Second)
	}
	switch {
	case typ == "Available" && f.Effect == conditions.Unavailable && role == conditions.Essential:
		return own(time.Minute), true
	case typ == "Degraded" && f.Effect == conditions.Unavailable:
		return max(own(time.Minute), 2*time.Minute), true
	case typ == "Degraded" && f.Effect == conditions.Degraded:
		return own(2 * time.Minute), true
	case typ == "Upgradeable" && f.Effect == conditions.NotUpgradeable:
		return own(0), true
	}
	return 0, false
}

type faultKey struct {
	typ   string
	delay time.Duration
}

// witness watches one source.
type witness struct {
	faults            map[faultKey]watch
	err, absent, busy watch
	troubled          watch // it has been blind, or had a fault or a change
	wasAbsent         watch // absent, as of the evaluation before
	changing          bool
	low               int // the least that has remained of its change
	// unwell is how long it has been blind or had any fault, for each condition.
	unwell map[string]watch
}

func has(r report, effects ...conditions.Effect) bool {
	return slices.ContainsFunc(r.Findings, func(f conditions.Finding) bool { return slices.Contains(effects, f.Effect) })
}

func holds(r report) bool {
	return has(r, conditions.Progressing, conditions.Unfinished, conditions.Unavailable)
}

// seeSource watches all but the findings' own delays.
func (w *witness) seeSource(now time.Time, r report, present, pending bool) sight {
	blind := !present || r.Err != nil
	keeps := has(r, conditions.Progressing) || holds(r) && (w.changing || pending && r.Role != conditions.Optional)
	if blind && w.changing && !w.busy.open() { // a change that other code began
		w.busy.since = now
	}
	w.changing = has(r, conditions.Progressing) || w.changing && (holds(r) || blind)
	w.busy = w.busy.see(now, now, keeps, blind, 0, stall)
	switch {
	case !w.busy.open():
		w.low = 0
	case !keeps || blind || r.Remaining == 0:
	case w.low == 0:
		w.low = r.Remaining
	case r.Remaining < w.low:
		w.low, w.busy.since, w.busy.over = r.Remaining, now, false
	}
	w.err = w.err.see(now, now, r.Err != nil, !present, recovery, 2*time.Minute)
	w.wasAbsent, w.absent = w.absent, w.absent.see(now, now, !present, false, 0, stall)
	due := w.err.lasted(now, 2*time.Minute) || w.absent.lasted(now, stall) || w.busy.lasted(now, stall) && r.Role != conditions.Optional
	return sight{due: due, mayBeDue: due, young: w.err.now, open: w.err.open() || w.busy.open() || !present}
}

// seeOtherRelease gives a change its time again, unless it has stalled.
func (w *witness) seeOtherRelease(now time.Time, role conditions.Role) {
	if !w.busy.open() {
		return
	}
	fresh := w.busy.fresh(now)
	if fresh.freshStarts <= 3 {
		w.low = 0
	}
	if w.busy.over && role != conditions.Optional {
		fresh.since, fresh.over = w.busy.since, true
	}
	w.busy = fresh
}

// seeFaults watches the findings that turn one condition.
func (w *witness) seeFaults(now time.Time, typ string, r report, blind, pending bool) sight {
	usual := map[string]time.Duration{"Available": time.Minute, "Degraded": 2 * time.Minute}[typ]
	window := map[string]time.Duration{"Degraded": recovery}[typ]
	rolling := w.busy.open() && !w.busy.over && (w.changing || pending)

	s, from, unwellFrom := sight{open: blind}, map[faultKey]time.Time{}, now
	mayBeOld := map[faultKey]bool{}
	for _, f := range r.Findings {
		delay, turns := delayFor(typ, f, r.Role)
		if !turns {
			continue
		}
		s.open = true
		key, start := faultKey{typ, delay}, now
		excused := f.NormalInRollout && rolling && typ != "Upgradeable"
		wasRunning := w.faults[key].open() && w.faults[key].gone.IsZero()
		if excused && (w.changing || !wasRunning) {
			continue
		}
		if !excused && !f.Since.IsZero() && f.Since.Before(now) {
			start = f.Since
		}
		if from[key].IsZero() || start.Before(from[key]) {
			from[key] = start
		}
		_, known := w.faults[key]
		maybeNew := w.wasAbsent.open() && f.Since.After(w.wasAbsent.since.Add(window))
		mayBeOld[key] = mayBeOld[key] || !maybeNew
		if !known {
			w.faults[key] = watch{}
		}
		if start.Before(unwellFrom) {
			unwellFrom = start
		}
		s.young = s.young || delay <= usual
	}
	w.unwell[typ] = w.unwell[typ].see(now, unwellFrom, s.open, false, window, conditions.Never)
	for key := range from {
		s.mayBeDue = s.mayBeDue || w.unwell[typ].lasted(now, key.delay)
	}
	if typ == "Degraded" {
		w.troubled = w.troubled.see(now, now, s.open || w.busy.open(), false, recovery, conditions.Never)
		s.mayBeDue = s.mayBeDue || w.troubled.lasted(now, 3*stall)
		s.mayBeDue = s.mayBeDue || w.err.now && w.unwell[typ].lasted(now, usual) || w.absent.now && w.unwell[typ].lasted(now, stall)
	}
	for key, was := range w.faults {
		if key.typ == typ {
			if !from[key].IsZero() && !mayBeOld[key] {
				s.mayBeDue = s.mayBeDue || was.open() && now.Sub(was.since) >= key.delay // an excused finding may be the old one
				was = was.fresh(now)
			}
			is := was.see(now, from[key], !from[key].IsZero(), blind, window, key.delay)
			w.faults[key] = is
			s.due, s.open = s.due || is.lasted(now, key.delay), s.open || is.open()
		}
	}
	s.mayBeDue = s.mayBeDue || s.due
	return s
}

func drawInherited(t *rapid.T) status {
	if rapid.Bool().Draw(t, "first install") {
		return status{}
	}
	return inherited(oneOf(t, "True", "False"), oneOf(t, "False", "True"), oneOf(t, "False", "True"), cond("Upgradeable", oneOf(t, "True", "False"), t0))
}

// TestPropertiesOfTheDelays holds every status against the reports themselves.
func TestPropertiesOfTheDelays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, drawInherited(t))
		witnesses := map[string]*witness{}
		for _, name := range sourceNames {
			witnesses[name] = &witness{faults: map[faultKey]watch{}, unwell: map[string]watch{}, changing: find(w.status, "Progressing").Status == "True"}
		}
		lastOpen := map[string]time.Time{} // until the first evaluation that finds nothing open
		var pending watch
		pendingRelease := ""
		w.run(t, true, func(before status) {
			was, is := conditionstest.StateOf(before), conditionstest.StateOf(w.status)
			sights := map[string]sight{}
			newRelease := is.Version != w.policy.Release && (!pending.open() || pendingRelease != w.policy.Release)
			otherRelease := newRelease || pending.open() && pendingRelease != w.policy.Release
			if newRelease {
				pending, pendingRelease = watch{}, w.policy.Release
			}
			pending = pending.see(w.now, w.now, is.Version != w.policy.Release, false, 0, conditions.Never)
			sights["Degraded"] = sight{mayBeDue: pending.lasted(w.now, 3*stall), open: pending.open()}

			held, busy, serves := false, false, true
			for _, name := range sourceNames {
				r, present := w.reports[name]
				if !r.Expires.IsZero() && !w.now.Before(r.Expires) {
					r.Err = errors.New("expired")
				}
				if otherRelease {
					witnesses[name].seeOtherRelease(w.now, r.Role)
				}
				blind := !present || r.Err != nil
				serves = serves && (r.Role != conditions.Essential || !blind && !has(r, conditions.Unavailable))
				sights["Degraded"] = sights["Degraded"].or(witnesses[name].seeSource(w.now, r, present, is.Version != w.policy.Release))
				for _, typ := range []string{"Available", "Degraded", "Upgradeable"} {
					sights[typ] = sights[typ].or(witnesses[name].seeFaults(w.now, typ, r, blind, pending.open()))
				}
				held, busy = held || (blind || holds(r)) && r.Role != conditions.Optional, busy || witnesses[name].busy.open()
			}
			implies := func(a, b bool, rule string) { require.True(t, !a || b, rule) }

			implies(held, is.Version == was.Version, "published while held")
			implies(!held, is.Version == w.policy.Release, "not published")
			require.Equal(t, busy || is.Version != w.policy.Release, is.Progressing, "Progressing")
			early := w.policy.AvailableEarly && (serves || was.Available)
			implies(is.Version == "" && !early, !is.Available, "Available before the install")

			turns := func(typ string, wasUnhealthy, isUnhealthy bool, window time.Duration) {
				s := sights[typ]
				if s.open {
					delete(lastOpen, typ)
				} else if lastOpen[typ].IsZero() {
					lastOpen[typ] = w.now
				}
				implies(s.due, isUnhealthy, typ+" turned late")
				implies(!wasUnhealthy && !s.mayBeDue, !isUnhealthy, typ+" turned too soon")
				implies(wasUnhealthy && s.young, isUnhealthy, "a delay improved "+typ)
				implies(!s.open && w.now.Sub(lastOpen[typ]) >= window, !isUnhealthy, typ+" did not clear")
			}
			if is.Version != "" || early {
				turns("Available", !was.Available && was.Version != "", !is.Available, 0)
			}
			turns("Degraded", was.Degraded && len(before.Conditions) > 0, is.Degraded, recovery)
			turns("Upgradeable", was.NotUpgradeable, is.NotUpgradeable, 0)

			quiet := !sights["Degraded"].open && !sights["Upgradeable"].open && !is.Progressing && w.now.Sub(lastOpen["Degraded"]) >= recovery
			implies(quiet, len(w.status.Conditions) == 4, "a timer was left behind")
		})
	})
}
