package versioning

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/status"
)

// Applied returns the operand with proof that its workload was applied for this release. A new operator
// first sees the last release's workload, which looks healthy and may even have the same image.
//
// Pass what your apply returned: the workload as the server stored it, and the error. The workload that you
// then report on may be that result, or come from a cache.
//
//   - A workload that is older than the result, or has another UID, holds the version.
//   - An error holds the version, and is Degraded with [ReasonApplyFailed] if it lasts. The workload is still
//     judged, so its outage shows and ends. If it is nil or was never stored, the report has the error instead of an outage.
//   - A result that is nil or was never stored means "not applied yet". That holds the version, and is
//     Degraded after 30 minutes. So to use a test of your own, pass nil until the workload passes it.
func (o Operand) Applied(result metav1.Object, err error) Operand {
	o.apply = &applyResult{err: err}
	if err == nil && isStored(result) {
		o.apply = &applyResult{succeeded: true, generation: result.GetGeneration(), uid: result.GetUID()}
	}
	return o
}

// applyResult is what became of an apply.
type applyResult struct {
	succeeded  bool
	generation int64
	uid        types.UID
	err        error
}

// isStored reports whether an object comes from the server. A fake client gives it only a resourceVersion.
func isStored(object metav1.Object) bool {
	value := reflect.ValueOf(object)
	isTypedNil := value.Kind() == reflect.Pointer && value.IsNil()
	if object == nil || isTypedNil {
		return false
	}
	return object.GetGeneration() > 0 || object.GetResourceVersion() != ""
}

func (o Operand) hasProof() bool { return o.apply != nil || o.Generation > 0 || len(o.Annotations) > 0 }

// awaitsApply reports whether the caller has given no proof, or has said that the apply is still to succeed.
func (o Operand) awaitsApply() bool {
	if o.apply != nil {
		return !o.apply.succeeded
	}
	return !o.hasProof()
}

func (o Operand) applyFailed() bool { return o.apply != nil && o.apply.err != nil }

// role is the operand's, once it is applied. No release waits for the pods of an Optional or Informational
// workload. But one that is never applied would stay on the old release unnoticed.
func (o Operand) role() conditions.Role {
	holdsNothing := o.Role == conditions.Optional || o.Role == conditions.Informational
	if holdsNothing && o.awaitsApply() {
		return conditions.Supporting
	}
	return o.Role
}

// applyError words the error of a failed apply.
func (o Operand) applyError() error { return fmt.Errorf(status.ApplyFailedPrefix+"%w", o.apply.err) }

// applyFailure returns the findings of a failed apply, if there is one.
func (o Operand) applyFailure() []conditions.Finding {
	if !o.applyFailed() {
		return nil
	}
	message := o.applyError().Error()
	return []conditions.Finding{
		{Effect: conditions.Unfinished, Reason: ReasonApplyFailed, Message: message},
		{Effect: conditions.Degraded, Reason: ReasonApplyFailed, Message: message},
	}
}

// isMissing reports whether there is no workload to judge. A Get leaves its object empty after a NotFound,
// and no stored workload lacks containers. A Create that fails leaves its object as it was sent.
func (o Operand) isMissing(meta *metav1.ObjectMeta, template *corev1.PodTemplateSpec) bool {
	neverCreated := o.applyFailed() && !isStored(meta)
	return neverCreated || len(template.Spec.Containers) == 0
}

// checkSpec returns what holds the version if the workload is not the one that this release wants, as the last
// release's is, however healthy. The error is for a mistake in the operand, such as a wrong container name.
// rollingOut is whether the workload is proven to be in a rollout.
func (o Operand) checkSpec(w workload, rollingOut bool) (applied bool, holds []conditions.Finding, err error) {
	if err := o.validate(); err != nil {
		return false, nil, err
	}
	hold := func(effect conditions.Effect, message string) []conditions.Finding {
		return []conditions.Finding{w.finding(effect, ReasonNotApplied, message)}
	}
	wanted := o.images()
	annotation, stale := o.lackingAnnotation(w), o.staleness(w.meta)
	proven := annotation == "" && stale == ""
	asWanted := annotation == "" && wanted.in(&w.template.Spec) == identical
	// Until it is applied, the old release's workload may simply have other containers.
	if err := wanted.checkContainers(&w.template.Spec); err != nil && proven && o.WaitsFor == "" {
		return false, nil, fmt.Errorf("%s %w", w.subject(), err)
	}

	switch {
	case w.meta.DeletionTimestamp != nil:
		return false, beingDeleted(w), nil
	case o.applyFailed(): // the report gets findings for that
		return false, nil, nil
	case asWanted && proven:
		return true, nil, nil
	case o.WaitsFor != "" && asWanted && rollingOut && o.awaitsApply():
		// It has had its turn, in an earlier reconcile or process. The rollout holds the version by itself.
		return true, nil, nil
	case o.WaitsFor != "":
		return false, []conditions.Finding{o.waiting()}, nil
	case annotation != "":
		return false, hold(conditions.Progressing, "not updated for this release yet: it lacks the annotation "+annotation), nil
	case !asWanted:
		return false, hold(conditions.Progressing, "its template "+wanted.difference(&w.template.Spec)), nil
	}
	return false, hold(conditions.Unfinished, stale), nil // neither a restart nor scaling is a rollout
}

func beingDeleted(w workload) []conditions.Finding {
	message := "it is being deleted"
	if len(w.meta.Finalizers) > 0 {
		message += ", and waits for the finalizers " + strings.Join(slices.Sorted(slices.Values(w.meta.Finalizers)), ", ")
	}
	fault := w.finding(conditions.Degraded, ReasonWorkloadDeleted, message)
	fault.NormalInRollout = true // an upgrade may delete a workload to create it anew
	return []conditions.Finding{w.finding(conditions.Unfinished, ReasonWorkloadDeleted, message), fault}
}

const notAppliedYet = "the operator has not applied it yet"

// staleness says why the workload is not known to be the one that was applied. It is empty if it is.
func (o Operand) staleness(meta *metav1.ObjectMeta) string {
	var result applyResult
	if o.apply != nil {
		result = *o.apply
	}
	switch {
	case o.awaitsApply():
		return notAppliedYet
	case result.uid != "" && result.uid != meta.UID:
		return "it is not the object that was applied, which has another UID"
	case meta.Generation < max(result.generation, o.Generation):
		return "its latest change has not been seen yet"
	}
	return ""
}

// lackingAnnotation returns "" if the workload has all of the operand's annotations, or its template has.
func (o Operand) lackingAnnotation(w workload) string {
	if firstLacking(w.template.Annotations, o.Annotations) == "" {
		return ""
	}
	return firstLacking(w.meta.Annotations, o.Annotations)
}

// firstLacking returns the first wanted annotation that is missing or differs, as "key=value", or "".
func firstLacking(have, wanted map[string]string) string {
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		value, isSet := have[key]
		if !isSet || value != wanted[key] {
			return key + "=" + wanted[key]
		}
	}
	return ""
}
