package conditions

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
)

// legacy is the conditions that are unhealthy, or Progressing, although no timer says why.
// Other code wrote them.
type legacy []conditionType

func (l legacy) has(typ conditionType) bool { return slices.Contains(l, typ) }

// inherit is the rule "Other code's verdict is believed": it finds what has to be taken over.
// The timer of a source or part that has left still explains its condition, which is how such a
// member takes its faults along.
func inherit(was *memory, release string) legacy {
	var unexplained legacy
	for _, typ := range faultTypes() {
		if was.unhealthy(typ) && was.behind(typ) == 0 {
			unexplained = append(unexplained, typ)
		}
	}
	progressing := was.condition(configv1.OperatorProgressing)
	changing := progressing.Status == configv1.ConditionTrue && progressing.Reason != ReasonAwaitingSources && Version(was.status) == release
	if changing && was.behind(configv1.OperatorProgressing) == 0 {
		unexplained = append(unexplained, configv1.OperatorProgressing)
	}
	return unexplained
}
