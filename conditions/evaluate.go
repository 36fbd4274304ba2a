package conditions

import (
	"errors"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/timer"
)

// Result is the outcome of [Policy.Evaluate].
type Result struct {
	// Status is the status to store. It shares no memory with the arguments.
	Status configv1.ClusterOperatorStatus
	// Changed is whether Status differs from the previous one at all, and so needs a write.
	Changed bool
	// Changes are the differences worth an event, as [Diff] gives them.
	Changes []Change
	// Next is when to evaluate again even if no report changes. Zero means no need.
	Next time.Time
}

// Evaluate returns the status that follows from the previous one, the time and the reports.
//
// Available, Progressing, Degraded and Upgradeable are always there, True or False. The
// versions move to the release together, once every source has reported and none holds them.
// Available is False until that first happens. Faults show after their [Delays]; the timers
// are extra conditions with the prefix "steadystate", so previous must be the status as
// stored. Other conditions and the extension are kept. The same facts in any order give the
// same status, and that status fed back changes nothing.
//
// An error is a mistake in the program: no release, no time, no source, more than 1,024, or a
// source that is unnamed, repeated or not declared. Status is then the previous one. Text from
// a cluster is cleaned up and never causes an error.
func (p Policy) Evaluate(previous configv1.ClusterOperatorStatus, now time.Time, reports ...Report) (Result, error) {
	d, err := p.decide(previous, now, reports)
	if err != nil {
		return Result{Status: *previous.DeepCopy()}, err
	}
	result := Result{Status: encode(p, d, word(d, p.messageLimit())), Next: nextDeadline(d.outcomes)}
	if !sameStatus(previous, result.Status) {
		result.Changed, result.Changes = true, Diff(previous, result.Status)
	}
	return result, nil
}

// decide runs the stages that decide. Each returns new values and changes none that it is given.
func (p Policy) decide(previous configv1.ClusterOperatorStatus, clock time.Time, reports []Report) (decision, error) {
	now, release := timer.Stamp(clock), storedString(p.Release)
	if strings.TrimSpace(release) == "" {
		return decision{}, errors.New("the policy has no release")
	}
	if now.IsZero() {
		return decision{}, errors.New("the time is zero")
	}
	was := recall(previous, now)

	set, err := newRoster(p.Sources, reports)
	if err != nil {
		return decision{}, err
	}
	claims := gatherVersions(release, reports)
	members := observe(set, was.timers, claims, p.Delays)
	versions := publish(was, members, claims)
	legacy := inherit(was, members, release)

	m := moment{was: was, now: now, started: timer.Stamp(p.Started), release: release, published: findVersion(versions, operatorEntry), legacy: legacy}
	outcomes := make([]outcome, len(members))
	for i := range members {
		outcomes[i] = step(&members[i], m)
	}
	return decision{moment: m, versions: versions, outcomes: keepUnhealthy(outcomes, m)}, nil
}
