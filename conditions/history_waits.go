package conditions

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/clusterversion"
	"github.com/steadystate/steadystate/internal/recording"
)

// versionWait is the time for which the cluster-version operator waited on one operator in an upgrade.
type versionWait struct {
	period
	upgrade *clusterversion.Update
	// exact is false if the wait may have begun later than it says.
	exact bool
}

// recordedWaits returns each operator's waits: from the first ClusterVersion of an upgrade that
// names it to the one after the last. A state that could not be dated starts no wait.
func recordedWaits(versions []recording.State[configv1.ClusterVersion], updates clusterUpdates, end time.Time) map[string][]versionWait {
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
		for _, name := range clusterversion.Awaited(state.Object) {
			own := waits[name]
			if last := len(own) - 1; last >= 0 && own[last].upgrade == upgrade {
				own[last].to, own[last].open = named.to, named.open
			} else if state.Basis != recording.Carried {
				waits[name] = append(own, versionWait{period: named, upgrade: upgrade, exact: state.Basis == recording.Stamped})
			}
		}
	}
	return waits
}

// endWithVersion ends each wait when the operator is known to have had the version, since the
// ClusterVersion lags behind.
func endWithVersion(waits []versionWait, states []operatorState) []versionWait {
	waits = slices.Clone(waits)
	for i, w := range waits {
		arrived := slices.IndexFunc(states, func(s operatorState) bool {
			return s.Basis == recording.Stamped && s.Time.After(w.from) && Version(s.Object.Status) == w.upgrade.Release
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
			change.from = recording.Later(w.from, progress[first].from)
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
		if v.checkSilence(w.period, upgrade) {
			return
		}
	}
}
