package imageimport_test

import (
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/internal/fixture"
)

func Example() {
	// The release has the streams jenkins and ruby. The first has failed to import.
	wanted := []imagev1.ImageStream{fixture.Jenkins(), fixture.Stream("ruby", fixture.Wants("3", 2))}
	streams := []imagev1.ImageStream{fixture.Jenkins(fixture.NotFound("2")), fixture.Stream("ruby", fixture.Wants("3", 2), fixture.Has("3", 2))}
	co, release, skipList := configv1.ClusterOperator{}, "4.21.0", []string{"jenkins"}

	imports := imageimport.Source{Wanted: wanted, Skip: skipList}
	policy := conditions.Policy{Release: release}
	result, err := policy.Evaluate(co.Status, time.Now(), imports.Report(streams))
	if err == nil {
		co.Status = result.Status // store it, and evaluate again at result.Next
	}

	fmt.Println(co.Status.Conditions[0].Message)
	// Output: Available at version 4.21.0
}

func ExampleSource_Tags() {
	streams := []imagev1.ImageStream{fixture.Jenkins(fixture.NotFound("2"))}
	for _, tag := range (imageimport.Source{}).Tags(streams) {
		fmt.Printf("%s %s usable=%t cause=%q\n", tag, tag.State, tag.Usable, tag.Cause)
	}
	// Output:
	// openshift/jenkins:1 Imported usable=true cause=""
	// openshift/jenkins:2 Failed usable=false cause="NotFound"
	// openshift/jenkins:latest Failed usable=false cause="NotFound"
}

func ExampleSource_SendRetries() {
	streams, now := []imagev1.ImageStream{fixture.Jenkins(fixture.NotFound("2"))}, fixture.FailedAt.Add(time.Hour)
	source := imageimport.Source{Wanted: []imagev1.ImageStream{fixture.Jenkins()}} // its Retries are kept from one reconcile to the next

	source.Retries = source.SendRetries(streams, now, func(request *imagev1.ImageStreamImport) error {
		fmt.Println("create an ImageStreamImport for", request.Spec.Images[0].From.Name)
		return nil // the error of your client's Create
	})
	fmt.Println("holds the version:", source.Report(streams).HoldsVersion())
	fmt.Println("reconcile again in", source.Retries.Next.Sub(now))
	// Output:
	// create an ImageStreamImport for registry.example.com/jenkins:2
	// holds the version: true
	// reconcile again in 2m0s
}
