package conditions

import (
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/internal/timer"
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
	was := recallResource(previous, storedString(p.Release), now)
	d, err := decide(&p, was, now, reports)
	if err != nil {
		return previous.unchanged(), err
	}

	observed := observedGeneration(previous, generation, d)
	four, next := word(&d, messageLimit(&p)), d.next()
	if p.Ready {
		three, deadline := readiness(d, four[:], generations{previous.generation(), observed, generation}, messageLimit(&p))
		d.extras.conditions, next = slices.Concat(three, d.extras.conditions), earliest(next, deadline)
	}
	evaluated := encode(&d, four, p.Retire)

	status := ResourceStatus{Conditions: resourceConditions(evaluated.Conditions, d.extras.conditions, previous, observed), Version: d.published}
	after := status.clusterOperatorStatus()
	if was.versionAssumed {
		after.Versions = was.status.Versions // a version that is not stored is no reason to write
		if d.held {
			status.Version = ""
		}
	}
	sameGeneration := func(a, b metav1.Condition) bool { return a.ObservedGeneration == b.ObservedGeneration }
	return ResourceResult{
		Status:  status,
		Changed: !sameStatus(was.status, after) || !slices.EqualFunc(previous.Conditions, status.Conditions, sameGeneration),
		Changes: Diff(was.status, after),
		Next:    next,

		ObservedGeneration: observed,
		RequeueAfter:       requeueAfter(earliest(next, nextRetry(d, now)), now),
	}, nil
}

// recallResource is the rule "A resource needs no version field". If its conditions show that the
// install is over, it is taken to be at the release.
func recallResource(previous ResourceStatus, release string, now time.Time) *memory {
	was := recall(previous.clusterOperatorStatus(), now)
	_, installing := was.timers.Of(timer.Operator()).Get(timer.Release.Usual())
	installed := was.condition(configv1.OperatorAvailable).Status == configv1.ConditionTrue || was.behind(configv1.OperatorAvailable) > 0
	if previous.Version == "" && installed && !installing {
		was.status.Versions, was.versionAssumed = []configv1.OperandVersion{{Name: operatorEntry, Version: release}}, true
	}
	return was
}

// observedGeneration is the rule "A generation is stamped only once it was seen".
func observedGeneration(previous ResourceStatus, generation int64, d decision) int64 {
	unseen := slices.ContainsFunc(d.outcomes, func(o outcome) bool { return o.absent || o.err != nil && !o.has(Progressing) })
	if !unseen {
		return generation
	}
	return min(previous.generation(), generation)
}

// nextRetry is the rule "An error is tried again": after as long as its timer has been
// waiting or shown, within bounds. The result is zero if no source has an error.
func nextRetry(d decision, clock time.Time) time.Time {
	const soonest, slowest = time.Second, time.Minute
	var next time.Time
	for _, o := range d.outcomes {
		if o.err == nil {
			continue
		}
		pause := slowest
		for _, w := range o.waits {
			if w.Kind == timer.Error {
				pause = min(max(d.now.Sub(w.Since), soonest), slowest)
			}
		}
		next = earliest(next, clock.Add(pause))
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
