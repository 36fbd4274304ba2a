package conditions

import (
	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/text"
)

// The reasons that Evaluate gives by itself.
const (
	reasonAsExpected      = "AsExpected"
	reasonInstalling      = "Installing"
	reasonAwaitingSources = "AwaitingSources"
	reasonStalled         = "ProgressStalled"
	reasonSourceAbsent    = "SourceAbsent"
	reasonSourceError     = "SourceError"
	reasonInvalidVersion  = "InvalidVersion"
	reasonWaiting         = "Waiting"
	reasonUnknown         = "Unknown"
)

// wording is the reason and message of a condition.
type wording struct{ reason, message string }

func (e *evaluation) available(notes []Finding) condition {
	const typ = configv1.OperatorAvailable
	switch {
	case e.anyFired(typ):
		return e.unhealthy(typ, configv1.ConditionFalse)
	case e.published == "":
		return e.stamp(typ, configv1.ConditionFalse, wording{reasonInstalling, "Version " + shortName(e.policy.Release) + " is not installed yet"})
	}
	return e.healthy(typ, configv1.ConditionTrue, notes, "Available at version "+shortName(e.published))
}

func (e *evaluation) degraded(notes []Finding) condition {
	const typ = configv1.OperatorDegraded
	if e.anyFired(typ) {
		return e.unhealthy(typ, configv1.ConditionTrue)
	}
	return e.healthy(typ, configv1.ConditionFalse, notes, "No lasting fault")
}

func (e *evaluation) upgradeable() condition {
	const typ = configv1.OperatorUpgradeable
	if e.anyFired(typ) {
		return e.unhealthy(typ, configv1.ConditionFalse)
	}
	return e.healthy(typ, configv1.ConditionTrue, nil, "Nothing blocks an upgrade")
}

func (e *evaluation) progressing(notes []Finding) condition {
	const typ = configv1.OperatorProgressing
	var causes []Finding
	failing := false
	for i := range e.timers {
		t := &e.timers[i]
		if t.kind != progressTimer {
			continue
		}
		causes = append(causes, t.causes...)
		if len(t.causes) == 0 {
			causes = append(causes, t.source.finding(e.previousReason(typ), "not seen to finish"))
		}
		failing = failing || e.isDegraded(t.source)
	}
	if len(causes) == 0 && e.published == e.policy.Release {
		return e.healthy(typ, configv1.ConditionFalse, notes, "Settled at version "+shortName(e.published))
	}
	if kept, ok := e.keptWording(typ, configv1.ConditionTrue); ok && e.onHold(func(t *timer) bool { return t.kind == progressTimer }) {
		return e.stamp(typ, configv1.ConditionTrue, kept)
	}
	return e.stamp(typ, configv1.ConditionTrue, e.progressWording(causes, failing))
}

func (e *evaluation) isDegraded(s *source) bool {
	for i := range e.timers {
		if t := &e.timers[i]; t.source == s && t.fired && t.kind.turns() == configv1.OperatorDegraded {
			return true
		}
	}
	return false
}

func (e *evaluation) progressWording(causes []Finding, failing bool) wording {
	doing, failed := "Updating to ", "Error updating to "
	switch e.published {
	case "":
		doing, failed = "Installing ", "Error installing "
	case e.policy.Release:
		doing, failed = "Applying a change at ", "Error applying a change at "
	}
	if failing {
		doing = failed
	}
	doing += shortName(e.policy.Release) + ": "
	if len(causes) == 0 {
		return wording{reasonAwaitingSources, doing + "waiting for every source to report"}
	}
	return wording{pickReason(causes, e.previousReason(configv1.OperatorProgressing)), text.Cut(doing+brief(causes), shortLine)}
}

// healthy words a healthy condition. While a source is briefly out of sight its notes are too,
// so the wording stays.
func (e *evaluation) healthy(typ conditionType, status configv1.ConditionStatus, notes []Finding, message string) condition {
	for i := range e.sources {
		if s := &e.sources[i]; s.blind() && !e.overdue(s) {
			if kept, ok := e.keptWording(typ, status); ok {
				return e.stamp(typ, status, kept)
			}
			break
		}
	}
	switch {
	case len(notes) == 0:
		return e.stamp(typ, status, wording{reasonAsExpected, message})
	case typ == configv1.OperatorProgressing:
		message = text.Cut(text.Line(describe(notes, e.messageLimit())), shortLine)
	default:
		message = describe(notes, e.messageLimit())
	}
	return e.stamp(typ, status, wording{pickReason(notes, e.previousReason(typ)), message})
}

// unhealthy words a condition from the fired timers that turn it.
func (e *evaluation) unhealthy(typ conditionType, status configv1.ConditionStatus) condition {
	turns := func(t *timer) bool { return t.fired && t.kind.turns() == typ }
	if e.onHold(turns) {
		if kept, ok := e.keptWording(typ, status); ok {
			return e.stamp(typ, status, kept)
		}
	}
	var causes []Finding
	for i := range e.timers {
		if t := &e.timers[i]; turns(t) {
			causes = t.appendCauses(causes)
		}
	}
	return e.stamp(typ, status, wording{pickReason(causes, e.previousReason(typ)), describe(causes, e.messageLimit())})
}

// appendCauses adds what there is to say about a fired timer.
func (t *timer) appendCauses(causes []Finding) []Finding {
	reason := t.reason
	if t.kind == progressTimer {
		reason = reasonStalled
	}
	switch {
	case len(t.causes) == 0:
		return append(causes, t.source.finding(reason, "last seen with "+reason+", and not yet known to have recovered"))
	case t.kind == progressTimer:
		late := " (" + shortName(t.source.name) + " has not finished in the time allowed)"
		for _, f := range t.causes {
			causes = append(causes, Finding{Subject: f.Subject, Reason: reason, Message: f.Message + late})
		}
		return causes
	}
	return append(causes, t.causes...)
}

// onHold reports whether a condition should keep its wording: some of the timers behind it are
// only remembered, for a short while, and no timer has joined, left or changed its reason.
// Timers store no text, so wording it afresh would lose the detail on every restart.
func (e *evaluation) onHold(behind func(*timer) bool) bool {
	hold := false
	for i := 0; i < len(e.timers) && !hold; i++ {
		t := &e.timers[i]
		hold = behind(t) && len(t.causes) == 0 && !e.overdue(t.source)
	}
	if !hold {
		return false
	}

	balance := 0
	for i := range e.timers {
		if t := &e.timers[i]; behind(t) {
			was, known := t.source.storedTimer(t.timerID)
			if !known || !behind(&was) || was.reason != t.reason {
				return false
			}
			balance++
		}
	}
	for i := range e.sources {
		for j := range e.sources[i].stored {
			if behind(&e.sources[i].stored[j]) {
				balance--
			}
		}
	}
	return balance == 0
}

// keptWording returns the previous wording, if the condition had this status and was worded.
func (e *evaluation) keptWording(typ conditionType, status configv1.ConditionStatus) (wording, bool) {
	was, _ := Find(e.previous.Conditions, typ)
	kept := wording{text.Token(was.Reason, ""), text.Cut(text.Clean(was.Message), e.messageLimit())}
	if typ == configv1.OperatorProgressing {
		kept.message = text.Cut(text.Line(kept.message), shortLine)
	}
	return kept, was.Status == status && kept.reason != "" && kept.message != ""
}

func (e *evaluation) previousReason(typ conditionType) string {
	was, _ := Find(e.previous.Conditions, typ)
	return text.Token(was.Reason, reasonUnknown)
}

// stamp completes a condition with its transition time.
func (e *evaluation) stamp(typ conditionType, status configv1.ConditionStatus, w wording) condition {
	was, _ := Find(e.previous.Conditions, typ)
	return condition{
		Type: typ, Status: status, Reason: w.reason, Message: w.message,
		LastTransitionTime: transitionTime(was, status, e.now),
	}
}

func (e *evaluation) notes() []Finding {
	var notes []Finding
	for i := range e.sources {
		for _, f := range e.sources[i].findings {
			if f.Effect == Note {
				notes = append(notes, f)
			}
		}
	}
	return notes
}
