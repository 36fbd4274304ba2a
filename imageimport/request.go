package imageimport

import (
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// retryable is a spec tag whose import has failed.
type retryable struct {
	stream   *imagev1.ImageStream
	spec     *imagev1.TagReference
	failedAt time.Time
}

// tagKey names a tag.
type tagKey struct{ namespace, stream, name string }

func (r retryable) key() tagKey { return tagKey{r.stream.Namespace, r.stream.Name, r.spec.Name} }

// retryables returns the tags that are safe to ask for again.
//
// The server copies whatever it is asked to import into the spec. So a request only ever repeats a spec
// tag. Each request also marks the stream's repository as imported, so none is made while that is pending.
func (s Source) retryables(streams []imagev1.ImageStream, now time.Time) map[tagKey]retryable {
	found := map[tagKey]retryable{}
	skip := newSkipList(s.Skip)
	for _, p := range s.pair(streams) {
		if p.live == nil || repositoryPending(p.live) {
			continue
		}
		tags, _ := readTags(p.live, skip)
		for _, tag := range tags {
			if !tag.needsAttention() || tag.phase == importing || !tag.importable() {
				continue
			}
			// A tag that was edited after its error is being imported right now, however old the error is.
			r := retryable{p.live, tag.spec, now}
			if tag.phase == failed {
				r.failedAt = tag.failure().LastTransitionTime.Time
			}
			found[r.key()] = r
		}
	}
	return found
}

// newImport asks for tags of one stream, exactly as its spec has them. It carries the stream's
// resourceVersion, so that it fails with a conflict rather than undo a newer spec.
func newImport(tags []retryable) *imagev1.ImageStreamImport {
	stream := tags[0].stream
	request := &imagev1.ImageStreamImport{
		TypeMeta:   metav1.TypeMeta{APIVersion: imagev1.GroupVersion.String(), Kind: "ImageStreamImport"},
		ObjectMeta: metav1.ObjectMeta{Namespace: stream.Namespace, Name: stream.Name, ResourceVersion: stream.ResourceVersion},
		Spec:       imagev1.ImageStreamImportSpec{Import: true},
	}
	for _, tag := range tags {
		request.Spec.Images = append(request.Spec.Images, imagev1.ImageImportSpec{
			From: corev1.ObjectReference{Kind: "DockerImage", Name: tag.spec.From.Name}, To: &corev1.LocalObjectReference{Name: tag.spec.Name},
			ImportPolicy: tag.spec.ImportPolicy, ReferencePolicy: tag.spec.ReferencePolicy,
		})
	}
	return request
}
