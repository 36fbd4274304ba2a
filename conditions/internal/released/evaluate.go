package released

import (
	"errors"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

// Policy is what stays the same between evaluations. Only Release is required.
type Policy struct {
	// Release is the version that this operator belongs to. It is an opaque string.
	Release string
	// Sources are all that must report; one that is missing from an evaluation improves
	// nothing and holds the version. If empty, the reports given are the whole set.
	Sources []string
	// Delays apply where a report sets none, and to absent sources.
	Delays Delays
	// RelatedObjects, if not nil, replace those in the status.
	RelatedObjects []configv1.ObjectReference
	// Retire lists condition types that an earlier release wrote, to be removed.
	Retire []configv1.ClusterStatusConditionType
	// MaxMessageBytes bounds each message, between 256 bytes and 32 KiB. The default is 4 KiB.
	MaxMessageBytes int
	// Started is when this process began to collect reports. If set, an absent source has the
	// whole Stall delay from then, even if the process before had begun to wait for it.
	// Package reporter sets it.
	Started time.Time
}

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
	e := evaluation{policy: p, previous: previous, now: storedTime(now)}
	if err := e.prepare(reports); err != nil {
		return Result{Status: *previous.DeepCopy()}, err
	}
	e.runTimers()

	status := configv1.ClusterOperatorStatus{
		Conditions:     e.conditions(),
		Versions:       e.versions,
		RelatedObjects: e.relatedObjects(),
	}
	previous.Extension.DeepCopyInto(&status.Extension)

	result := Result{Status: status, Next: e.nextWake()}
	if !sameStatus(&previous, &status) {
		result.Changed, result.Changes = true, Diff(previous, status)
	}
	return result, nil
}

// evaluation is the working state of one call of Evaluate.
type evaluation struct {
	policy   Policy
	previous configv1.ClusterOperatorStatus
	now      time.Time

	// sources are sorted by name. Healthy ones without timers are left out: they change nothing.
	sources []source
	// versions is the list to store, and published is its operator entry.
	versions  []configv1.OperandVersion
	published string
	// timers are the timers to store.
	timers []timer
}

func (e *evaluation) prepare(reports []Report) error {
	e.policy.Release = storedString(e.policy.Release)
	if strings.TrimSpace(e.policy.Release) == "" {
		return errors.New("the policy has no release")
	}
	if e.now.IsZero() {
		return errors.New("the time is zero")
	}
	members, err := matchReports(e.policy.Sources, reports)
	if err != nil {
		return err
	}
	operands, unproven := operandVersions(e.policy.Release, reports)
	e.gatherSources(&members, unproven)
	e.settleVersions(operands)
	return nil
}

// runTimers moves every timer to the present.
func (e *evaluation) runTimers() {
	if len(e.sources) == 0 {
		return
	}
	e.timers = make([]timer, 0, len(e.sources))
	e.adoptProgress()
	for i := range e.sources {
		e.timeProgress(&e.sources[i])
		e.timeAbsence(&e.sources[i])
	}
	e.timeFaults(configv1.OperatorAvailable, outageTimer)
	e.timeFaults(configv1.OperatorDegraded, faultTimer, errorTimer)
	e.timeFaults(configv1.OperatorUpgradeable, upgradeTimer)
}

// conditions lists the four conditions, then others' conditions, then the timers.
func (e *evaluation) conditions() []condition {
	list := make([]condition, 4, max(len(e.previous.Conditions), 4+len(e.timers)))
	notes := e.notes()
	e.stamp(&list[0], configv1.OperatorAvailable, e.available(notes))
	e.stamp(&list[1], configv1.OperatorProgressing, e.progressing(notes))
	e.stamp(&list[2], configv1.OperatorDegraded, e.degraded(notes))
	e.stamp(&list[3], configv1.OperatorUpgradeable, e.upgradeable())
	list = e.appendForeign(list)

	first := len(list)
	for i := range e.timers {
		list = e.timers[i].appendStored(list)
	}
	slices.SortFunc(list[first:], byType)
	return list
}
