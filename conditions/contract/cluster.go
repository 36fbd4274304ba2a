package contract

import (
	"cmp"
	"maps"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/status"
)

// OperatorHistory is what [CheckRecording] makes of one operator.
type OperatorHistory struct {
	// Operator is its last recorded state.
	Operator *configv1.ClusterOperator
	// Snapshots has each of its statuses in order. The status is repeated wherever an install or
	// upgrade starts or ends, and at the end of the recording.
	Snapshots  []Snapshot
	Violations []Violation
}

// CheckRecording applies the rules of [CheckHistory] to a whole cluster, and returns the operators
// by name. It takes every state that watches of the ClusterOperators and the ClusterVersion
// delivered, in order. end is when the watches stopped; zero means the latest time in any state.
//
// Knowing the cluster, it judges as OpenShift's CI does. The ClusterVersion says when installs and upgrades ran, and how long
// each operator was waited for, so waiting for its turn is held against none. Nodes update from when machine-config turns
// Progressing, and that operator has 90 minutes. With no ClusterVersion, upgrades are inferred from the operators' versions.
//
// A state without a new time in it, such as a change of version alone, is dated by those before it.
// Managed fields give every state a time; without them, [RuleNeverProgressing] can miss an operator or
// blame the next one. That rule is checked only if the ClusterVersion was watched.
func CheckRecording(operators []configv1.ClusterOperator, versions []configv1.ClusterVersion, end time.Time) []OperatorHistory {
	r := dateStates(operators, versions)
	end = status.Latest(r.End, end.UTC())
	outsiders := outsidersOf(operators)
	updates := recordedUpdates(r, outsiders)
	waits := recordedWaits(r.Versions, updates, end)
	nodesUpdate := nodeUpdates(recordedSnapshots(r.Operators[machineConfig], updates, end), updates)

	var checked []OperatorHistory
	for _, name := range slices.Sorted(maps.Keys(r.Operators)) {
		states := r.Operators[name]
		history := recordedSnapshots(states, updates, end)
		if outsiders[name] { // its versions are its own
			for i := range history {
				history[i].Release = ""
			}
		}
		history = fromFirstStatus(history)

		found := checkAnyHistory(history)
		found.checkWaits(history, endWithVersion(waits[name], states), updateLimit(name))
		if name != machineConfig {
			found.checkNodeUpdate(history, nodesUpdate)
		}
		found.checkStatuses(history)
		checked = append(checked, OperatorHistory{Operator: states[len(states)-1].Object, Snapshots: history, Violations: found.errorsFirst()})
	}
	return checked
}

// recordedSnapshots places an operator's states among the cluster's updates.
func recordedSnapshots(states []operatorState, updates clusterUpdates, end time.Time) []Snapshot {
	states = afterTheirUpdates(withoutCreations(states), updates)
	var history []Snapshot
	add := func(t time.Time, stored configv1.ClusterOperatorStatus) {
		s := Snapshot{Time: t.UTC(), Status: stored}
		if update, running := updates.at(t); update != nil {
			s.Release, s.Installing, s.Upgrading = update.Release, running && update.Install, running && !update.Install
		}
		history = append(history, s)
	}

	edges := updates.edges()
	for i, state := range states {
		add(state.Time, state.Object.Status)
		last, until := i == len(states)-1, end
		if !last {
			until = states[i+1].Time
		}
		for ; len(edges) > 0 && edges[0].Before(until); edges = edges[1:] {
			if edges[0].After(state.Time) {
				add(edges[0], state.Object.Status)
			}
		}
		if last && end.After(state.Time) {
			add(end, state.Object.Status)
		}
	}
	return history
}

// withoutCreations drops the empty status that an object has each time it is created, unless the recording ends with it.
func withoutCreations(states []operatorState) []operatorState {
	var kept []operatorState
	for i, state := range states {
		created := len(kept) == 0 || kept[len(kept)-1].Object.UID != state.Object.UID
		if !created || len(state.Object.Status.Conditions) > 0 || i == len(states)-1 {
			kept = append(kept, state)
		}
	}
	return kept
}

// afterTheirUpdates corrects the time of a state that brings a version before the update to it
// began. A version has no time of its own, so such a state was dated by something older.
func afterTheirUpdates(states []operatorState, updates clusterUpdates) []operatorState {
	states = slices.Clone(states)
	for i := 1; i < len(states); i++ {
		if states[i].Basis == byOwnTime {
			continue
		}
		states[i].Time = status.Latest(states[i].Time, states[i-1].Time)
		version := operatorVersion(states[i].Object.Status)
		if next := updates.after(states[i].Time); next != nil && next.Release == version && version != operatorVersion(states[i-1].Object.Status) {
			states[i].Time = next.Start
		}
	}
	return states
}

// nodeUpdates returns a test for the part of an upgrade from when machine-config turns Progressing.
func nodeUpdates(machineConfig []Snapshot, updates clusterUpdates) func(Snapshot) bool {
	began := map[*clusterUpdate]time.Time{}
	for _, s := range slices.Backward(machineConfig) {
		if s.Upgrading && s.progressing() {
			update, _ := updates.at(s.Time)
			began[update] = s.Time
		}
	}
	return func(s Snapshot) bool {
		update, _ := updates.at(s.Time)
		from, found := began[update]
		return found && s.Upgrading && !s.Time.Before(from)
	}
}

type operatorState = datedState[configv1.ClusterOperator]

// clusterUpdates is a cluster's install and upgrades, sorted by their start.
type clusterUpdates []clusterUpdate

// begunBy counts the updates that had started at a time.
func (u clusterUpdates) begunBy(t time.Time) int {
	n, _ := slices.BinarySearchFunc(u, t, func(update clusterUpdate, t time.Time) int {
		return cmp.Or(update.Start.Compare(t), -1)
	})
	return n
}

// at returns the latest update that had started at a time, if any, and whether it was still running.
func (u clusterUpdates) at(t time.Time) (update *clusterUpdate, running bool) {
	n := u.begunBy(t)
	if n == 0 {
		return nil, false
	}
	update = &u[n-1]
	return update, update.End.IsZero() || t.Before(update.End)
}

// after returns the first update that starts after a time, if any.
func (u clusterUpdates) after(t time.Time) *clusterUpdate {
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
func recordedUpdates(r recording, outsiders map[string]bool) clusterUpdates {
	var operators [][]operatorState
	var published []string
	for name, states := range r.Operators {
		if !outsiders[name] {
			operators = append(operators, states)
			published = append(published, operatorVersion(states[0].Object.Status))
		}
	}
	var updates clusterUpdates
	if n := len(r.Versions); n > 0 {
		updates = updatesOf(r.Versions[n-1].Object, published)
	}
	if len(updates) == 0 {
		updates = inferredUpgrades(operators)
	}
	slices.SortStableFunc(updates, func(a, b clusterUpdate) int { return a.Start.Compare(b.Start) })
	return updates
}

// inferredUpgrades takes an upgrade to run from when the first operator sets out for a version
// that is new to it, until the last has arrived. It stays open while one is Progressing elsewhere.
func inferredUpgrades(operators [][]operatorState) clusterUpdates {
	byRelease := map[string]clusterUpdate{}
	for _, states := range operators {
		for _, own := range ownUpgrades(states) {
			all, found := byRelease[own.Release]
			if !found || own.Start.Before(all.Start) {
				all.Start = own.Start
			}
			byRelease[own.Release] = clusterUpdate{Release: own.Release, Start: all.Start, End: status.Latest(all.End, own.End)}
		}
	}
	updates := slices.SortedFunc(maps.Values(byRelease), func(a, b clusterUpdate) int {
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
func ownUpgrades(states []operatorState) []clusterUpdate {
	var upgrades []clusterUpdate
	had := map[string]bool{}
	var start time.Time
	wasProgressing := false
	for _, state := range states {
		if !wasProgressing {
			start = state.Time
		}
		wasProgressing = Snapshot{Status: state.Object.Status}.progressing()
		version := operatorVersion(state.Object.Status)
		if version == "" || had[version] {
			continue
		}
		if len(had) > 0 {
			upgrades = append(upgrades, clusterUpdate{Release: version, Start: start, End: state.Time})
		}
		had[version] = true
	}
	return upgrades
}
