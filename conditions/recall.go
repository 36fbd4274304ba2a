package conditions

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
)

// memory is the previous status, which is all that the state machine remembers.
type memory struct {
	status configv1.ClusterOperatorStatus
	timers timer.All
	// versionAssumed marks the status of a resource that keeps no version. It is taken to be at the release.
	versionAssumed bool
}

// recall is the rule "No memory but the status".
func recall(previous configv1.ClusterOperatorStatus, now time.Time) *memory {
	now = timer.Stamp(now)
	return &memory{status: previous, timers: withoutStale(timer.Decode(previous.Conditions, now), previous, now)}
}

// condition returns a previous condition, which is empty if there was none.
func (m *memory) condition(typ conditionType) condition {
	c, _ := Find(m.status.Conditions, typ)
	return c
}

func (m *memory) reason(typ conditionType) string {
	return text.Reason(m.condition(typ).Reason, reasonUnknown)
}

// unhealthy reads a condition as its consumers do: Unknown is bad, except for Upgradeable.
// Available=False before the first release is no verdict on a fault.
func (m *memory) unhealthy(typ conditionType) bool {
	was := m.condition(typ)
	switch typ {
	case configv1.OperatorAvailable:
		return was.Status != configv1.ConditionTrue && Version(m.status) != ""
	case configv1.OperatorDegraded:
		return was.Type != "" && was.Status != configv1.ConditionFalse
	default:
		return was.Status == configv1.ConditionFalse
	}
}

// behind counts the stored timers that are behind a condition.
func (m *memory) behind(typ conditionType) int {
	count := 0
	for _, owned := range m.timers {
		for _, t := range owned.Set {
			if t.Behind(typ) {
				count++
			}
		}
	}
	return count
}

// faultTypes are the conditions that faults turn.
func faultTypes() [3]conditionType {
	return [3]conditionType{configv1.OperatorAvailable, configv1.OperatorDegraded, configv1.OperatorUpgradeable}
}
