package imageimport_test

import (
	"errors"
	"fmt"
	"time"

	imagev1 "github.com/openshift/api/image/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/internal/fixture"
)

func reportImports(release string, streams []imagev1.ImageStream) conditions.Report {
	source := imageimport.Source{
		Expect:      []string{"jenkins"},
		Annotations: map[string]string{"example.com/version": release}, // you set it when you apply a stream
	}
	return source.Report(streams)
}

// retryImports takes the plan that it returned last time. Call it again at plan.Next, unless that is zero.
func retryImports(source imageimport.Source, streams []imagev1.ImageStream, last imageimport.RetryPlan,
	create func(*imagev1.ImageStreamImport) error,
) (imageimport.RetryPlan, error) {
	plan := source.Retry(streams, last.Attempts, time.Now())
	var errs []error
	for i := range plan.Imports {
		errs = append(errs, create(&plan.Imports[i]))
	}
	return plan, errors.Join(errs...)
}

// The functions above stand in docs/imports.md.
func Example_manual() {
	streams := []imagev1.ImageStream{fixture.Jenkins(fixture.NotFound("2"), fixture.Annotated("example.com/version", "4.21.0"))}
	for _, finding := range reportImports("4.21.0", streams).Findings {
		fmt.Println(finding.Effect, finding.Subject)
	}

	anHourAgo := imageimport.RetryPlan{Attempts: imageimport.Attempts{{Namespace: "openshift", Name: "jenkins"}: {Last: time.Now().Add(-time.Hour)}}}
	_, err := retryImports(imageimport.Source{}, streams, anHourAgo, func(request *imagev1.ImageStreamImport) error {
		fmt.Println("import", request.Spec.Images[0].From.Name)
		return nil
	})
	fmt.Println(err)
	// Output:
	// Unfinished openshift/jenkins:2
	// Degraded openshift/jenkins:2
	// import registry.example.com/jenkins:2
	// <nil>
}
