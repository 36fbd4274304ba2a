package versioning

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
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

// readinessChanged returns when the pod last became ready or unready, or zero.
func readinessChanged(pod *corev1.Pod) time.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			return c.LastTransitionTime.Time
		}
	}
	return time.Time{}
}
