package controllers

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/versioning"
)

// sight is what an operator finds on the server.
type sight struct {
	pods   []corev1.Pod
	report func(versioning.Operand, ...corev1.Pod) conditions.Report
	// upToDate is whether the controllers have written all that they will about the pods as they are.
	upToDate bool
	summary  string
}

// unrecordedRollout is counted to show that loseWrites works.
const unrecordedRollout = "a look at a first change whose rollout has the install's reason"

func (w *world) get() client.Object {
	wanted := w.object()
	object := reflect.New(reflect.TypeOf(wanted).Elem()).Interface().(client.Object)
	w.must(w.client.Get(w.t.Context(), client.ObjectKeyFromObject(wanted), object))
	return object
}

// look reads the workload and its pods, and puts their real times into virtual ones.
func (w *world) look() sight {
	object := w.get()
	var list corev1.PodList
	w.must(w.client.List(w.t.Context(), &list, client.InNamespace(w.namespace)))
	w.notice(list.Items)

	seen := sight{pods: list.Items}
	for i := range seen.pods {
		w.restampMeta(&seen.pods[i])
		w.restampReadiness(&seen.pods[i])
	}
	w.restampMeta(object)
	pods, observed := w.livePods(), func(generation int64) bool { return generation == object.GetGeneration() }
	updated := func(p *pod) bool { return p.template == w.wanted && !p.terminating() }
	var status any

	switch o := object.(type) {
	case *appsv1.Deployment:
		s, terminating := o.Status, count(pods, (*pod).terminating)
		counted := observed(s.ObservedGeneration) && s.Replicas == int32(len(pods))-terminating && ptr.Deref(s.TerminatingReplicas, 0) == terminating &&
			s.UpdatedReplicas == count(pods, updated) && s.AvailableReplicas == count(pods, isAvailable)
		seen.upToDate = counted || w.quota == replicaSetQuota && progressing(o).Reason == "ReplicaSetCreateError"
		if o.Generation == 2 && w.changes == 2 && s.UpdatedReplicas > 0 && s.AvailableReplicas == 0 && progressing(o).Reason == "NewReplicaSetAvailable" {
			tally.add(unrecordedRollout)
		}
		for i, c := range s.Conditions {
			w.restamp(string(c.Type), string(c.Status), &s.Conditions[i].LastTransitionTime)
			s.Conditions[i].LastUpdateTime = metav1.Time{}
		}
		status, seen.report = s, func(op versioning.Operand, pods ...corev1.Pod) conditions.Report { return op.Deployment(o, pods...) }
	case *appsv1.DaemonSet:
		s, oldest := o.Status, w.countedPods()
		seen.upToDate = observed(s.ObservedGeneration) && s.DesiredNumberScheduled == w.desiredNodes() && s.CurrentNumberScheduled == int32(len(oldest)) &&
			s.UpdatedNumberScheduled == count(oldest, func(p *pod) bool { return p.template == w.wanted }) && s.NumberAvailable == count(oldest, isReady)
		status, seen.report = s, func(op versioning.Operand, pods ...corev1.Pod) conditions.Report { return op.DaemonSet(o, pods...) }
	case *appsv1.StatefulSet:
		s := o.Status
		seen.upToDate = observed(s.ObservedGeneration) && s.Replicas == int32(len(pods)) && s.UpdatedReplicas == count(pods, updated) && s.AvailableReplicas == count(pods, isReady)
		status, seen.report = s, func(op versioning.Operand, pods ...corev1.Pod) conditions.Report { return op.StatefulSet(o, pods...) }
	case *batchv1.Job:
		seen.upToDate = w.showsRun(o)
		w.restampJob(o)
		status, seen.report = o.Status, func(op versioning.Operand, pods ...corev1.Pod) conditions.Report { return op.Job(o, pods...) }
	case *batchv1.CronJob:
		var jobs batchv1.JobList
		w.must(w.client.List(w.t.Context(), &jobs, client.InNamespace(w.namespace)))
		seen.upToDate = w.showsScheduledRun(o, jobs.Items)
		for i := range jobs.Items {
			w.restampJob(&jobs.Items[i])
		}
		w.restamp("scheduled", "", o.Status.LastScheduleTime)
		w.restamp("successful", "", o.Status.LastSuccessfulTime)
		status, seen.report = o.Status, func(op versioning.Operand, _ ...corev1.Pod) conditions.Report { return op.CronJob(o, jobs.Items...) }
	}
	text, err := json.Marshal(status)
	w.must(err)
	seen.summary = fmt.Sprintf("generation %d, %s", object.GetGeneration(), text)
	return seen
}

// showsRun reports whether a Job's status has caught up with the run.
func (w *world) showsRun(j *batchv1.Job) bool {
	has := func(types ...batchv1.JobConditionType) bool {
		return slices.ContainsFunc(j.Status.Conditions, func(c batchv1.JobCondition) bool { return slices.Contains(types, c.Type) })
	}
	pods := w.livePods()
	switch {
	case w.run.state == "":
		return j.Status.StartTime != nil && j.Status.Active == int32(len(pods)) && ptr.Deref(j.Status.Ready, 0) == count(pods, isReady)
	case len(pods) > 0:
		return has(batchv1.JobFailureTarget)
	}
	return has(batchv1.JobComplete, batchv1.JobFailed)
}

func (w *world) showsScheduledRun(c *batchv1.CronJob, jobs []batchv1.Job) bool {
	over := w.run.state != "" && len(w.pods) == 0
	if !c.Status.LastScheduleTime.Equal(ptr.To(metav1.NewTime(w.scheduledTime()))) || over != (len(c.Status.Active) == 0) {
		return false
	}
	i := slices.IndexFunc(jobs, func(j batchv1.Job) bool { return j.Name == w.run.job })
	if over && w.run.state == failed && w.strategy == forgetful {
		return i < 0
	}
	return i >= 0 && w.showsRun(&jobs[i])
}

// stamp is the virtual time at which a value was first seen.
type stamp struct {
	value string
	at    time.Time
}

// restamp replaces a real time, of something that has that state, by the virtual time at which it was first seen so.
func (w *world) restamp(key, state string, t *metav1.Time) {
	if t.IsZero() {
		return
	}
	if value := state + t.String(); w.stamps[key].value != value {
		w.stamps[key] = stamp{value, w.now}
	}
	t.Time = w.stamps[key].at
}

// restampMeta also drops the managed fields, as many caches do.
func (w *world) restampMeta(object client.Object) {
	created := object.GetCreationTimestamp()
	w.restamp(string(object.GetUID()), "", &created)
	object.SetCreationTimestamp(created)
	object.SetManagedFields(nil)
}

// restampReadiness dates the node controller's mark, which has the real time.
func (w *world) restampReadiness(object *corev1.Pod) {
	p := w.pods[object.UID]
	for i, c := range object.Status.Conditions {
		if p != nil && c.Type == corev1.PodReady {
			object.Status.Conditions[i].LastTransitionTime.Time = p.readinessChanged
		}
	}
}

func (w *world) restampJob(j *batchv1.Job) {
	if w.kind == cronJob {
		w.restampMeta(j)
	}
	for i, c := range j.Status.Conditions {
		w.restamp(j.Name+string(c.Type), "", &j.Status.Conditions[i].LastTransitionTime)
	}
}
