package update

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// remote makes the requests for one object and names what is wrong when they fail.
type remote[T Object] struct {
	client Client[T]
	name   string
	create func(ctx context.Context, name string) (T, error)
	// limit is how long one request may take.
	limit time.Duration
	// busy holds a value during a request, so that the client need not be safe for concurrent use
	// although a slow mutation has a sender of its own.
	busy chan struct{}
}

var (
	// errRaced says that the object came or went between two requests, so that it is worth starting over.
	errRaced = errors.New("the object was created or deleted meanwhile")
	// errNoAnswer says that a request ran into its time limit.
	errNoAnswer = errors.New("no answer")
)

func (r remote[T]) within(limit time.Duration) remote[T] {
	r.limit = limit
	return r
}

// read returns the live object, creating it if it may.
func (r remote[T]) read(ctx context.Context) (T, error) {
	obj, err := r.get(ctx)
	if r.create == nil || !errors.Is(err, ErrGone) {
		return obj, err
	}
	if err := ctx.Err(); err != nil {
		return obj, err
	}
	obj, err = r.request(ctx, verbCreate, func(ctx context.Context) (T, error) { return r.create(ctx, r.name) })
	if apierrors.IsAlreadyExists(err) {
		return obj, errRaced
	}
	return obj, diagnose(err, r.name, verbCreate)
}

func (r remote[T]) get(ctx context.Context) (T, error) {
	obj, err := r.request(ctx, verbGet, func(ctx context.Context) (T, error) {
		return r.client.Get(ctx, r.name, metav1.GetOptions{})
	})
	return obj, diagnose(err, r.name, verbGet)
}

// write stores the status. A 404 reads the same for a deleted object and for a missing status
// subresource, so a Get tells them apart.
func (r remote[T]) write(ctx context.Context, obj T) (T, error) {
	uid := obj.GetUID() // some clients overwrite obj
	stored, err := r.request(ctx, verbUpdate, func(ctx context.Context) (T, error) {
		return r.client.UpdateStatus(ctx, obj, metav1.UpdateOptions{})
	})
	if !apierrors.IsNotFound(err) || deniedByAdmission(err) {
		return stored, diagnose(err, r.name, verbUpdate)
	}
	again, getErr := r.get(ctx)
	switch {
	case getErr == nil && again.GetUID() == uid:
		return stored, noSubresource(err, r.name)
	case getErr == nil, r.create != nil && errors.Is(getErr, ErrGone):
		return stored, errRaced
	}
	return stored, getErr
}

// request makes one call of the client, within the time limit.
func (r remote[T]) request(ctx context.Context, v verb, do func(context.Context) (T, error)) (T, error) {
	select {
	case r.busy <- struct{}{}:
		defer func() { <-r.busy }()
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.limit, errNoAnswer)
	defer cancel()
	ctx, asked := withRetryAfterHeader(ctx)
	obj, err := do(ctx)
	switch {
	case err == nil && isNil(obj):
		return obj, fmt.Errorf("the client returned neither an object nor an error from %s %q", v, r.name)
	case err == nil:
		return obj, nil
	case errors.Is(context.Cause(ctx), errNoAnswer) && statusCode(err) == 0:
		return obj, fmt.Errorf("%w to %s %q within %s", errNoAnswer, v, r.name, r.limit)
	}
	return obj, asked.attachTo(err)
}
