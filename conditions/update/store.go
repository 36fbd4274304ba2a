package update

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/status"
)

// This file stores the outcome of one reconcile.

// verdict is what a reconcile has found.
type verdict struct {
	reports []conditions.Report
	// falseStart is whether the conditions stay as they are.
	falseStart bool
	// started is the policy's.
	started time.Time
}

// revision is what one attempt has made of the live object.
type revision struct {
	changes      []conditions.Change
	requeueAfter time.Duration
	// mistake is one in the program. The conditions then stay, but the caller's own changes are stored all the same.
	mistake error
}

// stored is the outcome of all attempts. Its Object is nil if that is gone, or the write has failed.
type stored[T Object] struct {
	Result[T]
	replaced     string
	requeueAfter time.Duration
}

// store begins with start, which costs no request, or else with a read.
func (r *Reconcile[T]) store(ctx context.Context, start Object, v verdict) (stored[T], error) {
	ctx, release := withoutDeadline(ctx)
	defer release()

	var last revision
	var changes []conditions.Change
	var sent T
	result, err := Status(ctx, r.client(start), r.began.GetName(), func(live T) (err error) {
		if live.GetUID() != r.began.GetUID() {
			return ErrGone
		}
		last, err = r.revise(live, v, start != Object(r.began))
		if len(last.changes) > 0 { // otherwise the attempt before may have stored its own, and lost the reply
			changes = last.changes
		}
		sent = live
		return err
	})
	switch {
	case errors.Is(err, ErrGone):
		return stored[T]{}, nil
	case err != nil:
		return stored[T]{}, err
	}

	overwrite(r.obj, clone(result.Object))
	if result.Written && len(changes) > 0 && r.resource.OnChange != nil {
		r.resource.OnChange(clone(result.Object), changes)
	}
	return stored[T]{result, sent.GetResourceVersion(), last.requeueAfter}, errors.Join(last.mistake, checkNothingDropped(sent, result.Object))
}

// withoutDeadline returns a context that ends only if its parent is cancelled. A reconcile that has run
// out of time has the more to tell.
func withoutDeadline(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() {
		if errors.Is(parent.Err(), context.Canceled) {
			cancel()
		}
	})
	return ctx, func() {
		stop()
		cancel()
	}
}

func (r *Reconcile[T]) client(start Object) Client[T] {
	first, atHand := start.(T)
	return Funcs[T]{
		GetFunc: func(ctx context.Context, _ string) (T, error) {
			if atHand {
				atHand = false
				return clone(first), nil
			}
			live := blank[T]()
			return live, r.resource.get(ctx, idOf(r.began).NamespacedName, live)
		},
		UpdateStatusFunc: func(ctx context.Context, obj T) (T, error) { return obj, r.resource.updateStatus(ctx, obj) },
	}
}

// revise gives the live object the caller's changes, and then the conditions that follow from the verdict.
func (r *Reconcile[T]) revise(live T, v verdict, mayBeBehind bool) (revision, error) {
	// If the reconcile has read its object again, and that has changed since, nobody knows what it started from.
	base := r.began
	if live.GetResourceVersion() == r.obj.GetResourceVersion() {
		base = clone(live)
	}
	baseKnown := base.GetResourceVersion() == r.obj.GetResourceVersion()

	fields := r.resource.fields
	if fields(clone(live)).Conditions == nil {
		return revision{}, errors.New("update.Fields has no Conditions")
	}
	was, wasKept := withoutKept(base, fields)
	mine, myKept := withoutKept(r.obj, fields)
	// A value that the reconcile has left as it found it may be one that it wants back, if the cache lacked its own last change.
	theirs, _ := withoutKept(live, fields)
	current, _ := sameStatus(was, theirs)
	behind := mayBeBehind && !current
	merged, err := mergeInto(live, was, mine)
	if err != nil {
		return revision{}, err
	}

	byHand := slices.IndexFunc(myKept, func(c metav1.Condition) bool { return !slices.Contains(wasKept, c) })
	var rev revision
	switch {
	case baseKnown && byHand >= 0:
		rev.mistake = fmt.Errorf("the condition %s is kept by update.Resource: report a finding rather than set it", myKept[byHand].Type)
	case v.falseStart, r.isSuperseded(live):
		rev.requeueAfter = repeatAfter
	default:
		rev = r.evaluateInto(live, v)
	}
	if !merged || !baseKnown || behind {
		rev.requeueAfter = shorter(rev.requeueAfter, repeatAfter)
	}
	return rev, nil
}

// withoutKept returns a copy of obj with only the caller's part of the status, and the conditions that it lacks.
func withoutKept[T Object](obj T, fields func(T) Fields) (own T, kept []metav1.Condition) {
	own = clone(obj)
	f := fields(own)
	var others []metav1.Condition
	for _, c := range valueOf(f.Conditions) {
		typ := configv1.ClusterStatusConditionType(c.Type)
		if status.IsCore(typ) || status.IsReadiness(typ) || conditions.IsTimer(typ) {
			c.LastTransitionTime = metav1.Time{}
			kept = append(kept, c)
		} else {
			others = append(others, c)
		}
	}
	f.set(conditions.ResourceResult{Status: conditions.ResourceStatus{Conditions: others}})
	return own, kept
}

// isSuperseded reports whether the live status is about a later generation than the reports. The object's own
// generation counts too: a status that was restored from a backup can be ahead of it.
func (r *Reconcile[T]) isSuperseded(live T) bool {
	available := meta.FindStatusCondition(valueOf(r.resource.fields(clone(live)).Conditions), "Available")
	return available != nil && min(available.ObservedGeneration, live.GetGeneration()) > r.began.GetGeneration()
}

func (r *Reconcile[T]) evaluateInto(live T, v verdict) revision {
	policy, f := r.resource.policy, r.resource.fields(live)
	policy.Release = cmp.Or(r.resource.fields(clone(r.began)).Release, policy.Release)
	policy.Started, policy.Deleting = v.started, live.GetDeletionTimestamp() != nil
	previous := conditions.ResourceStatus{Conditions: valueOf(f.Conditions), Timers: valueOf(f.Timers), Version: valueOf(f.Version)}
	result, err := policy.EvaluateResource(previous, r.began.GetGeneration(), r.resource.now(), v.reports...)
	if err != nil {
		return revision{mistake: err}
	}

	before := clone(live)
	f.set(result)
	if same, err := sameStatus(before, live); err == nil && same && len(result.Changes) > 0 {
		return revision{mistake: errors.New("update.Fields must point into the status of the object that its function is given")}
	}
	r.resource.fields(live)
	return revision{changes: result.Changes, requeueAfter: result.RequeueAfter}
}

func (f Fields) set(result conditions.ResourceResult) {
	assign(f.Conditions, result.Status.Conditions)
	assign(f.Timers, nil)
	assign(f.ObservedGeneration, result.ObservedGeneration)
	assign(f.Version, result.Status.Version)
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
