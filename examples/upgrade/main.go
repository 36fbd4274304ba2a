// Command upgrade plays the README's first example in virtual time, so it needs no cluster:
//
//	go run ./examples/upgrade
package main

import (
	"fmt"
	"log"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/versioning"
)

var (
	mapping = versioning.Mapping{"4.20.0": "web:20", "4.21.0": "web:21"}
	streams = map[string]imagev1.ImageStream{"4.20.0": jenkins("4.20.0", true), "4.21.0": jenkins("4.21.0", false)}
)

// jenkins returns a release's stream, after the server has tried to import its one tag.
func jenkins(release string, found bool) imagev1.ImageStream {
	generation := int64(1)
	tag := imagev1.NamedTagEventList{Tag: "2", Items: []imagev1.TagEvent{{Image: "sha256:1", Generation: generation}}}
	if !found {
		tag.Items, tag.Conditions = nil, []imagev1.TagEventCondition{
			{Type: imagev1.ImportSuccess, Status: corev1.ConditionFalse, Reason: "NotFound", Message: "manifest unknown", Generation: generation},
		}
	}
	from := &corev1.ObjectReference{Kind: "DockerImage", Name: "registry.example.com/jenkins:" + release}
	return imagev1.ImageStream{
		ObjectMeta: metav1.ObjectMeta{Name: "jenkins", Generation: generation},
		Spec:       imagev1.ImageStreamSpec{Tags: []imagev1.TagReference{{Name: "2", From: from, Generation: &generation}}},
		Status:     imagev1.ImageStreamStatus{Tags: []imagev1.NamedTagEventList{tag}},
	}
}

func main() {
	rollingOut, healthy := conditionstest.RollingOut[appsv1.Deployment], conditionstest.Healthy[appsv1.Deployment]
	var status configv1.ClusterOperatorStatus
	now := time.Now()
	for _, step := range []struct {
		name, release string
		controller    func(*appsv1.Deployment) *appsv1.Deployment
		skip          []string
	}{
		{"4.20.0 is installed.", "4.20.0", healthy, nil},
		{"An upgrade rolls out the mapping's image for 4.21.0.", "4.21.0", rollingOut, nil},
		{"Two minutes later the pods run, but an import has failed.", "4.21.0", healthy, nil},
		{"The admin skips that tag.", "4.21.0", healthy, []string{"jenkins:2"}},
	} {
		web := mapping.Operand("web", step.release)
		d := step.controller(conditionstest.Workload[appsv1.Deployment]("web", web.Image))
		live := []imagev1.ImageStream{streams[step.release]}
		imports := imageimport.Source{Wanted: live, Skip: step.skip}
		result, err := conditions.Policy{Release: step.release}.Evaluate(status, now, web.Applied(d, nil).Deployment(d), imports.Report(live))
		if err != nil {
			log.Fatal(err)
		}
		status, now = result.Status, now.Add(2*time.Minute)

		available, progressing, degraded := status.Conditions[0], status.Conditions[1], status.Conditions[2]
		fmt.Printf("%s\n  version=%s Available=%s Progressing=%s Degraded=%s\n", step.name, conditions.Version(status), available.Status, progressing.Status, degraded.Status)
		if degraded.Status == configv1.ConditionTrue {
			fmt.Printf("  %s\n", degraded.Message)
		}
	}
}
