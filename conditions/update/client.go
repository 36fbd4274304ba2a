// Package update writes the status of any Kubernetes object without losing the write.
//
// [Status] makes one change. A [Writer] takes changes to one object from many goroutines and sends them in batches. Both read the
// live object, run your function on it, and write the status if it differs. A nil error means that the server has that status.
//
// A [Resource] is for the reconciler of a custom resource. At the end of each reconcile it evaluates
// the reports, and stores the conditions together with the reconciler's own status fields.
//
// Only the status is stored. A change to the spec or the metadata is dropped, and is no error. The server
// also drops a status field that the CRD's schema lacks; [Result].Object shows what was kept. The comparison
// ignores what the server ignores: fractions of a second, nil against empty lists, and the spelling of JSON.
//
// # Mutations
//
// The function that edits the object is called the mutation. It may run more than once, each time
// on a fresh copy of the live object. If a reply was lost, that copy already holds the result of
// the earlier run, so a mutation should set things rather than add to them.
//
// A mutation runs on the caller's goroutine while other callers wait. It should be quick, and must not call the same Writer
// or keep the object. If it returns an error, the update returns that error, and the changes of that run are dropped.
//
// # Errors
//
// Conflicts, throttling, server errors, broken connections and requests that hang are retried until
// the context ends. A context without a deadline gets 30 seconds. The error is then the context's,
// with the last failure wrapped beside it. A request that was under way may still have been stored.
//
// The wait between attempts is random, and grows from 10 ms to a second. A request without an answer is cancelled
// after 10 seconds. That limit doubles each time, up to 80 seconds, so that a slow server gets to answer.
//
// An API server that is starting up can answer a correct request with 401, 403 or 404. Those are believed
// once they have lasted 5 seconds, which takes four attempts. The exceptions are a 404 that names the
// missing object and a refusal by admission control, which are believed at once. If the context ends
// before then, the error matches both the context's and the Err variable, and names no remedy.
//
// An error that retrying cannot mend matches one of this package's Err variables, says the remedy,
// and satisfies predicates such as apierrors.IsForbidden.
package update

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Object is a pointer to a Kubernetes object with a "status" field, typed or unstructured.
type Object interface {
	metav1.Object
	runtime.Object
}

// Client reads one kind of object and writes its status. Generated clientsets fit as they are,
// and others through [Funcs]. Get must ask the server, not a cache: it decides that no write is needed.
type Client[T Object] interface {
	Get(ctx context.Context, name string, opts metav1.GetOptions) (T, error)
	UpdateStatus(ctx context.Context, obj T, opts metav1.UpdateOptions) (T, error)
}

// Funcs makes a [Client] out of functions, for controller-runtime and dynamic clients.
//
// With controller-runtime:
//
//	update.Funcs[*v1.Widget]{
//		GetFunc: func(ctx context.Context, name string) (*v1.Widget, error) {
//			obj := &v1.Widget{}
//			return obj, mgr.GetAPIReader().Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj)
//		},
//		UpdateStatusFunc: func(ctx context.Context, obj *v1.Widget) (*v1.Widget, error) {
//			return obj, mgr.GetClient().Status().Update(ctx, obj)
//		},
//	}
//
// With a dynamic client, T is *unstructured.Unstructured, and the functions call its Get and UpdateStatus.
type Funcs[T Object] struct {
	// GetFunc reads the live object into a new value. With controller-runtime, use the manager's API reader.
	GetFunc func(ctx context.Context, name string) (T, error)
	// UpdateStatusFunc writes the status and returns the object as stored. It may reuse obj.
	UpdateStatusFunc func(ctx context.Context, obj T) (T, error)
}

// Get calls GetFunc.
func (f Funcs[T]) Get(ctx context.Context, name string, _ metav1.GetOptions) (obj T, err error) {
	if f.GetFunc == nil {
		return obj, errors.New("update.Funcs has no GetFunc")
	}
	return f.GetFunc(ctx, name)
}

// UpdateStatus calls UpdateStatusFunc.
func (f Funcs[T]) UpdateStatus(ctx context.Context, obj T, _ metav1.UpdateOptions) (T, error) {
	if f.UpdateStatusFunc == nil {
		return obj, errors.New("update.Funcs has no UpdateStatusFunc")
	}
	return f.UpdateStatusFunc(ctx, obj)
}

// Result is the outcome of an update. It is zero if there is an error.
type Result[T Object] struct {
	// Object is the caller's own copy of the object on the server, with the mutation's status in it.
	Object T
	// Written is false if the status was as wanted already. It is true if a request with the mutation
	// in it was stored, or may have been. In a batch, the change may be another caller's.
	Written bool
}

// Status applies mutate to the named object, and returns nil once the server has the resulting
// status. Changes to the spec or the metadata are dropped, and are no error.
//
// For several goroutines and one object, share a [Writer].
func Status[T Object](ctx context.Context, client Client[T], name string, mutate func(T) error, opts ...Option[T]) (Result[T], error) {
	return NewWriter(client, name, opts...).Update(ctx, mutate)
}

// Option changes how [Status] or a [Writer] works.
type Option[T Object] struct {
	create func(ctx context.Context, name string) (T, error)
	err    error
}

// CreateIfMissing creates a copy of blank, under the name being updated, whenever the object does
// not exist. The status is written afterwards, since the server drops it on create. Losing a race
// to create it is no error. A clientset's Create method fits as it is.
func CreateIfMissing[T Object](create func(context.Context, T, metav1.CreateOptions) (T, error), blank T) Option[T] {
	if create == nil || isNil(blank) {
		return Option[T]{err: errors.New("CreateIfMissing needs a function and an object")}
	}
	blank = clone(blank)
	return Option[T]{create: func(ctx context.Context, name string) (T, error) {
		obj := clone(blank)
		obj.SetName(name)
		obj.SetResourceVersion("")
		obj.SetUID("")
		return create(ctx, obj, metav1.CreateOptions{})
	}}
}

// newRemote applies the options, and says what is wrong with them.
func newRemote[T Object](client Client[T], name string, opts []Option[T]) (remote[T], error) {
	r := remote[T]{client: client, name: name, busy: make(chan struct{}, 1)}
	for _, opt := range opts {
		switch {
		case opt.err != nil:
			return r, opt.err
		case opt.create != nil:
			r.create = opt.create
		}
	}
	return r, nil
}
