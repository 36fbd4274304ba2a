package samples

import (
	"slices"
	"time"

	operatorv1 "github.com/openshift/api/operator/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
)

// facts is the input made ready for decisions. Nothing changes it.
type facts struct {
	Input
	now time.Time
	// written is the stored status, brought up to date with the work that is done.
	written samplesv1.ConfigStatus
	// exist is whether samples have been written and not removed.
	exist              bool
	streams, templates kind
}

func gather(in Input, now time.Time) facts {
	written, exist := afterWork(in.Config.Status, in.Done)
	return facts{
		Input: in, now: time.Unix(now.Unix(), 0).UTC(), written: written, exist: exist,
		streams: streamKind(in, written), templates: templateKind(in, written),
	}
}

// afterWork returns the status with the work recorded, and whether samples then exist.
func afterWork(stored samplesv1.ConfigStatus, done Work) (samplesv1.ConfigStatus, bool) {
	status := *stored.DeepCopy()
	switch done.Action {
	case Write:
		status.SamplesRegistry = done.Spec.SamplesRegistry
		status.SkippedImagestreams = sortedSet(done.Spec.SkippedImagestreams)
		status.SkippedTemplates = sortedSet(done.Spec.SkippedTemplates)
		if len(done.Spec.Architectures) > 0 {
			status.Architectures = slices.Clone(done.Spec.Architectures)
		}
		return status, true
	case Remove:
		return status, false
	default:
		c := findCondition(stored, samplesv1.SamplesExist)
		existed := c.Status == yes || c.Status == unknown && c.Reason != reasonFirstWriteFailed
		return status, existed && stored.ManagementState != operatorv1.Removed
	}
}

// did reports whether this process has completed the action for the Config as it is now.
func (f facts) did(action Action) bool {
	return f.Done.Action == action && f.Done.Generation == f.Config.Generation
}

// stored returns a condition of the stored status, which is empty if there is none.
func (f facts) stored(typ samplesv1.ConfigConditionType) samplesv1.ConfigCondition {
	return findCondition(f.Config.Status, typ)
}

// since returns since when a condition has had that status, counting from now if it is about to.
func (f facts) since(typ samplesv1.ConfigConditionType, status conditionStatus) time.Time {
	if c := f.stored(typ); c.Status == status && !c.LastTransitionTime.IsZero() {
		return c.LastTransitionTime.UTC()
	}
	return f.now
}

func (f facts) unusedSkips() []string {
	further := f.Imports
	further.Expect = slices.Concat(further.Expect, f.streams.shipped)
	return sortedSet(slices.Concat(further.UnusedSkips(f.Streams), f.streams.unusedSkips(), f.templates.unusedSkips()))
}
