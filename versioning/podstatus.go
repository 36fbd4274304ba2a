package versioning

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
)

// livePods returns, by name, the pods that pass and have not finished. Terminating ones may still serve.
func livePods(pods []corev1.Pod, pass func(*corev1.Pod) bool) []*corev1.Pod {
	var live []*corev1.Pod
	for i := range pods {
		if pod := &pods[i]; pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed && pass(pod) {
			live = append(live, pod)
		}
	}
	slices.SortFunc(live, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return live
}

func filter[V any](all []V, keep func(V) bool) []V {
	return slices.DeleteFunc(slices.Clone(all), func(v V) bool { return !keep(v) })
}

func without[V any](all []V, drop func(V) bool) []V {
	return slices.DeleteFunc(slices.Clone(all), drop)
}

func isTerminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

// isReady reports whether the pod is ready, as one that is terminating may still be.
func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func isServing(pod *corev1.Pod) bool { return isReady(pod) && !isTerminating(pod) }

// longestGrace is the longest grace period of the pods that are terminating.
func longestGrace(pods []*corev1.Pod) time.Duration {
	var longest time.Duration
	for _, pod := range filter(pods, isTerminating) {
		longest = max(longest, gracePeriod(cmp.Or(pod.DeletionGracePeriodSeconds, pod.Spec.TerminationGracePeriodSeconds)))
	}
	return longest
}

// gracePeriod takes nil for none, since the server fills in its default.
func gracePeriod(seconds *int64) time.Duration {
	if seconds == nil {
		return 0
	}
	return time.Duration(min(max(*seconds, 0), math.MaxInt32)) * time.Second
}

// hasBeenReady reports whether the pod is ready, or its readiness has changed since it started.
// A pod that waited for a node gets its Ready condition only when the kubelet takes it on.
func hasBeenReady(pod *corev1.Pod) bool {
	start := metav1.ObjectMeta{CreationTimestamp: *cmp.Or(pod.Status.StartTime, &pod.CreationTimestamp)}
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && (c.Status == corev1.ConditionTrue || !atCreation(c.LastTransitionTime, &start))
	})
}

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
	// minUptime is how long a container that has kept crashing must stay up to count as mended.
	minUptime time.Duration
	// steadyPod is whether a pod is ready that has no such container.
	steadyPod bool
}

// findProblems leaves out terminating pods, whose containers are meant to end.
func findProblems(pods []*corev1.Pod, owner string) podProblems {
	var p podProblems
	for _, pod := range pods {
		if isTerminating(pod) {
			continue
		}
		if isUnschedulable(pod) {
			p.causes = append(p.causes, corev1.PodReasonUnschedulable)
		}
		var minUptime time.Duration
		for _, c := range containerStatuses(pod) {
			minUptime = max(minUptime, c.minUptime())
			cause := c.problem()
			if cause == "" {
				continue
			}
			p.causes = append(p.causes, cause)
			p.findings = append(p.findings, conditions.Finding{
				Effect: conditions.Degraded, Subject: "pod/" + pod.Name, Reason: cause,
				Message: "container " + c.Name + " of " + owner + " " + c.explain(cause),
				// In an install, a pod often starts before the Secret or ConfigMap that it needs.
				NormalInRollout: c.State.Waiting != nil && c.State.Waiting.Reason == "CreateContainerConfigError",
			})
		}
		p.minUptime, p.steadyPod = max(p.minUptime, minUptime), p.steadyPod || isReady(pod) && minUptime == 0
	}
	slices.Sort(p.causes)
	p.causes = slices.Compact(p.causes)
	return p
}

// withRecovery keeps a crash loop's faults through the times when it is ready. It then looks just like a mended
// one, and only time, which the state machine has, can tell. Another pod that is ready ends an outage at once.
func (p podProblems) withRecovery(report conditions.Report) conditions.Report {
	report.MinRecovery = p.minUptime
	if !p.steadyPod {
		report.OutageRecovery = p.minUptime
	}
	return report
}

func inParentheses(causes []string) string {
	if len(causes) == 0 {
		return ""
	}
	return " (" + strings.Join(causes, "; ") + ")"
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
// ErrImagePull and ImagePullBackOff in turn (pkg/kubelet/images/image_manager.go), and a crashing container
// is waiting, running and terminated. A name for each would start the fault's delay again and again.
func (c container) problem() string {
	if waiting := c.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case "", "ContainerCreating", "PodInitializing":
		case ReasonCrashLoopBackOff:
			return ReasonCrashLoopBackOff
		case ReasonImagePullBackOff, "ErrImagePull":
			return ReasonImagePullBackOff
		default: // any other reason is the error that kept it from starting (pkg/kubelet/kubelet_pods.go)
			if slices.Contains(specificPullFailures(), waiting.Reason) {
				return ReasonImagePullBackOff
			}
			return ReasonCreateContainerError
		}
	}
	if c.crashedSoon(c.LastTerminationState.Terminated) && (c.crashedSoon(c.State.Terminated) || c.restartedAndNotReady()) {
		return ReasonCrashLoopBackOff
	}
	return ""
}

func (c container) explain(cause string) string {
	last := c.LastTerminationState.Terminated
	switch {
	case cause == ReasonImagePullBackOff:
		return "cannot pull the image " + c.wantedImage() + " (" + pullFailure(c.State.Waiting) + "); check the image, the registry and the pull secret"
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
	run := c.State.Running
	return run != nil && !c.Ready && c.RestartCount >= manyRestarts && !slices.ContainsFunc(c.pod.Status.Conditions, func(p corev1.PodCondition) bool {
		return p.Type == corev1.PodReady && p.LastTransitionTime.After(run.StartedAt.Time)
	})
}

// crashedSoon tells a crash from the end of a long run, such as a reboot brings. If the runtime has lost the
// container, as it may in a reboot, the kubelet makes up an end without times (pkg/kubelet/kubelet_pods.go).
func (c container) crashedSoon(run *corev1.ContainerStateTerminated) bool {
	return run != nil && !run.FinishedAt.IsZero() && (run.ExitCode != 0 || !c.mayFinish) && run.FinishedAt.Sub(run.StartedAt.Time) < backOffReset
}

// minUptime is three times the run that last crashed: one that died after a minute must stay up for three.
// Memory fills at no steady rate, so after running out of it only the whole backOffReset counts.
func (c container) minUptime() time.Duration {
	last := c.LastTerminationState.Terminated
	switch {
	case c.mayFinish || c.RestartCount < manyRestarts || !c.crashedSoon(last):
		return 0
	case last.Reason == oomKilled:
		return backOffReset
	}
	return min(3*max(last.FinishedAt.Sub(last.StartedAt.Time), 0), backOffReset)
}

// podAdvice names the pods that are on their way in or out, since that is where a rollout hangs.
func podAdvice(pods []*corev1.Pod) string {
	creating := filter(pods, func(pod *corev1.Pod) bool { return !isTerminating(pod) && isCreating(pod) })
	return advise(filter(pods, isTerminating), "Terminating: if it stays, check its node and finalizers, or delete it with --force") +
		advise(creating, "in ContainerCreating: if it stays, kubectl describe pod shows which volume, network or image it waits for") +
		advise(filter(pods, failsReadiness), "running but not ready: if it stays so, check its readiness probe")
}

func failsReadiness(pod *corev1.Pod) bool {
	return !isTerminating(pod) && slices.ContainsFunc(containerStatuses(pod), func(c container) bool {
		return c.State.Running != nil && !c.Ready && !c.mayFinish && c.problem() == ""
	})
}

func isCreating(pod *corev1.Pod) bool {
	waitsFor := func(reason string) func(corev1.ContainerStatus) bool {
		return func(c corev1.ContainerStatus) bool { return c.State.Waiting != nil && c.State.Waiting.Reason == reason }
	}
	// In a pod with init containers, every container says PodInitializing instead (pkg/kubelet/kubelet_pods.go).
	inits := pod.Status.InitContainerStatuses
	return slices.ContainsFunc(pod.Status.ContainerStatuses, waitsFor("ContainerCreating")) || len(inits) > 0 && waitsFor("PodInitializing")(inits[0])
}

// advise names the oldest of the pods, which is the likeliest to be stuck, and counts the rest.
func advise(pods []*corev1.Pod, advice string) string {
	if len(pods) == 0 {
		return ""
	}
	oldest := slices.MinFunc(pods, func(a, b *corev1.Pod) int {
		if isTerminating(a) && isTerminating(b) {
			return a.DeletionTimestamp.Compare(b.DeletionTimestamp.Time)
		}
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	if len(pods) == 1 {
		return fmt.Sprintf("; pod/%s is %s", oldest.Name, advice)
	}
	return fmt.Sprintf("; pod/%s, like %d more, is %s", oldest.Name, len(pods)-1, advice)
}
