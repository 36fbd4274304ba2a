package versioning

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
)

// The defaults of conditions.Delays.
const (
	usualStall    = 20 * time.Minute
	usualDegraded = 2 * time.Minute
)

// mayBeFirst reports whether the counts fit a first rollout that has no available pod yet. They also
// fit a workload that was never changed and has lost every pod. Only a Deployment says which it is.
func (r *rollout) mayBeFirst() bool {
	return r.kind != kindDeployment && r.meta.Generation <= 1 && r.old <= 0 && r.available <= 0
}

// isFirst reports whether timestamps prove a first rollout: the status has not changed since the
// workload was created, or its pods were created with it and none has served.
func (r *rollout) isFirst(pods census) bool {
	if !r.mayBeFirst() || r.wanted <= 0 {
		return false
	}
	laterOrServed := func(pod *corev1.Pod) bool { return !atCreation(pod.CreationTimestamp, r.meta) || hasServed(pod) }
	return atCreation(lastStatusWrite(r.meta), r.meta) || len(pods.all) > 0 && !slices.ContainsFunc(pods.all, laterOrServed)
}

// lastStatusWrite is zero if a cache has dropped the managed fields.
func lastStatusWrite(meta *metav1.ObjectMeta) metav1.Time {
	var last metav1.Time
	for _, entry := range meta.ManagedFields {
		if entry.Subresource == "status" && last.Before(entry.Time) {
			last = *entry.Time
		}
	}
	return last
}

// hasServed reports whether the pod is ready, or its readiness has changed since it started.
func hasServed(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && (c.Status == corev1.ConditionTrue || !atCreation(c.LastTransitionTime, &pod.ObjectMeta))
	})
}

// atCreation reports whether t is known to be within the object's first minute.
func atCreation(t metav1.Time, meta *metav1.ObjectMeta) bool {
	return !t.IsZero() && !meta.CreationTimestamp.IsZero() && t.Sub(meta.CreationTimestamp.Time) < time.Minute
}

// whileStarting adapts the fault of a workload that may not have been created or started yet. An
// install or upgrade excuses that in an operand that holds it. An Optional one holds nothing, so its
// fault gets as long a delay instead.
func (o Operand) whileStarting(fault conditions.Finding) conditions.Finding {
	if o.Role != conditions.Optional {
		return fault
	}
	stall, degraded := cmp.Or(o.Delays.Stall, usualStall), cmp.Or(o.Delays.Degraded, usualDegraded)
	fault.Delay = max(stall, 0) + max(degraded, o.Delays.Unavailable, 0)
	fault.NormalInRollout = false
	return fault
}
