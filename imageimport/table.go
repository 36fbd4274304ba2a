package imageimport

import (
	imagev1 "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"
)

// verdict is a row of the table of verdicts in docs/imports.md.
type verdict uint8

const (
	imported verdict = iota
	importing
	lastAttemptFailed // the spec is newer than the error: an import is under way, or failed the same way
	failed
	skipped
	pushed
	copied
	reference
	unresolvable // an alias that leads to no tag
	unfilled     // an alias that the server did not give its target's image
)

// entry is one tag of a stream. Either of spec and status may be nil.
type entry struct {
	name    string
	spec    *imagev1.TagReference
	status  *imagev1.NamedTagEventList
	verdict verdict
	// origin is, for an alias, the tag at the end of its chain.
	origin *entry
}

// judge returns the stream's tags with their verdicts.
func judge(stream *imagev1.ImageStream, skip skipList) []entry {
	entries, position := join(stream)
	names, targets := namesOf(stream), map[string]string{}
	for i, e := range entries {
		target, isAlias := aliasTarget(stream, e.spec)
		switch {
		case skip.stream(names) || skip.tag(names, e.name):
			entries[i].verdict = skipped
		case isAlias:
			entries[i].verdict, targets[e.name] = unresolvable, target
		default:
			entries[i].verdict = ownVerdict(stream, e)
		}
	}
	for name, end := range chainEnds(targets) {
		if i, exists := position[end]; exists {
			alias := &entries[position[name]]
			alias.verdict, alias.origin = aliasVerdict(*alias, entries[i]), &entries[i]
		}
	}
	return entries
}

// join matches spec and status tags by name, never by position or count, and returns where each
// name is in the result. Of two tags with one name, the first counts.
func join(stream *imagev1.ImageStream) ([]entry, map[string]int) {
	entries, position := make([]entry, 0, len(stream.Spec.Tags)), map[string]int{}
	for i := range stream.Spec.Tags {
		spec := &stream.Spec.Tags[i]
		if _, known := position[spec.Name]; !known {
			position[spec.Name] = len(entries)
			entries = append(entries, entry{name: spec.Name, spec: spec})
		}
	}
	for i := range stream.Status.Tags {
		status := &stream.Status.Tags[i]
		if at, known := position[status.Tag]; !known {
			position[status.Tag] = len(entries)
			entries = append(entries, entry{name: status.Tag, status: status})
		} else if entries[at].status == nil {
			entries[at].status = status
		}
	}
	return entries, position
}

// ownVerdict judges a tag that is neither skipped nor an alias.
func ownVerdict(stream *imagev1.ImageStream, e entry) verdict {
	switch {
	case e.importable():
		return importVerdict(e)
	case e.hasSource() && e.spec.From.Kind == "DockerImage":
		return reference
	case e.hasSource():
		return copied
	case e.failure() != nil && stream.Spec.DockerImageRepository != "":
		return failed
	}
	return pushed
}

// importVerdict holds the spec tag's generation against those of its error and its newest image.
func importVerdict(e entry) verdict {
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

func (e entry) hasSource() bool { return e.spec != nil && e.spec.From != nil }

// importable reports whether OpenShift imports the tag from a source of its own.
func (e entry) importable() bool {
	return e.hasSource() && e.spec.From.Kind == "DockerImage" && !e.spec.Reference
}

func (e entry) usable() bool { return e.status != nil && len(e.status.Items) > 0 }

// failure returns the tag's newest ImportSuccess=False condition, if it has one.
func (e entry) failure() *imagev1.TagEventCondition {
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
func (e entry) needsAttention() bool {
	return e.origin == nil && (e.verdict == importing || e.verdict == lastAttemptFailed || e.verdict == failed)
}
