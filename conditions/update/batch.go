package update

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// send serves the queue until it is empty.
func (w *Writer[T]) send() {
	for failures := 0; ; {
		calls := w.waiting()
		if len(calls) == 0 {
			return
		}
		if wait := time.Until(w.notBefore); wait > 0 {
			pause(calls, wait)
			continue
		}

		calls, err := w.attempt(nextBatch(calls))
		switch {
		case err == nil:
			failures = 0
		case !slices.ContainsFunc(calls, func(c *call[T]) bool { return !c.left() }):
		case retryable(err):
			w.backOff(calls, err, failures)
			failures++
		case len(calls) > 1 && (errors.Is(err, ErrInvalid) || errors.Is(err, ErrTooLarge)):
			for _, c := range calls {
				c.alone = true
			}
		default:
			for _, c := range calls {
				c.answer(outcome[T]{err: err})
			}
		}
	}
}

// attempt reads, mutates and writes once. It answers the calls on success, and otherwise returns
// those that the error concerns. Calls that arrive meanwhile wait for the next attempt, so that
// every mutation sees an object read after its Update began.
func (w *Writer[T]) attempt(calls []*call[T]) ([]*call[T], error) {
	ctx, release := whileAnyWaits(calls)
	live, err := w.remote.read(ctx)
	release()
	if err != nil {
		return calls, err
	}

	batch, obj := mutateAll(calls, live)
	if len(batch) == 0 {
		return nil, nil
	}
	same, err := sameStatus(live, obj)
	if err != nil {
		return batch, err
	}
	if slices.ContainsFunc(batch, (*call[T]).left) {
		return nil, nil // start over without its mutation
	}
	if same {
		confirm(batch, live, false)
		return nil, nil
	}

	ctx, release = whileAnyWaits(batch)
	defer release()
	stored, err := w.remote.write(ctx, obj)
	if err == nil {
		confirm(batch, stored, true)
	} else if ambiguous(err) {
		for _, c := range batch {
			c.maybeStored = true
		}
	}
	return batch, err
}

// nextBatch takes all the calls, unless the oldest must be tried singly.
func nextBatch[T Object](calls []*call[T]) []*call[T] {
	if calls[0].alone {
		return calls[:1]
	}
	return calls
}

// mutateAll runs each call's mutation on a copy, and keeps the copy only if the mutation succeeds.
func mutateAll[T Object](calls []*call[T], live T) ([]*call[T], T) {
	var batch []*call[T]
	obj := live
	for _, c := range calls {
		select {
		case c.try <- clone(obj):
		case <-c.ctx.Done():
			continue
		}
		select {
		case mutated := <-c.tried:
			batch, obj = append(batch, c), mutated
		case <-c.ctx.Done(): // also when the mutation failed, since Update then returns
		}
	}
	if len(batch) > 0 {
		// A mutation must not aim the write at another object, or switch off the conflict check.
		obj.SetName(live.GetName())
		obj.SetNamespace(live.GetNamespace())
		obj.SetUID(live.GetUID())
		obj.SetResourceVersion(live.GetResourceVersion())
	}
	return batch, obj
}

func confirm[T Object](batch []*call[T], stored T, written bool) {
	for _, c := range batch {
		c.answer(outcome[T]{result: Result[T]{Object: clone(stored), Written: written || c.maybeStored}})
	}
}

// backOff waits a random time below a bound that doubles from 10 ms to 1 s.
func (w *Writer[T]) backOff(calls []*call[T], err error, failures int) {
	w.mu.Lock()
	for _, c := range w.queue {
		c.lastErr = err
	}
	w.mu.Unlock()
	if seconds, ok := apierrors.SuggestsClientDelay(err); ok {
		w.notBefore = time.Now().Add(time.Duration(seconds) * time.Second)
	}
	bound := min(10*time.Millisecond<<min(failures, 7), time.Second)
	pause(calls, bound/10+rand.N(bound-bound/10))
}

// pause sleeps, but no longer than the calls wait.
func pause[T Object](calls []*call[T], d time.Duration) {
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
