package main

import (
	"os/exec"
	"strings"
	"testing"

	imagev1 "github.com/openshift/api/image/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/imageimport"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

func TestTheRetryCommandChangesNoSpecTag(t *testing.T) {
	const start = "oc import-image --namespace=openshift "
	insecure := map[string]string{imagev1.InsecureRepositoryAnnotation: "true"}
	tests := []struct {
		name, tag string
		edit      func(*imagev1.ImageStream)
		want      string
	}{
		{"a plain tag needs no flag", "1", func(*imagev1.ImageStream) {}, start + "app:1"},
		{"policies are repeated", "1", func(s *imagev1.ImageStream) {
			s.Spec.Tags[0].ReferencePolicy.Type, s.Spec.Tags[0].ImportPolicy.ImportMode = imagev1.LocalTagReferencePolicy, imagev1.ImportModePreserveOriginal
		}, start + "--reference-policy=local --import-mode=PreserveOriginal app:1"},
		{"the stream's insecure annotation stays out of the tag", "1", func(s *imagev1.ImageStream) { s.Annotations = insecure }, start + "--insecure=false app:1"},
		{"a repository's tag is asked for alone", "2", func(s *imagev1.ImageStream) { s.Spec.DockerImageRepository = "r/app" }, start + "--from=r/app:2 app:2"},
		{"a whole repository is not, beside a pinned tag", "", func(s *imagev1.ImageStream) { s.Spec.DockerImageRepository = "r/app" }, ""},
		{"but is without one", "", func(s *imagev1.ImageStream) { s.Spec = imagev1.ImageStreamSpec{DockerImageRepository: "r/app"} }, start + "--all app"},
		{"a tag without a source has none", "2", func(*imagev1.ImageStream) {}, ""},
		{"nor has a name that oc would read as another", "1", func(s *imagev1.ImageStream) { s.Name = "x/other" }, ""},
		{"nor one that cannot be shown", "1", func(s *imagev1.ImageStream) { s.Namespace = "a\nb" }, ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			stream := fx.Stream("app", fx.Wants("1", 2))
			tt.edit(&stream)
			command, ok := retryCommand(imageimport.Tag{Namespace: stream.Namespace, Stream: stream.Name, Name: tt.tag}, []imagev1.ImageStream{stream})
			assert.Equal(t, tt.want, command)
			assert.Equal(t, tt.want != "", ok)
		})
	}
}

// The answers are those of oc 4.20.2.
func TestThereIsNoRetryCommandForANameThatOcRefuses(t *testing.T) {
	for target, accepted := range map[string]bool{
		"app:1.0_x-Y": true, "app:_1": true, "a__b:1": true, "a--b:1": true, "app:" + strings.Repeat("x", 128): true,
		"eap7.4:1": false, "localhost-app:1": false, "App:1": false, "a___b:1": false, "a_-b:1": false, "app-:1": false, "-a:1": false,
		"app:1.0+build": false, "app:.1": false, "app:" + strings.Repeat("x", 129): false,
	} {
		t.Run(target, func(t *testing.T) {
			name, tag, _ := strings.Cut(target, ":")
			stdout, _, _ := explainWith(document(t, fx.Stream(name, fx.Wants(tag, 2), fx.NotFound(tag))), "--release", "1", "-")
			assert.Equal(t, accepted, strings.Contains(stdout, "oc import-image"), stdout)
			assert.Equal(t, !accepted, strings.Contains(stdout, "oc cannot take the name"), stdout)
		})
	}
}

func TestNoNameChangesTheRetryCommand(t *testing.T) {
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("there is no sh")
	}
	for _, name := range []string{"--all", "-a; echo x", "-$(echo x)", "-`echo x`", "-' 'x", `-"*" ~ # !!`} {
		t.Run(name, func(t *testing.T) {
			stream := fx.Stream("app", fx.NotFound("1"), fx.Annotated(imagev1.DockerImageRepositoryCheckAnnotation, "2029-01-01T00:00:00Z"))
			stream.Namespace, stream.Spec.DockerImageRepository = name, name
			stdout, _, _ := explainWith(document(t, stream), "--release", "1", "-")
			_, command, found := strings.Cut(stdout, "Then retry:\n")
			require.True(t, found, stdout)
			command, _, _ = strings.Cut(command, "\n")

			words, err := exec.CommandContext(t.Context(), shell, "-c", `oc() { printf '%s\n' "$@"; };`+command).Output() //nolint:gosec // the shell is the judge
			require.NoError(t, err)
			assert.Equal(t, "import-image\n--namespace="+name+"\n--from="+name+":1\napp:1\n", string(words))
		})
	}
}
