package versioning

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
)

const (
	reasonCrashLoop   = "CrashLoopBackOff"
	reasonPullFailure = "ImagePullBackOff"
)

// podTrouble returns a Degraded finding for each crash loop and pull failure, and the sorted
// causes of pods not running. An unschedulable pod is a cause but no finding: every drain has one.
// The kubelet's own messages are left out, since they hold back-off times that keep changing.
func podTrouble(pods []*corev1.Pod, owner string) (findings []conditions.Finding, causes []string) {
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		for _, c := range pod.Status.Conditions {
			if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable {
				causes = append(causes, c.Reason)
			}
		}
		for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			cause := containerTrouble(pod, &c)
			if cause == "" {
				continue
			}
			causes = append(causes, cause)
			f := conditions.Finding{Effect: conditions.Degraded, Subject: "pod/" + pod.Name, Reason: cause}
			switch container := "container " + c.Name + " of " + owner; cause {
			case reasonCrashLoop:
				f.Message = container + " keeps crashing (" + cause + "); read its log with oc logs --previous"
			case reasonPullFailure:
				f.Message = container + " cannot pull its image (" + cause + "); check the image, the registry and the pull secret"
			default:
				continue
			}
			findings = append(findings, f)
		}
	}
	slices.Sort(causes)
	return findings, slices.Compact(causes)
}

// containerTrouble gives one name to all the states that a failing container cycles through.
func containerTrouble(pod *corev1.Pod, c *corev1.ContainerStatus) string {
	if waiting := c.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case reasonCrashLoop, "CreateContainerConfigError", "CreateContainerError":
			return waiting.Reason
		case reasonPullFailure, "ErrImagePull", "ErrImageNeverPull", "InvalidImageName":
			return reasonPullFailure
		}
	}
	if crashedSoon(c.LastTerminationState.Terminated) && (crashedSoon(c.State.Terminated) || retrying(pod, c)) {
		return reasonCrashLoop
	}
	return ""
}

// retrying reports whether a container that has restarted again and again is in a run in which
// its pod has not been ready yet.
func retrying(pod *corev1.Pod, c *corev1.ContainerStatus) bool {
	run := c.State.Running
	return run != nil && !c.Ready && c.RestartCount >= 3 && !slices.ContainsFunc(pod.Status.Conditions, func(p corev1.PodCondition) bool {
		return p.Type == corev1.PodReady && p.LastTransitionTime.After(run.StartedAt.Time)
	})
}

// crashedSoon tells a crash from the end of a long run, such as a reboot brings.
// After 10 minutes of running the kubelet, too, forgets its back-off.
func crashedSoon(run *corev1.ContainerStateTerminated) bool {
	return run != nil && run.ExitCode != 0 && run.FinishedAt.Sub(run.StartedAt.Time) < 10*time.Minute
}
