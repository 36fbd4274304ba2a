package versioning_test

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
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
			degraded := conditionstest.State{Available: true, Degraded: true, Version: "1"}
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

func TestAStallNamesTheStuckPod(t *testing.T) {
	story := installed(t)
	story.Upgrade("2")
	story.Report(deployment(nil, made(1, "Deployment", "a", oldImage, terminating)...))
	story.Advance(24 * time.Hour)
	story.Expect(conditionstest.State{Available: true, Progressing: true, Degraded: true, Version: "1"})
	assert.Regexp(t, "pod/web-a-0 is Terminating.*--force", story.Condition(configv1.OperatorDegraded).Message)
}
