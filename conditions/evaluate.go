package conditions

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/timer"
	"github.com/steadystate/steadystate/internal/tracker"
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
// Available, Progressing, Degraded and Upgradeable are always there, and none turns Unknown. The versions
// move to the release together, once every source has reported and none holds them. Available is False
// until that first happens. Faults show after their [Delays]; the timers are kept in the condition
// steadystate.timers, so previous must be the status as stored. Other conditions and the extension are
// kept. The same facts in any order give the same status, and that status fed back changes nothing.
//
// An error is a mistake in the program: a zero time, no source at all, or one that [Policy.Validate]
// finds. Status is then the previous one. Text from a cluster is cleaned up and never causes an error.
func (p Policy) Evaluate(previous configv1.ClusterOperatorStatus, now time.Time, reports ...Report) (Result, error) {
	e, err := evaluate(&p, clusterOperatorKind, tracker.Open(previous, now), now, reports)
	if err != nil {
		return Result{Status: *previous.DeepCopy()}, err
	}
	result := Result{Status: e.status(newRenderer(&e).render(), p.Retire), Next: e.next()}
	if !sameStatus(previous, result.Status) {
		result.Changed, result.Changes = true, Diff(previous, result.Status)
	}
	return result, nil
}

// evaluation is all that was decided, before it is put into words.
type evaluation struct {
	tracker.Input
	kind objectKind
	publication
	// components have their waits. If the operator as a whole has any, it is the last.
	components []component
	extras     extras
	// expiry is when the next report expires, or a silent source counts as healthy.
	expiry time.Time
	// noReports is whether no source has reported yet.
	noReports bool
	// versionAssumed marks a resource that keeps no version. It is taken to be at the release.
	versionAssumed bool
	// deleting marks a resource that is being deleted.
	deleting bool
}

// objectKind is what a status belongs to.
type objectKind int

const (
	clusterOperatorKind objectKind = iota
	resourceKind
)

// freshStarts is how often a gap or a new change may start one wait again.
const freshStarts = 3

// evaluate runs the steps that decide. Each returns new values, or fills in a field that is still empty.
func evaluate(p *Policy, kind objectKind, was *tracker.Previous, clock time.Time, reports []Report) (evaluation, error) {
	now := status.WholeSeconds(clock)
	in, err := validate(p, kind, reports, was.Timers)
	switch {
	case err != nil:
		return evaluation{}, err
	case len(in.sources) == 0:
		return evaluation{}, errors.New("no source is declared and none reported")
	case now.IsZero():
		return evaluation{}, errors.New("the time is zero")
	}

	sources, silenceEnds := withSilentSources(in.sources, p, clock)
	versions := gatherVersions(cmp.Or(in.release, noRelease), reports)
	components := observer{was, versions, p.Delays, clock, kind == resourceKind, kind == resourceKind && p.Ready}.observe(sources)
	published := publish(was, components, versions, p)
	e := evaluation{
		Input: tracker.Input{
			FreshStarts: freshStarts, Previous: was, Now: now, Started: status.WholeSeconds(p.Started), Delays: p.Delays.resolve(),
			Release: in.release, Pending: published.pending(in.release),
		},
		kind:        kind,
		publication: published,
		components:  components,
		expiry:      status.Earliest(nextExpiry(in.reports, clock), silenceEnds),
		noReports:   len(reports) == 0,
	}
	if kind == resourceKind {
		e.components = withUnreachedSources(e.components)
	}
	e.extras = keepRelated(in.extras, was, slices.ContainsFunc(e.components, component.mayOmitRelated))
	return enforceLimits(e.withWaits(), &in), nil
}

// withWaits moves the timers of all components to the present. It fills in their waits, which nothing has read before.
func (e evaluation) withWaits() evaluation {
	timed := make([]*tracker.Component, 0, len(e.components))
	for _, c := range e.components {
		if !c.ignored {
			timed = append(timed, c.Component)
		}
	}
	each, operator := tracker.Track(e.Input, timed)
	for i, c := range e.components {
		if !c.ignored {
			e.components[i].waits, each = each[0], each[1:]
		}
	}
	return e.withOperatorWaits(operator)
}

// operatorName is what messages call the operator as a whole.
const operatorName = "operator"

// withOperatorWaits adds waits that belong to no source.
func (e evaluation) withOperatorWaits(waits tracker.Waits) evaluation {
	if len(waits) == 0 {
		return e
	}
	operator := component{Component: &tracker.Component{Owner: timer.Operator(), Name: operatorName}}
	if last := len(e.components) - 1; last >= 0 && e.components[last].Owner == timer.Operator() {
		e.components, operator = e.components[:last], e.components[last]
	}
	operator.waits = slices.Concat(operator.waits, waits)
	e.components = append(slices.Clip(e.components), operator)
	return e
}

// turned reports whether a timer makes the condition unhealthy.
func (e *evaluation) turned(typ conditionType) bool {
	return slices.ContainsFunc(e.components, func(c component) bool { return c.waits.Turned(typ) })
}

// next returns the first deadline. With the same reports, nothing changes before it.
func (e *evaluation) next() time.Time {
	next := e.expiry
	for _, c := range e.components {
		for _, w := range c.waits {
			next = status.Earliest(next, w.Deadline)
		}
	}
	return next
}

// status builds the status to store: the four conditions, then the other conditions, then the timers.
func (e *evaluation) status(four [4]condition, retire []conditionType) configv1.ClusterOperatorStatus {
	rest := merge(e.Previous, e.extras, retire, e.Now)
	list := make([]condition, 0, max(len(e.Previous.Status.Conditions), len(four)))
	for _, c := range four {
		c.LastTransitionTime = transitionTime(e.Previous.Condition(c.Type), c.Status, e.Now)
		list = append(list, c)
	}
	list = append(list, rest.conditions...)

	for _, c := range timer.Encode(e.timers()) {
		c.LastTransitionTime = transitionTime(e.Previous.Condition(c.Type), c.Status, e.Now)
		list = append(list, c)
	}
	return configv1.ClusterOperatorStatus{
		Conditions:     list,
		Versions:       e.versions,
		RelatedObjects: rest.related,
		Extension:      runtime.RawExtension{Raw: bytes.Clone(rest.extension)},
	}
}

func (e *evaluation) timers() timer.All {
	timers := make(timer.All, 0, len(e.components))
	for _, c := range e.components {
		set := make(timer.Set, len(c.waits))
		for i, w := range c.waits {
			w.Required = c.requiredAlone
			set[i] = w.Timer
		}
		timers = append(timers, timer.Owned{Owner: c.Owner, Names: timer.Names{Source: c.source, Part: c.part}, Set: set})
	}
	return timers
}
