package imageimport

import (
	"slices"
	"strings"
	"time"

	imagev1 "github.com/openshift/api/image/v1"

	"github.com/steadystate/steadystate/internal/text"
)

// collectTags returns a Tag for each stream that is pending or failed as a whole, and for each tag that is of interest.
func (s Source) collectTags(pairs []streamPair, ofInterest func(streamTag) bool) []Tag {
	var tags []Tag
	skip := newSkipList(s.Skip)
	for _, p := range pairs {
		if p.live == nil {
			if !skip.stream(namesOf(p.wanted)) {
				tags = append(tags, wholeStream(p.wanted, Pending, TagReasonAbsent, "does not exist yet"))
			}
			continue
		}
		streamTags, position := readTags(p.live, skip)
		difference := p.difference(streamTags, position, skip)
		repository, unsettled := repositoryState(p.live, streamTags)
		switch {
		case skip.stream(namesOf(p.live)):
		case difference != "":
			tags = append(tags, wholeStream(p.live, Pending, TagReasonNotApplied, "not updated for this release yet: "+difference))
		case unsettled:
			tags = append(tags, repository)
		}
		for _, e := range streamTags {
			if ofInterest(e) {
				tags = append(tags, s.Retries.withError(describe(p.live, e)))
			}
		}
	}
	return tags
}

func wholeStream(stream *imagev1.ImageStream, state State, reason, message string) Tag {
	return Tag{Namespace: stream.Namespace, Stream: stream.Name, State: state, Reason: reason, Message: text.Redact(message)}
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
	case repositoryPending(stream):
		return wholeStream(stream, Pending, TagReasonImporting, "waiting for the import of its repository"), true
	case err != nil:
		t := wholeStream(stream, Failed, TagReasonRepositoryError, check)
		t.Cause, t.fromRepository = classify("", check, repository), true
		return t, true
	case !slices.ContainsFunc(streamTags, func(e streamTag) bool { return mayComeFrom(repository, e) }):
		t := wholeStream(stream, Failed, TagReasonRepositoryEmpty, "the repository "+repository+" gave no tags; it is empty or could not be listed")
		t.Cause, t.Since, t.fromRepository = CauseUnknown, checked, true
		return t, true
	}
	return Tag{}, false
}

// repositoryPending reports whether OpenShift has yet to import spec.dockerImageRepository.
func repositoryPending(stream *imagev1.ImageStream) bool {
	return stream.Spec.DockerImageRepository != "" && stream.Annotations[imagev1.DockerImageRepositoryCheckAnnotation] == ""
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
	name := repositoryOf(image)
	return name == repository || strings.HasSuffix(name, "/"+repository)
}

// repositoryOf returns an image's name without its tag and digest.
func repositoryOf(image string) string {
	name, _, _ := strings.Cut(image, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		return name[:colon]
	}
	return name
}
