package versioning_test

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/versioning"
)

func ExampleOperand_Deployment() {
	release, image := "4.21.0", "registry.example.com/web@sha256:0a1b"
	deployment := &appsv1.Deployment{ // healthy, as the cache has it
		ObjectMeta: metav1.ObjectMeta{Name: "web", Generation: 1},
		Status:     appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1},
	}
	deployment.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web", Image: image}}
	applied := deployment.DeepCopy() // as applying a new configuration returned it
	applied.Generation++
	var pods []corev1.Pod

	web := versioning.Operand{Name: "web", Version: release, Image: image}.Applied(applied, nil)
	report := web.Deployment(deployment, pods...)
	fmt.Println(report.Findings[0].Effect, report.Versions)

	applied.Status.ObservedGeneration = applied.Generation // the rollout is over
	report = web.Deployment(applied)
	fmt.Println(report.Findings, report.Versions)
	// Output:
	// Unfinished []
	// [] [{web 4.21.0}]
}

func ExampleMapping_Operand() {
	configMap := corev1.ConfigMap{Data: map[string]string{
		"4.20.0": "registry.example.com/web@sha256:0a1b",
		"4.21.0": "registry.example.com/web@sha256:2c3d",
	}}
	deployment := &appsv1.Deployment{ // healthy, with the image of 4.20.0
		ObjectMeta: metav1.ObjectMeta{Name: "web", Generation: 1},
		Status:     appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1},
	}
	deployment.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web", Image: configMap.Data["4.20.0"]}}

	for _, wanted := range []string{"4.20.0", "4.21.0", "4.22.0"} {
		report := versioning.Mapping(configMap.Data).Operand("web", wanted).Applied(deployment, nil).Deployment(deployment)
		fmt.Println(report.HoldsVersion(), report.Versions, report.Err)
	}
	// Output:
	// false [{web 4.20.0}] <nil>
	// true [] <nil>
	// true [] the version mapping has no image under the key "4.22.0"
}

func ExampleMapping_Resolve() {
	configMap := corev1.ConfigMap{Data: map[string]string{
		"4.20.0": "registry.example.com/web@sha256:0a1b",
		"4.21.0": "registry.example.com/web@sha256:0a1b",
	}}
	image := "mirror.example.com/web@sha256:0a1b"
	for _, wantedVersion := range []string{"4.21.0", "4.22.0"} {
		version, err := versioning.Mapping(configMap.Data).Resolve(image, wantedVersion)
		fmt.Printf("%q %v\n", version, err)
	}
	// Output:
	// "4.21.0" <nil>
	// "" the image "mirror.example.com/web@sha256:0a1b" is not that of version "4.22.0", and could be any of ["4.20.0" "4.21.0"]
}
