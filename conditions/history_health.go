package conditions

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

const (
	flapChanges = 4
	flapWindow  = 10 * time.Minute
)

// checkHealth finds the times at which an installed operator was unavailable or degraded.
// Outside an upgrade, a status that is neither True nor False is left to [Check].
func (v *violations) checkHealth(history []Snapshot) {
	installed := afterFirstInstall(history)
	for _, check := range []struct {
		typ             conditionType
		good, bad       configv1.ConditionStatus
		inside, outside Rule
	}{
		{configv1.OperatorAvailable, configv1.ConditionTrue, configv1.ConditionFalse, RuleUnavailableInUpgrade, RuleUnavailableOutsideUpgrade},
		{configv1.OperatorDegraded, configv1.ConditionFalse, configv1.ConditionTrue, RuleDegradedInUpgrade, RuleDegradedOutsideUpgrade},
	} {
		inside := streaks(history, func(s Snapshot) bool {
			return !s.Installing && s.inUpgrade() && s.condition(check.typ).Status != check.good
		})
		v.addStreaks(history, inside, check.inside, check.typ, "in an upgrade")

		outside := streaks(installed, func(s Snapshot) bool {
			return !s.Installing && !s.inUpgrade() && s.condition(check.typ).Status == check.bad
		})
		v.addStreaks(installed, outside, check.outside, check.typ, "outside an upgrade")
	}
}

// afterFirstInstall returns the history from the end of the operator's own install, if it has one.
func afterFirstInstall(history []Snapshot) []Snapshot {
	if len(history) == 0 || Version(history[0].Status) != "" {
		return history
	}
	done := slices.IndexFunc(history, func(s Snapshot) bool {
		return Version(s.Status) != "" && s.condition(configv1.OperatorAvailable).Status == configv1.ConditionTrue
	})
	if done < 0 {
		return nil
	}
	return history[done:]
}

func (v *violations) checkFlapping(history []Snapshot, typ conditionType) {
	var changes []time.Time
	for i := 1; i < len(history); i++ {
		was, is := history[i-1].condition(typ).Status, history[i].condition(typ).Status
		if was == is || was == "" || history[i].Installing {
			continue
		}
		changes = append(changes, history[i].Time)
		if len(changes) < flapChanges {
			continue
		}
		p := period{from: changes[len(changes)-flapChanges], to: history[i].Time}
		if p.length() <= flapWindow {
			v.addDuring(p, RuleFlapping, typ, "by %s %s had changed %d times within %.0f minutes", rfc3339(p.to), typ, flapChanges, flapWindow.Minutes())
			return
		}
	}
}

func (v *violations) checkRestamps(history []Snapshot) {
	for _, typ := range coreTypes() {
		for i := 1; i < len(history); i++ {
			was, is := history[i-1].condition(typ), history[i].condition(typ)
			if was.Status == is.Status && !was.LastTransitionTime.IsZero() && was.LastTransitionTime.Unix() != is.LastTransitionTime.Unix() {
				at := history[i].Time
				v.addDuring(instant(at), RuleRestampedTime, typ, "at %s the time of %s moved although it stayed %s", rfc3339(at), typ, is.Status)
				break
			}
		}
	}
}
