package versioning

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
)

// StatefulSet reports on an operand that runs as a StatefulSet.
func (o Operand) StatefulSet(s *appsv1.StatefulSet, pods ...corev1.Pod) conditions.Report {
	const kind = "StatefulSet"
	if s == nil || isEmpty(&s.Spec.Template) {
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
		noPodsWanted:       scaledToZero,
	}
	r.mayBeFirst = r.looksNew()

	// A terminating pod counts as a replica but not as updated (pkg/controller/statefulset/stateful_set_control.go).
	// So an evicted pod looks old, and only the revisions can prove a rollout.
	newRevision := status.CurrentRevision != status.UpdateRevision
	switch strategy := s.Spec.UpdateStrategy; {
	case strategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		// Many servers never advance the current revision under OnDelete (pkg/controller/statefulset/stateful_set_utils.go).
		// The proof is then pods that are still on it, or several pods and none updated.
		r.rolling = newRevision && (status.CurrentReplicas > 0 || status.UpdatedReplicas == 0 && status.AvailableReplicas > 1)
		if newRevision && r.old > 0 {
			r.blockedBy = blockedByOnDelete
		}
	case !newRevision:
		r.rolledOut = s.Generation > 1 // a first rollout has only one revision too
	case !r.complete():
		r.rolling = true
		if update := strategy.RollingUpdate; update != nil && countOr(update.Partition, 0) > 0 {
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
