package test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	"github.com/openshift/library-go/pkg/manifest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
)

const manifestDir = "../examples/operator/manifests"

func exampleManifests(t *testing.T) []manifest.Manifest {
	files, err := filepath.Glob(filepath.Join(manifestDir, "*.yaml"))
	require.NoError(t, err)
	manifests, err := manifest.ManifestsFromFiles(files)
	require.NoError(t, err)
	require.NotEmpty(t, manifests)
	return manifests
}

// exampleManifest decodes the example's first object of that kind.
func exampleManifest[T any](t *testing.T, kind string) (obj T) {
	manifests := exampleManifests(t)
	i := slices.IndexFunc(manifests, func(m manifest.Manifest) bool { return m.GVK.Kind == kind })
	require.GreaterOrEqual(t, i, 0, "no %s", kind)
	require.NoError(t, yaml.UnmarshalStrict(manifests[i].Raw, &obj))
	return obj
}

// TestAReleaseIncludesEveryManifest runs the filter that the cluster-version operator runs.
func TestAReleaseIncludesEveryManifest(t *testing.T) {
	include := func(m manifest.Manifest, featureSet configv1.FeatureSet) error {
		noCapabilities := &configv1.ClusterVersionCapabilitiesStatus{KnownCapabilities: configv1.KnownClusterVersionCapabilities}
		return m.Include(nil, ptr.To(string(featureSet)), ptr.To("self-managed-high-availability"), noCapabilities, nil, sets.New[string](), ptr.To[uint64](4))
	}
	for _, m := range exampleManifests(t) {
		t.Run(m.GVK.Kind, func(t *testing.T) {
			assert.NoError(t, include(m, configv1.Default))
			assert.NoError(t, include(m, configv1.TechPreviewNoUpgrade))
			m.Obj.SetAnnotations(map[string]string{"other": "true"})
			assert.Error(t, include(m, configv1.Default), "the annotation is what lets it in")
		})
	}
}

func TestImageReferencesListEveryImage(t *testing.T) {
	content, err := os.ReadFile(filepath.Join(manifestDir, "image-references"))
	require.NoError(t, err)
	var references imagev1.ImageStream
	require.NoError(t, yaml.UnmarshalStrict(content, &references))
	assert.Equal(t, imagev1.GroupVersion.WithKind("ImageStream"), references.GroupVersionKind())

	listed, used := sets.New[string](), sets.New[string]()
	for _, tag := range references.Spec.Tags {
		assert.Equal(t, "DockerImage", tag.From.Kind)
		listed.Insert(tag.From.Name)
	}
	image := regexp.MustCompile(`[\w.-]+/[\w./-]+:[\w.-]+`)
	for _, m := range exampleManifests(t) {
		used.Insert(image.FindAllString(string(m.Raw), -1)...)
	}
	assert.Equal(t, sets.List(used), sets.List(listed))
}

func TestTheOperatorsPodSuitsARelease(t *testing.T) {
	pod := exampleManifest[appsv1.Deployment](t, "Deployment").Spec.Template.Spec
	assertSuitsARelease(t, pod)
	own := pod.Containers[0]
	assert.Contains(t, own.Env, corev1.EnvVar{Name: "OPERATOR_IMAGE", Value: own.Image})
	assert.Contains(t, exampleManifest[co](t, "ClusterOperator").Status.Versions, configv1.OperandVersion{Name: "operator-image", Version: own.Image})
}

// assertSuitsARelease checks what OpenShift's CI asks of each container.
func assertSuitsARelease(t assert.TestingT, pod corev1.PodSpec) {
	for _, c := range pod.Containers {
		assert.Equal(t, corev1.TerminationMessageFallbackToLogsOnError, c.TerminationMessagePolicy)
		assert.False(t, c.Resources.Requests.Cpu().IsZero(), "%s requests no CPU", c.Name)
		assert.False(t, c.Resources.Requests.Memory().IsZero(), "%s requests no memory", c.Name)
	}
}
