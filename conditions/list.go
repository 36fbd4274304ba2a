package conditions

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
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

// Remove returns the list without any condition of that type, and whether it had one. The list passed in is not modified.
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

// Change is a difference between two statuses that is worth an event or a log line:
// one of the four conditions, or a resource's Ready, changed its status or reason, or a version changed.
type Change struct {
	// Condition is the type that changed. It is empty for a version.
	Condition configv1.ClusterStatusConditionType
	// Operand is the version entry that changed, such as "operator". It is empty for a condition.
	Operand string
	// From and To are statuses or versions. Empty means absent.
	From, To string
	// Reason and Message are the condition's new ones.
	Reason, Message string
	// FromReason is the old reason, if only the reason changed.
	FromReason string
}

// String describes the change on one line, for people.
func (c Change) String() string {
	move := cmp.Or(c.From, "none") + " -> " + cmp.Or(c.To, "none")
	if c.Condition == "" {
		if c.Message != "" {
			move += ": " + c.Message
		}
		return text.Line("version of " + c.Operand + ": " + move)
	}
	reason := c.Reason
	if c.From == c.To {
		reason = cmp.Or(c.FromReason, "no reason") + " -> " + cmp.Or(c.Reason, "no reason")
	}
	return text.Line(string(c.Condition) + ": " + move + " (" + reason + "): " + c.Message)
}

// Diff lists the changes from one status to another: the four conditions first, then the versions.
func Diff(before, after configv1.ClusterOperatorStatus) []Change {
	core := status.CoreTypes()
	return append(conditionChanges(before, after, core[:]...), versionChanges(before, after)...)
}

func conditionChanges(before, after configv1.ClusterOperatorStatus, types ...conditionType) []Change {
	var changes []Change
	for _, typ := range types {
		was, _ := Find(before.Conditions, typ)
		is, _ := Find(after.Conditions, typ)
		change := Change{Condition: typ, From: string(was.Status), To: string(is.Status), Reason: is.Reason, Message: is.Message}
		switch {
		case was.Status != is.Status:
			changes = append(changes, change)
		case was.Reason != is.Reason:
			change.FromReason = was.Reason
			changes = append(changes, change)
		}
	}
	return changes
}

func versionChanges(before, after configv1.ClusterOperatorStatus) []Change {
	if slices.Equal(before.Versions, after.Versions) {
		return nil
	}
	var changes []Change
	was, is := versionsByName(before.Versions), versionsByName(after.Versions)
	seen := map[string]bool{}
	for _, v := range slices.Concat(after.Versions, before.Versions) {
		if was[v.Name] != is[v.Name] && !seen[v.Name] {
			changes = append(changes, Change{Operand: v.Name, From: was[v.Name], To: is[v.Name]})
		}
		seen[v.Name] = true
	}
	return changes
}

// sameStatus compares all that Evaluate can change.
func sameStatus(a, b configv1.ClusterOperatorStatus) bool {
	return slices.EqualFunc(a.Conditions, b.Conditions, status.Equal) &&
		slices.Equal(a.Versions, b.Versions) && slices.Equal(a.RelatedObjects, b.RelatedObjects) && bytes.Equal(a.Extension.Raw, b.Extension.Raw)
}
