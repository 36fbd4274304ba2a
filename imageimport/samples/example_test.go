package samples_test

import (
	"fmt"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	samplesv1 "github.com/openshift/api/samples/v1"

	"github.com/steadystate/steadystate/imageimport/samples"
)

func ExampleEvaluate() {
	in := samples.Input{
		Config:    &samplesv1.Config{Spec: samplesv1.ConfigSpec{SkippedTemplates: []string{"rails"}}},
		Release:   "4.21.0",
		Inventory: samples.Inventory{Templates: []string{"django", "rails"}},
	}
	create := func(*imagev1.ImageStreamImport) error { return nil } // your client's Create
	for {
		result := samples.Evaluate(in, time.Now())
		in.Config.Status = result.Status // store it, and hand result.Report to the reporter
		in.Imports.Retries = result.Imports.SendRetries(result.Streams, time.Now(), create)
		if result.Work.Action == samples.None {
			break
		}
		fmt.Printf("%s %+v\n", result.Work.Action, result.Work.Templates)
		in.Done = result.Work // or set in.WorkErr if it failed
	}
	fmt.Println(in.Config.Status.ManagementState, in.Config.Status.Version)
	// Output:
	// Write [{Name:django Managed:true} {Name:rails Managed:false}]
	// Managed 4.21.0
}
