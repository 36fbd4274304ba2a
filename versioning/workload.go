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

type workloadKind string

const (
	kindDeployment  workloadKind = "Deployment"
	kindDaemonSet   workloadKind = "DaemonSet"
	kindStatefulSet workloadKind = "StatefulSet"
	kindJob         workloadKind = "Job"
	kindCronJob     workloadKind = "CronJob"

	reasonNotApplied = "NotApplied"
	reasonAbsent     = "WorkloadAbsent"
	reasonDeleted    = "WorkloadDeleted"
)

// workload is any object that makes pods from a template.
type workload struct {
	kind     workloadKind
	meta     *metav1.ObjectMeta
	selector *metav1.LabelSelector
	template *corev1.PodTemplateSpec
}

func (w workload) subject() string { return strings.ToLower(string(w.kind)) + "/" + w.meta.Name }

func (w workload) finding(effect conditions.Effect, reason, message string) conditions.Finding {
	return conditions.Finding{Effect: effect, Subject: w.subject(), Reason: reason, Message: message}
}

// isEmpty reports whether a Get left the object empty after a NotFound: no stored workload lacks containers.
func (w workload) isEmpty() bool { return len(w.template.Spec.Containers) == 0 }

// absent reports a workload that does not exist. That is normal only until the operator has
// created it, and is no proof of a change.
func (o Operand) absent(kind workloadKind) conditions.Report {
	missing := conditions.Finding{
		Effect: conditions.Unavailable, Reason: reasonAbsent, Message: "its " + string(kind) + " does not exist", NormalInRollout: true,
	}
	if kind == kindJob || kind == kindCronJob { // they serve nobody, so this is no outage
		hold := conditions.Finding{Effect: conditions.Unfinished, Reason: missing.Reason, Message: missing.Message}
		missing.Effect = conditions.Degraded
		return o.report(hold, o.whileStarting(missing))
	}
	return o.report(o.whileStarting(missing))
}

// unfinishedFault makes f hold the version, and be Degraded unless a rollout explains it.
func unfinishedFault(f conditions.Finding) []conditions.Finding {
	hold, fault := f, f
	hold.Effect = conditions.Unfinished
	fault.Effect, fault.NormalInRollout = conditions.Degraded, true
	return []conditions.Finding{hold, fault}
}

// checkSpec returns findings if the workload is not the one that this release wants.
// The error is for a mistake in the operand.
func (o Operand) checkSpec(w workload) ([]conditions.Finding, error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	wanted := o.images()
	annotated := applied.Annotated(w.meta.Annotations, o.Annotations) || applied.Annotated(w.template.Annotations, o.Annotations)
	seen := w.meta.Generation >= o.Generation
	// Until it is applied, the old release's workload may simply have other containers.
	if err := wanted.checkContainers(&w.template.Spec); err != nil && annotated && seen {
		return nil, fmt.Errorf("%s %w", w.subject(), err)
	}

	switch {
	case w.meta.DeletionTimestamp != nil:
		message := "it is being deleted"
		if len(w.meta.Finalizers) > 0 {
			message += ", and waits for the finalizers " + strings.Join(slices.Sorted(slices.Values(w.meta.Finalizers)), ", ")
		}
		return unfinishedFault(conditions.Finding{Subject: w.subject(), Reason: reasonDeleted, Message: message}), nil
	case !annotated:
		return []conditions.Finding{w.finding(conditions.Progressing, reasonNotApplied, "not updated for this release yet")}, nil
	case wanted.in(&w.template.Spec) != identical:
		return []conditions.Finding{w.finding(conditions.Progressing, reasonNotApplied, "its template "+wanted.difference(&w.template.Spec))}, nil
	case !seen: // scaling raises the generation too, so this proves no rollout
		return []conditions.Finding{w.finding(conditions.Unfinished, reasonNotApplied, "its latest change has not been seen yet")}, nil
	}
	return nil, nil
}

// ownPods picks the workload's pods by namespace, selector and, where a pod has one, controller.
func (w workload) ownPods(pods []corev1.Pod) []*corev1.Pod {
	selector, err := metav1.LabelSelectorAsSelector(w.selector)
	if err != nil {
		return nil
	}
	return livePods(pods, func(pod *corev1.Pod) bool {
		if pod.Namespace != w.meta.Namespace || !selector.Matches(labels.Set(pod.Labels)) {
			return false
		}
		owner := metav1.GetControllerOfNoCopy(pod)
		switch {
		case owner == nil:
			return true
		case w.kind == kindDeployment:
			hash, named := strings.CutPrefix(owner.Name, w.meta.Name+"-")
			return owner.Kind == "ReplicaSet" && named && !strings.Contains(hash, "-")
		}
		return owner.Kind == string(w.kind) && owner.Name == w.meta.Name
	})
}
