package conditions

import (
	"bytes"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/steadystate/steadystate/internal/timer"
)

// encode builds the status to store: the four conditions, then the other conditions, then the timers.
func encode(d decision, four []condition, retire []conditionType) configv1.ClusterOperatorStatus {
	rest := merge(d.was, d.extras, retire, d.now)
	list := slices.Concat(four, rest.conditions, timerConditions(d.outcomes))
	for i, c := range four {
		list[i].LastTransitionTime = transitionTime(d.was.condition(c.Type), c.Status, d.now)
	}
	return configv1.ClusterOperatorStatus{
		Conditions:     list,
		Versions:       d.versions,
		RelatedObjects: rest.related,
		Extension:      runtime.RawExtension{Raw: bytes.Clone(rest.extension)},
	}
}

func timerConditions(outcomes []outcome) []condition {
	var list []condition
	for _, o := range outcomes {
		for _, w := range o.waits {
			list = append(list, timer.Encode(o.owner, w.Timer)...)
		}
	}
	slices.SortFunc(list, byType)
	return list
}
