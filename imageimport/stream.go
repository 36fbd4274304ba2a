package imageimport

import (
	"maps"
	"slices"

	imagev1 "github.com/openshift/api/image/v1"

	"github.com/steadystate/steadystate/internal/applied"
)

// The reasons of a stream that the operator has yet to write.
const (
	reasonAbsent     = "Absent"
	reasonNotApplied = "NotApplied"
)

// verdicts returns every verdict on a whole stream, and those on the tags that are wanted.
func (s Source) verdicts(streams []imagev1.ImageStream, wanted func(entry) bool) []Tag {
	var tags []Tag
	skip, expected := newSkipList(s.Skip), s.expected()
	absent := maps.Clone(expected)
	for i := range streams {
		stream := &streams[i]
		names := namesOf(stream)
		delete(absent, names.short)
		delete(absent, names.full)
		entries := judge(stream, skip)
		repository, unsettled := repositoryVerdict(stream, entries)
		switch {
		case skip.stream(names):
		case (expected[names.short] || expected[names.full] || len(s.Expect) == 0) && !s.applied(stream):
			tags = append(tags, streamVerdict(stream, Pending, reasonNotApplied, "not updated for this release yet"))
		case unsettled:
			tags = append(tags, repository)
		}
		for _, e := range entries {
			if wanted(e) {
				tags = append(tags, describe(stream, e))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(absent)) {
		if !skip.stream(parseStreamName(name)) {
			tags = append(tags, Tag{Stream: name, State: Pending, Reason: reasonAbsent, Message: "does not exist yet"})
		}
	}
	return tags
}

// expected returns the set of streams that must exist.
func (s Source) expected() map[string]bool {
	names := map[string]bool{}
	for _, name := range s.Expect {
		names[name] = true
	}
	for name := range s.Generations {
		names[name] = true
	}
	return names
}

func (s Source) applied(stream *imagev1.ImageStream) bool {
	names := namesOf(stream)
	wanted := max(s.Generations[names.short], s.Generations[names.full])
	return stream.Generation >= wanted && applied.Annotated(stream.Annotations, s.Annotations)
}

func streamVerdict(stream *imagev1.ImageStream, state State, reason, message string) Tag {
	return Tag{Namespace: stream.Namespace, Stream: stream.Name, State: state, Reason: reason, Message: message}
}
