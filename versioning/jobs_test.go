package versioning_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	fx "github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

func pending(j *batchv1.Job) { j.Status.Ready = ptr[int32](0) }

func TestJob(t *testing.T) {
	job := func(end batchv1.JobConditionType, edit func(*batchv1.Job), pods ...corev1.Pod) conditions.Report {
		return web.Job(edited(fx.Job("web", image, end, fx.FailedAt), edit), pods...)
	}
	const running, gone = "Progressing/JobRunning", "Unfinished/WorkloadAbsent"
	checkReports(t, []reportCase{
		{"a complete Job proves the version", job(batchv1.JobComplete, nil), done, ""},
		{"the last release's does not", web.Job(fx.Job("web", oldImage, batchv1.JobComplete, fx.FailedAt)), notApplied, ""},
		{"a running one is Progressing", job("", nil), running, ""},
		{"also after a pod failed", job("", func(j *batchv1.Job) { j.Status.Failed = 2 }), running, ""},
		{"and while its last pods stop", job(batchv1.JobSuccessCriteriaMet, nil), running, "it has succeeded"},
		{"and while a sidecar outlives its work", job("", pending, pod(image, "x", both(ownedBy("Job", "web"), func(p *corev1.Pod) {
			p.Status.ContainerStatuses = []corev1.ContainerStatus{
				{Name: "main", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}}},
				{Name: "proxy", Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
			}
		}))), running, "injected sidecar"},
		{"a pod that is given is known not to have started", job("", pending, pod(image, "ContainerCreating", ownedBy("Job", "web"))), running, "its pod has not started"},
		{"a condition that is False is no end", job(batchv1.JobFailed, func(j *batchv1.Job) { j.Status.Conditions[0].Status = "False" }), running, ""},
		{"its pod cannot pull", job("", nil, pod(image, "ErrImagePull", ownedBy("Job", "web"))), "Degraded/ImagePullBackOff " + running, "of job/web"},
		{"a failed one holds the version", job(batchv1.JobFailed, nil), "Unfinished/JobFailed Degraded/JobFailed", "failed (BackoffLimitExceeded)"},
		{"so does one that is bound to fail", job(batchv1.JobFailureTarget, func(j *batchv1.Job) { j.Status.Conditions[0].Reason = "DeadlineExceeded" }),
			"Unfinished/JobFailed Degraded/JobFailed", "failed (DeadlineExceeded)"},
		{"one whose pods are all refused", job("", func(j *batchv1.Job) { j.Status.Active = 0 }), running, "it has no pod; if that lasts, kubectl describe job"},
		{"one whose pod is pending", job("", pending), running, "its pod is not ready"},
		{"one between two attempts", job("", func(j *batchv1.Job) { j.Status.Active, j.Status.Failed = 0, 2 }), running, "its pods have failed so far"},
		{"a suspended one says so", job("", func(j *batchv1.Job) { j.Spec.Suspend = ptr(true) }), "Paused/Suspended", "resume it"},
		{"a nil Job is no outage", web.Job(nil), gone, "Job does not exist"},
		{"nor is an empty one", web.Job(&batchv1.Job{}), gone, ""},
		{"an incomplete operand is an error", operand{Name: "web"}.Job(fx.Job("web", image, "", time.Time{})), "error", ""},
	})
}

func TestCronJob(t *testing.T) {
	type cron = batchv1.CronJob
	cronJob := func(edit func(*cron), jobs ...batchv1.Job) conditions.Report {
		return web.CronJob(edited(fx.CronJob("web", image), edit), jobs...)
	}
	hour := func(n int) time.Time { return fx.FailedAt.Add(time.Duration(n) * time.Hour) }
	run := func(endedAt int, image string, end batchv1.JobConditionType) batchv1.Job {
		job := fx.Job(fmt.Sprint("web-", endedAt), image, end, hour(endedAt))
		job.OwnerReferences = []metav1.OwnerReference{{Kind: "CronJob", Name: "web"}}
		return *job
	}
	succeededAt := func(n int) func(*cron) {
		return func(c *cron) { c.Status.LastSuccessfulTime = &metav1.Time{Time: hour(n)} }
	}
	scheduledAt := func(n int) func(*cron) {
		return func(c *cron) { c.Status.LastScheduleTime = &metav1.Time{Time: hour(n)} }
	}
	startedAt := func(n int, edit func(*batchv1.Job)) batchv1.Job {
		job := run(n, image, "")
		job.CreationTimestamp.Time = hour(n)
		return *edited(&job, edit)
	}
	keepsNoFailures := func(c *cron) { c.Spec.FailedJobsHistoryLimit = ptr[int32](0) }
	const idle = "Degraded/JobNotStarted+30m " + done
	failed := run(9, image, batchv1.JobFailed)
	const degraded, waits = "Degraded/JobFailed " + done, "Unfinished/JobRunning Degraded/WorkloadStuck+720m"
	checkReports(t, []reportCase{
		{"the version does not wait for a first run", cronJob(nil), done, ""},
		{"the old template is not applied yet", web.CronJob(fx.CronJob("web", oldImage)), notApplied, ""},
		{"the last run failed", cronJob(succeededAt(8), run(8, image, batchv1.JobComplete), failed), degraded, "job/web-9 failed (BackoffLimitExceeded)"},
		{"a run under way does not clear that", cronJob(nil, failed, run(10, image, "")), degraded, ""},
		{"a later success does, in any order", cronJob(nil, run(10, image, batchv1.JobComplete), failed), done, ""},
		{"also one that the history limit removed", cronJob(succeededAt(10), failed), done, ""},
		{"a run that is bound to fail has", cronJob(nil, run(9, image, batchv1.JobFailureTarget)), degraded, ""},
		{"a run whose pod never starts", cronJob(succeededAt(8), startedAt(9, pending)), idle, "job/web-9 does not run: its pod is not ready"},
		{"or is refused", cronJob(nil, startedAt(9, func(j *batchv1.Job) { j.Status.Active = 0 })), idle, "it has no pod"},
		{"unless a later run works", cronJob(nil, startedAt(9, pending), startedAt(10, nil)), done, ""},
		{"or has succeeded", cronJob(succeededAt(10), startedAt(9, pending)), done, ""},
		{"or it is suspended", cronJob(nil, startedAt(9, both(pending, func(j *batchv1.Job) { j.Spec.Suspend = ptr(true) }))), done, ""},
		{"but under Forbid that blocks every run", cronJob(func(c *cron) { c.Spec.ConcurrencyPolicy = batchv1.ForbidConcurrent },
			startedAt(9, both(pending, func(j *batchv1.Job) { j.Spec.Suspend = ptr(true) }))), idle, "it is suspended: resume it"},
		{"a failed Job that was deleted by hand is dealt with", cronJob(both(succeededAt(8), scheduledAt(9)), run(8, image, batchv1.JobComplete)), done, ""},
		{"without any Job, its own status tells of the failure", cronJob(both(succeededAt(8), scheduledAt(9))), degraded, "its last run did not succeed"},
		{"one that the history limit removed is not", cronJob(both(succeededAt(8), scheduledAt(9), keepsNoFailures)), degraded, "its last run did not succeed"},
		{"nor one whose time to live is over", cronJob(both(scheduledAt(9), func(c *cron) { c.Spec.JobTemplate.Spec.TTLSecondsAfterFinished = ptr[int32](60) })), degraded, ""},
		{"a success since the last schedule clears it", cronJob(both(succeededAt(9), scheduledAt(9), keepsNoFailures)), done, ""},
		{"and before the first there is nothing to clear", cronJob(keepsNoFailures), done, ""},
		{"another owner's Job is ignored", cronJob(nil, *fx.Job("web-1", image, batchv1.JobFailed, hour(1))), done, ""},
		{"so is another namespace's", cronJob(nil, *edited(failed.DeepCopy(), func(j *batchv1.Job) { j.Namespace = "other" })), done, ""},
		{"a suspended CronJob is only noted", cronJob(func(c *cron) { c.Spec.Suspend = ptr(true) }, failed), "Note/Suspended " + done, ""},
		{"a run of the old image holds the version", cronJob(nil, run(1, oldImage, "")), waits, "job/web-1"},
		{"until it has finished", cronJob(nil, run(1, oldImage, batchv1.JobComplete)), done, ""},
		{"so does a run without the template's annotations", cronJob(func(c *cron) {
			c.Spec.JobTemplate.Spec.Template.Annotations = map[string]string{"release": "7"}
		}, run(1, image, "")), waits, ""},
		{"and an active run that was not given", cronJob(func(c *cron) { c.Status.Active = []corev1.ObjectReference{{Name: "web-2"}} }), waits, "job/web-2"},
		{"one that is being deleted", cronJob(func(c *cron) { c.DeletionTimestamp = &metav1.Time{} }), "Unfinished/WorkloadDeleted Degraded/WorkloadDeleted?", ""},
		{"a nil CronJob", web.CronJob(nil), "Unfinished/WorkloadAbsent Degraded/WorkloadAbsent?", "CronJob does not exist"},
		{"an empty one", web.CronJob(&cron{}, batchv1.Job{}), "Unfinished/WorkloadAbsent Degraded/WorkloadAbsent?", ""},
		{"an incomplete operand is an error", operand{Name: "web"}.CronJob(fx.CronJob("web", image)), "error", ""},
	})
}

func TestACronJobOverManyRuns(t *testing.T) {
	tests := []struct {
		name                  string
		pending, runs, idle   time.Duration
		succeeds, keepsFailed bool
		degraded              bool
	}{
		{"runs that spend most of each minute starting", 40 * time.Second, 5 * time.Second, 15 * time.Second, true, true, false},
		{"the same without a history", 40 * time.Second, 5 * time.Second, 15 * time.Second, true, false, false},
		{"runs that work for two days", time.Minute, 48 * time.Hour, time.Hour, true, true, false},
		{"the same without a history, for hours", time.Minute, 5 * time.Hour, time.Hour, true, false, false},
		{"failures that vanish stay Degraded through the next run", time.Minute, 20 * time.Minute, time.Hour, false, false, true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			story, cronJob := installed(t), fx.CronJob("web", image)
			if !tt.keepsFailed {
				cronJob.Spec.FailedJobsHistoryLimit = ptr[int32](0)
			}
			for i := range 100 {
				stand := func(d time.Duration, jobs ...batchv1.Job) {
					story.Report(web.CronJob(cronJob, jobs...))
					story.Advance(d)
					if i > 0 {
						story.Expect(conditionstest.State{Available: true, Degraded: tt.degraded, Version: "1"})
					}
				}
				job := fx.Job(fmt.Sprint("web-", i), image, "", time.Time{})
				job.CreationTimestamp.Time, job.OwnerReferences = story.Now(), []metav1.OwnerReference{{Kind: "CronJob", Name: "web"}}
				cronJob.Status.LastScheduleTime, cronJob.Status.Active = &job.CreationTimestamp, []corev1.ObjectReference{{Name: job.Name}}
				stand(tt.pending, *edited(job.DeepCopy(), pending))
				stand(tt.runs, *job)
				cronJob.Status.Active = nil
				if tt.succeeds {
					cronJob.Status.LastSuccessfulTime = &metav1.Time{Time: story.Now()}
				}
				stand(tt.idle)
				require.False(t, t.Failed(), "run %d", i)
			}
		})
	}
}

func TestAFailedJobIsNotGivenItsDelayAgain(t *testing.T) {
	story := installed(t)
	failed := web.Job(fx.Job("web", image, batchv1.JobFailed, story.Now()))
	story.Report(failed)
	story.Restart()
	story.Advance(5 * time.Minute)
	story.Report(failed)
	story.Expect(conditionstest.State{Available: true, Degraded: true, Version: "1"})
}

func TestAFrequentCronJobRecoversFromAFailure(t *testing.T) {
	for _, recovery := range []time.Duration{0, 10 * time.Minute} {
		t.Run(fmt.Sprint("with a Recovery of ", recovery), func(t *testing.T) {
			story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"web"}, Delays: conditions.Delays{Recovery: recovery}})
			cronJob := fx.CronJob("web", image)
			run := func(end batchv1.JobConditionType) *batchv1.Job {
				job := fx.Job("web-1", image, end, story.Now())
				job.CreationTimestamp.Time, job.OwnerReferences = story.Now(), []metav1.OwnerReference{{Kind: "CronJob", Name: "web"}}
				return job
			}
			story.Report(web.CronJob(cronJob, *run(batchv1.JobFailed)))
			story.Advance(5 * time.Minute)
			story.Expect(conditionstest.State{Available: true, Degraded: true, Version: "1"})
			for range 15 { // each run is too short to be seen ready
				cronJob.Status.LastSuccessfulTime = &metav1.Time{Time: story.Now()}
				story.Report(web.CronJob(cronJob))
				story.Advance(20 * time.Second)
				story.Report(web.CronJob(cronJob, *edited(run(""), pending)))
				story.Advance(40 * time.Second)
			}
			story.Expect(conditionstest.State{Available: true, Version: "1"})
		})
	}
}

func TestAFailedJobSaysWhatItsConditionDoes(t *testing.T) {
	for want, end := range map[string]batchv1.JobCondition{
		"failed;":                  {},
		"failed (Deadline);":       {Reason: "Deadline"},
		"failed (late);":           {Message: "late"},
		"failed (Deadline: late);": {Reason: "Deadline", Message: "late"},
	} {
		job := conditionstest.Workload[batchv1.Job]("migrate", "web:1")
		end.Type, end.Status = batchv1.JobFailed, corev1.ConditionTrue
		job.Status.Conditions = []batchv1.JobCondition{end}
		assert.Contains(t, versioning.Operand{Name: "migrate", Unversioned: true}.Applied(job, nil).Job(job).Findings[0].Message, want)
	}
}
