package versioning

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
	// defaultTolerance is how many pods may be missing without a fault if the operand has no Tolerance.
	defaultTolerance int

	// rolling is proof that a rollout is under way, and rolledOut that the last one has ended. Both
	// may be false: "2 of 3 pods updated" is also what a new node or an eviction looks like.
	rolling, rolledOut bool
	// mayBeFirst is whether the status cannot tell a first rollout from the loss of every pod.
	mayBeFirst bool
	// surgeOnly is whether the rollout removes an available pod only once its successor is available.
	surgeOnly bool
	// paused is whether an admin has stopped the rollout.
	paused bool
	// deadlineExceeded is whether the controller says that the rollout has stopped.
	deadlineExceeded bool

	// blockedBy is what keeps the rollout from finishing, such as the controller's words about a quota.
	blockedBy string
	// unreadyOldPodAdvice is set if the controller does not replace an old pod that is not ready.
	// It follows "pod/web-0 is".
	unreadyOldPodAdvice string
	// adviceWithoutPods is for when the counts hint at a stuck pod, and no pods were given to name it.
	adviceWithoutPods string
	noPodsWanted      noPodsWording
}

const blockedByOnDelete = "its strategy is OnDelete: delete the old pods"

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
	return fmt.Sprintf("%d of %d pods updated, %d available", c.updated, c.wanted, c.available)
}

func (c counts) hasExtraPods() bool { return c.surplus > 0 || c.terminating > 0 }

// remaining is the number of pods to replace. With no old pod, as in an install, it is the number that are missing.
func (c counts) remaining() int {
	if c.old <= 0 {
		return max(c.wanted-c.available, 0)
	}
	return c.toReplace
}

func (r rollout) isObserved() bool {
	return r.observedGeneration > 0 && r.observedGeneration >= r.meta.Generation
}

func (r rollout) complete() bool {
	return !r.rolling && !r.hasExtraPods() && r.updated >= r.wanted && r.available >= r.wanted
}

// reportRollout reports what holds the version, then the faults in the counts and in the pods.
func (o Operand) reportRollout(r rollout) conditions.Report {
	notApplied, err := o.checkSpec(r.workload) // a mistake in the operand must not hide an outage, so go on
	pods := r.groupPods(o.imagesOf(&r.template.Spec))
	phase := o.phaseOf(r, pods)

	holds, applied := notApplied, len(notApplied) == 0 && err == nil
	if applied {
		holds = r.holds(pods, phase)
	}
	findings := slices.Concat(holds, o.faults(r, phase))

	problems := findProblems(r.pods, r.subject())
	details := r.details(problems, pods)
	for i := range findings {
		findings[i].Message += details
	}
	report := o.report(slices.Concat(problems.findings, findings)...)
	report.MinRecovery = problems.minUptime
	if err != nil {
		report.Err, report.Versions = err, nil
	}
	// Any other counts describe an earlier rollout, and a low figure from it would hide this one's progress.
	if applied && r.isObserved() && len(holds) > 0 {
		report = withRemaining(report, r.remaining(), r.templateHash)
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
	// withinTolerance is over but for what Tolerance allows.
	withinTolerance
)

func (o Operand) phaseOf(r rollout, pods podGroups) phase {
	tolerance := scaled(o.Tolerance, r.wanted)
	switch {
	case r.isWithin(tolerance, pods):
		return withinTolerance
	case r.rolling && !r.onlyToleratedOldPods(tolerance, pods), r.isFirst():
		return rollingOut
	}
	return notRollingOut
}

// isWithin reports whether the rollout is over but for that many missing pods, and that many old or
// terminating ones that are seen not to be ready. With a tolerance of 1, 99 new pods and an old one on a dead node are.
func (r rollout) isWithin(tolerance int, pods podGroups) bool {
	switch {
	case tolerance == 0 || r.wanted-r.available > tolerance || len(pods.oldOrTerminating) > tolerance:
		return false
	case r.available <= 0 || r.available > r.updated || slices.ContainsFunc(pods.oldOrTerminating, isReady):
		return false
	}
	// A pod that the status counts as old, surplus or terminating may be ready unless it was given.
	return pods.accountFor(r.old) && max(r.surplus, r.terminating) <= len(pods.oldOrTerminating)
}

// onlyToleratedOldPods reports whether the rollout has replaced every pod but those that it may leave behind.
// An old pod stays for as long as its node is dead, so it proves no rollout when another node reboots a day later.
func (r rollout) onlyToleratedOldPods(tolerance int, pods podGroups) bool {
	switch {
	case tolerance == 0 || len(pods.old) > tolerance || slices.ContainsFunc(pods.old, isReady):
		return false
	case r.updated <= 0 || r.available <= 0 && len(pods.old) == 0: // the rollout has only begun
		return false
	}
	return pods.accountFor(r.old)
}

// looksNew reports whether the counts fit a first rollout that has no available pod yet.
// They also fit a workload that was never changed and has lost every pod.
func (r rollout) looksNew() bool { return r.meta.Generation <= 1 && r.old <= 0 && r.available <= 0 }

// isFirst reports whether timestamps prove a first rollout: the status has not changed since the
// workload was created, or its pods were created with it and none has been ready.
func (r rollout) isFirst() bool {
	if !r.mayBeFirst || r.wanted <= 0 {
		return false
	}
	laterOrWasReady := func(pod *corev1.Pod) bool { return !atCreation(pod.CreationTimestamp, r.meta) || hasBeenReady(pod) }
	return atCreation(lastStatusWrite(r.meta), r.meta) || len(r.pods) > 0 && !slices.ContainsFunc(r.pods, laterOrWasReady)
}

// lastStatusWrite is zero if a cache has dropped the managed fields.
func lastStatusWrite(meta *metav1.ObjectMeta) metav1.Time {
	var last metav1.Time
	for _, entry := range meta.ManagedFields {
		if entry.Subresource == "status" && last.Before(entry.Time) {
			last = *entry.Time
		}
	}
	return last
}

// holds returns what holds the version of a workload whose spec is as wanted. Only a proven rollout is
// Progressing. What scaling or an eviction could also cause, such as a missing pod, is Unfinished.
func (r rollout) holds(pods podGroups, phase phase) []conditions.Finding {
	hold := func(effect conditions.Effect, reason, message string) []conditions.Finding {
		return []conditions.Finding{r.finding(effect, reason, message)}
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
	case r.hasExtraPods() || r.complete() && len(pods.oldOrTerminating) > 0:
		return hold(conditions.Unfinished, ReasonRollingOut, "waiting for old pods to go")
	case !r.complete():
		return hold(conditions.Unfinished, ReasonPodsUnavailable, r.summary())
	}
	return nil
}

// defaultShortageDelay outlasts a node's drain and reboot.
const defaultShortageDelay = 30 * time.Minute

// faults returns what is wrong in the workload's status. A progress deadline counts only in a rollout:
// it stays exceeded for as long as a tolerated old pod is on a dead node.
func (o Operand) faults(r rollout, phase phase) []conditions.Finding {
	var findings []conditions.Finding
	stopped := r.deadlineExceeded && r.isObserved() && phase == rollingOut
	if stopped {
		findings = append(findings, r.finding(conditions.Degraded, ReasonProgressDeadlineExceeded,
			"its rollout has stopped making progress ("+ReasonProgressDeadlineExceeded+")"))
	}
	switch {
	case r.wanted <= 0 && !r.wantedUnknown:
		return append(findings, o.wantsNoPods(r)...)
	case r.available <= 0:
		return append(findings, o.outage(r, stopped))
	case r.wanted-r.available > o.allowedShortage(r):
		shortage := r.finding(conditions.Degraded, ReasonPodsUnavailable, fmt.Sprintf("only %d of %d pods are available", r.available, r.wanted))
		shortage.Delay = cmp.Or(o.ShortageDelay, max(defaultShortageDelay, o.Delays.Degraded))
		shortage.NormalInRollout = true
		return append(findings, shortage)
	}
	return findings
}

// outage is the fault of a workload without an available pod. A rollout may explain it, as Recreate does.
// One that only surges does not, nor does one that has stopped or ended.
func (o Operand) outage(r rollout, stopped bool) conditions.Finding {
	ended := r.isObserved() && r.rolledOut && !r.rolling
	outage := r.finding(conditions.Unavailable, ReasonNoPodsAvailable, "no pod is available")
	outage.NormalInRollout = !r.surgeOnly && !stopped && !ended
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

// details ends the workload's messages: why its pods do not run, which pod to look at, and the way out.
// For example " (Unschedulable); pod/web-0 is Terminating: if it stays, ...".
func (r rollout) details(problems podProblems, pods podGroups) string {
	if !r.isObserved() { // the status describes an earlier spec
		return inParentheses(problems.causes) + podAdvice(r.pods)
	}
	causes := problems.causes
	if r.blockedBy != "" {
		causes = append(slices.Clone(causes), r.blockedBy)
	}
	return inParentheses(causes) + r.oldPodAdvice(pods) + podAdvice(r.pods)
}

// oldPodAdvice names an old pod that its controller will not replace.
func (r rollout) oldPodAdvice(pods podGroups) string {
	staying := without(pods.old, isTerminating)
	unready := without(staying, isReady)
	switch {
	case r.unreadyOldPodAdvice != "" && len(unready) > 0:
		return advise(unready, r.unreadyOldPodAdvice)
	case r.adviceWithoutPods != "" && len(r.pods) == 0:
		return "; " + r.adviceWithoutPods
	case r.complete():
		return advise(staying, "not of the present revision: delete it if it stays")
	}
	return ""
}
