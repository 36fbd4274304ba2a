package imageimport

import (
	"maps"
	"slices"
	"strings"
	"time"

	imagev1 "github.com/openshift/api/image/v1"

	"github.com/steadystate/steadystate/internal/applied"
)

// collectTags returns a Tag for each stream that is pending or failed as a whole, and for each wanted tag.
func (s Source) collectTags(streams []imagev1.ImageStream, wanted func(streamTag) bool) []Tag {
	var tags []Tag
	skip, expected := newSkipList(s.Skip), s.expected()
	absent := maps.Clone(expected)
	for i := range streams {
		stream := &streams[i]
		names := namesOf(stream)
		delete(absent, names.short)
		delete(absent, names.full)
		streamTags := readTags(stream, skip)
		repository, unsettled := repositoryState(stream, streamTags)
		switch {
		case skip.stream(names):
		case (expected[names.short] || expected[names.full] || len(s.Expect) == 0) && !s.applied(stream):
			tags = append(tags, wholeStream(stream, Pending, TagReasonNotApplied, "not updated for this release yet"))
		case unsettled:
			tags = append(tags, s.Retries.withError(repository))
		}
		for _, e := range streamTags {
			if wanted(e) {
				tags = append(tags, s.Retries.withError(describe(stream, e)))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(absent)) {
		if !skip.stream(parseStreamName(name)) {
			tags = append(tags, Tag{Stream: name, State: Pending, Reason: TagReasonAbsent, Message: "does not exist yet"})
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

func wholeStream(stream *imagev1.ImageStream, state State, reason, message string) Tag {
	return Tag{Namespace: stream.Namespace, Stream: stream.Name, State: state, Reason: reason, Message: message}
}

// repositoryState returns the state of the import of spec.dockerImageRepository, if there is one and it has
// not succeeded. The server stamps the annotation on success and failure alike, and stores no
// error when it cannot list the repository. Very old servers put the error in the annotation.
func repositoryState(stream *imagev1.ImageStream, streamTags []streamTag) (Tag, bool) {
	repository := stream.Spec.DockerImageRepository
	if repository == "" {
		return Tag{}, false
	}
	check := stream.Annotations[imagev1.DockerImageRepositoryCheckAnnotation]
	checked, err := time.Parse(time.RFC3339, check)
	switch {
	case check == "":
		return wholeStream(stream, Pending, TagReasonImporting, "waiting for the import of its repository"), true
	case err != nil:
		t := wholeStream(stream, Failed, TagReasonRepositoryError, check)
		t.Cause = classify("", check, repository)
		return t, true
	case !slices.ContainsFunc(streamTags, func(e streamTag) bool { return mayComeFrom(repository, e) }):
		t := wholeStream(stream, Failed, TagReasonRepositoryEmpty, "the repository "+repository+" gave no tags; it is empty or could not be listed "+
			"(to import it again, remove the annotation "+imagev1.DockerImageRepositoryCheckAnnotation+")")
		t.Cause, t.Since = CauseUnknown, checked
		return t, true
	}
	return Tag{}, false
}

// mayComeFrom reports whether the tag's status may be a trace of the repository's import.
// That import leaves one even on a tag that is pinned elsewhere: an older image in its history.
func mayComeFrom(repository string, e streamTag) bool {
	switch {
	case e.status == nil:
		return false
	case !e.hasSource(), e.failure() != nil && !e.importable():
		return true
	case inRepository(e.spec.From.Name, repository):
		return true
	}
	return slices.ContainsFunc(e.status.Items, func(item imagev1.TagEvent) bool { return inRepository(item.DockerImageReference, repository) })
}

// inRepository allows for a default registry that the server has put before the image's name.
func inRepository(image, repository string) bool {
	name, _, _ := strings.Cut(image, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		name = name[:colon]
	}
	return name == repository || strings.HasSuffix(name, "/"+repository)
}
