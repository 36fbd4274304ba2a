package operatorstatus

import (
	operatorv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ToMeta converts an operator resource's conditions to the standard type. Their
// observedGeneration is zero, since the originals have none. Nothing is mended, so the result may
// not be valid: the standard type requires a reason and a lastTransitionTime.
func ToMeta(list []operatorv1.OperatorCondition) []metav1.Condition {
	var converted []metav1.Condition
	for _, c := range list {
		converted = append(converted, metav1.Condition{
			Type: c.Type, Status: metav1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
			LastTransitionTime: c.LastTransitionTime,
		})
	}
	return converted
}

// FromMeta is the reverse of [ToMeta]. It drops observedGeneration.
func FromMeta(list []metav1.Condition) []operatorv1.OperatorCondition {
	var converted []operatorv1.OperatorCondition
	for _, c := range list {
		converted = append(converted, operatorv1.OperatorCondition{
			Type: c.Type, Status: operatorv1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
			LastTransitionTime: c.LastTransitionTime,
		})
	}
	return converted
}
