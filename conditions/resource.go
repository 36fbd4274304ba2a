package conditions

import (
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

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
	// It ends at Next, or sooner while a source has an error: that is tried again after a second
	// at first, and at least once a minute.
	RequeueAfter time.Duration
}

// EvaluateResource is [Policy.Evaluate] for a resource that holds []metav1.Condition.
//
// Pass the generation that the reports were computed from, not that of the live object, which may
// be newer. It becomes the observedGeneration of the library's conditions once every source has
// seen it. A source has not seen it while it is absent, or has an error and no Progressing finding.
//
// The conditions always pass apimachinery's validation. Those of others are kept; one that would
// fail is mended, or dropped if its type is at fault. Operand versions, related objects and the
// extension have no place in the result.
func (p Policy) EvaluateResource(previous ResourceStatus, generation int64, now time.Time, reports ...Report) (ResourceResult, error) {
	if generation < 0 {
		return previous.unchanged(), fmt.Errorf("generation %d is negative", generation)
	}
	was, versionAssumed := openResource(previous, storedString(p.Release), now)
	e, err := evaluate(&p, resourceKind, was, now, reports)
	if err != nil {
		return previous.unchanged(), err
	}

	e.versionAssumed = versionAssumed
	observed := observedGeneration(previous, generation, &e)
	four, next := render(&e, messageLimit(&p)), e.next()
	if p.Ready {
		three, deadline := readiness(&e, four[:], generations{previous.generation(), observed, generation}, messageLimit(&p))
		e.extras.conditions, next = slices.Concat(three, e.extras.conditions), status.Earliest(next, deadline)
	}
	evaluated := e.status(four, p.Retire)

	result := ResourceStatus{Conditions: resourceConditions(evaluated.Conditions, e.extras.conditions, previous, observed), Version: e.published}
	after := result.clusterOperatorStatus()
	if versionAssumed {
		after.Versions = was.Status.Versions // a version that is not stored is no reason to write
		if e.held {
			result.Version = ""
		}
	}
	sameGeneration := func(a, b metav1.Condition) bool { return a.ObservedGeneration == b.ObservedGeneration }
	return ResourceResult{
		Status:  result,
		Changed: !sameStatus(was.Status, after) || !slices.EqualFunc(previous.Conditions, result.Conditions, sameGeneration),
		Changes: Diff(was.Status, after),
		Next:    next,

		ObservedGeneration: observed,
		RequeueAfter:       requeueAfter(status.Earliest(next, nextRetry(&e, now)), now),
	}, nil
}

// openResource lets a resource do without a version field. If its conditions show that the
// install is over, it is assumed to be at the release.
func openResource(previous ResourceStatus, release string, now time.Time) (was *tracker.Previous, versionAssumed bool) {
	was = tracker.Open(previous.clusterOperatorStatus(), now)
	_, installing := was.Timers.Of(timer.Operator()).Get(timer.Release.Usual())
	installed := was.Condition(configv1.OperatorAvailable).Status == configv1.ConditionTrue || was.Behind(configv1.OperatorAvailable) > 0
	if previous.Version != "" || !installed || installing {
		return was, false
	}
	was.Status.Versions = []configv1.OperandVersion{{Name: status.OperatorEntry, Version: release}}
	return was, true
}

// observedGeneration stamps a generation only once it was seen. While a source is absent, or has
// only an error, the conditions keep the old one.
func observedGeneration(previous ResourceStatus, generation int64, e *evaluation) int64 {
	unseen := slices.ContainsFunc(e.components, func(c component) bool { return c.Absent || c.Failed && !c.ignored && !c.has(Progressing) })
	if !unseen {
		return generation
	}
	return min(previous.generation(), generation)
}

// nextRetry returns when to try an error again: after as long as its timer has been
// waiting or shown, within bounds. The result is zero if no source has an error.
func nextRetry(e *evaluation, clock time.Time) time.Time {
	const soonest, slowest = time.Second, time.Minute
	var next time.Time
	for _, c := range e.components {
		if !c.Failed {
			continue
		}
		pause := slowest
		for _, w := range c.waits {
			if w.Kind == timer.Error {
				pause = min(max(e.Now.Sub(w.Since()), soonest), slowest)
			}
		}
		next = status.Earliest(next, clock.Add(pause))
	}
	return next
}

func requeueAfter(next, clock time.Time) time.Duration {
	if next.IsZero() {
		return 0
	}
	return next.Sub(clock)
}

func (s ResourceStatus) unchanged() ResourceResult {
	return ResourceResult{Status: ResourceStatus{slices.Clone(s.Conditions), s.Version}, ObservedGeneration: s.generation()}
}

// ResourceStatus is the part of a custom resource's status that the state machine keeps.
type ResourceStatus struct {
	Conditions []metav1.Condition
	// Version is the published release. Store it and pass it back if the resource has a field for it.
	// If not, leave it empty: the conditions then show whether the install is over, but a new
	// release is Progressing only while a finding says so.
	Version string
}

// generation returns the one that the stored conditions describe, or 0.
func (s ResourceStatus) generation() int64 {
	for _, c := range s.Conditions {
		if c.Type == string(configv1.OperatorAvailable) {
			return max(c.ObservedGeneration, 0)
		}
	}
	return 0
}

func (s ResourceStatus) clusterOperatorStatus() configv1.ClusterOperatorStatus {
	converted := configv1.ClusterOperatorStatus{Conditions: make([]condition, len(s.Conditions))}
	for i, c := range s.Conditions {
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
	c.Message = text.Cut(c.Message, longestMessage)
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
