package versioning

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/applied"
)

// Pods reports on an operand whose owner has no observedGeneration, such as a CatalogSource.
// Pass all of that owner's pods and no others. It has caught up only when a ready pod runs the
// wanted image and no old one remains.
//
// Annotations apply to each pod, and Tolerance to old pods that are not ready. Generation,
// ShortageDelay and NeedsPods are not used.
func (o Operand) Pods(pods ...corev1.Pod) conditions.Report {
	live := livePods(pods, func(*corev1.Pod) bool { return true })
	wanted := o.images()
	old := filter(live, func(pod *corev1.Pod) bool {
		return wanted.in(&pod.Spec) != identical || !applied.Annotated(pod.Annotations, o.Annotations) || editPending(pod)
	})
	if err := o.checkPods(live, old); err != nil {
		return o.Failed(err)
	}

	trouble := podTrouble(live, o.Name)
	remarks := trouble.inParentheses() + podAdvice(live)
	findings := trouble.findings
	behind := len(old) > scaled(o.Tolerance, len(live)) || slices.ContainsFunc(old, isServing)
	if behind {
		findings = append(findings, conditions.Finding{
			Effect: conditions.Progressing, Reason: reasonRollingOut,
			Message: fmt.Sprintf("%d of %d pods are not updated", len(old), len(live)) + remarks,
		})
	}
	if !slices.ContainsFunc(live, func(pod *corev1.Pod) bool { return isServing(pod) && !isTerminating(pod) }) {
		outage := conditions.Finding{Effect: conditions.Unavailable, Reason: reasonNoPods, Message: "no pod is ready" + remarks, NormalInRollout: true}
		if !slices.ContainsFunc(live, hasServed) {
			outage = o.whileStarting(outage)
		}
		findings = append(findings, outage)
	}
	report := o.report(findings...)
	report.Delays.Recovery = trouble.recovery(o.Delays.Recovery)
	if behind {
		report = withRemaining(report, len(old), o.wantedPodName)
	}
	return report
}

// checkPods returns the mistakes in the operand that would keep plain pods from ever being judged right.
func (o Operand) checkPods(live, old []*corev1.Pod) error {
	if err := o.validate(); err != nil {
		return err
	}
	if o.AnyImage && len(o.Annotations) == 0 {
		return errors.New("plain pods with AnyImage need Annotations, or the last release's pods would pass for this one's")
	}
	if len(old) < len(live) {
		return nil
	}
	wanted := o.images()
	for _, pod := range live {
		if err := wanted.checkContainers(&pod.Spec); err != nil && applied.Annotated(pod.Annotations, o.Annotations) {
			return fmt.Errorf("pod/%s %w", pod.Name, err)
		}
	}
	return nil
}

// editPending reports whether the kubelet has yet to act on an edit in place. The pod stays ready meanwhile.
func editPending(pod *corev1.Pod) bool {
	return pod.Status.ObservedGeneration > 0 && pod.Status.ObservedGeneration < pod.Generation && !isTerminating(pod)
}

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

func isTerminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

// isServing reports whether the pod is ready, as one that is terminating may still be.
func isServing(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
