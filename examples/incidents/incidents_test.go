// Package incidents replays five public OpenShift bugs through the library, as runnable examples
// and as tests. Run them with go test -v ./examples/incidents; README.md tells each story.
package incidents

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/contract"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

type state = conditionstest.State

func TestIncidents(t *testing.T) {
	jenkins := func(skip []string, second ...fixture.Tag) conditions.Report {
		return imageimport.Source{Wanted: wanted, Skip: skip}.Report([]imagev1.ImageStream{fixture.Jenkins(second...)})
	}
	// A step is an hour of reconciles if it is the last, and three minutes of them otherwise.
	type step struct {
		release string
		report  conditions.Report
		want    state
	}
	tests := map[string][]step{
		"1663406, skipped late": {
			{"4.0", jenkins(nil), state{Progressing: true}},
			{"4.0", jenkins(nil, fixture.NotFound("2")), state{Progressing: true, Degraded: true}},
			{"4.0", jenkins([]string{"jenkins"}, fixture.NotFound("2")), state{Available: true, Version: "4.0"}},
		},
		"1663406, repaired by hand": {
			{"4.0", jenkins(nil, fixture.NotFound("2")), state{Progressing: true, Degraded: true}},
			{"4.0", jenkins(nil, fixture.Has("2", 2)), state{Available: true, Version: "4.0"}},
		},
		"1695244": {
			{"4.0.0-0.9", oauth(mergedMapping, "4.0.0-0.9"), state{Available: true, Version: "4.0.0-0.9"}},
			{"4.0.0-0.10", oauth(mergedMapping, "4.0.0-0.10"), state{Available: true, Version: "4.0.0-0.10"}},
		},
		"1905133, crashing from the start": {
			{"4.7", driver("CrashLoopBackOff"), state{Progressing: true, Degraded: true}},
			{"4.7", driver(""), state{Available: true, Version: "4.7"}},
		},
		"1905133, crashing later": {
			{"4.7", driver(""), state{Available: true, Version: "4.7"}},
			{"4.7", driver("CrashLoopBackOff"), state{Degraded: true, Version: "4.7"}},
		},
		"OCPBUGS-7897": {
			{"4.11", catalog("4.11", oldPod), state{Available: true, Version: "4.11"}},
			{"4.12", catalog("4.12", oldPod), state{Available: true, Progressing: true, Version: "4.11"}},
			{"4.12", catalog("4.12", oldPod, startingPod), state{Available: true, Progressing: true, Version: "4.11"}},
			{"4.12", catalog("4.12", startingPod), state{Available: true, Progressing: true, Version: "4.11"}},
			{"4.12", catalog("4.12", oldPod, newPod), state{Available: true, Progressing: true, Version: "4.11"}},
			{"4.12", catalog("4.12", newPod), state{Available: true, Version: "4.12"}},
		},
	}
	for name, steps := range tests {
		t.Run(name, func(t *testing.T) {
			story := conditionstest.NewStory(t, conditions.Policy{Release: steps[0].release, Sources: []string{steps[0].report.Source}})
			for i, s := range steps {
				story.Upgrade(s.release)
				for range map[bool]int{true: 60, false: 3}[i == len(steps)-1] {
					story.Report(s.report)
					story.Advance(time.Minute)
				}
				story.Expect(s.want)
			}
			conditionstest.KeepsContract(t, story.History())
		})
	}
}

// TestTheCheckerFlagsWhatHappened writes each history as the faulty operator did.
func TestTheCheckerFlagsWhatHappened(t *testing.T) {
	write := func(status *configv1.ClusterOperatorStatus, now time.Time, available, progressing configv1.ConditionStatus) {
		for _, c := range []configv1.ClusterOperatorStatusCondition{
			{Type: "Available", Status: available}, {Type: "Progressing", Status: progressing}, {Type: "Degraded", Status: "False"},
		} {
			status.Conditions, _ = conditions.Set(status.Conditions, c, now)
		}
	}
	tests := []struct {
		name      string
		reconcile func(status *configv1.ClusterOperatorStatus, i int, now time.Time)
		want      []contract.Rule
		verdict   string
	}{
		{"1663406", func(status *configv1.ClusterOperatorStatus, _ int, now time.Time) {
			write(status, now, "False", "True")
		},
			[]contract.Rule{contract.RuleProgressingTooLong}, "Available is False"},
		{"1695244", func(status *configv1.ClusterOperatorStatus, i int, now time.Time) {
			write(status, now, "True", "False")
			status.Versions = []configv1.OperandVersion{{Name: "operator", Version: "0.10"}, {Name: "integrated-oauth-server", Version: []string{"0.10", "0.9"}[i%2]}}
		}, []contract.Rule{contract.RuleVersionFlip}, "upgrading integrated-oauth-server from 0.9 to 0.10"},
		{"1905133", func(status *configv1.ClusterOperatorStatus, i int, now time.Time) {
			status.Conditions, status.Versions = nil, []configv1.OperandVersion{{Name: "operator", Version: "0.0.1-snapshot"}}
			if write(status, now, "True", "False"); i%2 == 0 {
				write(status, now, "False", "True")
			}
		}, []contract.Rule{contract.RuleRestampedTime, contract.RuleUnavailableOutsideUpgrade, contract.RuleFlapping, contract.RulePlaceholderVersion}, "upgrading operator from 0.0.1-snapshot to 0.10"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var operator co
			var history []contract.Snapshot
			for i := range 60 {
				now := fixture.FailedAt.Add(time.Duration(i) * time.Minute)
				tt.reconcile(&operator.Status, i, now)
				history = append(history, contract.Snapshot{Time: now, Status: *operator.Status.DeepCopy()})
			}
			var got []contract.Rule
			for _, v := range contract.CheckHistory(history, 0) {
				if v.Severity == contract.SeverityError {
					got = append(got, v.Rule)
				}
			}
			assert.Equal(t, tt.want, got)
			expected := []configv1.OperandVersion{{Name: "operator", Version: "0.10"}, {Name: "integrated-oauth-server", Version: "0.10"}}
			assert.Contains(t, contract.Judge(&operator, expected, contract.ModeUpdate).Message, tt.verdict)
		})
	}
}

// The pod of Bugzilla 1905133 restarted 83 times in 9 hours, which is a back-off of 5 minutes and a run of 90 seconds.
// Had it been ready in each run, an operator that follows its pod would have changed Available twice each time.
func TestACrashLoopThatIsReadyBetweenCrashesDoesNotFlap(t *testing.T) {
	story := conditionstest.NewStory(t, conditions.Policy{Release: "4.7", Sources: []string{"driver"}})
	operand := versioning.Operand{Name: "driver", Version: "4.7", Image: "driver:1", Generation: 1}
	story.Report(driver(""))
	for restarts := range int32(83) {
		crash := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			ExitCode: 1, StartedAt: metav1.NewTime(story.Now().Add(-90 * time.Second)), FinishedAt: metav1.NewTime(story.Now()),
		}}
		backOff := min(10*time.Second<<min(restarts, 5), 5*time.Minute)

		daemonSet, pod := fixture.DaemonSet("driver", "driver:1", 1), fixture.Pod("driver", "driver:1", "CrashLoopBackOff")
		daemonSet.Status.NumberAvailable = 0
		pod.Status.ContainerStatuses[0].RestartCount, pod.Status.ContainerStatuses[0].LastTerminationState = restarts, crash
		story.Report(operand.DaemonSet(daemonSet, pod))
		story.Advance(backOff)

		daemonSet, pod = fixture.DaemonSet("driver", "driver:1", 1), fixture.Pod("driver", "driver:1", "")
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", Ready: true, RestartCount: restarts + 1, LastTerminationState: crash}}
		story.Report(operand.DaemonSet(daemonSet, pod))
		story.Advance(90 * time.Second)
		if backOff > time.Minute {
			story.Expect(state{Degraded: true, Version: "4.7"})
		}
	}
	conditionstest.KeepsContract(t, story.History())
}
