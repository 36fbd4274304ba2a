package versioning_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
	fx "github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

// These are the snippets of docs/versions.md and README.md.

// applied is what the server returned for your apply, and cached is what your informer has.
func reportWeb(release, image string, applied, cached *appsv1.Deployment, pods []corev1.Pod) conditions.Report {
	web := versioning.Operand{Name: "web", Version: release, Image: image, Generation: applied.Generation}
	return web.Deployment(cached, pods...)
}

func runningVersion(mapping *corev1.ConfigMap, image, wanted string) (string, error) {
	return versioning.Mapping(mapping.Data).Resolve(image, wanted)
}

func reportMapped(mapping *corev1.ConfigMap, image, wanted string, d *appsv1.Deployment) conditions.Report {
	version, err := versioning.Mapping(mapping.Data).Resolve(image, wanted)
	web := versioning.Operand{Name: "web", Version: version, Image: image}
	if err != nil {
		return web.Failed(err)
	}
	return web.Deployment(d)
}

func TestTheManualsSnippets(t *testing.T) {
	cached := fx.Deployment("web", image, 3)
	assert.Equal(t, done, summary(reportWeb("7", image, cached, cached, nil)))
	assert.True(t, reportWeb("7", image, edited(cached.DeepCopy(), func(d *dep) { d.Generation++ }), cached, nil).HoldsVersion())

	mapping := &corev1.ConfigMap{Data: map[string]string{"6": image, "7": image}}
	version, err := runningVersion(mapping, image, "7")
	require.NoError(t, err)
	assert.Equal(t, "7", version)
	assert.Equal(t, done, summary(reportMapped(mapping, image, "7", cached)))
	assert.Equal(t, "error", summary(reportMapped(mapping, image, "8", cached)))
}
