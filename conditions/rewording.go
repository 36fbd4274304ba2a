package conditions

import (
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
	"github.com/steadystate/steadystate/internal/tracker"
)

// This file decides when a condition keeps its previous message: while a source is out of sight,
// and on a resource whose messages have only just changed.

// nothingNew lets wording outlast a restart. Timers store no text, so wording a condition
// afresh while a component is out of sight would lose the detail. It reports whether a wait
// behind the condition is only remembered, and none has joined, left or changed its reason.
func (r *renderer) nothingNew(typ conditionType) bool {
	remembered, continued := false, 0
	for _, comp := range r.components {
		for _, w := range comp.waits {
			if !w.Behind(typ) {
				continue
			}
			was, _ := r.Previous.Timers.Of(comp.Owner).Get(w.ID)
			switch {
			case r.pauseChanged(comp, was, w, typ):
				return false
			case w.Inherited && (w.Kind == timer.Progress || w.Reason == r.Previous.Reason(typ)):
			case was.Behind(typ) && was.Reason == w.Reason:
				continued++
			default:
				return false
			}
			remembered = remembered || len(w.Causes) == 0 && !r.overdue(comp)
		}
	}
	return remembered && continued == r.Previous.Behind(typ)
}

// pauseChanged reports whether a pause or a terminal fault has begun or ended, or says something new.
// It tells someone what to do, so it is never kept waiting for another component.
func (r *renderer) pauseChanged(comp component, was timer.Timer, is tracker.Wait, typ conditionType) bool {
	if is.Kind == timer.Progress && (was.Frozen() == timer.WhileAsked) != (is.Frozen() == timer.WhileAsked) {
		return true
	}
	shown := r.Previous.Condition(typ).Message
	return comp.Paused && slices.ContainsFunc(is.Causes, func(c message.Cause) bool { return !strings.Contains(shown, c.Message) })
}

// overdue reports whether a blind component, or its source, has been so for long enough to be named in Degraded.
func (r *renderer) overdue(comp component) bool {
	return r.namedBlind[comp.Owner] || r.namedBlind[timer.Owner{Source: comp.Owner.Source}]
}

func namedBlind(components []component) map[timer.Owner]bool {
	named := map[timer.Owner]bool{}
	for _, comp := range components {
		for _, w := range comp.waits {
			if stateOf(w) == StateShown && (w.Kind == timer.Absence || w.Kind == timer.Error) {
				named[comp.Owner] = true
			}
		}
	}
	return named
}

// keptWording returns c with its previous wording, if it had this status and was worded.
func (r *renderer) keptWording(c condition) (condition, bool) {
	was := r.Previous.Condition(c.Type)
	c = saying(c, text.ExactReason(was.Reason, ""), text.Cut(text.Clean(was.Message), r.limit))
	if c.Type == configv1.OperatorProgressing {
		c.Message = text.Line(c.Message)
		if !r.anyWait(func(w tracker.Wait) bool { return w.Kind == timer.Progress && w.Frozen() == timer.WhileAsked }) {
			c.Message = message.Short(c.Message)
		}
	}
	return c, was.Status == c.Status && c.Reason != "" && c.Message != ""
}

// paceWording returns the status to store. If that withholds new messages, the time is when they are due.
func paceWording(previous ResourceStatus, e evaluation, build func(evaluation) ResourceStatus) (ResourceStatus, time.Time) {
	// The tracker does not know the timer that only keeps the time, so it lasts until more than wording changes.
	kept := e
	record, recorded := e.Previous.Timers.Of(timer.Operator()).Get(timer.Wording.Usual())
	keepsRecord := recorded && e.hasNews()
	if keepsRecord {
		kept = e.withOperatorWaits(tracker.Waits{{Timer: record}})
	}
	result := build(kept)
	sameVersion := e.versionAssumed || result.Version == previous.Version
	onlyWording := sameVersion && sameLists(previous, result, sameButForWording)
	switch {
	case !onlyWording && keepsRecord:
		return build(e), time.Time{}
	case !onlyWording, sameLists(previous, result, sameResourceCondition):
		return result, time.Time{}
	}

	due := e.lastChange().Add(timer.RewordEvery)
	if due.After(e.Now) {
		return ResourceStatus{Conditions: slices.Clone(previous.Conditions), Timers: slices.Clone(previous.Timers), Version: result.Version}, due
	}
	return build(kept.reworded()), time.Time{}
}

// hasNews reports whether any report has text of its own: a finding, an error or a further condition.
func (e *evaluation) hasNews() bool {
	further := slices.ContainsFunc(e.extras.conditions, func(c condition) bool { return !isReadiness(c.Type) })
	return further || slices.ContainsFunc(e.components, func(c component) bool { return c.Failed || len(c.findings) > 0 })
}

// lastChange returns when the library last changed the status, as far as it tells. Times in the future do not count.
func (e *evaluation) lastChange() time.Time {
	var times []time.Time
	for _, c := range e.Previous.Status.Conditions {
		if !isOthers(c) || isReadiness(c.Type) { // or a busy neighbour could hold the wording back
			times = append(times, c.LastTransitionTime.Time)
		}
	}
	return status.WholeSeconds(e.Previous.Timers.LastWrite(times, e.Now))
}

// reworded returns the evaluation with the present time on its timers.
func (e evaluation) reworded() evaluation {
	timed := func(c component) bool { return len(c.waits) > 0 }
	if !slices.ContainsFunc(e.components, timed) && e.hasNews() {
		e = e.withOperatorWaits(tracker.Waits{{Timer: timer.Start(timer.Wording.Usual(), e.Now)}})
	}
	e.components = slices.Clone(e.components)
	for i, c := range e.components { // the first of each, so that no order of the reports matters
		if timed(c) {
			e.components[i].waits = slices.SortedFunc(slices.Values(c.waits), func(a, b tracker.Wait) int { return a.Compare(b.ID) })
			e.components[i].waits[0].Reworded = e.Now
		}
	}
	return e
}
