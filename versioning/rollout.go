package versioning

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/applied"
)

const (
	reasonNotApplied       = "NotApplied"
	reasonRollingOut       = "RollingOut"
	reasonPodsUnavailable  = "PodsUnavailable"
	reasonNoPods           = "NoPodsAvailable"
	reasonAbsent           = "WorkloadAbsent"
	reasonDeadlineExceeded = "ProgressDeadlineExceeded"
	reasonScaledToZero     = "ScaledToZero"

	// shortDelay outlasts a node's drain and reboot.
	shortDelay = 30 * time.Minute
)

// rollout is what the three kinds of workload have in common.
type rollout struct {
	kind     string
	meta     *metav1.ObjectMeta
	selector *metav1.LabelSelector
	template *corev1.PodTemplateSpec
	observed int64 // the generation that the counts describe

	wanted, updated, available int32
	// tolerated is how many pods may be missing for any time without a fault.
	tolerated int32
	// lingering is whether surplus or terminating pods remain.
	lingering bool

	// rolling is proof that a rollout is under way, and idle proof that none is.
	// Counts alone give neither: a new node or an eviction looks the same.
	rolling, idle bool
	overdue       bool
	// obstacle is what the workload says keeps it from finishing.
	obstacle string
}

func (r *rollout) subject() string { return strings.ToLower(r.kind) + "/" + r.meta.Name }

func (r *rollout) counts() string {
	return fmt.Sprintf("%d of %d pods updated, %d available", r.updated, r.wanted, r.available)
}

func (r *rollout) complete() bool {
	return !r.rolling && !r.lingering && r.updated >= r.wanted && r.available >= r.wanted
}

// absent reports a workload that does not exist. That is normal only until the operator has
// created it, and is no proof of a change.
func (o Operand) absent(kind string) conditions.Report {
	return o.finish(o.newReport(), []conditions.Finding{{
		Effect: conditions.Unavailable, Reason: reasonAbsent, Message: "its " + kind + " does not exist", NormalInRollout: true,
	}})
}

func (o Operand) judgeRollout(r *rollout, allPods []corev1.Pod) conditions.Report {
	if len(r.template.Spec.Containers) == 0 { // no stored workload lacks them: a Get left it empty after a NotFound
		return o.absent(r.kind)
	}
	report := o.newReport()
	if report.Err != nil {
		return report
	}
	isApplied := r.meta.Generation >= o.Generation &&
		(applied.Annotated(r.meta.Annotations, o.Annotations) || applied.Annotated(r.template.Annotations, o.Annotations))
	hasImage, err := o.runsImage(&r.template.Spec)
	if err != nil && isApplied { // before that, the old release may simply have had other names
		report.Err = fmt.Errorf("%s %w", r.subject(), err)
		return report
	}
	isObserved := r.observed > 0 && r.observed >= r.meta.Generation

	pods := r.ownPods(allPods)
	findings, causes := podTrouble(pods, r.subject())
	if r.obstacle != "" && isObserved {
		causes = append(causes, r.obstacle)
	}
	add := func(effect conditions.Effect, reason, message string) *conditions.Finding {
		findings = append(findings, conditions.Finding{Effect: effect, Subject: r.subject(), Reason: reason, Message: withCauses(message, causes)})
		return &findings[len(findings)-1]
	}

	switch {
	case !isApplied:
		add(conditions.Progressing, reasonNotApplied, "not updated for this release yet")
	case !hasImage:
		add(conditions.Progressing, reasonNotApplied, "its template does not have the wanted image yet")
	case !isObserved:
		add(conditions.Progressing, reasonRollingOut, "its controller has not seen the change yet")
	case r.rolling:
		add(conditions.Progressing, reasonRollingOut, r.counts())
	case r.lingering || r.complete() && o.anyOld(pods):
		add(conditions.Unfinished, reasonRollingOut, "waiting for old pods to go")
	case !r.complete():
		add(conditions.Unfinished, reasonPodsUnavailable, r.counts())
	}

	overdue := r.overdue && isObserved
	if overdue {
		add(conditions.Degraded, reasonDeadlineExceeded, "its rollout has stopped making progress ("+reasonDeadlineExceeded+")")
	}
	switch {
	case r.wanted > 0 && r.available <= 0:
		add(conditions.Unavailable, reasonNoPods, "no pod is available").NormalInRollout = !overdue && (!isObserved || r.rolling || !r.idle)
	case r.wanted-r.available > r.tolerated:
		f := add(conditions.Degraded, reasonPodsUnavailable, fmt.Sprintf("only %d of %d pods are available", r.available, r.wanted))
		f.Delay, f.NormalInRollout = max(shortDelay, o.Delays.Degraded), true
	case r.wanted <= 0 && r.kind != kindDaemonSet:
		add(conditions.Note, reasonScaledToZero, "scaled to zero")
	}
	return o.finish(report, findings)
}

func withCauses(message string, causes []string) string {
	if len(causes) == 0 {
		return message
	}
	return message + " (" + strings.Join(causes, "; ") + ")"
}
