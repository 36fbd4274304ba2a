package versioning

import (
	"encoding/json"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/steadystate/steadystate/conditions"
)

// The reasons of an [Operand]'s findings. They stay the same in later releases, so alerts and tests may match them.
const (
	// ReasonNotApplied is for a workload that lacks the operand's images or Annotations, which is
	// Progressing. It is also for one that is not applied yet, or older than the apply, which is Unfinished.
	ReasonNotApplied = "NotApplied"
	// ReasonApplyFailed is for an error that was given to [Operand.Applied]. It is Unfinished and Degraded.
	ReasonApplyFailed = "ApplyFailed"
	// ReasonWaitingForTurn is for a workload that is not created or applied yet, if the operand has WaitsFor. It is Paused.
	ReasonWaitingForTurn = "WaitingForTurn"
	// ReasonWorkloadAbsent is for a workload that does not exist. It is Unavailable, but a Job is
	// Unfinished, and a CronJob Degraded too. An install or upgrade has until the Stall delay to create it.
	ReasonWorkloadAbsent = "WorkloadAbsent"
	// ReasonWorkloadDeleted is for a workload that is being deleted. It is Unfinished and Degraded.
	ReasonWorkloadDeleted = "WorkloadDeleted"
	// ReasonRollingOut is for a workload that is new or is replacing old pods, which is Progressing. It is also for
	// surplus or terminating pods, and for a change that the controller has not observed, which are Unfinished.
	ReasonRollingOut = "RollingOut"
	// ReasonDeploymentPaused is for a Deployment that is paused before its rollout is over. It is Paused.
	ReasonDeploymentPaused = "DeploymentPaused"
	// ReasonProgressDeadlineExceeded is for a Deployment whose rollout has stopped, as its controller says. It is
	// Degraded. With a Tolerance, it counts only while an old pod is not tolerated or no new pod has come up.
	ReasonProgressDeadlineExceeded = "ProgressDeadlineExceeded"
	// ReasonReplicaSetCreateError is for a Deployment whose new ReplicaSet is refused, as by a quota or a webhook.
	// It is Degraded, with the controller's message.
	ReasonReplicaSetCreateError = "ReplicaSetCreateError"
	// ReasonWorkloadStuck is for a workload that stays Unfinished, with no more specific fault.
	// It is Degraded, by default after 30 minutes.
	ReasonWorkloadStuck = "WorkloadStuck"
	// ReasonPodsUnavailable is for a workload with fewer available pods than it wants.
	// It is Unfinished, and Degraded after ShortageDelay. It is also for one that is mostly down.
	ReasonPodsUnavailable = "PodsUnavailable"
	// ReasonNoPodsAvailable is for an operand without any available pod. It is Unavailable.
	ReasonNoPodsAvailable = "NoPodsAvailable"
	// ReasonNoPodsWanted is for a workload that wants no pod, if the operand has NeedsPods. It is Unavailable.
	ReasonNoPodsWanted = "NoPodsWanted"
	// ReasonScaledToZero is a Note on zero replicas, if the operand does not have NeedsPods. Nil replicas means one.
	ReasonScaledToZero = "ScaledToZero"
	// ReasonCrashLoopBackOff is for a container that the kubelet says is in a crash loop, or that keeps ending within
	// 10 minutes of its start. Exit code 0 counts too, unless the container is meant to finish. It is Degraded, also
	// beside healthy pods, and the message says if it was killed for lack of memory.
	//
	// A container may be ready between crashes. So after three restarts, it must stay up three times as long as its
	// last run before Degraded clears: at most 10 minutes, and the full 10 after a kill for memory. A longer Recovery
	// delay counts instead. An Available that is False waits for the container too, unless another pod is ready.
	// Once the pod is replaced, neither waits.
	ReasonCrashLoopBackOff = "CrashLoopBackOff"
	// ReasonImagePullBackOff is for a container that cannot pull its image, for whatever cause. It is Degraded,
	// also beside healthy pods. Short failures of different pods do not add up. The message has the kubelet's word, such as InvalidImageName.
	ReasonImagePullBackOff = "ImagePullBackOff"
	// ReasonCreateContainerError is for a container that cannot be created or started, for whatever cause. It is
	// Degraded, also beside healthy pods. A rollout excuses a configuration error, such as a missing Secret.
	ReasonCreateContainerError = "CreateContainerError"
	// ReasonJobNotStarted is for a CronJob whose run has no ready pod. It is Degraded, by default after 30 minutes.
	ReasonJobNotStarted = "JobNotStarted"
	// ReasonJobRunning is for a Job that has not finished, which is Progressing, and for a CronJob's Job of an
	// older template, which is Unfinished.
	ReasonJobRunning = "JobRunning"
	// ReasonJobFailed is for a Job that has failed or has FailureTarget, which is Unfinished and Degraded,
	// and for a CronJob whose last run has failed, which is Degraded.
	ReasonJobFailed = "JobFailed"
	// ReasonSuspended is for a suspended Job, which is Paused, and is a Note on a suspended CronJob.
	ReasonSuspended = "Suspended"
)

// workload is any object that makes pods from a template.
type workload struct {
	kind     string // as in an owner reference, such as "DaemonSet"
	meta     *metav1.ObjectMeta
	selector *metav1.LabelSelector
	template *corev1.PodTemplateSpec
}

func (w workload) subject() string { return strings.ToLower(w.kind) + "/" + w.meta.Name }

func (w workload) finding(effect conditions.Effect, reason, message string) conditions.Finding {
	return conditions.Finding{Effect: effect, Subject: w.subject(), Reason: reason, Message: message}
}

// templateHash changes with the pod template, and not with scaling. Where the server numbers the
// templates in an annotation, it also shows a change that was undone between two reports.
func (w workload) templateHash() string {
	template, _ := json.Marshal(w.template) // a template has nothing that JSON cannot hold
	return hash(string(template) + w.meta.Annotations[appsv1.DeprecatedTemplateGeneration])
}

// absent reports a missing workload as an outage. After a failed apply, nobody knows whether it is missing.
func (o Operand) absent(kind string) conditions.Report {
	if o.applyFailed() {
		return o.Failed(o.applyError())
	}
	if o.WaitsFor != "" {
		return o.waitingToExist(absence(kind, conditions.Unavailable))
	}
	return o.report(o.whileStarting(absence(kind, conditions.Unavailable)))
}

// absence is the fault of a workload that does not exist. It is normal only in an install or upgrade,
// until the operator has created the workload. It proves no change, so it is not Progressing.
func absence(kind string, effect conditions.Effect) conditions.Finding {
	return conditions.Finding{Effect: effect, Reason: ReasonWorkloadAbsent, Message: "its " + kind + " does not exist", NormalInRollout: true}
}

// ownPods picks the workload's pods by namespace, selector and, where a pod has one, controller.
// So a debug Job's pod does not count for a DaemonSet whose labels it has.
func (w workload) ownPods(pods []corev1.Pod, isController func(*metav1.OwnerReference) bool) []*corev1.Pod {
	selector, err := metav1.LabelSelectorAsSelector(w.selector)
	if err != nil {
		return nil
	}
	return livePods(pods, func(pod *corev1.Pod) bool {
		if pod.Namespace != w.meta.Namespace || !selector.Matches(labels.Set(pod.Labels)) {
			return false
		}
		controller := metav1.GetControllerOfNoCopy(pod)
		return controller == nil || isController(controller)
	})
}

// isOwner reports whether the reference names this workload.
func (w workload) isOwner(owner *metav1.OwnerReference) bool {
	return owner.Kind == w.kind && owner.Name == w.meta.Name
}

func countOr(count *int32, unset int) int {
	if count == nil {
		return unset
	}
	return int(*count)
}
