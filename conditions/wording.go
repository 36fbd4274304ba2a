package conditions

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
)

// wording puts a decision into words. It only reads.
type wording struct {
	*decision
	// limit is the most bytes in a message.
	limit int
	// namedBlind are the members whose absence or error is shown.
	namedBlind map[timer.Owner]bool
}

func saying(c condition, reason, words string) condition {
	c.Reason, c.Message = reason, words
	return c
}

// nothingNew is the rule "Wording outlasts a restart". Timers store no text, so wording a
// condition afresh while a member is out of sight would lose the detail. It reports whether a wait
// behind the condition is only remembered, and none has joined, left or changed its reason.
func (w *wording) nothingNew(typ conditionType) bool {
	remembered, continued := false, 0
	for _, o := range w.outcomes {
		for _, wait := range o.waits {
			if !wait.Behind(typ) {
				continue
			}
			was, _ := o.stored.Get(wait.ID)
			switch {
			case wait.inherited && (wait.Kind == timer.Progress || wait.Reason == w.was.reason(typ)):
			case was.Behind(typ) && was.Reason == wait.Reason:
				continued++
			default:
				return false
			}
			remembered = remembered || len(wait.causes) == 0 && !w.overdue(o)
		}
	}
	return remembered && continued == w.was.behind(typ)
}

// overdue reports whether a blind member, or its source, has been so for long enough to be named in Degraded.
func (w *wording) overdue(o outcome) bool {
	return w.namedBlind[o.owner] || w.namedBlind[timer.Owner{Source: o.owner.Source}]
}

func namedBlind(outcomes []outcome) map[timer.Owner]bool {
	named := map[timer.Owner]bool{}
	for _, o := range outcomes {
		for _, w := range o.waits {
			if w.state == StateShown && (w.Kind == timer.Absence || w.Kind == timer.Error) {
				named[o.owner] = true
			}
		}
	}
	return named
}

// keptWording returns c with its previous wording, if it had this status and was worded.
func (w *wording) keptWording(c condition) (condition, bool) {
	was := w.was.condition(c.Type)
	c = saying(c, text.Reason(was.Reason, ""), text.Cut(text.Clean(was.Message), w.limit))
	if c.Type == configv1.OperatorProgressing {
		c.Message = message.Short(c.Message)
	}
	return c, was.Status == c.Status && c.Reason != "" && c.Message != ""
}
