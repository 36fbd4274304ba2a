package conditions

import (
	"cmp"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/timer"
)

type (
	condition     = configv1.ClusterOperatorStatusCondition
	conditionType = configv1.ClusterStatusConditionType
)

// Find returns a copy of the first condition of that type, and whether there is one.
func Find(list []configv1.ClusterOperatorStatusCondition, typ configv1.ClusterStatusConditionType) (configv1.ClusterOperatorStatusCondition, bool) {
	return status.Find(list, typ)
}

// Set returns the list with c in place of any conditions of its type, and whether that changed it.
// The time in c is ignored: it becomes now, in whole seconds and UTC, if the status is new or
// the old time is zero, and otherwise stays. The list passed in is not modified.
func Set(list []configv1.ClusterOperatorStatusCondition, c configv1.ClusterOperatorStatusCondition, now time.Time) ([]configv1.ClusterOperatorStatusCondition, bool) {
	was, _ := Find(list, c.Type)
	c.LastTransitionTime = transitionTime(was, c.Status, status.WholeSeconds(now))

	position := slices.IndexFunc(list, func(old condition) bool { return old.Type == c.Type })
	if position < 0 {
		return append(slices.Clip(list), c), true
	}
	after, duplicated := Remove(list[position+1:], c.Type)
	if !duplicated && status.Equal(was, c) {
		return list, false
	}
	return slices.Concat(list[:position], []condition{c}, after), true
}

// Remove returns the list without any condition of that type, and whether it had one.
// The list passed in is not modified.
func Remove(list []configv1.ClusterOperatorStatusCondition, typ configv1.ClusterStatusConditionType) ([]configv1.ClusterOperatorStatusCondition, bool) {
	if _, found := Find(list, typ); !found {
		return list, false
	}
	return slices.DeleteFunc(slices.Clone(list), func(c condition) bool { return c.Type == typ }), true
}

// transitionTime moves only when the status does, or to repair a zero time. A new message leaves it alone.
func transitionTime(was condition, is configv1.ConditionStatus, now time.Time) metav1.Time {
	since := status.WholeSeconds(was.LastTransitionTime.Time)
	if was.Status == is && !since.IsZero() {
		return metav1.Time{Time: since}
	}
	return metav1.Time{Time: now}
}

func byType(a, b condition) int { return cmp.Compare(a.Type, b.Type) }

// IsTimer reports whether a condition type is the one that holds this library's timers. Use it to leave
// that condition out of what you show. To learn what the timers mean, use [Policy.Explain].
func IsTimer[T ~string](typ T) bool { return timer.Is(string(typ)) }
