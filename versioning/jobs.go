package versioning

import (
	"cmp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/applied"
)

const (
	reasonJobRunning = "JobRunning"
	reasonJobFailed  = "JobFailed"
	reasonSuspended  = "Suspended"
)

// Job reports on work that a release does once, such as a migration. It is Progressing while the
// Job runs, and proves the version when the Job is complete. A failed Job is Degraded and holds the
// version. So does one that is gone, so do not give it a ttlSecondsAfterFinished.
//
// Tolerance, ShortageDelay and NeedsPods are not used.
func (o Operand) Job(job *batchv1.Job, pods ...corev1.Pod) conditions.Report {
	if job == nil {
		return o.absent(kindJob)
	}
	w := workload{kindJob, &job.ObjectMeta, job.Spec.Selector, &job.Spec.Template}
	if w.isEmpty() {
		return o.absent(kindJob)
	}
	unapplied, err := o.checkSpec(w)
	if err != nil {
		return o.Failed(err)
	}
	if len(unapplied) > 0 {
		return o.report(unapplied...)
	}

	switch end := endOf(job); {
	case end.Type == batchv1.JobComplete:
		return o.report()
	case end.Type == batchv1.JobFailed:
		message := failure(end) + "; read the log of its pods, then delete it to run it again"
		return o.report(w.finding(conditions.Unfinished, reasonJobFailed, message), w.finding(conditions.Degraded, reasonJobFailed, message))
	case isSet(job.Spec.Suspend):
		return o.report(w.finding(conditions.Progressing, reasonSuspended, "it is suspended: resume it"))
	}
	own := w.ownPods(pods)
	trouble := podTrouble(own, w.subject())
	running := w.finding(conditions.Progressing, reasonJobRunning, "it has not finished"+trouble.inParentheses()+podAdvice(own))
	report := o.report(append(trouble.findings, running)...)
	return withRemaining(report, countOr(job.Spec.Completions, 0)-int(job.Status.Succeeded), w.templateName)
}

// CronJob reports on work that runs on a schedule, such as a pruner. Pass its Jobs, or all those of
// the namespace. It is Degraded while the Job that finished last has failed, unless it is suspended.
//
// Unlike pods, the Jobs are not optional: without them no failure shows, and every run holds the version.
//
// The version does not wait for a run, which may be a day away. It is proven once the CronJob has
// the wanted template and no Job of an older one is still running.
//
// Tolerance, ShortageDelay and NeedsPods are not used.
func (o Operand) CronJob(cronJob *batchv1.CronJob, jobs ...batchv1.Job) conditions.Report {
	if cronJob == nil {
		return o.absent(kindCronJob)
	}
	w := workload{kind: kindCronJob, meta: &cronJob.ObjectMeta, template: &cronJob.Spec.JobTemplate.Spec.Template}
	if w.isEmpty() {
		return o.absent(kindCronJob)
	}
	findings, err := o.checkSpec(w)
	if err != nil {
		return o.Failed(err)
	}
	runs := runsOf(cronJob, jobs)
	if old := o.oldRuns(cronJob, runs); len(findings) == 0 && len(old) > 0 {
		findings = append(findings, w.finding(conditions.Unfinished, reasonJobRunning,
			"job/"+slices.Min(old)+" may be of an older template and has not finished; delete it if it hangs"))
	}

	if isSet(cronJob.Spec.Suspend) { // no later run could clear a failure
		findings = append(findings, w.finding(conditions.Note, reasonSuspended, "suspended"))
	} else if job := lastFailure(cronJob, runs); job != nil {
		findings = append(findings, w.finding(conditions.Degraded, reasonJobFailed,
			"job/"+job.Name+" "+failure(endOf(job))+"; read the log of its pods. The next run that succeeds clears this"))
	}
	return o.report(findings...)
}

// runsOf picks the CronJob's Jobs, which include those started by hand with oc create job --from.
func runsOf(cronJob *batchv1.CronJob, jobs []batchv1.Job) []*batchv1.Job {
	isOwner := func(owner metav1.OwnerReference) bool {
		return owner.Kind == string(kindCronJob) && owner.Name == cronJob.Name
	}
	var runs []*batchv1.Job
	for i := range jobs {
		if job := &jobs[i]; job.Namespace == cronJob.Namespace && slices.ContainsFunc(job.OwnerReferences, isOwner) {
			runs = append(runs, job)
		}
	}
	return runs
}

// oldRuns names the running Jobs that are not proven to come from the present template.
func (o Operand) oldRuns(cronJob *batchv1.CronJob, runs []*batchv1.Job) []string {
	template := &cronJob.Spec.JobTemplate.Spec.Template
	wanted := o.imagesOf(&template.Spec)
	var old []string
	given := map[string]bool{}
	for _, job := range runs {
		given[job.Name] = true
		current := wanted.in(&job.Spec.Template.Spec) == identical && applied.Annotated(job.Spec.Template.Annotations, template.Annotations)
		if endOf(job).Type == "" && !current {
			old = append(old, job.Name)
		}
	}
	for _, active := range cronJob.Status.Active {
		if !given[active.Name] {
			old = append(old, active.Name)
		}
	}
	return old
}

// lastFailure returns the Job that finished last, if it failed.
func lastFailure(cronJob *batchv1.CronJob, runs []*batchv1.Job) *batchv1.Job {
	finished := filter(runs, func(job *batchv1.Job) bool { return endOf(job).Type != "" })
	if len(finished) == 0 {
		return nil
	}
	last := slices.MaxFunc(finished, func(a, b *batchv1.Job) int {
		return cmp.Or(endOf(a).LastTransitionTime.Compare(endOf(b).LastTransitionTime.Time),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	end := endOf(last)
	// The history limit may have removed a later Job that succeeded.
	if end.Type != batchv1.JobFailed || end.LastTransitionTime.Before(cronJob.Status.LastSuccessfulTime) {
		return nil
	}
	return last
}

// endOf returns the Job's Complete or Failed condition, or an empty one while it runs.
func endOf(job *batchv1.Job) batchv1.JobCondition {
	for _, c := range job.Status.Conditions {
		if (c.Type == batchv1.JobComplete || c.Type == batchv1.JobFailed) && c.Status == corev1.ConditionTrue {
			return c
		}
	}
	return batchv1.JobCondition{}
}

func failure(end batchv1.JobCondition) string {
	if end.Reason == "" && end.Message == "" {
		return "failed"
	}
	return "failed (" + strings.Trim(end.Reason+": "+end.Message, ": ") + ")"
}

func isSet(flag *bool) bool { return flag != nil && *flag }
