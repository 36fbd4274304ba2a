package timer

import (
	"strconv"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type condition = configv1.ClusterOperatorStatusCondition

// A timer's type is steadystate.KIND[.SECONDSs][.recovering][.part-HASH]/SOURCE.
const (
	prefix        = "steadystate"
	recoveringTag = ".recovering"
	reasonWaiting = "Waiting"
)

// Is reports whether a condition type belongs to the library, in this format or any other.
func Is(typ string) bool { return strings.HasPrefix(typ, prefix) }

// Append adds the timer's conditions to list: one, and a second while its fault is gone.
func Append(list []configv1.ClusterOperatorStatusCondition, owner Owner, t Timer) []configv1.ClusterOperatorStatusCondition {
	c := condition{
		Type:               spell(owner, t.ID, ""),
		Status:             configv1.ConditionTrue,
		LastTransitionTime: metav1.Time{Time: t.since},
		Reason:             t.Reason,
		Message:            "Timer: " + describe(t) + encodeDetails(t),
	}
	if !t.Fired() {
		c.Status = configv1.ConditionFalse
		if t.Kind != Progress {
			c.Reason = reasonWaiting
		}
	}
	if t.cleared.IsZero() {
		return append(list, c)
	}
	return append(list, c, condition{
		Type:               spell(owner, t.ID, recoveringTag),
		Status:             configv1.ConditionFalse,
		LastTransitionTime: metav1.Time{Time: t.cleared},
		Reason:             reasonWaiting,
		Message:            "Timer: waiting to see that the fault stays away",
	})
}

func describe(t Timer) string {
	switch {
	case t.Fired():
		return t.Kind.Spec().Firing
	case t.RanOut():
		return "it has run out, but does not show"
	case t.freeze == WhileAsked:
		return "paused"
	}
	return t.Kind.Spec().Pending
}

func spell(owner Owner, id ID, tag string) configv1.ClusterStatusConditionType {
	if owner.Part != "" {
		tag += "." + owner.Part
	}
	return configv1.ClusterStatusConditionType(prefix + "." + id.Kind.Spec().Name + spellDelay(id.Delay) + tag + "/" + owner.Source)
}

func spellDelay(delay time.Duration) string {
	if delay == UsualDelay {
		return ""
	}
	return "." + strconv.FormatInt(int64(delay/time.Second), 10) + "s"
}
