package versioning

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
)

const (
	reasonRollingOut       = "RollingOut"
	reasonPodsUnavailable  = "PodsUnavailable"
	reasonNoPods           = "NoPodsAvailable"
	reasonNoPodsWanted     = "NoPodsWanted"
	reasonDeadlineExceeded = "ProgressDeadlineExceeded"
	reasonScaledToZero     = "ScaledToZero"

	// usualShortageDelay outlasts a node's drain and reboot.
	usualShortageDelay = 30 * time.Minute
)

// rollout is what Deployments, DaemonSets and StatefulSets have in common.
type rollout struct {
	workload
	observed int64  // the generation that the counts describe
	revision string // that of the present template, if the status names it

	wanted, updated, available int
	old, surplus, terminating  int
	// usualShortage is how many pods may be missing without a fault if the operand has no Tolerance.
	usualShortage int

	// rolling is proof that a rollout is under way, and idle proof that none is.
	// Counts alone give neither: a new node or an eviction looks the same.
	rolling, idle bool
	// keepsPods is whether a rollout removes an available pod only once its successor is available.
	keepsPods bool
	overdue   bool
	// obstacle is what the workload says keeps it from finishing.
	obstacle string
}

func (r *rollout) isObserved() bool { return r.observed > 0 && r.observed >= r.meta.Generation }

func (r *rollout) counts() string {
	return fmt.Sprintf("%d of %d pods updated, %d available", r.updated, r.wanted, r.available)
}

func (r *rollout) lingering() bool { return r.surplus > 0 || r.terminating > 0 }

func (r *rollout) complete() bool {
	return !r.rolling && !r.lingering() && r.updated >= r.wanted && r.available >= r.wanted
}

// census sorts the pods given for a workload.
type census struct {
	all, old []*corev1.Pod
	// leftovers are the pods that are old or terminating.
	leftovers []*corev1.Pod
}

func (o Operand) takeCensus(r *rollout, given []corev1.Pod) census {
	all := r.ownPods(given)
	old := r.oldPods(all, o.imagesOf(&r.template.Spec))
	staysOld := filter(old, func(pod *corev1.Pod) bool { return !isTerminating(pod) })
	return census{all: all, old: old, leftovers: slices.Concat(filter(all, isTerminating), staysOld)}
}

func (o Operand) judgeRollout(r *rollout, given []corev1.Pod) conditions.Report {
	if r.isEmpty() {
		return o.absent(r.kind)
	}
	unapplied, err := o.checkSpec(r.workload)
	if err != nil {
		return o.Failed(err)
	}
	pods := o.takeCensus(r, given)
	stage := o.stageOf(r, pods)

	progress := unapplied
	if len(unapplied) == 0 {
		progress = r.progress(pods, stage)
	}
	overdue := r.overdue && r.isObserved() && stage == underWay
	findings := slices.Concat(progress, o.health(r, overdue))

	trouble := podTrouble(pods.all, r.subject())
	remarks := r.remarks(trouble, pods)
	for i := range findings {
		findings[i].Message += remarks
	}
	report := o.report(slices.Concat(trouble.findings, findings)...)
	report.Delays.Recovery = trouble.recovery(o.Delays.Recovery)
	// Any other counts describe an earlier rollout, and a low figure from it would hide this one's progress.
	if len(unapplied) == 0 && r.isObserved() && len(progress) > 0 {
		report = withRemaining(report, r.remaining(), r.templateName)
	}
	return report
}

// stage is how far a rollout has come.
type stage int

const (
	// underWay is proven to be rolling out.
	underWay stage = iota
	// atRest shows no rollout, though pods may be missing or on their way out.
	atRest
	// tolerated is over but for what Tolerance allows.
	tolerated
)

func (o Operand) stageOf(r *rollout, pods census) stage {
	switch {
	case o.tolerates(r, pods):
		return tolerated
	case r.rolling && !o.onlyStragglers(r, pods), r.isFirst(pods):
		return underWay
	}
	return atRest
}

// progress returns what holds the version of a workload whose spec is as wanted.
func (r *rollout) progress(pods census, stage stage) []conditions.Finding {
	holds := func(effect conditions.Effect, reason, message string) []conditions.Finding {
		return []conditions.Finding{r.finding(effect, reason, message)}
	}
	switch {
	case r.observed <= 0: // it is new, so its first rollout is to come
		return holds(conditions.Progressing, reasonRollingOut, "its controller has not seen it yet")
	case !r.isObserved(): // scaling raises the generation too, so this proves no rollout
		return holds(conditions.Unfinished, reasonRollingOut, "its controller has not seen the change yet")
	case stage == tolerated:
		return nil
	case stage == underWay:
		return holds(conditions.Progressing, reasonRollingOut, r.counts())
	case r.lingering() || r.complete() && len(pods.leftovers) > 0:
		return holds(conditions.Unfinished, reasonRollingOut, "waiting for old pods to go")
	case !r.complete():
		return holds(conditions.Unfinished, reasonPodsUnavailable, r.counts())
	}
	return nil
}

// health returns the faults that the workload's counts show.
func (o Operand) health(r *rollout, overdue bool) []conditions.Finding {
	var findings []conditions.Finding
	if overdue {
		findings = append(findings, r.finding(conditions.Degraded, reasonDeadlineExceeded, "its rollout has stopped making progress ("+reasonDeadlineExceeded+")"))
	}
	uncounted := r.kind == kindDaemonSet && r.observed <= 0 // its controller has yet to say how many pods it wants
	switch {
	case r.wanted <= 0 && !uncounted:
		return append(findings, o.wantsNoPods(r)...)
	case r.available <= 0:
		outage := r.finding(conditions.Unavailable, reasonNoPods, "no pod is available")
		outage.NormalInRollout = !overdue && !r.keepsPods && (!r.isObserved() || r.rolling || !r.idle)
		if r.mayBeFirst() {
			outage = o.whileStarting(outage)
		}
		return append(findings, outage)
	case r.wanted-r.available > o.allowedShortage(r):
		shortage := r.finding(conditions.Degraded, reasonPodsUnavailable, fmt.Sprintf("only %d of %d pods are available", r.available, r.wanted))
		shortage.Delay = cmp.Or(o.ShortageDelay, max(usualShortageDelay, o.Delays.Degraded))
		shortage.NormalInRollout = true
		return append(findings, shortage)
	}
	return findings
}

// wantsNoPods judges zero replicas, and a DaemonSet that matches no node.
func (o Operand) wantsNoPods(r *rollout) []conditions.Finding {
	switch {
	case o.NeedsPods && r.kind == kindDaemonSet:
		return []conditions.Finding{r.finding(conditions.Unavailable, reasonNoPodsWanted, "it has no node to run on; check its node selector and tolerations")}
	case o.NeedsPods:
		return []conditions.Finding{r.finding(conditions.Unavailable, reasonNoPodsWanted, "it is scaled to zero; give it at least one replica")}
	case r.kind == kindDaemonSet:
		return nil
	}
	return []conditions.Finding{r.finding(conditions.Note, reasonScaledToZero, "scaled to zero")}
}
