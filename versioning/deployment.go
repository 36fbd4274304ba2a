package versioning

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
)

// Deployment reports on an operand that runs as a Deployment.
func (o Operand) Deployment(d *appsv1.Deployment, pods ...corev1.Pod) conditions.Report {
	const kind = "Deployment"
	if d == nil || isEmpty(&d.Spec.Template) {
		return o.absent(kind)
	}
	w := workload{kind, &d.ObjectMeta, d.Spec.Selector, &d.Spec.Template}
	status := &d.Status
	r := rollout{
		workload:           w,
		pods:               w.ownPods(pods, func(owner *metav1.OwnerReference) bool { return isReplicaSetOf(d, owner) }),
		observedGeneration: status.ObservedGeneration,
		counts:             replicaCounts(d.Spec.Replicas, status.Replicas, status.UpdatedReplicas, status.AvailableReplicas),
		noPodsWanted:       scaledToZero,
	}
	// status.replicas leaves out terminating pods (pkg/controller/replicaset/replica_set.go).
	r.terminating = countOr(status.TerminatingReplicas, 0)
	r.rolling = r.old > 0
	r.surgeOnly = deploymentOnlySurges(d) && r.old > 0 && !neverAvailable(d) // without old pods, there was nothing to keep

	for _, c := range status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
			r.blockedBy = c.Message
		}
		if c.Type != appsv1.DeploymentProgressing {
			continue
		}
		// Once a rollout is complete, the reason stays NewReplicaSetAvailable through scaling and
		// evictions (pkg/controller/deployment/progress.go). So it tells those from a rollout.
		switch c.Reason {
		case ReasonProgressDeadlineExceeded:
			r.rolling, r.deadlineExceeded = true, true
		case "NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated":
			r.rolling = !r.complete()
		case "NewReplicaSetAvailable":
			r.rolling, r.rolledOut = r.rolling || isRecreating(d), true
		}
	}
	// A paused Deployment is still scaled, but gets no new ReplicaSet (pkg/controller/deployment/sync.go).
	r.paused = d.Spec.Paused && (r.rolling || r.updated == 0 && r.wanted > 0)
	return o.reportRollout(r)
}

// isReplicaSetOf goes by the name, which is the Deployment's and a hash (pkg/controller/deployment/sync.go).
// So "web-5d8f" is a ReplicaSet of "web", and "web-canary-5d8f" is not.
func isReplicaSetOf(d *appsv1.Deployment, owner *metav1.OwnerReference) bool {
	hash, named := strings.CutPrefix(owner.Name, d.Name+"-")
	return owner.Kind == "ReplicaSet" && named && !strings.Contains(hash, "-")
}

// isRecreating reports whether a Recreate rollout waits for its old pods to go. Until then it makes no new
// ReplicaSet and keeps the last rollout's reason (pkg/controller/deployment/recreate.go). Unlike an eviction
// it has scaled the old ReplicaSet down, so that no replica even counts as unavailable.
func isRecreating(d *appsv1.Deployment) bool {
	return d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType &&
		countOr(d.Spec.Replicas, 1) > 0 && d.Status.Replicas == 0 && d.Status.UnavailableReplicas == 0
}

// deploymentOnlySurges reports whether maxUnavailable comes to no pod, as 25% of 3 replicas does:
// a Deployment rounds it down, and maxSurge up (pkg/controller/deployment/util/deployment_util.go).
func deploymentOnlySurges(d *appsv1.Deployment) bool {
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
