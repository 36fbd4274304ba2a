package versioning_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

// These tests set nothing but an operand's name, version, image and proof.

type state = conditionstest.State

var (
	steady   = state{Available: true, Version: "1"}
	degraded = state{Available: true, Degraded: true, Version: "1"}
)

// stand is a report that stands for a while.
type stand struct {
	report conditions.Report
	lasts  time.Duration
}

// firstAlarm repeats the stands for a day, and returns when Available or Degraded first turned, or -1.
func firstAlarm(story *conditionstest.Story, stands ...stand) time.Duration {
	start := story.Now()
	for story.Now().Sub(start) < 24*time.Hour {
		for _, s := range stands {
			story.Report(s.report)
			story.Advance(s.lasts)
			switch is := conditionstest.StateOf(story.Status()); {
			case !is.Available:
				return story.Condition(configv1.OperatorAvailable).LastTransitionTime.Sub(start)
			case is.Degraded:
				return story.Condition(configv1.OperatorDegraded).LastTransitionTime.Sub(start)
			}
		}
	}
	return -1
}

func replicas(wanted, available int32, edits ...func(*dep)) *dep {
	d := fx.Deployment("web", image, wanted)
	d.Status.AvailableReplicas = available
	return edited(d, both(edits...))
}

func dead(p *corev1.Pod) {
	p.Status.Phase, p.Status.ContainerStatuses = corev1.PodRunning, []corev1.ContainerStatus{{Name: "main", Ready: true}}
	p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
}

// crashedLastWeek has run since a week before the stories begin.
func crashedLastWeek() corev1.Pod {
	p, then := crashLooping(true), metav1.NewTime(time.Date(2029, time.December, 25, 0, 0, 0, 0, time.UTC))
	c := &p.Status.ContainerStatuses[0]
	c.State.Running.StartedAt, c.LastTerminationState.Terminated.Reason = then, "OOMKilled"
	return p
}

func TestHealthyLifeAndTroubleThatComesAndGoes(t *testing.T) {
	const never = -1
	look := func(d *dep, lasts time.Duration, pods ...corev1.Pod) stand {
		return stand{web.Deployment(d, pods...), lasts}
	}
	unobserved := func(d *dep) { d.Generation, d.Status.ObservedGeneration = 3, 2 }
	recreating := func(d *dep) {
		secondGeneration(d)
		d.Spec.Strategy.Type, d.Status.Conditions[0].Reason = appsv1.RecreateDeploymentStrategyType, "ReplicaSetUpdated"
	}
	surge := func(d *dep) { secondGeneration(d); d.Status.Replicas, d.Status.UpdatedReplicas = 4, 1 }
	refused := func(d *dep) {
		d.Status.Conditions = append(d.Status.Conditions, appsv1.DeploymentCondition{Type: appsv1.DeploymentReplicaFailure, Status: "True"})
	}
	probeFails := func(after time.Duration) corev1.Pod {
		p := crashedLastWeek()
		since := metav1.NewTime(p.Status.ContainerStatuses[0].State.Running.StartedAt.Add(after))
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: since}}
		return p
	}
	tests := []struct {
		name   string
		stands []stand
		alarm  time.Duration
	}{
		{"an autoscaler adds a pod every 8 minutes, after an old crash", []stand{
			look(replicas(4, 3), 20*time.Second, crashedLastWeek()), look(replicas(4, 4), 460*time.Second, crashedLastWeek()),
		}, never},
		{"good rollouts follow each other, each first seen before its controller has", []stand{
			look(replicas(3, 3, unobserved), time.Second), look(replicas(3, 3, surge), 160*time.Second), look(replicas(3, 3), 20*time.Second),
		}, never},
		{"so do those that take every pod away", []stand{
			look(replicas(3, 3, unobserved), time.Second), look(replicas(3, 0, recreating), 160*time.Second), look(replicas(3, 3), 20*time.Second),
		}, never},
		{"one of two pods is away for 20 minutes on each node", []stand{look(replicas(2, 1), 20*time.Minute), look(replicas(2, 2), time.Minute)}, never},
		{"there is no pod for 40 seconds of every 90", []stand{look(replicas(2, 0), 40*time.Second), look(replicas(2, 2), 50*time.Second)}, never},
		{"for 55 seconds of every 90", []stand{look(replicas(2, 0), 55*time.Second), look(replicas(2, 2), 35*time.Second)}, 2*time.Hour + 12*time.Minute + 40*time.Second},
		{"nine of ten are missing for 98% of the time", []stand{look(replicas(10, 1), 29*time.Minute), look(replicas(10, 10), 35*time.Second)}, 31*time.Minute + 10*time.Second},
		{"a plain pod is down for four minutes of five", []stand{
			{web.Pods(pod(image, "ContainerCreating", nil)), 4 * time.Minute}, {web.Pods(pod(image, "", nil)), time.Minute},
		}, 48 * time.Minute},

		{"a lone pod takes four minutes to move", []stand{look(replicas(1, 0), 4*time.Minute), look(replicas(1, 1), 10*time.Minute)}, never},
		{"it does not come back", []stand{look(replicas(1, 0), time.Hour)}, 5 * time.Minute},
		{"it cannot pull", []stand{look(replicas(1, 0), time.Hour, pod(image, "ErrImagePull", nil))}, time.Minute},
		{"it is refused", []stand{look(replicas(1, 0, refused), time.Hour)}, time.Minute},
		{"its Deployment is being deleted", []stand{look(replicas(1, 0, func(d *dep) { d.DeletionTimestamp = &metav1.Time{} }), time.Hour)}, time.Minute},
		{"it fails soon after a crash loop", []stand{look(replicas(1, 0), time.Hour, probeFails(time.Minute))}, time.Minute},
		{"but a crash loop of last week says nothing", []stand{look(replicas(1, 0), time.Hour, probeFails(7*24*time.Hour))}, 5 * time.Minute},
		{"a delay that the caller sets wins", []stand{
			{with(func(o *operand) { o.Delays.Unavailable = time.Minute }).Deployment(replicas(1, 0)), time.Hour},
		}, time.Minute},
		{"also over the count of a workload that is mostly down", []stand{
			{with(func(o *operand) { o.Delays.Unavailable = time.Hour }).Deployment(replicas(1, 0)), 59 * time.Minute}, look(replicas(1, 1), time.Hour),
		}, never},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Equal(t, tt.alarm, firstAlarm(installed(t), tt.stands...))
		})
	}
}

func TestAWorkloadThatIsMostlyDownStaysDegraded(t *testing.T) {
	story := installed(t)
	stands := []stand{{web.Deployment(replicas(2, 0)), 55 * time.Second}, {web.Deployment(replicas(2, 2)), 35 * time.Second}}
	firstAlarm(story, stands...)
	slices.Reverse(stands) // that ended in an outage
	for range 100 {
		for _, s := range stands {
			story.Report(s.report)
			story.Advance(s.lasts)
			story.Expect(degraded)
		}
	}
	story.Report(deployment(nil))
	story.Advance(70 * time.Second)
	story.Expect(steady)
}

func TestAResourceWhoseLonePodIsGone(t *testing.T) {
	story := conditionstest.NewResourceStory(t, conditions.Policy{})
	story.Report(web.Deployment(replicas(1, 1)))
	story.Report(web.Deployment(replicas(1, 0)))
	for _, step := range []struct {
		after time.Duration
		is    string
	}{{59 * time.Second, "Ready"}, {time.Second, "Reconciling"}, {239 * time.Second, "Reconciling"}, {time.Second, "Stalled"}} {
		story.Advance(step.after)
		assert.Equal(t, metav1.ConditionTrue, story.Condition(step.is).Status, step.is)
	}
}

func TestShortFailedPullsOfDifferentPodsDoNotAddUp(t *testing.T) {
	story := installed(t)
	pulling := func(n int32) conditions.Report {
		return web.Deployment(replicas(n, n-1), pod(image, "ErrImagePull", func(p *corev1.Pod) {
			p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(story.Now())}}
		}))
	}
	for n := int32(3); n < 30; n++ {
		story.Report(pulling(n))
		story.Advance(20 * time.Second)
		story.Expect(steady)
	}
	story.Advance(100 * time.Second)
	story.Expect(degraded)
}

func TestAGracePeriodCountsOnlyWhileAPodTerminates(t *testing.T) {
	week := ptr[int64](7 * 24 * 3600)
	set := func(wanted, current, updated, available int32, pods ...corev1.Pod) conditions.Report {
		return web.StatefulSet(edited(fx.StatefulSet("web", image, wanted), func(s *sts) {
			s.Generation, s.Status.ObservedGeneration, s.Status.UpdateRevision, s.Spec.Template.Spec.TerminationGracePeriodSeconds = 2, 2, "b", week
			s.Status.CurrentReplicas, s.Status.UpdatedReplicas, s.Status.AvailableReplicas = current, updated, available
		}), pods...)
	}
	stopping := made(1, "StatefulSet", "a", oldImage, terminating, func(p *corev1.Pod) { p.DeletionGracePeriodSeconds = week })
	starting := made(1, "StatefulSet", "b", image, unready)
	tests := map[string][2]conditions.Report{
		"with the pods":    {set(3, 2, 0, 2, stopping...), set(3, 2, 1, 2, starting...)},
		"without them":     {set(3, 2, 0, 2), set(3, 2, 1, 2)},
		"with no pod left": {set(1, 0, 0, 0), set(1, 0, 1, 0)},
	}
	for name, reports := range tests {
		t.Run(name, func(t *testing.T) {
			story := installed(t)
			story.Upgrade("2")
			story.Report(reports[0])
			story.Advance(2 * time.Hour)
			story.Expect(state{Available: true, Progressing: true, Version: "1"})
			assert.Equal(t, 20*time.Minute, firstAlarm(story, stand{reports[1], time.Minute}))
		})
	}
}

func TestADaemonSetPublishesWithAFewPodsMissing(t *testing.T) {
	oldAndDead := func(n int) []corev1.Pod { return made(n, "DaemonSet", "a", oldImage, dead) }
	gated := func(p *corev1.Pod) {
		p.Spec.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/lb"}}
	}
	tainted := func(n int32) func(*ds) { return func(d *ds) { d.Status.NumberMisscheduled = n } }
	tests := []struct {
		name      string
		report    conditions.Report
		publishes bool
	}{
		{"a node of 100 is joining", web.DaemonSet(nodes(100, 0, 1)), true},
		{"one of 100 is dead", web.DaemonSet(nodes(100, 1, 1), oldAndDead(1)...), true},
		{"without the pods, its old pod is unaccounted for", web.DaemonSet(nodes(100, 1, 1)), false},
		{"an old pod is ready", web.DaemonSet(nodes(100, 1, 1), made(1, "DaemonSet", "a", oldImage)...), false},
		{"a new pod has a fault", web.DaemonSet(nodes(100, 0, 1), pod(image, "CrashLoopBackOff", nil)), false},
		{"the tenth is rounded down", web.DaemonSet(nodes(19, 0, 2)), false},
		{"one of five is dead", web.DaemonSet(nodes(5, 1, 1), oldAndDead(1)...), true},
		{"and has a taint that the pods do not tolerate", web.DaemonSet(nodes(4, 0, 0, tainted(1)), oldAndDead(1)...), true},
		{"three of five are dead", web.DaemonSet(nodes(5, 3, 3), oldAndDead(3)...), false},
		{"also with such taints", web.DaemonSet(nodes(2, 0, 0, tainted(3)), made(3, "DaemonSet", "b", image, dead)...), false},
		{"one of five is only starting", web.DaemonSet(nodes(5, 0, 1), pod(image, "ContainerCreating", nil)), false},
		{"or waits for its readiness gate", web.DaemonSet(nodes(5, 0, 1), made(1, "DaemonSet", "b", image, dead, gated)...), false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Equal(t, tt.publishes, !tt.report.HoldsVersion())
			if tt.publishes {
				assert.Equal(t, time.Duration(-1), firstAlarm(installed(t), stand{tt.report, time.Hour}))
			}
		})
	}
}

func TestACronJobUnderReplace(t *testing.T) {
	for name, succeeds := range map[string]bool{"whose runs hang is Degraded after 12 hours": false, "whose runs succeed as the next begins is not": true} {
		t.Run(name, func(t *testing.T) {
			story, cronJob := installed(t), fx.CronJob("web", image)
			cronJob.Spec.ConcurrencyPolicy = batchv1.ReplaceConcurrent
			for hour := 1; hour <= 24; hour++ {
				job := fx.Job(fmt.Sprint("web-", hour), image, "", time.Time{})
				job.CreationTimestamp.Time, job.OwnerReferences = story.Now(), []metav1.OwnerReference{{Kind: "CronJob", Name: "web"}}
				cronJob.Status.LastScheduleTime, cronJob.Status.Active = &job.CreationTimestamp, []corev1.ObjectReference{{Name: job.Name}}
				if succeeds {
					cronJob.Status.LastSuccessfulTime = &job.CreationTimestamp
				}
				story.Report(web.CronJob(cronJob, *job))
				story.Advance(time.Hour)
				story.Expect(state{Available: true, Degraded: !succeeds && hour >= 12, Version: "1"})
			}
		})
	}
}

func TestAContainerThatFailsInTurnsHasOneReason(t *testing.T) {
	waits := func(reason string) corev1.ContainerState {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
	}
	tests := []struct {
		name, between, want string
		last                corev1.ContainerStateTerminated
	}{
		{"containerd cannot start it", "RunContainerError", "CreateContainerError",
			corev1.ContainerStateTerminated{ExitCode: 128, Reason: "StartError", StartedAt: metav1.Unix(0, 0), FinishedAt: afterCreation(0)}},
		{"another runtime cannot", "RunContainerError", "CrashLoopBackOff",
			corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: afterCreation(0), FinishedAt: afterCreation(0)}},
		{"its hook fails", "PostStartHookError", "CrashLoopBackOff",
			corev1.ContainerStateTerminated{ExitCode: 137, Reason: "Error", StartedAt: afterCreation(0), FinishedAt: afterCreation(time.Second)}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			for _, now := range []corev1.ContainerState{waits(tt.between), waits("CrashLoopBackOff"), {Terminated: &tt.last}} {
				report := deployment(oneShort, pod(image, "x", func(p *corev1.Pod) {
					c := &p.Status.ContainerStatuses[0]
					c.State, c.RestartCount, c.LastTerminationState.Terminated = now, 5, &tt.last
				}))
				assert.Equal(t, "Degraded/"+tt.want+" "+short, summary(report))
			}
		})
	}
}

func TestAStatefulSetsRolloutExcusesItsOutage(t *testing.T) {
	set := func(strategy appsv1.StatefulSetUpdateStrategyType, wanted, updated, available int32) conditions.Report {
		return web.StatefulSet(edited(fx.StatefulSet("web", image, wanted), func(s *sts) {
			s.Spec.UpdateStrategy.Type, s.Generation, s.Status.ObservedGeneration, s.Status.UpdateRevision = strategy, 3, 3, "c"
			s.Status.CurrentReplicas, s.Status.UpdatedReplicas, s.Status.AvailableReplicas = 0, updated, available
		}))
	}
	tests := map[string][2]conditions.Report{
		"under Recreate":                  {set("Recreate", 3, 0, 3), set("Recreate", 3, 3, 0)},
		"under OnDelete, the second time": {set("OnDelete", 1, 0, 1), set("OnDelete", 1, 1, 0)},
	}
	for name, reports := range tests {
		t.Run(name, func(t *testing.T) {
			story := installed(t)
			story.Report(reports[0])
			story.Report(reports[1])
			story.Advance(19 * time.Minute)
			story.Expect(state{Available: true, Progressing: true, Version: "1"})
		})
	}
}

func TestAdviceToDeleteComesOnlyWithTheStall(t *testing.T) {
	story := installed(t)
	pods := slices.Concat(made(1, "StatefulSet", "a", oldImage), made(1, "StatefulSet", "z", oldImage, terminating))
	story.Report(statefulSet(func(s *sts) {
		s.Spec.UpdateStrategy.Type, s.Status.UpdateRevision, s.Status.UpdatedReplicas = "OnDelete", "b", 1
	}, pods...))
	assert.NotRegexp(t, "delete|force", fmt.Sprint(story.Status()))
	story.Advance(20 * time.Minute)
	assert.Regexp(t, "pod/web-z-0 is Terminating.*pod/web-a-0 is old.*--force; delete the old pods", story.Condition(configv1.OperatorDegraded).Message)
}

func TestAJobThatIsGoneOnlyHoldsARelease(t *testing.T) {
	story := installed(t)
	assert.Equal(t, time.Duration(-1), firstAlarm(story, stand{web.Job(nil), time.Hour}))
	story.Upgrade("2")
	assert.Equal(t, 20*time.Minute, firstAlarm(story, stand{web.Job(nil), time.Hour}))
}

func TestNewerFeaturesOfPods(t *testing.T) {
	byTag := with(func(o *operand) { o.Image = "r.example/web:2" })
	edit := func(generation, observed int64, runs string) corev1.Pod {
		return pod(byTag.Image, "", func(p *corev1.Pod) {
			p.Generation, p.Status.ObservedGeneration = generation, observed
			p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", Ready: true, Image: runs}}
		})
	}
	mounted := func(spec *corev1.PodSpec) {
		spec.Containers[0].Image = "server:1"
		spec.Volumes = []corev1.Volume{{Name: "model", VolumeSource: corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: image}}}}
	}
	parallel := statefulSet(func(s *sts) {
		s.Spec.PodManagementPolicy, s.Status.UpdatedReplicas, s.Status.AvailableReplicas = appsv1.ParallelPodManagement, 2, 2
	}, made(1, "StatefulSet", "b", oldImage, unready)...)
	assert.NotContains(t, fmt.Sprint(parallel), "waits for it", "a Parallel StatefulSet replaces a pod that is not ready")
	checkReports(t, []reportCase{
		{"a restart of all containers is no fault", deployment(oneShort, pod(image, "RestartingAllContainers", nil)), short, ""},
		{"a resize is no rollout", byTag.Pods(edit(2, 1, "r.example/web:2")), done, ""},
		{"an edited image is old until its container has it", byTag.Pods(edit(2, 2, "r.example/web:1")), rolling, ""},
		{"also on a server that does not count edits", byTag.Pods(edit(0, 0, "r.example/web:1")), rolling, ""},
		{"the runtime may name a pod's image by another tag", byTag.Pods(edit(1, 1, "r.example/web:1")), done, ""},
		{"the image may be a volume", deployment(func(d *dep) { mounted(&d.Spec.Template.Spec) },
			made(3, "Deployment", "b", image, func(p *corev1.Pod) { mounted(&p.Spec) })...), done, ""},
	})
}
