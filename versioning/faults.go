package versioning

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/steadystate/steadystate/conditions"
)

// faults returns what is wrong in the workload's status: why its rollout has stopped, and which pods are missing.
func (o Operand) faults(r rollout, phase phase) []conditions.Finding {
	findings := r.stoppage(phase)
	available, stopped := r.servingPods(), len(findings) > 0
	switch {
	case r.wanted <= 0 && !r.wantedUnknown:
		return append(findings, o.wantsNoPods(r)...)
	case available <= 0:
		return append(findings, o.outage(r, stopped))
	case r.wanted-available > o.allowedShortage(r):
		shortage := r.finding(conditions.Degraded, ReasonPodsUnavailable, fmt.Sprintf("only %d of %d pods are available", available, r.wanted))
		shortage.Delay, shortage.Grace, shortage.NormalInRollout = cmp.Or(o.ShortageDelay, o.patience()), r.terminationGrace(), true
		return append(findings, shortage)
	}
	return findings
}

// stoppage returns the fault of a rollout that its controller says has stopped. A progress deadline counts
// only in a rollout: it stays exceeded for as long as a tolerated old pod is on a dead node.
func (r rollout) stoppage(phase phase) []conditions.Finding {
	switch {
	case r.refused != "":
		return []conditions.Finding{r.finding(conditions.Degraded, ReasonReplicaSetCreateError, r.refused)}
	case r.deadlineExceeded && r.isObserved() && phase == rollingOut:
		return []conditions.Finding{r.finding(conditions.Degraded, ReasonProgressDeadlineExceeded,
			"its rollout has stopped making progress ("+ReasonProgressDeadlineExceeded+")")}
	}
	return nil
}

// servingPods is the number of available pods, unless the pods themselves show that the status is wrong about an outage.
func (r rollout) servingPods() int {
	// A DaemonSet counts only a node's oldest pod, which may be draining beside its ready successor
	// (pkg/controller/daemon/daemon_controller.go).
	hidden := r.available <= 0 && slices.ContainsFunc(r.pods, isServing)
	// A Deployment whose ReplicaSet is refused keeps its last counts (pkg/controller/deployment/sync.go).
	stale := !r.isObserved() && len(r.pods) > 0
	if hidden || stale {
		return len(filter(r.pods, isServing))
	}
	return r.available
}

// outage is the fault of a workload without an available pod. A rollout explains it only if it may take every
// pod away, as Recreate does, or if there was none to keep. One that has stopped or ended explains nothing.
func (o Operand) outage(r rollout, stopped bool) conditions.Finding {
	ended := r.isObserved() && r.rolledOut && !r.rolling
	outage := r.finding(conditions.Unavailable, ReasonNoPodsAvailable, "no pod is available")
	outage.NormalInRollout = !r.keepsAPod && !stopped && !ended
	if r.mayHideReadyPods && len(r.pods) == 0 {
		outage.Grace = r.terminationGrace()
	}
	if r.mayBeFirst {
		return o.whileStarting(outage)
	}
	return outage
}

// allowedShortage is how many pods may be missing for any time without a fault.
func (o Operand) allowedShortage(r rollout) int {
	if o.Tolerance == nil {
		return r.defaultTolerance
	}
	return scaled(o.Tolerance, r.wanted)
}

func (o Operand) wantsNoPods(r rollout) []conditions.Finding {
	switch {
	case o.NeedsPods:
		return []conditions.Finding{r.finding(conditions.Unavailable, ReasonNoPodsWanted, r.noPodsWanted.outage)}
	case r.noPodsWanted.note != "":
		return []conditions.Finding{r.finding(conditions.Note, ReasonScaledToZero, r.noPodsWanted.note)}
	}
	return nil
}
