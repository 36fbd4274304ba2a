package conditions

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/timer"
	"github.com/steadystate/steadystate/internal/tracker"
)

// Each write of a custom resource wakes its reconciler, so an error with a new request id each time would keep that busy. This
// file makes such changes wait. A reconciler need remember nothing for that: the stored times tell when the last write was.

// detailsPace is the least time from a write of a resource's status to one that changes only details.
const detailsPace = 10 * time.Second

// changeSize says how much two statuses of a resource differ.
type changeSize int

const (
	noChange changeSize = iota
	// detailsOnly is a difference in messages, or in what a timer notes of a wait that goes on.
	detailsOnly
	// substantial is one that a client could act on, or a timer that begins, fires, clears or ends.
	substantial
)

// pace returns the status to store. If that withholds new details, the time is when they are due.
func pace(previous ResourceStatus, e evaluation, build func(evaluation) ResourceStatus) (ResourceStatus, time.Time) {
	e = e.withReturns()
	record, recorded := e.Previous.Timers.Of(timer.Operator()).Get(timer.Wording.Usual())
	result := build(e)
	asRecorded := result
	if recorded && e.hasNews() {
		asRecorded = build(e.withOperatorWaits(tracker.Waits{{Timer: record}}))
	}

	size, due := e.sizeOfChange(previous, asRecorded), e.lastWrite().Add(detailsPace)
	stored := ResourceStatus{Conditions: slices.Clone(previous.Conditions), Version: result.Version}
	switch {
	case size == substantial:
		return result, time.Time{}
	case size == noChange:
		return stored, time.Time{}
	case due.After(e.Now):
		return stored, due
	case !e.hasNews(): // the words have settled, so no record of this write is needed
		return result, time.Time{}
	}
	return build(e.withOperatorWaits(tracker.Waits{{Timer: timer.Start(timer.Wording.Usual(), e.Now)}})), time.Time{}
}

// hasNews reports whether any report has text of its own: a finding, an error or a further condition.
func (e *evaluation) hasNews() bool {
	further := slices.ContainsFunc(e.extras.conditions, func(c condition) bool { return !status.IsReadiness(c.Type) })
	return further || slices.ContainsFunc(e.components, func(c component) bool { return c.Failed || len(c.findings) > 0 })
}

// withReturns marks the timers whose fault has just come back.
func (e evaluation) withReturns() evaluation {
	e.components = slices.Clone(e.components)
	for i, c := range e.components {
		e.components[i].waits = slices.Clone(c.waits)
		for j, w := range c.waits {
			was, _ := e.Previous.Timers.Of(c.Owner).Get(w.ID)
			if !was.Cleared().IsZero() && w.Cleared().IsZero() {
				e.components[i].waits[j].Returned = e.Now
			}
		}
	}
	return e
}

// sizeOfChange ignores the order of conditions, which another controller's server-side apply may change.
func (e *evaluation) sizeOfChange(before, after ResourceStatus) changeSize {
	was, is := sortedByType(before.Conditions), sortedByType(after.Conditions)
	newVersion := !e.versionAssumed && before.Version != after.Version
	switch {
	case newVersion, len(before.Timers) > 0, !slices.EqualFunc(was, is, sameButForMessage):
		return substantial
	case slices.EqualFunc(was, is, func(a, b metav1.Condition) bool { return a.Message == b.Message }):
		return noChange
	case slices.EqualFunc(e.timersOf(before), e.timersOf(after), sameWaits):
		return detailsOnly
	}
	return substantial
}

func sortedByType(list []metav1.Condition) []metav1.Condition {
	return slices.SortedFunc(slices.Values(list), func(a, b metav1.Condition) int { return cmp.Compare(a.Type, b.Type) })
}

func sameButForMessage(a, b metav1.Condition) bool {
	return a.Type == b.Type && a.Status == b.Status && a.Reason == b.Reason && a.ObservedGeneration == b.ObservedGeneration &&
		a.LastTransitionTime.Unix() == b.LastTransitionTime.Unix()
}

func (e *evaluation) timersOf(s ResourceStatus) timer.All {
	return timer.Decode(s.clusterOperatorStatus().Conditions, e.Now)
}

func sameWaits(was, is timer.Owned) bool {
	return was.Owner == is.Owner && slices.EqualFunc(was.Set, is.Set, sameWait)
}

// sameWait reports whether a timer has only changed in ways that can wait. One of them is the end of a fault that
// has come back before, or a check that fails every other time would cause a write each time.
func sameWait(was, is timer.Timer) bool {
	if !was.Returned.IsZero() && was.Cleared().IsZero() {
		is = is.Resume().Freeze(is.Frozen())
	}
	newlyFrozen := is.Frozen() != timer.Running && is.Frozen() != was.Frozen()
	return was.ID == is.ID && was.State() == is.State() && was.Restarts == is.Restarts && !newlyFrozen
}

// lastWrite returns when the library last changed the status, as far as that tells. Other controllers' conditions
// do not count, or a busy one could hold the details back for ever. Nor does a time in the future.
func (e *evaluation) lastWrite() time.Time {
	var times []time.Time
	for _, c := range e.Previous.Status.Conditions {
		if !isOthers(c) || status.IsReadiness(c.Type) {
			times = append(times, status.WholeSeconds(c.LastTransitionTime.Time))
		}
	}
	for _, owned := range timer.Decode(e.Previous.Status.Conditions, e.Now.Add(time.Second)) { // so that the future stays so
		for _, t := range owned.Set {
			times = append(times, t.Since(), t.Cleared(), t.Returned)
		}
	}
	times = slices.DeleteFunc(times, func(t time.Time) bool { return t.After(e.Now) })
	return slices.MaxFunc(append(times, time.Time{}), time.Time.Compare)
}
