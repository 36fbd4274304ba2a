package versioning_test

import (
	"errors"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

func TestProofOfAnApply(t *testing.T) {
	bare, denied := operand{Name: "web", Version: "7"}, errors.New("deployments.apps is forbidden")
	stored := func(generation int64, uid types.UID) *dep {
		return edited(fx.Deployment("web", image, 3), func(d *dep) { d.Generation, d.Status.ObservedGeneration, d.UID = generation, generation, uid })
	}
	live, unsent := stored(2, "a"), stored(0, "")
	faked := edited(stored(0, ""), func(d *dep) { d.ResourceVersion = "1" })
	waiting := edited(ptr(bare), func(o *operand) { o.WaitsFor = "its turn" })
	inRollout := edited(stored(2, "a"), func(d *dep) { d.Status.UpdatedReplicas, d.Status.Conditions[0].Reason = 1, "ReplicaSetUpdated" })
	const failed, waits = "Unfinished/ApplyFailed Degraded/ApplyFailed", "Paused/WaitingForTurn"
	checkReports(t, []reportCase{
		{"the result of the apply is proof", bare.Applied(live, nil).Deployment(live), done, ""},
		{"so is a later generation", bare.Applied(stored(1, "a"), nil).Deployment(live), done, ""},
		{"and what a fake client returned", bare.Applied(faked, nil).Deployment(live), done, ""},
		{"an older generation is not", bare.Applied(stored(3, "a"), nil).Deployment(live), notSeen, "has not been seen"},
		{"nor is the object that had the name before", bare.Applied(stored(1, "b"), nil).Deployment(live), notSeen, "another UID"},
		{"nil means not applied yet", bare.Applied(nil, nil).Deployment(live), notSeen, "has not applied it"},
		{"so does a typed nil", bare.Applied((*dep)(nil), nil).Deployment(live), notSeen, ""},
		{"and an object that was never stored", bare.Applied(unsent, nil).Deployment(live), notSeen, ""},
		{"every proof that is given must hold", web.Applied(nil, nil).Deployment(live), notSeen, ""},
		{"an annotation that is lacking is named", with(func(o *operand) { o.Annotations = map[string]string{"v": "7"} }).Deployment(live), notApplied, "annotation v=7"},

		{"without proof a Deployment has an error", bare.Deployment(live), "error", "Operand.Applied"},
		{"also before it exists", bare.Deployment(nil), "Unavailable/WorkloadAbsent? error", "Operand.Applied"},
		{"and so has a DaemonSet", bare.DaemonSet(nodes(3, 0, 0)), "error", "Operand.Applied"},
		{"a StatefulSet", bare.StatefulSet(fx.StatefulSet("web", image, 3)), "error", "Operand.Applied"},
		{"a Job", bare.Job(fx.Job("web", image, batchv1.JobComplete, fx.FailedAt)), "error", "Operand.Applied"},
		{"and a CronJob", bare.CronJob(fx.CronJob("web", image)), "error", "Operand.Applied"},
		{"plain pods need only an image", operand{Name: "web", Version: "7", Image: image}.Pods(pod(image, "", nil)), done, ""},
		{"but they heed an apply that is still to come", web.Applied(nil, nil).Pods(pod(image, "", nil)), notSeen, ""},
		{"or has failed", web.Applied(nil, denied).Pods(pod(image, "", nil)), failed, ""},

		{"an error holds the version", bare.Applied(live, denied).Deployment(live), failed, "its apply failed: deployments.apps is forbidden"},
		{"also of a Job that is complete", bare.Applied(nil, denied).Job(fx.Job("web", image, batchv1.JobComplete, fx.FailedAt)), failed, ""},
		{"the workload's outage still shows", bare.Applied(nil, denied).Deployment(edited(stored(1, "a"), noneAvailable)), noPods + " " + failed, ""},
		{"a nil workload beside it is blind", bare.Applied(nil, denied).Deployment(nil), failed + " error", "forbidden"},
		{"so is one that was never stored", bare.Applied(unsent, denied).Deployment(unsent), failed + " error", ""},
		{"and a Job", bare.Applied(nil, denied).Job(nil), failed + " error", ""},

		{"an operand that waits needs no proof", waiting.Deployment(live), waits, ""},
		{"its own rollout goes on", waiting.Deployment(inRollout), rolling, ""},
		{"and so does its Job", waiting.Job(fx.Job("web", image, "", fx.FailedAt)), "Progressing/JobRunning", ""},
		{"but a Job that is complete may be the last release's", waiting.Job(fx.Job("web", image, batchv1.JobComplete, fx.FailedAt)), waits, ""},
	})
}

func TestAFailedApplyIsDegradedWhateverTheRole(t *testing.T) {
	old := fx.Deployment("web", oldImage, 3)
	for _, role := range []conditions.Role{conditions.Essential, conditions.Optional, conditions.Informational} {
		for name, seen := range map[string]*dep{"the old workload": old, "no workload": nil} {
			t.Run(string(role)+" with "+name, func(t *testing.T) {
				o, story := operand{Name: "web", Unversioned: true, Role: role}, installed(t)
				story.Upgrade("2")
				story.Report(o.Applied(nil, errors.New("it is forbidden")).Deployment(seen))
				story.Advance(2 * time.Minute)
				story.Expect(conditionstest.State{Available: true, Progressing: true, Degraded: true, Version: "1"})
				degraded := story.Condition(configv1.OperatorDegraded)
				assert.Equal(t, "ApplyFailed web: its apply failed: it is forbidden", degraded.Reason+" "+degraded.Message)

				story.Report(o.Applied(old, nil).Deployment(old))
				story.Advance(time.Minute)
				story.Expect(conditionstest.State{Available: true, Version: "2"})
			})
		}
	}
}

func TestARestartIsNoChange(t *testing.T) {
	story := installed(t)
	story.Restart()
	story.Report(web.Applied(nil, nil).Deployment(fx.Deployment("web", image, 3)))
	story.Advance(30*time.Minute - time.Second)
	story.Expect(conditionstest.State{Available: true, Version: "1"})
	story.Advance(time.Second)
	story.Expect(conditionstest.State{Available: true, Degraded: true, Version: "1"})
}
