package conditions

import (
	"cmp"
	"maps"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/timer"
	"github.com/steadystate/steadystate/internal/tracker"
)

// Explanation says what one source or part does to the status, and what it will do next.
type Explanation struct {
	// Source is empty for the waits of the operator as a whole.
	Source string
	// Part is empty for a source. A part that the report does not list may be known only by a hash.
	Part string
	// Blind is whether it has not reported, or could not look.
	Blind bool
	// HoldsVersion is whether it keeps a new version from being published. A source's does not
	// include its parts, which have explanations of their own.
	HoldsVersion bool
	// Why says what makes it hold the version. It is for people.
	Why   string
	Waits []Wait
}

// Wait is one delay that is running, or that has run out.
type Wait struct {
	Kind  WaitKind
	State WaitState
	// Condition is the one that the wait makes unhealthy. It is empty if there is none.
	Condition configv1.ClusterStatusConditionType
	// Reason is the one that it gives that condition. It is empty if the status does not remember it.
	Reason string
	// Since is when the wait began. Once it has been shown, it is when that happened. It is zero
	// for what can never show, because the role is Informational or the delay is Never.
	Since time.Time
	// Deadline is when the state changes if no report does. Zero means never.
	Deadline time.Time
	// Then says what happens next. It is for people.
	Then string
}

// WaitState is where a wait stands.
type WaitState string

const (
	// StateWaiting means that the fault is reported, but its delay has not run out.
	StateWaiting WaitState = "Waiting"
	// StateShown means that the fault has lasted, and its condition is unhealthy.
	StateShown WaitState = "Shown"
	// StateRecovering means that the fault has gone, but not yet for the whole recovery window.
	StateRecovering WaitState = "Recovering"
	// StateFrozen means that the wait can neither run out nor end for now, because the source is blind
	// or paused, or a rollout excuses it. If its delay passes while the source is blind, it starts again.
	StateFrozen WaitState = "Frozen"
)

// WaitKind is what a [Wait] is for. Later releases may add kinds.
type WaitKind string

// The kinds of wait.
const (
	WaitOutage         WaitKind = "Outage"         // Unavailable findings, before Available turns False
	WaitFault          WaitKind = "Fault"          // Degraded and Unavailable findings, before Degraded turns True
	WaitNotUpgradeable WaitKind = "NotUpgradeable" // NotUpgradeable findings
	WaitTerminal       WaitKind = "Terminal"       // Terminal findings; it has no delay
	WaitError          WaitKind = "Error"          // the report's error
	WaitProgress       WaitKind = "Progress"       // a change or a release that has yet to finish
	WaitAbsence        WaitKind = "Absence"        // a source that has yet to report
	WaitStreak         WaitKind = "Streak"         // one fault after another, with no recovery in between
	WaitUnwell         WaitKind = "Unwell"         // faults and rollouts in turn, with no recovery in between
	WaitRelease        WaitKind = "Release"        // a release that has yet to be published
	WaitLimit          WaitKind = "Limit"          // reports that are more than a status can hold; it has no delay
)

// Explain says why [Policy.Evaluate] gives the status that it does for the same arguments: who holds the version, which
// delays are running, and what happens when they run out. It returns one explanation for each source, sorted by name, each
// followed by its parts. A last one, with an empty Source, has the waits of the operator as a whole, if there are any.
func (p Policy) Explain(previous configv1.ClusterOperatorStatus, now time.Time, reports ...Report) ([]Explanation, error) {
	e, err := evaluate(&p, clusterOperatorKind, tracker.Open(previous, now), now, reports)
	if err != nil {
		return nil, err
	}
	type name struct{ source, part string }
	byName := map[name]Explanation{}
	for _, r := range reports {
		byName[name{r.Source, ""}] = Explanation{Source: r.Source}
		for _, part := range r.Parts {
			byName[name{r.Source, part.Source}] = Explanation{Source: r.Source, Part: part.Source}
		}
	}
	for _, c := range e.components {
		told := explain(c)
		byName[name{told.Source, told.Part}] = told
	}
	return slices.SortedFunc(maps.Values(byName), compareExplanations), nil
}

func compareExplanations(a, b Explanation) int {
	return cmp.Or(status.TrueFirst(a.Source != "", b.Source != ""), cmp.Compare(a.Source, b.Source), cmp.Compare(a.Part, b.Part))
}

func explain(c component) Explanation {
	e := Explanation{Source: c.source, Part: cmp.Or(c.part, c.Owner.Part), Blind: c.Blind(), HoldsVersion: c.HoldsVersion()}
	if e.HoldsVersion {
		e.Why = whyHeld(c)
	}
	for _, w := range slices.SortedFunc(slices.Values(c.waits), func(a, b tracker.Wait) int { return a.Compare(b.ID) }) {
		if w.Kind.Spec().Wait != "" {
			e.Waits = append(e.Waits, explainWait(c, w))
		}
	}
	e.Waits = append(e.Waits, explainUntimed(c)...)
	return e
}

// explainUntimed returns a wait for each kind and reason that the component has no timer for.
func explainUntimed(c component) []Wait {
	then := "it never shows, since its delay has no end"
	if c.ignored {
		then = "it turns nothing, since its role is Informational"
	}
	var waits []Wait
	for _, f := range c.untimed {
		waits = append(waits, Wait{Kind: WaitKind(f.Timer.Kind.Spec().Wait), State: StateWaiting, Reason: f.Cause.Reason, Then: then})
	}
	if c.ignored && len(c.Awaited) > 0 && len(waits) == 0 {
		waits = append(waits, Wait{Kind: WaitProgress, State: StateWaiting, Reason: message.Reason(c.Awaited), Then: then})
	}
	slices.SortFunc(waits, func(a, b Wait) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Reason, b.Reason)) })
	return slices.Compact(waits)
}

func whyHeld(c component) string {
	switch {
	case c.Absent:
		return "it has not reported"
	case c.Paused:
		return oneLine(c.Awaited, messageLimit)
	case c.Failed:
		return message.Short(c.failure().Message)
	case c.SourceBlind:
		return "its source is blind"
	}
	return message.Short(message.Brief(c.Awaited))
}

func explainWait(c component, w tracker.Wait) Wait {
	told := Wait{Kind: WaitKind(w.Kind.Spec().Wait), State: stateOf(w), Since: w.Since()}
	if w.Kind == timer.Progress && !c.Required {
		told.Then = "it keeps Progressing True until it finishes, and never stalls"
		return told
	}
	told.Condition, told.Reason = w.Kind.Turns(), shownReason(w)
	if told.State == StateWaiting && w.Deadline.IsZero() {
		told.Then = "it never shows, since its delay has no end"
		return told
	}
	if told.State != StateFrozen {
		told.Deadline = w.Deadline
	}
	told.Then = whatFollows(w)
	return told
}

func stateOf(w tracker.Wait) WaitState {
	switch {
	case w.Frozen() == timer.WhileBlind && !w.Deadline.IsZero(): // a streak that an absence carries on
		return StateWaiting
	case w.Frozen() != timer.Running:
		return StateFrozen
	case !w.Cleared().IsZero():
		return StateRecovering
	case w.Fired():
		return StateShown
	}
	return StateWaiting
}

var freezes = map[timer.Freeze]string{
	timer.WhileBlind:          "until its source can see again",
	timer.WhileExcused:        "while a rollout excuses the fault",
	timer.WhileHolderDegraded: "while a source that holds the release is Degraded",
	timer.WhileAsked:          "while its source is paused, or has no limit",
}

func whatFollows(w tracker.Wait) string {
	unhealthy := string(w.Kind.Turns()) + "=False"
	if w.Kind.Turns() == configv1.OperatorDegraded {
		unhealthy = "Degraded=True"
	}
	until, frozen := freezes[w.Frozen()], stateOf(w) == StateFrozen
	switch {
	case frozen && w.Fired():
		return "it keeps " + unhealthy + " " + until
	case frozen:
		return "it cannot run out " + until
	case w.State() == timer.Firing:
		return "it keeps " + unhealthy + " until it is over"
	case w.State() == timer.Recovering:
		return "it stops keeping " + unhealthy + ", unless it comes back"
	case !w.Cleared().IsZero():
		return "it is forgotten, unless it comes back"
	}
	return "it makes " + unhealthy
}
