package conditions

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

// silentLimit is how long OpenShift's CI lets a version change go without Progressing.
const silentLimit = 2 * time.Minute

func (v *violations) checkVersionFlips(history []Snapshot) {
	current, flagged := map[string]string{}, map[string]bool{}
	left := map[configv1.OperandVersion]bool{}
	for i, s := range history {
		if i > 0 && s.Release != history[i-1].Release {
			left = map[configv1.OperandVersion]bool{}
		}
		for _, entry := range firstOfEachName(s.Status.Versions) {
			was, known := current[entry.Name]
			current[entry.Name] = entry.Version
			if !known || was == entry.Version {
				continue
			}
			if left[entry] && !flagged[entry.Name] {
				flagged[entry.Name] = true
				v.addDuring(instant(s.Time), RuleVersionFlip, "", "at %s the version of %s went back from %s to %s", rfc3339(s.Time), entry.Name, was, entry.Version)
			}
			left[configv1.OperandVersion{Name: entry.Name, Version: was}] = true
		}
	}
}

// firstOfEachName returns the entries that the cluster-version operator reads.
func firstOfEachName(versions []configv1.OperandVersion) []configv1.OperandVersion {
	var first []configv1.OperandVersion
	seen := map[string]bool{}
	for _, entry := range versions {
		if !seen[entry.Name] {
			seen[entry.Name] = true
			first = append(first, entry)
		}
	}
	return first
}

// checkLostVersion finds what [Check] must take for an install: Available and Progressing without
// a version. It is no install if a version was there before.
func (v *violations) checkLostVersion(history []Snapshot) {
	published := slices.IndexFunc(history, func(s Snapshot) bool { return Version(s.Status) != "" })
	if published < 0 {
		return
	}
	history = history[published:]
	lost := streaks(history, func(s Snapshot) bool {
		return !s.Installing && Version(s.Status) == "" && s.progressing() && s.condition(configv1.OperatorAvailable).Status == configv1.ConditionTrue
	})
	if len(lost) > 0 {
		p := lost[0].period(history, configv1.OperatorAvailable)
		v.addDuring(p, RuleMissingVersion, "", "at %s the operator version was withdrawn; keep the old one until the new one is reached", rfc3339(p.from))
	}
}

// progressPeriods returns when Progressing was True. A restamped time does not start a new period.
func progressPeriods(history []Snapshot) []period {
	var periods []period
	for _, r := range streaks(history, Snapshot.progressing) {
		periods = append(periods, r.period(history, configv1.OperatorProgressing))
	}
	return periods
}

// versionChangePeriods returns when the operator was Progressing towards another version, or its first.
func versionChangePeriods(history []Snapshot) []period {
	var periods []period
	changing := func(s Snapshot) bool {
		mayChange := s.Release == "" || s.Release != Version(s.Status)
		return mayChange && s.progressing() && !s.Installing
	}
	for _, r := range streaks(history, changing) {
		// Without a release to aim at, only what came of it tells a version change from any other.
		first, after := history[r.first], history[min(r.end, len(history)-1)]
		from := Version(first.Status)
		if first.Release != "" || first.Upgrading || from == "" || from != Version(after.Status) {
			periods = append(periods, r.period(history, configv1.OperatorProgressing))
		}
	}
	return periods
}

func (v *violations) checkVersionChanges(changes []period, limit time.Duration) {
	v.checkDurations(changes, limit, "a version change had gone on")
}

func (v *violations) checkDurations(periods []period, limit time.Duration, what string) {
	for _, p := range periods {
		if p.length() > limit {
			v.addDuring(p, RuleProgressingTooLong, configv1.OperatorProgressing, "by %s %s for %s; the limit is %s", rfc3339(p.to), what, p.length().Round(time.Second), limit)
			return
		}
	}
}

// checkSilentChanges takes the operator to be waited for whenever it is behind the release.
// Progressing counts also if it comes with the new version.
func (v *violations) checkSilentChanges(history []Snapshot) {
	for _, r := range streaks(history, Snapshot.behind) {
		last := min(r.end, len(history)-1)
		p := period{from: history[r.first].Time, to: history[last].Time, open: r.end == len(history)}
		if v.checkSilence(p, history[r.first:last+1]) {
			return
		}
	}
}

// checkSilence reports whether it added an error for a wait, given the snapshots of its upgrade.
func (v *violations) checkSilence(wait period, upgrade []Snapshot) bool {
	if wait.length() <= silentLimit || slices.ContainsFunc(upgrade, Snapshot.progressing) {
		return false
	}
	v.addDuring(wait, RuleNeverProgressing, configv1.OperatorProgressing,
		"from %s the upgrade waited %s for the new version, and Progressing was never True", rfc3339(wait.from), wait.length().Round(time.Second))
	return true
}

// checkNodeUpdate finds an operator that had finished its own update, and took the pods that a
// node's reboot moves for a change of its own.
func (v *violations) checkNodeUpdate(history []Snapshot, nodesUpdate func(Snapshot) bool) {
	unsettled := streaks(history, func(s Snapshot) bool {
		status := s.condition(configv1.OperatorProgressing).Status
		return status == configv1.ConditionTrue || status == configv1.ConditionUnknown
	})
	again := slices.DeleteFunc(unsettled, func(r streak) bool {
		s := history[r.first]
		updated := r.first > 0 && s.Release != "" && Version(history[r.first-1].Status) == s.Release
		return !updated || !nodesUpdate(s)
	})
	v.addStreaks(history, again, RuleProgressingInNodeUpdate, configv1.OperatorProgressing, "while the nodes updated")
}
