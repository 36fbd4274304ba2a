package conditions

import (
	"cmp"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
	"github.com/steadystate/steadystate/internal/tracker"
)

// This file reads one finding: it cleans its text, and works out which timers wait on it and for how long.

// withFaultsOf returns the component's faults, and one more for each timer that waits on the finding. Only an essential component's outage
// makes the operator unavailable.
func (o observer) withFaultsOf(f Finding, c component) []tracker.Fault {
	cause := f.cause()
	cause.Rank = effectRules[f.Effect].asFault
	faults := c.Faults
	for _, id := range o.timersOf(f, c) {
		if id.Kind != timer.Outage || c.Essential {
			faults = append(faults, tracker.Fault{
				Timer: c.Delays.ID(id.Kind, sum(f.grace(c.Delays), id.Delay)), Cause: cause, Since: status.WholeSeconds(f.Since),
				Separate: f.Timing == TimingSeparate, NormalInRollout: f.NormalInRollout, NormalInPause: f.AfterStall,
			})
		}
	}
	return faults
}

// moveDelay is long enough for a pod to stop, and for another to be scheduled, pull its image and start.
const moveDelay = 5 * time.Minute

// timersOf returns the kinds of timer that wait on the finding, each with its delay. The first waits the finding's own
// delay, if it has one. None fires before the one before it: an outage is not Degraded before it is Unavailable.
func (o observer) timersOf(f Finding, c component) []timer.ID {
	rule := effectRules[f.Effect]
	hasLimit := f.Delay != 0 && roundUp(f.Delay) != Never
	mayBeMoving := f.Effect == Unavailable && f.Timing == TimingOnePod && f.Delay == 0 && !c.ownOutageDelay
	switch {
	case rule.onlyWithDelay && !hasLimit:
		return nil
	case f.Effect == Degraded && f.Timing == TimingCumulative:
		return []timer.ID{{Kind: timer.Cumulative, Delay: max(roundUp(f.Delay), c.Delays.Unavailable, c.Delays.Degraded)}}
	case mayBeMoving && o.ready: // its users wait on Ready, and no upgrade fails by it
		return []timer.ID{{Kind: timer.Outage, Delay: c.Delays.Unavailable}, {Kind: timer.Fault, Delay: max(moveDelay, c.Delays.Degraded)}}
	case mayBeMoving:
		f.Delay = moveDelay
	}

	ids := make([]timer.ID, len(rule.timers))
	var delay time.Duration
	for i, kind := range rule.timers {
		delay = max(delay, c.Delays.Of(kind.Usual()))
		if i == 0 && f.Delay != 0 {
			delay = roundUp(f.Delay)
		}
		ids[i] = timer.ID{Kind: kind, Delay: delay}
	}
	return ids
}

func (f Finding) recovery() tracker.Recovery {
	return tracker.Recovery{OfOutage: f.On == configv1.OperatorAvailable, Since: status.WholeSeconds(f.Since), Delay: roundUp(f.Delay)}
}

func (f Finding) grace(delays timer.Delays) time.Duration {
	if f.AfterStall {
		return sum(roundUp(f.Grace), delays.Stall)
	}
	return roundUp(f.Grace)
}

// awaited returns the findings that best say what their component is waiting for.
func awaited(findings []Finding) []message.Cause {
	best := 1
	for _, f := range findings {
		best = max(best, effectRules[f.Effect].rank)
	}
	var causes []message.Cause
	for _, f := range findings {
		if effectRules[f.Effect].rank == best {
			causes = append(causes, f.cause())
		}
	}
	return causes
}

func (f Finding) cause() message.Cause {
	return message.Cause{Subject: f.Subject, Reason: f.Reason, Message: f.Message, Remedy: f.Remedy}
}

// clean mends a finding rather than refuse it, since its text may come from a cluster. The reason
// "no/such_type" becomes "NoSuchType", and control characters become spaces.
func (o observer) clean(f Finding, subject string) Finding {
	if _, known := effectRules[f.Effect]; !known {
		f.Effect = Degraded
	}
	switch {
	case f.ExactReason && o.resource:
		f.Reason = text.Reason(f.Reason, string(f.Effect))
	case f.ExactReason:
		f.Reason = text.ExactReason(f.Reason, string(f.Effect))
	default:
		f.Reason = text.Token(f.Reason, string(f.Effect))
	}
	f.Message = cmp.Or(text.Clean(f.Message), f.Reason)
	if effectRules[f.Effect].pauses {
		f.Message = text.Line(f.Message)
	}
	f.Subject, f.Remedy = cmp.Or(text.Line(f.Subject), subject), text.Line(f.Remedy)
	return f
}
