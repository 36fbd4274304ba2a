package conditions

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/timer"
)

// recentEdit is how long ago a condition may have been healed for that to count as an edit by
// hand. Once it has stood for longer, this library was not running.
const recentEdit = 20 * time.Minute

// withoutStale is the rule "Timers older than a healthy condition are stale". Other code does not
// remove timers, so after a rollback they can stand beside a condition that has since recovered.
func withoutStale(timers timer.All, status configv1.ClusterOperatorStatus, now time.Time) timer.All {
	healed := healings{status, now}
	contradictions := healed.contradictions(timers)
	if len(contradictions) == 0 {
		return timers
	}
	var handedOver time.Time // by then, other code had taken over the status
	for _, at := range contradictions {
		if now.Sub(at) > recentEdit {
			handedOver = latest(handedOver, at)
		}
	}

	fresh := make(timer.All, len(timers))
	for i, owned := range timers {
		fresh[i].Owner = owned.Owner
		for _, t := range owned.Set {
			if outdated(t, healed.after(t), handedOver) {
				continue
			}
			if t.Fired && healed.since(t.Kind.Turns()).After(t.Since) {
				t.Fired, t.Overdue = false, true // a hand edit is undone once the fault is reported again
			}
			fresh[i].Set = append(fresh[i].Set, t)
		}
	}
	return fresh
}

// outdated reports whether a timer is to be dropped. healed is when the status contradicted it, or zero.
func outdated(t timer.Timer, healed, handedOver time.Time) bool {
	contradicted := !healed.IsZero()
	if t.Since.Before(handedOver) && (contradicted || !t.Fired) {
		return true
	}
	return contradicted && (t.Kind == timer.Absence || t.Kind == timer.Release) // these just start again
}

// healings tells since when the conditions of a status have been healthy.
type healings struct {
	status configv1.ClusterOperatorStatus
	now    time.Time
}

// since returns when the condition turned healthy or, for Progressing, False. It is zero if the condition is not.
func (h healings) since(typ conditionType) time.Time {
	healthy := configv1.ConditionFalse
	if typ == configv1.OperatorAvailable || typ == configv1.OperatorUpgradeable {
		healthy = configv1.ConditionTrue
	}
	c, _ := Find(h.status.Conditions, typ)
	if c.Status != healthy || c.LastTransitionTime.IsZero() {
		return time.Time{}
	}
	return earliest(timer.Stamp(c.LastTransitionTime.Time), h.now)
}

// after returns when a condition turned healthy although t should have kept it from that, or zero.
func (h healings) after(t timer.Timer) time.Time {
	var kept []conditionType
	if t.Fired {
		kept = append(kept, t.Kind.Turns())
	}
	if t.Kind == timer.Progress || t.Kind == timer.Release {
		kept = append(kept, configv1.OperatorProgressing)
	}
	var first time.Time
	for _, typ := range kept {
		if at := h.since(typ); at.After(t.Since) {
			first = earliest(first, at)
		}
	}
	return first
}

// contradictions lists the times at which the status contradicted a timer.
func (h healings) contradictions(timers timer.All) []time.Time {
	var times []time.Time
	for _, owned := range timers {
		for _, t := range owned.Set {
			if at := h.after(t); !at.IsZero() {
				times = append(times, at)
			}
		}
	}
	return times
}
