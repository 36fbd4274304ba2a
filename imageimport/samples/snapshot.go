package samples

import (
	"errors"
	"slices"
	"time"

	imagev1 "github.com/openshift/api/image/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	samplesv1 "github.com/openshift/api/samples/v1"

	"github.com/steadystate/steadystate/internal/status"
)

// snapshot is the input made ready for decisions. Nothing changes it.
type snapshot struct {
	Input
	now time.Time
	// written is the stored status, brought up to date with the work that is done.
	written samplesv1.ConfigStatus
	// exist is whether samples have been written and not removed.
	exist              bool
	streams, templates kind
}

func newSnapshot(in Input, now time.Time) snapshot {
	written, exist := afterWork(in.Config.Status, in.Done)
	return snapshot{
		Input: in, now: status.WholeSeconds(now), written: written, exist: exist,
		streams: streamKind(in, written), templates: templateKind(in, written),
	}
}

// afterWork returns the status with the work recorded, and whether samples then exist.
func afterWork(stored samplesv1.ConfigStatus, done Work) (samplesv1.ConfigStatus, bool) {
	next := *stored.DeepCopy()
	switch done.Action {
	case Write:
		next.SamplesRegistry = done.Spec.SamplesRegistry
		next.SkippedImagestreams = sortedSet(done.Spec.SkippedImagestreams)
		next.SkippedTemplates = sortedSet(done.Spec.SkippedTemplates)
		if len(done.Spec.Architectures) > 0 {
			next.Architectures = slices.Clone(done.Spec.Architectures)
		}
		return next, true
	case Remove:
		return next, false
	default:
		c := findCondition(stored, samplesv1.SamplesExist)
		existed := c.Status == yes || c.Status == unknown && c.Reason != reasonFirstWriteFailed
		return next, existed && stored.ManagementState != operatorv1.Removed
	}
}

// did reports whether this process has completed the action for the Config as it is now.
func (f snapshot) did(action Action) bool {
	return f.Done.Action == action && f.Done.Generation == f.Config.Generation
}

// stored returns a condition of the stored status, which is empty if there is none.
func (f snapshot) stored(typ samplesv1.ConfigConditionType) samplesv1.ConfigCondition {
	return findCondition(f.Config.Status, typ)
}

func (f snapshot) unusedSkips() []string {
	further := f.Imports
	further.Wanted = f.wantedStreams()
	return sortedSet(slices.Concat(further.UnusedSkips(f.Streams), f.streams.unusedSkips(), f.templates.unusedSkips()))
}

// Observe builds the Input for a look from outside the operator, such as at a must-gather. The streams given are the inventory,
// and the Config's status stands in for the operator's own facts: whether the samples are written, the configuration is refused
// and credentials are missing. Only a version annotation that is there and differs from release holds the version.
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
	if valid := findCondition(config.Status, samplesv1.ConfigurationValid); valid.Status == no {
		in.ConfigErr = errors.New(valid.Message)
	}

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
