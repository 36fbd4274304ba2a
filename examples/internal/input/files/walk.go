// Package files finds the files that may hold Kubernetes objects, in folders and in archives.
// It unpacks nothing to disk, and stops at an archive bomb.
package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Walker visits the files at some paths. Every field but Dump must be set.
type Walker struct {
	Stdin io.Reader
	// Read gets the unpacked content of each file.
	Read func(File, io.Reader) error
	// Failed gets each file in a folder or an archive that could not be opened, or for which Read failed.
	Failed func(File, error)
	// Ignored gets each file that was not opened because of its name.
	Ignored func(File)

	// Dump is filled in by Walk.
	Dump Dump

	budget  budget
	folders map[string]bool
}

// File says where a file is.
type File struct {
	Path string
	// Inner is the path, with slashes, below the folder or archive that was named. It is empty for what was named.
	Inner string
	// layers is the number of archives and compressions around the file.
	layers int
}

// Named is whether the user gave this very file, not a folder or an archive that holds it.
func (f File) Named() bool { return f.Inner == "" }

// Name returns how to call a path in a message.
func Name(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// Walk calls Read for each file at a path, which may be a file, a folder, an archive or "-".
// It fails if the path itself cannot be read, or holds an archive bomb.
func (w *Walker) Walk(name string) error {
	if w.folders == nil {
		w.folders = map[string]bool{}
	}
	f := File{Path: Name(name)}
	if name == "-" {
		return w.readContent(f, &packedReader{w.Stdin, &w.budget})
	}
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return w.readFolder(f)
	}
	return w.readFile(f)
}

func (w *Walker) readFile(f File) error {
	file, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return w.readContent(f, &packedReader{file, &w.budget})
}

// readFolder enters each folder once, however many links lead to it.
func (w *Walker) readFolder(f File) error {
	absolute, err := filepath.Abs(f.Path)
	if err != nil {
		return err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return err
	}
	return w.readEntries(f, resolved)
}

func (w *Walker) readEntries(folder File, resolved string) error {
	if w.folders[resolved] {
		return nil
	}
	w.folders[resolved] = true
	entries, err := os.ReadDir(folder.Path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		f := File{Path: filepath.Join(folder.Path, entry.Name()), Inner: path.Join(folder.Inner, entry.Name())}
		switch {
		case entry.IsDir():
			err = w.readEntries(f, filepath.Join(resolved, entry.Name()))
		case entry.Type()&fs.ModeSymlink != 0:
			err = w.readLink(f)
		case w.shouldOpen(f):
			err = w.readRegular(f, entry.Type())
		default:
			continue
		}
		if err := w.skipOnError(f, err); err != nil {
			return err
		}
	}
	return nil
}

// readLink follows a symbolic link. Its own name or its target's may say that it is worth reading.
func (w *Walker) readLink(f File) error {
	target, err := os.Readlink(f.Path)
	if err != nil {
		return err
	}
	info, err := os.Stat(f.Path)
	switch {
	case err == nil && info.IsDir():
		return w.readFolder(f)
	case !mayHoldObjects(filepath.Base(target)) && !w.shouldOpen(f):
		return nil
	case err != nil:
		return err
	}
	return w.readRegular(f, info.Mode())
}

func (w *Walker) readRegular(f File, mode fs.FileMode) error {
	if !mode.IsRegular() { // opening a pipe could block for ever
		return errors.New("not a regular file")
	}
	return w.readFile(f)
}

// skipOnError goes on past a file that was found, not named. Only a bomb ends the walk.
func (w *Walker) skipOnError(f File, err error) error {
	if errors.Is(err, ErrBomb) {
		return fmt.Errorf("%s: %w", path.Base(f.Inner), err)
	}
	if err != nil {
		w.Failed(f, err)
	}
	return nil
}

// shouldOpen takes note of a file in a folder or an archive, and says whether to open it.
func (w *Walker) shouldOpen(f File) bool {
	w.Dump.noteFile(f.Path)
	if !mayHoldObjects(f.Inner) {
		w.Ignored(f)
		return false
	}
	return true
}

// mayHoldObjects goes by a file's name, so that logs, the bulk of a must-gather, are never opened.
func mayHoldObjects(inner string) bool {
	name := strings.ToLower(path.Base(inner))
	if strings.HasPrefix(name, "._") { // macOS puts one beside each file that it packs
		return false
	}
	switch path.Ext(name) {
	case ".yaml", ".yml", ".json", ".jsonl", ".txt":
		return true
	case ".tar", ".tgz", ".gz", ".zip", ".bz2", ".tbz2", ".xz", ".txz", ".zst", ".7z", ".rar":
		return !strings.Contains(name, ".log.") && !slices.ContainsFunc(strings.Split(inner, "/"), holdsOtherArchives)
	}
	return name == timestampFile
}

// holdsOtherArchives knows the folders in which a must-gather keeps packed logs, databases and
// the Insights archives of earlier days.
func holdsOtherArchives(folder string) bool {
	return slices.Contains([]string{
		"audit_logs", "etcd_info", "host_service_logs", "insights-data", "monitoring", "network_logs", "nodes", "static-pods",
	}, folder)
}

// timestampFile is a must-gather's log of when it ran.
const timestampFile = "timestamp"

var insightsName = regexp.MustCompile(`^insights-(\d{4}-\d\d-\d\d-\d{6})`)

// Dump is what the files' names and places say of a must-gather or an Insights archive.
type Dump struct {
	Seen bool
	// Taken is zero if no file says when it was.
	Taken time.Time
}

func (d *Dump) noteFile(path string) {
	if d.Seen {
		return
	}
	path = "/" + filepath.ToSlash(path)
	d.Seen = strings.Contains(path, "/cluster-scoped-resources/") || strings.Contains(path, "/config/clusteroperator/")
}

func (d *Dump) noteArchive(path string) {
	if match := insightsName.FindStringSubmatch(filepath.Base(path)); match != nil {
		d.noteTime("2006-01-02-150405", match[1])
	}
}

func (d *Dump) readTimestamps(r io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(r, 256<<10))
	for line := range strings.Lines(string(data)) {
		if fields := strings.Fields(line); len(fields) >= 3 {
			d.noteTime("2006-01-02 15:04:05 -0700", strings.Join(fields[:3], " "))
		}
	}
	return err
}

func (d *Dump) noteTime(layout, value string) {
	if t, err := time.Parse(layout, value); err == nil && t.After(d.Taken) {
		d.Seen, d.Taken = true, t
	}
}
