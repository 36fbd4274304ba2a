package conditions

import (
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/internal/timer"
)

// ResourceStatus is the part of a custom resource's status that the state machine keeps.
type ResourceStatus struct {
	Conditions []metav1.Condition
	// Version is the published release. Store it and pass it back if the resource has a field for it.
	// If not, leave it empty: the conditions then show whether the install is over, but a new
	// release is Progressing only while a finding says so.
	Version string
}

// ResourceResult is the outcome of [Policy.EvaluateResource]. Its fields are those of [Result].
type ResourceResult struct {
	Status  ResourceStatus
	Changed bool
	Changes []Change
	Next    time.Time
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
	d, err := p.decide(was, now, reports)
	if err != nil {
		return previous.unchanged(), err
	}

	observed := observedGeneration(previous, generation, d)
	four := word(d, p.messageLimit())
	if p.Ready {
		d.extras.conditions = slices.Concat(readiness(four, observed == generation), d.extras.conditions)
	}
	evaluated := encode(d, four, p.Retire)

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
		Next:    d.next(),
	}, nil
}

// recallResource is the rule "A resource needs no version field". If its conditions show that the
// install is over, it is taken to be at the release.
func recallResource(previous ResourceStatus, release string, now time.Time) *memory {
	was := recall(previous.clusterOperatorStatus(), now)
	_, installing := was.timers[timer.Operator()][timer.Release.Usual()]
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
	for _, c := range previous.Conditions {
		if c.Type == string(configv1.OperatorAvailable) {
			return min(max(c.ObservedGeneration, 0), generation)
		}
	}
	return 0
}

func (s ResourceStatus) unchanged() ResourceResult {
	return ResourceResult{Status: ResourceStatus{slices.Clone(s.Conditions), s.Version}}
}
