package versioning

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// templateGenerationLabel is on a DaemonSet's pods. Its value is that of the DaemonSet's
// annotation appsv1.DeprecatedTemplateGeneration when the pod was made.
const templateGenerationLabel = "pod-template-generation"

// revisionOf returns the hash of the template that a controller made the pod from, or "".
func revisionOf(pod *corev1.Pod) string {
	return cmp.Or(pod.Labels[appsv1.ControllerRevisionHashLabelKey], pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
}

// oldPods returns the pods that are not proven to come from the workload's present template.
// The revision decides, not the spelling of the image, which an admission webhook may have changed.
func (r *rollout) oldPods(pods []*corev1.Pod, wanted images) []*corev1.Pod {
	stated := r.statedRevision(pods)
	current := stated
	if current == "" {
		current = r.inferRevision(pods, wanted)
	}
	return filter(pods, func(pod *corev1.Pod) bool {
		revision, image := revisionOf(pod), wanted.inPod(pod)
		switch {
		case revision != "" && revision != current:
			return true
		case revision != "" && stated != "":
			return image == otherDigest
		case revision != "" || metav1.GetControllerOfNoCopy(pod) != nil && r.old <= 0:
			return image < respelt
		}
		return image != identical // nothing but its image speaks for this pod
	})
}

// statedRevision returns the present revision if the workload names it, or names a pod that has it.
func (r *rollout) statedRevision(pods []*corev1.Pod) string {
	if generation := r.meta.Annotations[appsv1.DeprecatedTemplateGeneration]; r.kind == kindDaemonSet && generation != "" {
		for _, pod := range pods {
			if pod.Labels[templateGenerationLabel] == generation {
				return revisionOf(pod)
			}
		}
	}
	return r.revision
}

// inferRevision returns the only revision that the workload's updated pods can have, or "" if that is not clear.
func (r *rollout) inferRevision(pods []*corev1.Pod, wanted images) string {
	sizes := map[string]int{}
	for _, pod := range pods {
		// If the workload counts no old pod, those that stay are the updated ones.
		leaving := r.old <= 0 && isTerminating(pod)
		if revisionOf(pod) != "" && !leaving && wanted.inPod(pod) >= respelt {
			sizes[revisionOf(pod)]++
		}
	}
	var candidates []string
	for revision, size := range sizes {
		if len(sizes) == 1 || r.old > 0 && size >= r.updated {
			candidates = append(candidates, revision)
		}
	}
	if len(candidates) != 1 {
		return ""
	}
	return candidates[0]
}
