package imageimport

import (
	"strings"

	imagev1 "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"
)

// phase is where a tag stands. It is finer than [State]: a pushed tag and a copied one are both NotImported.
type phase uint8

const (
	imported phase = iota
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

// streamTag is one tag of a stream. Either of spec and status may be nil.
type streamTag struct {
	name   string
	spec   *imagev1.TagReference
	status *imagev1.NamedTagEventList
	phase  phase
	// origin is, for an alias, the tag at the end of its chain.
	origin *streamTag
}

// readTags returns the stream's tags with their phases, and where each name is among them.
func readTags(stream *imagev1.ImageStream, skip skipList) ([]streamTag, map[string]int) {
	streamTags, position := joinSpecAndStatus(stream)
	names, targets := namesOf(stream), map[string]string{}
	for i, e := range streamTags {
		target, isAlias := aliasTarget(stream, e.spec)
		switch {
		case skip.stream(names) || skip.tag(names, e.name):
			streamTags[i].phase = skipped
		case isAlias:
			streamTags[i].phase, targets[e.name] = unresolvable, target
		default:
			streamTags[i].phase = ownPhase(stream, e)
		}
	}
	for name, end := range chainEnds(targets) {
		if i, exists := position[end]; exists {
			alias := &streamTags[position[name]]
			alias.phase, alias.origin = aliasPhase(*alias, streamTags[i]), &streamTags[i]
		}
	}
	return streamTags, position
}

// joinSpecAndStatus matches spec and status tags by name, never by position or count, and returns where each
// name is in the result. Of two tags with one name, the first counts.
func joinSpecAndStatus(stream *imagev1.ImageStream) ([]streamTag, map[string]int) {
	streamTags, position := make([]streamTag, 0, len(stream.Spec.Tags)), map[string]int{}
	for i := range stream.Spec.Tags {
		spec := &stream.Spec.Tags[i]
		if _, known := position[spec.Name]; !known {
			position[spec.Name] = len(streamTags)
			streamTags = append(streamTags, streamTag{name: spec.Name, spec: spec})
		}
	}
	for i := range stream.Status.Tags {
		status := &stream.Status.Tags[i]
		if at, known := position[status.Tag]; !known {
			position[status.Tag] = len(streamTags)
			streamTags = append(streamTags, streamTag{name: status.Tag, status: status})
		} else if streamTags[at].status == nil {
			streamTags[at].status = status
		}
	}
	return streamTags, position
}

// ownPhase returns the phase of a tag that is neither skipped nor an alias. An error on a tag
// without a source counts only if the stream imports a repository: otherwise it is a leftover.
func ownPhase(stream *imagev1.ImageStream, e streamTag) phase {
	switch {
	case e.importable():
		return importPhase(e)
	case e.hasSource() && e.spec.From.Kind == "DockerImage":
		return reference
	case e.hasSource():
		return copied
	case e.failure() != nil && stream.Spec.DockerImageRepository != "":
		return failed
	}
	return pushed
}

// importPhase compares the spec tag's generation with those of its error and its newest image,
// since the server records neither progress nor success. With the spec at 3, an error at 3 is a
// failure, an image at 3 is imported, and an error at 2 belongs to the source before the last edit.
func importPhase(e streamTag) phase {
	var wanted int64
	if e.spec.Generation != nil {
		wanted = *e.spec.Generation
	}
	failure := e.failure()
	switch {
	case e.hasItsDigest():
		return imported
	case failure != nil && failure.Generation >= wanted:
		return failed
	case e.usable() && e.status.Items[0].Generation >= wanted:
		return imported
	case failure != nil:
		return lastAttemptFailed
	}
	return importing
}

// hasItsDigest reports whether the spec names a digest, and the tag has that image from that repository.
// No later import can give it anything else, so a scheduled one that fails does no harm.
func (e streamTag) hasItsDigest() bool {
	_, digest, pinned := strings.Cut(e.spec.From.Name, "@")
	if !pinned || !e.usable() {
		return false
	}
	newest := e.status.Items[0]
	return newest.Image == digest && inRepository(newest.DockerImageReference, repositoryOf(e.spec.From.Name))
}

func (e streamTag) hasSource() bool { return e.spec != nil && e.spec.From != nil }

// importable reports whether OpenShift imports the tag from a source of its own.
func (e streamTag) importable() bool {
	return e.hasSource() && e.spec.From.Kind == "DockerImage" && !e.spec.Reference
}

func (e streamTag) usable() bool { return e.status != nil && len(e.status.Items) > 0 }

// failure returns the tag's newest ImportSuccess=False condition, if it has one.
func (e streamTag) failure() *imagev1.TagEventCondition {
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
func (e streamTag) needsAttention() bool {
	return e.origin == nil && (e.phase == importing || e.phase == lastAttemptFailed || e.phase == failed)
}
