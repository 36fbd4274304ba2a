package conditions

import (
	"cmp"
	"maps"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// Explanation says what one source or part does to the status, and what it will do next.
type Explanation struct {
	// Source is empty for the waits of the operator as a whole.
	Source string
	// Part is empty for a source. A part that the report does not list is known only by a hash.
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
	// Since is when the wait began. Once it has been shown, it is when that happened.
	Since time.Time
	// Deadline is when the state changes if no report does. Zero means never.
	Deadline time.Time
	// Then says what happens next. It is for people.
	Then string
}

// WaitKind is what a [Wait] is for. Later releases may add kinds.
type WaitKind string

// The kinds of wait.
const (
	WaitOutage         WaitKind = "Outage"         // Unavailable findings, before Available turns False
	WaitFault          WaitKind = "Fault"          // Degraded and Unavailable findings, before Degraded turns True
	WaitNotUpgradeable WaitKind = "NotUpgradeable" // NotUpgradeable findings
	WaitError          WaitKind = "Error"          // the report's error
	WaitProgress       WaitKind = "Progress"       // a change or a release that has yet to finish
	WaitAbsence        WaitKind = "Absence"        // a source that has yet to report
	WaitStreak         WaitKind = "Streak"         // one fault after another, with no recovery in between
	WaitRelease        WaitKind = "Release"        // a release that has yet to be published
	WaitLimit          WaitKind = "Limit"          // reports that are more than a status can hold; it has no delay
)

// Explain says why [Policy.Evaluate] gives the status that it does for the same arguments: who
// holds the version, which delays are running, and what happens when they run out. It returns
// one explanation for each source, sorted by name, each followed by its parts. A last one, with
// an empty Source, has the waits of the operator as a whole, if there are any.
func (p Policy) Explain(previous configv1.ClusterOperatorStatus, now time.Time, reports ...Report) ([]Explanation, error) {
	d, err := decide(&p, recall(previous, now), now, reports)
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
	for _, o := range d.outcomes {
		e := explain(o)
		byName[name{e.Source, e.Part}] = e
	}
	return slices.SortedFunc(maps.Values(byName), compareExplanations), nil
}

func compareExplanations(a, b Explanation) int {
	return cmp.Or(trueFirst(a.Source != "", b.Source != ""), cmp.Compare(a.Source, b.Source), cmp.Compare(a.Part, b.Part))
}

func explain(o outcome) Explanation {
	e := Explanation{Source: o.source, Part: cmp.Or(o.part, o.owner.Part), Blind: o.blind(), HoldsVersion: o.holdsVersion()}
	if e.HoldsVersion {
		e.Why = whyHeld(o.member)
	}
	for _, w := range slices.SortedFunc(slices.Values(o.waits), func(a, b wait) int { return a.Compare(b.ID) }) {
		if w.Kind != timer.Held {
			e.Waits = append(e.Waits, explainWait(o.member, w))
		}
	}
	return e
}

func whyHeld(m *member) string {
	switch {
	case m.absent:
		return "it has not reported"
	case m.err != nil:
		return message.Short("it could not be checked: " + m.err.Error())
	case m.sourceBlind:
		return "its source is blind"
	}
	return message.Short(message.Brief(m.awaited()))
}

func explainWait(m *member, w wait) Wait {
	told := Wait{Kind: waitKind(w.Kind), State: w.state, Condition: w.Kind.Turns(), Reason: w.shownReason(), Since: w.Since, Deadline: w.deadline}
	if w.Kind == timer.Progress && m.role == Optional {
		return Wait{Kind: WaitProgress, State: w.state, Since: w.Since, Then: "it keeps Progressing True until it finishes, and never stalls"}
	}
	if w.state == StateWaiting && w.deadline.Sub(w.Since) >= longestDelay {
		told.Deadline, told.Then = time.Time{}, "it never shows, since its delay has no end"
		return told
	}
	unhealthy := string(told.Condition) + "=False"
	if told.Condition == configv1.OperatorDegraded {
		unhealthy = "Degraded=True"
	}
	switch {
	case w.state == StateWaiting:
		told.Then = "it makes " + unhealthy
	case w.state == StateShown:
		told.Then = "it keeps " + unhealthy + " until it is over"
	case w.state == StateRecovering && w.Fired:
		told.Then = "it stops keeping " + unhealthy + ", unless it comes back"
	case w.state == StateRecovering:
		told.Then = "it is forgotten, unless it comes back"
	case w.Fired:
		told.Then = "it keeps " + unhealthy + " until its source can see again"
	case w.Kind == timer.Release:
		told.Then = "it cannot run out while a source that holds the release is Degraded"
	case !m.blind():
		told.Then = "it cannot run out while a rollout excuses the fault"
	default:
		told.Then = "it cannot run out until its source can see again"
	}
	return told
}

func waitKind(kind timer.Kind) WaitKind {
	switch kind {
	case timer.Outage:
		return WaitOutage
	case timer.Blocker:
		return WaitNotUpgradeable
	case timer.Error:
		return WaitError
	case timer.Progress:
		return WaitProgress
	case timer.Absence:
		return WaitAbsence
	case timer.OutageStreak, timer.FaultStreak, timer.BlockerStreak:
		return WaitStreak
	case timer.Release:
		return WaitRelease
	case timer.Limit:
		return WaitLimit
	default:
		return WaitFault
	}
}
