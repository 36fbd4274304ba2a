package versioning_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

func afterCreation(d time.Duration) metav1.Time { return metav1.NewTime(fx.FailedAt.Add(d)) }

func statusWritten(meta *metav1.ObjectMeta, after time.Duration) {
	meta.CreationTimestamp = afterCreation(0)
	meta.ManagedFields = []metav1.ManagedFieldsEntry{{Time: ptr(afterCreation(0))}, {Subresource: "status"}, {Subresource: "status", Time: ptr(afterCreation(after))}}
}

func withoutPods(after time.Duration) *ds {
	return nodes(6, 0, 6, func(d *ds) { statusWritten(&d.ObjectMeta, after) })
}

func justCreated() *ds { return nodes(0, 0, 0, func(d *ds) { d.Status = appsv1.DaemonSetStatus{} }) }

func TestAFirstRolloutIsToldFromAnOutage(t *testing.T) {
	const first, outage = rolling + " " + noPods + "?", unfinished + " " + noPods + "?"
	stripped := edited(withoutPods(0), func(d *ds) { d.ManagedFields = nil })
	pods := func(created, unreadySince time.Duration) []corev1.Pod {
		return made(6, "DaemonSet", "a", image, func(p *corev1.Pod) {
			p.CreationTimestamp = afterCreation(created)
			p.Status.Conditions = []corev1.PodCondition{{Type: "Ready", Status: "False", LastTransitionTime: afterCreation(unreadySince)}}
		})
	}
	checkReports(t, []reportCase{
		{"a status that dates from the creation", web.DaemonSet(withoutPods(time.Second)), first, ""},
		{"also a StatefulSet's", statefulSet(func(s *sts) { statusWritten(&s.ObjectMeta, 0); s.Status.AvailableReplicas = 0 }), first, ""},
		{"a later status", web.DaemonSet(withoutPods(time.Hour)), outage, ""},
		{"a later generation", web.DaemonSet(edited(withoutPods(0), func(d *ds) { d.Generation, d.Status.ObservedGeneration = 2, 2 })), outage, ""},
		{"pods that have never been ready", web.DaemonSet(stripped, pods(time.Second, 2*time.Second)...), first, ""},
		{"pods that have been", web.DaemonSet(stripped, pods(time.Second, time.Hour)...), unfinished + " " + noPods, ""},
		{"pods that replace others", web.DaemonSet(stripped, pods(time.Hour, time.Hour)...), outage, ""},
		{"without timestamps nothing is proven", web.DaemonSet(stripped), outage, ""},
		{"a new DaemonSet that matches no node is done", web.DaemonSet(nodes(0, 0, 0, func(d *ds) { statusWritten(&d.ObjectMeta, 0) })), done, ""},
	})
}

func TestADaemonSetIsNotAvailableBeforeItsFirstPod(t *testing.T) {
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"web"}, AvailableEarly: true})
	for _, d := range []*ds{nil, justCreated(), nodes(6, 0, 6)} {
		story.Report(web.DaemonSet(d))
		story.Advance(5 * time.Minute)
		story.Expect(conditionstest.State{Progressing: true})
	}
	story.Report(web.DaemonSet(nodes(6, 0, 5)))
	story.Expect(conditionstest.State{Available: true, Progressing: true})
}

func TestANewDaemonSetAtAPublishedReleaseIsNoOutage(t *testing.T) {
	story := installed(t)
	story.Report(web.DaemonSet(nil))
	story.Advance(3 * time.Second)
	story.Report(web.DaemonSet(withoutPods(time.Second)))
	story.Advance(19 * time.Minute)
	story.Expect(conditionstest.State{Available: true, Progressing: true, Version: "1"})
}

func TestAnOptionalOperandHasAsLongToStartAsASupportingOne(t *testing.T) {
	tests := []struct {
		name   string
		report func(o *operand) conditions.Report
	}{
		{"a Deployment that is not created yet", func(o *operand) conditions.Report { return o.Deployment(nil) }},
		{"a CronJob that is not", func(o *operand) conditions.Report { return o.CronJob(nil) }},
		{"plain pods that are not", func(o *operand) conditions.Report { return o.Pods() }},
		{"a DaemonSet that is not observed yet", func(o *operand) conditions.Report { return o.DaemonSet(justCreated()) }},
		{"one that may be in its first rollout", func(o *operand) conditions.Report { return o.DaemonSet(nodes(6, 0, 6)) }},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			story := installed(t)
			story.Upgrade("2")
			story.Report(tt.report(with(func(o *operand) { o.Role = conditions.Optional })))
			story.Advance(22*time.Minute - time.Second)
			state := conditionstest.StateOf(story.Status())
			story.Expect(conditionstest.State{Available: true, Progressing: state.Progressing, Version: "2"})
			story.Advance(time.Second)
			story.Expect(conditionstest.State{Available: true, Progressing: state.Progressing, Degraded: true, Version: "2"})
		})
	}

	optional := with(func(o *operand) { o.Role, o.Delays.Stall = conditions.Optional, time.Hour })
	checkReports(t, []reportCase{
		{"whichever Stall is in force counts", optional.Deployment(nil), "Unavailable/WorkloadAbsent+stall", ""},
		{"a DaemonSet that was changed before gets no such delay", optional.DaemonSet(nodes(6, 0, 6, func(d *ds) { d.Generation, d.Status.ObservedGeneration = 2, 2 })),
			unfinished + " " + noPods, ""},
		{"nor do plain pods that have served", optional.Pods(pod(image, "", func(p *corev1.Pod) { p.Status.Conditions[0].Status = "False" })), noPods + "?", ""},
	})
}
