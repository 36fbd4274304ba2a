package conditions

import (
	"errors"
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
// An error is a mistake in the program: a zero time, no source at all, or one that
// [Policy.Validate] finds. Status is then the previous one. Text from a cluster is cleaned up
// and never causes an error.
func (p Policy) Evaluate(previous configv1.ClusterOperatorStatus, now time.Time, reports ...Report) (Result, error) {
	d, err := decide(&p, recall(previous, now), now, reports)
	if err != nil {
		return Result{Status: *previous.DeepCopy()}, err
	}
	result := Result{Status: encode(&d, word(&d, messageLimit(&p)), p.Retire), Next: d.next()}
	if !sameStatus(previous, result.Status) {
		result.Changed, result.Changes = true, Diff(previous, result.Status)
	}
	return result, nil
}

// decide runs the stages that decide; docs/architecture.md has the picture.
// Each returns new values, and changes none that it is given.
func decide(p *Policy, was *memory, clock time.Time, reports []Report) (decision, error) {
	in, err := accept(p, reports)
	switch {
	case err != nil:
		return decision{}, err
	case len(in.roster) == 0:
		return decision{}, errors.New("no source is declared and none reported")
	case timer.Stamp(clock).IsZero():
		return decision{}, errors.New("the time is zero")
	}

	claims := gatherVersions(in.release, in.reports)
	seer := observer{was, claims, p.Delays, clock}
	members := seer.observe(in.roster)
	at := &moment{
		was: was, now: timer.Stamp(clock), started: timer.Stamp(p.Started), release: in.release, delays: p.Delays.resolve(),
		publication: publish(was, members, claims, p),
		legacy:      inherit(was, in.release),
	}
	outcomes := make([]outcome, len(members))
	for i := range members {
		outcomes[i] = step(&members[i], at)
	}
	outcomes = withOperator(outcomes, timeRelease(outcomes, at), was)
	d := decision{moment: at, outcomes: keepUnhealthy(outcomes, at), expiry: nextExpiry(in.reports, clock), noReports: len(reports) == 0}
	d.extras = keepRelated(in.extras, was, d.anyBlind())
	return fit(d, &in), nil
}
