package imageimport

import (
	"cmp"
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

func (l skipList) stream(names streamNames) bool {
	return l[skipEntry{stream: names.short}] || l[skipEntry{stream: names.full}]
}

func (l skipList) tag(names streamNames, tag string) bool {
	return l[skipEntry{names.short, tag, true}] || l[skipEntry{names.full, tag, true}]
}

// streamNames are the two ways to name a stream: alone, or after its namespace as in messages.
type streamNames struct{ short, full string }

func namesOf(stream *imagev1.ImageStream) streamNames {
	return streamNames{stream.Name, Tag{Namespace: stream.Namespace, Stream: stream.Name}.String()}
}

// deleteMatches removes the entries that name the stream or one of its tags.
func (l skipList) deleteMatches(name string, stream *imagev1.ImageStream) {
	delete(l, skipEntry{stream: name})
	for i := range stream.Spec.Tags {
		delete(l, skipEntry{name, stream.Spec.Tags[i].Name, true})
	}
	for i := range stream.Status.Tags {
		delete(l, skipEntry{name, stream.Status.Tags[i].Tag, true})
	}
}

// UnusedSkips returns, sorted, the entries of Skip that match no stream or tag, be it wanted or live.
// They are usually typos: log them or show them as a Note.
func (s Source) UnusedSkips(streams []imagev1.ImageStream) []string {
	unused := newSkipList(s.Skip)
	for _, p := range s.pair(streams) {
		for _, stream := range []*imagev1.ImageStream{p.wanted, cmp.Or(p.live, p.wanted)} {
			names := namesOf(stream)
			unused.deleteMatches(names.short, stream)
			unused.deleteMatches(names.full, stream)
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
