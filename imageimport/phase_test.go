package imageimport_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	imagev1 "github.com/openshift/api/image/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/imageimport"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

type streams = []imagev1.ImageStream

// summary writes each verdict as name=State, with +image if usable and !Cause if it has an error.
func summary(tags []imageimport.Tag) string {
	var parts []string
	for _, t := range tags {
		part := t.Name + "=" + string(t.State)
		if t.Usable {
			part += "+image"
		}
		if t.Cause != "" {
			part += "!" + string(t.Cause)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func repository(s *imagev1.ImageStream) {
	s.Spec.DockerImageRepository = "registry.example.com/all"
}

func checked(value string) fx.Tag {
	return fx.Annotated(imagev1.DockerImageRepositoryCheckAnnotation, value)
}

func TestTruthTable(t *testing.T) {
	fail := func(tag string, generation int64) fx.Tag { return fx.Failed(tag, generation, "NotFound", "gone") }
	noGeneration := fx.From("a", "DockerImage", "", "registry.example.com/a")
	noSource := fx.NoSource("a")
	olderImage := func(pullSpec string) fx.Tag {
		return func(s *imagev1.ImageStream) {
			s.Status.Tags[0].Items = append(s.Status.Tags[0].Items, imagev1.TagEvent{DockerImageReference: pullSpec})
		}
	}
	sameImage := func(s *imagev1.ImageStream) { s.Status.Tags[1].Items[0].Image = s.Status.Tags[0].Items[0].Image }
	reference := func(s *imagev1.ImageStream) { s.Spec.Tags[0].Reference = true }
	succeeded := func(s *imagev1.ImageStream) { s.Status.Tags[0].Conditions[0].Status = "True" }
	pinned := func(repository string, digest int) fx.Tag {
		return fx.From("a", "DockerImage", "", fmt.Sprintf("%s@sha256:%064x", repository, digest))
	}
	done := checked("2029-01-01T00:00:00Z")
	type tags = []fx.Tag
	tests := []struct {
		name string
		tags tags
		want string
	}{
		{"row 1: failed with no image", tags{fx.Wants("a", 2), fail("a", 2)}, "a=Failed!NotFound"},
		{"row 1: no generations at all", tags{noGeneration, fail("a", 0)}, "a=Failed!NotFound"},
		{"row 1: of several errors the newest counts", tags{fx.Wants("a", 3), fail("a", 1), fx.Failed("a", 3, "Unauthorized", "no"), fail("a", 2)}, "a=Failed!Unauthorized"},
		{"row 2: failed with an older image", tags{fx.Wants("a", 3), fx.Has("a", 2), fail("a", 3)}, "a=Failed+image!NotFound"},
		{"row 2: an image's raised generation does not end the failure", tags{fx.Wants("a", 3), fx.Has("a", 9), fail("a", 3)}, "a=Failed+image!NotFound"},
		{"row 3: imported", tags{fx.Wants("a", 2), fx.Has("a", 2)}, "a=Imported+image"},
		{"row 3: the status may be ahead", tags{fx.Wants("a", 1), fx.Has("a", 2)}, "a=Imported+image"},
		{"row 3: an error older than the spec", tags{fx.Wants("a", 3), fx.Has("a", 3), fail("a", 2)}, "a=Imported+image"},
		{"row 3: no spec generation", tags{noGeneration, fx.Has("a", 0)}, "a=Imported+image"},
		{"row 3: only False is a failure", tags{fx.Wants("a", 2), fx.Has("a", 2), fail("a", 2), succeeded}, "a=Imported+image"},
		{"a digest that is there stays imported when a refresh fails", tags{pinned("registry.example.com/s", 2), fx.Has("a", 2), fail("a", 9)}, "a=Imported+image"},
		{"not another digest", tags{pinned("registry.example.com/s", 3), fx.Has("a", 2), fail("a", 9)}, "a=Failed+image!NotFound"},
		{"nor one from another repository", tags{pinned("mirror.example.com/s", 2), fx.Has("a", 2), fail("a", 9)}, "a=Failed+image!NotFound"},
		{"row 4: the last attempt failed", tags{fx.Wants("a", 3), fail("a", 2)}, "a=Pending!NotFound"},
		{"row 5: pending with an older image", tags{fx.Wants("a", 3), fx.Has("a", 2), fx.Has("a", 9)}, "a=Pending+image"},
		{"row 6: pending", tags{fx.Wants("a", 1)}, "a=Pending"},
		{"row 6: no spec generation", tags{noGeneration}, "a=Pending"},
		{"row 7: an alias of a failure has no status entry", tags{fx.Wants("a", 2), fail("a", 2), fx.Alias("b", "a")}, "a=Failed!NotFound b=Failed!NotFound"},
		{"row 7: a chain in every spelling", tags{fx.Alias("c", "s:b"), fx.From("b", "ImageStreamTag", "openshift", "a"), fx.Wants("a", 1), fx.Alias("d", "c")},
			"a=Pending b=Pending c=Pending d=Pending"},
		{"row 7: an alias with its target's image", tags{fx.Wants("a", 3), fx.Has("a", 3), fx.Alias("b", "a"), fx.Has("b", 2), sameImage}, "a=Imported+image b=Imported+image"},
		{"row 7: an alias that got no image", tags{fx.Wants("a", 2), fx.Has("a", 2), fx.Alias("b", "a")}, "a=Imported+image b=NotImported"},
		{"row 7: an alias that missed the new image", tags{fx.Wants("a", 3), fx.Has("a", 3), fx.Alias("b", "a"), fx.Has("b", 2)}, "a=Imported+image b=NotImported+image"},
		{"row 8: an alias of a pushed tag", tags{fx.Alias("b", "a"), fx.Has("a", 1)}, "a=NotImported+image b=NotImported"},
		{"row 9: a cycle, and an alias into it", tags{fx.Alias("c", "a"), fx.Alias("a", "b"), fx.Alias("b", "a"), fx.Alias("d", "b")},
			"a=NotImported b=NotImported c=NotImported d=NotImported"},
		{"row 9: itself, and nothing", tags{fx.Alias("a", "a"), fx.Alias("b", "missing")}, "a=NotImported b=NotImported"},
		{"row 10: copies never wait", tags{fx.Wants("a", 1), fx.Alias("b", "other:a"), fx.From("c", "ImageStreamTag", "other", "a"), fx.From("d", "ImageStreamImage", "", "a")},
			"a=Pending b=NotImported c=NotImported d=NotImported"},
		{"row 11: a reference", tags{fx.Wants("a", 2), reference}, "a=NotImported"},
		{"row 12: no source", tags{noSource}, "a=NotImported"},
		{"row 13: only in the status", tags{fx.Has("a", 1)}, "a=NotImported+image"},
		{"row 14: a leftover error", tags{fail("a", 1)}, "a=NotImported!NotFound"},
		{"row 14: an alias's own leftover error", tags{fx.Wants("a", 2), fx.Has("a", 2), fx.Alias("b", "a"), fx.Has("b", 2), fail("b", 9)}, "a=Imported+image b=Imported+image!NotFound"},
		{"row 14: real under a repository import", tags{repository, done, noSource, fail("a", 1), fail("b", 9)}, "a=Failed!NotFound b=Failed!NotFound"},
		{"row 14: not if the tag has a source of its own", tags{repository, done, fx.Wants("a", 2), reference, fail("a", 2)}, "a=NotImported!NotFound"},
		{"a repository not checked yet", tags{repository}, "=Pending"},
		{"a repository with an error for a time", tags{repository, checked("x509: bad")}, "=Failed!TLS"},
		{"a repository that gave nothing", tags{repository, done}, "=Failed!Unknown"},
		{"a repository that gave tags", tags{repository, done, fx.Has("a", 1)}, "a=NotImported+image"},
		{"a repository that gave nothing, beside a tag from elsewhere", tags{repository, done, fx.Wants("a", 2), fx.Has("a", 2), olderImage("registry.example.com/all-in-one:a")},
			"=Failed!Unknown a=Imported+image"},
		{"a repository whose only tag is pinned elsewhere", tags{repository, done, fx.Wants("a", 2), fx.Has("a", 2), olderImage("registry.example.com/all@sha256:0")}, "a=Imported+image"},
		{"a repository whose tag the server added to the spec", tags{repository, done, fx.From("a", "DockerImage", "", "registry.example.com/all:a"), fx.Has("a", 2)}, "a=Imported+image"},
		{"no tags and no repository", tags{checked("an old error")}, ""},
		{"of two tags with one name the first counts", tags{fx.Wants("a", 2), fx.Wants("a", 9), fx.Has("a", 2)}, "a=Imported+image"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			stream := fx.Stream("s", tt.tags...)
			assert.Empty(t, cmp.Diff(tt.want, summary(imageimport.Source{}.Tags(streams{stream}))))
		})
	}
}

func TestCauses(t *testing.T) {
	const lacks, timesOut = `dockerimage.image.openshift.io "m/a:1" not found`, `r/a:1: Get "https://r/v2/": dial tcp 192.0.2.1:443: i/o timeout`
	mirrored := func(errs ...string) string { return "Internal error occurred: [" + strings.Join(errs, ", ") + "]" }
	tests := []struct {
		reason, message string
		want            imageimport.Cause
	}{
		{"NotFound", "", imageimport.CauseNotFound},
		{"Unauthorized", "you may not have access to the container image", imageimport.CauseUnauthorized},
		{"InternalError", "Internal error occurred: unknown: Not Found", imageimport.CauseNotFound},
		{"InternalError", "Get https://r/v2/: unauthorized: Please login to the registry", imageimport.CauseUnauthorized},
		{"InternalError", "toomanyrequests: You have reached your pull rate limit", imageimport.CauseRateLimited},
		{"InternalError", "x509: certificate signed by unknown authority", imageimport.CauseTLS},
		{"InternalError", "tls: failed to verify certificate: x509: certificate has expired", imageimport.CauseTLS},
		{"InternalError", `Get "https://r/v2/": remote error: tls: certificate required`, imageimport.CauseClientCertificate},
		{"InternalError", "remote error: tls: bad certificate", imageimport.CauseClientCertificate},
		{"InternalError", "remote error: bad certificate", imageimport.CauseClientCertificate},
		{"InternalError", "remote error: tls: unknown certificate authority", imageimport.CauseClientCertificate},
		{"InternalError", "remote error: tls: alert(116)", imageimport.CauseClientCertificate},
		{"InternalError", "400 No required SSL certificate was sent", imageimport.CauseClientCertificate},
		{"InternalError", "remote error: tls: protocol version not supported", imageimport.CauseRegistryError},
		{"BadRequest", "registry r is HTTP only and requires the insecure flag", imageimport.CausePlainHTTP},
		{"InternalError", "tls: first record does not look like a TLS handshake", imageimport.CausePlainHTTP},
		{"InternalError", "http: server gave HTTP response to HTTPS client", imageimport.CausePlainHTTP},
		{"InternalError", `Get "https://r/v2/": Proxy Authentication Required`, imageimport.CauseProxy},
		{"InternalError", `Get "https://r/v2/": Forbidden`, imageimport.CauseProxy},
		{"InternalError", "proxyconnect tcp: tls: first record does not look like a TLS handshake", imageimport.CauseProxy},
		{"InternalError", "proxyconnect tcp: dial tcp: connection refused", imageimport.CauseProxy},
		{"Forbidden", "forbidden: registry r blocked", imageimport.CauseBlocked},
		{"Forbidden", `registry "r" not allowed by whitelist`, imageimport.CauseBlocked},
		{"Forbidden", "exceeded quota: images", imageimport.CauseQuota},
		{"Forbidden", "requested usage of openshift.io/images exceeds the maximum limit per openshift.io/ImageStream", imageimport.CauseQuota},
		{"Invalid", "from.name: invalid name: invalid reference format", imageimport.CauseInvalidName},
		{"InternalError", "r/a: manifest invalid", imageimport.CauseInvalidImage},
		{"InternalError", "r/a: denied", imageimport.CauseUnauthorized},
		{"InternalError", "r/a: Tag a was deleted or has expired", imageimport.CauseNotFound},
		{"InternalError", "received unexpected HTTP status: 500 Internal Server Error", imageimport.CauseRegistryError},
		{"InternalError", "net/http: TLS handshake timeout", imageimport.CauseUnreachable},
		{"InternalError", "received unexpected HTTP status: 503 Service Unavailable", imageimport.CauseUnreachable},
		{"InternalError", "request canceled (Client.Timeout exceeded while awaiting headers)", imageimport.CauseUnreachable},
		{"InternalError", mirrored(lacks, timesOut), imageimport.CauseNotFound},
		{"InternalError", mirrored(lacks, lacks, "forbidden: registry r blocked"), imageimport.CauseNotFound},
		{"InternalError", mirrored(lacks, `r/a:1: Get "https://r/v2/": Forbidden`), imageimport.CauseNotFound},
		{"InternalError", mirrored(timesOut, lacks), imageimport.CauseUnreachable},
		{"InternalError", mirrored(lacks, `you may not have access to the container image "r/a:1"`), imageimport.CauseUnauthorized},
		{"InternalError", mirrored(lacks, "m/a:1: x509: certificate signed by unknown authority", timesOut), imageimport.CauseTLS},
		{"InternalError", "r/a:1: unknown blob", imageimport.CauseInvalidImage},
		{"InternalError", "r/a:1: error parsing HTTP 403 response body: unexpected end of JSON input", imageimport.CauseRegistryError},
		{"InternalError", "r/a:1: error parsing HTTP 404 response body: invalid character 'p' after top-level value", imageimport.CauseNotFound},
		{"InternalError", "r/a:1: error parsing HTTP 429 response body: unexpected end of JSON input", imageimport.CauseRateLimited},
		{"InternalError", `r/a:1: endpoint "https://r" does not support v2 API`, imageimport.CauseInvalidName},
		{"InternalError", "unable to parse docker reference r/A: repository name must be lowercase", imageimport.CauseInvalidName},
		{"InternalError", "registry.example.com/x509:1 not found", imageimport.CauseNotFound},
		{"InternalError", "Internal error occurred", imageimport.CauseUnknown},
		{"", "", imageimport.CauseUnknown},
	}
	for _, tt := range tests {
		t.Run(tt.reason+" "+tt.message, func(t *testing.T) {
			given := streams{fx.Stream("x509", fx.Wants("1", 1), fx.Failed("1", 1, tt.reason, tt.message))}
			assert.Equal(t, tt.want, imageimport.Source{}.Tags(given)[0].Cause)
			findings := imageimport.Source{OnFailure: imageimport.Degrade}.Report(given).Findings
			require.Len(t, findings, 1)
			assert.Contains(t, findings[0].Message, tt.message)
			assert.Contains(t, findings[0].Message, tt.want.Remedy())
			assert.Equal(t, tt.want == imageimport.CauseUnknown, tt.want.Remedy() == imageimport.CauseUnknown.Remedy(), "a known cause has a remedy of its own")
		})
	}
}

func TestAnUnknownCausePromisesNoRetry(t *testing.T) {
	assert.NotRegexp(t, "retry|again", imageimport.CauseUnknown.Remedy())
}

// chain is one stream whose n tags are a single alias chain, far end first, to a failed tag.
func chain(n int) streams {
	stream := fx.Stream("chain")
	for i := n - 1; i > 0; i-- {
		fx.Alias(strconv.Itoa(i), strconv.Itoa(i-1))(&stream)
	}
	fx.Wants("0", 2)(&stream)
	fx.NotFound("0")(&stream)
	return streams{stream}
}

func TestALongChainNamesItsFailureOnce(t *testing.T) {
	source, given := imageimport.Source{OnFailure: imageimport.Degrade}, chain(30000)
	assert.Len(t, source.Report(given).Findings, 1)
	tags := source.Tags(given)
	require.Len(t, tags, 30000)
	assert.Equal(t, -1, slices.IndexFunc(tags[1:], func(t imageimport.Tag) bool { return t.State != imageimport.Failed || t.AliasOf != "0" }))
}

func BenchmarkScale(b *testing.B) {
	for _, shape := range []string{"samples", "chain"} {
		for _, n := range []int{300, 3000, 30000} {
			given := chain(n)
			if shape == "samples" {
				given = fx.Samples(n / 6)
			}
			for _, call := range []struct {
				name string
				run  func()
			}{{"Report", func() { imageimport.Source{Wanted: given}.Report(given) }}, {"Tags", func() { imageimport.Source{}.Tags(given) }}} {
				b.Run(fmt.Sprintf("%s/%s/%d/impl=steadystate", call.name, shape, n), func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						call.run()
					}
					b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/tag")
				})
			}
		}
	}
}

func FuzzTags(f *testing.F) {
	for _, seed := range (streams{fx.Jenkins(fx.NotFound("2")), chain(60)[0], fx.Stream("s", repository, fx.Alias("a", "a"), fx.NotFound("b"))}) {
		encoded, err := json.Marshal(seed)
		require.NoError(f, err)
		f.Add(encoded, "jenkins:1")
	}
	f.Fuzz(func(t *testing.T, encoded []byte, skip string) {
		given := make(streams, 1)
		if json.Unmarshal(encoded, &given[0]) != nil {
			return
		}
		before, source := given[0].DeepCopy(), imageimport.Source{Wanted: streams{*given[0].DeepCopy()}, Skip: []string{skip}}
		unsettled := slices.ContainsFunc(source.Tags(given), func(t imageimport.Tag) bool {
			return t.State == imageimport.Pending || t.State == imageimport.Failed
		})
		require.Equal(t, unsettled, source.Report(given).HoldsVersion())
		require.True(t, unsettled || len(requests(source, given, fx.FailedAt.AddDate(1, 0, 0))) == 0)
		require.Equal(t, *before, given[0])
	})
}

func TestTagsThatNeedNoImport(t *testing.T) {
	pushedLater := func(s *imagev1.ImageStream) {
		s.Status.Tags = append(s.Status.Tags, imagev1.NamedTagEventList{Tag: "x", Items: []imagev1.TagEvent{{Image: "sha256:other", Generation: 2}}})
	}
	asReference := func(s *imagev1.ImageStream) { s.Spec.Tags[len(s.Spec.Tags)-1].Reference = true }
	for name, test := range map[string]struct {
		tags []fx.Tag
		want string
	}{
		"an alias whose image is newer than its origin's": {[]fx.Tag{fx.Wants("1", 1), fx.Has("1", 1), fx.Alias("x", "1"), pushedLater}, "Imported "},
		"a reference": {[]fx.Tag{fx.Wants("x", 1), asReference}, "NotImported Reference"},
		"a copy":      {[]fx.Tag{fx.From("x", "ImageStreamImage", "", "other@sha256:1")}, "NotImported Copied"},
	} {
		tags := imageimport.Source{}.Tags([]imagev1.ImageStream{fx.Stream("s", test.tags...)})
		x := tags[slices.IndexFunc(tags, func(tag imageimport.Tag) bool { return tag.Name == "x" })]
		assert.Equal(t, test.want, fmt.Sprint(x.State, " ", x.Reason), name)
	}
}
