package operatorstatus

import (
	"slices"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/status"
)

// Result is the outcome of [Evaluate].
type Result struct {
	// Conditions are those to store. After an error they are the previous ones.
	Conditions []operatorv1.OperatorCondition
	// Changed is whether they differ from the previous ones, and so need a write.
	Changed bool
	// Changes are the differences worth an event.
	Changes []conditions.Change
	// Next is when to evaluate again even if no report changes. Zero means no need.
	Next time.Time
	// RequeueAfter is how long a controller may wait before it reconciles again. Zero means no need.
	// It ends at Next, and is at most 30 seconds while anything is not as wanted.
	RequeueAfter time.Duration
}

// Evaluate is [conditions.Policy.EvaluateResource] for a resource that holds
// []operatorv1.OperatorCondition, and neither a generation nor a version for them.
//
// It writes Available, Progressing, Degraded, Upgradeable and the timers. Other controllers' conditions stay
// exactly as they are, and every condition keeps its place in the list. Leave the policy's release empty unless
// messages should name it. Without a stored version, a new release is Progressing only while a finding says so.
func Evaluate(policy conditions.Policy, previous []operatorv1.OperatorCondition, now time.Time, reports ...conditions.Report) (Result, error) {
	// EvaluateResource mends what metav1.Condition forbids, such as an empty reason. Here that is
	// allowed, and the condition's owner would put it back, so others' conditions are left out.
	managed := managedTypes(policy, reports)
	foreign := func(c operatorv1.OperatorCondition) bool { return !managed[c.Type] && !conditions.IsTimer(c.Type) }
	own := slices.DeleteFunc(slices.Clone(previous), foreign)

	result, err := policy.EvaluateResource(conditions.ResourceStatus{Conditions: toMeta(own)}, 0, now, reports...)
	if err != nil {
		return Result{Conditions: slices.Clone(previous)}, err
	}
	list := inPlace(previous, fromMeta(result.Status.Conditions), foreign)
	return Result{
		Conditions: list, Changed: !equality.Semantic.DeepEqual(previous, list), Changes: result.Changes,
		Next: result.Next, RequeueAfter: result.RequeueAfter,
	}, nil
}

// managedTypes are the types, apart from timers, that an evaluation writes or removes.
func managedTypes(policy conditions.Policy, reports []conditions.Report) map[string]bool {
	managed := map[string]bool{"Ready": policy.Ready, "Reconciling": policy.Ready, "Stalled": policy.Ready}
	for _, typ := range status.CoreTypes() {
		managed[string(typ)] = true
	}
	for _, typ := range policy.Retire {
		managed[string(typ)] = true
	}
	for _, source := range reports {
		for _, r := range append([]conditions.Report{source}, source.Parts...) {
			for _, c := range r.Conditions {
				managed[string(c.Type)] = true
			}
		}
	}
	return managed
}

// inPlace returns the foreign and the evaluated conditions in their previous order, and then the new ones.
func inPlace(previous, evaluated []operatorv1.OperatorCondition, foreign func(operatorv1.OperatorCondition) bool) []operatorv1.OperatorCondition {
	unplaced := map[string]operatorv1.OperatorCondition{}
	for _, c := range evaluated {
		unplaced[c.Type] = c
	}
	var list []operatorv1.OperatorCondition
	for _, c := range slices.Concat(previous, evaluated) {
		if current, found := unplaced[c.Type]; found {
			list = append(list, current)
			delete(unplaced, c.Type)
		} else if foreign(c) {
			list = append(list, c)
		}
	}
	return list
}

// toMeta converts an operator resource's conditions to the standard type. Their observedGeneration is zero, since the originals
// have none. Nothing is mended, so the result may not be valid: the standard type requires a reason and a lastTransitionTime.
func toMeta(list []operatorv1.OperatorCondition) []metav1.Condition {
	var converted []metav1.Condition
	for _, c := range list {
		converted = append(converted, metav1.Condition{
			Type: c.Type, Status: metav1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
			LastTransitionTime: c.LastTransitionTime,
		})
	}
	return converted
}

// fromMeta is the reverse of toMeta. It drops observedGeneration.
func fromMeta(list []metav1.Condition) []operatorv1.OperatorCondition {
	var converted []operatorv1.OperatorCondition
	for _, c := range list {
		converted = append(converted, operatorv1.OperatorCondition{
			Type: c.Type, Status: operatorv1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
			LastTransitionTime: c.LastTransitionTime,
		})
	}
	return converted
}
