package conditions

import (
	"maps"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/clusterversion"
	"github.com/steadystate/steadystate/internal/recording"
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
// Knowing the cluster, it judges as OpenShift's CI does. The ClusterVersion says when installs and
// upgrades ran, and how long each operator was waited for, so waiting for its turn is held against
// none. Nodes update from when machine-config turns Progressing, and that operator has 90 minutes.
// With no ClusterVersion, upgrades are inferred from the operators' versions.
//
// A state without a new time in it, such as a change of version alone, is dated by those before it.
func CheckRecording(operators []configv1.ClusterOperator, versions []configv1.ClusterVersion, end time.Time) []OperatorHistory {
	r := recording.Date(operators, versions)
	end = recording.Later(r.End, end.UTC())
	outsiders := clusterversion.Outsiders(operators)
	updates := recordedUpdates(r, outsiders)
	waits := recordedWaits(r.Versions, updates, end)
	nodesUpdate := nodeUpdates(recordedSnapshots(r.Operators[clusterversion.MachineConfig], updates, end), updates)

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
		found.checkWaits(history, endWithVersion(waits[name], states), clusterversion.UpdateLimit(name))
		if name != clusterversion.MachineConfig {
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
	add := func(t time.Time, status configv1.ClusterOperatorStatus) {
		s := Snapshot{Time: t.UTC(), Status: status}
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

// withoutCreations drops the empty status that an object has each time it is created, unless the
// recording ends with it.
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
		if states[i].Basis == recording.Stamped {
			continue
		}
		states[i].Time = recording.Later(states[i].Time, states[i-1].Time)
		version := Version(states[i].Object.Status)
		if next := updates.after(states[i].Time); next != nil && next.Release == version && version != Version(states[i-1].Object.Status) {
			states[i].Time = next.Start
		}
	}
	return states
}

// nodeUpdates returns a test for the part of an upgrade from when machine-config turns Progressing.
func nodeUpdates(machineConfig []Snapshot, updates clusterUpdates) func(Snapshot) bool {
	began := map[*clusterversion.Update]time.Time{}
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
