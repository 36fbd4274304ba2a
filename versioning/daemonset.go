package versioning

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
)

// DaemonSet reports on an operand that runs as a DaemonSet. One that matches no node is healthy once
// its controller has observed it, and has no available pod until then. Under OnDelete it is
// Progressing while an old pod remains, and then stalls with the remedy in the message.
//
// By default a version is published with a tenth of the pods missing, rounded down, if no pod has a fault and no old
// one may be ready. Pods on dead nodes raise that to the tenth rounded up. Only the pods show that a node is dead.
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
		onEveryNode:        true,
		// Its controller, not its spec, says how many pods it wants.
		wantedUnknown: d.Status.ObservedGeneration <= 0,
		// To match no node is normal, as for a driver of hardware that the cluster lacks, so there is no note.
		noPodsWanted: noPodsWording{outage: "it has no node to run on; check its node selector and tolerations"},
	}
	r.revision = daemonSetRevision(d, r.pods)
	r.rolling = r.old > 0
	r.mayHideTerminatingPods = r.old > 0
	// A dead node gets a taint. Unless the pods tolerate that, the node is no longer desired and its pod counts
	// as misscheduled (pkg/controller/daemon/daemon_controller.go). It is missing all the same.
	r.wanted += min(max(int(d.Status.NumberMisscheduled), 0), len(filter(r.pods, isOnDeadNode)))
	r.age = r.inferAge()

	update := cmp.Or(d.Spec.UpdateStrategy.RollingUpdate, &appsv1.RollingUpdateDaemonSet{})
	// Both round up, and one of them is at least 1 (pkg/controller/daemon/update.go).
	maxSurge := scaled(update.MaxSurge, r.wanted)
	r.maxUnavailable = scaled(update.MaxUnavailable, r.wanted)
	r.keepsAPod = maxSurge > 0 || max(r.maxUnavailable, 1) < r.wanted
	// A surge goes on to the next node once the new pod is ready, so the old pods may all be draining at once.
	r.mayHideReadyPods = r.old > 0 && maxSurge > 0
	r.onDelete = d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType && r.rolling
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
