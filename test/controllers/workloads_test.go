package controllers

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type kind int

const (
	deployment kind = iota
	daemonSet
	statefulSet
	job
	cronJob
)

type strategy int

const (
	rolling strategy = iota
	surge
	recreate
	// noSurge is for a Deployment that stops a pod before it starts the next.
	noSurge
	// quick is for a DaemonSet that replaces several pods at once, so that a dead node does not stop it.
	quick
	partitioned
	onDelete
	// forgetful is for a CronJob that keeps no failed Job.
	forgetful
)

type shape struct {
	name     string
	kind     kind
	strategy strategy
	// replicas is a DaemonSet's number of nodes.
	replicas int32
}

var shapes = []shape{
	{"rolling Deployment", deployment, rolling, 4},
	{"surge Deployment", deployment, surge, 2},
	{"Recreate Deployment", deployment, recreate, 2},
	{"Deployment of one pod", deployment, noSurge, 1},
	{"rolling DaemonSet", daemonSet, rolling, 3},
	{"surge DaemonSet", daemonSet, surge, 3},
	{"surge DaemonSet on one node", daemonSet, surge, 1},
	{"ordered StatefulSet", statefulSet, rolling, 3},
	{"partitioned StatefulSet", statefulSet, partitioned, 3},
	{"OnDelete StatefulSet", statefulSet, onDelete, 2},
	{"Job", job, rolling, 1},
	{"CronJob", cronJob, rolling, 1},
	{"CronJob without failed Jobs", cronJob, forgetful, 1},
}

func (s shape) isDaemonSet() bool { return s.kind == daemonSet }
func (s shape) isBatch() bool     { return s.kind == job || s.kind == cronJob }

// mayTakeEveryPod reports whether a healthy rollout passes through a time without pods.
func (s shape) mayTakeEveryPod() bool {
	return s.strategy == recreate || s.replicas == 1 && s.strategy != surge
}

// object returns the workload as it should be.
func (w *world) object() client.Object {
	labels := map[string]string{"app": "web"}
	meta, selector := metav1.ObjectMeta{Namespace: w.namespace, Name: "web"}, &metav1.LabelSelector{MatchLabels: labels}
	pods := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: map[string]string{"config": w.wanted.config}},
		Spec: corev1.PodSpec{
			Containers:   []corev1.Container{{Name: "main", Image: w.wanted.image}},
			NodeSelector: map[string]string{"scenario": w.namespace}, TerminationGracePeriodSeconds: ptr.To(int64(w.grace.Seconds())),
		},
	}
	if w.toleratesAll {
		pods.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	none, one := ptr.To(intstr.FromInt32(0)), ptr.To(intstr.FromInt32(1))

	switch w.kind {
	case deployment:
		return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
			Replicas: ptr.To(w.replicas), Selector: selector, Template: pods, Strategy: map[strategy]appsv1.DeploymentStrategy{
				surge:    {RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: one, MaxUnavailable: none}},
				noSurge:  {RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: none, MaxUnavailable: one}},
				recreate: {Type: appsv1.RecreateDeploymentStrategyType},
			}[w.strategy],
		}}
	case daemonSet:
		return &appsv1.DaemonSet{ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{
			Selector: selector, Template: pods, UpdateStrategy: map[strategy]appsv1.DaemonSetUpdateStrategy{
				surge: {RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxSurge: one, MaxUnavailable: none}},
				quick: {RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: ptr.To(intstr.FromString("40%"))}},
			}[w.strategy],
		}}
	case statefulSet:
		return &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas: ptr.To(w.replicas), Selector: selector, Template: pods, UpdateStrategy: map[strategy]appsv1.StatefulSetUpdateStrategy{
				partitioned: {RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: ptr.To(w.partition)}},
				onDelete:    {Type: appsv1.OnDeleteStatefulSetStrategyType},
			}[w.strategy],
		}}
	default:
		pods.Spec.RestartPolicy = corev1.RestartPolicyNever
		return w.batchObject(meta, batchv1.JobSpec{Template: pods, BackoffLimit: ptr.To[int32](0)}) // a retry would wait in real time
	}
}

func (w *world) batchObject(meta metav1.ObjectMeta, spec batchv1.JobSpec) client.Object {
	if w.kind == job {
		meta.Name = w.run.job
		return &batchv1.Job{ObjectMeta: meta, Spec: spec}
	}
	due := w.scheduledTime()
	return &batchv1.CronJob{ObjectMeta: meta, Spec: batchv1.CronJobSpec{
		Schedule: fmt.Sprintf("%d %d * * *", due.Minute(), due.Hour()), ConcurrencyPolicy: batchv1.ForbidConcurrent,
		JobTemplate: batchv1.JobTemplateSpec{Spec: spec}, FailedJobsHistoryLimit: map[strategy]*int32{forgetful: ptr.To[int32](0)}[w.strategy],
	}}
}

// apply creates or updates the workload.
func (w *world) apply() {
	object := w.object()
	patch, err := json.Marshal(object)
	w.must(err)
	err = w.client.Patch(w.t.Context(), object, client.RawPatch(types.MergePatchType, patch))
	if apierrors.IsNotFound(err) {
		err = w.client.Create(w.t.Context(), object)
	}
	w.must(err)
	w.generation = object.GetGeneration()
}

// reached reports whether a request on a pod worked. A controller may have deleted or replaced the pod just before.
func (w *world) reached(err error) bool {
	w.t.Helper()
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) && !isFailedTest(err) {
		w.must(err)
	}
	return err == nil
}

// isFailedTest recognises the answer to a JSON patch whose test failed, which unlike a validation error has no causes.
func isFailedTest(err error) bool {
	status, ok := err.(apierrors.APIStatus)
	return ok && apierrors.IsInvalid(err) && (status.Status().Details == nil || len(status.Status().Details.Causes) == 0)
}

// nudge ends the back-off, in real time, of controllers whose requests a quota has refused.
func (w *world) nudge() {
	objects := []client.Object{w.object()}
	var sets appsv1.ReplicaSetList
	w.must(w.client.List(w.t.Context(), &sets, client.InNamespace(w.namespace)))
	for i := range sets.Items {
		objects = append(objects, &sets.Items[i])
	}
	if w.kind == cronJob {
		objects = append(objects, &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: w.run.job}})
	}
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{"nudged":"%d"}}}`, time.Now().UnixNano())
	for _, object := range objects {
		w.must(client.IgnoreNotFound(w.client.Patch(w.t.Context(), object, client.RawPatch(types.MergePatchType, patch))))
	}
}

// run is the truth about a run of a Job or CronJob. Its state is empty until it has succeeded or failed.
type run struct {
	job   string
	state podState
}

func (w *world) endRun(p *corev1.Pod, state podState) {
	if w.isBatch() && p.Labels[batchv1.JobNameLabel] == w.run.job && w.run.state == "" {
		w.run.state = state
	}
}

// scheduledTime is a later minute of the real past for each run, so the controller finds that it has missed one.
func (w *world) scheduledTime() time.Time { return w.firstRun.Add(time.Duration(w.runs) * time.Minute) }

// startRun replaces the Job, or makes the CronJob's next run due unless one is under way.
func (w *world) startRun() {
	if w.kind == job {
		for _, p := range w.livePods() {
			w.remove(p)
		}
		w.must(w.client.DeleteAllOf(w.t.Context(), &batchv1.Job{}, client.InNamespace(w.namespace), client.PropagationPolicy(metav1.DeletePropagationBackground)))
	} else if w.runs > 0 && w.run.state == "" {
		w.apply()
		return
	}
	w.runs, w.lastMove = w.runs+1, w.now
	w.run = run{job: fmt.Sprint("web-", w.scheduledTime().Unix()/60)}
	w.apply()
	if w.kind == cronJob && w.runs == 1 { // or it would miss nothing from before its creation
		patch := fmt.Appendf(nil, `{"status":{"lastScheduleTime":%q}}`, w.firstRun.Format(time.RFC3339))
		w.must(w.client.Status().Patch(w.t.Context(), w.object(), client.RawPatch(types.MergePatchType, patch)))
	}
}

const adminDelay = time.Minute

// chore returns what the admin has to do for a StatefulSet's rollout to go on, or nil.
func (w *world) chore() func() {
	pods := w.livePods()
	old := slices.IndexFunc(pods, w.isOld)
	switch {
	case w.adminAway || w.kind != statefulSet:
		return nil
	case w.partition > 0:
		return func() { w.partition = 0; w.apply() }
	case w.strategy == onDelete && old >= 0 && count(pods, isAvailable) >= w.replicas:
		return func() { w.evict(pods[old]) }
	}
	return nil
}

// administer does the chore once all has been quiet for a moment, and reports whether it did.
func (w *world) administer() bool {
	chore := w.chore()
	if chore == nil || w.now.Before(w.lastMove.Add(adminDelay)) {
		return false
	}
	w.note("the admin moves the rollout on")
	chore()
	w.lastMove = w.now
	return true
}

const progressDeadline = 10 * time.Minute

// expireProgressDeadline lets the controller, which goes by the real clock, see that a Deployment has
// made no progress for ten virtual minutes. It reports whether it did.
func (w *world) expireProgressDeadline() bool {
	if w.kind != deployment || !w.broken() || !w.now.Equal(w.lastMove.Add(progressDeadline)) {
		return false
	}
	d := w.get().(*appsv1.Deployment)
	c := progressing(d)
	if d.Status.ObservedGeneration < d.Generation || c.Status != corev1.ConditionTrue || c.Reason == "NewReplicaSetAvailable" || time.Since(c.LastUpdateTime.Time) > progressDeadline {
		return false
	}
	c.LastUpdateTime.Time = time.Now().Add(-2 * progressDeadline)
	w.reached(w.client.Status().Update(w.t.Context(), d))
	return true
}

func progressing(d *appsv1.Deployment) *appsv1.DeploymentCondition {
	for i := range d.Status.Conditions {
		if d.Status.Conditions[i].Type == appsv1.DeploymentProgressing {
			return &d.Status.Conditions[i]
		}
	}
	return &appsv1.DeploymentCondition{}
}
