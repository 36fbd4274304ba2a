package versioning

import (
	"cmp"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
)

const (
	oomKilled = "OOMKilled"

	// backOffReset is how long a container must run before the kubelet forgets its back-off (pkg/kubelet/kubelet.go).
	backOffReset = 10 * time.Minute
	// manyRestarts are more than a slow dependency or a reboot causes.
	manyRestarts = 3
)

// podProblems is what is wrong with some pods. The kubelet's own messages are left out, since they
// hold back-off times that keep changing.
type podProblems struct {
	// findings are a Degraded one for each container that crashes or cannot start.
	findings []conditions.Finding
	// causes say why pods do not run. An unschedulable pod is a cause but no finding: every drain has one.
	causes []string
	// recoveries keep a crash loop's faults through the times when it is ready. It then looks just like a mended
	// one, and only time, which the state machine has, can tell.
	recoveries []conditions.Finding
	// recentCrashLoop is whether a pod is not ready that was in a crash loop shortly before.
	recentCrashLoop bool
}

// findProblems leaves out terminating pods, whose containers are meant to end.
func findProblems(pods []*corev1.Pod, owner string) podProblems {
	var p podProblems
	staying := without(pods, isTerminating)
	for _, pod := range staying {
		if isUnschedulable(pod) {
			p.causes = append(p.causes, corev1.PodReasonUnschedulable)
		}
		for _, c := range containerStatuses(pod) {
			cause := c.problem()
			if cause != "" {
				p.causes, p.findings = append(p.causes, cause), append(p.findings, c.finding(cause, owner))
			}
			p.recentCrashLoop = p.recentCrashLoop || c.failedSoonAfterCrashLoop()
		}
		p.recoveries = append(p.recoveries, recoveriesOf(pod)...)
	}
	slices.Sort(p.causes)
	p.causes, p.recoveries = slices.Compact(p.causes), append(p.recoveries, outageRecovery(staying)...)
	return p
}

// explainAnOutage reports whether the pods are down by a fault of their own, and not because they move.
func (p podProblems) explainAnOutage() bool { return len(p.findings) > 0 || p.recentCrashLoop }

// recoveriesOf says how long each container that has kept crashing must stay up.
func recoveriesOf(pod *corev1.Pod) []conditions.Finding {
	var recoveries []conditions.Finding
	for _, c := range containerStatuses(pod) {
		if c.minUptime() > 0 {
			recoveries = append(recoveries, conditions.Finding{
				Effect: conditions.Recovering, Subject: "pod/" + pod.Name, Reason: ReasonCrashLoopBackOff, Since: c.runningSince(), Delay: c.minUptime(),
			})
		}
	}
	return recoveries
}

// outageRecovery keeps an outage until the first of the ready pods has stayed up. One that has not crashed ends it at once.
func outageRecovery(pods []*corev1.Pod) []conditions.Finding {
	byEnd := func(a, b conditions.Finding) int { return a.Since.Add(a.Delay).Compare(b.Since.Add(b.Delay)) }
	var ofEachPod []conditions.Finding
	for _, pod := range filter(pods, isReady) {
		recoveries := recoveriesOf(pod)
		if len(recoveries) == 0 {
			return nil
		}
		ofEachPod = append(ofEachPod, slices.MaxFunc(recoveries, byEnd))
	}
	if len(ofEachPod) == 0 {
		return nil
	}
	first := slices.MinFunc(ofEachPod, byEnd)
	first.On = configv1.OperatorAvailable
	return []conditions.Finding{first}
}

func isUnschedulable(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable
	})
}

// container is the status of a container or init container.
type container struct {
	*corev1.ContainerStatus
	pod *corev1.Pod
	// mayFinish is whether exit code 0 is a success, and not a server that stopped.
	mayFinish bool
}

func containerStatuses(pod *corev1.Pod) []container {
	var all []container
	for i := range pod.Status.InitContainerStatuses {
		status := &pod.Status.InitContainerStatuses[i]
		sidecar := slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool {
			return c.Name == status.Name && c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways
		})
		all = append(all, container{status, pod, !sidecar})
	}
	runsOnce := pod.Spec.RestartPolicy == corev1.RestartPolicyNever || pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
	for i := range pod.Status.ContainerStatuses {
		all = append(all, container{&pod.Status.ContainerStatuses[i], pod, runsOnce})
	}
	return all
}

// problem gives one name to all the states that a failing container cycles through. A failing pull is
// ErrImagePull and ImagePullBackOff in turn (pkg/kubelet/images/image_manager.go), and a crashing container is waiting,
// running and terminated. One that cannot be run is also in CrashLoopBackOff between its attempts. A name for each
// would restart the alert again and again.
func (c container) problem() string {
	waiting := cmp.Or(c.State.Waiting, &corev1.ContainerStateWaiting{}).Reason
	last := c.LastTerminationState.Terminated
	failedAttempt := last != nil && slices.Contains([]string{"RunContainerError", "PostStartHookError"}, waiting)
	starting := slices.Contains([]string{"", "ContainerCreating", "PodInitializing", "RestartingAllContainers"}, waiting)
	downAgain := c.crashedSoon(c.State.Terminated) || c.restartedAndNotReady()
	keepsCrashing := starting && c.crashedSoon(last) && downAgain
	switch {
	case waiting == ReasonImagePullBackOff, waiting == "ErrImagePull", slices.Contains(specificPullFailures(), waiting):
		return ReasonImagePullBackOff
	case waiting == ReasonCrashLoopBackOff, failedAttempt, keepsCrashing:
		if neverRan(last) {
			return ReasonCreateContainerError
		}
		return ReasonCrashLoopBackOff
	case starting:
		return ""
	}
	return ReasonCreateContainerError // any other reason is the error that kept it from starting (pkg/kubelet/kubelet_pods.go)
}

// neverRan reports whether the runtime could not start the container. containerd dates such a run from 1970.
func neverRan(run *corev1.ContainerStateTerminated) bool {
	return run != nil && slices.Contains([]string{"StartError", "ContainerCannotRun"}, run.Reason)
}

func runTime(run *corev1.ContainerStateTerminated) time.Duration {
	if neverRan(run) {
		return 0
	}
	return max(run.FinishedAt.Sub(run.StartedAt.Time), 0)
}

func (c container) finding(cause, owner string) conditions.Finding {
	f := conditions.Finding{
		Effect: conditions.Degraded, Subject: "pod/" + c.pod.Name, Reason: cause,
		Message: "container " + c.Name + " of " + owner + " " + c.explain(cause),
		// In an install, a pod often starts before the Secret or ConfigMap that it needs.
		NormalInRollout: c.State.Waiting != nil && c.State.Waiting.Reason == "CreateContainerConfigError",
	}
	if cause == ReasonImagePullBackOff { // a registry may throttle each of many new pods for a moment
		f.Timing, f.Since = conditions.TimingSeparate, readinessChanged(c.pod)
	}
	return f
}

func (c container) explain(cause string) string {
	last := c.LastTerminationState.Terminated
	switch {
	case cause == ReasonImagePullBackOff:
		return "cannot pull the image " + c.wantedImage() + " (" + pullFailure(c.State.Waiting) + "); check the image, the registry and the pull secret"
	case cause == ReasonCreateContainerError && neverRan(last):
		return "cannot be started (" + last.Reason + "); kubectl describe pod shows why"
	case cause == ReasonCreateContainerError:
		return "cannot be started (" + c.State.Waiting.Reason + "); kubectl describe pod shows why"
	case last != nil && last.Reason == oomKilled:
		return "keeps running out of memory (" + cause + ", " + oomKilled + "); raise its memory limit, or free memory on its node"
	case last != nil && last.ExitCode == 0:
		return "keeps exiting with code 0 (" + cause + "); check its command and liveness probe, and read its log with kubectl logs --previous"
	}
	return "keeps crashing (" + cause + "); read its log with kubectl logs --previous"
}

// wantedImage is the one in the pod's spec. The status may still name the image of an earlier run.
func (c container) wantedImage() string {
	for _, spec := range containers(&c.pod.Spec) {
		if spec.Name == c.Name {
			return spec.Image
		}
	}
	return c.Image
}

// specificPullFailures are the kubelet's reasons that say more than that a pull failed.
func specificPullFailures() []string {
	return []string{"ErrImageNeverPull", "InvalidImageName", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed"}
}

// pullFailure returns the kubelet's word for why a pull failed. Between attempts, newer kubelets
// keep that word in the message of the back-off (pkg/kubelet/images/image_manager.go).
func pullFailure(waiting *corev1.ContainerStateWaiting) string {
	for _, word := range specificPullFailures() {
		if waiting.Reason == word || strings.Contains(waiting.Message, word) {
			return word
		}
	}
	return ReasonImagePullBackOff
}

// restartedAndNotReady reports whether a container that has restarted again and again is in a run in which
// its pod has not been ready yet.
func (c container) restartedAndNotReady() bool {
	return c.State.Running != nil && !c.Ready && c.RestartCount >= manyRestarts && !readinessChanged(c.pod).After(c.runningSince())
}

// failedSoonAfterCrashLoop reports whether its pod has stopped being ready before the container had stayed up.
func (c container) failedSoonAfterCrashLoop() bool {
	stayedUp := c.State.Running != nil && readinessChanged(c.pod).Sub(c.runningSince()) >= backOffReset
	return c.minUptime() > 0 && !isReady(c.pod) && !stayedUp
}

// runningSince is zero unless the container runs.
func (c container) runningSince() time.Time {
	return cmp.Or(c.State.Running, &corev1.ContainerStateRunning{}).StartedAt.Time
}

// crashedSoon tells a crash from the end of a long run, such as a reboot brings. If the runtime has lost the
// container, as it may in a reboot, the kubelet makes up an end without times (pkg/kubelet/kubelet_pods.go).
func (c container) crashedSoon(run *corev1.ContainerStateTerminated) bool {
	if run == nil || run.FinishedAt.IsZero() {
		return false
	}
	succeeded := run.ExitCode == 0 && c.mayFinish
	return !succeeded && runTime(run) < backOffReset
}

// minUptime is three times the run that last crashed: one that died after a minute must stay up for three.
// Memory fills at no steady rate, so after running out of it only the whole backOffReset counts.
func (c container) minUptime() time.Duration {
	last := c.LastTerminationState.Terminated
	endedALongRun := c.State.Terminated != nil && !c.crashedSoon(c.State.Terminated)
	switch {
	case c.mayFinish || c.RestartCount < manyRestarts || !c.crashedSoon(last) || endedALongRun:
		return 0
	case last.Reason == oomKilled:
		return backOffReset
	}
	return min(3*runTime(last), backOffReset)
}
