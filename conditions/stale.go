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
func withoutStale(timers map[timer.Owner]timer.Set, status configv1.ClusterOperatorStatus, now time.Time) map[timer.Owner]timer.Set {
	if len(timers) == 0 {
		return timers
	}
	healed := healedSince(status, now)
	handedOver := healed.handOver(timers, now)
	fresh := make(map[timer.Owner]timer.Set, len(timers))
	for owner, set := range timers {
		fresh[owner] = make(timer.Set, len(set))
		for id, t := range set {
			if healed.outdates(t, handedOver) {
				continue
			}
			if t.Fired && healed.of(t.Kind.Turns()).After(t.Since) {
				t.Fired, t.Overdue = false, true // a hand edit is undone once the fault is reported again
			}
			fresh[owner][id] = t
		}
	}
	return fresh
}

// handOver returns a time by which other code had taken over the status, or zero if nothing shows that.
func (h healings) handOver(timers map[timer.Owner]timer.Set, now time.Time) time.Time {
	var last time.Time
	for _, set := range timers {
		for _, t := range set {
			at := h.after(t)
			if now.Sub(at) > recentEdit {
				last = latest(last, at)
			}
		}
	}
	return last
}

// outdates reports whether a timer is to be dropped.
func (h healings) outdates(t timer.Timer, handedOver time.Time) bool {
	contradicted := !h.after(t).IsZero()
	switch {
	case t.Since.Before(handedOver) && (contradicted || !t.Fired):
		return true
	case t.Kind == timer.Release:
		return h.of(configv1.OperatorProgressing).After(t.Since) // other code has finished it
	default:
		return t.Kind == timer.Absence && contradicted // the source gets its time again
	}
}

// healings are the conditions that are healthy, and Progressing if it is False, with their times.
type healings []condition

func healedSince(status configv1.ClusterOperatorStatus, now time.Time) healings {
	var healed healings
	for _, typ := range coreTypes() {
		healthy := configv1.ConditionFalse
		if typ == configv1.OperatorAvailable || typ == configv1.OperatorUpgradeable {
			healthy = configv1.ConditionTrue
		}
		c, _ := Find(status.Conditions, typ)
		if c.Status == healthy && !c.LastTransitionTime.IsZero() {
			c.LastTransitionTime.Time = earliest(timer.Stamp(c.LastTransitionTime.Time), now)
			healed = append(healed, c)
		}
	}
	return healed
}

func (h healings) of(typ conditionType) time.Time {
	c, _ := Find(h, typ)
	return c.LastTransitionTime.Time
}

// after returns when a condition that t is behind turned healthy in spite of it, or zero.
func (h healings) after(t timer.Timer) time.Time {
	var first time.Time
	for _, c := range h {
		if t.Behind(c.Type) && c.LastTransitionTime.After(t.Since) {
			first = earliest(first, c.LastTransitionTime.Time)
		}
	}
	return first
}
