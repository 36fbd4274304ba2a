package update

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/steadystate/steadystate/conditions"
)

// Fields ties a [Resource] to the type of its objects. Only Conditions is required.
type Fields struct {
	Conditions *[]metav1.Condition
	// ObservedGeneration is status.observedGeneration, which Flux and Helm read.
	ObservedGeneration *int64
	// Release is the version that the object asks for, such as its spec.version. It replaces the policy's.
	Release string
	// Version is the status field that gets the release once that runs.
	Version *string
	// Timers is for a resource with a field in which an earlier release kept its timers. It is read, and emptied.
	Timers *[]metav1.Condition
}

// Resource keeps the status of all objects of one custom resource. With controller-runtime:
//
//	r.status, err = update.NewResource(mgr.GetAPIReader().Get, mgr.GetClient().Status().Update, func(a *App) update.Fields {
//		return update.Fields{Conditions: &a.Status.Conditions, ObservedGeneration: &a.Status.ObservedGeneration}
//	}, conditions.Policy{Sources: []string{"web"}})
//
// And in Reconcile, whose results are named:
//
//	status := r.status.Begin(app)
//	defer status.End(ctx, &result.RequeueAfter, &err)
//	status.Report(web.Applied(d, applyErr).Deployment(d, pods...))
//	app.Status.URL = url
//
// It is safe for concurrent reconciles of different objects. Set its fields before the first.
type Resource[T Object] struct {
	// OnChange, if set, is called after a write with the differences that are worth an event.
	OnChange func(stored T, changes []conditions.Change)
	// Now is for tests. The default is time.Now.
	Now func() time.Time

	get          func(context.Context, types.NamespacedName, T) error
	updateStatus func(context.Context, T) error
	fields       func(T) Fields
	policy       conditions.Policy
	memory       memory
}

// NewResource returns a Resource. get must ask the server rather than a cache.
//
// fields points at the status of the object that it is given. It also runs after each evaluation, so it can
// set a field that follows from the conditions, such as a phase.
//
// The policy must declare its Sources. Its Ready, Started and Deleting are set for you.
func NewResource[T, O Object, G, U any](
	get func(context.Context, types.NamespacedName, O, ...G) error,
	updateStatus func(context.Context, O, ...U) error,
	fields func(T) Fields, policy conditions.Policy,
) (*Resource[T], error) {
	var none T
	_, fits := any(none).(O)
	_, untyped := any(none).(runtime.Unstructured)
	switch {
	case get == nil || updateStatus == nil || fields == nil:
		return nil, errors.New("a Resource needs get, updateStatus and fields")
	case !fits || reflect.TypeFor[T]().Kind() != reflect.Pointer:
		return nil, fmt.Errorf("%v is not a pointer that get and updateStatus take", reflect.TypeFor[T]())
	case untyped:
		return nil, errors.New("fields cannot point into an unstructured object: declare a struct for the resource, or use Policy.EvaluateResource with update.Status")
	case len(policy.Sources) == 0:
		return nil, errors.New("the policy has no Sources: name all that a whole reconcile reports on, so that one which returns early erases nothing")
	case slices.Contains(policy.Sources, reconcileSource):
		return nil, fmt.Errorf("the source %q stands for the errors that a reconcile returns: give yours another name", reconcileSource)
	}
	policy.Ready, policy.Sources = true, append(slices.Clone(policy.Sources), reconcileSource)
	if _, err := policy.EvaluateResource(conditions.ResourceStatus{}, 0, time.Now()); err != nil {
		return nil, err
	}
	return &Resource[T]{
		get:          func(ctx context.Context, key types.NamespacedName, obj T) error { return get(ctx, key, any(obj).(O)) },
		updateStatus: func(ctx context.Context, obj T) error { return updateStatus(ctx, any(obj).(O)) },
		fields:       fields, policy: policy,
	}, nil
}

// Begin starts a reconcile of an object as it was read, which may be from a cache. The status that follows is
// about the generation and release that the object has now. Defer [Reconcile.End] right after it.
func (r *Resource[T]) Begin(obj T) *Reconcile[T] {
	if isNil(obj) {
		return &Reconcile[T]{resource: r}
	}
	return &Reconcile[T]{resource: r, obj: obj, began: clone(obj)}
}

func (r *Resource[T]) now() time.Time {
	if r.Now == nil {
		return time.Now()
	}
	return r.Now()
}

// memorySpan is longer than a cache is ever behind.
const memorySpan = 10 * time.Minute

// memory is what a Resource knows of its objects beyond their status. No delay depends on it.
type memory struct {
	mu sync.Mutex
	// started is when the first reconcile ended. A standby has seen nothing before that, however long it has run.
	started time.Time
	swept   time.Time
	objects map[objectID]remembered
}

type objectID struct {
	types.NamespacedName
	uid types.UID
}

func idOf(obj Object) objectID {
	return objectID{types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}, obj.GetUID()}
}

// remembered is what the recent reconciles of one object left.
type remembered struct {
	// at is when one last wrote, failed or was a false start.
	at time.Time
	// last is the object as it was last written or read, and replaced the resourceVersion that it had before that write.
	last     Object
	replaced string
	// unsure is whether a write has failed since, which may have been stored all the same.
	unsure bool
	// falseStartsSince and errorsSince are when an unbroken run of those began, or zero.
	falseStartsSince, errorsSince time.Time
	// errorReturned is whether the last one ended with its error rather than with a requeue.
	errorReturned bool
}

// startFor returns the object to start from when a reconcile has seen that one, or nil if only the server can tell.
func (r remembered) startFor(seen Object) Object {
	switch {
	case r.unsure:
		return nil
	case r.last == nil, seen.GetResourceVersion() == r.last.GetResourceVersion(), seen.GetGeneration() > r.last.GetGeneration():
		return seen
	case seen.GetResourceVersion() == r.replaced:
		return r.last
	}
	return nil
}

// recall also forgets the objects that have been quiet, since nobody tells of those that are deleted.
func (m *memory) recall(id objectID, now time.Time) (past remembered, started time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.started.IsZero() {
		m.started, m.objects = now, map[objectID]remembered{}
	}
	if now.Sub(m.swept) >= time.Minute {
		m.swept = now
		maps.DeleteFunc(m.objects, func(_ objectID, r remembered) bool { return now.Sub(r.at) > memorySpan })
	}
	return m.objects[id], m.started
}

func (m *memory) keep(id objectID, r remembered) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !r.at.IsZero() {
		m.objects[id] = r
	}
}
