package tracker

import (
	"slices"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// keepUnhealthy never turns a healthy condition. It only keeps an unhealthy one from recovering when
// nothing is known to have become better: if Degraded is True and a new fault appears as the old
// one ends, the new fault takes over, and does not wait for its delay.
//
// A component's own faults always take over from its old ones, whatever the others report, and so do
// its parts'. Another component's do only if they are urgent, and the condition would recover otherwise.
func keepUnhealthy(all []tracked, in *Input, inherited []conditionType) []tracked {
	for _, kind := range findingKinds {
		typ := kind.Turns()
		if !in.Previous.Unhealthy(typ) {
			continue
		}
		isInherited := slices.Contains(inherited, typ)
		if isInherited {
			all = each(all, func(c tracked) tracked { return suspectBlind(c, kind, in) })
		}

		improved := map[timer.Owner]bool{}
		for _, c := range all {
			if (isInherited || handsOver(c.stored, typ)) && !c.keeps(typ) {
				improved[c.Owner] = true
			}
		}
		wouldRecover := !slices.ContainsFunc(all, func(c tracked) bool { return c.keeps(typ) }) && !endedForGood(all, typ, in.Previous)
		if len(improved) == 0 && !wouldRecover {
			continue
		}
		all = each(all, func(c tracked) tracked {
			own := improved[c.Owner] || improved[timer.Owner{Source: c.Owner.Source}] && !c.keeps(typ)
			return takeOver(c, typ, in, func(f faultGroup) bool { return own || wouldRecover && c.urgent(f, in.Delays) })
		})
	}
	return all
}

// yields reports whether the timer makes the condition unhealthy, and lets a fault take over when it ends.
func yields(t timer.Timer, typ conditionType) bool { return t.Turned(typ) && !t.Kind.Spec().NoTakeover }

// handsOver reports whether one of the timers yields.
func handsOver(timers timer.Set, typ conditionType) bool {
	return slices.ContainsFunc(timers, func(t timer.Timer) bool { return yields(t, typ) })
}

// keeps is handsOver for the component's new timers.
func (c tracked) keeps(typ conditionType) bool {
	return slices.ContainsFunc(c.waits, func(w Wait) bool { return yields(w.Timer, typ) })
}

// endedForGood reports whether all that made the condition unhealthy were timers without a takeover, or parts that
// have left. No other fault takes over from those. A source that has left may only have been renamed.
func endedForGood(all []tracked, typ conditionType, was *Previous) bool {
	present := owners(all)
	return was.Behind(typ) > 0 && !slices.ContainsFunc(was.Timers, func(owned timer.Owned) bool {
		return handsOver(owned.Set, typ) && (present[owned.Owner] || owned.Owner.Part == "")
	})
}

func owners(all []tracked) map[timer.Owner]bool {
	present := make(map[timer.Owner]bool, len(all))
	for _, c := range all {
		present[c.Owner] = true
	}
	return present
}

func each(all []tracked, rule func(tracked) tracked) []tracked {
	next := make([]tracked, len(all))
	for i, c := range all {
		next[i] = rule(c)
	}
	return next
}

// suspectBlind keeps a condition that other code left unhealthy. Any blind source may be its
// cause, so each gets a fired timer that only a report without the fault ends.
func suspectBlind(c tracked, kind timer.Kind, in *Input) tracked {
	if !c.Blind() || c.SourceBlind || kind == timer.Outage && !c.Essential {
		return c
	}
	suspicion := paused(timer.Start(kind.Usual(), in.Now).Fire(in.Now), timer.WhileBlind)
	suspicion.Reason = in.Previous.Reason(kind.Turns())
	for _, f := range c.faults {
		if f.id == kind.Usual() {
			suspicion = fireNow(f, in)
		}
	}
	suspicion.Inherited = true
	return c.with(suspicion)
}

// takeOver fires those of the component's faults that may take over.
func takeOver(c tracked, typ conditionType, in *Input, may func(faultGroup) bool) tracked {
	var fired Waits
	for _, f := range c.faults {
		if f.id.Kind.Turns() == typ && !f.id.Kind.Spec().NoTakeover && may(f) {
			fired = append(fired, fireNow(f, in))
		}
	}
	return c.with(fired...)
}

// urgent reports whether a fault is grave enough to take over from another component's. It is not
// if a rollout excuses it, or its delay is longer than the usual one, as for pods that are short in
// a reboot: such a fault is harmless until then. Nor is a part's that sets its own delay.
func (c tracked) urgent(f faultGroup, policy timer.Delays) bool {
	ownDelay := c.isPart() && f.id.Delay != timer.UsualDelay
	usual := min(c.Delays.Of(f.id.Kind.Usual()), policy.Of(f.id.Kind.Usual()))
	return !f.excused && !ownDelay && c.Delays.Of(f.id) <= usual
}

func fireNow(f faultGroup, in *Input) Wait {
	t := timer.Start(f.id, in.Now).Fire(in.Now)
	t.Reason = message.Reason(f.causes, in.Previous.Reason(f.id.Kind.Turns()))
	return Wait{Timer: t, Causes: f.causes}
}
