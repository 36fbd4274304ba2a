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

type operatorState = recording.State[configv1.ClusterOperator]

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
