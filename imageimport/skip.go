package imageimport

import (
	"slices"
	"strings"

	imagev1 "github.com/openshift/api/image/v1"
)

type skipEntry struct {
	stream, tag string
	hasTag      bool
}

func parseSkip(entry string) skipEntry {
	stream, tag, hasTag := strings.Cut(entry, ":")
	return skipEntry{stream, tag, hasTag}
}

type skipList map[skipEntry]bool

func newSkipList(entries []string) skipList {
	list := make(skipList, len(entries))
	for _, entry := range entries {
		list[parseSkip(entry)] = true
	}
	return list
}

func (l skipList) stream(name string) bool { return l[skipEntry{stream: name}] }

func (l skipList) tag(stream, tag string) bool { return l[skipEntry{stream, tag, true}] }

// UnusedSkips returns, sorted, the entries of Skip that match no stream or tag and no expected
// stream. They are usually typos: log them or show them as a Note.
func (s Source) UnusedSkips(streams []imagev1.ImageStream) []string {
	unused := newSkipList(s.Skip)
	for name := range s.expected() {
		delete(unused, skipEntry{stream: name})
	}
	for i := range streams {
		stream := &streams[i]
		delete(unused, skipEntry{stream: stream.Name})
		for j := range stream.Spec.Tags {
			delete(unused, skipEntry{stream.Name, stream.Spec.Tags[j].Name, true})
		}
		for j := range stream.Status.Tags {
			delete(unused, skipEntry{stream.Name, stream.Status.Tags[j].Tag, true})
		}
	}
	var entries []string
	for _, entry := range s.Skip {
		if unused[parseSkip(entry)] {
			entries = append(entries, entry)
		}
	}
	slices.Sort(entries)
	return slices.Compact(entries)
}
