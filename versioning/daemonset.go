package versioning

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
)

// DaemonSet reports on an operand that runs as a DaemonSet. One that matches no node is healthy once
// its controller has observed it, and has no available pod until then. Under OnDelete it is
// Progressing while an old pod remains, and then stalls with the remedy in the message.
//
// Its status counts only the oldest pod of each node that it matches. So these show only if the pods are given:
//
//   - Old pods on nodes that it does not match any more.
//   - With maxSurge, the younger of a node's two pods, which is the old one after a rollback. Without
//     the pods, a rollback to pods that are all still draining has the status of an outage, and shows as one.
//   - With maxSurge, an outage in a rollout. Without the pods, it waits for their grace period.
func (o Operand) DaemonSet(d *appsv1.DaemonSet, pods ...corev1.Pod) conditions.Report {
	const kind = "DaemonSet"
	if d == nil || o.isMissing(&d.ObjectMeta, &d.Spec.Template) {
		return o.absent(kind)
	}
	w := workload{kind, &d.ObjectMeta, d.Spec.Selector, &d.Spec.Template}
	r := rollout{
		workload:           w,
		pods:               w.ownPods(pods, w.isOwner),
		observedGeneration: d.Status.ObservedGeneration,
		counts:             daemonSetCounts(&d.Status),
		waitsForOldPods:    true,
		// Its controller, not its spec, says how many pods it wants.
		wantedUnknown: d.Status.ObservedGeneration <= 0,
		// To match no node is normal, as for a driver of hardware that the cluster lacks, so there is no note.
		noPodsWanted: noPodsWording{outage: "it has no node to run on; check its node selector and tolerations"},
	}
	r.revision = daemonSetRevision(d, r.pods)
	r.rolling = r.old > 0
	r.mayBeFirst = r.looksNew()

	update := cmp.Or(d.Spec.UpdateStrategy.RollingUpdate, &appsv1.RollingUpdateDaemonSet{})
	// Both round up, and one of them is at least 1 (pkg/controller/daemon/update.go).
	maxUnavailable, maxSurge := scaled(update.MaxUnavailable, r.wanted), scaled(update.MaxSurge, r.wanted)
	r.keepsAPod = (maxSurge > 0 || max(maxUnavailable, 1) < r.wanted) && !r.mayNeverHaveServed()
	// A surge goes on to the next node once the new pod is ready, so the old pods may all be draining at once.
	r.mayHideReadyPods = r.old > 0 && maxSurge > 0

	// Nodes reboot one after another for hours, so on a large cluster a few pods are always missing.
	tenth := intstr.FromString("10%")
	r.defaultTolerance = max(scaled(&tenth, r.wanted), maxUnavailable)
	if d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType && r.rolling {
		r.blockedBy = blockedByOnDelete
	}
	return o.reportRollout(r)
}

// daemonSetCounts counts nodes, each by its oldest pod (pkg/controller/daemon/daemon_controller.go). A new
// node is desired before it has a pod, so 4 desired, 3 scheduled and 3 updated means that no pod is old.
func daemonSetCounts(status *appsv1.DaemonSetStatus) counts {
	old := int(status.CurrentNumberScheduled) - int(status.UpdatedNumberScheduled)
	return counts{
		wanted:    int(status.DesiredNumberScheduled),
		updated:   int(status.UpdatedNumberScheduled),
		available: int(status.NumberAvailable),
		old:       old,
		toReplace: old,
	}
}

// daemonSetRevision returns the revision of the present template, or "" if no pod shows it. The status does
// not name it. But the DaemonSet numbers its templates in an annotation, and each pod has its template's
// number in a label (pkg/controller/daemon/util/daemonset_util.go).
func daemonSetRevision(d *appsv1.DaemonSet, pods []*corev1.Pod) string {
	generation := d.Annotations[appsv1.DeprecatedTemplateGeneration]
	for _, pod := range pods {
		if generation != "" && pod.Labels["pod-template-generation"] == generation {
			return revisionOf(pod)
		}
	}
	return ""
}
