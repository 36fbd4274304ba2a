package input

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Set is the objects read, each once.
type Set struct {
	// Warnings name a file and say what was doubtful about it.
	Warnings []string
	// Gathered is when a must-gather or an Insights archive among the paths was taken, or zero.
	Gathered time.Time
	// Dump is whether there was one.
	Dump bool
	// Recorded names, in order, the ClusterOperators of which one file held several states, as
	// the output of oc get -w does. The set has only the last.
	Recorded []string
	// Unread names the files in folders and archives that have wanted objects and could not be read,
	// unless another file has the same objects. Warnings says why.
	Unread []string

	objects    []metav1.Object
	passedOver notes
}

const clusterVersionName = "version"

// Empty is whether nothing was found, but for a ClusterVersion, which only describes the rest.
func (s *Set) Empty() bool { return len(s.objects) == len(All[configv1.ClusterVersion](s)) }

// PassedOver names a few of the files in folders and archives that were not taken for YAML or
// JSON objects, for a message that nothing was found. It is empty if there were none.
func (s *Set) PassedOver() string { return s.passedOver.summary(5) }

// All returns the objects of one type, sorted by namespace and name.
func All[V any, P interface {
	*V
	metav1.Object
}](s *Set) []V {
	var matching []P
	for _, obj := range s.objects {
		if typed, ok := obj.(P); ok {
			matching = append(matching, typed)
		}
	}
	slices.SortFunc(matching, func(a, b P) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	values := make([]V, len(matching))
	for i, typed := range matching {
		values[i] = *typed
	}
	return values
}

// ClusterVersion returns the cluster's ClusterVersion, or nil if none was read.
func (s *Set) ClusterVersion() *configv1.ClusterVersion {
	all := All[configv1.ClusterVersion](s)
	if len(all) == 0 {
		return nil
	}
	// The cluster-version operator ignores any other name.
	named := slices.IndexFunc(all, func(cv configv1.ClusterVersion) bool { return cv.Name == clusterVersionName })
	return &all[max(named, 0)]
}

// newest keeps one copy of each object that still exists. If the newer of two cannot be told, a
// file that was named beats one in a folder, and otherwise the later one read wins.
func newest(records []record) (objects []metav1.Object, warnings []string) {
	var kept []record
	positions := map[identity]int{}
	for _, r := range records {
		id := r.identity()
		position, seen := positions[id]
		if !seen {
			positions[id] = len(kept)
			kept = append(kept, r)
			continue
		}
		old := kept[position]
		age, subject := compareAge(r.object, old.object), string(id.kind)+" "+id.name
		if old.path != r.path && differ(old.object.GetUID(), r.object.GetUID()) {
			warnings = append(warnings, r.path+": "+subject+" has another UID than in "+old.path+
				": it was recreated, or is from another cluster; only one copy is used")
		}
		switch {
		case age < 0, age == 0 && old.named() && !r.named():
			continue
		case age == 0 && !r.deleted && !old.deleted && !reflect.DeepEqual(r.object, old.object):
			warnings = append(warnings, r.path+": "+subject+" differs from a copy read earlier, and replaces it")
		}
		kept[position] = r
	}
	for _, r := range kept {
		if !r.deleted {
			objects = append(objects, r.object)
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
