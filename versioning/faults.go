package versioning

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/steadystate/steadystate/conditions"
)

// faults returns what is wrong in the workload's status: why its rollout has stopped, and which pods are missing.
func (o Operand) faults(r rollout, phase phase, t tolerance, problems podProblems) []conditions.Finding {
	findings := r.stoppage(phase)
	available, stopped := r.servingPods(), len(findings) > 0
	switch {
	case r.wanted <= 0 && !r.wantedUnknown:
		return append(findings, o.wantsNoPods(r)...)
	case available <= 0:
		return append(findings, o.outage(r, stopped, problems))
	case r.wanted-available > t.forFault:
		shortage := r.finding(conditions.Degraded, ReasonPodsUnavailable, fmt.Sprintf("only %d of %d pods are available", available, r.wanted))
		shortage.Delay, shortage.Grace, shortage.NormalInRollout = o.shortageDelay(), r.terminationGrace(), true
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
func (o Operand) outage(r rollout, stopped bool, problems podProblems) conditions.Finding {
	ended := r.isObserved() && r.rolledOut && !r.rolling
	outage := r.finding(conditions.Unavailable, ReasonNoPodsAvailable, "no pod is available")
	outage.NormalInRollout = r.mayLoseEveryPod() && !stopped && !ended
	if r.mayHideReadyPods && len(r.pods) == 0 {
		outage.Grace = r.terminationGrace()
	}
	knownFault := stopped || r.podsRefused || r.meta.DeletionTimestamp != nil || problems.explainAnOutage()
	if r.wanted == 1 && !knownFault {
		outage.Timing = conditions.TimingOnePod
	}
	if r.age != established && !r.rolling && !r.rolledOut {
		return o.whileStarting(outage)
	}
	return outage
}

func (o Operand) shortageDelay() time.Duration { return cmp.Or(o.ShortageDelay, o.patience()) }

// mostlyDown is for a workload that keeps coming back for just long enough to end each outage or shortage.
func (o Operand) mostlyDown(r rollout, t tolerance) []conditions.Finding {
	available := r.servingPods()
	missing := r.wanted - available
	tolerated := available > 0 && missing <= t.forFault
	startingForLong := o.role() == conditions.Optional && r.age != established && available <= 0 // its outage waits for the Stall delay
	if missing <= available || tolerated || startingForLong {
		return nil
	}
	return []conditions.Finding{o.mostlyMissing(r.subject())}
}

func (o Operand) mostlyMissing(subject string) conditions.Finding {
	return conditions.Finding{
		Effect: conditions.Degraded, Subject: subject, Reason: ReasonPodsUnavailable, Message: "more than half of its pods are missing most of the time",
		Timing: conditions.TimingCumulative, Delay: o.shortageDelay(), NormalInRollout: true,
	}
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
