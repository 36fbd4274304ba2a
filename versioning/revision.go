package versioning

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// podGroups are the pods of a rollout that should go.
type podGroups struct {
	// old are not proven to come from the workload's present template.
	old []*corev1.Pod
	// evicted are terminating, and proven to come from the present template.
	evicted []*corev1.Pod
	// outgoing are the old ones, and terminating ones of no known revision.
	outgoing []*corev1.Pod
}

func (r rollout) groupPods(wanted images) podGroups {
	old := r.oldPods(wanted)
	terminating := filter(r.pods, func(pod *corev1.Pod) bool { return isTerminating(pod) && !slices.Contains(old, pod) })
	return podGroups{old: old, evicted: filter(terminating, hasRevision), outgoing: slices.Concat(old, without(terminating, hasRevision))}
}

// accountFor reports whether the pods include all that the status counts as old. A terminating pod can be
// one of those, unless it has no revision: which of the others is old would then be unknown.
func (g podGroups) accountFor(old int) bool {
	return old <= max(len(g.old), len(filter(g.old, hasRevision))+len(g.evicted))
}

// inTheWay counts the old pods, and the evicted ones on their nodes. A surge can leave two on a node that the status counts
// once: after a second change, or a rollback to a pod that still drains. They go one by one (pkg/controller/daemon/update.go).
func (g podGroups) inTheWay() int {
	besideOld := func(evicted *corev1.Pod) bool {
		return slices.ContainsFunc(g.old, func(old *corev1.Pod) bool { return old.Spec.NodeName == evicted.Spec.NodeName })
	}
	return len(g.old) + len(filter(g.evicted, besideOld))
}

func hasRevision(pod *corev1.Pod) bool { return revisionOf(pod) != "" }

// revisionOf returns the hash of the template that a controller made the pod from, or "".
func revisionOf(pod *corev1.Pod) string {
	return cmp.Or(pod.Labels[appsv1.ControllerRevisionHashLabelKey], pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
}

// oldPods goes by the revision, not by the spelling of the image: a pod is new although an admission
// webhook has changed quay.io/acme/web:2 to mirror.example/web:2. The less is known of a pod's
// revision, the closer its image must match. Another digest is always old.
func (r rollout) oldPods(wanted images) []*corev1.Pod {
	current := r.revision
	if current == "" {
		current = r.inferRevision(wanted)
	}
	return filter(r.pods, func(pod *corev1.Pod) bool {
		revision, image := revisionOf(pod), wanted.inPod(pod)
		countedAsUpdated := metav1.GetControllerOfNoCopy(pod) != nil && r.old <= 0
		switch {
		case revision != "" && revision != current:
			return true
		case revision != "" && r.revision != "":
			return image == otherDigest
		case revision != "" || countedAsUpdated:
			return image < rewritten
		}
		return image != identical // nothing but its image speaks for this pod
	})
}

// inferRevision returns the only revision that the updated pods can have, or "" if that is not clear.
// If the status counts 3 updated pods, and of those with the wanted image 3 are "b" and 1 is "a", it is "b".
func (r rollout) inferRevision(wanted images) string {
	sizes := map[string]int{}
	for _, pod := range r.pods {
		// If the workload counts no old pod, those that stay are the updated ones.
		leaving := r.old <= 0 && isTerminating(pod)
		if revisionOf(pod) != "" && !leaving && wanted.inPod(pod) >= rewritten {
			sizes[revisionOf(pod)]++
		}
	}
	var candidates []string
	for revision, size := range sizes {
		fitsTheCounts := r.old > 0 && size >= r.updated
		if len(sizes) == 1 || fitsTheCounts {
			candidates = append(candidates, revision)
		}
	}
	if len(candidates) != 1 {
		return ""
	}
	return candidates[0]
}
