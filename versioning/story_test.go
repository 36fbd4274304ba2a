package versioning_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

// installed returns the story of an operator that has published release 1.
func installed(t *testing.T) *conditionstest.Story {
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"web"}})
	story.Report(deployment(nil))
	return story
}

func TestACrashLoopIsSteady(t *testing.T) {
	tests := []struct {
		name     string
		last     corev1.ContainerStateTerminated
		runs     time.Duration
		ready    bool
		says     string
		recovers time.Duration
	}{
		{"ready for a minute between kills", corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled"}, time.Minute, true, "OOMKilled", 10 * time.Minute},
		{"ready for two minutes between crashes", corev1.ContainerStateTerminated{ExitCode: 2}, 2 * time.Minute, true, "keeps crashing", 6 * time.Minute},
		{"never ready, and exits with 0", corev1.ContainerStateTerminated{Reason: "Completed"}, 90 * time.Second, false, "code 0", 270 * time.Second},
		{"crashes as it starts", corev1.ContainerStateTerminated{ExitCode: 1}, time.Second, false, "keeps crashing", 30 * time.Second},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			story := installed(t)
			last := tt.last
			last.StartedAt, last.FinishedAt = metav1.NewTime(fx.FailedAt), metav1.NewTime(fx.FailedAt.Add(tt.runs))
			report := func(state corev1.ContainerState, ready bool) {
				p := pod(image, "", nil)
				p.Status.ContainerStatuses = []corev1.ContainerStatus{{
					Name: "main", Ready: ready, RestartCount: 9, State: state, LastTerminationState: corev1.ContainerState{Terminated: &last},
				}}
				if ready {
					story.Report(deployment(nil, p))
				} else {
					story.Report(deployment(oneShort, *edited(&p, unready)))
				}
			}
			running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
			for range 10 {
				report(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}, false)
				story.Advance(3 * time.Minute)
				report(running, tt.ready)
				story.Advance(tt.runs)
				story.Expect(degraded)
				assert.Contains(t, story.Condition(configv1.OperatorDegraded).Message, tt.says)
			}
			conditionstest.KeepsContract(t, story.History())

			report(corev1.ContainerState{Terminated: &last}, false)
			report(running, true)
			story.Advance(tt.recovers - time.Second)
			story.Expect(degraded)
			story.Advance(time.Second)
			story.Expect(conditionstest.State{Available: true, Version: "1"})
		})
	}
}

func TestOnlyRepeatedCrashesLengthenTheRecovery(t *testing.T) {
	recovery := func(restarts int32) time.Duration {
		p := pod(image, "", nil)
		killed := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled", StartedAt: afterCreation(0), FinishedAt: afterCreation(time.Second)}}
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", Ready: true, RestartCount: restarts, LastTerminationState: killed}}
		report := web.Pods(p)
		assert.Zero(t, report.Delays, "the policy's Recovery counts if it is longer")
		var longest time.Duration
		for _, f := range report.Findings {
			longest = max(longest, f.Delay)
		}
		return longest
	}
	assert.Zero(t, recovery(2))
	assert.Equal(t, 10*time.Minute, recovery(3))
}

func TestAStallNamesTheStuckPod(t *testing.T) {
	story := installed(t)
	story.Upgrade("2")
	story.Report(deployment(nil, made(1, "Deployment", "a", oldImage, terminating)...))
	story.Advance(24 * time.Hour)
	story.Expect(conditionstest.State{Available: true, Progressing: true, Degraded: true, Version: "1"})
	assert.Regexp(t, "pod/web-a-0 is Terminating.*--force", story.Condition(configv1.OperatorDegraded).Message)
}

func TestRemaining(t *testing.T) {
	counts := func(replicas, updated, available int32) func(*dep) {
		return func(d *dep) {
			d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas = replicas, updated, available
		}
	}
	tests := []struct {
		name string
		got  conditions.Report
		want int
	}{
		{"a DaemonSet's old pods", web.DaemonSet(nodes(250, 100, 5)), 100},
		{"a new node adds nothing", web.DaemonSet(nodes(250, 100, 5, func(d *ds) { d.Status.DesiredNumberScheduled += 20 })), 100},
		{"two on one node both count", web.DaemonSet(nodes(1, 1, 0, surging), made(2, "DaemonSet", "a", oldImage)...), 2},
		{"an install's missing pods", web.DaemonSet(nodes(250, 0, 40)), 40},
		{"a surging Deployment's old pods", deployment(counts(4, 1, 3)), 3},
		{"an evicted old pod is no progress", deployment(counts(2, 1, 2)), 2},
		{"a StatefulSet's old pods", statefulSet(func(s *sts) { s.Status.UpdateRevision, s.Status.UpdatedReplicas = "b", 1 }), 2},
		{"plain old pods", web.Pods(made(2, "Deployment", "a", oldImage)...), 2},
		{"a Job's missing completions", web.Job(edited(fx.Job("web", image, "", time.Time{}), func(j *batchv1.Job) {
			j.Spec.Completions, j.Status.Succeeded = ptr[int32](9), 2
		})), 7},
		{"counts that are not observed say nothing", web.DaemonSet(nodes(250, 1, 1, func(d *ds) { d.Generation = 2 })), 0},
		{"nor do the last release's", with(func(o *operand) { o.Image = oldImage }).DaemonSet(nodes(250, 1, 1)), 0},
		{"tolerated pods do not remain", tolerating("1").DaemonSet(nodes(250, 0, 1)), 0},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Equal(t, tt.want, tt.got.Remaining)
			assert.Equal(t, tt.want > 0, tt.got.Revision != "", "a revision comes only with a count")
		})
	}
}

func reconfigured(d *ds) { d.Spec.Template.Annotations = map[string]string{"config": "2"} }

func TestTheRevisionFollowsTheTemplate(t *testing.T) {
	revision := func(edit func(*ds)) string { return web.DaemonSet(nodes(250, 100, 5, edit)).Revision }
	first := revision(func(*ds) {})
	assert.Equal(t, first, revision(func(d *ds) {
		surging(d)
		d.Generation, d.Status.ObservedGeneration, d.Status.DesiredNumberScheduled = 2, 2, 300
	}))
	assert.NotEqual(t, first, revision(reconfigured))
	assert.NotEqual(t, first, revision(func(d *ds) { d.Annotations = map[string]string{"deprecated.daemonset.template.generation": "3"} }))

	old := pod(oldImage, "", nil)
	assert.Equal(t, web.Pods(old).Revision, web.Pods(old, old).Revision)
	assert.NotEqual(t, web.Pods(old).Revision, with(func(o *operand) { o.Image = "web:3" }).Pods(old).Revision)
}

func TestASecondTemplateMakesProgressOfItsOwn(t *testing.T) {
	story := installed(t)
	story.Report(web.DaemonSet(nodes(250, 30, 5)))
	for old := int32(250); old > 0; old -= 5 {
		story.Advance(time.Minute)
		story.Report(web.DaemonSet(nodes(250, old, 5, reconfigured)))
		story.Expect(conditionstest.State{Available: true, Progressing: true, Version: "1"})
	}
}

func TestStalledMeansNoProgress(t *testing.T) {
	tests := []struct {
		name string
		at   func(minute int32) *ds
		// stalls is the minute in which Degraded turns True, or -1.
		stalls int32
	}{
		{"five nodes a minute take 50 minutes", func(m int32) *ds { return nodes(250, 250-5*m, 5) }, -1},
		{"it stops after ten", func(m int32) *ds { return nodes(250, 250-5*min(m, 10), 5) }, 30},
		{"pods on new nodes are no progress", func(m int32) *ds { return nodes(250+m, 100, 1) }, 20},
		{"nor are those on rebooted nodes", func(m int32) *ds { return nodes(250, 100, 50-m) }, 20},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			story := installed(t)
			for minute := range int32(50) {
				if minute%7 == 0 {
					story.Upgrade("2") // it restarts
				}
				story.Report(web.DaemonSet(tt.at(minute)))
				story.Expect(conditionstest.State{Available: true, Progressing: true, Degraded: tt.stalls >= 0 && minute >= tt.stalls, Version: "1"})
				story.Advance(time.Minute)
			}
		})
	}
}

func TestARebootBesideDeadNodesIsNoRollout(t *testing.T) {
	story := installed(t)
	for _, rebooting := range []int{0, 4, 0} {
		pods := slices.Concat(made(98, "DaemonSet", "b", image), made(2, "DaemonSet", "a", oldImage, unready))
		for i := range rebooting {
			unready(&pods[i])
		}
		story.Report(tolerating("5%").DaemonSet(nodes(100, 2, 2+int32(rebooting)), pods...))
		story.Advance(25 * time.Minute)
		story.Expect(conditionstest.State{Available: true, Version: "1"})
	}
}

func TestFailed(t *testing.T) {
	o := with(func(o *operand) { o.Role, o.Delays.Stall = conditions.Optional, time.Hour })
	refused := errors.New("refused")
	assert.Equal(t, conditions.Report{Source: "web", Role: conditions.Optional, Delays: conditions.Delays{Stall: time.Hour}, Err: refused}, o.Failed(refused))
	assert.True(t, web.Failed(nil).HoldsVersion(), "a nil error proves nothing either")
}

func TestRoles(t *testing.T) {
	tests := []struct {
		name string
		role conditions.Role
		want state
	}{
		{"an essential operand's outage is the operator's", conditions.Essential, state{Progressing: true, Degraded: true, Version: "1"}},
		{"a supporting one's is only Degraded", conditions.Supporting, state{Available: true, Progressing: true, Degraded: true, Version: "1"}},
		{"an optional one lets the release go on", conditions.Optional, state{Available: true, Progressing: true, Degraded: true, Version: "2"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			o := with(func(o *operand) { o.Role = tt.role })
			report := o.DaemonSet(nodes(10, 9, 10, surging))
			assert.Empty(t, report.Versions, "no role claims a version that does not run")
			assert.Equal(t, []conditions.Role{tt.role, tt.role}, []conditions.Role{o.DaemonSet(nil).Role, o.Pods().Role})

			story := installed(t)
			story.Upgrade("2")
			story.Report(report)
			story.Advance(2 * time.Minute)
			story.Expect(tt.want)
		})
	}
}
