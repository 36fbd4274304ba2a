package versioning_test

import (
	"errors"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	fx "github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

func noneAvailable(d *dep) { d.Status.AvailableReplicas = 0 }

func TestWaitingForItsTurn(t *testing.T) {
	o := with(func(o *operand) { o.WaitsFor = "the migration" })
	const waits = "Paused/WaitingForTurn"
	old := fx.Deployment("web", oldImage, 3)
	checkReports(t, []reportCase{
		{"a Deployment that is not created yet", o.Deployment(nil), waits + " Unavailable/WorkloadAbsent+stall", "waits for the migration"},
		{"a Job that is not", o.Job(nil), waits, ""},
		{"plain pods that are not", o.Pods(), waits + " Unavailable/NoPodsAvailable+stall", ""},
		{"the last release's Deployment", o.Deployment(old), waits, ""},
		{"its Job", o.Job(fx.Job("web", oldImage, batchv1.JobComplete, fx.FailedAt)), waits, ""},
		{"its CronJob", o.CronJob(fx.CronJob("web", oldImage)), waits, ""},
		{"its plain pods", o.Pods(pod(oldImage, "", nil)), waits, ""},
		{"one that lacks only an annotation", edited(ptr(*o), func(o *operand) { o.Annotations = map[string]string{"v": "7"} }).DaemonSet(nodes(3, 0, 0)), waits, ""},
		{"one that has other containers", edited(ptr(*o), func(o *operand) { o.Container = "new" }).Deployment(old), waits, ""},
		{"its outage still shows", o.Deployment(edited(old.DeepCopy(), noneAvailable)), waits + " " + noPods, ""},
		{"a rollout that has begun does not wait", o.DaemonSet(nodes(10, 1, 0)), rolling, ""},
		{"nor does one that is over", o.DaemonSet(nodes(10, 0, 0)), done, ""},
	})
}

func TestAWaitDoesNotStallBehindARolloutThatAdvances(t *testing.T) {
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"node", "web"}})
	node, waiting := with(func(o *operand) { o.Name = "node" }), with(func(o *operand) { o.WaitsFor = "every node" })
	story.Report(node.DaemonSet(nodes(120, 0, 0)), deployment(nil))
	story.Upgrade("2")
	old := fx.Deployment("web", oldImage, 3)
	for left := int32(120); left > 1; left-- {
		story.Report(node.DaemonSet(nodes(120, left, 1)), waiting.Deployment(old))
		story.Advance(time.Minute)
		story.Expect(conditionstest.State{Available: true, Progressing: true, Version: "1"})
	}
	story.Report(waiting.Deployment(edited(old, noneAvailable)))
	story.Advance(time.Minute)
	story.Expect(conditionstest.State{Progressing: true, Version: "1"})
}

func TestAWorkloadThatWaitsAndIsAbsentIsAnOutageOutsideARelease(t *testing.T) {
	absent := with(func(o *operand) { o.WaitsFor = "every node" }).Deployment(nil)
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"web"}})
	story.Report(absent)
	story.Advance(59 * time.Minute)
	story.Expect(conditionstest.State{Progressing: true})

	story.Report(deployment(nil))
	story.Report(absent)
	story.Advance(20 * time.Minute)
	story.Expect(conditionstest.State{Available: true, Version: "1"})
	story.Advance(2 * time.Minute)
	story.Expect(conditionstest.State{Degraded: true, Version: "1"})

	story.Upgrade("2")
	story.Report(absent)
	story.Advance(time.Minute)
	story.Expect(conditionstest.State{Progressing: true, Degraded: true, Version: "1"})
}

func TestAnErrorHidesNoOutage(t *testing.T) {
	down := edited(fx.Deployment("web", image, 3), noneAvailable)
	tests := map[string]conditions.Report{
		"a failed apply beside a Deployment that is gone": *edited(ptr(web.Deployment(nil)), func(r *conditions.Report) { r.Err = errors.New("refused") }),
		"a mapping that lacks the version":                versioning.Mapping{}.Operand("web", "7").Deployment(down),
		"a wrong container name":                          with(func(o *operand) { o.Container = "mian" }).Deployment(down),
	}
	for name, report := range tests {
		t.Run(name, func(t *testing.T) {
			story := installed(t)
			story.Report(report)
			story.Advance(2 * time.Minute)
			story.Expect(conditionstest.State{Degraded: true, Version: "1"})
			assert.Contains(t, story.Condition(configv1.OperatorDegraded).Message, report.Err.Error())
		})
	}
}

func TestAnOperandThatTurnsNothing(t *testing.T) {
	never := conditions.Delays{Unavailable: conditions.Never, Degraded: conditions.Never, Stall: conditions.Never}
	tests := map[string]*operand{
		"an informational one":           with(func(o *operand) { o.Role = conditions.Informational }),
		"one whose delays are Never":     with(func(o *operand) { o.Delays = never }),
		"an optional one with those too": with(func(o *operand) { o.Role, o.Delays = conditions.Optional, never }),
	}
	for name, o := range tests {
		t.Run(name, func(t *testing.T) {
			story := installed(t)
			for _, report := range []conditions.Report{o.Deployment(nil), o.DaemonSet(nodes(6, 0, 6)), o.DaemonSet(nodes(6, 0, 3)), o.Job(nil)} {
				story.Report(report)
				story.Advance(24 * time.Hour)
				story.Expect(conditionstest.State{Available: true, Version: "1"})
			}
		})
	}
}
