package conditions

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/timer"
)

// legacy is the conditions that are unhealthy, or Progressing, although no timer says why.
// Other code wrote them.
type legacy []conditionType

func (l legacy) has(typ conditionType) bool { return slices.Contains(l, typ) }

// inherit is the rule "Other code's verdict is believed": it finds what has to be taken over.
func inherit(was *memory, members []member, release string) legacy {
	var unexplained legacy
	for _, typ := range faultTypes() {
		if was.unhealthy(typ) && !slices.ContainsFunc(members, func(m member) bool { return m.stored.Turned(typ) }) {
			unexplained = append(unexplained, typ)
		}
	}

	progressing := was.condition(configv1.OperatorProgressing)
	changing := progressing.Status == configv1.ConditionTrue && progressing.Reason != ReasonAwaitingSources && Version(was.status) == release
	timed := slices.ContainsFunc(members, func(m member) bool {
		_, known := m.stored[timer.Progress.Usual()]
		return known
	})
	if changing && !timed {
		unexplained = append(unexplained, configv1.OperatorProgressing)
	}
	return unexplained
}
