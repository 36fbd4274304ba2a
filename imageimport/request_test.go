package imageimport_test

import (
	"maps"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	imagev1 "github.com/openshift/api/image/v1"
	"github.com/stretchr/testify/assert"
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

// requests returns those that a source makes within a minute, if the server refuses each, so that every tag is also asked for alone.
func requests(source imageimport.Source, given streams, now time.Time) (asked []imagev1.ImageStreamImport) {
	for second := range 60 {
		source.Retries = source.SendRetries(given, now.Add(time.Duration(second)*time.Second), func(request *imagev1.ImageStreamImport) error {
			asked = append(asked, *request)
			return apierrors.NewBadRequest("refused")
		})
	}
	return asked
}

func TestNoRetryCanAlterTheSpec(t *testing.T) {
	names, made := []string{"a", "b", "c", "d"}, 0
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			stream := anyStream(t, names)
			source := imageimport.Source{Skip: rapid.SliceOfN(rapid.SampledFrom([]string{"s:a", "s:b"}), 0, 2).Draw(t, "skip")}
			for _, request := range requests(source, streams{stream}, fx.FailedAt.AddDate(1, 0, 0)) {
				made++
				before := specTags(&stream)
				require.Equal(t, before, afterImport(before, request.Spec, names, func(image string) bool { return rapid.Bool().Draw(t, image) }))
			}
		}
	})
	require.Positive(t, made)
}

func TestARetryAsksForWhatFailed(t *testing.T) {
	image := func(tag string) imagev1.ImageImportSpec {
		return imagev1.ImageImportSpec{
			From: corev1.ObjectReference{Kind: "DockerImage", Name: "registry.example.com/s:" + tag}, To: &corev1.LocalObjectReference{Name: tag},
		}
	}
	withPolicy := image("a")
	withPolicy.ImportPolicy = imagev1.TagImportPolicy{Scheduled: true, Insecure: true, ImportMode: imagev1.ImportModePreserveOriginal}
	withPolicy.ReferencePolicy.Type = imagev1.LocalTagReferencePolicy
	policy := func(s *imagev1.ImageStream) {
		s.Spec.Tags[0].ImportPolicy, s.Spec.Tags[0].ReferencePolicy = withPolicy.ImportPolicy, withPolicy.ReferencePolicy
	}
	insecure, done := fx.Annotated(imagev1.InsecureRepositoryAnnotation, "true"), checked("2029-01-01T00:00:00Z")
	type images = []imagev1.ImageImportSpec
	tests := []struct {
		name string
		tags []fx.Tag
		want images
	}{
		{"every failed tag in one import, and no alias", []fx.Tag{fx.Wants("b", 2), fx.NotFound("b"), fx.Wants("a", 2), fx.NotFound("a"), fx.Alias("c", "a"), fx.Wants("d", 1)},
			images{image("a"), image("b")}},
		{"the policies are kept", []fx.Tag{fx.Wants("a", 2), fx.NotFound("a"), policy}, images{withPolicy}},
		{"the stream's insecure annotation stays out", []fx.Tag{insecure, fx.Wants("a", 2), fx.NotFound("a")}, images{image("a")}},
		{"a spec tag beside a repository", []fx.Tag{repository, done, fx.Wants("a", 2), fx.NotFound("a")}, images{image("a")}},
		{"but not while that is pending", []fx.Tag{repository, fx.Wants("a", 2), fx.NotFound("a")}, nil},
		{"no failed repository", []fx.Tag{repository, done}, nil},
		{"no tag of a repository", []fx.Tag{repository, done, fx.NotFound("a"), fx.NoSource("b"), fx.NotFound("b")}, nil},
		{"nothing for a skipped tag or a leftover error", []fx.Tag{fx.Wants("skipped", 2), fx.NotFound("skipped"), fx.NotFound("old")}, nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			stream := fx.Stream("s", tt.tags...)
			stream.ResourceVersion = "7"
			var got images
			source := imageimport.Source{Wanted: streams{stream}, Skip: []string{"s:skipped"}}
			source.SendRetries(streams{stream, stream, fx.Jenkins(fx.NotFound("2"))}, fx.FailedAt.Add(time.Hour), func(request *imagev1.ImageStreamImport) error {
				assert.Equal(t, "openshift/s@7", request.Namespace+"/"+request.Name+"@"+request.ResourceVersion)
				assert.True(t, request.Spec.Import && request.Spec.Repository == nil)
				got = append(got, request.Spec.Images...)
				return nil
			})
			assert.Empty(t, cmp.Diff(tt.want, got))
		})
	}
}
