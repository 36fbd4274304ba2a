package imageimport

import (
	"cmp"

	imagev1 "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"
)

// verdict is a row of the truth table in docs/imports.md.
type verdict uint8

const (
	undecided verdict = iota // an alias that has not been followed yet
	following                // an alias on the chain being followed
	imported
	importing
	lastAttemptFailed // the spec is newer than the error: a retry is under way, or failed the same way
	failed
	skipped
	pushed
	copied
	reference
	unresolvable
)

// table joins the spec and status tags of one stream. It is reused from stream to stream.
type table struct {
	stream  *imagev1.ImageStream
	entries []entry
	// index is used for large streams only: for a few tags, a scan is faster.
	index map[string]int
}

// scanLimit counts spec and status tags together.
const scanLimit = 48

// entry is one tag. Either of spec and status may be nil.
type entry struct {
	name    string
	spec    *imagev1.TagReference
	status  *imagev1.NamedTagEventList
	verdict verdict
	// origin is, for an alias, the tag whose verdict it shares.
	origin *entry
}

// judge fills the table with the stream's tags and their verdicts.
func (t *table) judge(stream *imagev1.ImageStream, skip skipList) {
	t.join(stream)
	skipStream := skip.stream(stream.Name)
	for i := range t.entries {
		if e := &t.entries[i]; skipStream || skip.tag(stream.Name, e.name) {
			e.verdict = skipped
		} else {
			e.verdict = t.ownVerdict(e)
		}
	}
	for i := range t.entries {
		if t.entries[i].verdict == undecided {
			t.followAlias(&t.entries[i])
		}
	}
}

// join matches tags by name, never by position or count. Of two with one name, the first counts.
func (t *table) join(stream *imagev1.ImageStream) {
	t.stream, t.entries, t.index = stream, t.entries[:0], nil
	size := len(stream.Spec.Tags) + len(stream.Status.Tags)
	if size > cap(t.entries) {
		t.entries = make([]entry, 0, max(size, scanLimit))
	}
	if size > scanLimit {
		t.index = make(map[string]int, max(len(stream.Spec.Tags), len(stream.Status.Tags)))
	}
	for i := range stream.Spec.Tags {
		if spec := &stream.Spec.Tags[i]; t.find(spec.Name) == nil {
			t.add(entry{name: spec.Name, spec: spec})
		}
	}
	for i := range stream.Status.Tags {
		status := &stream.Status.Tags[i]
		if e := t.find(status.Tag); e == nil {
			t.add(entry{name: status.Tag, status: status})
		} else if e.status == nil {
			e.status = status
		}
	}
}

func (t *table) add(e entry) {
	if t.index != nil {
		t.index[e.name] = len(t.entries)
	}
	t.entries = append(t.entries, e)
}

func (t *table) find(name string) *entry {
	if t.index != nil {
		if i, ok := t.index[name]; ok {
			return &t.entries[i]
		}
		return nil
	}
	for i := range t.entries {
		if t.entries[i].name == name {
			return &t.entries[i]
		}
	}
	return nil
}

// ownVerdict judges a tag by itself. A local alias stays undecided.
func (t *table) ownVerdict(e *entry) verdict {
	switch {
	case e.spec == nil || e.spec.From == nil:
		if e.failure() != nil && t.stream.Spec.DockerImageRepository != "" {
			return failed
		}
		return pushed
	case e.spec.From.Kind != "DockerImage":
		if _, local := aliasTarget(t.stream, e.spec.From); local {
			return undecided
		}
		return copied
	case e.spec.Reference:
		return reference
	}

	var wanted int64
	if e.spec.Generation != nil {
		wanted = *e.spec.Generation
	}
	failure := e.failure()
	switch {
	case failure != nil && failure.Generation >= wanted:
		return failed
	case e.usable() && e.status.Items[0].Generation >= wanted:
		return imported
	case failure != nil:
		return lastAttemptFailed
	}
	return importing
}

func (e *entry) usable() bool { return e.status != nil && len(e.status.Items) > 0 }

// failure returns the tag's newest ImportSuccess=False condition, if it has one.
func (e *entry) failure() *imagev1.TagEventCondition {
	if e.status == nil {
		return nil
	}
	var newest *imagev1.TagEventCondition
	for i := range e.status.Conditions {
		c := &e.status.Conditions[i]
		if c.Type == imagev1.ImportSuccess && c.Status == corev1.ConditionFalse && (newest == nil || c.Generation > newest.Generation) {
			newest = c
		}
	}
	return newest
}

// needsAttention reports whether the tag is pending or failed in its own right, not as an alias.
func (e *entry) needsAttention() bool {
	return e.origin == nil && (e.verdict == importing || e.verdict == lastAttemptFailed || e.verdict == failed)
}

// tag puts an entry's verdict into words.
func (t *table) tag(e *entry) Tag {
	tag := Tag{Namespace: t.stream.Namespace, Stream: t.stream.Name, Name: e.name, Usable: e.usable()}
	tag.State, tag.Reason, tag.Message = e.verdict.explain()
	origin := e
	if e.origin != nil {
		origin, tag.AliasOf = e.origin, e.origin.name
	}

	failure, prefix := e.failure(), "a leftover error, which nothing retries: "
	switch {
	case e.verdict == failed:
		failure, prefix = origin.failure(), ""
	case e.verdict == lastAttemptFailed:
		failure, prefix = origin.failure(), "waiting for the import; the last attempt failed: "
	case failure == nil, e.verdict == skipped, e.verdict == imported && e.origin == nil:
		return tag
	}
	image := ""
	if origin.spec != nil && origin.spec.From != nil {
		image = origin.spec.From.Name
	}
	tag.Reason, tag.Message = failure.Reason, prefix+cmp.Or(failure.Message, "no error text")
	tag.Cause, tag.Since = classify(failure.Reason, failure.Message, image), failure.LastTransitionTime.UTC()
	return tag
}

func (v verdict) explain() (state State, reason, message string) {
	switch v {
	case imported:
		return Imported, "", ""
	case importing, lastAttemptFailed:
		return Pending, "Importing", "waiting for the import"
	case failed:
		return Failed, "", ""
	case skipped:
		return Skipped, "Skipped", "on the skip list"
	case pushed:
		return NotImported, "NoSource", "has no source to import from; it is filled by a push or a repository import"
	case copied:
		return NotImported, "Copied", "copied once from another stream or image"
	case reference:
		return NotImported, "Reference", "refers to an image that is never checked"
	default:
		return NotImported, "Unresolvable", "an alias that leads to no tag, or in a circle"
	}
}
