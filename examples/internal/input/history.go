package input

import (
	"cmp"
	"reflect"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/examples/internal/input/decode"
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
// --output-watch-events uniqueFields a deletion; without it, one shows when the name returns with a new UID.
func (r Reader) ReadHistory(paths []string) (*History, error) {
	set, records, err := r.read(paths, []Kind{ClusterOperator, ClusterVersion}, true)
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
}](all []decode.Record) []State[V] {
	records := slices.DeleteFunc(slices.Clone(all), func(r decode.Record) bool {
		_, matches := r.Object.(P)
		return !matches
	})
	var sequence []State[V]
	add := func(r decode.Record, deleted bool) {
		if typed, ok := r.Object.(P); ok {
			state := State[V]{Object: *typed, Deleted: deleted}
			P(&state.Object).SetManagedFields(r.Writes)
			sequence = append(sequence, state)
		}
	}
	latest := map[string]decode.Record{}
	for _, r := range merged(records) {
		before, seen := latest[r.Object.GetName()]
		if seen && before.Deleted == r.Deleted && reflect.DeepEqual(before.Object, r.Object) {
			continue
		}
		if seen && !before.Deleted && decode.Differ(before.Object.GetUID(), r.Object.GetUID()) {
			add(before, true)
		}
		add(r, r.Deleted)
		latest[r.Object.GetName()] = r
	}
	return sequence
}

// merged puts the records of several files in the server's order, if each says where it belongs.
func merged(records []decode.Record) []decode.Record {
	severalFiles := slices.ContainsFunc(records, func(r decode.Record) bool { return r.Path != records[0].Path })
	unnumbered := slices.ContainsFunc(records, func(r decode.Record) bool { return revision(r.Object) == 0 })
	if !severalFiles || unnumbered {
		return records
	}
	return slices.SortedStableFunc(slices.Values(records), func(a, b decode.Record) int {
		return cmp.Compare(revision(a.Object), revision(b.Object))
	})
}
