package conditions

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
)

// ResourceStatus is the part of a custom resource's status that the state machine keeps.
type ResourceStatus struct {
	Conditions []metav1.Condition
	// Version is the published release. Store it and pass it back if the resource has a field for it.
	// If not, leave it empty: the conditions then show whether the install is over, but a new
	// release is Progressing only while a finding says so.
	Version string
	// Timers is for a resource that has a status field in which an earlier release kept its timers. They are
	// read from there, and stored among the conditions. So it is empty in every result.
	Timers []metav1.Condition
}

func (s ResourceStatus) unchanged(generation int64) ResourceResult {
	s.Conditions, s.Timers = slices.Clone(s.Conditions), slices.Clone(s.Timers)
	return ResourceResult{Status: s, ObservedGeneration: s.generation(max(generation, 0))}
}

// generation returns the one that the stored conditions describe, or 0. Another writer's Ready=True
// without a generation counts as current.
func (s ResourceStatus) generation(current int64) int64 {
	find := func(typ conditionType) metav1.Condition {
		i := slices.IndexFunc(s.Conditions, func(c metav1.Condition) bool { return c.Type == string(typ) })
		if i < 0 {
			return metav1.Condition{}
		}
		return s.Conditions[i]
	}
	ready := find(typeReady)
	stored := max(cmp.Or(find(configv1.OperatorAvailable).ObservedGeneration, ready.ObservedGeneration), 0)
	if stored == 0 && ready.Status == metav1.ConditionTrue {
		return current
	}
	return stored
}

func (s ResourceStatus) clusterOperatorStatus() configv1.ClusterOperatorStatus {
	timers := slices.DeleteFunc(slices.Clone(s.Timers), func(c metav1.Condition) bool { return !IsTimer(c.Type) })
	converted := configv1.ClusterOperatorStatus{Conditions: make([]condition, len(s.Conditions)+len(timers))}
	for i, c := range slices.Concat(s.Conditions, timers) {
		converted.Conditions[i] = condition{
			Type: conditionType(c.Type), Status: configv1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
			LastTransitionTime: c.LastTransitionTime,
		}
	}
	if s.Version != "" {
		converted.Versions = []configv1.OperandVersion{{Name: status.OperatorEntry, Version: s.Version}}
	}
	return converted
}

// resourceConditions converts the conditions back. The library's own and the given ones get the
// observed generation, and those of others keep theirs.
func resourceConditions(all, given []condition, previous ResourceStatus, observed int64) []metav1.Condition {
	generationOf := map[conditionType]int64{}
	for _, c := range slices.Backward(previous.Conditions) { // of duplicates, the first counts
		generationOf[conditionType(c.Type)] = max(c.ObservedGeneration, 0)
	}
	for _, c := range given {
		generationOf[c.Type] = observed
	}

	var list []metav1.Condition
	for _, c := range all {
		converted := metav1.Condition{
			Type: string(c.Type), Status: metav1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
			LastTransitionTime: c.LastTransitionTime, ObservedGeneration: observed,
		}
		if status.IsCore(c.Type) || IsTimer(c.Type) {
			converted.Reason = text.Reason(c.Reason, "Unknown") // it may have been kept from other code
			list = append(list, converted)
			continue
		}
		converted.ObservedGeneration = generationOf[c.Type]
		if mended := mend(converted); valid(mended) {
			list = append(list, mended)
		}
	}
	return list
}

// mend makes a condition valid, unless its type is at fault.
func mend(c metav1.Condition) metav1.Condition {
	c.Message = text.Cut(c.Message, 32<<10)
	if c.Status != metav1.ConditionTrue && c.Status != metav1.ConditionFalse {
		c.Status = metav1.ConditionUnknown
	}
	if !valid(c) {
		c.Reason = text.Token(c.Reason, "Unknown")
	}
	return c
}

func valid(c metav1.Condition) bool {
	return len(metavalidation.ValidateCondition(c, field.NewPath("condition"))) == 0
}
