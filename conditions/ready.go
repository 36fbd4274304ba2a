package conditions

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/status"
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
func readiness(e *evaluation, four []condition, g generations, limit int) ([]condition, time.Time) {
	available, _ := Find(four, configv1.OperatorAvailable)
	progressing, _ := Find(four, configv1.OperatorProgressing)
	degraded, _ := Find(four, configv1.OperatorDegraded)

	var why condition
	switch {
	case progressing.Status == configv1.ConditionTrue:
		why = progressing
	case available.Status != configv1.ConditionTrue:
		why = available
	case g.observed != g.wanted:
		why = condition{Reason: ReasonGenerationNotSeen, Message: "Waiting for every source to see the latest change"}
	case stillUnfinished(e, g):
		why = whatIsUnfinished(e, limit)
	default:
		return onlyTrue(typeReady, available), time.Time{}
	}

	if degraded.Status != configv1.ConditionTrue {
		return onlyTrue(typeReconciling, why), time.Time{}
	}
	if end := endOfGrace(e, g); end.After(e.Now) {
		return onlyTrue(typeReconciling, why), end
	}
	return onlyTrue(typeStalled, degraded), time.Time{}
}

// stillUnfinished makes each generation earn Ready. Just after a change, a workload
// shows no rollout yet and looks as it does while a pod restarts. So Ready stays True through
// unfinished work, but does not turn True or move to a new generation until that is over.
func stillUnfinished(e *evaluation, g generations) bool {
	return e.held && (g.moved() || e.Previous.Condition(typeReady).Status != configv1.ConditionTrue)
}

func whatIsUnfinished(e *evaluation, limit int) condition {
	var causes []message.Cause
	for _, c := range e.components {
		switch {
		case !c.HoldsVersion():
		case c.Work != tracker.Finished:
			causes = append(causes, c.Awaited...)
		default:
			causes = append(causes, c.remark(ReasonAwaitingSources, "not seen to finish"))
		}
	}
	return condition{Reason: message.Reason(causes, e.Previous.Reason(typeReady)), Message: message.Describe(causes, limit)}
}

// endOfGrace keeps a new generation from being blamed for an old fault. The change may be the
// remedy, and a client that saw Stalled would give up on it. So a generation that finds Degraded
// True is Reconciling for the policy's Stall delay. The result is zero if there is no such grace.
func endOfGrace(e *evaluation, g generations) time.Time {
	reconciling := e.Previous.Condition(typeReconciling)
	switch {
	case !e.Previous.Unhealthy(configv1.OperatorDegraded):
		return time.Time{}
	case reconciling.Status == configv1.ConditionTrue: // beside Degraded, so the grace has begun
		began := transitionTime(reconciling, configv1.ConditionTrue, e.Now)
		return status.Earliest(began.Time, e.Now).Add(e.Delays.Stall)
	case g.moved():
		return e.Now.Add(e.Delays.Stall)
	}
	return time.Time{}
}
