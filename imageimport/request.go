package imageimport

import (
	"cmp"
	"slices"
	"strings"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// retryable is a failed tag, or a failed repository, that is safe to ask for again.
type retryable struct {
	key tagKey
	// image is what to ask for. A repository's has no To.
	image    imagev1.ImageImportSpec
	failedAt time.Time
}

type failingStream struct {
	stream     *imagev1.ImageStream
	retryables []retryable
}

// failingStreams returns, sorted, the streams that have something to retry. Of two streams with one
// name, the first counts.
func (s Source) failingStreams(streams []imagev1.ImageStream, now time.Time) []failingStream {
	var failing []failingStream
	skip := newSkipList(s.Skip)
	for i := range streams {
		stream := &streams[i]
		if skip.stream(namesOf(stream)) {
			continue
		}
		if found := retryables(stream, readTags(stream, skip), now); len(found) > 0 {
			failing = append(failing, failingStream{stream, found})
		}
	}
	byName := func(a, b failingStream) int {
		return cmp.Or(cmp.Compare(a.stream.Namespace, b.stream.Namespace), cmp.Compare(a.stream.Name, b.stream.Name))
	}
	slices.SortStableFunc(failing, byName)
	return slices.CompactFunc(failing, func(a, b failingStream) bool { return byName(a, b) == 0 })
}

// retryables returns, sorted, all that failed in the stream and is safe to ask for.
//
// The server copies the source and import policy of whatever it imports into the spec tag of that
// name. So a request repeats a spec tag exactly, or names a tag that is not in the spec.
func retryables(stream *imagev1.ImageStream, tags []streamTag, now time.Time) []retryable {
	var found []retryable

	// A repository may hold a tag of any name. Listing the spec tags beside it is no protection:
	// one whose own import fails is left with the repository's source.
	if whole, ok := repositoryState(stream, tags); ok && whole.State == Failed && len(stream.Spec.Tags) == 0 {
		image := imagev1.ImageImportSpec{From: dockerImage(stream.Spec.DockerImageRepository), ImportPolicy: repositoryPolicy(stream)}
		found = append(found, retryable{tagKey{stream.Namespace, stream.Name, ""}, image, whole.Since})
	}
	for _, tag := range tags {
		if !tag.needsAttention() || tag.phase == importing {
			continue
		}
		image, safe := imageRequest(stream, tag)
		if !safe {
			continue
		}
		// A tag that was edited after its error is being imported right now, however old the error is.
		failedAt := now
		if tag.phase == failed {
			failedAt = tag.failure().LastTransitionTime.Time
		}
		found = append(found, retryable{tagKey{stream.Namespace, stream.Name, tag.name}, image, failedAt})
	}
	slices.SortStableFunc(found, func(a, b retryable) int { return cmp.Compare(a.key.name, b.key.name) })
	return found
}

// newImport carries the stream's resourceVersion, so that it fails with a conflict rather than undo
// a newer spec.
func newImport(stream *imagev1.ImageStream, retryables ...retryable) *imagev1.ImageStreamImport {
	request := &imagev1.ImageStreamImport{
		TypeMeta:   metav1.TypeMeta{APIVersion: imagev1.GroupVersion.String(), Kind: "ImageStreamImport"},
		ObjectMeta: metav1.ObjectMeta{Namespace: stream.Namespace, Name: stream.Name, ResourceVersion: stream.ResourceVersion},
		Spec:       imagev1.ImageStreamImportSpec{Import: true},
	}
	for _, r := range retryables {
		if r.image.To == nil {
			request.Spec.Repository = &imagev1.RepositoryImportSpec{From: r.image.From, ImportPolicy: r.image.ImportPolicy}
		} else {
			request.Spec.Images = append(request.Spec.Images, *r.image.DeepCopy())
		}
	}
	return request
}

// imageRequest asks for one tag, and says whether that is safe.
func imageRequest(stream *imagev1.ImageStream, e streamTag) (imagev1.ImageImportSpec, bool) {
	to := &corev1.LocalObjectReference{Name: e.name}
	switch {
	case e.spec == nil: // the repository's: it gets the spec tag that the repository's import would have given it
		from := dockerImage(stream.Spec.DockerImageRepository + ":" + e.name)
		return imagev1.ImageImportSpec{From: from, To: to, ImportPolicy: repositoryPolicy(stream)}, isRegistryTag(e.name)
	case e.spec.From == nil:
		return imagev1.ImageImportSpec{}, false
	}
	return imagev1.ImageImportSpec{From: dockerImage(e.spec.From.Name), To: to, ImportPolicy: e.spec.ImportPolicy, ReferencePolicy: e.spec.ReferencePolicy}, true
}

func dockerImage(name string) corev1.ObjectReference {
	return corev1.ObjectReference{Kind: "DockerImage", Name: name}
}

// repositoryPolicy reads the stream's insecure annotation, which OpenShift applies to the
// repository and never to a spec tag.
func repositoryPolicy(stream *imagev1.ImageStream) imagev1.TagImportPolicy {
	return imagev1.TagImportPolicy{Insecure: stream.Annotations[imagev1.InsecureRepositoryAnnotation] == "true"}
}

// isRegistryTag reports whether a registry can have a tag of this name. A stream allows more,
// and one bad name gets a whole request refused.
func isRegistryTag(name string) bool {
	const word = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return name != "" && len(name) <= 128 && strings.Contains(word, name[:1]) && strings.Trim(name, word+".-") == ""
}
