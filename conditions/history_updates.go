package conditions

import (
	"cmp"
	"maps"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/clusterversion"
	"github.com/steadystate/steadystate/internal/recording"
)

// clusterUpdates is a cluster's install and upgrades, sorted by their start.
type clusterUpdates []clusterversion.Update

// begunBy counts the updates that had started at a time.
func (u clusterUpdates) begunBy(t time.Time) int {
	n, _ := slices.BinarySearchFunc(u, t, func(update clusterversion.Update, t time.Time) int {
		return cmp.Or(update.Start.Compare(t), -1)
	})
	return n
}

// at returns the latest update that had started at a time, if any, and whether it was still running.
func (u clusterUpdates) at(t time.Time) (update *clusterversion.Update, running bool) {
	n := u.begunBy(t)
	if n == 0 {
		return nil, false
	}
	update = &u[n-1]
	return update, update.End.IsZero() || t.Before(update.End)
}

// after returns the first update that starts after a time, if any.
func (u clusterUpdates) after(t time.Time) *clusterversion.Update {
	if n := u.begunBy(t); n < len(u) {
		return &u[n]
	}
	return nil
}

// edges returns the times at which an update starts or ends, in order.
func (u clusterUpdates) edges() []time.Time {
	var edges []time.Time
	for _, update := range u {
		edges = append(edges, update.Start, update.End)
	}
	slices.SortFunc(edges, time.Time.Compare)
	return slices.CompactFunc(edges, time.Time.Equal)
}

// recordedUpdates takes the updates from the last ClusterVersion, or else from the release's operators.
func recordedUpdates(r recording.Recording, outsiders map[string]bool) clusterUpdates {
	var operators [][]operatorState
	var published []string
	for name, states := range r.Operators {
		if !outsiders[name] {
			operators = append(operators, states)
			published = append(published, Version(states[0].Object.Status))
		}
	}
	var updates clusterUpdates
	if n := len(r.Versions); n > 0 {
		updates = clusterversion.Updates(r.Versions[n-1].Object, published)
	}
	if len(updates) == 0 {
		updates = inferredUpgrades(operators)
	}
	slices.SortStableFunc(updates, func(a, b clusterversion.Update) int { return a.Start.Compare(b.Start) })
	return updates
}

// inferredUpgrades takes an upgrade to run from when the first operator sets out for a version
// that is new to it, until the last has arrived. It stays open while one is Progressing elsewhere.
func inferredUpgrades(operators [][]operatorState) clusterUpdates {
	byRelease := map[string]clusterversion.Update{}
	for _, states := range operators {
		for _, own := range ownUpgrades(states) {
			all, found := byRelease[own.Release]
			if !found || own.Start.Before(all.Start) {
				all.Start = own.Start
			}
			byRelease[own.Release] = clusterversion.Update{Release: own.Release, Start: all.Start, End: recording.Later(all.End, own.End)}
		}
	}
	updates := slices.SortedFunc(maps.Values(byRelease), func(a, b clusterversion.Update) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.Release, b.Release))
	})
	if len(updates) == 0 {
		return nil
	}
	latest := &updates[len(updates)-1]
	for _, states := range operators {
		last := Snapshot{Status: states[len(states)-1].Object.Status, Release: latest.Release}
		if last.behind() && last.progressing() {
			latest.End = time.Time{}
		}
	}
	return updates
}

// ownUpgrades returns one operator's changes of version, each from when it turned Progressing.
func ownUpgrades(states []operatorState) []clusterversion.Update {
	var upgrades []clusterversion.Update
	had := map[string]bool{}
	var start time.Time
	wasProgressing := false
	for _, state := range states {
		if !wasProgressing {
			start = state.Time
		}
		wasProgressing = Snapshot{Status: state.Object.Status}.progressing()
		version := Version(state.Object.Status)
		if version == "" || had[version] {
			continue
		}
		if len(had) > 0 {
			upgrades = append(upgrades, clusterversion.Update{Release: version, Start: start, End: state.Time})
		}
		had[version] = true
	}
	return upgrades
}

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
