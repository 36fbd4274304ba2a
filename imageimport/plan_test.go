package imageimport_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	imagev1 "github.com/openshift/api/image/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/imageimport"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

func TestRetryAsksForWhatFailed(t *testing.T) {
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
	whole := &imagev1.RepositoryImportSpec{
		From: corev1.ObjectReference{Kind: "DockerImage", Name: "registry.example.com/all"}, ImportPolicy: imagev1.TagImportPolicy{Insecure: true},
	}
	fromRepository := image("a")
	fromRepository.From.Name, fromRepository.ImportPolicy.Insecure = "registry.example.com/all:a", true
	insecure, done := fx.Annotated(imagev1.InsecureRepositoryAnnotation, "true"), checked("2029-01-01T00:00:00Z")
	type spec = imagev1.ImageStreamImportSpec
	tests := []struct {
		name string
		tags []fx.Tag
		want []spec
	}{
		{"every failed tag in one import, and no alias", []fx.Tag{fx.Wants("b", 2), fx.NotFound("b"), fx.Wants("a", 2), fx.NotFound("a"), fx.Alias("c", "a"), fx.Wants("d", 1)},
			[]spec{{Import: true, Images: []imagev1.ImageImportSpec{image("a"), image("b")}}}},
		{"the policies are kept", []fx.Tag{fx.Wants("a", 2), fx.NotFound("a"), policy}, []spec{{Import: true, Images: []imagev1.ImageImportSpec{withPolicy}}}},
		{"a pending tag whose last attempt failed", []fx.Tag{fx.Wants("a", 3), fx.NotFound("a")}, []spec{{Import: true, Images: []imagev1.ImageImportSpec{image("a")}}}},
		{"a failed repository", []fx.Tag{repository, done, insecure}, []spec{{Import: true, Repository: whole}}},
		{"a failed tag of a repository, alone", []fx.Tag{repository, done, insecure, fx.Wants("pin", 2), fx.Has("pin", 2), fx.NotFound("a")},
			[]spec{{Import: true, Images: []imagev1.ImageImportSpec{fromRepository}}}},
		{"the stream's insecure annotation stays out of a spec tag", []fx.Tag{insecure, fx.Wants("a", 2), fx.NotFound("a")},
			[]spec{{Import: true, Images: []imagev1.ImageImportSpec{image("a")}}}},
		{"no repository beside a spec tag, even a skipped one", []fx.Tag{repository, checked("x509: bad"), fx.Wants("skipped", 2)}, nil},
		{"nothing that would give a spec tag a source", []fx.Tag{repository, done, fx.NoSource("a"), fx.NotFound("a")}, nil},
		{"no name that would get the whole request refused", []fx.Tag{repository, done, fx.NotFound(""), fx.NotFound("a+b"), fx.NotFound(".a")}, nil},
		{"nothing for a skipped tag or a leftover error", []fx.Tag{fx.Wants("skipped", 2), fx.NotFound("skipped"), fx.NotFound("old")}, nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			stream := fx.Stream("s", tt.tags...)
			stream.ResourceVersion = "7"
			attempts := imageimport.Attempts{{Namespace: "openshift", Name: "s"}: {Last: fx.FailedAt}}
			var got []spec
			for _, request := range (imageimport.Source{Skip: []string{"s:skipped"}}).Retry(streams{stream, stream}, attempts, fx.FailedAt.Add(time.Hour)).Imports {
				assert.Equal(t, "openshift/s@7", request.Namespace+"/"+request.Name+"@"+request.ResourceVersion)
				got = append(got, request.Spec)
			}
			assert.Empty(t, cmp.Diff(tt.want, got))
		})
	}
}

func TestRetryBacksOffAlthoughTheStreamNeverChanges(t *testing.T) {
	source, broken := imageimport.Source{}, streams{fx.Jenkins(fx.NotFound("2"))}
	now := fx.FailedAt
	plan := source.Retry(broken, nil, now)
	require.Empty(t, plan.Imports)
	var waits []int
	for range 8 {
		waits = append(waits, int(plan.Next.Sub(now).Minutes()))
		require.Empty(t, source.Retry(broken, plan.Attempts, plan.Next.Add(-time.Second)).Imports)
		now = plan.Next
		plan = source.Retry(broken, plan.Attempts, now)
		require.Len(t, plan.Imports, 1)
	}
	assert.Equal(t, []int{1, 2, 4, 8, 16, 30, 30, 30}, waits)
	assert.Len(t, source.Retry(broken, nil, now).Imports, 1, "after a restart an old failure is due at once")
	assert.Equal(t, imageimport.RetryPlan{Attempts: imageimport.Attempts{}}, source.Retry(streams{fx.Jenkins(fx.Has("2", 2))}, plan.Attempts, now))
}

func TestRetryWakesForTheStreamThatIsDueFirst(t *testing.T) {
	broken := func(name string) imagev1.ImageStream { return fx.Stream(name, fx.Wants("1", 2), fx.NotFound("1")) }
	attempts := imageimport.Attempts{
		{Namespace: "openshift", Name: "a"}: {Last: fx.FailedAt, Count: 3},
		{Namespace: "openshift", Name: "b"}: {Last: fx.FailedAt, Count: 1},
		{Namespace: "openshift", Name: "c"}: {Last: fx.FailedAt, Count: 2},
	}
	plan := imageimport.Source{}.Retry(streams{broken("a"), broken("b"), broken("c")}, attempts, fx.FailedAt)
	assert.Equal(t, fx.FailedAt.Add(2*time.Minute), plan.Next)
}
