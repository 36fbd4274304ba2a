// Package recording works out when each state that a watch printed was stored.
//
// A watch has no clock. A state that brings a new time of its own, such as a lastTransitionTime,
// was stored then. Any other was stored no earlier than the states with a lower resourceVersion.
package recording

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxSkew is how far the clocks of a cluster's operators are taken to differ.
const maxSkew = time.Minute

// Basis is what the time of a state rests on.
type Basis int

// The bases, from the weakest.
const (
	Carried Basis = iota // the object's previous state; the true time may be far later
	Ordered              // the latest time in any state with a lower resourceVersion
	Stamped              // a new time in the state itself
)

// State is one stored state of an object.
type State[T any] struct {
	Object *T
	Time   time.Time
	Basis  Basis
}

// Recording holds each object's states, oldest first.
type Recording struct {
	Operators map[string][]State[configv1.ClusterOperator]
	Versions  []State[configv1.ClusterVersion]
	// End is the latest time of any state.
	End time.Time
}

// mark is what dating needs to know of a state, of either kind.
type mark struct {
	index    int    // in the input
	revision uint64 // the resourceVersion, or 0 if that is not a number
	blank    bool   // it has no conditions: the object was just created
	time     time.Time
	basis    Basis
}

// Date groups states by object and gives each a time. An object's states must be in order.
// The result points into the arguments.
func Date(operators []configv1.ClusterOperator, versions []configv1.ClusterVersion) Recording {
	byName := map[string][]mark{}
	for i := range operators {
		co := &operators[i]
		byName[co.Name] = append(byName[co.Name], newMark(i, &co.ObjectMeta, co.Status.Conditions, nil))
	}
	var versionMarks []mark
	for i := range versions {
		cv := &versions[i]
		versionMarks = append(versionMarks, newMark(i, &cv.ObjectMeta, cv.Status.Conditions, cv.Status.History))
	}

	names := slices.Sorted(maps.Keys(byName))
	var objects [][]mark
	for _, name := range names {
		objects = append(objects, byOwnTimes(byName[name]))
	}
	objects = append(objects, byOwnTimes(versionMarks))
	objects = fromBeginning(byRevision(objects))

	r := Recording{Operators: map[string][]State[configv1.ClusterOperator]{}, Versions: states(objects[len(names)], versions)}
	for i, name := range names {
		r.Operators[name] = states(objects[i], operators)
	}
	for _, m := range slices.Concat(objects...) {
		r.End = Later(r.End, m.time)
	}
	return r
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func newMark(index int, meta *metav1.ObjectMeta, conditions []configv1.ClusterOperatorStatusCondition, history []configv1.UpdateHistory) mark {
	m := mark{index: index, blank: len(conditions) == 0, time: meta.CreationTimestamp.Time}
	if revision, err := strconv.ParseUint(meta.ResourceVersion, 10, 64); err == nil {
		m.revision = revision
	}
	for _, c := range conditions {
		m.time = Later(m.time, c.LastTransitionTime.Time)
	}
	for _, entry := range meta.ManagedFields {
		if entry.Time != nil {
			m.time = Later(m.time, entry.Time.Time)
		}
	}
	for _, entry := range history {
		m.time = Later(m.time, entry.StartedTime.Time)
		if entry.CompletionTime != nil {
			m.time = Later(m.time, entry.CompletionTime.Time)
		}
	}
	return m
}

// byOwnTimes dates the states of one object by the times in them.
func byOwnTimes(marks []mark) []mark {
	marks = slices.Clone(marks)
	var clock time.Time
	for i := range marks {
		if marks[i].time.After(clock) {
			clock, marks[i].basis = marks[i].time, Stamped
		}
		marks[i].time = clock
	}
	return marks
}

// byRevision dates the states without a time of their own by those of other objects. The API does
// not promise that resourceVersions of different objects compare, though they do when one etcd
// holds both, so they are used only if they agree with the times.
func byRevision(objects [][]mark) [][]mark {
	all := slices.Concat(objects...)
	if slices.ContainsFunc(all, func(m mark) bool { return m.revision == 0 }) {
		return objects
	}
	firsts := map[uint64]bool{} // stored before the watch began, perhaps long after their times
	for _, marks := range objects {
		if len(marks) > 0 {
			firsts[marks[0].revision] = true
		}
	}
	slices.SortStableFunc(all, func(a, b mark) int { return cmp.Compare(a.revision, b.revision) })
	clockAt := map[uint64]time.Time{}
	var clock time.Time
	for _, m := range all {
		if m.basis == Stamped && !firsts[m.revision] && clock.Sub(m.time) > maxSkew {
			return objects
		}
		clock = Later(clock, m.time)
		clockAt[m.revision] = clock
	}

	var dated [][]mark
	for _, marks := range objects {
		marks = slices.Clone(marks)
		for i, m := range slices.Backward(marks) {
			if m.basis == Stamped {
				continue
			}
			marks[i].time, marks[i].basis = clockAt[m.revision], Ordered
			if i+1 < len(marks) && marks[i].time.After(marks[i+1].time) {
				marks[i].time = marks[i+1].time
			}
		}
		dated = append(dated, marks)
	}
	return dated
}

// fromBeginning moves the states with which a watch opens, which may be months old, up to the time
// when it began. That is after the newest of them, and before the first change.
func fromBeginning(objects [][]mark) [][]mark {
	var begin time.Time
	for _, marks := range objects {
		if len(marks) > 0 && !marks[0].blank {
			begin = Later(begin, marks[0].time)
		}
	}
	for _, marks := range objects {
		for i, m := range marks {
			if i > 0 && m.basis == Stamped && (begin.IsZero() || m.time.Before(begin)) {
				begin = m.time
			}
		}
	}

	var moved [][]mark
	for _, marks := range objects {
		marks = slices.Clone(marks)
		for i := range marks {
			marks[i].time = Later(marks[i].time, begin)
		}
		moved = append(moved, marks)
	}
	return moved
}

func states[T any](marks []mark, objects []T) []State[T] {
	var list []State[T]
	for _, m := range marks {
		list = append(list, State[T]{Object: &objects[m.index], Time: m.time.UTC(), Basis: m.basis})
	}
	return list
}
