// Package input reads Kubernetes objects from files as people have them: oc's output in YAML or
// JSON, pastes and recordings of it, and must-gathers and Insights archives, packed or not.
//
// Package [files] finds the files, and [decode] parses those that may hold wanted objects. This one
// then reduces the copies of each object to one, or puts them in order.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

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
