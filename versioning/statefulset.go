package versioning

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
)

// StatefulSet reports on an operand that runs as a StatefulSet. Under OnDelete, or with a partition
// above 0, it is Progressing while an old pod remains, and then stalls with the remedy in the message.
// The strategy Recreate excuses an outage, as it does for a Deployment.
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
	r.age = r.inferAge()
	strategy := s.Spec.UpdateStrategy.Type
	update := cmp.Or(s.Spec.UpdateStrategy.RollingUpdate, &appsv1.RollingUpdateStatefulSetStrategy{})
	// It rounds down, to at least 1 (pkg/controller/statefulset/stateful_set_utils.go).
	r.keepsAPod = strategy != "Recreate" && max(scaledDown(update.MaxUnavailable, r.wanted), 1) < r.wanted
	// Under OrderedReady the controller waits for a pod to be ready before it replaces any, even if that pod's template
	// was broken and has been rolled back (pkg/controller/statefulset/stateful_set_control.go).
	r.keepsUnreadyOldPods = s.Spec.PodManagementPolicy != appsv1.ParallelPodManagement

	// A terminating pod counts as a replica, but neither as current nor as updated (pkg/controller/statefulset/stateful_set_control.go).
	// So an evicted pod looks old, and only the revisions can prove a rollout. After a rollback the status
	// names only one, and the other is on the pods.
	newRevision := status.CurrentRevision != status.UpdateRevision
	r.mayHideTerminatingPods = r.old > 0
	if newRevision {
		r.mayHideTerminatingPods = r.old > int(status.CurrentReplicas)
	}
	oldPodGiven := r.old > 0 && slices.ContainsFunc(r.pods, func(pod *corev1.Pod) bool { return hasRevision(pod) && revisionOf(pod) != r.revision })
	switch {
	case strategy == appsv1.OnDeleteStatefulSetStrategyType:
		r.onDelete = r.old > 0 && hasChanged(s)
		r.rolling = oldPodGiven || countsShowOldPods(s, r)
	case !newRevision && !oldPodGiven:
		r.rolledOut = s.Generation > 1 // a first rollout has only one revision too
	case !r.complete():
		r.rolling = true
		if countOr(update.Partition, 0) > 0 {
			r.blockedBy = "its partition keeps old pods: lower it to 0"
		}
	}
	return o.reportRollout(r)
}

func hasChanged(s *appsv1.StatefulSet) bool {
	return s.Generation > 1 || s.Status.CurrentRevision != s.Status.UpdateRevision
}

// countsShowOldPods proves a rollout under OnDelete. Many servers never advance the current revision then
// (pkg/controller/statefulset/stateful_set_utils.go), so from the second rollout on no pod is on it, or a template may go
// back to it. Without the pods, the proof is then that no serving pod is updated, or that more are old than an eviction explains.
func countsShowOldPods(s *appsv1.StatefulSet, r rollout) bool {
	onCurrentRevision := s.Status.CurrentRevision != s.Status.UpdateRevision && s.Status.CurrentReplicas > 0
	if len(r.pods) > 0 || !hasChanged(s) {
		return onCurrentRevision
	}
	noneUpdated := r.updated == 0 && r.available > 0
	severalServe := r.available-r.updated > 1
	return onCurrentRevision || noneUpdated || severalServe
}
