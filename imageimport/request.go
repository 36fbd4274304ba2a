package imageimport

import (
	"cmp"
	"slices"
	"strings"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"
)

// request asks again for all that failed in the stream and is safe to ask for, and returns when
// the earliest of it failed.
//
// The server copies the source and import policy of whatever it imports into the spec tag of that
// name. So a request repeats a spec tag exactly, or names a tag that is not in the spec.
func request(stream *imagev1.ImageStream, streamTags []streamTag, now time.Time) (imagev1.ImageStreamImportSpec, time.Time) {
	spec, failures := imagev1.ImageStreamImportSpec{Import: true}, []time.Time{now}

	// A repository may hold a tag of any name. Listing the spec tags beside it is no protection:
	// one whose own import fails is left with the repository's source.
	if whole, ok := repositoryState(stream, streamTags); ok && whole.State == Failed && len(stream.Spec.Tags) == 0 {
		spec.Repository = &imagev1.RepositoryImportSpec{From: dockerImage(stream.Spec.DockerImageRepository), ImportPolicy: repositoryPolicy(stream)}
		failures = append(failures, whole.Since)
	}
	for _, e := range streamTags {
		if !e.needsAttention() || e.phase == importing {
			continue
		}
		image, safe := imageRequest(stream, e)
		if !safe {
			continue
		}
		spec.Images = append(spec.Images, image)
		if e.phase == failed { // an older error says nothing of when the last attempt was
			failures = append(failures, e.failure().LastTransitionTime.Time)
		}
	}
	slices.SortFunc(spec.Images, func(a, b imagev1.ImageImportSpec) int { return cmp.Compare(a.To.Name, b.To.Name) })
	return spec, slices.MinFunc(failures, time.Time.Compare)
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
