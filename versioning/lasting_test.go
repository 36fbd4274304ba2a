package versioning_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

// dice makes workloads in any state, also one that no controller would write.
type dice struct{ *rand.Rand }

func pick[V any](d dice, options ...V) V { return options[d.IntN(len(options))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// count is mostly the wanted 3.
func (d dice) count() int32 { return pick[int32](d, 3, 3, 3, 3, 0, 1, 2, 4) }

func (d dice) image() string { return pick(d, image, image, image, image, oldImage) }

func (d dice) meta(meta *metav1.ObjectMeta, observed *int64) {
	meta.Generation, *observed = pick[int64](d, 1, 2, 2), pick[int64](d, 0, 1, 2, 2, 2)
	if d.oneIn(20) {
		meta.DeletionTimestamp = &metav1.Time{}
	}
}

func (d dice) pods(kind string) (pods []corev1.Pod) {
	for range pick(d, 0, 0, 1, 3, 4) {
		p := pulled(d.image(), pick(d, image, oldImage), d.IntN(2))
		p.Labels[appsv1.ControllerRevisionHashLabelKey] = pick(d, "a", "a", "a", "b")
		if kind != "" {
			p.OwnerReferences = made(1, kind, "a", image)[0].OwnerReferences
		}
		p.Spec.TerminationGracePeriodSeconds = ptr(pick[int64](d, 30, 3600))
		pods = append(pods, *edited(&p, pick(d, nil, nil, nil, unready, terminating)))
	}
	return pods
}

func (d dice) job() *batchv1.Job {
	j := fx.Job("web", d.image(), pick(d, "", "", batchv1.JobComplete, batchv1.JobFailed, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet), fx.FailedAt)
	j.Status.Active, j.Status.Ready = d.Int32N(2), ptr(d.Int32N(2))
	j.OwnerReferences = []metav1.OwnerReference{{Kind: "CronJob", Name: "web"}}
	return j
}

// anyState has, for each kind, a function that reports on a random state and says whether that state is
// tolerated or paused.
var anyState = map[string]func(dice, operand) (report conditions.Report, mayLast bool){
	"deployment/web": func(d dice, o operand) (conditions.Report, bool) {
		w := fx.Deployment("web", d.image(), 3)
		d.meta(&w.ObjectMeta, &w.Status.ObservedGeneration)
		w.Spec.Paused, w.Spec.Strategy.Type = d.oneIn(10), pick(d, appsv1.RollingUpdateDeploymentStrategyType, appsv1.RecreateDeploymentStrategyType)
		w.Status.Replicas, w.Status.UpdatedReplicas, w.Status.AvailableReplicas, w.Status.TerminatingReplicas = d.count(), d.count(), d.count(), ptr(d.Int32N(2))
		w.Status.Conditions[0].Reason = pick(d, "NewReplicaSetAvailable", "ReplicaSetUpdated", "ProgressDeadlineExceeded", "ReplicaSetCreateError", "AReasonOfALaterRelease")
		return o.Deployment(w, d.pods("Deployment")...), w.Spec.Paused
	},
	"daemonset/web": func(d dice, o operand) (conditions.Report, bool) {
		w, pods := fx.DaemonSet("web", d.image(), 3), d.pods("DaemonSet")
		d.meta(&w.ObjectMeta, &w.Status.ObservedGeneration)
		w.Status.CurrentNumberScheduled, w.Status.UpdatedNumberScheduled, w.Status.NumberAvailable = d.count(), d.count(), d.count()
		oldPodServes := slices.ContainsFunc(pods, func(p corev1.Pod) bool { return p.Spec.Containers[0].Image == oldImage && len(p.Status.Conditions) > 0 })
		tenth := o.Tolerance == nil && w.Status.NumberAvailable >= 2 && w.Status.ObservedGeneration >= w.Generation && w.DeletionTimestamp == nil
		return o.DaemonSet(edited(w, pick(d, nil, surging)), pods...), tenth && !oldPodServes && w.Spec.Template.Spec.Containers[0].Image == image
	},
	"statefulset/web": func(d dice, o operand) (conditions.Report, bool) {
		w := fx.StatefulSet("web", d.image(), 3)
		d.meta(&w.ObjectMeta, &w.Status.ObservedGeneration)
		w.Spec.UpdateStrategy.Type, w.Status.CurrentRevision = pick(d, appsv1.RollingUpdateStatefulSetStrategyType, appsv1.OnDeleteStatefulSetStrategyType), pick(d, "a", "b")
		w.Status.Replicas, w.Status.CurrentReplicas, w.Status.UpdatedReplicas, w.Status.AvailableReplicas = d.count(), d.count(), d.count(), d.count()
		return o.StatefulSet(w, d.pods("StatefulSet")...), false
	},
	"job/web": func(d dice, o operand) (conditions.Report, bool) {
		w := d.job()
		d.meta(&w.ObjectMeta, new(int64))
		w.Spec.Suspend = ptr(d.oneIn(10))
		return o.Job(w, d.pods("Job")...), *w.Spec.Suspend
	},
	"cronjob/web": func(d dice, o operand) (conditions.Report, bool) {
		w := fx.CronJob("web", d.image())
		d.meta(&w.ObjectMeta, new(int64))
		w.Spec.Suspend, w.Status.Active = ptr(d.oneIn(5)), pick(d, nil, []corev1.ObjectReference{{Name: "web"}})
		return o.CronJob(w, pick(d, nil, []batchv1.Job{*d.job()})...), false
	},
	"server": func(d dice, o operand) (conditions.Report, bool) { return o.Pods(d.pods("")...), false },
}

func TestWhatHoldsTheVersionIsDegradedInTheEnd(t *testing.T) {
	for name, randomState := range anyState {
		t.Run(name, func(t *testing.T) {
			d, played := dice{rand.New(rand.NewPCG(3, 4))}, map[string]bool{}
			for range 10_000 {
				o := *pick(d, &web, &web, tolerating("1"))
				o.Name, o.Role, o.Generation = "server", pick(d, conditions.Essential, conditions.Supporting), pick[int64](d, 1, 1, 1, 2)
				report, mayLast := randomState(d, o)
				if mayLast || !report.HoldsVersion() || played[summary(report)] {
					continue
				}
				played[summary(report)] = true
				for _, release := range []string{"1", "2"} {
					story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"server"}})
					story.Report(conditions.Report{Source: "server"})
					story.Upgrade(release)
					story.Report(report)
					story.Advance(24 * time.Hour)
					degraded := story.Condition(configv1.OperatorDegraded)
					require.Equal(t, configv1.ConditionTrue, degraded.Status, "release %s, %+v", release, report)
					require.Contains(t, degraded.Message, name)
				}
			}
			assert.Greater(t, len(played), 4, "too few kinds of report")
		})
	}
}

func TestEverydayEventsTurnNothing(t *testing.T) {
	scaledTo := func(n int32) func(*dep) { return func(d *dep) { d.Spec.Replicas = &n } }
	setOf := func(wanted, replicas, updated, available int32) conditions.Report {
		return statefulSet(func(s *sts) {
			s.Spec.Replicas, s.Status.Replicas, s.Status.UpdatedReplicas, s.Status.AvailableReplicas = &wanted, replicas, updated, available
		})
	}
	run := fx.Job("web-1", image, "", time.Time{})
	run.OwnerReferences = []metav1.OwnerReference{{Kind: "CronJob", Name: "web"}}
	// Each report stands for ten minutes.
	tests := map[string][]conditions.Report{
		"a Deployment is scaled up":    {deployment(both(scaledTo(4), func(d *dep) { d.Generation = 2 })), deployment(scaledTo(4))},
		"a Deployment is scaled down":  {deployment(scaledTo(2)), deployment(func(d *dep) { d.Status.TerminatingReplicas = ptr[int32](1) })},
		"a Deployment is drained":      {deployment(oneShort, made(1, "Deployment", "a", image, terminating)...), deployment(oneShort)},
		"a StatefulSet is scaled up":   {setOf(4, 3, 3, 3), setOf(4, 4, 4, 3)},
		"a StatefulSet is scaled down": {setOf(2, 3, 3, 3), setOf(2, 3, 2, 2)},
		"a StatefulSet is drained":     {setOf(3, 3, 2, 3), setOf(3, 3, 3, 2)},
		"a node joins":                 {daemonSet(func(d *ds) { d.Status.DesiredNumberScheduled++ }), web.DaemonSet(nodes(11, 0, 1))},
		"nodes reboot for a day":       slices.Repeat([]conditions.Report{web.DaemonSet(nodes(100, 0, 10), append(made(90, "DaemonSet", "a", image), made(1, "DaemonSet", "a", image, terminating)...)...)}, 144),
		"a plain pod is drained":       {web.Pods(pod(image, "", terminating), pod(image, "", nil)), web.Pods(pod(image, "ContainerCreating", nil), pod(image, "", nil))},
		"a run waits for a node":       slices.Repeat([]conditions.Report{web.CronJob(fx.CronJob("web", image), *edited(run, pending))}, 2),
	}
	for name, reports := range tests {
		t.Run(name, func(t *testing.T) {
			story := installed(t)
			for range 10 {
				for _, report := range append(reports, deployment(nil)) {
					story.Report(report)
					story.Advance(10 * time.Minute)
					story.Expect(conditionstest.State{Available: true, Version: "1"})
					require.False(t, t.Failed(), fmt.Sprint(report))
				}
			}
		})
	}
}
