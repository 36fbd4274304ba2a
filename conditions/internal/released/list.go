package released

import (
	"cmp"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type (
	condition     = configv1.ClusterOperatorStatusCondition
	conditionType = configv1.ClusterStatusConditionType
)

// Find returns a copy of the first condition of that type, and whether there is one.
func Find(list []configv1.ClusterOperatorStatusCondition, typ configv1.ClusterStatusConditionType) (configv1.ClusterOperatorStatusCondition, bool) {
	for i := range list {
		if list[i].Type == typ {
			return list[i], true
		}
	}
	return condition{}, false
}

// Set returns the list with c in place of any conditions of its type, and whether that changed it.
// The time in c is ignored: it becomes now, in whole seconds and UTC, if the status is new or
// the old time is zero, and otherwise stays. The list passed in is not modified.
func Set(list []configv1.ClusterOperatorStatusCondition, c configv1.ClusterOperatorStatusCondition, now time.Time) ([]configv1.ClusterOperatorStatusCondition, bool) {
	was, _ := Find(list, c.Type)
	c.LastTransitionTime = transitionTime(&was, c.Status, storedTime(now))

	position := slices.IndexFunc(list, func(old condition) bool { return old.Type == c.Type })
	if position < 0 {
		return append(slices.Clip(list), c), true
	}
	after, duplicated := Remove(list[position+1:], c.Type)
	if !duplicated && sameCondition(&was, &c) {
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

// transitionTime moves only when the status does, or to repair a zero time.
func transitionTime(was *condition, status configv1.ConditionStatus, now time.Time) metav1.Time {
	if since := storedTime(was.LastTransitionTime.Time); was.Status == status && !since.IsZero() {
		return metav1.Time{Time: since}
	}
	return metav1.Time{Time: now}
}

// storedTime returns t as the API server stores it.
func storedTime(t time.Time) time.Time { return time.Unix(t.Unix(), 0).UTC() }

func sameCondition(a, b *condition) bool {
	return a.Type == b.Type && a.Status == b.Status && a.Reason == b.Reason && a.Message == b.Message &&
		a.LastTransitionTime.Unix() == b.LastTransitionTime.Unix()
}

func byType(a, b condition) int { return cmp.Compare(a.Type, b.Type) }

// coreTypes are the conditions that Evaluate owns, in the order that it writes them.
func coreTypes() [4]conditionType {
	return [4]conditionType{configv1.OperatorAvailable, configv1.OperatorProgressing, configv1.OperatorDegraded, configv1.OperatorUpgradeable}
}

func isCore(typ conditionType) bool {
	return typ == configv1.OperatorAvailable || typ == configv1.OperatorProgressing || typ == configv1.OperatorDegraded || typ == configv1.OperatorUpgradeable
}
