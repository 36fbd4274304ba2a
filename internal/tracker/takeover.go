package tracker

import (
	"slices"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// keepUnhealthy holds the rules that span components. They never turn a healthy condition; they only
// keep an unhealthy one from recovering when nothing is known to have become better.
func keepUnhealthy(all []tracked, in *Input, inherited []conditionType) []tracked {
	for _, kind := range findingKinds {
		typ := kind.Turns()
		isInherited := slices.Contains(inherited, typ)
		if isInherited {
			all = each(all, func(c tracked) tracked { return suspectBlind(c, kind, in) })
		}
		turned := slices.ContainsFunc(all, func(c tracked) bool { return c.waits.Turned(typ) })
		if in.Previous.Unhealthy(typ) && !turned && !leftWithParts(all, typ, in.Previous) {
			all = each(all, func(c tracked) tracked { return takeOver(c, typ, in, isInherited) })
		}
	}
	return all
}

// leftWithParts reports whether all that made the condition unhealthy were parts that have left.
// No other fault takes over from those.
func leftWithParts(all []tracked, typ conditionType, was *Previous) bool {
	if slices.ContainsFunc(all, func(c tracked) bool { return c.stored.Turned(typ) }) {
		return false
	}
	parts := false
	for _, owned := range was.Timers {
		if owned.Set.Turned(typ) && owned.Owner.Part == "" {
			return false // a source that has left may only have been renamed
		}
		parts = parts || owned.Set.Turned(typ)
	}
	return parts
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

// takeOver lets a new fault take over from an old one. If Degraded is True and a new fault appears
// as the old one ends, Degraded stays True: the new fault does not wait for its delay.
func takeOver(c tracked, typ conditionType, in *Input, inherited bool) tracked {
	wasTheCause := inherited || c.stored.Turned(typ) || in.Previous.Timers.Of(timer.Owner{Source: c.Owner.Source}).Turned(typ)
	var fired Waits
	for _, f := range c.faults {
		if f.id.Kind.Turns() == typ && (wasTheCause || c.urgent(f, in.Delays)) {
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
