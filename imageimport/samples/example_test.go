package samples_test

import (
	"fmt"
	"time"

	samplesv1 "github.com/openshift/api/samples/v1"

	"github.com/steadystate/steadystate/imageimport/samples"
)

// reconcile needs in.Config, in.Streams and in.Templates freshly read. The caller keeps in for the
// next call, stores result.Status on the Config and hands result.Report to the reporter.
func reconcile(in *samples.Input, do func(samples.Work) error) (result samples.Result, requeue bool) {
	result = samples.Evaluate(*in, time.Now())
	if result.Work.Action == samples.None {
		in.WorkErr = nil
		return result, false
	}
	in.WorkErr = do(result.Work)
	if in.WorkErr == nil {
		in.Done = result.Work
	}
	return result, true
}

func ExampleEvaluate() {
	in := samples.Input{
		Config:    &samplesv1.Config{Spec: samplesv1.ConfigSpec{SkippedTemplates: []string{"rails"}}},
		Release:   "4.21.0",
		Inventory: samples.Inventory{Templates: []string{"django", "rails"}},
	}
	for {
		result, requeue := reconcile(&in, func(work samples.Work) error {
			fmt.Printf("%s %+v\n", work.Action, work.Templates)
			return nil
		})
		in.Config.Status = result.Status
		if !requeue {
			break
		}
	}
	fmt.Println(in.Config.Status.ManagementState, in.Config.Status.Version)
	// Output:
	// Write [{Name:django Managed:true} {Name:rails Managed:false}]
	// Managed 4.21.0
}
