// Package input reads Kubernetes objects from files as people have them: oc's output in YAML or
// JSON, pastes and recordings of it, and must-gathers and Insights archives, packed or not.
//
// A path leads to files (folder.go, archive.go). A sieve drops the text of unwanted objects from
// each without parsing it (sieve.go). The rest is parsed and decoded (file.go), and the copies of
// each object are reduced to one (set.go) or put in order (history.go).
package input

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync/atomic"
)

// Reader says how to read. The zero value reads anything but standard input.
type Reader struct {
	Stdin io.Reader
	// Progress, if set, is kept up to date during a read.
	Progress *Progress
	// Workloads, if set, lets the reader pass over pods that belong to workloads of other names.
	Workloads []string
}

// Progress counts what has been read. Another goroutine may look at it.
type Progress struct {
	Files, Bytes atomic.Int64
}

// Read collects the objects of the wanted kinds from files, archives, folders and, for "-", stdin.
// A named file that cannot be read is an error. In a folder or an archive it is a warning, and
// if wanted objects are lost with it, it is listed in [Set].Unread.
func (r Reader) Read(paths []string, wanted ...Kind) (*Set, error) {
	set, _, err := r.newSearch(wanted, false).read(paths)
	return set, err
}

// Name returns how to call a path in a message.
func Name(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// search is one read of some paths.
type search struct {
	Reader
	interest interest
	watched  bool

	// These two are reused, so that a file costs no memory of its own.
	text   *bufio.Reader
	sifted []byte

	budget  budget
	folders map[string]bool

	records    []record
	recorded   []string
	unread     []string
	dump       dump
	warnings   notes
	passedOver notes
}

// place says where a file is.
type place struct {
	path string
	// inner is the path, with slashes, below the folder or archive that was named. It is empty for what was named.
	inner string
	// layers is the number of archives and compressions around the file.
	layers int
}

func (p place) named() bool { return p.inner == "" }

func (r Reader) newSearch(wanted []Kind, watched bool) *search {
	if r.Progress == nil {
		r.Progress = &Progress{}
	}
	return &search{
		Reader: r, interest: newInterest(wanted, r.Workloads), watched: watched,
		text: bufio.NewReaderSize(nil, smallFile), folders: map[string]bool{},
	}
}

func (s *search) read(paths []string) (*Set, []record, error) {
	for _, path := range paths {
		if err := s.readPath(path); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", Name(path), withoutPath(err))
		}
	}
	if err := checkOneCluster(s.records); err != nil {
		return nil, nil, err
	}
	objects, doubts := newest(s.records)
	for _, doubt := range doubts {
		s.warnings.add(doubt)
	}
	warnings := s.warnings.first
	if s.warnings.more > 0 {
		warnings = append(warnings, fmt.Sprintf("and %d more warnings", s.warnings.more))
	}
	return &Set{
		Warnings: warnings, Gathered: s.dump.time(objects), Dump: s.dump.seen,
		Recorded: slices.Compact(slices.Sorted(slices.Values(s.recorded))),
		Unread:   withoutTwins(s.unread, s.records),
		objects:  objects, passedOver: s.passedOver,
	}, s.records, nil
}

func (s *search) warn(p place, message string) { s.warnings.add(p.path + ": " + message) }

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

// withoutPath drops the path from a file error, since the caller names it.
func withoutPath(err error) error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		return pathErr.Err
	}
	return err
}
