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
// Tolerance, ShortageDelay and NeedsPods are not used.
func (o Operand) Job(job *batchv1.Job, pods ...corev1.Pod) conditions.Report {
	const kind = "Job"
	if job == nil || isEmpty(&job.Spec.Template) {
		return o.absentJob(kind)
	}
	w := workload{kind, &job.ObjectMeta, job.Spec.Selector, &job.Spec.Template}
	notApplied, err := o.checkSpec(w)
	if err != nil {
		return o.Failed(err)
	}
	if len(notApplied) > 0 {
		return o.report(notApplied...)
	}

	switch end := finishedCondition(job); {
	case end.Type == batchv1.JobComplete:
		return o.report()
	case end.Type == batchv1.JobFailed:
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
	running := w.finding(conditions.Progressing, ReasonJobRunning, "it has not finished"+inParentheses(problems.causes)+podAdvice(own))
	report := o.report(append(problems.findings, running)...)
	return withRemaining(report, countOr(job.Spec.Completions, 0)-int(job.Status.Succeeded), w.templateHash)
}

// absentJob reports a missing Job or CronJob. It serves nobody, so this is no outage, but it holds the version.
func (o Operand) absentJob(kind string) conditions.Report {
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

func failureMessage(end batchv1.JobCondition) string {
	if end.Reason == "" && end.Message == "" {
		return "failed"
	}
	return "failed (" + strings.Trim(end.Reason+": "+end.Message, ": ") + ")"
}

func isSet(flag *bool) bool { return flag != nil && *flag }
