package versioning

import (
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
)

// Job reports on work that a release does once, such as a migration. It is Progressing while the
// Job runs, and proves the version when the Job is complete. A failed Job is Degraded and holds the
// version. One that is gone, as after its ttlSecondsAfterFinished, holds the version too. That stalls an
// install or upgrade, and is no fault once the release is published.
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
		message := failureMessage(end) + "; read the log of its pods"
		fault := w.finding(conditions.Degraded, ReasonJobFailed, message)
		fault.Remedy = "then delete it to run it again"
		// No other fault has a recorded start. A Deployment's Available=False, for one, dates from too few pods, not from none.
		fault.Since = end.LastTransitionTime.Time
		return o.report(w.finding(conditions.Unfinished, ReasonJobFailed, message), fault)
	case isSet(job.Spec.Suspend):
		return o.report(w.finding(conditions.Paused, ReasonSuspended, whyUnfinished(job)))
	}
	own := w.ownPods(pods, w.isOwner)
	problems := findProblems(own, w.subject())
	running := w.finding(conditions.Progressing, ReasonJobRunning, whyUnfinished(job, own...))
	report := o.report(slices.Concat(problems.findings, podDetails(problems.causes, own).addTo([]conditions.Finding{running}))...)
	return withRemaining(report, countOr(job.Spec.Completions, 0)-int(job.Status.Succeeded), 0, w.templateHash)
}

// absentJob reports a missing Job or CronJob. It serves nobody, so this is no outage, but it holds the version.
func (o Operand) absentJob(kind string) conditions.Report {
	fault := absence(kind, conditions.Degraded)
	hold := conditions.Finding{Effect: conditions.Unfinished, Reason: fault.Reason, Message: fault.Message}
	switch {
	case o.applyFailed():
		return o.Failed(o.applyError())
	case o.WaitsFor != "":
		return o.report(o.waiting())
	case kind == "Job": // it may have done its work
		return o.reportAsIs([]conditions.Finding{hold}, o.validate())
	}
	return o.report(hold, o.whileStarting(fault))
}

// jobCondition returns the first condition of those types that is True, or an empty one.
func jobCondition(job *batchv1.Job, types ...batchv1.JobConditionType) batchv1.JobCondition {
	for _, c := range job.Status.Conditions {
		if slices.Contains(types, c.Type) && c.Status == corev1.ConditionTrue {
			return c
		}
	}
	return batchv1.JobCondition{}
}

// finishedCondition is empty while the Job has pods.
func finishedCondition(job *batchv1.Job) batchv1.JobCondition {
	return jobCondition(job, batchv1.JobComplete, batchv1.JobFailed)
}

// failure returns the condition that says why the Job has failed, if it has. FailureTarget comes first, and Failed
// only once every pod has ended, which one on a dead node never does (pkg/controller/job/job_controller.go).
func failure(job *batchv1.Job) (batchv1.JobCondition, bool) {
	end := jobCondition(job, batchv1.JobFailureTarget, batchv1.JobFailed)
	return end, end.Type != ""
}

// hasSucceeded is true before Complete, in the same way.
func hasSucceeded(job *batchv1.Job) bool {
	return jobCondition(job, batchv1.JobSuccessCriteriaMet, batchv1.JobComplete).Type != ""
}

// isWorking reports whether one of the Job's pods runs. One that is pending counts as active, but not as ready,
// and an old server has no count of the ready ones (pkg/controller/job/job_controller.go).
func isWorking(job *batchv1.Job) bool { return countOr(job.Status.Ready, int(job.Status.Active)) > 0 }

// whyUnfinished says what the status and the pods show. Of a refused pod, the controller tells only in an event.
func whyUnfinished(job *batchv1.Job, pods ...*corev1.Pod) string {
	status := job.Status
	betweenPods := status.Active == 0 && status.Succeeded > 0
	switch {
	case hasSucceeded(job):
		return "it has succeeded, and waits for its last pods to end"
	case isSet(job.Spec.Suspend):
		return "it is suspended: resume it"
	case slices.ContainsFunc(pods, isPartlyDone):
		return "one of its containers has finished and another still runs; if that is an injected sidecar, make it a native one"
	case isWorking(job), betweenPods:
		return "it has not finished"
	case status.Failed > 0:
		return "its pods have failed so far; read their logs"
	case status.Active > 0 && len(pods) == 0:
		return "its pod is not ready: it is yet to start, or a sidecar outlives its work; if that lasts, kubectl describe pod shows which"
	case status.Active > 0:
		return "its pod has not started; if that lasts, kubectl describe pod shows why"
	}
	return "it has no pod; if that lasts, kubectl describe job shows what refuses it, such as a quota"
}

func isPartlyDone(pod *corev1.Pod) bool {
	statuses := pod.Status.ContainerStatuses
	finished := func(c corev1.ContainerStatus) bool {
		return c.State.Terminated != nil && c.State.Terminated.ExitCode == 0
	}
	running := func(c corev1.ContainerStatus) bool { return c.State.Running != nil }
	return slices.ContainsFunc(statuses, finished) && slices.ContainsFunc(statuses, running)
}

func failureMessage(end batchv1.JobCondition) string {
	if end.Reason == "" && end.Message == "" {
		return "failed"
	}
	return "failed (" + strings.Trim(end.Reason+": "+end.Message, ": ") + ")"
}

func isSet(flag *bool) bool { return flag != nil && *flag }
