package conditions

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
)

// generations are those of a resource: the one that its stored conditions describe, the one that
// the new ones will, and the one that the reports were computed from.
type generations struct{ stored, observed, wanted int64 }

func (g generations) moved() bool { return g.observed != g.stored }

// readiness is the rule "Ready sums up the others". Exactly one of the three conditions is True,
// and all three say why. The time, unless it is zero, is when they change by themselves.
func readiness(d decision, four []condition, g generations, limit int) ([]condition, time.Time) {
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
	case stillUnfinished(d, g):
		why = whatIsUnfinished(d, limit)
	default:
		return onlyTrue(typeReady, available), time.Time{}
	}

	if degraded.Status != configv1.ConditionTrue {
		return onlyTrue(typeReconciling, why), time.Time{}
	}
	if end := endOfGrace(d, g); end.After(d.now) {
		return onlyTrue(typeReconciling, why), end
	}
	return onlyTrue(typeStalled, degraded), time.Time{}
}

// stillUnfinished is the rule "Ready is earned at each generation". Just after a change, a workload
// shows no rollout yet and looks as it does while a pod restarts. So Ready stays True through
// unfinished work, but does not turn True or move to a new generation until that is over.
func stillUnfinished(d decision, g generations) bool {
	return d.held && (g.moved() || d.was.condition(typeReady).Status != configv1.ConditionTrue)
}

func whatIsUnfinished(d decision, limit int) condition {
	var causes []message.Cause
	for _, o := range d.outcomes {
		switch {
		case !o.holdsVersion():
		case o.unfinished():
			causes = append(causes, o.awaited()...)
		default:
			causes = append(causes, o.remark(ReasonAwaitingSources, "not seen to finish"))
		}
	}
	return condition{Reason: message.Reason(causes, d.was.reason(typeReady)), Message: message.Describe(causes, limit)}
}

// endOfGrace is the rule "A new generation is not blamed for an old fault". The change may be the
// remedy, and a client that saw Stalled would give up on it. So a generation that finds Degraded
// True is Reconciling for the policy's Stall delay. The result is zero if there is no such grace.
func endOfGrace(d decision, g generations) time.Time {
	reconciling := d.was.condition(typeReconciling)
	switch {
	case !d.was.unhealthy(configv1.OperatorDegraded):
		return time.Time{}
	case reconciling.Status == configv1.ConditionTrue: // beside Degraded, so the grace has begun
		began := transitionTime(reconciling, configv1.ConditionTrue, d.now)
		return earliest(began.Time, d.now).Add(d.delays.Stall)
	case g.moved():
		return d.now.Add(d.delays.Stall)
	}
	return time.Time{}
}
