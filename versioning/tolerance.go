package versioning

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// scaled returns a number or percentage of total pods, rounded up. Nil or nonsense is 0.
func scaled(amount *intstr.IntOrString, total int) int {
	n, err := intstr.GetScaledValueFromIntOrPercent(amount, total, true)
	if err != nil {
		return 0
	}
	return max(n, 0)
}

// allowedShortage is how many pods may be missing for any time without a fault.
func (o Operand) allowedShortage(r *rollout) int {
	if o.Tolerance == nil {
		return r.usualShortage
	}
	return scaled(o.Tolerance, r.wanted)
}

// tolerates reports whether the rollout is over but for what Tolerance allows: a few missing pods,
// and a few leftovers that are seen not to serve, as on a dead node.
func (o Operand) tolerates(r *rollout, pods census) bool {
	allowed := scaled(o.Tolerance, r.wanted)
	switch {
	case allowed == 0 || r.wanted-r.available > allowed || len(pods.leftovers) > allowed:
		return false
	case r.available <= 0 || r.available > r.updated || slices.ContainsFunc(pods.leftovers, isServing):
		return false
	}
	// A pod that the workload counts as old, surplus or terminating may serve unless it is among the leftovers.
	return pods.accountsForOld(r) && max(r.surplus, r.terminating) <= len(pods.leftovers)
}

// onlyStragglers reports whether the rollout has replaced every pod but those that Tolerance lets it
// leave behind. They stay for as long as their nodes are dead, so they prove no rollout when more pods go missing.
func (o Operand) onlyStragglers(r *rollout, pods census) bool {
	allowed := scaled(o.Tolerance, r.wanted)
	switch {
	case allowed == 0 || len(pods.old) > allowed || slices.ContainsFunc(pods.old, isServing):
		return false
	case r.updated <= 0 || r.available <= 0 && len(pods.old) == 0: // the rollout has only begun
		return false
	}
	return pods.accountsForOld(r)
}

// accountsForOld reports whether the pods include all that the workload counts as old. A terminating
// pod without a revision explains no old one: which of the others is old would be unknown.
func (c census) accountsForOld(r *rollout) bool {
	identified := filter(c.leftovers, func(pod *corev1.Pod) bool { return revisionOf(pod) != "" })
	return r.old <= max(len(c.old), len(identified))
}
