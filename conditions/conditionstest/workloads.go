package conditionstest

import (
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	internalstatus "github.com/steadystate/steadystate/internal/status"
)

type workload interface {
	appsv1.Deployment | appsv1.StatefulSet | appsv1.DaemonSet | batchv1.Job
}

// Workload returns a Deployment, StatefulSet, DaemonSet or Job that its controller has yet to see.
// It has one container, "main", and all but a Job want three pods. [Healthy], [RollingOut] and
// [Down] give it a status, and do the same for a workload that your own code has built:
//
//	report := operand.Deployment(conditionstest.Down(conditionstest.Workload[appsv1.Deployment]("web", "web:1")))
func Workload[W workload](name, image string) *W {
	replicas, labels := int32(defaultPods), map[string]string{"app": name}
	meta, selector := metav1.ObjectMeta{Name: name, Generation: 1}, &metav1.LabelSelector{MatchLabels: labels}
	template := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: image}}},
	}
	built := new(W)
	switch w := any(built).(type) {
	case *appsv1.Deployment:
		w.ObjectMeta, w.Spec = meta, appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector, Template: template}
	case *appsv1.StatefulSet:
		w.ObjectMeta, w.Spec = meta, appsv1.StatefulSetSpec{Replicas: &replicas, Selector: selector, Template: template}
	case *appsv1.DaemonSet:
		w.ObjectMeta, w.Spec = meta, appsv1.DaemonSetSpec{Selector: selector, Template: template}
	case *batchv1.Job:
		template.Spec.RestartPolicy = corev1.RestartPolicyNever
		w.ObjectMeta, w.Spec = meta, batchv1.JobSpec{Template: template}
	}
	return built
}

const defaultPods = 3

// Healthy returns a copy of w with the status of a finished rollout, in which every pod is available. A Job is complete.
func Healthy[W workload](w *W) *W { return withStatus(w, healthy) }

// RollingOut returns a copy of w with the status of a rollout that has one old pod left. A Job is running.
func RollingOut[W workload](w *W) *W { return withStatus(w, rollingOut) }

// Down returns a copy of w with the status of a finished rollout that has since lost every pod. A Job has failed.
func Down[W workload](w *W) *W { return withStatus(w, down) }

type workloadState int

const (
	healthy workloadState = iota
	rollingOut
	down
)

// withStatus writes what the workload's controller would, so that a real API server accepts it too.
func withStatus[W workload](original *W, state workloadState) *W {
	copied := any(original).(runtime.Object).DeepCopyObject()
	switch w := copied.(type) {
	case *appsv1.Deployment:
		w.Generation = max(w.Generation, 1) // a fake client sets none
		w.Status = deploymentStatus(w, countPods(w.Spec.Replicas, state), state)
	case *appsv1.StatefulSet:
		w.Generation = max(w.Generation, 1)
		w.Status = statefulSetStatus(w, countPods(w.Spec.Replicas, state), state)
	case *appsv1.DaemonSet:
		w.Generation = max(w.Generation, 1)
		nodes := int32(defaultPods)
		p := countPods(&nodes, state)
		w.Status = appsv1.DaemonSetStatus{
			ObservedGeneration: w.Generation, DesiredNumberScheduled: p.all, CurrentNumberScheduled: p.all, UpdatedNumberScheduled: p.updated,
			NumberReady: p.available, NumberAvailable: p.available, NumberUnavailable: p.all - p.available,
		}
	case *batchv1.Job:
		w.Status = jobStatus(w, state)
	}
	return any(copied).(*W)
}

type podCounts struct{ all, updated, available int32 }

func countPods(replicas *int32, state workloadState) podCounts {
	n := int32(1)
	if replicas != nil {
		n = *replicas
	}
	switch state {
	case rollingOut:
		return podCounts{all: n, updated: max(n-1, 0), available: n}
	case down:
		return podCounts{all: n, updated: n}
	default:
		return podCounts{all: n, updated: n, available: n}
	}
}

func deploymentStatus(d *appsv1.Deployment, p podCounts, state workloadState) appsv1.DeploymentStatus {
	at := metav1.NewTime(internalstatus.Latest(d.CreationTimestamp.Add(time.Hour), storyStart)) // long after its first rollout
	condition := func(typ appsv1.DeploymentConditionType, is corev1.ConditionStatus, reason, message string) appsv1.DeploymentCondition {
		return appsv1.DeploymentCondition{Type: typ, Status: is, Reason: reason, Message: message, LastUpdateTime: at, LastTransitionTime: at}
	}
	available := condition(appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable", "Deployment has minimum availability.")
	progressing := condition(appsv1.DeploymentProgressing, corev1.ConditionTrue, "NewReplicaSetAvailable", "Its ReplicaSet has successfully progressed.")
	switch {
	case state == rollingOut:
		progressing = condition(appsv1.DeploymentProgressing, corev1.ConditionTrue, "ReplicaSetUpdated", "Its ReplicaSet is progressing.")
	case p.available < p.all:
		available = condition(appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
	}
	return appsv1.DeploymentStatus{
		ObservedGeneration: d.Generation, Replicas: p.all, UpdatedReplicas: p.updated,
		ReadyReplicas: p.available, AvailableReplicas: p.available, UnavailableReplicas: p.all - p.available,
		Conditions: []appsv1.DeploymentCondition{available, progressing},
	}
}

func statefulSetStatus(s *appsv1.StatefulSet, p podCounts, state workloadState) appsv1.StatefulSetStatus {
	revision := func(generation int64) string { return s.Name + "-" + strconv.FormatInt(generation, 10) }
	status := appsv1.StatefulSetStatus{
		ObservedGeneration: s.Generation, Replicas: p.all, CurrentReplicas: p.all, UpdatedReplicas: p.updated,
		ReadyReplicas: p.available, AvailableReplicas: p.available, CurrentRevision: revision(s.Generation), UpdateRevision: revision(s.Generation),
	}
	if state == rollingOut {
		status.CurrentRevision, status.CurrentReplicas = revision(s.Generation-1), p.all-p.updated
	}
	return status
}

// jobStatus has a condition before each final one, and a start time: the API server refuses a finished Job without them.
func jobStatus(job *batchv1.Job, state workloadState) batchv1.JobStatus {
	at := job.CreationTimestamp
	if at.IsZero() {
		at = metav1.NewTime(storyStart)
	}
	reached := func(reason string, types ...batchv1.JobConditionType) (list []batchv1.JobCondition) {
		for _, typ := range types {
			list = append(list, batchv1.JobCondition{Type: typ, Status: corev1.ConditionTrue, Reason: reason, LastTransitionTime: at})
		}
		return list
	}
	one := int32(1)
	switch state {
	case rollingOut:
		return batchv1.JobStatus{StartTime: &at, Active: 1, Ready: &one}
	case down:
		return batchv1.JobStatus{StartTime: &at, Failed: 1, Conditions: reached(batchv1.JobReasonBackoffLimitExceeded, batchv1.JobFailureTarget, batchv1.JobFailed)}
	default:
		succeeded := countPods(job.Spec.Completions, state).all
		return batchv1.JobStatus{
			StartTime: &at, CompletionTime: &at, Succeeded: succeeded,
			Conditions: reached(batchv1.JobReasonCompletionsReached, batchv1.JobSuccessCriteriaMet, batchv1.JobComplete),
		}
	}
}
