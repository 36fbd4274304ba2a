package versioning

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
)

const (
	kindDeployment  = "Deployment"
	kindDaemonSet   = "DaemonSet"
	kindStatefulSet = "StatefulSet"

	obstacleOnDelete = "its strategy is OnDelete: delete the old pods"
)

// Deployment reports on an operand that runs as a Deployment.
func (o Operand) Deployment(d *appsv1.Deployment, pods ...corev1.Pod) conditions.Report {
	if d == nil {
		return o.absent(kindDeployment)
	}
	status := &d.Status
	r := rollout{
		kind: kindDeployment, meta: &d.ObjectMeta, selector: d.Spec.Selector, template: &d.Spec.Template,
		observed: status.ObservedGeneration,
		wanted:   replicas(d.Spec.Replicas), updated: status.UpdatedReplicas, available: status.AvailableReplicas,
		rolling: status.Replicas > status.UpdatedReplicas,
	}
	r.lingering = status.Replicas > r.wanted || status.TerminatingReplicas != nil && *status.TerminatingReplicas > 0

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

// DaemonSet reports on an operand that runs as a DaemonSet. One that matches no node is healthy.
func (o Operand) DaemonSet(d *appsv1.DaemonSet, pods ...corev1.Pod) conditions.Report {
	if d == nil {
		return o.absent(kindDaemonSet)
	}
	status := &d.Status
	r := rollout{
		kind: kindDaemonSet, meta: &d.ObjectMeta, selector: d.Spec.Selector, template: &d.Spec.Template,
		observed: status.ObservedGeneration,
		wanted:   status.DesiredNumberScheduled, updated: status.UpdatedNumberScheduled, available: status.NumberAvailable,
		tolerated: 1,
		// A new node is desired before it has a pod, so only the scheduled pods can show old ones.
		rolling: status.CurrentNumberScheduled > status.UpdatedNumberScheduled,
	}
	if update := d.Spec.UpdateStrategy.RollingUpdate; update != nil {
		if n, err := intstr.GetScaledValueFromIntOrPercent(update.MaxUnavailable, int(r.wanted), true); err == nil {
			r.tolerated = int32(max(min(n, int(r.wanted)), 1))
		}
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
		kind: kindStatefulSet, meta: &s.ObjectMeta, selector: s.Spec.Selector, template: &s.Spec.Template,
		observed: status.ObservedGeneration,
		wanted:   replicas(s.Spec.Replicas), updated: status.UpdatedReplicas, available: status.AvailableReplicas,
	}
	r.lingering = status.Replicas > r.wanted

	// An eviction lowers the updated count too, so the revisions decide. Under OnDelete, many
	// servers never advance the current revision; there, the proof is pods
	// still on it, or several pods and none updated.
	newRevision := status.CurrentRevision != status.UpdateRevision
	switch strategy := s.Spec.UpdateStrategy; {
	case strategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		r.rolling = newRevision && (status.CurrentReplicas > 0 || status.UpdatedReplicas == 0 && status.AvailableReplicas > 1)
		if newRevision && status.Replicas > status.UpdatedReplicas {
			r.obstacle = obstacleOnDelete
		}
	case !newRevision:
		r.idle = s.Generation > 1 // a first rollout has only one revision too
	case !r.complete():
		r.rolling = true
		if update := strategy.RollingUpdate; update != nil && update.Partition != nil && *update.Partition > 0 {
			r.obstacle = "its partition keeps old pods: lower it to 0"
		}
	}
	return o.judgeRollout(&r, pods)
}

func replicas(spec *int32) int32 {
	if spec == nil {
		return 1
	}
	return *spec
}
