package update

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Option changes how [Status] or a [Writer] works.
type Option[T Object] struct {
	create func(ctx context.Context, name string) (T, error)
	uid    *types.UID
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

// SameUID limits the update to the object that the caller has looked at. If that one was deleted
// and another has taken its name, the mutation does not run on the new one, and the error is
// [ErrReplaced]. It cannot be combined with [CreateIfMissing].
func SameUID[T Object](seen T) Option[T] {
	if isNil(seen) {
		return Option[T]{err: errors.New("SameUID needs an object")}
	}
	uid := seen.GetUID()
	return Option[T]{uid: &uid}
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
		case opt.uid != nil:
			r.uid = opt.uid
		}
	}
	if r.create != nil && r.uid != nil {
		return r, errors.New("SameUID cannot be combined with CreateIfMissing, since a created object has a new UID")
	}
	return r, nil
}
