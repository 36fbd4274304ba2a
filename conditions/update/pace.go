package update

import (
	"cmp"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/timer"
)

// detailsPace is the least time from a write of a resource's status to one that changes only details.
const detailsPace = timer.RewordEvery

// changeSize says how much two statuses of a resource differ.
type changeSize int

const (
	noChange changeSize = iota
	// detailsOnly is a difference in messages, or in what a timer notes of a wait that goes on.
	detailsOnly
	// substantial is one that a client could act on, or a timer that begins, fires or ends.
	substantial
)

// sizeOfChange ignores the order of conditions, which another controller's server-side apply may change.
func sizeOfChange(before, after conditions.ResourceStatus) changeSize {
	same := func(equal func(a, b metav1.Condition) bool) bool {
		return slices.EqualFunc(byType(before.Conditions), byType(after.Conditions), equal) &&
			slices.EqualFunc(byType(before.Timers), byType(after.Timers), equal)
	}
	switch {
	case !same(sameSubstance):
		return substantial
	case !same(sameDetails):
		return detailsOnly
	}
	return noChange
}

func byType(list []metav1.Condition) []metav1.Condition {
	return slices.SortedFunc(slices.Values(list), func(a, b metav1.Condition) int { return cmp.Compare(a.Type, b.Type) })
}

func sameSubstance(a, b metav1.Condition) bool {
	return a.Type == b.Type && a.Status == b.Status && a.ObservedGeneration == b.ObservedGeneration &&
		(a.Reason == b.Reason || conditions.IsTimer(a.Type))
}

func sameDetails(a, b metav1.Condition) bool {
	return a.Reason == b.Reason && a.Message == b.Message && a.LastTransitionTime.Unix() == b.LastTransitionTime.Unix()
}

// lastWrite returns when the status was last written, as far as its times tell: a reconciler has no
// other memory. Other controllers' conditions do not count, or a busy one would hold ours up for ever.
func lastWrite(stored conditions.ResourceStatus, now time.Time) time.Time {
	var own []configv1.ClusterOperatorStatusCondition
	var times []time.Time
	for _, c := range slices.Concat(stored.Conditions, stored.Timers) {
		typ := configv1.ClusterStatusConditionType(c.Type)
		if status.IsCore(typ) || conditions.IsTimer(typ) {
			own = append(own, configv1.ClusterOperatorStatusCondition{
				Type: typ, Status: configv1.ConditionStatus(c.Status), Message: c.Message, LastTransitionTime: c.LastTransitionTime,
			})
			times = append(times, c.LastTransitionTime.Time)
		}
	}
	return timer.Decode(own, now).LastWrite(times, now)
}

// requeueBy brings the next reconcile forward to due.
func requeueBy(result conditions.ResourceResult, due, now time.Time) conditions.ResourceResult {
	result.Next = status.Earliest(result.Next, due)
	if wait := due.Sub(now); result.RequeueAfter == 0 || wait < result.RequeueAfter {
		result.RequeueAfter = wait
	}
	return result
}
