package samples_test

import (
	"fmt"
	"time"

	samplesv1 "github.com/openshift/api/samples/v1"

	"github.com/steadystate/steadystate/imageimport/samples"
)

func ExampleEvaluate() {
	in := samples.Input{
		Config:    &samplesv1.Config{Spec: samplesv1.ConfigSpec{SkippedTemplates: []string{"rails"}}},
		Release:   "4.21.0",
		Inventory: samples.Inventory{Templates: []string{"django", "rails"}},
	}
	for range 2 {
		// One reconcile, with in.Config and in.Streams freshly read.
		result := samples.Evaluate(in, time.Now())
		in.Config.Status = result.Status // store it, and hand result.Report to the reporter
		if result.Work.Action != samples.None {
			fmt.Printf("%s %+v\n", result.Work.Action, result.Work.Templates) // do the work, then requeue
			in.Done = result.Work
		}
	}
	fmt.Println(in.Config.Status.ManagementState, in.Config.Status.Version)
	// Output:
	// Write [{Name:django Managed:true} {Name:rails Managed:false}]
	// Managed 4.21.0
}
