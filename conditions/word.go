package conditions

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
)

// word is the rule "Always complete": it returns the four conditions, without their times.
func word(d *decision, limit int) [4]condition {
	w := wording{d, limit, namedBlind(d.outcomes)}
	return [4]condition{w.flagPlaceholder(w.available()), w.progressing(), w.degraded(), w.upgradeable()}
}

// flagPlaceholder adds a warning to Available if the release is the placeholder that OpenShift's
// tooling should have replaced. It is published all the same, since development builds use it.
func (w *wording) flagPlaceholder(c condition) condition {
	const warning = " (0.0.1-snapshot is a build placeholder, which no cluster waits for)"
	if status.IsPlaceholder(w.release) && !strings.HasSuffix(c.Message, warning) {
		c.Message = text.Cut(c.Message, w.limit-len(warning)) + warning
	}
	return c
}

// available is the rule "Available follows the install and outages".
func (w *wording) available() condition {
	c := condition{Type: configv1.OperatorAvailable, Status: configv1.ConditionFalse}
	switch {
	case anyTurned(w.outcomes, c.Type):
		return w.unhealthy(c)
	case !w.installed:
		return saying(c, ReasonInstalling, "Version "+message.Name(w.release)+" is not installed yet")
	}
	c.Status = configv1.ConditionTrue
	if w.published == "" {
		return w.healthy(c, "Available while version "+message.Name(w.release)+" is being installed")
	}
	return w.healthy(c, w.atVersion("Available"))
}

func (w *wording) degraded() condition {
	if anyTurned(w.outcomes, configv1.OperatorDegraded) {
		return w.unhealthy(condition{Type: configv1.OperatorDegraded, Status: configv1.ConditionTrue})
	}
	return w.healthy(condition{Type: configv1.OperatorDegraded, Status: configv1.ConditionFalse}, "No lasting fault")
}

func (w *wording) upgradeable() condition {
	if anyTurned(w.outcomes, configv1.OperatorUpgradeable) {
		return w.unhealthy(condition{Type: configv1.OperatorUpgradeable, Status: configv1.ConditionFalse})
	}
	return w.healthy(condition{Type: configv1.OperatorUpgradeable, Status: configv1.ConditionTrue}, "Nothing blocks an upgrade")
}

// progressing is the rule "Progressing follows changes and releases".
func (w *wording) progressing() condition {
	c := condition{Type: configv1.OperatorProgressing, Status: configv1.ConditionTrue}
	causes, failing := w.changes()
	if len(causes) == 0 && !w.pending() {
		c.Status = configv1.ConditionFalse
		return w.healthy(c, w.atVersion("Settled"))
	}
	if kept, ok := w.keptWording(c); ok && w.nothingNew(c.Type) {
		return kept
	}
	if len(causes) == 0 {
		return saying(c, ReasonAwaitingSources, w.awaitingSources(c, w.activity(failing)))
	}
	return saying(c, message.Reason(causes, w.was.reason(c.Type)), message.Short(w.activity(failing)+message.Brief(causes)))
}

// awaitingSources names the blind members that hold a release. What was named stays so over a restart.
func (w *wording) awaitingSources(c condition, activity string) string {
	var failed, absent []string
	for _, o := range w.outcomes {
		if o.err != nil && o.holdsVersion() {
			failed = append(failed, o.name())
		}
		if o.absent {
			absent = append(absent, o.name())
		}
	}
	slices.Sort(failed)
	slices.Sort(absent)
	if len(failed) > 0 {
		return message.Short(activity + text.List(failed, 3) + " could not be checked")
	}
	kept, ok := w.keptWording(c)
	if ok && kept.Reason == ReasonAwaitingSources && strings.HasPrefix(kept.Message, activity) && (w.noReports || w.anyFrozenError()) {
		return kept.Message
	}
	return message.Short(activity + "waiting for " + text.List(absent, 3) + " to report")
}

func (w *wording) anyFrozenError() bool {
	return slices.ContainsFunc(w.outcomes, func(o outcome) bool {
		return slices.ContainsFunc(o.waits, func(w wait) bool { return w.Kind == timer.Error && w.state == StateFrozen && w.Gone.IsZero() })
	})
}

// atVersion ends a message with the published version, unless that is only assumed.
func (w *wording) atVersion(start string) string {
	if w.was.versionAssumed && w.held {
		return start
	}
	return start + " at version " + message.Name(w.published)
}

// changes returns what keeps Progressing True, and whether one of those members is Degraded too.
func (w *wording) changes() (causes []message.Cause, failing bool) {
	for _, o := range w.outcomes {
		for _, wait := range o.waits {
			if wait.Kind != timer.Progress {
				continue
			}
			causes = append(causes, wait.causes...)
			if wait.state == StateFrozen {
				causes = append(causes, o.remark(w.was.reason(configv1.OperatorProgressing), "not seen to finish"))
			}
			failing = failing || o.turned(configv1.OperatorDegraded)
		}
	}
	return causes, failing
}

// activity is how the Progressing message begins.
func (w *wording) activity(failing bool) string {
	doing, failed := "Updating to ", "Error updating to "
	switch w.published {
	case "":
		doing, failed = "Installing ", "Error installing "
	case w.release:
		doing, failed = "Applying a change at ", "Error applying a change at "
	}
	if failing {
		doing = failed
	}
	return doing + message.Name(w.release) + ": "
}

// healthy words a healthy condition from the notes, or else with the given message. While a
// member is briefly out of sight its notes are too, so the wording stays.
func (w *wording) healthy(c condition, otherwise string) condition {
	if slices.ContainsFunc(w.outcomes, func(o outcome) bool { return o.blind() && !w.overdue(o) }) {
		if kept, ok := w.keptWording(c); ok {
			return kept
		}
	}
	notes := w.notes(c.Type)
	if len(notes) == 0 {
		return saying(c, ReasonAsExpected, otherwise)
	}
	return w.describing(c, notes)
}

func (w *wording) notes(typ conditionType) []message.Cause {
	var notes []message.Cause
	for _, o := range w.outcomes {
		for _, f := range o.findings {
			shown := f.On == typ || f.On == "" && typ != configv1.OperatorUpgradeable
			if f.Effect == Note && shown {
				notes = append(notes, f.cause())
			}
		}
	}
	return notes
}

// unhealthy words a condition from the waits that turn it.
func (w *wording) unhealthy(c condition) condition {
	if w.nothingNew(c.Type) {
		if kept, ok := w.keptWording(c); ok {
			return kept
		}
	}
	causes := make([]message.Cause, 0, len(w.outcomes))
	for _, o := range w.outcomes {
		for _, wait := range o.waits {
			if wait.Turned(c.Type) {
				causes = append(causes, complaints(o.member, wait)...)
			}
		}
	}
	return w.describing(c, causes)
}

// complaints returns what there is to say about a wait that has run out.
func complaints(m *member, w wait) []message.Cause {
	reason := w.shownReason()
	if w.state != StateShown {
		return []message.Cause{m.remark(reason, "last seen with "+reason+", and not yet known to have recovered")}
	}
	if w.Kind != timer.Progress {
		return w.causes
	}
	late := make([]message.Cause, len(w.causes))
	for i, c := range w.causes {
		late[i] = message.Cause{Subject: c.Subject, Reason: reason, Message: c.Message + " (" + m.name() + " has not finished in the time allowed)"}
	}
	return late
}

// describing is the rule "Reasons are steady and messages are bounded".
func (w *wording) describing(c condition, causes []message.Cause) condition {
	words := message.Describe(causes, w.limit)
	if c.Type == configv1.OperatorProgressing {
		words = message.Short(words)
	}
	return saying(c, message.Reason(causes, w.was.reason(c.Type)), words)
}
