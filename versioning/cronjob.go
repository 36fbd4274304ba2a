package versioning

import (
	"cmp"
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/applied"
)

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
	const kind = "CronJob"
	if cronJob == nil || isEmpty(&cronJob.Spec.JobTemplate.Spec.Template) {
		return o.absentJob(kind)
	}
	w := workload{kind: kind, meta: &cronJob.ObjectMeta, template: &cronJob.Spec.JobTemplate.Spec.Template}
	findings, err := o.checkSpec(w)
	if err != nil {
		return o.Failed(err)
	}
	runs := jobsOf(w, jobs)
	if old := o.oldJobs(cronJob, runs); len(findings) == 0 && len(old) > 0 {
		findings = append(findings, w.finding(conditions.Unfinished, ReasonJobRunning,
			"job/"+slices.Min(old)+" may be of an older template and has not finished; delete it if it hangs"))
	}

	if isSet(cronJob.Spec.Suspend) { // no later run could clear a failure
		findings = append(findings, w.finding(conditions.Note, ReasonSuspended, "suspended"))
	} else if job := lastFailure(cronJob, runs); job != nil {
		findings = append(findings, w.finding(conditions.Degraded, ReasonJobFailed,
			"job/"+job.Name+" "+failureMessage(finishedCondition(job))+"; read the log of its pods. The next run that succeeds clears this"))
	}
	return o.report(findings...)
}

// jobsOf picks the CronJob's Jobs, which include those started by hand with oc create job --from.
func jobsOf(cronJob workload, jobs []batchv1.Job) []*batchv1.Job {
	isOwner := func(owner metav1.OwnerReference) bool { return cronJob.isOwner(&owner) }
	var runs []*batchv1.Job
	for i := range jobs {
		if job := &jobs[i]; job.Namespace == cronJob.meta.Namespace && slices.ContainsFunc(job.OwnerReferences, isOwner) {
			runs = append(runs, job)
		}
	}
	return runs
}

// oldJobs names the running Jobs that are not proven to come from the present template.
// One that status.active lists, and that was not given, is among them.
func (o Operand) oldJobs(cronJob *batchv1.CronJob, runs []*batchv1.Job) []string {
	template := &cronJob.Spec.JobTemplate.Spec.Template
	wanted := o.imagesOf(&template.Spec)
	var old []string
	given := map[string]bool{}
	for _, job := range runs {
		given[job.Name] = true
		current := wanted.in(&job.Spec.Template.Spec) == identical && applied.Annotated(job.Spec.Template.Annotations, template.Annotations)
		if finishedCondition(job).Type == "" && !current {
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
	finished := filter(runs, func(job *batchv1.Job) bool { return finishedCondition(job).Type != "" })
	if len(finished) == 0 {
		return nil
	}
	last := slices.MaxFunc(finished, func(a, b *batchv1.Job) int {
		return cmp.Or(finishedCondition(a).LastTransitionTime.Compare(finishedCondition(b).LastTransitionTime.Time),
			a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	end := finishedCondition(last)
	// The history limit may have removed a later Job that succeeded: failed and successful
	// Jobs each have their own (pkg/controller/cronjob/cronjob_controllerv2.go).
	if end.Type != batchv1.JobFailed || end.LastTransitionTime.Before(cronJob.Status.LastSuccessfulTime) {
		return nil
	}
	return last
}
