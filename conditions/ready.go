package conditions

import (
	configv1 "github.com/openshift/api/config/v1"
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

// readiness is the rule "Ready sums up the others". seen is whether every source has seen the
// resource's generation. Exactly one of the three is True, and all three say why.
func readiness(four []condition, seen bool) []condition {
	available, _ := Find(four, configv1.OperatorAvailable)
	progressing, _ := Find(four, configv1.OperatorProgressing)
	degraded, _ := Find(four, configv1.OperatorDegraded)
	ready := available.Status == configv1.ConditionTrue && progressing.Status == configv1.ConditionFalse && seen

	var holding conditionType
	var why condition
	switch {
	case ready:
		holding, why = typeReady, available
	case degraded.Status == configv1.ConditionTrue:
		holding, why = typeStalled, degraded
	case progressing.Status == configv1.ConditionTrue:
		holding, why = typeReconciling, progressing
	case available.Status != configv1.ConditionTrue:
		holding, why = typeReconciling, available
	default:
		holding, why = typeReconciling, condition{Reason: ReasonGenerationNotSeen, Message: "Waiting for every source to see the latest change"}
	}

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
