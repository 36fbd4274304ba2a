package versioning_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	fx "github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

func TestSpellingsOfAnImage(t *testing.T) {
	tests := []struct {
		name, a, b string
		same       bool
	}{
		{"an official image is in Docker Hub's library", "nginx:1.25", "docker.io/library/nginx:1.25", true},
		{"the library is implied after the host too", "docker.io/nginx", "library/nginx:latest", true},
		{"a user's image is on Docker Hub", "bitnami/nginx:1", "docker.io/bitnami/nginx:1", true},
		{"Docker Hub has other host names", "index.docker.io/nginx:1", "registry-1.docker.io/library/nginx:1", true},
		{"a host's case does not matter", "Quay.IO/a/b:1", "quay.io/a/b:1", true},
		{"a user's image is not the official one", "bitnami/nginx:1", "nginx:1", false},
		{"other registries have no library", "quay.io/nginx:1", "quay.io/library/nginx:1", false},
		{"localhost is a host", "localhost/nginx:1", "docker.io/localhost/nginx:1", false},
		{"so is a name with a port", "registry:5000/nginx", "nginx", false},
		{"another tag is another image", "nginx:1.25", "docker.io/library/nginx:1.26", false},
		{"a digest alone is not a tag", "nginx@sha256:aa", "nginx:1", false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			for wanted, running := range map[string]string{tt.a: tt.b, tt.b: tt.a} {
				operand := versioning.Operand{Name: "web", Version: "7", Image: wanted, Generation: 1}
				assert.Equal(t, tt.same, summary(operand.Deployment(fx.Deployment("web", running, 1))) == done)
				assert.Equal(t, tt.same, summary(operand.Pods(fx.Pod("web", running, ""))) == done)
				_, err := versioning.Mapping{"7": wanted}.Resolve(running, "")
				assert.Equal(t, tt.same, err == nil)
			}
		})
	}
}

func TestAWebhookPinsTheTag(t *testing.T) {
	const tag, pinned, earlier = "r.example/web:2", "r.example/web:2@sha256:new", "r.example/web:2@sha256:old"
	wants := func(image string) *operand { return with(func(o *operand) { o.Image = image }) }
	newer := func(p *corev1.Pod) { p.CreationTimestamp.Time = fx.FailedAt }
	checkReports(t, []reportCase{
		{"in the template", wants(tag).Deployment(fx.Deployment("web", pinned, 3), made(3, "Deployment", "b", pinned)...), done, ""},
		{"a pod that was pinned to another digest is old", wants(tag).Deployment(fx.Deployment("web", pinned, 3), pod(earlier, "", nil)), lingering, ""},
		{"another tag is still another image", wants("r.example/web:3").Deployment(fx.Deployment("web", pinned, 3)), notApplied, ""},
		{"a wanted digest must be there", wants(pinned).Deployment(fx.Deployment("web", tag, 3)), notApplied, ""},
		{"in a plain pod", wants(tag).Pods(pod(pinned, "", nil)), done, ""},
		{"whose tag has moved", wants(tag).Pods(pod(earlier, "", nil), pod(pinned, "", both(newer, unready))), lingering, ""},
	})
}
