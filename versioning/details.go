package versioning

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
)

// details end a workload's messages: why its pods do not run, and which pod to look at. For example
// " (Unschedulable); pod/web-0 is Terminating". The remedies are told only once it has gone wrong.
type details struct {
	words    string
	remedies []string
}

func (d details) with(words, remedy string) details {
	if words != "" && remedy != "" {
		d.remedies = append(slices.Clip(d.remedies), remedy)
	}
	d.words += words
	return d
}

func (d details) addTo(findings []conditions.Finding) []conditions.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Message += d.words
		findings[i].Remedy = strings.Join(d.remedies, "; ")
	}
	return findings
}

func (r rollout) details(problems podProblems, pods podGroups) details {
	if !r.isObserved() { // the status describes an earlier spec
		return podDetails(problems.causes, r.pods)
	}
	causes := problems.causes
	switch {
	case r.blockedBy != "":
		causes = append(slices.Clone(causes), r.blockedBy)
	case r.waitsForOldPods && r.updated+r.old <= r.available && r.available < r.wanted && !slices.ContainsFunc(r.pods, isOnDeadNode):
		// A StatefulSet or DaemonSet tells of a refused pod only in an event.
		causes = append(slices.Clone(causes), "pods are yet to be created: if that lasts, kubectl describe shows what refuses them")
	}
	return podDetails(causes, r.pods).with(r.oldPodDetails(pods))
}

// oldPodDetails names an old pod that its controller will not replace.
func (r rollout) oldPodDetails(pods podGroups) (words, remedy string) {
	staying := without(pods.old, isTerminating)
	unready := without(staying, isReady)
	mayHaveBrokenPod := r.keepsUnreadyOldPods && !r.rolling && r.old > 0 && r.available < r.wanted
	switch {
	case r.onDelete:
		return "; its strategy is OnDelete" + namePods(staying, "old"), "delete the old pods"
	case r.keepsUnreadyOldPods && len(unready) > 0:
		return namePods(unready, "old and not ready"), "delete that old pod, since a StatefulSet waits for it even after a rollback"
	case mayHaveBrokenPod && len(r.pods) == 0:
		return "; one is old or terminating", "if a rollback left a broken pod, delete it: a StatefulSet does not replace it"
	case r.complete():
		return namePods(staying, "not of the present revision"), "delete that old pod"
	}
	return "", ""
}

// podDetails names the pods that are on their way in or out, since that is where a rollout hangs.
func podDetails(causes []string, pods []*corev1.Pod) details {
	var d details
	if len(causes) > 0 {
		d.words = " (" + strings.Join(causes, "; ") + ")"
	}
	staying := without(pods, isTerminating)
	return d.with(namePods(filter(pods, isTerminating), "Terminating"), "check the node and finalizers of the terminating pod, or delete it with --force").
		with(namePods(filter(staying, isOnDeadNode), "on a node that does not answer"), "").
		with(namePods(filter(staying, isCreating), "in ContainerCreating: if it stays, kubectl describe pod shows which volume, network or image it waits for"), "").
		with(namePods(filter(staying, failsReadiness), "running but not ready: if it stays so, check its readiness probe"), "")
}

func failsReadiness(pod *corev1.Pod) bool {
	return slices.ContainsFunc(containerStatuses(pod), func(c container) bool {
		return c.State.Running != nil && !c.Ready && !c.mayFinish && c.problem() == ""
	})
}

func isCreating(pod *corev1.Pod) bool {
	waitsFor := func(reason string) func(corev1.ContainerStatus) bool {
		return func(c corev1.ContainerStatus) bool { return c.State.Waiting != nil && c.State.Waiting.Reason == reason }
	}
	// In a pod with init containers, every container says PodInitializing instead (pkg/kubelet/kubelet_pods.go).
	inits := pod.Status.InitContainerStatuses
	firstInitWaits := len(inits) > 0 && waitsFor("PodInitializing")(inits[0])
	return firstInitWaits || slices.ContainsFunc(pod.Status.ContainerStatuses, waitsFor("ContainerCreating"))
}

// namePods names the oldest of the pods, which is the likeliest to be stuck, and counts the rest.
func namePods(pods []*corev1.Pod, state string) string {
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
		return fmt.Sprintf("; pod/%s is %s", oldest.Name, state)
	}
	return fmt.Sprintf("; pod/%s, like %d more, is %s", oldest.Name, len(pods)-1, state)
}
