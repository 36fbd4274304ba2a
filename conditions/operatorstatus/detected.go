package operatorstatus

import (
	"cmp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"

	"github.com/steadystate/steadystate/conditions"
)

// uniteEvaluations returns EvaluationConditionsDetected. It is True if any condition that ends so
// is True, False if all are False, and otherwise Unknown.
func uniteEvaluations(list []operatorv1.OperatorCondition) []configv1.ClusterOperatorStatusCondition {
	const suffix = string(configv1.EvaluationConditionsDetected)
	var all []operatorv1.OperatorCondition
	for i := range list {
		if strings.HasSuffix(list[i].Type, suffix) {
			all = append(all, list[i])
		}
	}
	detected := slices.DeleteFunc(slices.Clone(all), func(c operatorv1.OperatorCondition) bool { return c.Status == operatorv1.ConditionFalse })

	united := configv1.ClusterOperatorStatusCondition{Type: configv1.EvaluationConditionsDetected, Status: configv1.ConditionUnknown}
	switch {
	case len(all) == 0:
		united.Reason = ReasonNoData
	case len(detected) == 0:
		united.Status, united.Reason, united.Message = configv1.ConditionFalse, conditions.ReasonAsExpected, joinMessages(all)
	default:
		var reasons []string
		for _, c := range detected {
			reasons = append(reasons, cmp.Or(prefixedReason(strings.TrimSuffix(c.Type, suffix), c.Reason), suffix))
			if c.Status == operatorv1.ConditionTrue {
				united.Status = configv1.ConditionTrue
			}
		}
		slices.Sort(reasons)
		united.Reason, united.Message = strings.Join(reasons, "::"), joinMessages(detected)
	}
	return []configv1.ClusterOperatorStatusCondition{united}
}

func joinMessages(list []operatorv1.OperatorCondition) string {
	var lines []string
	for _, c := range list {
		if c.Message != "" {
			lines = append(lines, c.Type+": "+c.Message)
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
