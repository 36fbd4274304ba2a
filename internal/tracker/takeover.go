package tracker

import (
	"slices"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// keepUnhealthy never turns a healthy condition. It only keeps an unhealthy one from recovering when
// nothing is known to have become better: if Degraded is True and a new fault appears as the old
// one ends, the new fault takes over, and does not wait for its delay.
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
		recovers := wouldRecover(all, typ, in.Previous)
		all = takeOverOwn(all, typ, isInherited, in)
		if recovers {
			all = takeOverUrgent(all, typ, in)
		}
	}
	return all
}

// takeOverOwn lets a component's faults take over from its old ones, whatever their delay and whatever the others
// report. If its crash loop ends and it is short of pods instead, it is still Degraded. A part's faults also take
// over from its source's. A condition that other code left unhealthy may have been any component's.
func takeOverOwn(all []tracked, typ conditionType, inherited bool, in *Input) []tracked {
	improved := map[timer.Owner]bool{}
	for _, c := range all {
		wasUnhealthy := inherited || anyPassesOn(c.stored, typ)
		if wasUnhealthy && !c.stillUnhealthy(typ) {
			improved[c.Owner] = true
		}
	}
	if len(improved) == 0 {
		return all
	}
	return each(all, func(c tracked) tracked {
		followsSource := improved[timer.Owner{Source: c.Owner.Source}] && !c.stillUnhealthy(typ)
		return takeOver(c, typ, in, func(faultGroup) bool { return improved[c.Owner] || followsSource })
	})
}

// takeOverUrgent lets any component's urgent fault keep a condition that would recover otherwise. If the web server
// recovers while the database has been crashing for a minute, Degraded does not turn False for the minute that is left.
func takeOverUrgent(all []tracked, typ conditionType, in *Input) []tracked {
	return each(all, func(c tracked) tracked {
		return takeOver(c, typ, in, func(f faultGroup) bool { return c.urgent(f, in.Delays) })
	})
}

// passesOn reports whether the timer makes the condition unhealthy, and lets a fault take over when it ends.
func passesOn(t timer.Timer, typ conditionType) bool {
	return t.Turned(typ) && !t.Kind.Spec().NoTakeover
}

func anyPassesOn(timers timer.Set, typ conditionType) bool {
	return slices.ContainsFunc(timers, func(t timer.Timer) bool { return passesOn(t, typ) })
}

// stillUnhealthy reports whether the component keeps the condition unhealthy by a timer that a fault could
// take over from later. No fault needs to do so yet.
func (c tracked) stillUnhealthy(typ conditionType) bool {
	return slices.ContainsFunc(c.waits, func(w Wait) bool { return passesOn(w.Timer, typ) })
}

// wouldRecover reports whether the condition is about to recover in a way that another component's fault may prevent.
// That is not so if all that made it unhealthy were timers without a takeover, or parts that have left: a router that
// is deleted takes its outage along. A source that has left may only have been renamed.
func wouldRecover(all []tracked, typ conditionType, was *Previous) bool {
	if slices.ContainsFunc(all, func(c tracked) bool { return c.stillUnhealthy(typ) }) {
		return false
	}
	present := owners(all)
	return was.Behind(typ) == 0 || slices.ContainsFunc(was.Timers, func(owned timer.Owned) bool {
		partHasLeft := owned.Owner.Part != "" && !present[owned.Owner]
		return anyPassesOn(owned.Set, typ) && !partHasLeft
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
	canTurnIt := kind != timer.Outage || c.Essential
	if !c.Blind() || c.SourceBlind || !canTurnIt {
		return c
	}
	suspicion := frozen(timer.Start(kind.Usual(), in.Now).Fire(in.Now), timer.WhileBlind)
	suspicion.Reason = in.Previous.Reason(kind.Turns())
	for _, f := range c.faults {
		if f.id == kind.Usual() {
			suspicion = fireNow(f, in)
		}
	}
	suspicion.Inherited = true
	return c.withoutCountersOf(Waits{suspicion}).with(suspicion)
}

// takeOver fires those of the component's faults that may take over.
func takeOver(c tracked, typ conditionType, in *Input, may func(faultGroup) bool) tracked {
	var fired Waits
	for _, f := range c.faults {
		if f.id.Kind.Turns() == typ && !f.id.Kind.Spec().NoTakeover && may(f) {
			fired = append(fired, fireNow(f, in))
		}
	}
	return c.withoutCountersOf(fired).with(fired...)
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
