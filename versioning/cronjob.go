package versioning

import (
	"cmp"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
)

// CronJob reports on work that runs on a schedule, such as a pruner. Pass its Jobs, or all those of
// the namespace. Without them it goes by the CronJob's own status, and any run may be an old one.
//
// The version does not wait for a run, which may be a day away. It is proven once the CronJob has the wanted template and no
// Job of an older one is still running. Such a Job is Degraded after 12 hours, but stalls an upgrade after the Stall delay.
//
// Unless it is suspended, it is also Degraded in these cases:
//
//   - The last run has failed. That lasts until a run succeeds or the failed Job is deleted.
//   - It has no Job to show, or keeps no failed ones, and has not succeeded since its last schedule.
//     That lasts until a run succeeds.
//   - A run has had no ready pod for 30 minutes, or for ShortageDelay if that is longer. A suspended
//     run counts under Forbid, where it keeps all others from starting.
//   - Under Replace, where a run that hangs never fails, it has been active for 12 hours without a success.
//
// The schedule is not read, so a run whose Job is never created does not show.
//
// Tolerance, NeedsPods and the Recovery delay are not used: a run that succeeds ends a fault at once.
func (o Operand) CronJob(cronJob *batchv1.CronJob, jobs ...batchv1.Job) conditions.Report {
	const kind = "CronJob"
	if cronJob == nil || o.isMissing(&cronJob.ObjectMeta, &cronJob.Spec.JobTemplate.Spec.Template) {
		return o.absentJob(kind)
	}
	w := workload{kind: kind, meta: &cronJob.ObjectMeta, template: &cronJob.Spec.JobTemplate.Spec.Template}
	applied, findings, err := o.checkSpec(w, false)
	if err != nil {
		return o.Failed(err)
	}
	runs := jobsOf(w, jobs)
	if old := o.oldJobs(cronJob, runs); applied && len(old) > 0 {
		hold := w.finding(conditions.Unfinished, ReasonJobRunning, "job/"+slices.Min(old)+" may be of an older template and has not finished")
		hold.Remedy = "delete it if it hangs"
		hangs := w.finding(conditions.Degraded, ReasonWorkloadStuck, hold.Message)
		hangs.Delay, hangs.Remedy = o.longestRun(), hold.Remedy
		findings = append(findings, hold, hangs)
	}
	if isSet(cronJob.Spec.Suspend) { // no later run could clear a failure
		return o.report(append(findings, w.finding(conditions.Note, ReasonSuspended, "suspended"))...)
	}

	if message := lastFailure(cronJob, runs); message != "" {
		findings = append(findings, w.finding(conditions.Degraded, ReasonJobFailed, message+". The next run that succeeds clears this"))
	}
	if idle := idleRun(cronJob, runs); idle != nil {
		fault := w.finding(conditions.Degraded, ReasonJobNotStarted, "job/"+idle.Name+" does not run: "+whyUnfinished(idle))
		fault.Delay = o.patience()
		findings = append(findings, fault)
	}
	if mayFollowVanishedFailure(cronJob, runs) {
		findings = append(findings, conditions.Finding{Effect: conditions.Recovering, Reason: ReasonJobFailed, Delay: o.longestRun()})
	}
	if cronJob.Spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent && len(cronJob.Status.Active) > 0 {
		hangs := w.finding(conditions.Degraded, ReasonWorkloadStuck, "no run succeeds before the next one replaces it; read the log of its pods")
		hangs.Delay, hangs.Timing, hangs.Since = o.longestRun(), conditions.TimingSeparate, cmp.Or(cronJob.Status.LastSuccessfulTime, &metav1.Time{}).Time
		findings = append(findings, hangs)
	}
	report := o.report(findings...)
	// Every run begins without a running pod. If one begins each minute and takes 40 seconds to start, any
	// Recovery would join those into one fault that never ends.
	report.Delays.Recovery = conditions.NoDelay
	return report
}

// longestRun is how long a Job that works may take.
func (o Operand) longestRun() time.Duration { return max(12*time.Hour, o.patience(), o.Delays.Stall) }

// jobsOf picks the CronJob's Jobs, which include those started by hand with kubectl create job --from.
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
		current := wanted.in(&job.Spec.Template.Spec) == identical && firstLacking(job.Spec.Template.Annotations, template.Annotations) == ""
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

// idleRun returns the newest run without a running pod, unless another works or has succeeded since it began. Under
// Forbid such a run keeps every later one from starting, and never fails (pkg/controller/cronjob/cronjob_controllerv2.go).
func idleRun(cronJob *batchv1.CronJob, runs []*batchv1.Job) *batchv1.Job {
	active := without(runs, func(job *batchv1.Job) bool {
		_, failed := failure(job)
		waitsAside := isSet(job.Spec.Suspend) && cronJob.Spec.ConcurrencyPolicy != batchv1.ForbidConcurrent
		return failed || hasSucceeded(job) || waitsAside
	})
	if len(active) == 0 || slices.ContainsFunc(active, isWorking) {
		return nil
	}
	newest := slices.MaxFunc(active, byAge)
	if newest.CreationTimestamp.Before(cronJob.Status.LastSuccessfulTime) {
		return nil
	}
	return newest
}

func byAge(a, b *batchv1.Job) int {
	return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
}

// lastFailure says how the run that ended last has failed, or returns "" if it has not.
func lastFailure(cronJob *batchv1.CronJob, runs []*batchv1.Job) string {
	status := &cronJob.Status
	if ended := filter(runs, func(job *batchv1.Job) bool { return endOf(job).Type != "" }); len(ended) > 0 {
		last := slices.MaxFunc(ended, func(a, b *batchv1.Job) int {
			return cmp.Or(endOf(a).LastTransitionTime.Compare(endOf(b).LastTransitionTime.Time), byAge(a, b))
		})
		// The history limit may have removed a later Job that succeeded: failed and successful
		// Jobs each have their own (pkg/controller/cronjob/cronjob_controllerv2.go).
		if end, failed := failure(last); failed && !end.LastTransitionTime.Before(status.LastSuccessfulTime) {
			return "job/" + last.Name + " " + failureMessage(end) + "; read the log of its pods"
		}
	}
	// The controller notes a success as it takes the Job off the active list (pkg/controller/cronjob/cronjob_controllerv2.go).
	succeeded := status.LastSuccessfulTime != nil && !status.LastSuccessfulTime.Before(status.LastScheduleTime)
	lastRunEnded := status.LastScheduleTime != nil && len(status.Active) == 0
	if failedJobsVanish(cronJob, runs) && lastRunEnded && !succeeded {
		return "its last run did not succeed, and its Job was not found; keep failed Jobs to read their logs"
	}
	return ""
}

// endOf returns the condition that decided the Job, or an empty one.
func endOf(job *batchv1.Job) batchv1.JobCondition {
	if end, failed := failure(job); failed {
		return end
	}
	return finishedCondition(job)
}

// failedJobsVanish reports whether a failed Job would not be among the runs: there are none, or Kubernetes deletes
// failed ones. Otherwise one that is gone was deleted by an admin who has dealt with it.
func failedJobsVanish(cronJob *batchv1.CronJob, runs []*batchv1.Job) bool {
	return len(runs) == 0 || countOr(cronJob.Spec.FailedJobsHistoryLimit, 1) == 0 || cronJob.Spec.JobTemplate.Spec.TTLSecondsAfterFinished != nil
}

// mayFollowVanishedFailure reports whether a run is under way that hides how the last one ended. A failure must then
// stay until this run is over. If the last success was within a minute of its start, no run has failed in between.
func mayFollowVanishedFailure(cronJob *batchv1.CronJob, runs []*batchv1.Job) bool {
	status := &cronJob.Status
	if !failedJobsVanish(cronJob, runs) || len(status.Active) == 0 || status.LastScheduleTime == nil {
		return false
	}
	return status.LastSuccessfulTime == nil || status.LastScheduleTime.Sub(status.LastSuccessfulTime.Time) > time.Minute
}
