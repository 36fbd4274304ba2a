package imageimport

import (
	"slices"
	"strings"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
)

// repositoryVerdict judges the import of spec.dockerImageRepository, if there is one and it has
// not succeeded. The server stamps the annotation on success and failure alike, and stores no
// error when it cannot list the repository. Very old servers put the error in the annotation.
func repositoryVerdict(stream *imagev1.ImageStream, entries []entry) (Tag, bool) {
	repository := stream.Spec.DockerImageRepository
	if repository == "" {
		return Tag{}, false
	}
	check := stream.Annotations[imagev1.DockerImageRepositoryCheckAnnotation]
	checked, err := time.Parse(time.RFC3339, check)
	switch {
	case check == "":
		return streamVerdict(stream, Pending, "Importing", "waiting for the import of its repository"), true
	case err != nil:
		t := streamVerdict(stream, Failed, "RepositoryError", check)
		t.Cause = classify("", check, repository)
		return t, true
	case !slices.ContainsFunc(entries, func(e entry) bool { return mayStemFrom(repository, e) }):
		t := streamVerdict(stream, Failed, "RepositoryEmpty", "the repository "+repository+" gave no tags; it is empty or could not be listed "+
			"(to import it again, remove the annotation "+imagev1.DockerImageRepositoryCheckAnnotation+")")
		t.Cause, t.Since = CauseUnknown, checked
		return t, true
	}
	return Tag{}, false
}

// mayStemFrom reports whether the tag's status may be a trace of the repository's import.
// That import leaves one even on a tag that is pinned elsewhere: an older image in its history.
func mayStemFrom(repository string, e entry) bool {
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
