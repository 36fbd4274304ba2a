package conditions

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
	"github.com/steadystate/steadystate/internal/tracker"
)

// ResourceResult is the outcome of [Policy.EvaluateResource]. Its first four fields are those of [Result].
type ResourceResult struct {
	Status  ResourceStatus
	Changed bool
	Changes []Change
	Next    time.Time
	// ObservedGeneration is the generation that the conditions describe. Store it as
	// status.observedGeneration, which Flux and Helm read.
	ObservedGeneration int64
	// RequeueAfter is how long a controller may wait before it reconciles again. Zero means no need.
	// It ends at Next, and is at most 30 seconds while anything is not as wanted, unless that is Terminal.
	// A source's error is tried again after a second at first.
	RequeueAfter time.Duration
}

// EvaluateResource is [Policy.Evaluate] for a resource that holds []metav1.Condition. To evaluate and
// store in one call, use package update.
//
// The release may be empty. No message then names an install or a version. Available starts False,
// and until it is first True, a source that holds it has the Stall delay and a rollout's excuses.
//
// Pass the generation that the reports were computed from, not that of the live object, which may be newer. It
// becomes the observedGeneration of the library's conditions once every source has seen it, or the resource is
// Stalled. A source has not seen it while it is absent, or has an error and no Progressing or Paused finding. While
// another source holds the version, an absent one was only not reached: it is blind, but nothing waits for it.
//
// Each write wakes a reconciler, so an error with a new request id each time would keep it busy.
// Messages and progress alone therefore change at most once in 10 seconds, and RequeueAfter ends when they are due.
//
// The conditions always pass apimachinery's validation. Those of others are kept; one that would fail is mended, or
// dropped if its type is at fault. Operand versions, related objects and the extension have no place in the result.
func (p Policy) EvaluateResource(previous ResourceStatus, generation int64, now time.Time, reports ...Report) (ResourceResult, error) {
	if generation < 0 {
		return previous.unchanged(generation), fmt.Errorf("generation %d is negative", generation)
	}
	if p.Deleting {
		p.Sources, reports = withDeletion(p.Sources, reports)
	}
	was, versionAssumed := openResource(previous, text.Line(p.Release), now)
	e, err := evaluate(&p, resourceKind, was, now, reports)
	if err != nil {
		return previous.unchanged(generation), err
	}
	e.versionAssumed, e.deleting = versionAssumed, p.Deleting

	g := generations{stored: previous.generation(generation), observed: generation, wanted: generation}
	if !e.sawGeneration() {
		g.observed = min(g.stored, generation)
	}
	words, next := newRenderer(&e), e.next()
	four := words.render()
	if p.Ready {
		chance := e.chance(g)
		holding, why := words.readiness(four, g, chance)
		if holding == typeStalled { // clients ignore a status that is behind its generation
			g.observed = generation
		}
		if holding == typeReconciling {
			next = status.Earliest(next, chance.end)
		}
		e = e.withOperatorWaits(chance.count)
		e.extras.conditions = slices.Concat(onlyTrue(holding, why), e.extras.conditions)
	}

	build := func(e evaluation) ResourceStatus {
		list := resourceConditions(e.status(four, p.Retire).Conditions, e.extras.conditions, previous, g.observed)
		return ResourceStatus{Conditions: list, Version: e.storedVersion(previous)}
	}
	result, due := pace(previous, e, build)
	next = status.Earliest(next, due)

	before, after := previous.clusterOperatorStatus(), result.clusterOperatorStatus()
	if versionAssumed {
		after.Versions = before.Versions // a version that is not stored is no reason to write
	}
	changes := Diff(before, after)
	if p.Ready {
		changes = append(changes, conditionChanges(before, after, typeReady)...)
	}
	return ResourceResult{
		Status:  result,
		Changed: e.sizeOfChange(previous, result) != noChange,
		Changes: changes,
		Next:    next,

		ObservedGeneration: g.observed,
		RequeueAfter:       requeueAfter(status.Earliest(next, e.nextLook(now)), now),
	}, nil
}

var finalizing = Finding{Effect: Progressing, Subject: "finalizers", Reason: ReasonDeleting, Message: "waiting for them to finish"}

// whatDeletionAwaits prefers the reconciler's own words, such as "waiting for the backup".
func whatDeletionAwaits(causes []message.Cause) []message.Cause {
	own := slices.DeleteFunc(slices.Clone(causes), func(c message.Cause) bool { return c.Subject == finalizing.Subject && c.Message == finalizing.Message })
	if len(own) == 0 {
		return causes
	}
	return own
}

// withDeletion adds a source for the deletion itself. That is a change like any other, so a
// finalizer that hangs is Degraded after the Stall delay.
func withDeletion(sources []string, reports []Report) ([]string, []Report) {
	deletion := Report{Source: "steadystate.deletion", Findings: []Finding{finalizing}}
	if len(sources) > 0 {
		sources = append(slices.Clip(sources), deletion.Source)
	}
	return sources, append(slices.Clip(reports), deletion)
}

// openResource lets a resource do without a version field. If its conditions show that it has been
// available, it is assumed to be at the release. Another writer's Ready=True shows that too.
func openResource(previous ResourceStatus, release string, now time.Time) (was *tracker.Previous, versionAssumed bool) {
	was = tracker.Open(previous.clusterOperatorStatus(), now)
	ready := was.Condition(typeReady)
	if ready.Status == configv1.ConditionTrue && was.Condition(configv1.OperatorAvailable).Type == "" {
		available := condition{Type: configv1.OperatorAvailable, Status: ready.Status, LastTransitionTime: ready.LastTransitionTime}
		was.Status.Conditions = append(was.Status.Conditions, available)
	}

	installing := slices.ContainsFunc(was.Timers.Of(timer.Operator()), func(t timer.Timer) bool { return t.Kind == timer.Release || t.Kind == timer.Starting })
	served := was.Condition(configv1.OperatorAvailable).Status == configv1.ConditionTrue || ready.Status == configv1.ConditionTrue ||
		was.Behind(configv1.OperatorAvailable) > 0
	installed := served && !installing
	switch {
	case previous.Version != "" && release != "":
		return was, false
	case previous.Version == "" && !installed:
		return was, false
	}
	was.Status.Versions = []configv1.OperandVersion{{Name: status.OperatorEntry, Version: cmp.Or(release, noRelease)}}
	return was, true
}

// knowsVersion reports whether there is a release, and the published one is more than assumed.
func (e *evaluation) knowsVersion() bool {
	onlyAssumed := e.versionAssumed && e.held
	return e.Release != "" && !onlyAssumed
}

// storedVersion returns the version for a resource's status. One that is only assumed is not claimed.
func (e *evaluation) storedVersion(previous ResourceStatus) string {
	if !e.knowsVersion() {
		return previous.Version
	}
	return e.published
}

// sawGeneration reports whether the generation may be stamped. While a source that is needed has not reported, or has
// only an error, the conditions keep the old one. One that cannot succeed, or is being deleted, needs nobody else to see it.
func (e *evaluation) sawGeneration() bool {
	unseen := func(c component) bool {
		onlyAnError := c.Failed && c.Required && !c.Paused && !c.has(Progressing)
		missing := c.Absent && !c.unreached
		return missing || onlyAnError
	}
	return e.deleting || e.terminal() || !slices.ContainsFunc(e.components, unseen)
}

// longestRequeue is how soon a reconciler sees a change in what it does not watch, such as a pod's failed pull.
const longestRequeue = 30 * time.Second

// nextLook returns when to reconcile again although no delay runs out. An error is tried again after as long as its timer
// has been waiting or shown, within bounds. The result is zero if all is as wanted, or trying again cannot help.
func (e *evaluation) nextLook(clock time.Time) time.Time {
	var next time.Time
	for _, c := range e.components {
		hasFinding := slices.ContainsFunc(c.findings, func(f Finding) bool { return f.Effect != Note })
		unsettled := hasFinding || c.Absent
		if unsettled && !e.terminal() {
			next = status.Earliest(next, clock.Add(longestRequeue))
		}
		if c.Failed && !c.has(Terminal) {
			next = status.Earliest(next, clock.Add(c.retryAfter(e.Now)))
		}
	}
	return next
}

func (c component) retryAfter(now time.Time) time.Duration {
	for _, w := range c.waits {
		if w.Kind == timer.Error {
			return min(max(now.Sub(w.Since()), time.Second), longestRequeue)
		}
	}
	return longestRequeue
}

func requeueAfter(next, clock time.Time) time.Duration {
	if next.IsZero() {
		return 0
	}
	return next.Sub(clock)
}

// withUnreachedSources lets sources be absent for any time while another holds the version. A reconciler
// returns early at a pause, at an invalid spec, and at a step that must finish before the next begins.
func withUnreachedSources(components []component) []component {
	stopped := slices.ContainsFunc(components, func(c component) bool { return c.HoldsVersion() && !c.Absent && !c.SourceBlind })
	components = slices.Clone(components)
	for i, c := range components {
		if stopped && c.Absent {
			excused := *c.Component
			excused.MayStaySilent = true
			components[i].Component, components[i].unreached = &excused, true
		}
	}
	return components
}

// ResourceStatus is the part of a custom resource's status that the state machine keeps.
type ResourceStatus struct {
	Conditions []metav1.Condition
	// Version is the published release. Store it and pass it back if the resource has a field for it. If not, leave it empty:
	// the conditions then show whether the install is over, but a new release is Progressing only while a finding says so.
	Version string
	// Timers is for a resource that has a status field in which an earlier release kept its timers. They are
	// read from there, and stored among the conditions. So it is empty in every result.
	Timers []metav1.Condition
}

func (s ResourceStatus) unchanged(generation int64) ResourceResult {
	s.Conditions, s.Timers = slices.Clone(s.Conditions), slices.Clone(s.Timers)
	return ResourceResult{Status: s, ObservedGeneration: s.generation(max(generation, 0))}
}

// generation returns the one that the stored conditions describe, or 0. Another writer's Ready=True
// without a generation counts as current.
func (s ResourceStatus) generation(current int64) int64 {
	find := func(typ conditionType) metav1.Condition {
		i := slices.IndexFunc(s.Conditions, func(c metav1.Condition) bool { return c.Type == string(typ) })
		if i < 0 {
			return metav1.Condition{}
		}
		return s.Conditions[i]
	}
	ready := find(typeReady)
	stored := max(cmp.Or(find(configv1.OperatorAvailable).ObservedGeneration, ready.ObservedGeneration), 0)
	if stored == 0 && ready.Status == metav1.ConditionTrue {
		return current
	}
	return stored
}

func (s ResourceStatus) clusterOperatorStatus() configv1.ClusterOperatorStatus {
	timers := slices.DeleteFunc(slices.Clone(s.Timers), func(c metav1.Condition) bool { return !IsTimer(c.Type) })
	converted := configv1.ClusterOperatorStatus{Conditions: make([]condition, len(s.Conditions)+len(timers))}
	for i, c := range slices.Concat(s.Conditions, timers) {
		converted.Conditions[i] = condition{
			Type: conditionType(c.Type), Status: configv1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
			LastTransitionTime: c.LastTransitionTime,
		}
	}
	if s.Version != "" {
		converted.Versions = []configv1.OperandVersion{{Name: status.OperatorEntry, Version: s.Version}}
	}
	return converted
}

// resourceConditions converts the conditions back. The library's own and the given ones get the
// observed generation, and those of others keep theirs.
func resourceConditions(all, given []condition, previous ResourceStatus, observed int64) []metav1.Condition {
	generationOf := map[conditionType]int64{}
	for _, c := range slices.Backward(previous.Conditions) { // of duplicates, the first counts
		generationOf[conditionType(c.Type)] = max(c.ObservedGeneration, 0)
	}
	for _, c := range given {
		generationOf[c.Type] = observed
	}

	var list []metav1.Condition
	for _, c := range all {
		converted := metav1.Condition{
			Type: string(c.Type), Status: metav1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
			LastTransitionTime: c.LastTransitionTime, ObservedGeneration: observed,
		}
		if status.IsCore(c.Type) || IsTimer(c.Type) {
			converted.Reason = text.Reason(c.Reason, "Unknown") // it may have been kept from other code
			list = append(list, converted)
			continue
		}
		converted.ObservedGeneration = generationOf[c.Type]
		if mended := mend(converted); valid(mended) {
			list = append(list, mended)
		}
	}
	return list
}

// mend makes a condition valid, unless its type is at fault.
func mend(c metav1.Condition) metav1.Condition {
	c.Message = text.Cut(c.Message, 32<<10)
	if c.Status != metav1.ConditionTrue && c.Status != metav1.ConditionFalse {
		c.Status = metav1.ConditionUnknown
	}
	if !valid(c) {
		c.Reason = text.Token(c.Reason, "Unknown")
	}
	return c
}

func valid(c metav1.Condition) bool {
	return len(metavalidation.ValidateCondition(c, field.NewPath("condition"))) == 0
}
