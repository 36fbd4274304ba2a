package contract

import (
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/status"
)

// silentLimit is how long OpenShift's CI lets a version change go without Progressing.
const silentLimit = 3 * time.Minute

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
	published := slices.IndexFunc(history, func(s Snapshot) bool { return operatorVersion(s.Status) != "" })
	if published < 0 {
		return
	}
	history = history[published:]
	lost := runs(history, func(s Snapshot) bool {
		return !s.Installing && operatorVersion(s.Status) == "" && s.progressing() && s.condition(configv1.OperatorAvailable).Status == configv1.ConditionTrue
	})
	if len(lost) > 0 {
		p := lost[0].period(history, configv1.OperatorAvailable)
		v.addDuring(p, RuleMissingVersion, "", "at %s the operator version was withdrawn; keep the old one until the new one is reached", rfc3339(p.from))
	}
}

// progressPeriods returns when Progressing was True. A restamped time does not start a new period.
func progressPeriods(history []Snapshot) []period {
	var periods []period
	for _, r := range runs(history, Snapshot.progressing) {
		periods = append(periods, r.period(history, configv1.OperatorProgressing))
	}
	return periods
}

// versionChangePeriods returns when the operator was Progressing towards another version, or its first.
func versionChangePeriods(history []Snapshot) []period {
	var periods []period
	changing := func(s Snapshot) bool {
		mayChange := s.Release == "" || s.Release != operatorVersion(s.Status)
		return mayChange && s.progressing() && !s.Installing
	}
	for _, r := range runs(history, changing) {
		// Without a release to aim at, only what came of it tells a version change from any other.
		first, after := history[r.first], history[min(r.end, len(history)-1)]
		from := operatorVersion(first.Status)
		if first.Release != "" || first.Upgrading || from == "" || from != operatorVersion(after.Status) {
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
	for _, r := range runs(history, Snapshot.behind) {
		last := min(r.end, len(history)-1)
		p := period{from: history[r.first].Time, to: history[last].Time, open: r.end == len(history)}
		patch := isPatch(operatorVersion(history[r.first].Status), history[r.first].Release)
		if !patch && v.checkSilence(p, history[r.first:last+1]) {
			return
		}
	}
}

// isPatch reports whether an upgrade stays within one minor version, as 4.21.0 to 4.21.3 does. That may
// change nothing for an operator, so OpenShift's CI asks for no Progressing (openshift/origin#30626).
func isPatch(from, to string) bool {
	a, b := strings.Split(from, "."), strings.Split(to, ".")
	return len(a) > 2 && len(b) > 2 && slices.Equal(a[:2], b[:2])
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
	unsettled := runs(history, func(s Snapshot) bool {
		value := s.condition(configv1.OperatorProgressing).Status
		return value == configv1.ConditionTrue || value == configv1.ConditionUnknown
	})
	again := slices.DeleteFunc(unsettled, func(r run) bool {
		s := history[r.first]
		updated := r.first > 0 && s.Release != "" && operatorVersion(history[r.first-1].Status) == s.Release
		return !updated || !nodesUpdate(s)
	})
	v.addRuns(history, again, RuleProgressingInNodeUpdate, configv1.OperatorProgressing, "while the nodes updated")
}

// versionWait is the time for which the cluster-version operator waited on one operator in an upgrade.
type versionWait struct {
	period
	upgrade *clusterUpdate
	// exact is false if the wait may have begun later than it says.
	exact bool
}

// recordedWaits returns each operator's waits: from the first ClusterVersion of an upgrade that
// names it to the one after the last. A state that could not be dated starts no wait.
func recordedWaits(versions []datedState[configv1.ClusterVersion], updates clusterUpdates, end time.Time) map[string][]versionWait {
	waits := map[string][]versionWait{}
	for i, state := range versions {
		upgrade, running := updates.at(state.Time)
		if !running || upgrade.Install {
			continue
		}
		named := period{from: state.Time, to: end, open: true}
		if i+1 < len(versions) {
			named.to, named.open = versions[i+1].Time, false
		}
		for _, name := range awaitedOperators(state.Object) {
			own := waits[name]
			if last := len(own) - 1; last >= 0 && own[last].upgrade == upgrade {
				own[last].to, own[last].open = named.to, named.open
			} else if state.Basis != byPreviousState {
				waits[name] = append(own, versionWait{period: named, upgrade: upgrade, exact: state.Basis == byOwnTime})
			}
		}
	}
	return waits
}

// endWithVersion ends each wait when the operator is known to have had the version, since the ClusterVersion lags behind.
func endWithVersion(waits []versionWait, states []operatorState) []versionWait {
	waits = slices.Clone(waits)
	for i, w := range waits {
		arrived := slices.IndexFunc(states, func(s operatorState) bool {
			return s.Basis == byOwnTime && s.Time.After(w.from) && operatorVersion(s.Object.Status) == w.upgrade.Release
		})
		if arrived >= 0 && !states[arrived].Time.After(w.to) {
			waits[i].to, waits[i].open = states[arrived].Time, false
		}
	}
	return waits
}

// checkWaits judges an operator's version changes by the waits on it. Where the recording shows
// none, the time for which the operator was Progressing stands in.
func (v *violations) checkWaits(history []Snapshot, waits []versionWait, limit time.Duration) {
	progress := versionChangePeriods(history)
	var changes []period
	for _, w := range waits {
		change := w.period
		if first := slices.IndexFunc(progress, w.overlaps); first >= 0 && !w.exact {
			change.from = status.Latest(w.from, progress[first].from)
		}
		changes = append(changes, change)
	}
	for _, p := range progress {
		if !slices.ContainsFunc(waits, func(w versionWait) bool { return w.overlaps(p) }) {
			changes = append(changes, p)
		}
	}
	v.checkVersionChanges(changes, limit)

	for _, w := range waits {
		upgrade := slices.DeleteFunc(slices.Clone(history), func(s Snapshot) bool { return !s.Upgrading || s.Release != w.upgrade.Release })
		if !isPatch(w.upgrade.From, w.upgrade.Release) && v.checkSilence(w.period, upgrade) {
			return
		}
	}
}
