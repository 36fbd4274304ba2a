package input

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/examples/internal/input/decode"
)

// newest keeps one copy of each object that still exists. If the newer of two cannot be told, a
// file that was named beats one in a folder, and otherwise the later one read wins.
func newest(records []decode.Record) (objects []metav1.Object, warnings []string) {
	var kept []decode.Record
	positions := map[decode.Key]int{}
	for _, r := range records {
		id := r.Key()
		position, seen := positions[id]
		if !seen {
			positions[id] = len(kept)
			kept = append(kept, r)
			continue
		}
		old := kept[position]
		age, subject := compareAge(r.Object, old.Object), string(id.Kind)+" "+id.Name
		if old.Path != r.Path && decode.Differ(old.Object.GetUID(), r.Object.GetUID()) {
			warnings = append(warnings, r.Path+": "+subject+" has another UID than in "+old.Path+
				": it was recreated, or is from another cluster; only one copy is used")
		}
		switch {
		case age < 0, age == 0 && old.Named && !r.Named:
			continue
		case age == 0 && !r.Deleted && !old.Deleted && !reflect.DeepEqual(r.Object, old.Object):
			warnings = append(warnings, r.Path+": "+subject+" differs from a copy read earlier, and replaces it")
		}
		kept[position] = r
	}
	for _, r := range kept {
		if !r.Deleted {
			objects = append(objects, r.Object)
		}
	}
	return objects, warnings
}

func compareAge(a, b metav1.Object) int {
	if revisionA, revisionB := revision(a), revision(b); revisionA != 0 && revisionB != 0 && revisionA != revisionB {
		return cmp.Compare(revisionA, revisionB)
	}
	if a.GetUID() != b.GetUID() || a.GetGeneration() == 0 || b.GetGeneration() == 0 {
		return 0
	}
	return cmp.Compare(a.GetGeneration(), b.GetGeneration())
}

// revision is the resourceVersion as a number, or 0 if it is not one.
func revision(obj metav1.Object) uint64 {
	n, err := strconv.ParseUint(obj.GetResourceVersion(), 10, 64)
	if err != nil {
		return 0
	}
	return n
}

// checkOneCluster refuses objects from two clusters. Their resourceVersions cannot be compared,
// so a healthy copy from one would hide a faulty one from the other.
func checkOneCluster(records []decode.Record) error {
	for _, sign := range []struct {
		what string
		of   func(decode.Record) string
	}{{"the cluster ID", clusterID}, {"the ClusterVersion's UID", versionUID}} {
		var first decode.Record
		for _, r := range records {
			switch {
			case sign.of(first) == "":
				first = r
			case decode.Differ(sign.of(first), sign.of(r)):
				return twoClusters(first, r, fmt.Sprintf("%s is %s in one and %s in the other", sign.what, sign.of(first), sign.of(r)))
			}
		}
	}
	return checkOperatorUIDs(records)
}

func clusterID(r decode.Record) string {
	if cv, ok := r.Object.(*configv1.ClusterVersion); ok {
		return string(cv.Spec.ClusterID)
	}
	return ""
}

// versionUID is the UID of the ClusterVersion, which the operators of a release have as their owner.
func versionUID(r decode.Record) string {
	switch o := r.Object.(type) {
	case *configv1.ClusterVersion:
		if o.Name == clusterVersionName {
			return string(o.UID)
		}
	case *configv1.ClusterOperator:
		for _, owner := range o.OwnerReferences {
			if owner.Kind == string(ClusterVersion) {
				return string(owner.UID)
			}
		}
	}
	return ""
}

// checkOperatorUIDs is for operators that name no owner. One with a new UID was recreated. If
// several have one, and they are most of those that two files share, it is another cluster.
func checkOperatorUIDs(records []decode.Record) error {
	previous, differs := map[string]decode.Record{}, map[string]bool{}
	var one, other decode.Record
	for _, r := range records {
		if r.Kind != ClusterOperator || r.Object.GetUID() == "" {
			continue
		}
		name := r.Object.GetName()
		if before, seen := previous[name]; seen && before.Path != r.Path && !differs[name] {
			differs[name] = before.Object.GetUID() != r.Object.GetUID()
			if differs[name] {
				one, other = before, r
			}
		}
		previous[name] = r
	}
	count := 0
	for _, different := range differs {
		if different {
			count++
		}
	}
	if count > 1 && 2*count > len(differs) {
		return twoClusters(one, other, fmt.Sprintf("%d ClusterOperators have another UID in each", count))
	}
	return nil
}

func twoClusters(one, other decode.Record, evidence string) error {
	if one.Path == other.Path {
		return fmt.Errorf("%s holds objects of two clusters: %s; give one cluster at a time", one.Path, evidence)
	}
	return fmt.Errorf("%s and %s are from two clusters: %s; give one cluster at a time", one.Path, other.Path, evidence)
}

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
