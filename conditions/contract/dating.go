package contract

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/internal/status"
)

// maxSkew is how far the clocks of a cluster's operators are taken to differ.
const maxSkew = time.Minute

// timeBasis is what the time of a state rests on.
type timeBasis int

// The bases, from the weakest.
const (
	byPreviousState timeBasis = iota // the object's previous state; the true time may be far later
	byOtherObjects                   // the latest time in any state with a lower resourceVersion
	byOwnTime                        // a new time in the state itself
)

// datedState is one stored state of an object.
type datedState[T any] struct {
	Object *T
	Time   time.Time
	Basis  timeBasis
}

// recording holds each object's states, oldest first.
type recording struct {
	Operators map[string][]datedState[configv1.ClusterOperator]
	Versions  []datedState[configv1.ClusterVersion]
	// End is the latest time of any state.
	End time.Time
}

// mark is what dating needs to know of a state, of either kind.
type mark struct {
	index    int    // in the input
	revision uint64 // the resourceVersion, or 0 if that is not a number
	blank    bool   // it has no conditions: the object was just created
	time     time.Time
	basis    timeBasis
}

// dateStates groups states by object and gives each a time. An object's states must be in order.
// The result points into the arguments.
//
// A watch has no clock. A state that brings a new time of its own, such as a lastTransitionTime,
// was stored then. Any other was stored no earlier than the states with a lower resourceVersion.
func dateStates(operators []configv1.ClusterOperator, versions []configv1.ClusterVersion) recording {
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
		objects = append(objects, dateByOwnTimes(byName[name]))
	}
	objects = append(objects, dateByOwnTimes(versionMarks))
	objects = fromBeginning(dateByRevision(objects))

	r := recording{Operators: map[string][]datedState[configv1.ClusterOperator]{}, Versions: datedStates(objects[len(names)], versions)}
	for i, name := range names {
		r.Operators[name] = datedStates(objects[i], operators)
	}
	for _, m := range slices.Concat(objects...) {
		r.End = status.Latest(r.End, m.time)
	}
	return r
}

func newMark(index int, meta *metav1.ObjectMeta, conditions []configv1.ClusterOperatorStatusCondition, history []configv1.UpdateHistory) mark {
	m := mark{index: index, blank: len(conditions) == 0, time: meta.CreationTimestamp.Time}
	if revision, err := strconv.ParseUint(meta.ResourceVersion, 10, 64); err == nil {
		m.revision = revision
	}
	for _, c := range conditions {
		m.time = status.Latest(m.time, c.LastTransitionTime.Time)
	}
	for _, entry := range meta.ManagedFields {
		if entry.Time != nil {
			m.time = status.Latest(m.time, entry.Time.Time)
		}
	}
	for _, entry := range history {
		m.time = status.Latest(m.time, entry.StartedTime.Time)
		if entry.CompletionTime != nil {
			m.time = status.Latest(m.time, entry.CompletionTime.Time)
		}
	}
	return m
}

// dateByOwnTimes dates the states of one object by the times in them.
func dateByOwnTimes(marks []mark) []mark {
	marks = slices.Clone(marks)
	var clock time.Time
	for i := range marks {
		if marks[i].time.After(clock) {
			clock, marks[i].basis = marks[i].time, byOwnTime
		}
		marks[i].time = clock
	}
	return marks
}

// dateByRevision dates the states without a time of their own by those of other objects. The API does
// not promise that resourceVersions of different objects compare, though they do when one etcd
// holds both, so they are used only if they agree with the times.
func dateByRevision(objects [][]mark) [][]mark {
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
		if m.basis == byOwnTime && !firsts[m.revision] && clock.Sub(m.time) > maxSkew {
			return objects
		}
		clock = status.Latest(clock, m.time)
		clockAt[m.revision] = clock
	}

	var dated [][]mark
	for _, marks := range objects {
		marks = slices.Clone(marks)
		for i, m := range slices.Backward(marks) {
			if m.basis == byOwnTime {
				continue
			}
			marks[i].time, marks[i].basis = clockAt[m.revision], byOtherObjects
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
			begin = status.Latest(begin, marks[0].time)
		}
	}
	for _, marks := range objects {
		for i, m := range marks {
			if i > 0 && m.basis == byOwnTime && (begin.IsZero() || m.time.Before(begin)) {
				begin = m.time
			}
		}
	}

	var moved [][]mark
	for _, marks := range objects {
		marks = slices.Clone(marks)
		for i := range marks {
			marks[i].time = status.Latest(marks[i].time, begin)
		}
		moved = append(moved, marks)
	}
	return moved
}

func datedStates[T any](marks []mark, objects []T) []datedState[T] {
	var list []datedState[T]
	for _, m := range marks {
		list = append(list, datedState[T]{Object: &objects[m.index], Time: m.time.UTC(), Basis: m.basis})
	}
	return list
}
