package input

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

func (s *search) readPath(name string) error {
	p := place{path: Name(name)}
	if name == "-" {
		return s.readSource(p, s.Stdin)
	}
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return s.readFolder(p)
	}
	return s.readFile(p)
}

func (s *search) readFile(p place) error {
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return s.readSource(p, file)
}

// readFolder enters each folder once, however many links lead to it.
func (s *search) readFolder(p place) error {
	absolute, err := filepath.Abs(p.path)
	if err != nil {
		return err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		return err
	}
	return s.readEntries(p, resolved)
}

func (s *search) readEntries(folder place, resolved string) error {
	if s.folders[resolved] {
		return nil
	}
	s.folders[resolved] = true
	entries, err := os.ReadDir(folder.path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		p := place{path: filepath.Join(folder.path, entry.Name()), inner: path.Join(folder.inner, entry.Name())}
		switch {
		case entry.IsDir():
			err = s.readEntries(p, filepath.Join(resolved, entry.Name()))
		case entry.Type()&fs.ModeSymlink != 0:
			err = s.readLink(p)
		case s.admit(p):
			err = s.readRegular(p, entry.Type())
		default:
			continue
		}
		if err := s.tolerate(p, err); err != nil {
			return err
		}
	}
	return nil
}

// readLink follows a symbolic link. Its own name or its target's may say that it is worth reading.
func (s *search) readLink(p place) error {
	target, err := os.Readlink(p.path)
	if err != nil {
		return err
	}
	info, err := os.Stat(p.path)
	switch {
	case err == nil && info.IsDir():
		return s.readFolder(p)
	case !worthReading(filepath.Base(target)) && !s.admit(p):
		return nil
	case err != nil:
		return err
	}
	return s.readRegular(p, info.Mode())
}

func (s *search) readRegular(p place, mode fs.FileMode) error {
	if !mode.IsRegular() { // opening a pipe could block for ever
		return errors.New("not a regular file")
	}
	return s.readFile(p)
}

// tolerate turns the failure of a file that was found, not named, into a warning. A bomb ends the read.
func (s *search) tolerate(p place, err error) error {
	switch {
	case errors.Is(err, errBomb):
		return fmt.Errorf("%s: %w", path.Base(p.inner), err)
	case errors.Is(err, errDamaged):
		s.warn(p, "read only in part: "+err.Error())
	case err != nil:
		s.warn(p, "skipped: "+withoutPath(err).Error())
	}
	if err != nil && s.losesObjects(p, err) {
		s.unread = append(s.unread, p.path)
	}
	return nil
}

// admit takes note of a file in a folder or an archive, and says whether to open it.
func (s *search) admit(p place) bool {
	s.Progress.Files.Add(1)
	s.dump.noteFile(p.path)
	if !worthReading(p.inner) {
		s.passedOver.add(p.inner)
		return false
	}
	return true
}

// worthReading goes by a file's name, so that logs, the bulk of a must-gather, are never opened.
func worthReading(inner string) bool {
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
