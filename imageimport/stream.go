package imageimport

import (
	"slices"
	"time"

	imagev1 "github.com/openshift/api/image/v1"

	"github.com/steadystate/steadystate/internal/applied"
)

// expected returns the streams that must exist, each marked as not seen yet.
func (s Source) expected() map[string]bool {
	if len(s.Expect)+len(s.Generations) == 0 {
		return nil
	}
	names := make(map[string]bool, len(s.Expect))
	for _, name := range s.Expect {
		names[name] = false
	}
	for name := range s.Generations {
		names[name] = false
	}
	return names
}

func absent(expected map[string]bool) []string {
	var names []string
	for name, seen := range expected {
		if !seen {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s Source) applied(stream *imagev1.ImageStream) bool {
	return stream.Generation >= s.Generations[stream.Name] && applied.Annotated(stream.Annotations, s.Annotations)
}

func streamVerdict(stream *imagev1.ImageStream, state State, reason, message string) Tag {
	return Tag{Namespace: stream.Namespace, Stream: stream.Name, State: state, Reason: reason, Message: message}
}

// repositoryVerdict judges a whole-repository import, if there is one and it has not succeeded.
// The server stamps the annotation on success and failure alike, and stores no error when it
// cannot list the repository. Very old servers put the error in the annotation.
func repositoryVerdict(stream *imagev1.ImageStream) (Tag, bool) {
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
	case len(stream.Status.Tags) == 0:
		t := streamVerdict(stream, Failed, "RepositoryEmpty", "the repository "+repository+" gave no tags; it is empty or could not be listed")
		t.Cause, t.Since = CauseUnknown, checked
		return t, true
	}
	return Tag{}, false
}
