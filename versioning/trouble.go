package versioning

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
)

const (
	reasonCrashLoop   = "CrashLoopBackOff"
	reasonPullFailure = "ImagePullBackOff"
	oomKilled         = "OOMKilled"

	// longRun is how long a container must run before the kubelet forgets its back-off.
	longRun = 10 * time.Minute
	// manyRestarts are more than a slow dependency or a reboot causes.
	manyRestarts = 3
	// usualRecovery is the default of conditions.Delays.Recovery.
	usualRecovery = 30 * time.Second
)

// trouble is what is wrong with some pods. The kubelet's own messages are left out, since they
// hold back-off times that keep changing.
type trouble struct {
	// findings are a Degraded one for each crash loop and pull failure.
	findings []conditions.Finding
	// causes say why pods do not run. An unschedulable pod is a cause but no finding: every drain has one.
	causes []string
	// probation is how long a container that has kept crashing must stay up to count as mended.
	probation time.Duration
}

func podTrouble(pods []*corev1.Pod, owner string) trouble {
	var t trouble
	for _, pod := range pods {
		if isTerminating(pod) {
			continue
		}
		if isUnschedulable(pod) {
			t.causes = append(t.causes, corev1.PodReasonUnschedulable)
		}
		for _, c := range containersOf(pod) {
			t.probation = max(t.probation, c.probation())
			cause := c.trouble()
			if cause != "" {
				t.causes = append(t.causes, cause)
			}
			if cause == reasonCrashLoop || cause == reasonPullFailure {
				t.findings = append(t.findings, conditions.Finding{
					Effect: conditions.Degraded, Subject: "pod/" + pod.Name, Reason: cause,
					Message: "container " + c.Name + " of " + owner + " " + c.explain(cause),
				})
			}
		}
	}
	slices.Sort(t.causes)
	t.causes = slices.Compact(t.causes)
	return t
}

func (t trouble) inParentheses() string {
	if len(t.causes) == 0 {
		return ""
	}
	return " (" + strings.Join(t.causes, "; ") + ")"
}

// recovery lengthens the operand's recovery window to the probation. A container that is ready
// between crashes looks just like a mended one, and only time, which the state machine has, can tell.
func (t trouble) recovery(configured time.Duration) time.Duration {
	if t.probation <= usualRecovery {
		return configured
	}
	return max(configured, t.probation)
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

func containersOf(pod *corev1.Pod) []container {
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

// trouble gives one name to all the states that a failing container cycles through.
func (c container) trouble() string {
	if waiting := c.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case reasonCrashLoop, "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
			return waiting.Reason
		case reasonPullFailure, "ErrImagePull":
			return reasonPullFailure
		}
		if slices.Contains(particularPullFailures(), waiting.Reason) {
			return reasonPullFailure
		}
	}
	if c.crashedSoon(c.LastTerminationState.Terminated) && (c.crashedSoon(c.State.Terminated) || c.retrying()) {
		return reasonCrashLoop
	}
	return ""
}

func (c container) explain(cause string) string {
	last := c.LastTerminationState.Terminated
	switch {
	case cause == reasonPullFailure:
		return "cannot pull its image (" + pullFailure(c.State.Waiting) + "); check the image, the registry and the pull secret"
	case last != nil && last.Reason == oomKilled:
		return "keeps running out of memory (" + cause + ", " + oomKilled + "); raise its memory limit, or free memory on its node"
	case last != nil && last.ExitCode == 0:
		return "keeps exiting with code 0 (" + cause + "); check its command and liveness probe, and read its log with oc logs --previous"
	}
	return "keeps crashing (" + cause + "); read its log with oc logs --previous"
}

// particularPullFailures are the kubelet's reasons that say more than that a pull failed.
func particularPullFailures() []string {
	return []string{"ErrImageNeverPull", "InvalidImageName", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed"}
}

// pullFailure returns the kubelet's word for why a pull failed. Between attempts, newer kubelets
// keep that word in the message of the back-off.
func pullFailure(waiting *corev1.ContainerStateWaiting) string {
	for _, word := range particularPullFailures() {
		if waiting.Reason == word || strings.Contains(waiting.Message, word) {
			return word
		}
	}
	return reasonPullFailure
}

// retrying reports whether a container that has restarted again and again is in a run in which
// its pod has not been ready yet.
func (c container) retrying() bool {
	run := c.State.Running
	return run != nil && !c.Ready && c.RestartCount >= manyRestarts && !slices.ContainsFunc(c.pod.Status.Conditions, func(p corev1.PodCondition) bool {
		return p.Type == corev1.PodReady && p.LastTransitionTime.After(run.StartedAt.Time)
	})
}

// crashedSoon tells a crash from the end of a long run, such as a reboot brings.
func (c container) crashedSoon(run *corev1.ContainerStateTerminated) bool {
	return run != nil && (run.ExitCode != 0 || !c.mayFinish) && run.FinishedAt.Sub(run.StartedAt.Time) < longRun
}

// probation is three times the run that last crashed. Memory fills at no steady rate, so after
// running out of it only a long run counts.
func (c container) probation() time.Duration {
	last := c.LastTerminationState.Terminated
	switch {
	case c.mayFinish || c.RestartCount < manyRestarts || !c.crashedSoon(last):
		return 0
	case last.Reason == oomKilled:
		return longRun
	}
	return min(3*max(last.FinishedAt.Sub(last.StartedAt.Time), 0), longRun)
}
