package versioning

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
)

// Deployment reports on an operand that runs as a Deployment. Its present revision is the one
// that its updated pods share, if they have the wanted tag or were pinned to a digest.
func (o Operand) Deployment(d *appsv1.Deployment, pods ...corev1.Pod) conditions.Report {
	const kind = "Deployment"
	if d == nil || o.isMissing(&d.ObjectMeta, &d.Spec.Template) {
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
	r.waitsForOldPods = d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
	r.age, r.keepsAPod = deploymentAge(d), !r.waitsForOldPods && deploymentMaxUnavailable(d) < r.wanted
	r.mayHideTerminatingPods = status.TerminatingReplicas == nil && isRecreating(d)
	lacksNewPods := r.updated == 0 && r.wanted > 0

	for _, c := range status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
			r.blockedBy, r.podsRefused = c.Message, true
		}
		if c.Type != appsv1.DeploymentProgressing {
			continue
		}
		// Once a rollout is complete, the reason stays NewReplicaSetAvailable through scaling and
		// evictions (pkg/controller/deployment/progress.go). So it tells those from a rollout.
		switch c.Reason {
		case ReasonProgressDeadlineExceeded:
			r.rolling, r.deadlineExceeded = true, true
		case ReasonReplicaSetCreateError:
			// The controller gives up before it notes the generation, unless Recreate has taken the old pods
			// away first. After a rollback the reason stays until all is well (pkg/controller/deployment/sync.go).
			if !r.isObserved() || lacksNewPods {
				r.rolling, r.refused = true, cmp.Or(c.Message, "its new ReplicaSet cannot be created")
			}
		case "NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated":
			r.rolling = !r.complete()
		case "NewReplicaSetAvailable":
			r.rolling, r.rolledOut = r.rolling || isRecreating(d), !mayHideRollout(r)
		}
	}
	// A paused Deployment is still scaled, but gets no new ReplicaSet (pkg/controller/deployment/sync.go).
	owesARollout := r.rolling || lacksNewPods
	r.paused = d.Spec.Paused && owesARollout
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

// mayHideRollout reports whether a rollout may be under way although the reason is NewReplicaSetAvailable. The controller
// leaves that condition alone while it counts no old pod (pkg/controller/deployment/progress.go), except for one write when
// it creates a ReplicaSet. A rollback creates none, and a conflict loses the write (pkg/controller/deployment/sync.go).
// So any change that takes the old pods away first can run its course under the last rollout's reason.
func mayHideRollout(r rollout) bool {
	return r.mayLoseEveryPod() && r.meta.Generation > 1 && !slices.ContainsFunc(without(r.pods, isTerminating), hasBeenReady)
}

// deploymentMaxUnavailable is how many pods a rolling update may take away. A percentage rounds down, so 25% of
// 3 replicas is none, but without a surge it is at least one (pkg/controller/deployment/util/deployment_util.go).
func deploymentMaxUnavailable(d *appsv1.Deployment) int {
	quarter, wanted := intstr.FromString("25%"), countOr(d.Spec.Replicas, 1)
	update := cmp.Or(d.Spec.Strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
	unavailable := scaledDown(cmp.Or(update.MaxUnavailable, &quarter), wanted)
	if scaled(cmp.Or(update.MaxSurge, &quarter), wanted) == 0 {
		return max(unavailable, 1)
	}
	return unavailable
}
