package conditions

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// keepUnhealthy holds the rules that span members. They never turn a healthy condition; they only
// keep an unhealthy one from recovering when nothing is known to have become better.
func keepUnhealthy(outcomes []outcome, at *moment) []outcome {
	for _, typ := range faultTypes() {
		if at.legacy.has(typ) {
			outcomes = each(outcomes, func(o outcome) outcome { return suspectBlind(o, typ, at) })
		}
		if at.was.unhealthy(typ) && !anyTurned(outcomes, typ) && !leftWithParts(outcomes, typ, at.was) {
			outcomes = each(outcomes, func(o outcome) outcome { return skipDelay(o, typ, at) })
		}
	}
	return outcomes
}

// leftWithParts reports whether all that made the condition unhealthy were parts that have left.
// No other fault takes over from those.
func leftWithParts(outcomes []outcome, typ conditionType, was *memory) bool {
	if slices.ContainsFunc(outcomes, func(o outcome) bool { return o.stored.Turned(typ) }) {
		return false
	}
	parts := false
	for _, owned := range was.timers {
		if owned.Set.Turned(typ) && owned.Owner.Part == "" {
			return false // a source that has left may only have been renamed
		}
		parts = parts || owned.Set.Turned(typ)
	}
	return parts
}

func each(outcomes []outcome, rule func(outcome) outcome) []outcome {
	next := make([]outcome, len(outcomes))
	for i, o := range outcomes {
		next[i] = rule(o)
	}
	return next
}

// suspectBlind completes the rule "Other code's verdict is believed". Any blind member may be its
// cause, so each gets a fired timer that only a report without the fault ends.
func suspectBlind(o outcome, typ conditionType, at *moment) outcome {
	if !o.blind() || o.sourceBlind || typ == configv1.OperatorAvailable && o.role != Essential {
		return o
	}
	id := kindFor(typ).Usual()
	suspicion := freeze(timer.Timer{ID: id, Fired: true, Since: at.now, Reason: at.was.reason(typ)})
	for _, f := range o.faults {
		if f.id == id {
			suspicion = showNow(f, at)
		}
	}
	suspicion.inherited = true
	return o.with(suspicion)
}

// skipDelay is the rule "A new fault takes over from an old one": it shows without waiting.
// Another member's fault still waits if a rollout excuses it or its delay is longer than the
// usual one, since such a fault is harmless until then. So does a part's that sets its own delay.
func skipDelay(o outcome, typ conditionType, at *moment) outcome {
	wasTheCause := at.legacy.has(typ) || o.stored.Turned(typ) || at.was.timers.Of(timer.Owner{Source: o.owner.Source}).Turned(typ)
	var shown []wait
	for _, f := range o.faults {
		if f.id.Kind.Turns() == typ && (wasTheCause || o.urgent(f, at.delays)) {
			shown = append(shown, showNow(f, at))
		}
	}
	return o.with(shown...)
}

// urgent reports whether a fault is grave enough to take over from another member's.
func (o outcome) urgent(f fault, policy Delays) bool {
	ownDelay := o.isPart() && f.id.Delay != timer.UsualDelay
	usual := min(o.delays.of(f.id.Kind), policy.of(f.id.Kind))
	return !f.excused && !ownDelay && o.delay(f.id) <= usual
}

func showNow(f fault, at *moment) wait {
	reason := message.Reason(f.causes, at.was.reason(f.id.Kind.Turns()))
	return run(timer.Timer{ID: f.id, Reason: reason}, f.causes, at.now, at.now)
}

// kindFor returns the kind of timer that waits on the findings that turn the condition.
func kindFor(typ conditionType) timer.Kind {
	switch typ {
	case configv1.OperatorAvailable:
		return timer.Outage
	case configv1.OperatorUpgradeable:
		return timer.Blocker
	default:
		return timer.Fault
	}
}
