package update

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const defaultTimeout = 30 * time.Second

// Writer stores the status of one object for many goroutines. Mutations that arrive together are
// applied in order and sent in one request.
//
// No caller harms another. A mutation that fails, panics or is cancelled before it is sent leaves no trace. If the
// server refuses a batch for its content, the batch is split until only the guilty caller gets the error. A mutation
// that keeps others waiting for 2 seconds is left to finish beside them, and is then tried again by itself.
//
// A Writer needs no closing: it has a goroutine, the sender, only while an update is under way.
type Writer[T Object] struct {
	remote remote[T]
	// configErr is what was wrong with the arguments of NewWriter.
	configErr error

	mu      sync.Mutex
	queue   []*call[T]
	running bool
	// No attempt starts until notBefore. If that is the server's Retry-After, it came with
	// throttledBy. It outlives the callers that were told it.
	notBefore   time.Time
	throttledBy error
}

// NewWriter returns a Writer for the named object.
func NewWriter[T Object](client Client[T], name string, opts ...Option[T]) *Writer[T] {
	remote, configErr := newRemote(client, name, opts)
	return &Writer[T]{remote: remote, configErr: configErr}
}

// Update applies mutate to the live object, and returns nil once the server has the resulting
// status. Changes to the spec or the metadata are dropped, and are no error.
func (w *Writer[T]) Update(ctx context.Context, mutate func(T) error) (Result[T], error) {
	if w.remote.client == nil || w.remote.name == "" || mutate == nil {
		return Result[T]{}, errors.New("a status update needs a client, a name and a mutation")
	}
	if w.configErr != nil {
		return Result[T]{}, w.configErr
	}
	// Whatever ends this call also ends its context, which is how the sender knows.
	ctx, cancel := withDeadline(ctx)
	defer cancel()

	c := newCall[T](ctx)
	w.enqueue(c)
	o, answered := c.await(mutate)
	switch {
	case !answered:
		return Result[T]{}, w.gaveUp(c)
	case o.tooSlow:
		alone := Writer[T]{remote: w.remote}
		result, err := alone.Update(ctx, mutate)
		result.Written = err == nil && (result.Written || o.result.Written)
		return result, err
	}
	return o.result, o.err
}

func withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, bounded := ctx.Deadline(); bounded {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, defaultTimeout)
}

func (w *Writer[T]) gaveUp(c *call[T]) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if c.lastErr == nil {
		return fmt.Errorf("the status of %q was not confirmed: %w", w.remote.name, c.ctx.Err())
	}
	return fmt.Errorf("the status of %q was not confirmed: %w; last failure: %w", w.remote.name, c.ctx.Err(), c.lastErr)
}

func (w *Writer[T]) enqueue(c *call[T]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Now().Before(w.notBefore) {
		c.lastErr = w.throttledBy
	}
	w.queue = append(w.queue, c)
	if !w.running {
		w.running = true
		go w.send()
	}
}

// waiting returns the calls that still want an answer, oldest first, and when the next attempt may
// start. Finding none also retires the sender, in the same step so that no new call is stranded.
func (w *Writer[T]) waiting() (calls []*call[T], notBefore time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = slices.DeleteFunc(w.queue, (*call[T]).over)
	w.running = len(w.queue) > 0
	return slices.Clone(w.queue), w.notBefore
}

// othersWait reports whether any call but this one wants an answer.
func (w *Writer[T]) othersWait(c *call[T]) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.ContainsFunc(w.queue, func(other *call[T]) bool { return other != c && stillWaits(other) })
}

// holdOff delays the next attempt.
func (w *Writer[T]) holdOff(d time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.notBefore, w.throttledBy = time.Now().Add(d), nil
}

// noteFailure keeps an error that will be retried, for the callers that give up first.
func (w *Writer[T]) noteFailure(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.queue {
		c.lastErr = err
	}
	if wait := retryAfter(err); wait > 0 {
		w.notBefore, w.throttledBy = time.Now().Add(wait), err
	}
}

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

// await is the caller's side: it runs the mutation whenever the sender asks, until there is an outcome or the context ends.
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
