package versioning_test

import (
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

func secondGeneration(d *dep) { d.Generation, d.Status.ObservedGeneration = 2, 2 }

func TestARefusedReplicaSet(t *testing.T) {
	refused := func(d *dep) {
		d.Status.Conditions[0] = appsv1.DeploymentCondition{Type: "Progressing", Status: "False", Reason: "ReplicaSetCreateError", Message: "exceeded quota"}
	}
	unobserved := func(d *dep) { d.Generation = 2 }
	const fault = " Degraded/ReplicaSetCreateError"
	checkReports(t, []reportCase{
		{"its generation stays unobserved", deployment(both(refused, unobserved)), "Unfinished/RollingOut" + fault, "exceeded quota"},
		{"Recreate has taken the old pods away first", deployment(both(refused, secondGeneration, func(d *dep) {
			d.Spec.Strategy.Type, d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas = "Recreate", 0, 0, 0
		})), rolling + fault + " " + noPods, "exceeded quota"},
		{"the pods show an outage that the frozen counts do not", deployment(both(refused, unobserved), made(3, "Deployment", "a", oldImage, unready)...),
			"Unfinished/RollingOut" + fault + " " + noPods, ""},
		{"the reason is stale after a rollback", deployment(both(refused, secondGeneration, oneShort)), short, ""},
	})
}

func TestAContainerThatCannotStart(t *testing.T) {
	var tests []reportCase
	for _, reason := range []string{"CreateContainerError", "RunContainerError", "PostStartHookError", "AnErrorOfALaterKubelet"} {
		tests = append(tests, reportCase{reason + " in a tolerated pod is a fault", web.DaemonSet(nodes(6, 0, 1), pod(image, reason, nil)),
			"Degraded/CreateContainerError " + unfinished, "cannot be started (" + reason + ")"})
	}
	lostInReboot := func(p *corev1.Pod) {
		c := &p.Status.ContainerStatuses[0]
		c.RestartCount, c.State = 3, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: afterCreation(0)}}
		c.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "ContainerStatusUnknown"}
	}
	rebooted := web.DaemonSet(nodes(6, 0, 1), pod(image, "x", lostInReboot))
	assert.Len(t, rebooted.Findings, 1, "nothing lengthens a recovery")
	checkReports(t, append(tests,
		reportCase{"a missing Secret is one too, once the rollout is over", web.DaemonSet(nodes(6, 0, 1), pod(image, "CreateContainerConfigError", nil)),
			"Degraded/CreateContainerError? " + unfinished, ""},
		reportCase{"a container that the runtime lost in a reboot has not crashed", rebooted, unfinished, "running but not ready"},
	))
}

func TestWhichRolloutsExplainAnOutage(t *testing.T) {
	const shows, excused = rolling + " " + noPods, rolling + " " + noPods + "?"
	down := func(replicas, updated int32, maxUnavailable string) conditions.Report {
		return web.Deployment(edited(fx.Deployment("web", image, replicas), both(secondGeneration, noneAvailable, func(d *dep) {
			d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxUnavailable: ptr(intstr.Parse(maxUnavailable))}
			d.Status.UpdatedReplicas, d.Status.Conditions[0].Reason = updated, "ReplicaSetUpdated"
		})))
	}
	changed := func(d *ds) { d.Generation, d.Status.ObservedGeneration = 2, 2 }
	aged := func(age time.Duration) func(*ds) { return func(d *ds) { statusWritten(&d.ObjectMeta, age) } }
	setDown := func(replicas int32) conditions.Report {
		return web.StatefulSet(edited(fx.StatefulSet("web", image, replicas), func(s *sts) {
			s.Generation, s.Status.ObservedGeneration, s.Status.UpdateRevision, s.Status.UpdatedReplicas, s.Status.AvailableReplicas = 2, 2, "b", 0, 0
		}))
	}
	recreated := func(generation int64, pods ...corev1.Pod) conditions.Report {
		return deployment(func(d *dep) {
			d.Spec.Strategy.Type, d.Generation, d.Status.ObservedGeneration, d.Status.AvailableReplicas = "Recreate", generation, generation, 0
		}, pods...)
	}
	draining := slices.Concat(made(1, "DaemonSet", "a", oldImage, terminating, unready), made(1, "DaemonSet", "b", image))
	checkReports(t, []reportCase{
		{"not one that may take a quarter away", down(4, 1, "25%"), shows, ""},
		{"also when its last old pod is gone", down(4, 4, "25%"), shows, ""},
		{"one that may take the only pod away", down(1, 0, "1"), excused, ""},
		{"a rollback under Recreate, which keeps the last rollout's reason", recreated(3, made(3, "Deployment", "a", image, unready)...), unfinished + " " + noPods + "?", ""},
		{"a first change too, whose new reason a conflict has lost", recreated(2, made(3, "Deployment", "a", image, unready)...), unfinished + " " + noPods + "?", ""},
		{"not the loss of pods that have been ready", recreated(3, made(3, "Deployment", "a", image, func(p *corev1.Pod) {
			p.CreationTimestamp, p.Status.Conditions[0] = afterCreation(0), corev1.PodCondition{Type: "Ready", Status: "False", LastTransitionTime: afterCreation(time.Hour)}
		})...), unfinished + " " + noPods, ""},
		{"without the pods it may be either", recreated(3), unfinished + " " + noPods + "?", ""},
		{"unless the Deployment has never been changed", recreated(1), unfinished + " " + noPods, ""},
		{"not a DaemonSet's that takes one node at a time", web.DaemonSet(nodes(6, 5, 6, changed, aged(24*time.Hour))), shows, ""},
		{"unless there is only one", web.DaemonSet(nodes(1, 1, 1, changed)), excused, ""},
		{"or it is changed again while it is being installed", web.DaemonSet(nodes(6, 5, 6, changed, aged(10*time.Minute))), excused, ""},
		{"not a StatefulSet's", setDown(3), shows, ""},
		{"unless it has one replica", setDown(1), excused, ""},
		{"a ready pod behind a draining one is no outage", web.DaemonSet(nodes(1, 1, 1, changed, surging), draining...), rolling, ""},
		{"without the pods, the draining one gets its grace period", web.DaemonSet(nodes(1, 1, 1, changed, surging, func(d *ds) {
			d.Spec.Template.Spec.TerminationGracePeriodSeconds = ptr[int64](600)
		})), rolling + "+grace10m " + noPods + "+grace10m", ""},
	})
}

func TestOldAndEvictedPods(t *testing.T) {
	oneTerminating := func(d *dep) { d.Status.TerminatingReplicas = ptr[int32](1) }
	beside := func(revision string) []corev1.Pod {
		return slices.Concat(made(3, "Deployment", "b", image), made(1, "Deployment", revision, image, terminating))
	}
	backToStaleRevision := func(updated int32) func(*sts) {
		return func(s *sts) {
			s.Spec.UpdateStrategy.Type, s.Generation, s.Status.ObservedGeneration, s.Status.CurrentReplicas, s.Status.UpdatedReplicas = "OnDelete", 3, 3, updated, updated
		}
	}
	checkReports(t, []reportCase{
		{"an evicted new pod holds nothing", deployment(oneTerminating, beside("b")...), done, ""},
		{"an old one with the same image does", deployment(oneTerminating, beside("a")...), lingering, ""},
		{"OnDelete goes back to its stale revision", statefulSet(backToStaleRevision(0)), rolling, "delete the old pods"},
		{"the pods prove it when some are replaced", statefulSet(backToStaleRevision(2), made(1, "StatefulSet", "b", oldImage)...), rolling, "delete the old pods"},
		{"without them it shows in the end", statefulSet(backToStaleRevision(2)), unfinished + inTheEnd, "delete the old pods"},
		{"a surge whose new pod never gets ready", web.Deployment(edited(fx.Deployment("web", image, 1), func(d *dep) { d.Status.Replicas = 2 })),
			rolling, "1 old must stay until the new ones are available"},
		{"pods that a quota refuses a StatefulSet", statefulSet(func(s *sts) { s.Spec.Replicas = ptr[int32](4) }), short, "kubectl describe shows what refuses them"},
	})
}

func TestATerminatingPodGetsItsGracePeriod(t *testing.T) {
	hour := ptr[int64](3600)
	draining := made(1, "Deployment", "a", oldImage, terminating, func(p *corev1.Pod) { p.DeletionGracePeriodSeconds = hour })
	tests := []struct {
		name    string
		release string
		report  conditions.Report
		after   time.Duration
	}{
		{"in an upgrade", "2", deployment(nil, draining...), 80 * time.Minute},
		{"at a published release", "1", deployment(nil, draining...), 90 * time.Minute},
		{"without the pods, by the template", "1", deployment(func(d *dep) {
			d.Spec.Template.Spec.TerminationGracePeriodSeconds, d.Status.TerminatingReplicas = hour, ptr[int32](1)
		}), 90 * time.Minute},
		{"but not while none is terminating", "1", deployment(func(d *dep) { oneShort(d); d.Spec.Template.Spec.TerminationGracePeriodSeconds = hour }), 30 * time.Minute},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			story := installed(t)
			story.Upgrade(tt.release)
			story.Report(tt.report)
			story.Advance(tt.after - time.Second)
			assert.False(t, conditionstest.StateOf(story.Status()).Degraded)
			story.Advance(time.Second)
			assert.True(t, conditionstest.StateOf(story.Status()).Degraded)
		})
	}
}

func TestEachPodThatHoldsANodeCountsAsProgress(t *testing.T) {
	on := func(node string) func(*corev1.Pod) { return func(p *corev1.Pod) { p.Spec.NodeName = node } }
	old := made(1, "DaemonSet", "a", oldImage, on("node-1"))
	tests := []struct {
		name      string
		countsOld int32
		pods      []corev1.Pod
		want      int
	}{
		{"one old pod", 1, old, 1},
		{"two after a second change", 1, slices.Concat(old, made(1, "DaemonSet", "c", oldImage, on("node-1"), terminating)), 2},
		{"an old one behind the pod that a rollback found draining", 0, slices.Concat(old, made(1, "DaemonSet", "b", image, on("node-1"), terminating)), 2},
		{"an eviction on another node holds nothing", 1, slices.Concat(old, made(1, "DaemonSet", "b", image, on("node-2"), terminating)), 1},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			pods := slices.Concat(tt.pods, made(1, "DaemonSet", "b", image, on("node-1")))
			assert.Equal(t, tt.want, web.DaemonSet(nodes(2, tt.countsOld, 1, surging), pods...).Remaining)
		})
	}
}

func TestAnInstallMakesProgressWhileNodesJoin(t *testing.T) {
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"web"}})
	for joined := int32(2); joined < 120; joined++ {
		story.Report(tolerating("0").DaemonSet(nodes(joined, 0, 1)))
		story.Advance(time.Minute)
		story.Expect(conditionstest.State{Progressing: true})
	}
	story.Advance(19 * time.Minute)
	story.Expect(conditionstest.State{Progressing: true, Degraded: true})
}

// crashLooping returns a pod whose container has crashed five times, the last time after a minute.
func crashLooping(ready bool) corev1.Pod {
	p := pod(image, "CrashLoopBackOff", nil)
	c := &p.Status.ContainerStatuses[0]
	c.RestartCount = 5
	c.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, StartedAt: afterCreation(0), FinishedAt: afterCreation(time.Minute)}
	if ready {
		c.Ready, c.State, p.Status.Conditions = true, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}, pod(image, "", nil).Status.Conditions
	}
	return p
}

func TestWhenACrashLoopsOutageEnds(t *testing.T) {
	tests := []struct {
		name  string
		pods  []corev1.Pod
		after time.Duration
	}{
		{"once its container has stayed up", []corev1.Pod{crashLooping(true)}, 3 * time.Minute},
		{"at once if another pod is ready", []corev1.Pod{crashLooping(false), pod(image, "", nil)}, 0},
		{"at once if the pod is replaced", []corev1.Pod{pod(image, "", nil)}, 0},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			story := installed(t)
			story.Report(deployment(noneAvailable, crashLooping(false)))
			story.Advance(5 * time.Minute)
			mended := story.Now()
			story.Report(deployment(oneShort, tt.pods...))
			story.Advance(time.Hour)
			available := story.Condition(configv1.OperatorAvailable)
			assert.Equal(t, configv1.ConditionTrue, available.Status)
			assert.Equal(t, tt.after, available.LastTransitionTime.Sub(mended))
		})
	}
}

func TestThePolicysDelaysCount(t *testing.T) {
	begin := func(t *testing.T) *conditionstest.Story {
		story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"web"}, Delays: conditions.Delays{Recovery: 10 * time.Minute, Stall: 45 * time.Minute}})
		story.Report(deployment(nil))
		return story
	}
	turns := func(story *conditionstest.Story, after time.Duration, degraded bool) {
		story.Advance(after - time.Second)
		story.Expect(conditionstest.State{Available: true, Degraded: !degraded, Version: "1"})
		story.Advance(time.Second)
		story.Expect(conditionstest.State{Available: true, Degraded: degraded, Version: "1"})
	}
	t.Run("a crash loop does not clear sooner than its Recovery", func(t *testing.T) {
		story := begin(t)
		story.Report(deployment(oneShort, crashLooping(false)))
		story.Advance(5 * time.Minute)
		story.Report(deployment(nil, crashLooping(true)))
		turns(story, 10*time.Minute, false)
	})
	t.Run("an optional operand has its Stall to be created", func(t *testing.T) {
		story := begin(t)
		story.Report(with(func(o *operand) { o.Role = conditions.Optional }).Deployment(nil))
		turns(story, 47*time.Minute, true)
	})
}

func TestACrashLoopKeepsAResourceStalled(t *testing.T) {
	policy, now := conditions.Policy{Release: "1", Ready: true}, fx.FailedAt
	var status conditions.ResourceStatus
	stand := func(report conditions.Report, minutes int) {
		for range minutes + 1 {
			result, err := policy.EvaluateResource(status, 1, now, report)
			require.NoError(t, err)
			status, now = result.Status, now.Add(time.Minute)
		}
	}
	stand(deployment(nil), 0)
	for range 5 {
		stand(deployment(noneAvailable, crashLooping(false)), 5)
		stand(deployment(nil, crashLooping(true)), 1)
		assert.True(t, meta.IsStatusConditionTrue(status.Conditions, "Stalled"), "%+v", status.Conditions)
	}
	stand(deployment(nil, crashLooping(true)), 3)
	assert.True(t, meta.IsStatusConditionTrue(status.Conditions, "Ready"), "%+v", status.Conditions)
}
