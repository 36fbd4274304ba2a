package update

import (
	"slices"
	"time"
)

const (
	// mutationLimit is how long one mutation may keep other callers waiting.
	mutationLimit = 2 * time.Second
	// gatherTime is the wait after a write for several callers. Those with more to say are back by
	// then. Without it they miss the next read, and busy callers settle into two groups that take turns.
	gatherTime = time.Millisecond
)

// send serves the queue until it is empty.
func (w *Writer[T]) send() {
	var failures retryState
	for {
		calls, notBefore := w.waiting()
		if len(calls) == 0 {
			return
		}
		if wait := time.Until(notBefore); wait > 0 {
			sleep(calls, wait)
			continue
		}
		batch, err := w.attempt(w.remote.within(failures.requestLimit()), nextBatch(calls))
		if err != nil {
			failures = w.handleFailure(batch, err, failures.add(err, time.Now()))
			continue
		}
		failures = retryState{}
		if len(batch) > 1 {
			w.holdOff(gatherTime)
		}
	}
}

// handleFailure waits for the next attempt, splits the batch or gives its callers the error. It
// returns the state for the next attempt.
func (w *Writer[T]) handleFailure(batch []*call[T], err error, failures retryState) retryState {
	doubtWait, doubted := failures.nextCheck(time.Now())
	switch {
	case statusCode(err) == 0 && !slices.ContainsFunc(batch, stillWaits):
		return failures // the request was cut short because its callers left
	case retryable(err):
		w.noteFailure(err)
		sleep(batch, failures.backoff())
		return failures
	case doubted:
		w.noteFailure(unconfirmed{failures.doubt})
		sleep(batch, doubtWait)
		return failures
	case len(batch) > 1 && blamesContent(err):
		for _, c := range batch {
			c.batchLimit = len(batch) / 2
		}
	default:
		for _, c := range batch {
			c.answer(outcome[T]{err: err})
		}
	}
	return retryState{}
}

func stillWaits[T Object](c *call[T]) bool { return !c.over() }

// nextBatch takes all the calls, unless the oldest was in a batch that is being split.
func nextBatch[T Object](calls []*call[T]) []*call[T] {
	if limit := calls[0].batchLimit; limit > 0 {
		return calls[:min(limit, len(calls))]
	}
	return calls
}

// attempt reads, mutates and writes once. It answers the calls on success, and returns those that
// the write or the error concerns. Calls that arrive meanwhile wait for the next attempt, so that
// every mutation sees an object read after its Update began.
func (w *Writer[T]) attempt(server remote[T], calls []*call[T]) ([]*call[T], error) {
	ctx, release := whileAnyWaits(calls)
	live, err := server.read(ctx)
	release()
	if err != nil {
		return calls, err
	}

	d, err := w.prepare(calls, live)
	if err != nil || len(d.calls) == 0 {
		return d.calls, err
	}
	if d.unchanged {
		confirm(d.calls, live, false)
		return nil, nil
	}

	ctx, release = whileAnyWaits(d.calls)
	defer release()
	stored, err := server.write(ctx, d.object)
	if err == nil {
		confirm(d.calls, stored, true)
	} else if ambiguous(err) {
		for _, c := range d.calls {
			c.maybeStored = true
		}
	}
	return d.calls, err
}

// draft is the live object after the mutations of some calls.
type draft[T Object] struct {
	calls     []*call[T]
	object    T
	unchanged bool
}

// prepare returns a draft whose callers all still wait. If one leaves while it is being made, it is made again
// with at most half of the calls, the oldest. So callers that keep leaving cannot starve one that stays.
func (w *Writer[T]) prepare(calls []*call[T], live T) (d draft[T], err error) {
	for {
		d.calls, d.object = w.mutateAll(calls, live)
		if len(d.calls) == 0 {
			return d, nil
		}
		d.unchanged, err = sameStatus(live, d.object)
		stayed := slices.DeleteFunc(slices.Clone(d.calls), (*call[T]).over)
		if len(stayed) == len(d.calls) {
			return d, err
		}
		half := (len(d.calls) + 1) / 2
		calls = stayed[:min(half, len(stayed))]
	}
}

// mutateAll runs each call's mutation on a copy, and keeps the copy's status if the mutation succeeds.
func (w *Writer[T]) mutateAll(calls []*call[T], live T) ([]*call[T], T) {
	var succeeded []*call[T]
	obj := live
	for _, c := range calls {
		if mutated, ok := w.mutate(c, obj); ok {
			succeeded, obj = append(succeeded, c), withStatusOf(live, mutated)
		}
	}
	return succeeded, obj
}

// mutate has the caller run its mutation on a copy of obj.
func (w *Writer[T]) mutate(c *call[T], obj T) (mutated T, ok bool) {
	if c.over() {
		return mutated, false
	}
	select {
	case c.try <- clone(obj):
	case <-c.ctx.Done():
		return mutated, false
	}
	limit := time.NewTicker(mutationLimit)
	defer limit.Stop()
	for {
		select {
		case mutated := <-c.tried:
			return mutated, true
		case <-c.ctx.Done(): // also when the mutation failed, since Update then returns
			return mutated, false
		case <-limit.C:
			if w.othersWait(c) {
				c.answer(outcome[T]{tooSlow: true, result: Result[T]{Written: c.maybeStored}})
				return mutated, false
			}
		}
	}
}

func confirm[T Object](batch []*call[T], stored T, written bool) {
	for _, c := range batch {
		c.answer(outcome[T]{result: Result[T]{Object: clone(stored), Written: written || c.maybeStored}})
	}
}
