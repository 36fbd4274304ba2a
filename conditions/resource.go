package conditions

import (
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/steadystate/steadystate/internal/text"
)

// ResourceStatus is the part of a custom resource's status that the state machine keeps.
// Store both fields and pass both back: without the version, every evaluation is a first install.
type ResourceStatus struct {
	Conditions []metav1.Condition
	// Version is the published release.
	Version string
}

// ResourceResult is the outcome of [Policy.EvaluateResource]. Its fields are those of [Result].
type ResourceResult struct {
	Status  ResourceStatus
	Changed bool
	Changes []Change
	Next    time.Time
}

// EvaluateResource is [Policy.Evaluate] for a resource that holds []metav1.Condition.
//
// generation becomes the observedGeneration of the four conditions and the timers. Pass the
// generation that the reports were computed from, not that of the live object, which may be newer.
// If a source could not act on that generation, have it report Progressing beside its error:
// an error alone leaves the conditions as they were, which a client would take for success.
//
// The conditions always pass apimachinery's validation. Those of others are kept; one that would
// fail is mended, or dropped if its type is at fault. Operand versions and related objects have
// no place in the result.
func (p Policy) EvaluateResource(previous ResourceStatus, generation int64, now time.Time, reports ...Report) (ResourceResult, error) {
	if generation < 0 {
		return previous.unchanged(), fmt.Errorf("generation %d is negative", generation)
	}
	before := previous.clusterOperatorStatus()
	result, err := p.Evaluate(before, now, reports...)
	if err != nil {
		return previous.unchanged(), err
	}

	status := ResourceStatus{Version: Version(result.Status)}
	for _, c := range result.Status.Conditions {
		converted := metav1.Condition{
			Type: string(c.Type), Status: metav1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
			LastTransitionTime: c.LastTransitionTime, ObservedGeneration: generation,
		}
		if isCore(c.Type) || IsTimer(c.Type) || previous.mendForeign(&converted) {
			status.Conditions = append(status.Conditions, converted)
		}
	}
	after := status.clusterOperatorStatus()
	sameGeneration := func(a, b metav1.Condition) bool { return a.ObservedGeneration == b.ObservedGeneration }
	return ResourceResult{
		Status:  status,
		Changed: !sameStatus(before, after) || !slices.EqualFunc(previous.Conditions, status.Conditions, sameGeneration),
		Changes: Diff(before, after),
		Next:    result.Next,
	}, nil
}

func (s ResourceStatus) unchanged() ResourceResult {
	return ResourceResult{Status: ResourceStatus{slices.Clone(s.Conditions), s.Version}}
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

// mendForeign gives another's condition its own generation back and makes it valid, if it can be.
func (s ResourceStatus) mendForeign(c *metav1.Condition) bool {
	if original := slices.IndexFunc(s.Conditions, func(o metav1.Condition) bool { return o.Type == c.Type }); original >= 0 {
		c.ObservedGeneration = max(s.Conditions[original].ObservedGeneration, 0)
	}
	c.Message = text.Cut(c.Message, longestMessage)
	if c.Status != metav1.ConditionTrue && c.Status != metav1.ConditionFalse {
		c.Status = metav1.ConditionUnknown
	}
	valid := func() bool { return len(metavalidation.ValidateCondition(*c, field.NewPath("condition"))) == 0 }
	if !valid() {
		c.Reason = text.Token(c.Reason, reasonUnknown)
	}
	return valid()
}
