// Package samples is the state machine of OpenShift's samples operator.
//
// [Evaluate] takes the samples Config, the image streams and what only the operator knows, and
// returns the Config's next status, a report for the ClusterOperator, and the work to do next.
// The operator does that work, records it in [Input].Done, and evaluates again. It is pure.
package samples

import (
	"cmp"
	"errors"
	"slices"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
	templatev1 "github.com/openshift/api/template/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/imageimport"
)

// Input is everything that [Evaluate] needs. Config and Release are required.
type Input struct {
	Config  *samplesv1.Config
	Release string
	// Streams are those in the samples' namespace. Any outside the inventory are not waited for.
	Streams []imagev1.ImageStream
	// Templates are those in the samples' namespace. Nil means that the operator does not read
	// them: none is then removed, since its label is not known.
	Templates *templatev1.TemplateList
	// Inventory is what this release ships for the cluster's architecture. It may be empty.
	Inventory Inventory
	// Done is the last [Result].Work that this process completed. It is zero after a restart.
	Done Work
	// CredentialsMissing is whether the samples' registry needs credentials that the cluster lacks.
	CredentialsMissing bool
	// Imports sets the source's name ("samples" by default), the failure mode, the delays and any
	// further streams to skip or expect. The inventory and the Config's skip list are added to it.
	Imports imageimport.Source

	// observed is set by Observe: a stream without a version annotation is then not held against it.
	observed bool
}

// Inventory names the samples of a release.
type Inventory struct {
	Streams, Templates []string
}

// Result is the outcome of [Evaluate].
type Result struct {
	// Status is the Config's next status, with all seven conditions.
	Status samplesv1.ConfigStatus
	// Report is for conditions.Policy.Evaluate or a reporter.
	Report conditions.Report
	// Work is what the operator should do now.
	Work Work
	// Imports is the source that judged the streams, and Streams are those that it judged: none
	// unless the samples are managed. Use the two for Tags and Retry.
	Imports imageimport.Source
	Streams []imagev1.ImageStream
	// UnusedSkips are entries of the skip lists that name no sample, sorted. They are usually typos.
	UnusedSkips []string
}

// Evaluate decides the next step. It changes none of its input, and fed its own status it
// changes nothing. Without a Config or a release, the report has an error and there is no work.
//
// Removal never waits for an import, and neither does a change of configuration. An unknown
// management state counts as Managed.
func Evaluate(in Input, now time.Time) Result {
	in.Imports.Name = cmp.Or(in.Imports.Name, "samples")
	result := Result{Imports: in.Imports}
	if in.Config != nil {
		result.Status = *in.Config.Status.DeepCopy()
	}
	result.Report = imageimport.Source{Name: in.Imports.Name, Delays: in.Imports.Delays}.Report(nil) // empty, with the imports' delays
	if in.Config == nil || in.Release == "" {
		result.Report.Err = errors.New("the samples need a Config and a release")
		return result
	}

	in.Inventory = Inventory{sortedSet(in.Inventory.Streams), sortedSet(in.Inventory.Templates)}
	m := machine{in: in, Result: result, now: time.Unix(now.Unix(), 0).UTC()}
	m.takeInDone()
	switch {
	case m.in.Config.DeletionTimestamp != nil, m.in.Config.Spec.ManagementState == operatorv1.Removed:
		m.remove()
	case m.in.Config.Spec.ManagementState == operatorv1.Unmanaged:
		m.rest(operatorv1.Unmanaged, "CurrentlyUnmanaged", "the samples are left as they are")
	case m.was(samplesv1.RemovePending) && m.architectureChanged():
		m.remove() // Removed, edit, Managed, faster than the removal: finish it rather than refuse the edit
	default:
		m.manage()
	}
	if !m.Report.HoldsVersion() {
		m.Status.Version = m.in.Release
	}
	m.writeConditions()
	m.UnusedSkips = m.unusedSkips()
	return m.Result
}

// Observe builds the Input for a look from outside the operator, such as at a must-gather. The
// streams given are the inventory, and the Config's status stands in for the operator's own facts:
// samples that it says exist count as written, and credentials are present unless it says not.
// Only a version annotation that is there and differs from release holds the version.
func Observe(config *samplesv1.Config, streams []imagev1.ImageStream, release string) Input {
	in := Input{Config: config, Streams: streams, Release: release, observed: true}
	if config == nil {
		return in
	}
	for i := range streams {
		in.Inventory.Streams = append(in.Inventory.Streams, streams[i].Name)
	}
	in.Inventory.Templates = slices.Clone(config.Spec.SkippedTemplates)
	in.CredentialsMissing = findCondition(config.Status, samplesv1.ImportCredentialsExist).Status == no

	switch exist := findCondition(config.Status, samplesv1.SamplesExist).Status; {
	case exist == yes && config.Status.ManagementState != operatorv1.Removed:
		in.Done = Work{Action: Write, Generation: config.Generation, Spec: *config.Spec.DeepCopy()}
		if len(config.Status.Architectures) > 0 {
			in.Done.Spec.Architectures = slices.Clone(config.Status.Architectures)
		}
	case exist == no && config.Spec.ManagementState == operatorv1.Removed:
		in.Done = Work{Action: Remove, Generation: config.Generation}
	}
	return in
}
