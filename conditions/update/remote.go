package update

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// remote makes the requests for one object and names what is wrong when they fail.
type remote[T Object] struct {
	client Client[T]
	name   string
	create func(ctx context.Context, name string) (T, error)
	uid    *types.UID
}

// errRaced says that the object came or went between two requests, so that it is worth starting over.
var errRaced = errors.New("the object was created or deleted meanwhile")

// read returns the live object, creating it if it may.
func (r remote[T]) read(ctx context.Context) (T, error) {
	obj, err := r.get(ctx)
	if r.create == nil || !errors.Is(err, ErrGone) {
		return obj, err
	}
	if err := ctx.Err(); err != nil {
		return obj, err
	}
	obj, err = r.create(ctx, r.name)
	if apierrors.IsAlreadyExists(err) {
		return obj, errRaced
	}
	return obj, r.check(obj, err, verbCreate)
}

func (r remote[T]) get(ctx context.Context) (T, error) {
	obj, err := r.client.Get(ctx, r.name, metav1.GetOptions{})
	if err := r.check(obj, err, verbGet); err != nil {
		return obj, err
	}
	switch {
	case r.uid == nil || *r.uid == obj.GetUID():
		return obj, nil
	case *r.uid == "":
		return obj, fmt.Errorf("SameUID was given an object without a UID; pass %q as it was read from the server", r.name)
	}
	return obj, fmt.Errorf("%w: %q has the UID %s, not %s; read it again and work out its status afresh", ErrReplaced, r.name, obj.GetUID(), *r.uid)
}

// write stores the status. A 404 reads the same for a deleted object and for a missing status
// subresource, so a Get tells them apart.
func (r remote[T]) write(ctx context.Context, obj T) (T, error) {
	uid := obj.GetUID() // some clients overwrite obj
	stored, err := r.client.UpdateStatus(ctx, obj, metav1.UpdateOptions{})
	if !apierrors.IsNotFound(err) {
		return stored, r.check(stored, err, verbUpdate)
	}
	again, getErr := r.get(ctx)
	switch {
	case getErr == nil && again.GetUID() == uid:
		return stored, fmt.Errorf("%w: %q exists but its status cannot be written; add `subresources: {status: {}}` to its CRD: %w", ErrNoStatusSubresource, r.name, err)
	case getErr == nil, r.create != nil && errors.Is(getErr, ErrGone):
		return stored, errRaced
	}
	return stored, getErr
}

func (r remote[T]) check(obj T, err error, v verb) error {
	if err != nil {
		return diagnose(err, r.name, v)
	}
	if isNil(obj) {
		return fmt.Errorf("the client returned neither an object nor an error from %s %q", v, r.name)
	}
	return nil
}
