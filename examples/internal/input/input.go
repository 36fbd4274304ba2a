// Package input reads Kubernetes objects from files as people have them: oc's output in YAML or
// JSON, pastes and recordings of it, and must-gathers and Insights archives, packed or not.
//
// Package [files] finds the files, and [decode] parses those that may hold wanted objects. This one
// then reduces the copies of each object to one, or puts them in order.
package input

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/examples/internal/input/decode"
	"github.com/steadystate/steadystate/examples/internal/input/files"
)

// Kind is a kind of object that can be read.
type Kind = decode.Kind

// The kinds that can be read. Any other is passed over.
const (
	ImageStream     = decode.ImageStream
	ClusterOperator = decode.ClusterOperator
	ClusterVersion  = decode.ClusterVersion
	SamplesConfig   = decode.SamplesConfig
	Deployment      = decode.Deployment
	DaemonSet       = decode.DaemonSet
	StatefulSet     = decode.StatefulSet
	Pod             = decode.Pod
)

// Reader says how to read. The zero value reads anything but standard input.
type Reader struct {
	Stdin io.Reader
	// Workloads, if set, lets the reader pass over pods that belong to workloads of other names.
	Workloads []string
}

// Read collects the objects of the wanted kinds from files, archives, folders and, for "-", stdin.
// A named file that cannot be read is an error. In a folder or an archive it is a warning, and
// if wanted objects are lost with it, it is listed in [Set].Unread.
func (r Reader) Read(paths []string, wanted ...Kind) (*Set, error) {
	set, _, err := r.read(paths, wanted, false)
	return set, err
}

// read also returns every copy of each object. recording says that the files come from oc get -w.
func (r Reader) read(paths []string, wanted []Kind, recording bool) (*Set, []decode.Record, error) {
	c := newCollector(r, wanted, recording)
	for _, path := range paths {
		if err := c.walker.Walk(path); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", files.Name(path), withoutPath(err))
		}
	}
	if err := checkOneCluster(c.records); err != nil {
		return nil, nil, err
	}
	objects, conflicts := newest(c.records)
	for _, conflict := range conflicts {
		c.warnings.add(conflict)
	}
	warnings := c.warnings.first
	if c.warnings.more > 0 {
		warnings = append(warnings, fmt.Sprintf("and %d more warnings", c.warnings.more))
	}
	return &Set{
		Warnings: warnings, Gathered: takenAt(c.walker.Dump, objects), Dump: c.walker.Dump.Seen,
		Recorded: slices.Compact(slices.Sorted(slices.Values(c.recorded))),
		Unread:   withoutDuplicates(c.unread, c.records),
		objects:  objects, passedOver: c.passedOver,
	}, c.records, nil
}

// withoutPath drops the path from a file error, since the caller names it.
func withoutPath(err error) error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		return pathErr.Err
	}
	return err
}

// withoutDuplicates leaves out the files whose objects were read from another. A must-gather has an
// operator in both clusteroperators.yaml and clusteroperators/NAME.yaml.
func withoutDuplicates(unread []string, records []decode.Record) []string {
	if len(unread) == 0 {
		return nil
	}
	covered := map[string]bool{}
	for _, r := range records {
		file := filepath.ToSlash(r.Path)
		extension := path.Ext(file)
		covered[path.Dir(file)+extension] = true
		covered[path.Join(strings.TrimSuffix(file, extension), r.Object.GetName()+extension)] = true
	}
	return slices.DeleteFunc(slices.Clone(unread), func(file string) bool {
		file = path.Clean(filepath.ToSlash(file))
		return covered[file] && strings.Contains(file, "cluster-scoped-resources/")
	})
}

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

// takenAt is when the dump was taken. For one that does not say, it is the last time in its objects,
// so that a duration may come out too short but never too long.
func takenAt(d files.Dump, objects []metav1.Object) time.Time {
	last := d.Taken
	if !d.Seen || !last.IsZero() {
		return last
	}
	for _, obj := range objects {
		for _, t := range timesIn(obj) {
			if t.After(last) {
				last = t.Time
			}
		}
	}
	return last
}

func timesIn(obj metav1.Object) []metav1.Time {
	times := []metav1.Time{obj.GetCreationTimestamp()}
	var conditions []configv1.ClusterOperatorStatusCondition
	switch o := obj.(type) {
	case *configv1.ClusterOperator:
		conditions = o.Status.Conditions
	case *configv1.ClusterVersion:
		conditions = o.Status.Conditions
	case *imagev1.ImageStream:
		for _, tag := range o.Status.Tags {
			for _, c := range tag.Conditions {
				times = append(times, c.LastTransitionTime)
			}
		}
	}
	for _, c := range conditions {
		times = append(times, c.LastTransitionTime)
	}
	return times
}

// notes keeps the first of many lines, and counts the rest.
type notes struct {
	first []string
	more  int
}

func (n *notes) add(line string) {
	const kept = 50
	if len(n.first) < kept {
		n.first = append(n.first, line)
	} else {
		n.more++
	}
}

// summary names a few: "a, b and 3 more".
func (n notes) summary(few int) string {
	if len(n.first) <= few {
		return strings.Join(n.first, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(n.first[:few], ", "), len(n.first)-few+n.more)
}
