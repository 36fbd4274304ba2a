package conditions

import (
	"bytes"
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
)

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
