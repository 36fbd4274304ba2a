package tracker

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
)

// Previous is the previous status with its timers. It is all that the state machine remembers,
// so a wait goes on across restarts and leader changes.
type Previous struct {
	Status configv1.ClusterOperatorStatus
	Timers timer.All
}

// Open reads the timers of a stored status.
func Open(stored configv1.ClusterOperatorStatus, now time.Time) *Previous {
	now = status.WholeSeconds(now)
	return &Previous{Status: stored, Timers: withoutStale(timer.Decode(stored.Conditions, now), healings{stored, now})}
}

// Condition returns a previous condition, which is empty if there was none.
func (p *Previous) Condition(typ configv1.ClusterStatusConditionType) configv1.ClusterOperatorStatusCondition {
	c, _ := status.Find(p.Status.Conditions, typ)
	return c
}

// Reason returns the reason of a previous condition, or "Unknown".
func (p *Previous) Reason(typ configv1.ClusterStatusConditionType) string {
	return text.ExactReason(p.Condition(typ).Reason, "Unknown")
}

// Unhealthy reports whether a condition told of a fault. Unknown does not, and nor does Available=False before the first release.
func (p *Previous) Unhealthy(typ configv1.ClusterStatusConditionType) bool {
	was := p.Condition(typ)
	switch {
	case was.Status == configv1.ConditionUnknown:
		return false
	case typ == configv1.OperatorAvailable:
		return was.Status != configv1.ConditionTrue && p.version() != ""
	case typ == configv1.OperatorDegraded:
		return was.Type != "" && was.Status != configv1.ConditionFalse
	}
	return was.Status == configv1.ConditionFalse
}

// Behind counts the stored timers that make a condition unhealthy or, for Progressing, keep it True.
func (p *Previous) Behind(typ configv1.ClusterStatusConditionType) int {
	count := 0
	for _, owned := range p.Timers {
		for _, t := range owned.Set {
			if t.Behind(typ) {
				count++
			}
		}
	}
	return count
}

func (p *Previous) version() string { return status.Version(p.Status.Versions, status.OperatorEntry) }

// unexplained returns the conditions that are unhealthy, or Progressing, although no timer says why. Other code
// wrote them, and is believed: if it left Degraded=True, that stays until every source has reported. The timer of
// a component that has left still explains its condition, which is how such a component takes its faults along.
func (p *Previous) unexplained(release string) []conditionType {
	var types []conditionType
	for _, kind := range findingKinds {
		if p.Unhealthy(kind.Turns()) && p.Behind(kind.Turns()) == 0 {
			types = append(types, kind.Turns())
		}
	}
	progressing := p.Condition(configv1.OperatorProgressing)
	changing := progressing.Status == configv1.ConditionTrue && progressing.Reason != reasonAwaitingSources && p.version() == release
	if changing && p.Behind(configv1.OperatorProgressing) == 0 {
		types = append(types, configv1.OperatorProgressing)
	}
	return types
}

// recentEdit is how long ago a condition may have turned healthy for that to count as an edit by
// hand. Once it has stood for longer, this library was not running.
const recentEdit = 20 * time.Minute

// withoutStale drops the timers that the status contradicts. Other code does not remove timers: after a rollback it sets
// Degraded=False, and leaves a fired timer behind. That one goes, with all that were still pending when the other code took
// over. But if Degraded turned False just now, someone edited it, and it is True again as soon as the fault is reported.
func withoutStale(timers timer.All, healed healings) timer.All {
	contradictions := healed.contradictions(timers)
	if len(contradictions) == 0 {
		return timers
	}
	var handedOver time.Time // by then, other code had taken over the status
	for _, at := range contradictions {
		if healed.now.Sub(at) > recentEdit {
			handedOver = status.Latest(handedOver, at)
		}
	}

	fresh := make(timer.All, len(timers))
	for i, owned := range timers {
		fresh[i].Owner, fresh[i].Names = owned.Owner, owned.Names
		for _, t := range owned.Set {
			if stale(t, healed.after(t), handedOver) {
				continue
			}
			if t.Fired() && healed.since(t.Kind.Turns()).After(t.Since()) {
				t = t.Suppress()
			}
			fresh[i].Set = append(fresh[i].Set, t)
		}
	}
	return fresh
}

// stale reports whether a timer is to be dropped. healed is when the status contradicted it, or zero.
func stale(t timer.Timer, healed, handedOver time.Time) bool {
	leftBehind := t.Since().Before(handedOver)
	if healed.IsZero() {
		return leftBehind && !t.Fired() // a fired one still explains its condition
	}
	startsAgainByItself := t.Kind == timer.Absence || t.Kind == timer.Release
	return leftBehind || startsAgainByItself
}

// healings tells since when the conditions of a status have been healthy.
type healings struct {
	stored configv1.ClusterOperatorStatus
	now    time.Time
}

// since returns when the condition turned healthy or, for Progressing, False. It is zero if the condition is not.
func (h healings) since(typ conditionType) time.Time {
	healthy := configv1.ConditionFalse
	if typ == configv1.OperatorAvailable || typ == configv1.OperatorUpgradeable {
		healthy = configv1.ConditionTrue
	}
	c, _ := status.Find(h.stored.Conditions, typ)
	if c.Status != healthy || c.LastTransitionTime.IsZero() {
		return time.Time{}
	}
	return status.Earliest(status.WholeSeconds(c.LastTransitionTime.Time), h.now)
}

// after returns when a condition turned healthy although t should have kept it from that, or zero.
func (h healings) after(t timer.Timer) time.Time {
	var kept []conditionType
	if t.Fired() {
		kept = append(kept, t.Kind.Turns())
	}
	if t.Kind == timer.Progress || t.Kind == timer.Release {
		kept = append(kept, configv1.OperatorProgressing)
	}
	var first time.Time
	for _, typ := range kept {
		if at := h.since(typ); at.After(t.Since()) {
			first = status.Earliest(first, at)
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
