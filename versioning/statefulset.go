package versioning

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
)

// StatefulSet reports on an operand that runs as a StatefulSet. Under OnDelete, or with a partition
// above 0, it is Progressing while an old pod remains, and then stalls with the remedy in the message.
func (o Operand) StatefulSet(s *appsv1.StatefulSet, pods ...corev1.Pod) conditions.Report {
	const kind = "StatefulSet"
	if s == nil || o.isMissing(&s.ObjectMeta, &s.Spec.Template) {
		return o.absent(kind)
	}
	w := workload{kind, &s.ObjectMeta, s.Spec.Selector, &s.Spec.Template}
	status := &s.Status
	r := rollout{
		workload:           w,
		pods:               w.ownPods(pods, w.isOwner),
		observedGeneration: status.ObservedGeneration,
		revision:           status.UpdateRevision,
		counts:             replicaCounts(s.Spec.Replicas, status.Replicas, status.UpdatedReplicas, status.AvailableReplicas),
		waitsForOldPods:    true,
		noPodsWanted:       scaledToZero,
	}
	r.mayBeFirst = r.looksNew()
	update := cmp.Or(s.Spec.UpdateStrategy.RollingUpdate, &appsv1.RollingUpdateStatefulSetStrategy{})
	// It rounds down, to at least 1 (pkg/controller/statefulset/stateful_set_utils.go). Nonsense is 0.
	maxUnavailable, _ := intstr.GetScaledValueFromIntOrPercent(update.MaxUnavailable, r.wanted, false)
	r.keepsAPod = max(maxUnavailable, 1) < r.wanted && !r.mayNeverHaveServed()

	// A terminating pod counts as a replica but not as updated (pkg/controller/statefulset/stateful_set_control.go).
	// So an evicted pod looks old, and only the revisions can prove a rollout. After a rollback the status
	// names only one, and the other is on the pods.
	newRevision := status.CurrentRevision != status.UpdateRevision
	oldPodGiven := r.old > 0 && slices.ContainsFunc(r.pods, func(pod *corev1.Pod) bool { return hasRevision(pod) && revisionOf(pod) != r.revision })
	switch {
	case s.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		// Many servers never advance the current revision under OnDelete (pkg/controller/statefulset/stateful_set_utils.go),
		// so a template may also go back to it. The proof is then pods that are still on it, or several pods and none updated.
		changed := newRevision || s.Generation > 1
		noneUpdated := changed && status.UpdatedReplicas == 0 && status.AvailableReplicas > 1 && len(r.pods) == 0
		r.rolling = oldPodGiven || noneUpdated || newRevision && status.CurrentReplicas > 0
		if changed && r.old > 0 {
			r.blockedBy = blockedByOnDelete
		}
	case !newRevision && !oldPodGiven:
		r.rolledOut = s.Generation > 1 // a first rollout has only one revision too
	case !r.complete():
		r.rolling = true
		if countOr(update.Partition, 0) > 0 {
			r.blockedBy = "its partition keeps old pods: lower it to 0"
		}
	}

	// The controller waits for a pod to be ready before it replaces any, even if that pod's template
	// was broken and has been rolled back (pkg/controller/statefulset/stateful_set_control.go).
	r.unreadyOldPodAdvice = "old and not ready: delete it, since a StatefulSet waits for it even after a rollback"
	if !r.rolling && r.old > 0 && r.available < r.wanted {
		r.adviceWithoutPods = "if a rollback left a broken pod, delete it: a StatefulSet does not replace it"
	}
	return o.reportRollout(r)
}
