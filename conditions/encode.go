package conditions

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/timer"
)

// encode builds the status to store: the four conditions, then others' conditions, then the timers.
func encode(p Policy, d decision, four []condition) configv1.ClusterOperatorStatus {
	list := slices.Concat(four, foreignConditions(d.was, p.Retire))
	for i, c := range list {
		list[i].LastTransitionTime = transitionTime(d.was.condition(c.Type), c.Status, d.now)
	}
	return configv1.ClusterOperatorStatus{
		Conditions:     append(list, timerConditions(d.outcomes)...),
		Versions:       d.versions,
		RelatedObjects: relatedObjects(d.was, p.RelatedObjects),
		Extension:      *d.was.status.Extension.DeepCopy(),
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

// foreignConditions is the rule "Others' data is kept". Of a type given twice only the first
// stays, since the server would refuse the whole status.
func foreignConditions(was *memory, retire []conditionType) []condition {
	var list []condition
	seen := map[conditionType]bool{}
	for _, c := range was.status.Conditions {
		if !isCore(c.Type) && !IsTimer(c.Type) && !seen[c.Type] && !slices.Contains(retire, c.Type) {
			seen[c.Type] = true
			list = append(list, c)
		}
	}
	return list
}

// relatedObjects returns the policy's, sorted and without repeats, or else those in the status.
func relatedObjects(was *memory, wanted []configv1.ObjectReference) []configv1.ObjectReference {
	if wanted == nil {
		return slices.Clone(was.status.RelatedObjects)
	}
	related := slices.Clone(wanted)
	slices.SortFunc(related, func(a, b configv1.ObjectReference) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(related)
}
