package versioning

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// tolerance is how many pods may be missing when a version is published, and how many for any time without a fault.
type tolerance struct{ forVersion, forFault int }

// toleranceOf rounds down for the version, which must never be early, and up for a fault, which must be no false alarm.
// By default a DaemonSet may lack a tenth of its pods, since nodes join, reboot and die. Of five pods, one that is
// starting may be about to crash, but one on a dead node says nothing about the release.
func (o Operand) toleranceOf(r rollout, problems podProblems) tolerance {
	if o.Tolerance != nil {
		return tolerance{scaledDown(o.Tolerance, r.wanted), scaled(o.Tolerance, r.wanted)}
	}
	if !r.onEveryNode {
		return tolerance{}
	}
	tenth := intstr.FromString("10%")
	down, up := scaledDown(&tenth, r.wanted), scaled(&tenth, r.wanted)
	t := tolerance{forFault: max(up, r.maxUnavailable)}
	if len(problems.findings) == 0 {
		t.forVersion = min(down+len(filter(r.pods, isOnDeadNode)), up)
	}
	return t
}

// isOnDeadNode knows the marks of the node controller. It sets Ready to False, and leaves the containers as their kubelet
// last saw them (pkg/controller/util/node/controller_utils.go). A kubelet does that only for a readiness gate.
func isOnDeadNode(pod *corev1.Pod) bool {
	statuses := pod.Status.ContainerStatuses
	allReady := len(statuses) > 0 && !slices.ContainsFunc(statuses, func(c corev1.ContainerStatus) bool { return !c.Ready })
	return pod.Status.Phase == corev1.PodRunning && !isReady(pod) && allReady && len(pod.Spec.ReadinessGates) == 0
}

// isWithin reports whether the rollout is over but for that many missing pods, and that many old or
// terminating ones that are seen not to be ready. With a tolerance of 1, 99 new pods and an old one on a dead node are.
func (r rollout) isWithin(tolerance int, pods podGroups) bool {
	switch {
	case tolerance == 0 || r.wanted-r.available > tolerance || len(pods.outgoing) > tolerance:
		return false
	case r.available <= 0 || r.available > r.updated || slices.ContainsFunc(pods.outgoing, isReady):
		return false
	}
	// A pod that the status counts as old, surplus or terminating may be ready unless it was given.
	return pods.accountFor(r.old) && r.terminating <= len(pods.outgoing) && r.surplus <= len(pods.outgoing)+len(pods.evicted)
}

// onlyToleratedOldPods reports whether the rollout has replaced every pod but those that it may leave behind.
// An old pod stays for as long as its node is dead, so it proves no rollout when another node reboots a day later.
func (r rollout) onlyToleratedOldPods(tolerance int, pods podGroups) bool {
	switch {
	case tolerance == 0 || len(pods.old) > tolerance || slices.ContainsFunc(pods.old, isReady):
		return false
	case r.updated <= 0, r.available <= 0 && len(pods.old) == 0: // the rollout has only begun
		return false
	}
	return pods.accountFor(r.old)
}

// scaled returns a number or percentage of total pods, rounded up. Nil or nonsense is 0.
func scaled(amount *intstr.IntOrString, total int) int {
	n, err := intstr.GetScaledValueFromIntOrPercent(amount, total, true)
	if err != nil {
		return 0
	}
	return max(n, 0)
}

// scaledDown is scaled, but rounds down.
func scaledDown(amount *intstr.IntOrString, total int) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(amount, total, false) // it is 0 with an error
	return max(n, 0)
}
