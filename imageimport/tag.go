package imageimport

import (
	"cmp"
	"slices"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
)

// State is the verdict on a tag.
type State string

const (
	// Imported means that the tag has the image that its spec asks for.
	Imported State = "Imported"
	// Pending means that an import is still to come.
	Pending State = "Pending"
	// Failed means that the import failed. OpenShift does not try again unless the tag is scheduled.
	Failed State = "Failed"
	// Skipped means that the skip list covers the tag, or the tag that it is an alias of.
	Skipped State = "Skipped"
	// NotImported means that no import will come, by design: the tag is pushed, copied,
	// a reference, or an alias that cannot resolve.
	NotImported State = "NotImported"
)

// Tag is the verdict on one tag, or on a stream as a whole.
type Tag struct {
	Namespace, Stream string
	// Name is empty for a verdict on the whole stream: it is absent or not applied yet, or its
	// repository import is pending or failed.
	Name  string
	State State
	// Usable is whether the tag has an image, which a failed or pending tag may still have.
	Usable bool
	// AliasOf is the tag at the end of a local alias chain. An alias shares its verdict.
	AliasOf string
	// Reason and Message explain the state. For an import error they are the server's own,
	// as they came: clean them up before printing.
	Reason, Message string
	// Cause is set if the tag has an import error, also a stale or leftover one.
	Cause Cause
	// Since is when that error's text first appeared.
	Since time.Time
}

// String returns "namespace/stream:tag", less any part that is empty.
func (t Tag) String() string {
	name := t.Stream
	if t.Namespace != "" {
		name = t.Namespace + "/" + name
	}
	if t.Name != "" {
		name += ":" + t.Name
	}
	return name
}

// Tags returns a verdict for every tag in the spec or status of the streams, and for each
// stream that is itself pending or failed, sorted by namespace, stream and name.
func (s Source) Tags(streams []imagev1.ImageStream) []Tag {
	size := 0
	for i := range streams {
		size += max(len(streams[i].Spec.Tags), len(streams[i].Status.Tags))
	}
	tags := make([]Tag, 0, size)
	s.walk(streams, func(*entry) bool { return true }, func(t Tag) { tags = append(tags, t) })
	slices.SortStableFunc(tags, func(a, b Tag) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Name, b.Name))
	})
	return tags
}

// walk gives visit every verdict on a whole stream, and those on the tags that are wanted.
func (s Source) walk(streams []imagev1.ImageStream, wanted func(*entry) bool, visit func(Tag)) {
	skip, expected := newSkipList(s.Skip), s.expected()
	var table table
	for i := range streams {
		stream := &streams[i]
		_, isExpected := expected[stream.Name]
		if isExpected {
			expected[stream.Name] = true
		}
		if !skip.stream(stream.Name) {
			if (isExpected || len(s.Expect) == 0) && !s.applied(stream) {
				visit(streamVerdict(stream, Pending, "NotApplied", "not updated for this release yet"))
			} else if t, ok := repositoryVerdict(stream); ok {
				visit(t)
			}
		}
		table.judge(stream, skip)
		for j := range table.entries {
			if e := &table.entries[j]; wanted(e) {
				visit(table.tag(e))
			}
		}
	}
	for _, name := range absent(expected) {
		if !skip.stream(name) {
			visit(Tag{Stream: name, State: Pending, Reason: "Absent", Message: "does not exist yet"})
		}
	}
}
