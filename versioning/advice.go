package versioning

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// remarks ends the workload's messages: why its pods do not run, which pod to look at, and the way out.
func (r *rollout) remarks(t trouble, pods census) string {
	if !r.isObserved() {
		return t.inParentheses() + podAdvice(pods.all)
	}
	if r.obstacle != "" {
		t.causes = append(slices.Clone(t.causes), r.obstacle)
	}
	return t.inParentheses() + r.oldPodAdvice(pods) + podAdvice(pods.all)
}

// oldPodAdvice names an old pod that its controller will not replace.
func (r *rollout) oldPodAdvice(pods census) string {
	staying := filter(pods.old, func(pod *corev1.Pod) bool { return !isTerminating(pod) })
	broken := filter(staying, func(pod *corev1.Pod) bool { return !isServing(pod) })
	switch {
	case r.kind == kindStatefulSet && len(broken) > 0:
		return advise(broken, "old and not ready: delete it, since a StatefulSet waits for it even after a rollback")
	case r.kind == kindStatefulSet && len(pods.all) == 0 && !r.rolling && r.old > 0 && r.available < r.wanted:
		return "; if a rollback left a broken pod, delete it: a StatefulSet does not replace it"
	case r.complete():
		return advise(staying, "not of the present revision: delete it if it stays")
	}
	return ""
}

// podAdvice names the pods that are on their way in or out, since that is where a rollout hangs.
func podAdvice(pods []*corev1.Pod) string {
	creating := filter(pods, func(pod *corev1.Pod) bool { return !isTerminating(pod) && isCreating(pod) })
	return advise(filter(pods, isTerminating), "Terminating: if it stays, check its node and finalizers, or delete it with --force") +
		advise(creating, "in ContainerCreating: if it stays, oc describe pod shows which volume, network or image it waits for")
}

func isCreating(pod *corev1.Pod) bool {
	waitsFor := func(reason string) func(corev1.ContainerStatus) bool {
		return func(c corev1.ContainerStatus) bool { return c.State.Waiting != nil && c.State.Waiting.Reason == reason }
	}
	// In a pod with init containers, every container says PodInitializing instead.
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
