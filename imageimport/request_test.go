package imageimport_test

import (
	"maps"
	"testing"

	imagev1 "github.com/openshift/api/image/v1"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"pgregory.net/rapid"

	"github.com/steadystate/steadystate/imageimport"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

// specTags returns the stream's spec tags by name, less the generation, which every import renews.
func specTags(stream *imagev1.ImageStream) map[string]imagev1.TagReference {
	tags := map[string]imagev1.TagReference{}
	for _, tag := range stream.Spec.Tags {
		tag.Generation = nil
		tags[tag.Name] = tag
	}
	return tags
}

// afterImport models what OpenShift's image API does to the spec tags. The repository has the
// listed tags, and the registry serves the images for which found is true.
func afterImport(before map[string]imagev1.TagReference, request imagev1.ImageStreamImportSpec, listed []string, found func(image string) bool) map[string]imagev1.TagReference {
	after := maps.Clone(before)
	store := func(name, image string, policy imagev1.TagImportPolicy) {
		tag := after[name]
		tag.Name, tag.From, tag.ImportPolicy = name, &corev1.ObjectReference{Kind: "DockerImage", Name: image}, policy
		after[name] = tag
	}
	if whole := request.Repository; whole != nil {
		for _, name := range listed {
			if image := whole.From.Name + ":" + name; found(image) {
				store(name, image, whole.ImportPolicy)
			}
		}
	}
	for _, image := range request.Images {
		if _, exists := after[image.To.Name]; found(image.From.Name) || !exists {
			store(image.To.Name, image.From.Name, image.ImportPolicy)
		}
	}
	return after
}

// anyStream draws a stream whose tags have any kind of source, policy and status.
func anyStream(t *rapid.T, names []string) imagev1.ImageStream {
	generation, nothing := rapid.Int64Range(1, 3), fx.Tag(func(*imagev1.ImageStream) {})
	oneOf := func(label string, tags ...fx.Tag) fx.Tag { return tags[rapid.IntRange(0, len(tags)-1).Draw(t, label)] }
	stream := fx.Stream("s",
		oneOf("repository", repository, nothing),
		oneOf("check", checked("2029-01-01T00:00:00Z"), checked("an error"), nothing),
		oneOf("insecure", fx.Annotated(imagev1.InsecureRepositoryAnnotation, "true"), nothing))
	for _, name := range names {
		oneOf("spec", nothing, fx.Wants(name, generation.Draw(t, "wanted")), fx.NoSource(name),
			fx.Alias(name, rapid.SampledFrom(names).Draw(t, "target")), fx.From(name, "ImageStreamImage", "", "s@sha256:0"))(&stream)
		oneOf("image", nothing, fx.Has(name, generation.Draw(t, "has")))(&stream)
		oneOf("error", fx.Failed(name, generation.Draw(t, "failed"), "NotFound", "gone"), nothing)(&stream)
	}
	for i := range stream.Spec.Tags {
		tag := &stream.Spec.Tags[i]
		tag.Reference = rapid.Bool().Draw(t, "reference")
		tag.ImportPolicy = imagev1.TagImportPolicy{
			Insecure: rapid.Bool().Draw(t, "insecure tag"), Scheduled: rapid.Bool().Draw(t, "scheduled"),
			ImportMode: rapid.SampledFrom([]imagev1.ImportModeType{imagev1.ImportModeLegacy, imagev1.ImportModePreserveOriginal}).Draw(t, "mode"),
		}
	}
	return stream
}

func TestNoRetryCanAlterASpecTag(t *testing.T) {
	names, requests := []string{"a", "b", "c", "d"}, 0
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			stream := anyStream(t, names)
			source := imageimport.Source{Skip: rapid.SliceOfN(rapid.SampledFrom([]string{"s:a", "s:b"}), 0, 2).Draw(t, "skip")}
			now := fx.FailedAt.AddDate(1, 0, 0)
			asked := source.Retry(streams{stream}, nil, now).Imports
			source.SendRetries(streams{stream}, now, func(request *imagev1.ImageStreamImport) error {
				asked = append(asked, *request)
				return apierrors.NewBadRequest("refused, so that each tag is also asked for alone")
			})
			for _, request := range asked {
				requests++
				before := specTags(&stream)
				after := afterImport(before, request.Spec, names, func(image string) bool { return rapid.Bool().Draw(t, image) })
				for name, tag := range before {
					require.Equal(t, tag, after[name])
				}
			}
		}
	})
	require.Positive(t, requests)
}
