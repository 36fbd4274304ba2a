package versioning

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/applied"
)

// Pods reports on an operand whose owner has no observedGeneration, such as a CatalogSource.
// Pass all of that owner's pods and no others. It has caught up only when a ready pod runs the
// wanted image and no old one remains. Annotations apply to each pod; Generation is not used.
func (o Operand) Pods(pods ...corev1.Pod) conditions.Report {
	report := o.newReport()
	if report.Err != nil {
		return report
	}
	live := livePods(pods, func(*corev1.Pod) bool { return true })
	var old, ready int
	var noContainer error
	for _, pod := range live {
		hasImage, err := o.runsImage(&pod.Spec)
		isApplied := applied.Annotated(pod.Annotations, o.Annotations)
		if err != nil && isApplied && noContainer == nil {
			noContainer = fmt.Errorf("pod/%s %w", pod.Name, err)
		}
		// A pod's image can be edited in place, and it stays ready until the kubelet acts on that.
		stale := pod.Status.ObservedGeneration > 0 && pod.Status.ObservedGeneration < pod.Generation && pod.DeletionTimestamp == nil
		if !hasImage || !isApplied || stale {
			old++
		}
		if isReady(pod) {
			ready++
		}
	}
	if old == len(live) && noContainer != nil {
		report.Err = noContainer
		return report
	}

	findings, causes := podTrouble(live, o.Name)
	if old > 0 {
		findings = append(findings, conditions.Finding{
			Effect: conditions.Progressing, Reason: reasonRollingOut,
			Message: withCauses(fmt.Sprintf("%d of %d pods are not updated", old, len(live)), causes),
		})
	}
	if ready == 0 {
		findings = append(findings, conditions.Finding{
			Effect: conditions.Unavailable, Reason: reasonNoPods, Message: withCauses("no pod is ready", causes), NormalInRollout: true,
		})
	}
	return o.finish(report, findings)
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

// ownPods picks the workload's pods by namespace, selector and, where a pod has one, controller.
func (r *rollout) ownPods(pods []corev1.Pod) []*corev1.Pod {
	if len(pods) == 0 {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(r.selector)
	if err != nil {
		return nil
	}
	return livePods(pods, func(pod *corev1.Pod) bool {
		if pod.Namespace != r.meta.Namespace || !selector.Matches(labels.Set(pod.Labels)) {
			return false
		}
		owner := metav1.GetControllerOfNoCopy(pod)
		switch {
		case owner == nil:
			return true
		case r.kind == kindDeployment:
			hash, named := strings.CutPrefix(owner.Name, r.meta.Name+"-")
			return owner.Kind == "ReplicaSet" && named && !strings.Contains(hash, "-")
		}
		return owner.Kind == r.kind && owner.Name == r.meta.Name
	})
}

// anyOld reports whether a pod that the workload's counts leave out may still run old code or configuration.
func (o Operand) anyOld(pods []*corev1.Pod) bool {
	return slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		hasImage, _ := o.runsImage(&pod.Spec)
		return !hasImage || pod.DeletionTimestamp != nil
	})
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
