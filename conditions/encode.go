package conditions

import (
	"bytes"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/steadystate/steadystate/internal/timer"
)

// encode builds the status to store: the four conditions, then the other conditions, then the timers.
func encode(d *decision, four [4]condition, retire []conditionType) configv1.ClusterOperatorStatus {
	rest := merge(d.was, d.extras, retire, d.now)
	list := make([]condition, 0, max(len(d.was.status.Conditions), len(four)))
	for _, c := range four {
		c.LastTransitionTime = transitionTime(d.was.condition(c.Type), c.Status, d.now)
		list = append(list, c)
	}
	return configv1.ClusterOperatorStatus{
		Conditions:     appendTimers(append(list, rest.conditions...), d.outcomes),
		Versions:       d.versions,
		RelatedObjects: rest.related,
		Extension:      runtime.RawExtension{Raw: bytes.Clone(rest.extension)},
	}
}

// appendTimers adds the timers, sorted by type.
func appendTimers(list []condition, outcomes []outcome) []condition {
	first := len(list)
	for _, o := range outcomes {
		for _, w := range o.waits {
			list = timer.Append(list, o.owner, w.Timer)
		}
	}
	slices.SortFunc(list[first:], byType)
	return list
}
