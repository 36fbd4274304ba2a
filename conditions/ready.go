package conditions

import (
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
	"github.com/steadystate/steadystate/internal/tracker"
)

// The conditions that [Policy].Ready adds.
const (
	typeReady       conditionType = "Ready"
	typeReconciling conditionType = "Reconciling"
	typeStalled     conditionType = "Stalled"
)

func onlyTrue(holding conditionType, why condition) []condition {
	var list []condition
	for _, typ := range []conditionType{typeReady, typeReconciling, typeStalled} {
		c := condition{Type: typ, Status: configv1.ConditionFalse, Reason: why.Reason, Message: why.Message}
		if typ == holding {
			c.Status = configv1.ConditionTrue
		}
		list = append(list, c)
	}
	return list
}

// generations are those of a resource: the one that its stored conditions describe, the one that
// the new ones will, and the one that the reports were computed from.
type generations struct{ stored, observed, wanted int64 }

// readiness sums up the four conditions. It returns which of Ready, Reconciling and Stalled is True, and why.
func (r *renderer) readiness(four [4]condition, g generations, chance chance) (holding conditionType, why condition) {
	available, progressing, degraded := four[0], four[1], four[2]
	why = condition{Type: typeReady}
	switch {
	case r.deleting:
		return typeReconciling, r.withErrors(progressing)
	case r.terminal():
		return typeStalled, degraded
	case progressing.Status == configv1.ConditionTrue && slices.ContainsFunc(r.components, component.pausesUnshown):
		why = r.unfinished(why)
	case progressing.Status == configv1.ConditionTrue:
		why = progressing
	case available.Status != configv1.ConditionTrue:
		why = available
	case g.observed != g.wanted && !slices.ContainsFunc(r.components, component.pausesVersion):
		why = saying(why, ReasonGenerationNotSeen, "Waiting for every source to see the latest change")
	case r.stillUnfinished(g), slices.ContainsFunc(r.components, component.failsForLong):
		why = r.unfinished(why)
	default:
		return typeReady, available
	}

	if r.failing() && !chance.running {
		return typeStalled, r.withErrors(degraded)
	}
	return typeReconciling, r.withErrors(why)
}

// canStall reports whether its faults count for Stalled. An Optional source's only make Degraded True.
func (c component) canStall() bool { return c.Required || c.Owner == timer.Operator() }

// failing reports whether Degraded is True for something that the resource needs.
func (e *evaluation) failing() bool {
	return slices.ContainsFunc(e.components, func(c component) bool { return c.canStall() && c.waits.Turned(configv1.OperatorDegraded) })
}

// wasFailing is failing for the previous status. If other code made that Degraded, no timer tells why.
func (e *evaluation) wasFailing() bool {
	fired := func(t timer.Timer) bool { return t.Turned(configv1.OperatorDegraded) }
	byOthers := e.Previous.Unhealthy(configv1.OperatorDegraded) && e.Previous.Behind(configv1.OperatorDegraded) == 0
	return byOthers || slices.ContainsFunc(e.components, func(c component) bool {
		return c.canStall() && slices.ContainsFunc(e.Previous.Timers.Of(c.Owner), fired)
	})
}

// terminal reports whether the resource cannot succeed until someone changes something.
func (e *evaluation) terminal() bool {
	return slices.ContainsFunc(e.components, func(c component) bool { return c.HoldsVersion() && c.has(Terminal) })
}

func (c component) pausesVersion() bool { return c.HoldsVersion() && c.Paused }

// pausesUnshown reports whether it has a pause that Progressing does not tell of.
func (c component) pausesUnshown() bool {
	return c.pausesVersion() && !slices.ContainsFunc(c.waits, func(w tracker.Wait) bool { return w.Kind == timer.Progress })
}

// failsForLong reports whether an essential component's error has lasted, be it in looking or in applying. Nobody can then vouch for Ready.
func (c component) failsForLong() bool {
	return c.Essential && slices.ContainsFunc(c.waits, func(w tracker.Wait) bool {
		cannotApply := slices.ContainsFunc(w.Causes, func(cause message.Cause) bool { return cause.Reason == "ApplyFailed" })
		isError := w.Kind == timer.Error || cannotApply
		return isError && w.State() == timer.Firing
	})
}

// withErrors puts the text of each error that the message lacks in front, so that it shows at once.
func (r *renderer) withErrors(c condition) condition {
	var errors []message.Cause
	for _, comp := range r.components {
		if comp.Failed && !comp.ignored && !strings.Contains(c.Message, comp.failure().Message) {
			errors = append(errors, comp.failure())
		}
	}
	if len(errors) > 0 {
		rest := "\n" + text.Cut(c.Message, messageLimit/2)
		c.Message = message.Describe(errors, messageLimit-len(rest)) + rest
	}
	return c
}

// stillUnfinished makes each generation earn Ready. Just after a change, a workload
// shows no rollout yet and looks as it does while a pod restarts. So Ready stays True through
// unfinished work, but does not turn True or move to a new generation until that is over.
func (e *evaluation) stillUnfinished(g generations) bool {
	wasReady := g.stored == g.wanted && e.Previous.Condition(typeReady).Status == configv1.ConditionTrue
	return e.held && !wasReady
}

// chance keeps a new generation from being blamed for an old fault. The edit may be the remedy, and a client
// that saw Stalled would give up on it. So a generation that finds the resource failing is Reconciling for the
// policy's Stall delay. Each chance is a fresh start, or an edit every minute would hide an outage for ever.
type chance struct {
	running bool
	// end is when it runs out, if it does.
	end time.Time
	// count is the timer that counts the chances. It lasts as long as the resource is failing.
	count tracker.Waits
}

func (e *evaluation) chance(g generations) chance {
	if !e.failing() || !e.wasFailing() {
		return chance{}
	}
	count, counted := e.Previous.Timers.Of(timer.Operator()).Get(timer.Chance.Usual())
	if !counted {
		count = timer.Start(timer.Chance.Usual(), e.Now)
	}
	var began time.Time
	switch reconciling := e.Previous.Condition(typeReconciling); {
	case reconciling.Status == configv1.ConditionTrue: // although it was failing, so a chance has begun
		began = status.Earliest(transitionTime(reconciling, configv1.ConditionTrue, e.Now).Time, e.Now)
	case g.wanted != g.stored && count.Restarts < e.FreshStarts && !e.terminal():
		began = e.Now
		count.Restarts++
	}

	var c chance
	if count.Restarts > 0 {
		c.count = tracker.Waits{{Timer: count}}
	}
	end := timer.After(began, e.Delays.Stall)
	inTime := end.IsZero() || end.After(e.Now)
	if !began.IsZero() && inTime {
		c.running, c.end = true, end
	}
	return c
}
