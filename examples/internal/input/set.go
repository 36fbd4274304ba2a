package input

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Set is the objects read, each once.
type Set struct {
	// Warnings name a file and say what was doubtful about it.
	Warnings []string
	// Gathered is when a must-gather among the paths was taken, or zero.
	Gathered time.Time

	wanted    []Kind
	objects   []metav1.Object
	positions map[identity]int
	// inFolder is whether a folder is being read, and named holds the objects that came from elsewhere.
	inFolder bool
	named    map[identity]bool
}

type identity struct {
	kind            reflect.Type
	namespace, name string
}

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

func (s *Set) warn(path, message string) { s.Warnings = append(s.Warnings, path+": "+message) }

// add keeps the newer of two copies of an object. If that cannot be told, a file that was named
// beats one in a folder, and otherwise the later one read wins.
func (s *Set) add(path string, obj metav1.Object) {
	id := identity{reflect.TypeOf(obj), obj.GetNamespace(), obj.GetName()}
	position, seen := s.positions[id]
	outranked := s.inFolder && s.named[id]
	s.named[id] = s.named[id] || !s.inFolder
	if !seen {
		s.positions[id] = len(s.objects)
		s.objects = append(s.objects, obj)
		return
	}
	switch age := compareAge(obj, s.objects[position]); {
	case age < 0, age == 0 && outranked:
		return
	case age == 0 && !reflect.DeepEqual(obj, s.objects[position]):
		s.warn(path, id.kind.Elem().Name()+" "+id.name+" differs from a copy read earlier, and replaces it")
	}
	s.objects[position] = obj
}

func compareAge(a, b metav1.Object) int {
	versionA, errA := strconv.ParseUint(a.GetResourceVersion(), 10, 64)
	versionB, errB := strconv.ParseUint(b.GetResourceVersion(), 10, 64)
	if errA == nil && errB == nil && versionA != versionB {
		return cmp.Compare(versionA, versionB)
	}
	if a.GetUID() != b.GetUID() || a.GetGeneration() == 0 || b.GetGeneration() == 0 {
		return 0
	}
	return cmp.Compare(a.GetGeneration(), b.GetGeneration())
}
