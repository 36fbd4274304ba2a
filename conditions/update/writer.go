package update

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

const defaultTimeout = 30 * time.Second

// Writer stores the status of one object for many goroutines. Mutations that arrive together are
// applied in order and sent in one request; one that fails, panics or is cancelled before it is
// sent leaves no trace and does not harm the others. If the server refuses a batch as invalid or
// too large, its mutations are tried singly.
//
// A Writer needs no closing: it has a goroutine only while an update is under way.
type Writer[T Object] struct {
	remote remote[T]
	// misuse is what was wrong with the arguments of NewWriter.
	misuse error

	mu      sync.Mutex
	queue   []*call[T]
	running bool

	// notBefore is the end of the server's Retry-After, which outlives the callers that were told it.
	// Only the sender uses it.
	notBefore time.Time
}

// NewWriter returns a Writer for the named object.
func NewWriter[T Object](client Client[T], name string, opts ...Option[T]) *Writer[T] {
	remote, misuse := newRemote(client, name, opts)
	return &Writer[T]{remote: remote, misuse: misuse}
}

// call is one Update. The sender passes it an object on try and hears back on tried, so that the
// mutation runs on the caller's goroutine and never after Update has returned.
type call[T Object] struct {
	ctx   context.Context
	try   chan T
	tried chan T
	done  chan outcome[T]

	// Only the sender uses these. alone is set once a batch that held the call has been refused,
	// and maybeStored once a write of it has failed in a way that leaves that open.
	alone, maybeStored, answered bool
	// lastErr is guarded by the Writer's mutex.
	lastErr error
}

type outcome[T Object] struct {
	result Result[T]
	err    error
}

// Update applies mutate to the live object and returns when the server has the status.
func (w *Writer[T]) Update(ctx context.Context, mutate func(T) error) (Result[T], error) {
	if w.remote.client == nil || w.remote.name == "" || mutate == nil {
		return Result[T]{}, errors.New("a status update needs a client, a name and a mutation")
	}
	if w.misuse != nil {
		return Result[T]{}, w.misuse
	}
	// Whatever ends this call also ends its context, which is how the sender knows.
	var cancel context.CancelFunc
	if _, bounded := ctx.Deadline(); bounded {
		ctx, cancel = context.WithCancel(ctx)
	} else {
		ctx, cancel = context.WithTimeout(ctx, defaultTimeout)
	}
	defer cancel()

	c := &call[T]{ctx: ctx, try: make(chan T), tried: make(chan T, 1), done: make(chan outcome[T], 1)}
	w.enqueue(c)
	for {
		select {
		case obj := <-c.try:
			mutated, err := runMutation(mutate, obj)
			if err != nil {
				return Result[T]{}, err
			}
			c.tried <- mutated
		case o := <-c.done:
			return o.result, o.err
		case <-ctx.Done():
			select {
			case o := <-c.done:
				return o.result, o.err
			default:
				return Result[T]{}, w.gaveUp(c)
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
	w.queue = append(w.queue, c)
	if !w.running {
		w.running = true
		go w.send()
	}
}

// waiting returns the calls that still want an answer, oldest first. Finding none also retires
// the sender, in the same step so that no new call is stranded.
func (w *Writer[T]) waiting() []*call[T] {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = slices.DeleteFunc(w.queue, func(c *call[T]) bool { return c.answered || c.left() })
	w.running = len(w.queue) > 0
	return slices.Clone(w.queue)
}

// left is true from the deadline on, although the context may take a moment to notice.
func (c *call[T]) left() bool {
	deadline, _ := c.ctx.Deadline()
	return c.ctx.Err() != nil || !time.Now().Before(deadline)
}

// answer ends the call.
func (c *call[T]) answer(o outcome[T]) {
	c.answered = true
	c.done <- o
}
