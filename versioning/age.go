package versioning

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/internal/status"
)

// age says whether a workload without an available pod is still starting for the first time, or has lost its pods.
// The counts are the same in both cases.
type age int

const (
	// established has served, or is too old to be starting. Its outage is a real one.
	established age = iota
	// mayBeNew is not known to have served. A rollout excuses its outage, whatever its strategy.
	mayBeNew
	// provenNew is in its first rollout.
	provenNew
)

// youth is how long a new workload may take to get its first pod, while its operator changes its template again and again.
const youth = time.Hour

// deploymentAge reads the record that only a Deployment keeps: whether it has been unavailable since it was created.
func deploymentAge(d *appsv1.Deployment) age {
	neverAvailable := d.Status.ObservedGeneration <= 1 // unless its controller says more
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentAvailable {
			neverAvailable = c.Status == corev1.ConditionFalse && atCreation(c.LastTransitionTime, &d.ObjectMeta)
		}
	}
	if neverAvailable {
		return mayBeNew
	}
	return established
}

// inferAge is for the other kinds. It goes by the generation, and by the times of the status and the pods.
func (r rollout) inferAge() age {
	if slices.ContainsFunc(r.pods, hasBeenReady) {
		return established
	}
	statusWritten := lastStatusWrite(r.meta)
	var newestPod metav1.Time
	for _, pod := range r.pods {
		newestPod.Time = status.Latest(newestPod.Time, pod.CreationTimestamp.Time)
	}
	latest := status.Latest(statusWritten.Time, newestPod.Time)

	neverChanged := r.meta.Generation <= 1 && r.old <= 0
	allFromCreation := atCreation(statusWritten, r.meta) || atCreation(newestPod, r.meta)
	young := !latest.IsZero() && latest.Sub(r.meta.CreationTimestamp.Time) < youth
	switch {
	case neverChanged && allFromCreation && r.available <= 0 && r.wanted > 0:
		return provenNew
	case neverChanged, young, r.observedGeneration <= 0:
		return mayBeNew
	}
	return established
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

// atCreation reports whether t is known to be within the object's first minute.
func atCreation(t metav1.Time, meta *metav1.ObjectMeta) bool {
	return !t.IsZero() && !meta.CreationTimestamp.IsZero() && t.Sub(meta.CreationTimestamp.Time) < time.Minute
}

// hasBeenReady reports whether the pod is ready, or its readiness has changed since it started.
// A pod that waited for a node gets its Ready condition only when the kubelet takes it on.
func hasBeenReady(pod *corev1.Pod) bool {
	start := metav1.ObjectMeta{CreationTimestamp: *cmp.Or(pod.Status.StartTime, &pod.CreationTimestamp)}
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		wasReady := c.Status == corev1.ConditionTrue || !atCreation(c.LastTransitionTime, &start)
		return c.Type == corev1.PodReady && wasReady
	})
}
