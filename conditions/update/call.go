package update

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"
)

// call is one Update. The sender passes it an object on try and hears back on tried, so that the
// mutation runs on the caller's goroutine and never after Update has returned.
type call[T Object] struct {
	ctx   context.Context
	try   chan T
	tried chan T
	done  chan outcome[T]

	// Only the sender uses these. batchLimit is set once a batch that held the call has been refused,
	// and maybeStored once a write of it has failed in a way that leaves that open.
	batchLimit            int
	maybeStored, answered bool
	// lastErr is guarded by the Writer's mutex.
	lastErr error
}

type outcome[T Object] struct {
	result Result[T]
	err    error
	// tooSlow says that the sender has gone on without this call.
	tooSlow bool
}

func newCall[T Object](ctx context.Context) *call[T] {
	return &call[T]{ctx: ctx, try: make(chan T), tried: make(chan T, 1), done: make(chan outcome[T], 1)}
}

// await is the caller's side: it runs the mutation whenever the sender asks, until there is an
// outcome or the context ends.
func (c *call[T]) await(mutate func(T) error) (o outcome[T], answered bool) {
	for {
		select {
		case obj := <-c.try:
			mutated, err := runMutation(mutate, obj)
			if err != nil {
				return outcome[T]{err: err}, true
			}
			c.tried <- mutated
		case o := <-c.done:
			return o, true
		case <-c.ctx.Done():
			select {
			case o := <-c.done:
				return o, true
			default:
				return outcome[T]{}, false
			}
		}
	}
}

// runMutation returns a copy of the result, which shares nothing with the caller. Copying is also
// where an unstructured object panics if it was given a value that is not JSON.
func runMutation[T Object](mutate func(T) error, obj T) (mutated T, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%w: %v\n%s", ErrPanic, p, debug.Stack())
		}
	}()
	if err := mutate(obj); err != nil {
		return mutated, err
	}
	return clone(obj), nil
}

// over reports whether the call was answered or its caller has left. A caller has left from its
// deadline on, although the context may take a moment to notice.
func (c *call[T]) over() bool {
	deadline, _ := c.ctx.Deadline()
	return c.answered || c.ctx.Err() != nil || !time.Now().Before(deadline)
}

// answer ends the call.
func (c *call[T]) answer(o outcome[T]) {
	c.answered = true
	c.done <- o
}

// sleep waits for d, but no longer than the calls wait.
func sleep[T Object](calls []*call[T], d time.Duration) {
	ctx, release := whileAnyWaits(calls)
	defer release()
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
}

// whileAnyWaits returns a context for work that the calls share. It has the first one's values,
// and ends when the last one has left.
func whileAnyWaits[T Object](calls []*call[T]) (context.Context, func()) {
	if len(calls) == 1 {
		return calls[0].ctx, func() {}
	}
	var last time.Time
	for _, c := range calls {
		if deadline, _ := c.ctx.Deadline(); deadline.After(last) {
			last = deadline
		}
	}
	ctx, cancel := context.WithDeadline(context.WithoutCancel(calls[0].ctx), last)
	var gone atomic.Int64
	stops := make([]func() bool, len(calls))
	for i, c := range calls {
		stops[i] = context.AfterFunc(c.ctx, func() {
			if gone.Add(1) == int64(len(calls)) {
				cancel()
			}
		})
	}
	return ctx, func() {
		for _, stop := range stops {
			stop()
		}
		cancel()
	}
}
