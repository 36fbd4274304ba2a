// Package input reads Kubernetes objects from files as people have them: oc's output in YAML or
// JSON, must-gathers and unpacked Insights archives.
package input

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const maxFileSize = 256 << 20

var errTooLarge = errors.New("larger than 256 MiB; select fewer objects")

// Read collects the objects of the wanted kinds from files, folders and, for "-", stdin.
// A named file that cannot be read is an error. In a folder it is a warning.
func Read(paths []string, stdin io.Reader, wanted ...Kind) (*Set, error) {
	s := &Set{wanted: wanted}
	if err := s.read(paths, stdin); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Set) read(paths []string, stdin io.Reader) error {
	for _, path := range paths {
		if err := s.readPath(path, stdin); err != nil {
			return fmt.Errorf("%s: %w", Name(path), withoutPath(err))
		}
	}
	objects, warnings := newest(s.records)
	s.objects, s.Warnings = objects, append(s.Warnings, warnings...)
	s.Recorded = slices.Compact(slices.Sorted(slices.Values(s.Recorded)))
	return nil
}

// Name returns how to call a path in a message.
func Name(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

func (s *Set) readPath(path string, stdin io.Reader) error {
	if path == "-" {
		return s.readStream(Name(path), stdin)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return s.readFolder(path)
	}
	return s.readFile(path, info)
}

func (s *Set) readFolder(root string) error {
	s.inFolder = true
	defer func() { s.inFolder = false }()
	// The separator makes the walk enter a root that is a symbolic link.
	return filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			err = s.readEntry(path)
		}
		if err != nil {
			s.warn(path, "skipped: "+withoutPath(err).Error())
		}
		return nil
	})
}

func (s *Set) readEntry(path string) error {
	isTimestamp := filepath.Base(path) == "timestamp"
	if !isTimestamp && !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) {
		return nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular(): // opening a pipe could block for ever
		return errors.New("not a regular file")
	case isTimestamp && info.Size() < 1<<20:
		return s.readTimestamp(path)
	case isTimestamp:
		return nil
	}
	return s.readFile(path, info)
}

// readTimestamp takes the latest time in a must-gather's log of when it ran.
func (s *Set) readTimestamp(path string) error {
	data, err := os.ReadFile(path)
	for line := range strings.Lines(string(data)) {
		if fields := strings.Fields(line); len(fields) >= 3 {
			if t, err := time.Parse("2006-01-02 15:04:05 -0700", strings.Join(fields[:3], " ")); err == nil && t.After(s.Gathered) {
				s.Gathered = t
			}
		}
	}
	return err
}

func (s *Set) readFile(path string, info fs.FileInfo) error {
	if info.Size() > maxFileSize {
		return errTooLarge
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return s.readStream(path, file)
}

// readStream adds all of a file's objects or, if it has a fault, none.
func (s *Set) readStream(name string, r io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(r, maxFileSize+1))
	if err != nil {
		return err
	}
	if len(data) > maxFileSize {
		return errTooLarge
	}
	if data, err = toUTF8(data); err != nil {
		return err
	}
	f := file{path: name, wanted: s.wanted, watched: s.history}
	if err := f.read(data); err != nil {
		return err
	}
	for _, warning := range f.warnings {
		s.warn(name, warning)
	}
	for id := range changing(f.records) {
		if id.kind.Elem().Name() == string(ClusterOperator) {
			s.Recorded = append(s.Recorded, id.name)
		}
	}
	for _, r := range f.records {
		r.named = !s.inFolder
		s.records = append(s.records, r)
	}
	return nil
}

// withoutPath drops the path from a file error, since the caller names it.
func withoutPath(err error) error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		return pathErr.Err
	}
	return err
}
