package syncer

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
)

// A status makes two claims on which a cluster acts for good: a version, and the first Available=True. Evaluate
// never withdraws either. But a reporter writes a moment after it evaluates. If a source says healthy and 200 ms later
// that a rollout has begun, the new version has not left the process yet. What was not sent can be taken back.

// sameClaims reports whether s claims no more and no less than the earlier status.
func sameClaims(earlier, s operatorStatus) bool {
	installing := conditions.Version(earlier) == "" && !isAvailable(earlier)
	firstAvailable := installing && isAvailable(s)
	return slices.Equal(earlier.Versions, s.Versions) && !firstAvailable
}

func isAvailable(s operatorStatus) bool {
	c, _ := conditions.Find(s.Conditions, configv1.OperatorAvailable)
	return c.Status == configv1.ConditionTrue
}

// lastUnclaimed returns the newest status that claims no more than the stored one.
func (m Memory) lastUnclaimed() operatorStatus {
	switch {
	case sameClaims(m.stored, m.status):
		return m.status
	case sameClaims(m.stored, m.unclaimed):
		return m.unclaimed
	}
	return m.stored
}

// mayTakeBack reports whether the status has a claim that the server neither has nor may be getting.
func (m Memory) mayTakeBack() bool {
	onItsWay := m.inFlight && !sameClaims(m.stored, m.sent.after)
	return !m.config.Shadow && !sameClaims(m.stored, m.status) && !onItsWay
}

// takeBack evaluates the reports as if the claim had never been made, and prefers that result if it does not come to
// the same claims. To restore only the version would lose the release's timer, and so hide a release that flaps.
func (m Memory) takeBack(result conditions.Result, reports []conditions.Report, now time.Time) conditions.Result {
	for _, name := range m.config.Policy.MayStaySilent { // no claim is made before their time to report is over, and it does not begin again
		if !slices.ContainsFunc(reports, func(r conditions.Report) bool { return r.Source == name }) {
			reports = append(slices.Clip(reports), conditions.Report{Source: name})
		}
	}
	modest := m.evaluateFrom(m.unclaimed, now, reports...)
	if sameClaims(modest.Status, result.Status) {
		return result
	}
	return modest
}

// evaluateFrom goes back to the reporter's own part of an earlier status. The timers there have not run since, so
// that time counts as a gap.
func (m Memory) evaluateFrom(earlier operatorStatus, now time.Time, reports ...conditions.Report) conditions.Result {
	previous := m.status
	previous.Versions = earlier.Versions
	previous.Conditions = slices.Concat(ownConditions(earlier), otherConditions(m.status))

	policy := m.config.Policy
	policy.Started = now
	result, _ := policy.Evaluate(previous, now, reports...) // it has accepted these reports before
	return result
}
