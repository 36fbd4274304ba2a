package update

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/steadystate/steadystate/conditions"
)

// Fields points at the parts of a custom resource's status that [Resource] keeps.
// Only Conditions is required.
type Fields struct {
	Conditions *[]metav1.Condition
	// Timers is for a resource with a field in which an earlier release kept its timers. It is read, and emptied.
	Timers *[]metav1.Condition
	// ObservedGeneration is status.observedGeneration, which Flux and Helm read.
	ObservedGeneration *int64
	// Version gets the policy's Release once that runs.
	Version *string
}

// Resource evaluates the reports for a custom resource, and stores its status if that has changed.
// With controller-runtime it is all of a reconciler's status code:
//
//	result, err := update.Resource(ctx, r.APIReader.Get, r.Status().Update, app, func(a *App) update.Fields {
//		return update.Fields{Conditions: &a.Status.Conditions, Timers: &a.Status.Timers}
//	}, conditions.Policy{Ready: true}, reports...)
//	return ctrl.Result{RequeueAfter: result.RequeueAfter}, err
//
// obj is the object that the reports were computed from, as it was read, and may be from a cache.
// Resource starts from it, and calls get only after a write has failed, as on a conflict. So get must
// ask the server. Afterwards obj is the object as stored. Policy.Deleting
// is set for you, and the conditions of other controllers are kept.
//
// fields runs on a copy of the object before each attempt. Set the rest of your status in it, such
// as a URL: a change that is made to obj before the call looks as if it were stored already.
//
// A change of only messages or of a timer's details, such as "2 of 3 pods" after "1 of 3", waits until
// 10 seconds after the last write. RequeueAfter ends when it is due. Any other change is stored at once.
//
// If a cached obj is behind and needs no change, nothing is written, and the cache's next event must
// bring another reconcile. So do not filter out status events, as GenerationChangedPredicate does.
//
// In the result, Changed says that the status was written, and Changes what in it is worth an event.
// The result is zero with an error. It is also zero, without one, if obj was deleted or replaced,
// or if the stored status is about a later generation: nothing is left to say of obj then.
// Failures are retried and named as for [Status].
func Resource[T, O Object, G, U any](
	ctx context.Context,
	get func(context.Context, types.NamespacedName, O, ...G) error,
	updateStatus func(context.Context, O, ...U) error,
	obj T, fields func(T) Fields, policy conditions.Policy, reports ...conditions.Report,
) (conditions.ResourceResult, error) {
	if get == nil || updateStatus == nil || fields == nil || isNil(obj) {
		return conditions.ResourceResult{}, errors.New("storing a resource's status needs get, updateStatus, an object and fields")
	}
	if _, fits := any(obj).(O); !fits || reflect.TypeOf(obj).Kind() != reflect.Pointer {
		return conditions.ResourceResult{}, fmt.Errorf("a %T is not a pointer that get and updateStatus take", obj)
	}
	if obj.GetResourceVersion() == "" {
		return conditions.ResourceResult{}, fmt.Errorf("%q has no resourceVersion; pass it as it was read", obj.GetName())
	}

	var result conditions.ResourceResult
	stored, err := Status(ctx, startingFrom(obj, get, updateStatus), obj.GetName(), func(current T) error {
		next, err := evaluateInto(current, obj.GetGeneration(), fields, policy, reports)
		if !next.Changed {
			next.Changes = result.Changes // the attempt before may have stored these, and lost its reply
		}
		result = next
		return err
	}, SameUID(obj))
	switch {
	case errors.Is(err, ErrGone), errors.Is(err, errSuperseded):
		return conditions.ResourceResult{}, nil
	case err != nil:
		return conditions.ResourceResult{}, err
	}

	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(stored.Object).Elem())
	if field := fields(clone(obj)).dropped(result); field != "" {
		return conditions.ResourceResult{}, fmt.Errorf("%w: the server dropped the %s of %q; add that status field to its CRD", ErrInvalid, field, obj.GetName())
	}
	result.Changed = stored.Written
	if !stored.Written {
		result.Changes = nil
	}
	return result, nil
}

// startingFrom returns a client whose first read is the object at hand, and costs no request.
func startingFrom[T, O Object, G, U any](
	seen T, get func(context.Context, types.NamespacedName, O, ...G) error, updateStatus func(context.Context, O, ...U) error,
) Client[T] {
	unread, key := true, types.NamespacedName{Namespace: seen.GetNamespace(), Name: seen.GetName()}
	seen = clone(seen) // the caller has its own back as soon as the context ends
	return Funcs[T]{
		GetFunc: func(ctx context.Context, _ string) (T, error) {
			if unread {
				unread = false
				return seen, nil
			}
			live := reflect.New(reflect.TypeOf(seen).Elem()).Interface()
			return live.(T), get(ctx, key, live.(O))
		},
		UpdateStatusFunc: func(ctx context.Context, obj T) (T, error) { return obj, updateStatus(ctx, any(obj).(O)) },
	}
}

// errSuperseded says that the reports are older than the stored status.
var errSuperseded = errors.New("the status is about a later generation")

// evaluateInto gives obj the status that follows from reports on that generation, unless the change
// can wait. The result describes obj as it then is.
func evaluateInto[T Object](obj T, generation int64, fields func(T) Fields, policy conditions.Policy, reports []conditions.Report) (conditions.ResourceResult, error) {
	before := clone(obj)
	f := fields(obj)
	if f.Conditions == nil {
		return conditions.ResourceResult{}, errors.New("update.Fields has no Conditions")
	}
	previous := f.status()
	// The object's own generation is compared too: a status that was restored from a backup can be ahead of it.
	if available := meta.FindStatusCondition(previous.Conditions, "Available"); available != nil &&
		min(available.ObservedGeneration, obj.GetGeneration()) > generation {
		return conditions.ResourceResult{}, errSuperseded
	}

	now := time.Now()
	policy.Deleting = policy.Deleting || obj.GetDeletionTimestamp() != nil
	result, err := policy.EvaluateResource(previous, generation, now, reports...)
	if err != nil {
		return result, err
	}
	assign(f.ObservedGeneration, result.ObservedGeneration)
	assign(f.Version, result.Status.Version)
	restSame, err := sameStatus(before, obj)
	if err != nil {
		return result, err
	}

	result.Changed = result.Changed || !restSame
	assign(f.Conditions, result.Status.Conditions)
	assign(f.Timers, nil)
	return result, nil
}

func (f Fields) status() conditions.ResourceStatus {
	return conditions.ResourceStatus{Conditions: valueOf(f.Conditions), Timers: valueOf(f.Timers), Version: valueOf(f.Version)}
}

// dropped names a field that has come back empty. The server prunes what a CRD's schema lacks, and
// calls that a success. Without its timers an outage would never show, since its delay would always have just begun.
func (f Fields) dropped(sent conditions.ResourceResult) string {
	switch {
	case len(valueOf(f.Conditions)) == 0:
		return "Conditions"
	case f.ObservedGeneration != nil && *f.ObservedGeneration == 0 && sent.ObservedGeneration > 0:
		return "ObservedGeneration"
	case f.Version != nil && *f.Version == "" && sent.Status.Version != "":
		return "Version"
	}
	return ""
}

func valueOf[V any](field *V) (value V) {
	if field != nil {
		value = *field
	}
	return value
}

func assign[V any](field *V, value V) {
	if field != nil {
		*field = value
	}
}
