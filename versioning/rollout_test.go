package versioning_test

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	fx "github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

func TestReports(t *testing.T) {
	settled := fx.Deployment("web", image, 3)
	exited := func(ran time.Duration) func(*corev1.Pod) {
		return func(p *corev1.Pod) {
			run := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, FinishedAt: metav1.Time{Time: time.Time{}.Add(ran)}}}
			p.Status.ContainerStatuses[0].State, p.Status.ContainerStatuses[0].LastTerminationState = run, run
		}
	}
	restarted := func(unreadySince time.Duration) func(*corev1.Pod) {
		return func(p *corev1.Pod) {
			exited(90 * time.Second)(p)
			c := &p.Status.ContainerStatuses[0]
			c.RestartCount, c.State = 83, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Time{Time: fx.FailedAt}}}
			p.Status.Conditions = []corev1.PodCondition{{Type: "Ready", Status: "False", LastTransitionTime: metav1.Time{Time: fx.FailedAt.Add(unreadySince)}}}
		}
	}
	restarts := func(n int32) func(*corev1.Pod) {
		return func(p *corev1.Pod) { p.Status.ContainerStatuses[0].RestartCount = n }
	}
	cleanExit := func(p *corev1.Pod) { p.Status.ContainerStatuses[0].LastTerminationState.Terminated.ExitCode = 0 }
	asInit := func(restart *corev1.ContainerRestartPolicy) func(*corev1.Pod) {
		return func(p *corev1.Pod) {
			p.Spec.InitContainers = []corev1.Container{{Name: "init", RestartPolicy: restart}}
			p.Status.InitContainerStatuses, p.Status.ContainerStatuses = p.Status.ContainerStatuses, nil
			p.Status.InitContainerStatuses[0].Name = "init"
		}
	}
	onDeleteWithNoneUpdated := func(s *sts) {
		s.Spec.UpdateStrategy.Type, s.Status.UpdateRevision, s.Status.CurrentReplicas, s.Status.UpdatedReplicas = "OnDelete", "c", 0, 0
	}
	checkReports(t, []reportCase{
		{"a finished rollout proves the version", deployment(nil), done, ""},
		{"a mirror has the same image", web.Deployment(fx.Deployment("web", "mirror/web:1@sha256:new", 3)), done, ""},
		{"the old template is not applied yet", web.Deployment(fx.Deployment("web", oldImage, 3)), notApplied, "wanted image " + image + " yet, but " + oldImage},
		{"an older generation holds the version and proves no rollout", with(func(o *versioning.Operand) { o.Generation = 2 }).Deployment(settled), notSeen, ""},
		{"a missing annotation is not applied yet", with(func(o *versioning.Operand) { o.Annotations = map[string]string{"v": "7"} }).Deployment(settled), notApplied, ""},
		{"the annotation may be on the template", with(func(o *versioning.Operand) { o.Annotations = map[string]string{"v": "7"} }).Deployment(
			edited(settled.DeepCopy(), func(d *dep) { d.Spec.Template.Annotations = map[string]string{"v": "7"} })), done, ""},
		{"an unobserved generation's deadline is stale", deployment(func(d *dep) { d.Generation, d.Status.Conditions[0].Reason = 2, "ProgressDeadlineExceeded" }), lingering, ""},
		{"a surge's old pod does not count as new", deployment(func(d *dep) { d.Status.Replicas = 4 }), rolling, ""},
		{"a lost pod is no rollout", deployment(oneShort), short, "only 2 of 3"},
		{"no pod in a settled Deployment is an outage", deployment(func(d *dep) { d.Status.AvailableReplicas = 0 }), unfinished + " " + noPods, ""},
		{"Recreate passes through no pods", deployment(func(d *dep) {
			d.Spec.Strategy.Type, d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas = "Recreate", 0, 0, 0
		}), rolling + " " + noPods + "?", ""},
		{"unlike the eviction of all its pods", deployment(func(d *dep) {
			d.Spec.Strategy.Type, d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas, d.Status.UnavailableReplicas = "Recreate", 0, 0, 0, 3
		}), unfinished + " " + noPods, ""},
		{"Recreate at zero replicas is no rollout", web.Deployment(edited(fx.Deployment("web", image, 0), func(d *dep) { d.Spec.Strategy.Type = "Recreate" })),
			"Note/ScaledToZero " + done, ""},
		{"an outage before the new release is applied", web.Deployment(edited(fx.Deployment("web", oldImage, 3), func(d *dep) { d.Status.AvailableReplicas = 0 })),
			notApplied + " " + noPods, ""},
		{"past the deadline it is an outage", deployment(func(d *dep) {
			d.Status.AvailableReplicas, d.Status.Conditions[0].Reason = 0, "ProgressDeadlineExceeded"
		}),
			rolling + " Degraded/ProgressDeadlineExceeded " + noPods, ""},
		{"a quota failure is named", deployment(func(d *dep) {
			oneShort(d)
			d.Status.Conditions = append(d.Status.Conditions, appsv1.DeploymentCondition{Type: "ReplicaFailure", Status: "True", Message: "exceeded quota"})
		}), short, "exceeded quota"},
		{"paused in a rollout", deployment(func(d *dep) { d.Spec.Paused, d.Status.UpdatedReplicas = true, 0 }), "Paused/DeploymentPaused", "resume it"},
		{"paused at rest", deployment(func(d *dep) { d.Spec.Paused, d.Status.Conditions[0].Reason = true, "DeploymentPaused" }), done, ""},
		{"zero replicas", web.Deployment(fx.Deployment("web", image, 0)), "Note/ScaledToZero " + done, ""},
		{"zero replicas while pods remain", deployment(func(d *dep) { d.Spec.Replicas = ptr[int32](0) }), "Unfinished/RollingOut Note/ScaledToZero" + inTheEnd, ""},
		{"nil replicas is one", web.Deployment(edited(fx.Deployment("web", image, 0), func(d *dep) { d.Spec.Replicas = nil })), unfinished + " " + noPods, ""},
		{"terminating replicas hold the version", deployment(func(d *dep) { d.Status.TerminatingReplicas = ptr[int32](1) }), lingering, ""},
		{"so does a terminating pod", deployment(nil, pod(oldImage, "", terminating)), lingering, ""},
		{"an evicted old pod does not", deployment(nil, pod(oldImage, "", func(p *corev1.Pod) { p.Status.Phase = corev1.PodFailed })), done, ""},
		{"an init container may hold the image", deployment(func(d *dep) {
			spec := &d.Spec.Template.Spec
			spec.InitContainers, spec.Containers = spec.Containers, []corev1.Container{{Name: "other", Image: oldImage}}
		}), done, ""},
		{"a wrong container name is an error", with(func(o *versioning.Operand) { o.Container = "mian" }).Deployment(settled), "error", `no container "mian", only ["main"]`},
		{"but not in the old release's object", with(func(o *versioning.Operand) { o.Container, o.Generation = "new", 2 }).Deployment(settled), notApplied, "the container new"},

		{"a crash loop beside healthy pods", deployment(oneShort, pod(image, "CrashLoopBackOff", nil)), "Degraded/CrashLoopBackOff " + short, "container main of deployment/web"},
		{"a crash loop between restarts", deployment(oneShort, pod(image, "x", exited(time.Second))), "Degraded/CrashLoopBackOff " + short, ""},
		{"a crash loop in its next run", deployment(oneShort, pod(image, "x", restarted(-time.Minute))), "Degraded/CrashLoopBackOff " + short, ""},
		{"two restarts are no loop yet", deployment(oneShort, pod(image, "x", both(restarted(-time.Minute), restarts(2)))), short, ""},
		{"three are", deployment(oneShort, pod(image, "x", both(restarted(-time.Minute), restarts(3)))), "Degraded/CrashLoopBackOff " + short, ""},
		{"a server that keeps exiting with 0 crashes too", deployment(oneShort, pod(image, "x", both(restarted(-time.Minute), cleanExit))),
			"Degraded/CrashLoopBackOff " + short, "keeps exiting with code 0"},
		{"also between its runs", deployment(oneShort, pod(image, "x", both(exited(time.Second), cleanExit))), "Degraded/CrashLoopBackOff " + short, ""},
		{"an init container that ran twice has not crashed", deployment(nil, pod(image, "x", both(exited(time.Second), cleanExit, asInit(nil)))), done, ""},
		{"unless it is a sidecar", deployment(oneShort, pod(image, "x", both(exited(time.Second), cleanExit, asInit(ptr(corev1.ContainerRestartPolicyAlways))))),
			"Degraded/CrashLoopBackOff " + short, ""},
		{"a run that got ready is no crash loop", deployment(oneShort, pod(image, "x", restarted(time.Hour))), short, ""},
		{"the end of a long run is none", deployment(oneShort, pod(image, "x", exited(time.Hour))), short, ""},
		{"a pull failure has one name", deployment(oneShort, pod(image, "ErrImagePull", ownedBy("ReplicaSet", "web-5d"))), "Degraded/ImagePullBackOff " + short, ""},
		{"its message has the kubelet's word", deployment(oneShort, pod(image, "ImageInspectError", nil)), "Degraded/ImagePullBackOff " + short, "new (ImageInspectError)"},
		{"also between attempts", deployment(oneShort, pod(image, "ImagePullBackOff", func(p *corev1.Pod) {
			p.Status.ContainerStatuses[0].State.Waiting.Message = `Back-off pulling image "web": SignatureValidationFailed: rejected`
		})), "Degraded/ImagePullBackOff " + short, "new (SignatureValidationFailed)"},
		{"an unschedulable pod is only named", deployment(oneShort, pod(image, "", func(p *corev1.Pod) {
			p.Status.Conditions = []corev1.PodCondition{{Type: "PodScheduled", Status: "False", Reason: "Unschedulable"}}
		})), short, "(Unschedulable)"},
		{"others' pods are ignored", deployment(nil, fx.Pod("db", image, "CrashLoopBackOff"), pod(oldImage, "CrashLoopBackOff", ownedBy("Job", "web")),
			pod(oldImage, "", ownedBy("ReplicaSet", "web-canary-5d")), pod(oldImage, "", func(p *corev1.Pod) { p.Namespace = "other" })), done, ""},

		{"a DaemonSet that matches no node", web.DaemonSet(fx.DaemonSet("web", image, 0)), done, ""},
		{"a new node", daemonSet(func(d *ds) { d.Status.DesiredNumberScheduled = 11 }), done, ""},
		{"a misscheduled pod", daemonSet(func(d *ds) { d.Status.NumberMisscheduled = 1 }), done, ""},
		{"more nodes down than maxUnavailable", daemonSet(func(d *ds) { d.Status.NumberAvailable = 8 }), short, ""},
		{"a percentage rounds up", daemonSet(func(d *ds) {
			d.Status.NumberAvailable, d.Spec.UpdateStrategy.RollingUpdate = 8, &appsv1.RollingUpdateDaemonSet{MaxUnavailable: ptr(intstr.FromString("11%"))}
		}), unfinished, ""},
		{"maxUnavailable 0 still allows a reboot", daemonSet(func(d *ds) {
			d.Status.NumberAvailable, d.Spec.UpdateStrategy.RollingUpdate = 9, &appsv1.RollingUpdateDaemonSet{MaxUnavailable: ptr(intstr.FromInt32(0))}
		}), done, ""},
		{"an OnDelete DaemonSet with old pods", daemonSet(func(d *ds) { d.Spec.UpdateStrategy.Type, d.Status.UpdatedNumberScheduled = "OnDelete", 3 }), rolling, "delete the old pods"},

		{"an evicted StatefulSet pod", statefulSet(func(s *sts) { s.Status.UpdatedReplicas = 2 }), unfinished + inTheEnd, ""},
		{"no pod in a settled StatefulSet is an outage", statefulSet(func(s *sts) { s.Generation, s.Status.ObservedGeneration, s.Status.AvailableReplicas = 2, 2, 0 }),
			unfinished + " " + noPods, ""},
		{"OnDelete with pods on a revision in between", statefulSet(onDeleteWithNoneUpdated), rolling, "OnDelete"},
		{"OnDelete with two such pods", statefulSet(func(s *sts) { onDeleteWithNoneUpdated(s); s.Status.AvailableReplicas = 2 }), rolling + " Degraded/PodsUnavailable+30m?", ""},
		{"so it is with a single pod, although an eviction looks the same", web.StatefulSet(edited(fx.StatefulSet("web", image, 1), onDeleteWithNoneUpdated)), rolling, ""},
		{"a partition never finishes", statefulSet(func(s *sts) {
			s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: ptr[int32](1)}
			s.Status.UpdateRevision, s.Status.UpdatedReplicas = "b", 2
		}), rolling, "lower it to 0"},
		{"OnDelete with old pods", statefulSet(func(s *sts) {
			s.Spec.UpdateStrategy.Type, s.Status.UpdateRevision, s.Status.UpdatedReplicas = "OnDelete", "b", 0
		}), rolling, "OnDelete"},
		{"OnDelete is done although its revision lags", statefulSet(func(s *sts) {
			s.Spec.UpdateStrategy.Type, s.Status.UpdateRevision, s.Status.CurrentReplicas = "OnDelete", "b", 0
		}), done, ""},

		{"plain pods that caught up", web.Pods(pod(image, "", nil)), done, ""},
		{"a ready old pod", web.Pods(pod(oldImage, "", nil), pod(image, "ContainerCreating", nil)), rolling, ""},
		{"an old pod that is terminating", web.Pods(pod(oldImage, "", terminating), pod(image, "", nil)), rolling, ""},
		{"an image edited in place", web.Pods(pod(image, "", func(p *corev1.Pod) { p.Generation, p.Status.ObservedGeneration = 2, 1 })), rolling, ""},
		{"a new pod that is not ready", web.Pods(pod(image, "ImagePullBackOff", nil)), "Degraded/ImagePullBackOff " + noPods + "?", ""},
		{"plain pods without the container", with(func(o *versioning.Operand) { o.Container = "x" }).Pods(pod(image, "", nil)), "error", "no container"},

		{"no pods", web.Pods(), noPods + "?", ""},
		{"an empty pod", web.Pods(corev1.Pod{}), rolling + " " + noPods + "?", ""},
		{"a nil Deployment", web.Deployment(nil), "Unavailable/WorkloadAbsent?", "Deployment does not exist"},
		{"a nil DaemonSet", web.DaemonSet(nil), "Unavailable/WorkloadAbsent?", ""},
		{"a nil StatefulSet", web.StatefulSet(nil), "Unavailable/WorkloadAbsent?", ""},
		{"an empty Deployment", web.Deployment(&dep{}, corev1.Pod{}), "Unavailable/WorkloadAbsent?", ""},
		{"an empty DaemonSet", web.DaemonSet(&ds{}), "Unavailable/WorkloadAbsent?", ""},
		{"an empty StatefulSet", web.StatefulSet(&sts{}), "Unavailable/WorkloadAbsent?", ""},
		{"a DaemonSet without a status", daemonSet(func(d *ds) { d.Status = appsv1.DaemonSetStatus{} }), rolling + " " + noPods + "?", ""},
		{"an operand without a version", versioning.Operand{Name: "web", Image: image}.Deployment(settled), "error", "has no Version"},
		{"one without a name", versioning.Operand{Version: "7", Image: image}.Deployment(settled), "error", "has no Name"},
	})
}

func TestWhenAWorkloadShows(t *testing.T) {
	type state = conditionstest.State
	steady, moving := state{Available: true, Version: "1"}, state{Available: true, Progressing: true, Version: "1"}
	degraded := state{Available: true, Degraded: true, Version: "1"}
	begins := daemonSet(func(d *ds) { d.Status.UpdatedNumberScheduled = 0 })
	allDown := daemonSet(func(d *ds) { d.Status.NumberAvailable = 0 })
	tests := []struct {
		name          string
		reports       []conditions.Report
		after         time.Duration
		before, since state
	}{
		{"pods short", []conditions.Report{deployment(func(d *dep) { d.Status.AvailableReplicas = 1 })}, 30 * time.Minute, steady, degraded},
		{"nodes rebooting one after another", []conditions.Report{daemonSet(func(d *ds) { d.Status.NumberAvailable = 9 })}, 99 * time.Hour, steady, steady},
		{"a crash loop", []conditions.Report{deployment(nil, pod(image, "CrashLoopBackOff", nil))}, 2 * time.Minute, steady, degraded},
		{"no pod", []conditions.Report{allDown}, time.Minute, steady, state{Version: "1"}},
		{"a deleted workload", []conditions.Report{web.DaemonSet(nil)}, time.Minute, steady, state{Version: "1"}},
		{"no pod in a rollout", []conditions.Report{begins, allDown}, 20 * time.Minute, moving, state{Available: true, Progressing: true, Degraded: true, Version: "1"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"web"}})
			story.Report(daemonSet(nil))
			for _, r := range tt.reports {
				story.Report(r)
			}
			story.Advance(tt.after - time.Second)
			story.Expect(tt.before)
			story.Advance(time.Second)
			story.Expect(tt.since)
			assert.Equal(t, []configv1.OperandVersion{{Name: "operator", Version: "1"}, {Name: "web", Version: "7"}}, story.Status().Versions)
		})
	}
}
