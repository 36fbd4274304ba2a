package conditions

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
	"github.com/steadystate/steadystate/internal/tracker"
)

// This file decides when a condition keeps its previous message, because a source is out of sight.

// nothingNew lets wording outlast a restart. Timers store no text, so wording a condition
// afresh while a component is out of sight would lose the detail. It reports whether a wait
// behind the condition is only remembered, and none has joined, left or changed its reason.
func (r *renderer) nothingNew(typ conditionType) bool {
	remembered, continued := false, 0
	if !r.anyWait(func(w tracker.Wait) bool { return len(w.Causes) == 0 }) {
		return false
	}
	for _, comp := range r.components {
		for _, w := range comp.waits {
			if !w.Behind(typ) {
				continue
			}
			was, _ := r.Previous.Timers.Of(comp.Owner).Get(w.ID)
			sameReason := w.Kind == timer.Progress || w.Reason == r.Previous.Reason(typ)
			switch {
			case r.pauseChanged(comp, was, w, typ):
				return false
			case w.Inherited && sameReason:
			case was.Behind(typ) && was.Reason == w.Reason:
				continued++
			default:
				return false
			}
			outOfSight := len(w.Causes) == 0 && !r.overdue(comp)
			remembered = remembered || outOfSight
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
			forBlindness := w.Kind == timer.Absence || w.Kind == timer.Error
			if forBlindness && stateOf(w) == StateShown {
				named[comp.Owner] = true
			}
		}
	}
	return named
}

// keptWording returns c with its previous wording, if it had this status and was worded.
func (r *renderer) keptWording(c condition) (condition, bool) {
	was := r.Previous.Condition(c.Type)
	c = saying(c, text.ExactReason(was.Reason, ""), text.Cut(text.Clean(was.Message), messageLimit))
	if c.Type == configv1.OperatorProgressing {
		c.Message = text.Line(c.Message)
		if !r.anyWait(func(w tracker.Wait) bool { return w.Kind == timer.Progress && w.Frozen() == timer.WhileAsked }) {
			c.Message = message.Short(c.Message)
		}
	}
	return c, was.Status == c.Status && c.Reason != "" && c.Message != ""
}
