package input

import (
	"cmp"
	"reflect"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// State is an object as it was at one point of a recording.
type State[V any] struct {
	// Object has, of its managed fields, only who wrote and when.
	Object V
	// Deleted means that the object went away here. Object is then the last that was seen of it.
	Deleted bool
}

// History is what oc get -w printed. Its Set holds the last state of each object that still exists.
type History struct {
	*Set
	// Operators has the states of all ClusterOperators, interleaved as they were recorded.
	Operators []State[configv1.ClusterOperator]
	// Versions has the states of the ClusterVersion.
	Versions []State[configv1.ClusterVersion]
}

// ReadHistory reads the same paths as [Reader.Read], and keeps every state of each ClusterOperator and
// ClusterVersion. Of a file that ends in the middle of an object it keeps what is whole, and warns.
//
// States keep the order of their file, and those of several files are merged by resourceVersion.
// A state that was printed twice, as when a watch is started again, counts once. Only
// --output-watch-events marks a deletion; without it, one shows when the name returns with a new UID.
func (r Reader) ReadHistory(paths []string) (*History, error) {
	set, records, err := r.newSearch([]Kind{ClusterOperator, ClusterVersion}, true).read(paths)
	if err != nil {
		return nil, err
	}
	return &History{
		Set:       set,
		Operators: states[configv1.ClusterOperator](records),
		Versions:  states[configv1.ClusterVersion](records),
	}, nil
}

func states[V any, P interface {
	*V
	metav1.Object
}](all []record) []State[V] {
	records := slices.DeleteFunc(slices.Clone(all), func(r record) bool {
		_, matches := r.object.(P)
		return !matches
	})
	var sequence []State[V]
	add := func(r record, deleted bool) {
		if typed, ok := r.object.(P); ok {
			state := State[V]{Object: *typed, Deleted: deleted}
			P(&state.Object).SetManagedFields(r.writes)
			sequence = append(sequence, state)
		}
	}
	latest := map[string]record{}
	for _, r := range merged(records) {
		before, seen := latest[r.object.GetName()]
		if seen && before.deleted == r.deleted && reflect.DeepEqual(before.object, r.object) {
			continue
		}
		if seen && !before.deleted && differ(before.object.GetUID(), r.object.GetUID()) {
			add(before, true)
		}
		add(r, r.deleted)
		latest[r.object.GetName()] = r
	}
	return sequence
}

// merged puts the records of several files in the server's order, if each says where it belongs.
func merged(records []record) []record {
	severalFiles := slices.ContainsFunc(records, func(r record) bool { return r.path != records[0].path })
	unnumbered := slices.ContainsFunc(records, func(r record) bool { return revision(r.object) == 0 })
	if !severalFiles || unnumbered {
		return records
	}
	return slices.SortedStableFunc(slices.Values(records), func(a, b record) int {
		return cmp.Compare(revision(a.object), revision(b.object))
	})
}

// differ is whether two values are both known, and not the same.
func differ[S ~string](a, b S) bool { return a != "" && b != "" && a != b }
