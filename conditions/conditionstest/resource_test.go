package conditionstest_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/versioning"
)

type state = conditionstest.ResourceState

var web = versioning.Operand{Name: "web", Unversioned: true, Image: "web:1", Generation: 1}

func deployment() *appsv1.Deployment {
	return conditionstest.Workload[appsv1.Deployment]("web", "web:1")
}

func TestAResourceStoryFollowsEditsAndTime(t *testing.T) {
	healthy, rollingOut := web.Deployment(conditionstest.Healthy(deployment())), web.Deployment(conditionstest.RollingOut(deployment()))
	story := conditionstest.NewResourceStory(t, conditions.Policy{Release: "1.0"})
	story.Expect(state{})
	story.Report(healthy)
	first := state{Ready: true, Reason: "AsExpected", ObservedGeneration: 1, Version: "1.0"}
	story.Expect(first)

	story.Upgrade("1.1")
	story.Advance(time.Hour)
	story.Expect(first)

	story.Report(rollingOut)
	stalls := story.Now().Add(20 * time.Minute)
	story.Expect(state{Reconciling: true, Reason: "RollingOut", ObservedGeneration: 2, Version: "1.0"})
	story.Edit() // the requeued reconciles have not seen this
	story.Advance(time.Hour)
	story.Expect(state{Stalled: true, Reason: "ProgressStalled", ObservedGeneration: 2, Version: "1.0"})
	assert.Equal(t, stalls, story.Condition("Stalled").LastTransitionTime.UTC())

	story.Report(healthy)
	story.Expect(state{Ready: true, Reason: "AsExpected", ObservedGeneration: 3, Version: "1.1"})

	story.Delete()
	story.Report(healthy)
	story.Expect(state{Reconciling: true, Reason: conditions.ReasonDeleting, ObservedGeneration: 4, Version: "1.1"})
}

func TestAResourceStoryTakesOverStoredConditions(t *testing.T) {
	story := conditionstest.NewResourceStory(t, conditions.Policy{}, metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "Old"})
	short := conditionstest.Healthy(deployment())
	short.Status.AvailableReplicas--
	story.Report(web.Deployment(short))
	story.Expect(state{Ready: true, Reason: "AsExpected", ObservedGeneration: 1})
}

func TestAReconcilersHabits(t *testing.T) {
	type story = conditionstest.ResourceStory
	finds := func(source string, effect conditions.Effect) conditions.Report {
		return conditions.Report{Source: source, Findings: []conditions.Finding{{Effect: effect, Reason: "Is" + string(effect)}}}
	}
	spec, healthy, down := conditions.Report{Source: "spec"}, conditions.Report{Source: "web"}, finds("web", conditions.Unavailable)
	timeout := errors.New("timeout")
	for name, play := range map[string]func(*testing.T, *story){
		"an early return does not end an outage": func(t *testing.T, s *story) {
			s.Report(spec, down)
			s.Advance(5 * time.Minute)
			s.Fail(timeout)
			s.Advance(time.Minute)
			assert.Equal(t, metav1.ConditionFalse, s.Condition("Available").Status)
		},
		"nor does one every 45 seconds hide it": func(_ *testing.T, s *story) {
			for range 4 {
				s.Fail(timeout, spec)
				s.Report(spec, down)
				s.Advance(45 * time.Second)
			}
			s.Expect(state{Stalled: true, Reason: "IsUnavailable", ObservedGeneration: 1})
		},
		"an error that lasts is Stalled at its generation": func(_ *testing.T, s *story) {
			s.Edit()
			s.Fail(timeout, spec)
			s.Expect(state{Reconciling: true, Reason: conditions.ReasonGenerationNotSeen, ObservedGeneration: 1})
			s.Advance(2 * time.Minute)
			s.Expect(state{Stalled: true, Reason: conditions.ReasonSourceError, ObservedGeneration: 2})
		},
		"a fault that two processes see an hour apart gets its delay": func(_ *testing.T, s *story) {
			s.Report(spec, down)
			s.Advance(5 * time.Second)
			s.Restart()
			s.Advance(time.Hour)
			s.Report(spec, down)
			s.Expect(state{Ready: true, Reason: "AsExpected", ObservedGeneration: 1})
			s.Advance(2 * time.Minute)
			s.Expect(state{Stalled: true, Reason: "IsUnavailable", ObservedGeneration: 1})
		},
		"a source that a pause keeps from being reached is not waited for": func(t *testing.T, s *story) {
			s.Edit()
			s.Report(finds("spec", conditions.Paused))
			s.Advance(3 * time.Hour)
			s.Expect(state{Reconciling: true, Reason: "IsPaused", ObservedGeneration: 2})
			assert.NotContains(t, s.Condition("Ready").Message, "web")
		},
		"one that is left out for no such reason is": func(_ *testing.T, s *story) {
			s.Edit()
			s.Report(spec)
			s.Expect(state{Reconciling: true, Reason: conditions.ReasonGenerationNotSeen, ObservedGeneration: 1})
			s.Advance(20 * time.Minute)
			s.Expect(state{Stalled: true, Reason: conditions.ReasonSourceAbsent, ObservedGeneration: 2})
		},
		"an edit every minute hides an outage for three times the Stall delay": func(t *testing.T, s *story) {
			var stalled int
			for range 600 {
				s.Edit()
				s.Report(spec, down)
				s.Advance(time.Minute)
				if s.Condition("Stalled").Status == metav1.ConditionTrue {
					stalled++
				}
			}
			assert.Equal(t, 600-1-3*19, stalled)

			s.Report(spec, healthy)
			s.Advance(time.Minute)
			s.Report(spec, down)
			s.Advance(time.Hour)
			s.Edit()
			s.Report(spec, down)
			assert.Equal(t, metav1.ConditionTrue, s.Condition("Reconciling").Status, "the count ends with the fault")
		},
		"a finalizer does not make it available": func(t *testing.T, s *story) {
			s.Report(spec, down)
			s.Advance(5 * time.Minute)
			s.Delete()
			s.Report(finds("web", conditions.Progressing))
			s.Advance(5 * time.Minute)
			assert.Equal(t, metav1.ConditionFalse, s.Condition("Available").Status)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := conditionstest.NewResourceStory(t, conditions.Policy{})
			s.Report(spec, healthy)
			play(t, s)
		})
	}
}

func TestAResourceStoryFailsWhenItShould(t *testing.T) {
	type story = conditionstest.ResourceStory
	for _, test := range []struct {
		name, want string
		play       func(*story)
	}{
		{"a wrong expectation shows the conditions", "Ready=True (AsExpected)", func(s *story) { s.Expect(state{}) }},
		{"a condition is missing", "no Happy condition", func(s *story) { s.Condition("Happy") }},
		{"time goes backwards", "cannot advance", func(s *story) { s.Advance(-time.Second) }},
		{"a report has no source", "refusing the reports", func(s *story) { s.Report(conditions.Report{}) }},
		{"an effect is unknown", "unknown effect", func(s *story) {
			s.Report(conditions.Report{Source: "a", Findings: []conditions.Finding{{Effect: "Slow"}}})
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			var failures recorder
			s := conditionstest.NewResourceStory(&failures, conditions.Policy{})
			s.Report(conditions.Report{Source: "a"})
			assert.Empty(t, failures.String())
			test.play(s)
			assert.Contains(t, failures.String(), test.want)
		})
	}
}

func TestWorkloadsAreJudgedAsTheyAreNamed(t *testing.T) {
	statefulSet := func() *appsv1.StatefulSet { return conditionstest.Workload[appsv1.StatefulSet]("web", "web:1") }
	daemonSet := func() *appsv1.DaemonSet { return conditionstest.Workload[appsv1.DaemonSet]("web", "web:1") }
	job := func() *batchv1.Job { return conditionstest.Workload[batchv1.Job]("web", "web:1") }
	scaled := func(replicas *int32) *appsv1.Deployment {
		d := deployment()
		d.Generation, d.Spec.Replicas = 0, replicas // as a fake client holds it
		return d
	}
	ready := state{Ready: true, Reason: "AsExpected"}
	rolling, down := state{Reconciling: true, Reason: "RollingOut"}, state{Stalled: true, Reason: "NoPodsAvailable"}
	for _, test := range []struct {
		name   string
		report conditions.Report
		want   state
	}{
		{"a new Deployment", web.Deployment(deployment()), rolling},
		{"a healthy Deployment", web.Deployment(conditionstest.Healthy(deployment())), ready},
		{"a Deployment that rolls out", web.Deployment(conditionstest.RollingOut(deployment())), rolling},
		{"a Deployment that is down", web.Deployment(conditionstest.Down(deployment())), down},
		{"a healthy one without defaults", web.Deployment(conditionstest.Healthy(scaled(nil))), ready},
		{"one without defaults that rolls out", web.Deployment(conditionstest.RollingOut(scaled(nil))), rolling},
		{"a healthy StatefulSet", web.StatefulSet(conditionstest.Healthy(statefulSet())), ready},
		{"a StatefulSet that rolls out", web.StatefulSet(conditionstest.RollingOut(statefulSet())), rolling},
		{"a StatefulSet that is down", web.StatefulSet(conditionstest.Down(statefulSet())), down},
		{"a healthy DaemonSet", web.DaemonSet(conditionstest.Healthy(daemonSet())), ready},
		{"a DaemonSet that rolls out", web.DaemonSet(conditionstest.RollingOut(daemonSet())), rolling},
		{"a DaemonSet that is down", web.DaemonSet(conditionstest.Down(daemonSet())), down},
		{"a complete Job", web.Job(conditionstest.Healthy(job())), ready},
		{"a running Job", web.Job(conditionstest.RollingOut(job())), state{Reconciling: true, Reason: "JobRunning"}},
		{"a failed Job", web.Job(conditionstest.Down(job())), state{Stalled: true, Reason: "JobFailed"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			story := conditionstest.NewResourceStory(t, conditions.Policy{})
			story.Report(conditions.Report{Source: "web"})
			story.Edit()
			story.Report(test.report)
			story.Advance(5 * time.Minute)
			test.want.ObservedGeneration = 2
			story.Expect(test.want)
		})
	}
}

func TestAStoryKnowsTheFourWords(t *testing.T) {
	finds := func(effect conditions.Effect, delay time.Duration) []conditions.Finding {
		return []conditions.Finding{{Effect: effect, Delay: delay, Reason: "Cause"}}
	}
	held := conditionstest.State{Available: true, Progressing: true, Version: "1"}
	published, failed := conditionstest.State{Available: true, Version: "2"}, held
	failed.Degraded = true
	for _, test := range []struct {
		name   string
		report conditions.Report
		after  time.Duration
		want   conditionstest.State
	}{
		{"a pause holds the version and does not stall", conditions.Report{Findings: finds(conditions.Paused, conditions.Never)}, 24 * time.Hour, held},
		{"a terminal fault is Degraded at once", conditions.Report{Findings: finds(conditions.Terminal, 0)}, 0, failed},
		{"an informational outage turns nothing", conditions.Report{Role: conditions.Informational, Findings: finds(conditions.Unavailable, 0)}, 24 * time.Hour, published},
		{"a fault that is never due turns nothing", conditions.Report{Findings: finds(conditions.Degraded, conditions.Never)}, 24 * time.Hour, published},
	} {
		t.Run(test.name, func(t *testing.T) {
			story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"a"}})
			story.Report(conditions.Report{Source: "a"})
			story.Upgrade("2")
			test.report.Source = "a"
			story.Report(test.report)
			story.Advance(test.after)
			story.Expect(test.want)
		})
	}
}
