package versioning

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
)

// rollout is the state of a workload that keeps pods running, in terms that fit every kind.
//
// A kind's file, such as deployment.go, fills one in and passes it to reportRollout. All that is
// particular to the kind is in these fields: no other code asks which kind it has.
type rollout struct {
	workload
	// pods are the workload's own, of those that the caller gave. There may be none.
	pods []*corev1.Pod
	// revision is that of the present template, or "" if the workload does not tell.
	revision string

	counts
	// observedGeneration is the generation that the counts describe.
	observedGeneration int64
	// wantedUnknown is whether wanted is zero only because the controller has not counted yet.
	wantedUnknown bool
	// onEveryNode is whether its pods come and go with the nodes, so that a few are always missing on a large cluster.
	// maxUnavailable is then how many its rollout may take away.
	onEveryNode    bool
	maxUnavailable int

	// rolling is proof that a rollout is under way, and rolledOut that the last one has ended. Both
	// may be false: "2 of 3 pods updated" is also what a new node or an eviction looks like.
	rolling, rolledOut bool
	age                age
	// keepsAPod is whether its strategy never takes every pod away.
	keepsAPod bool
	// mayHideTerminatingPods is whether the counts fit a rollout that waits for a pod to terminate.
	mayHideTerminatingPods bool
	// mayHideReadyPods is whether the counts may show no available pod only because the old ones are terminating.
	mayHideReadyPods bool
	// waitsForOldPods is whether the rollout goes on only once a terminating pod is gone.
	waitsForOldPods bool
	// paused is whether an admin has stopped the rollout.
	paused bool
	// deadlineExceeded is whether the controller says that the rollout has stopped.
	deadlineExceeded bool
	// refused is the controller's message if it cannot make what the rollout needs, and so has not begun.
	refused string

	// blockedBy is what keeps the rollout from finishing, such as the controller's words about a quota.
	blockedBy string
	// podsRefused is whether the controller says that it cannot create pods.
	podsRefused bool
	// onDelete is whether old pods stay until someone deletes them.
	onDelete bool
	// keepsUnreadyOldPods is whether the controller does not replace an old pod that is not ready.
	keepsUnreadyOldPods bool
	noPodsWanted        noPodsWording
}

// noPodsWording is what to say of a workload that wants no pod: outage if the operand has
// NeedsPods, and otherwise note, unless that is empty.
type noPodsWording struct{ outage, note string }

var scaledToZero = noPodsWording{outage: "it is scaled to zero; give it at least one replica", note: "scaled to zero"}

// counts are the numbers of pods in a workload's status.
type counts struct {
	wanted, updated, available int
	// old pods are not updated, and surplus pods are those beyond the wanted number.
	old, surplus, terminating int
	// toReplace is how many pods a rollout has yet to replace. A new or rebooted node does not change it.
	toReplace int
}

// replicaCounts reads the counts of a workload that has spec.replicas.
func replicaCounts(specReplicas *int32, replicas, updated, available int32) counts {
	c := counts{wanted: countOr(specReplicas, 1), updated: int(updated), available: int(available)}
	c.old, c.surplus = int(replicas)-c.updated, int(replicas)-c.wanted
	c.toReplace = max(c.old, c.wanted-c.updated) // an old pod that was evicted comes back as old
	return c
}

func (c counts) summary() string {
	if c.old > 0 && c.updated >= c.wanted { // "1 of 1 pods updated, 1 available" would sound finished
		return fmt.Sprintf("%d of %d pods updated, but %d old must stay until the new ones are available", c.updated, c.wanted, c.old)
	}
	return fmt.Sprintf("%d of %d pods updated, %d available", c.updated, c.wanted, c.available)
}

func (c counts) hasExtraPods() bool { return c.surplus > 0 || c.terminating > 0 }

// remaining is the number of pods to replace. With no old pod, as in an install, it is the number that are missing.
func (r rollout) remaining(pods podGroups) int {
	switch {
	case r.waitsForOldPods && len(pods.old) > 0:
		return max(r.toReplace, pods.inTheWay())
	case r.old <= 0:
		return max(r.wanted-r.available, 0)
	}
	return r.toReplace
}

// done is the number of available pods once none is old. So an install in which a node joins every minute
// makes progress, although one pod is always missing. Beside old pods, a new node's pod is no progress.
func (c counts) done() int {
	if c.old > 0 {
		return 0
	}
	return max(c.available, 0)
}

func (r rollout) isObserved() bool {
	return r.observedGeneration > 0 && r.observedGeneration >= r.meta.Generation
}

func (r rollout) complete() bool {
	return !r.rolling && !r.hasExtraPods() && r.updated >= r.wanted && r.available >= r.wanted
}

// reportRollout reports what holds the version, then the faults in the counts and in the pods.
func (o Operand) reportRollout(r rollout) conditions.Report {
	pods := r.groupPods(o.imagesOf(&r.template.Spec))
	// terminatingReplicas also counts an evicted new pod (pkg/controller/replicaset/replica_set.go), which holds nothing.
	r.terminating = max(r.terminating-len(pods.evicted), 0)
	problems := findProblems(r.pods, r.subject())
	tolerance := o.toleranceOf(r, problems)
	phase := r.phase(tolerance, pods)

	applied, holds, err := o.checkSpec(r.workload, phase == rollingOut) // a mistake in the operand must not hide an outage, so go on
	if applied {
		holds = r.holds(pods, phase)
	}
	faults := o.faults(r, phase, tolerance, problems)
	findings := slices.Concat(problems.findings, r.details(problems, pods).addTo(slices.Concat(holds, faults)))

	// Any other counts describe an earlier rollout, and a low figure from it would hide this one's progress.
	current := applied && r.isObserved()
	mayLast := current && r.isWithin(tolerance.forFault, pods) // it may hold a new version all the same
	if !mayLast {
		findings = append(findings, o.stuck(findings)...)
	}
	report := o.reportAsIs(slices.Concat(findings, o.mostlyDown(r, tolerance), problems.recoveries), err)
	if current && len(holds) > 0 {
		report = withRemaining(report, r.remaining(pods), r.done(), r.templateHash)
	}
	return report
}

// phase is how far a rollout has come.
type phase int

const (
	// rollingOut is proven to be replacing pods, or to be starting the first ones.
	rollingOut phase = iota
	// notRollingOut shows no rollout, though pods may be missing or terminating.
	notRollingOut
	// withinTolerance is over but for the pods that may be missing.
	withinTolerance
)

func (r rollout) phase(t tolerance, pods podGroups) phase {
	switch {
	case r.isWithin(t.forVersion, pods):
		return withinTolerance
	case r.rolling && !r.onlyToleratedOldPods(t.forFault, pods), r.age == provenNew:
		return rollingOut
	}
	return notRollingOut
}

// terminationGrace is how long the pods that are terminating can take. Without the pods, it goes by the counts and the template.
func (r rollout) terminationGrace() time.Duration {
	grace := longestGrace(r.pods)
	mayBeHidden := r.mayHideTerminatingPods && len(r.pods) == 0
	if r.terminating > 0 || mayBeHidden {
		return max(grace, gracePeriod(r.template.Spec.TerminationGracePeriodSeconds))
	}
	return grace
}

// mayLoseEveryPod reports whether a healthy rollout can pass through a time without an available pod.
func (r rollout) mayLoseEveryPod() bool { return !r.keepsAPod || r.age != established }

// holds returns what holds the version of a workload whose spec is as wanted. Only a proven rollout is
// Progressing. What scaling or an eviction could also cause, such as a missing pod, is Unfinished.
func (r rollout) holds(pods podGroups, phase phase) []conditions.Finding {
	hold := func(effect conditions.Effect, reason, message string) []conditions.Finding {
		finding := r.finding(effect, reason, message)
		finding.Grace = r.terminationGrace()
		return []conditions.Finding{finding}
	}
	switch {
	case r.observedGeneration <= 0: // it is new, so its first rollout is to come
		return hold(conditions.Progressing, ReasonRollingOut, "its controller has not seen it yet")
	case !r.isObserved(): // scaling raises the generation too, so this proves no rollout
		return hold(conditions.Unfinished, ReasonRollingOut, "its controller has not seen the change yet")
	case phase == withinTolerance:
		return nil
	case r.paused:
		return hold(conditions.Paused, ReasonDeploymentPaused, "it is paused with "+r.summary()+": resume it")
	case phase == rollingOut:
		return hold(conditions.Progressing, ReasonRollingOut, r.summary())
	case r.hasExtraPods(), r.complete() && len(pods.outgoing) > 0:
		return hold(conditions.Unfinished, ReasonRollingOut, "waiting for old pods to go")
	case !r.complete():
		return hold(conditions.Unfinished, ReasonPodsUnavailable, r.summary())
	}
	return nil
}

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
