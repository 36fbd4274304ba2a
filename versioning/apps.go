package versioning

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
)

const obstacleOnDelete = "its strategy is OnDelete: delete the old pods"

// Deployment reports on an operand that runs as a Deployment.
func (o Operand) Deployment(d *appsv1.Deployment, pods ...corev1.Pod) conditions.Report {
	if d == nil {
		return o.absent(kindDeployment)
	}
	status := &d.Status
	r := rollout{
		workload: workload{kindDeployment, &d.ObjectMeta, d.Spec.Selector, &d.Spec.Template},
		observed: status.ObservedGeneration,
		wanted:   countOr(d.Spec.Replicas, 1), updated: int(status.UpdatedReplicas), available: int(status.AvailableReplicas),
		terminating: countOr(status.TerminatingReplicas, 0),
	}
	r.old, r.surplus = int(status.Replicas)-r.updated, int(status.Replicas)-r.wanted
	r.rolling = r.old > 0
	r.keepsPods = deploymentSurges(d) && r.old > 0 && !neverAvailable(d) // without old pods, there was nothing to keep

	for _, c := range status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
			r.obstacle = c.Message
		}
		if c.Type != appsv1.DeploymentProgressing {
			continue
		}
		switch c.Reason {
		case reasonDeadlineExceeded:
			r.rolling, r.overdue = true, true
		case "NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated":
			r.rolling = !r.complete()
		case "NewReplicaSetAvailable":
			// A Recreate rollout keeps the last rollout's reason until its old pods are gone. Unlike an
			// eviction it has scaled their ReplicaSet down, so that no replica even counts as unavailable.
			recreating := d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType && r.wanted > 0 && status.Replicas == 0 && status.UnavailableReplicas == 0
			r.rolling, r.idle = r.rolling || recreating, true
		}
	}
	if d.Spec.Paused && r.rolling {
		r.obstacle = "it is paused: resume it"
	}
	return o.judgeRollout(&r, pods)
}

// deploymentSurges reports whether maxUnavailable, which a Deployment rounds down, leaves only the surge.
func deploymentSurges(d *appsv1.Deployment) bool {
	update, wanted := d.Spec.Strategy.RollingUpdate, countOr(d.Spec.Replicas, 1)
	if update == nil {
		return false
	}
	unavailable, err := intstr.GetScaledValueFromIntOrPercent(update.MaxUnavailable, wanted, false)
	return err == nil && unavailable == 0 && scaled(update.MaxSurge, wanted) > 0
}

// neverAvailable reports whether the Deployment has been unavailable since it was created.
func neverAvailable(d *appsv1.Deployment) bool {
	return slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentAvailable && c.Status == corev1.ConditionFalse &&
			atCreation(c.LastTransitionTime, &d.ObjectMeta)
	})
}

// DaemonSet reports on an operand that runs as a DaemonSet.
func (o Operand) DaemonSet(d *appsv1.DaemonSet, pods ...corev1.Pod) conditions.Report {
	if d == nil {
		return o.absent(kindDaemonSet)
	}
	status := &d.Status
	r := rollout{
		workload: workload{kindDaemonSet, &d.ObjectMeta, d.Spec.Selector, &d.Spec.Template},
		observed: status.ObservedGeneration,
		wanted:   int(status.DesiredNumberScheduled), updated: int(status.UpdatedNumberScheduled), available: int(status.NumberAvailable),
	}
	// A new node is desired before it has a pod, so only the scheduled pods can show old ones.
	r.old = int(status.CurrentNumberScheduled) - r.updated
	r.rolling = r.old > 0

	tenth := intstr.FromString("10%")
	r.usualShortage = scaled(&tenth, r.wanted)
	if update := d.Spec.UpdateStrategy.RollingUpdate; update != nil {
		r.usualShortage = max(r.usualShortage, scaled(update.MaxUnavailable, r.wanted))
		first := r.observed <= 0 || d.Generation <= 1 && r.old <= 0 // it starts without a pod, whatever the strategy
		r.keepsPods = scaled(update.MaxSurge, r.wanted) > 0 && !first
	}
	if d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType && r.rolling {
		r.obstacle = obstacleOnDelete
	}
	return o.judgeRollout(&r, pods)
}

// StatefulSet reports on an operand that runs as a StatefulSet.
func (o Operand) StatefulSet(s *appsv1.StatefulSet, pods ...corev1.Pod) conditions.Report {
	if s == nil {
		return o.absent(kindStatefulSet)
	}
	status := &s.Status
	r := rollout{
		workload: workload{kindStatefulSet, &s.ObjectMeta, s.Spec.Selector, &s.Spec.Template},
		observed: status.ObservedGeneration, revision: status.UpdateRevision,
		wanted: countOr(s.Spec.Replicas, 1), updated: int(status.UpdatedReplicas), available: int(status.AvailableReplicas),
	}
	r.old, r.surplus = int(status.Replicas)-r.updated, int(status.Replicas)-r.wanted

	// An eviction lowers the updated count too, so the revisions decide. Under OnDelete, many
	// servers never advance the current revision; there, the proof is pods
	// still on it, or several pods and none updated.
	newRevision := status.CurrentRevision != status.UpdateRevision
	switch strategy := s.Spec.UpdateStrategy; {
	case strategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		r.rolling = newRevision && (status.CurrentReplicas > 0 || status.UpdatedReplicas == 0 && status.AvailableReplicas > 1)
		if newRevision && r.old > 0 {
			r.obstacle = obstacleOnDelete
		}
	case !newRevision:
		r.idle = s.Generation > 1 // a first rollout has only one revision too
	case !r.complete():
		r.rolling = true
		if update := strategy.RollingUpdate; update != nil && countOr(update.Partition, 0) > 0 {
			r.obstacle = "its partition keeps old pods: lower it to 0"
		}
	}
	return o.judgeRollout(&r, pods)
}

func countOr(count *int32, unset int) int {
	if count == nil {
		return unset
	}
	return int(*count)
}
