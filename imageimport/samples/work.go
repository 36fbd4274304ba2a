package samples

import (
	"cmp"
	"slices"

	imagev1 "github.com/openshift/api/image/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	samplesv1 "github.com/openshift/api/samples/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/internal/text"
)

// Action is a kind of [Work].
type Action string

const (
	// None means that there is nothing to do but store the statuses.
	None Action = ""
	// Write means: create or update each listed sample that is Managed, with the label
	// samplesv1.SamplesManagedLabel "true" and the release in samplesv1.SamplesVersionAnnotation.
	// Of one that is not Managed, if it exists, only set that label to "false".
	Write Action = "Write"
	// Remove means: delete each listed sample. Only objects whose label is "true" are listed.
	Remove Action = "Remove"
)

// Work is what the operator should do. Doing it twice must do no harm. It may list no sample,
// and must then still be recorded as done.
type Work struct {
	Action Action
	// Generation and Spec are those of the Config that the work is for.
	Generation int64
	Spec       samplesv1.ConfigSpec
	// Streams and Templates are the samples to act on, sorted by name. Leave the others alone.
	Streams, Templates []Sample
}

// Sample is an image stream or a template.
type Sample struct {
	Name string
	// Managed is the value that its managed label should have. It is false for a skipped sample.
	Managed bool
}

// scope is how much a new release or a change to the Config calls for writing. It is stored as
// the message of ImageChangesInProgress, so that a restart does not lose a write that is due.
type scope string

const (
	nothing     scope = ""
	whatDiffers scope = "writing the samples that have changed"
	everything  scope = "writing every sample"
)

// due returns the scope of the write that is due. It is everything if the samples may be wrong
// in a way that their labels and annotations do not show.
func (f snapshot) due() scope {
	skipsChanged := !slices.Equal(f.streams.skipped, f.streams.wasSkipped) || !slices.Equal(f.templates.skipped, f.templates.wasSkipped)
	wasDue := scope(f.stored(samplesv1.ImageChangesInProgress).Message)
	wasNotReconciled := f.written.ManagementState != operatorv1.Managed ||
		f.stored(samplesv1.RemovePending).Status == yes || f.stored(samplesv1.ConfigurationValid).Status == no
	switch {
	case !f.exist, f.Config.Spec.SamplesRegistry != f.written.SamplesRegistry:
		return everything
	case f.did(Write) && !skipsChanged:
		return nothing
	case wasDue == everything, wasNotReconciled:
		return everything
	case wasDue == whatDiffers, skipsChanged, f.Done.Action == Write, f.mayBeOfAnotherRelease(), f.stored(samplesv1.SamplesExist).Status == unknown:
		return whatDiffers
	}
	return nothing
}

// mayBeOfAnotherRelease goes by the status, which also shows an upgrade that was rolled back.
func (f snapshot) mayBeOfAnotherRelease() bool {
	return f.Done.Action != Write && (f.written.Version != f.Release || f.stored(samplesv1.MigrationInProgress).Status == yes)
}

// writeWork returns the write that is due, or else one that repairs what differs, if anything does.
func (f snapshot) writeWork(due scope) Work {
	streams := f.streams.toWrite(due == everything)
	templates := f.templates.toWrite(due == everything || f.Templates == nil && f.mayBeOfAnotherRelease())
	if due == nothing {
		streams = slices.DeleteFunc(streams, func(s Sample) bool { return slices.Contains(f.Imports.Skip, s.Name) && !f.streams.mislabelled(s.Name) })
		if len(streams)+len(templates) == 0 {
			return Work{}
		}
	}
	return f.work(Write, streams, templates)
}

func (f snapshot) work(action Action, streams, templates []Sample) Work {
	return Work{Action: action, Generation: f.Config.Generation, Spec: *f.Config.Spec.DeepCopy(), Streams: streams, Templates: templates}
}

// decision is what to do, and what to say.
type decision struct {
	state   operatorv1.ManagementState
	report  conditions.Report
	work    Work
	imports imageimport.Source
	streams []imagev1.ImageStream

	due            scope
	pending        []string // the streams that are waited for
	failures       []imageimport.Tag
	invalid        string // why the configuration cannot be used
	workError      string
	removedReason  string
	removedByAdmin bool
}

func (f snapshot) decide() decision {
	switch {
	case f.Config.DeletionTimestamp != nil, f.Config.Spec.ManagementState == operatorv1.Removed:
		return f.remove()
	case f.Config.Spec.ManagementState == operatorv1.Unmanaged:
		return f.reportOnly(operatorv1.Unmanaged, conditions.Finding{Effect: conditions.Note, Reason: ReasonCurrentlyUnmanaged, Message: "the samples are left as they are"})
	case f.stored(samplesv1.RemovePending).Status == yes && f.architectureChanged():
		return f.remove() // Removed, edit, Managed, faster than the removal: finish it rather than refuse the edit
	}
	return f.manage()
}

// reportOnly is a decision that looks at no import and has one thing to say.
func (f snapshot) reportOnly(state operatorv1.ManagementState, finding conditions.Finding) decision {
	return decision{state: state, report: f.emptyReport(), imports: f.Imports}.with(finding)
}

func (f snapshot) remove() decision {
	reason := f.removedReason()
	var s decision
	if f.did(Remove) || f.written.ManagementState == operatorv1.Removed && !f.exist {
		message := "the samples are removed"
		if f.Templates == nil && slices.ContainsFunc(f.templates.shipped, f.templates.managed) {
			message += ", except for any templates, which the operator does not read"
		}
		s = f.reportOnly(operatorv1.Removed, conditions.Finding{Effect: conditions.Note, Reason: cmp.Or(reason, ReasonCurrentlyRemoved), Message: message})
	} else {
		s = f.reportOnly(f.written.ManagementState, conditions.Finding{Effect: conditions.Progressing, Reason: ReasonRemovingSamples, Message: "removing the samples"})
		s.work = f.work(Remove, f.streams.toRemove(), f.templates.toRemove())
	}
	s.removedReason, s.removedByAdmin = reason, f.removedByAdmin()
	return s
}

// removedByAdmin reports whether this code has seen the state change to Removed. A Config that
// OpenShift's operator left Removed does not say who chose that.
func (f snapshot) removedByAdmin() bool {
	state := f.written.ManagementState
	return state != "" && state != operatorv1.Removed || f.stored(samplesv1.SamplesExist).Message == setToRemoved
}

// removedReason returns why the operator started as Removed, if it did and has stayed so. After
// Removed, Managed and Removed again there is none, even if the registry is still out of reach.
func (f snapshot) removedReason() string {
	if c := f.stored(samplesv1.SamplesExist); c.Message == startedAsRemoved {
		return text.Token(c.Reason, "")
	}
	if f.removedByAdmin() {
		return ""
	}
	return text.Token(f.RemovedReason, "")
}

// withWorkError adds the failure of the last attempt, if there is still work to do. A new process
// has no error of its own yet, so the stored one stands until it has tried.
func (f snapshot) withWorkError(s decision) decision {
	switch stored := f.stored(samplesv1.SamplesExist); {
	case s.work.Action == None:
		return s
	case f.WorkErr != nil:
		s.workError = "the samples could not be changed: " + f.WorkErr.Error()
	case f.Done.Action == None && stored.Status == unknown:
		s.workError = cmp.Or(stored.Message, "the samples could not be changed")
	default:
		return s
	}
	if slices.ContainsFunc(s.report.Findings, isProgress) {
		s = s.withoutProgress().with(conditions.Finding{Effect: conditions.Progressing, Reason: ReasonWriteFailed, Message: s.workError})
	}
	return s.with(conditions.Finding{Effect: conditions.Degraded, Reason: ReasonWriteFailed, Message: s.workError})
}

// with adds findings to the report.
func (s decision) with(findings ...conditions.Finding) decision {
	s.report.Findings = slices.Concat(s.report.Findings, findings)
	if (conditions.Report{Findings: findings}).HoldsVersion() {
		s.report.Remaining = 0 // the count of imports is not all that is left
	}
	return s
}

// withoutProgress drops what is waited for, so that Progressing names what keeps it from coming.
func (s decision) withoutProgress() decision {
	s.report.Findings = slices.DeleteFunc(slices.Clone(s.report.Findings), isProgress)
	return s
}

func isProgress(f conditions.Finding) bool { return f.Effect == conditions.Progressing }
