package versioning

import (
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
	// keepsAPod is whether the workload has been available, and its strategy never takes every pod away.
	keepsAPod bool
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
	phase := o.phaseOf(r, pods)

	applied, holds, err := o.checkSpec(r.workload, phase == rollingOut) // a mistake in the operand must not hide an outage, so go on
	if applied {
		holds = r.holds(pods, phase)
	}
	problems := findProblems(r.pods, r.subject())
	findings := slices.Concat(problems.findings, withDetails(slices.Concat(holds, o.faults(r, phase)), r.details(problems, pods)))

	// Any other counts describe an earlier rollout, and a low figure from it would hide this one's progress.
	current := applied && r.isObserved()
	// A DaemonSet's tenth holds a new version, but may be missing for any time.
	if tolerated := current && o.Tolerance == nil && r.isWithin(r.defaultTolerance, pods); !tolerated {
		findings = append(findings, o.stuck(findings)...)
	}
	report := problems.withRecovery(o.reportAsIs(findings, err))
	if current && len(holds) > 0 {
		report = withRemaining(report, r.remaining(pods), r.done(), r.templateHash)
	}
	return report
}

func withDetails(findings []conditions.Finding, details string) []conditions.Finding {
	for i := range findings {
		findings[i].Message += details
	}
	return findings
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
	case r.updated <= 0 || r.available <= 0 && len(pods.old) == 0: // the rollout has only begun
		return false
	}
	return pods.accountFor(r.old)
}

// looksNew reports whether the counts fit a first rollout that has no available pod yet.
// They also fit a workload that was never changed and has lost every pod.
func (r rollout) looksNew() bool { return r.meta.Generation <= 1 && r.old <= 0 && r.available <= 0 }

// youth is how long a new workload may take to get its first pod, while its operator changes its template again and again.
const youth = time.Hour

// mayNeverHaveServed is for a workload whose status does not record that it has been available. None of its pods
// has been ready, and it was never changed, or all that is known of it dates from its youth.
func (r rollout) mayNeverHaveServed() bool {
	if slices.ContainsFunc(r.pods, hasBeenReady) {
		return false
	}
	latest := lastStatusWrite(r.meta)
	for _, pod := range r.pods {
		if latest.Before(&pod.CreationTimestamp) {
			latest = pod.CreationTimestamp
		}
	}
	young := !latest.IsZero() && latest.Sub(r.meta.CreationTimestamp.Time) < youth
	return r.observedGeneration <= 0 || r.meta.Generation <= 1 && r.old <= 0 || young
}

// terminationGrace is how long the pods that are terminating, or that the counts may hide as such, can take.
func (r rollout) terminationGrace() time.Duration {
	grace := longestGrace(r.pods)
	if r.terminating > 0 || r.waitsForOldPods && r.old > 0 && len(r.pods) == 0 {
		return max(grace, gracePeriod(r.template.Spec.TerminationGracePeriodSeconds))
	}
	return grace
}

// rolloutGrace also counts between one terminating pod and the next. Otherwise a rollout would stall in
// the moment when a pod that took an hour is gone, and its successor is not ready yet.
func (r rollout) rolloutGrace() time.Duration {
	if r.waitsForOldPods && r.meta.Generation > 1 {
		return max(r.terminationGrace(), gracePeriod(r.template.Spec.TerminationGracePeriodSeconds))
	}
	return r.terminationGrace()
}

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
		finding := r.finding(effect, reason, message)
		finding.Grace = r.rolloutGrace()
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
	case r.hasExtraPods() || r.complete() && len(pods.outgoing) > 0:
		return hold(conditions.Unfinished, ReasonRollingOut, "waiting for old pods to go")
	case !r.complete():
		return hold(conditions.Unfinished, ReasonPodsUnavailable, r.summary())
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
	switch {
	case r.blockedBy != "":
		causes = append(slices.Clone(causes), r.blockedBy)
	case r.waitsForOldPods && r.updated+r.old <= r.available && r.available < r.wanted:
		// A StatefulSet or DaemonSet tells of a refused pod only in an event.
		causes = append(slices.Clone(causes), "pods are yet to be created: if that lasts, kubectl describe shows what refuses them")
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
