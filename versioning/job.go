package versioning

import (
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
)

// Job reports on work that a release does once, such as a migration. It is Progressing while the
// Job runs, and proves the version when the Job is complete. A failed Job is Degraded and holds the
// version. So does one that is gone, so do not give it a ttlSecondsAfterFinished.
//
// Tolerance and NeedsPods are not used.
func (o Operand) Job(job *batchv1.Job, pods ...corev1.Pod) conditions.Report {
	const kind = "Job"
	if job == nil || o.isMissing(&job.ObjectMeta, &job.Spec.Template) {
		return o.absentJob(kind)
	}
	w := workload{kind, &job.ObjectMeta, job.Spec.Selector, &job.Spec.Template}
	_, failed := failure(job)
	applied, holds, err := o.checkSpec(w, !failed && finishedCondition(job).Type == "")
	if err != nil {
		return o.Failed(err)
	}
	if !applied {
		return o.report(holds...)
	}

	switch end, failed := failure(job); {
	case finishedCondition(job).Type == batchv1.JobComplete:
		return o.report()
	case failed:
		message := failureMessage(end) + "; read the log of its pods, then delete it to run it again"
		fault := w.finding(conditions.Degraded, ReasonJobFailed, message)
		// No other fault has a recorded start. A Deployment's Available=False, for one, dates from too few pods, not from none.
		fault.Since = end.LastTransitionTime.Time
		return o.report(w.finding(conditions.Unfinished, ReasonJobFailed, message), fault)
	case isSet(job.Spec.Suspend):
		return o.report(w.finding(conditions.Paused, ReasonSuspended, "it is suspended: resume it"))
	}
	own := w.ownPods(pods, w.isOwner)
	problems := findProblems(own, w.subject())
	running := w.finding(conditions.Progressing, ReasonJobRunning, whyUnfinished(job)+inParentheses(problems.causes)+podAdvice(own))
	report := o.report(append(problems.findings, running)...)
	return withRemaining(report, countOr(job.Spec.Completions, 0)-int(job.Status.Succeeded), 0, w.templateHash)
}

// absentJob reports a missing Job or CronJob. It serves nobody, so this is no outage, but it holds the version.
func (o Operand) absentJob(kind string) conditions.Report {
	if o.applyFailed() {
		return o.Failed(o.applyError())
	}
	if o.WaitsFor != "" {
		return o.report(o.waiting())
	}
	fault := absence(kind, conditions.Degraded)
	hold := conditions.Finding{Effect: conditions.Unfinished, Reason: fault.Reason, Message: fault.Message}
	return o.report(hold, o.whileStarting(fault))
}

// finishedCondition returns the Job's Complete or Failed condition, or an empty one while it runs.
func finishedCondition(job *batchv1.Job) batchv1.JobCondition {
	for _, c := range job.Status.Conditions {
		if (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue {
			return c
		}
	}
	return batchv1.JobCondition{}
}

// failure returns the condition that says why the Job has failed, if it has. FailureTarget comes first, and Failed
// only once every pod has ended, which one on a dead node never does (pkg/controller/job/job_controller.go).
func failure(job *batchv1.Job) (batchv1.JobCondition, bool) {
	for _, c := range job.Status.Conditions {
		if (c.Type == batchv1.JobFailureTarget || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue {
			return c, true
		}
	}
	return batchv1.JobCondition{}, false
}

// isWorking reports whether one of the Job's pods runs. One that is pending counts as active, but not as ready,
// and an old server has no count of the ready ones (pkg/controller/job/job_controller.go).
func isWorking(job *batchv1.Job) bool { return countOr(job.Status.Ready, int(job.Status.Active)) > 0 }

// whyUnfinished says what the status shows. Of a refused pod, the controller tells only in an event.
func whyUnfinished(job *batchv1.Job) string {
	switch status := job.Status; {
	case isWorking(job) || status.Active == 0 && status.Succeeded > 0:
		return "it has not finished"
	case status.Failed > 0:
		return "its pods have failed so far; read their logs"
	case status.Active > 0:
		return "its pod has not started; if that lasts, kubectl describe pod shows why"
	}
	return "it has no pod; if that lasts, kubectl describe job shows what refuses it, such as a quota"
}

func failureMessage(end batchv1.JobCondition) string {
	if end.Reason == "" && end.Message == "" {
		return "failed"
	}
	return "failed (" + strings.Trim(end.Reason+": "+end.Message, ": ") + ")"
}

func isSet(flag *bool) bool { return flag != nil && *flag }
