package released

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
)

// appendForeign keeps the conditions that others wrote, in their order. It mends only what would
// make the server refuse the whole status: a zero time, and a type given twice.
func (e *evaluation) appendForeign(list []condition) []condition {
	var seen map[conditionType]bool
	for i := range e.previous.Conditions {
		c := &e.previous.Conditions[i]
		if isCore(c.Type) || IsTimer(c.Type) || seen[c.Type] || slices.Contains(e.policy.Retire, c.Type) {
			continue
		}
		if seen == nil {
			seen = map[conditionType]bool{}
		}
		seen[c.Type] = true
		list = append(list, *c)
		list[len(list)-1].LastTransitionTime = transitionTime(c, c.Status, e.now)
	}
	return list
}

// relatedObjects returns the policy's, sorted and without repeats, or else those in the status.
func (e *evaluation) relatedObjects() []configv1.ObjectReference {
	if e.policy.RelatedObjects == nil {
		return slices.Clone(e.previous.RelatedObjects)
	}
	related := slices.Clone(e.policy.RelatedObjects)
	slices.SortFunc(related, func(a, b configv1.ObjectReference) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Resource, b.Resource),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(related)
}
