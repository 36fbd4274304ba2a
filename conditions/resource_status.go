package conditions

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/steadystate/steadystate/internal/text"
)

// ResourceStatus is the part of a custom resource's status that the state machine keeps.
type ResourceStatus struct {
	Conditions []metav1.Condition
	// Version is the published release. Store it and pass it back if the resource has a field for it.
	// If not, leave it empty: the conditions then show whether the install is over, but a new
	// release is Progressing only while a finding says so.
	Version string
}

// generation returns the one that the stored conditions describe, or 0.
func (s ResourceStatus) generation() int64 {
	for _, c := range s.Conditions {
		if c.Type == string(configv1.OperatorAvailable) {
			return max(c.ObservedGeneration, 0)
		}
	}
	return 0
}

func (s ResourceStatus) clusterOperatorStatus() configv1.ClusterOperatorStatus {
	status := configv1.ClusterOperatorStatus{Conditions: make([]condition, len(s.Conditions))}
	for i, c := range s.Conditions {
		status.Conditions[i] = condition{
			Type: conditionType(c.Type), Status: configv1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
			LastTransitionTime: c.LastTransitionTime,
		}
	}
	if s.Version != "" {
		status.Versions = []configv1.OperandVersion{{Name: operatorEntry, Version: s.Version}}
	}
	return status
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
		if isCore(c.Type) || IsTimer(c.Type) {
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
	c.Message = text.Cut(c.Message, longestMessage)
	if c.Status != metav1.ConditionTrue && c.Status != metav1.ConditionFalse {
		c.Status = metav1.ConditionUnknown
	}
	if !valid(c) {
		c.Reason = text.Token(c.Reason, reasonUnknown)
	}
	return c
}

func valid(c metav1.Condition) bool {
	return len(metavalidation.ValidateCondition(c, field.NewPath("condition"))) == 0
}
