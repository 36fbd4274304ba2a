package conditions

import configv1 "github.com/openshift/api/config/v1"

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
