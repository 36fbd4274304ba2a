package samples

import (
	"slices"

	operatorv1 "github.com/openshift/api/operator/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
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
