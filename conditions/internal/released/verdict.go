package released

import (
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/text"
)

const (
	reasonWaiting = "Waiting"
	reasonUnknown = "Unknown"
)

// verdict is what a condition says.
type verdict struct {
	status          configv1.ConditionStatus
	reason, message string
}

func (e *evaluation) available(notes []*Finding) verdict {
	const typ = configv1.OperatorAvailable
	switch {
	case anyFired(e.timers, typ):
		return e.unhealthy(typ, configv1.ConditionFalse)
	case e.published == "":
		return verdict{configv1.ConditionFalse, ReasonInstalling, "Version " + shortName(e.policy.Release) + " is not installed yet"}
	}
	return e.healthy(typ, configv1.ConditionTrue, notes, e.atVersion(typ, "Available at version "))
}

func (e *evaluation) degraded(notes []*Finding) verdict {
	const typ = configv1.OperatorDegraded
	if anyFired(e.timers, typ) {
		return e.unhealthy(typ, configv1.ConditionTrue)
	}
	return e.healthy(typ, configv1.ConditionFalse, notes, "No lasting fault")
}

func (e *evaluation) upgradeable() verdict {
	const typ = configv1.OperatorUpgradeable
	if anyFired(e.timers, typ) {
		return e.unhealthy(typ, configv1.ConditionFalse)
	}
	return e.healthy(typ, configv1.ConditionTrue, nil, "Nothing blocks an upgrade")
}

func (e *evaluation) progressing(notes []*Finding) verdict {
	const typ = configv1.OperatorProgressing
	var causes []*Finding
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
		return e.healthy(typ, configv1.ConditionFalse, notes, e.atVersion(typ, "Settled at version "))
	}
	if e.onHold(func(t *timer) bool { return t.kind == progressTimer }) {
		if kept, ok := e.keptWording(typ, configv1.ConditionTrue); ok {
			return kept
		}
	}
	return e.inProgress(causes, failing)
}

func (e *evaluation) isDegraded(s *source) bool {
	for i := range e.timers {
		if t := &e.timers[i]; t.source == s && t.turned(configv1.OperatorDegraded) {
			return true
		}
	}
	return false
}

func (e *evaluation) inProgress(causes []*Finding, failing bool) verdict {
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
		return verdict{configv1.ConditionTrue, ReasonAwaitingSources, doing + "waiting for every source to report"}
	}
	return verdict{configv1.ConditionTrue, pickReason(causes, e.previousReason(configv1.OperatorProgressing)), text.Cut(doing+brief(causes), shortLine)}
}

// atVersion ends a message with the published version. It is mostly the previous message, and then costs nothing.
func (e *evaluation) atVersion(typ conditionType, start string) string {
	version, previous := shortName(e.published), e.was(typ).Message
	if rest, ok := strings.CutPrefix(previous, start); ok && rest == version {
		return previous
	}
	return start + version
}

// healthy words a healthy condition. While a source is briefly out of sight its notes are too,
// so the wording stays.
func (e *evaluation) healthy(typ conditionType, status configv1.ConditionStatus, notes []*Finding, message string) verdict {
	for i := range e.sources {
		if s := &e.sources[i]; s.blind() && !e.overdue(s) {
			if kept, ok := e.keptWording(typ, status); ok {
				return kept
			}
			break
		}
	}
	switch {
	case len(notes) == 0:
		return verdict{status, ReasonAsExpected, message}
	case typ == configv1.OperatorProgressing:
		message = text.Cut(text.Line(describe(notes, e.messageLimit())), shortLine)
	default:
		message = describe(notes, e.messageLimit())
	}
	return verdict{status, pickReason(notes, e.previousReason(typ)), message}
}

// unhealthy words a condition from the fired timers that turn it.
func (e *evaluation) unhealthy(typ conditionType, status configv1.ConditionStatus) verdict {
	turns := func(t *timer) bool { return t.turned(typ) }
	if e.onHold(turns) {
		if kept, ok := e.keptWording(typ, status); ok {
			return kept
		}
	}
	causes := make([]*Finding, 0, len(e.timers))
	for i := range e.timers {
		if t := &e.timers[i]; turns(t) {
			causes = t.appendCauses(causes)
		}
	}
	return verdict{status, pickReason(causes, e.previousReason(typ)), describe(causes, e.messageLimit())}
}

// appendCauses adds what there is to say about a fired timer.
func (t *timer) appendCauses(causes []*Finding) []*Finding {
	reason := t.reason
	if t.kind == progressTimer {
		reason = ReasonProgressStalled
	}
	switch {
	case len(t.causes) == 0:
		return append(causes, t.source.finding(reason, "last seen with "+reason+", and not yet known to have recovered"))
	case t.kind == progressTimer:
		late := " (" + shortName(t.source.name) + " has not finished in the time allowed)"
		for _, f := range t.causes {
			causes = append(causes, &Finding{Subject: f.Subject, Reason: reason, Message: f.Message + late})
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
func (e *evaluation) keptWording(typ conditionType, status configv1.ConditionStatus) (verdict, bool) {
	was := e.was(typ)
	kept := verdict{status, text.Token(was.Reason, ""), text.Cut(text.Clean(was.Message), e.messageLimit())}
	if typ == configv1.OperatorProgressing {
		kept.message = text.Cut(text.Line(kept.message), shortLine)
	}
	return kept, was.Status == status && kept.reason != "" && kept.message != ""
}

func (e *evaluation) previousReason(typ conditionType) string {
	return text.Token(e.was(typ).Reason, reasonUnknown)
}

// was returns a condition of the previous status, which is empty if there was none.
func (e *evaluation) was(typ conditionType) *condition {
	for i := range e.previous.Conditions {
		if c := &e.previous.Conditions[i]; c.Type == typ {
			return c
		}
	}
	return &condition{}
}

// stamp fills in a condition, with its transition time.
func (e *evaluation) stamp(c *condition, typ conditionType, v verdict) {
	c.Type, c.Status, c.Reason, c.Message = typ, v.status, v.reason, v.message
	c.LastTransitionTime = transitionTime(e.was(typ), v.status, e.now)
}

func (e *evaluation) notes() []*Finding {
	var notes []*Finding
	for i := range e.sources {
		notes = append(notes, e.sources[i].pick(func(effect Effect) bool { return effect == Note })...)
	}
	return notes
}
