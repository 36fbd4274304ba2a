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

func isReadiness(typ conditionType) bool {
	return typ == typeReady || typ == typeReconciling || typ == typeStalled
}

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

func (g generations) moved() bool { return g.observed != g.stored }

// readiness sums up the four conditions in Ready, Reconciling and Stalled. Exactly one of the three conditions is True,
// and all three say why. The time, unless it is zero, is when they change by themselves.
func (r *renderer) readiness(four [4]condition, g generations) ([]condition, time.Time) {
	available, progressing, degraded := four[0], four[1], four[2]
	why := condition{Type: typeReady}
	switch {
	case r.deleting:
		return onlyTrue(typeReconciling, r.withErrors(progressing)), time.Time{}
	case r.terminal():
		return onlyTrue(typeStalled, degraded), time.Time{}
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
		return onlyTrue(typeReady, available), time.Time{}
	}

	if degraded.Status != configv1.ConditionTrue {
		return onlyTrue(typeReconciling, r.withErrors(why)), time.Time{}
	}
	began, hasChance := r.chanceBegan(g)
	end := timer.After(began, r.Delays.Stall)
	inTime := end.IsZero() || end.After(r.Now)
	if hasChance && inTime {
		return onlyTrue(typeReconciling, r.withErrors(why)), end
	}
	return onlyTrue(typeStalled, r.withErrors(degraded)), time.Time{}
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

// failsForLong reports whether an essential component's error has lasted. Nobody can then vouch for Ready.
func (c component) failsForLong() bool {
	return c.Essential && slices.ContainsFunc(c.waits, func(w tracker.Wait) bool { return w.Kind == timer.Error && w.State() == timer.Firing })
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
		rest := "\n" + text.Cut(c.Message, r.limit/2)
		c.Message = message.Describe(errors, r.limit-len(rest)) + rest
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

// chanceBegan keeps a new generation from being blamed for an old fault. The change may be the
// remedy, and a client that saw Stalled would give up on it. So a generation that finds Degraded
// True is Reconciling for the policy's Stall delay. It returns since when, and whether there is such a chance.
func (e *evaluation) chanceBegan(g generations) (time.Time, bool) {
	reconciling := e.Previous.Condition(typeReconciling)
	switch {
	case !e.Previous.Unhealthy(configv1.OperatorDegraded):
		return time.Time{}, false
	case reconciling.Status == configv1.ConditionTrue: // beside Degraded, so the chance has begun
		return status.Earliest(transitionTime(reconciling, configv1.ConditionTrue, e.Now).Time, e.Now), true
	}
	return e.Now, g.moved()
}
