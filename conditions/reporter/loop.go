package reporter

import (
	"context"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/syncer"
)

// loop is one run of Start. It decides nothing: it tells syncer.Step what happened, and does what
// that says. Requests and callbacks run on other goroutines, so that it never waits for them.
type loop struct {
	*Reporter
	memory   syncer.Memory
	throttle throttle
	// events come from the sync with the server, and syncing is whether one is under way.
	events  chan event
	syncing bool
	// last is the object that the last sync ended with, and replaced the resourceVersion that the last write was based on.
	last     *configv1.ClusterOperator
	replaced string
	// ring gets a value at wake.
	wake time.Time
	ring <-chan time.Time
}

// event is what a sync tells the loop. The zero event is a report, a flush, an informer's news or the time.
type event struct {
	kind syncer.Event
	// object is the one that was read or, at the end of a sync, the one that the server has. written is whether the sync stored it.
	object  *configv1.ClusterOperator
	written bool
	// reply takes the status to write after a read, or nil.
	reply chan<- *configv1.ClusterOperatorStatus
	err   error
}

func (l *loop) run(ctx context.Context) {
	l.step(ctx, event{}, true)
	for ctx.Err() == nil {
		l.step(ctx, l.await(ctx), false)
	}
	// A sync ends with the context. If its write got through, that is still announced.
	for l.syncing {
		l.step(ctx, <-l.events, false)
	}
}

// await returns when there is a reason to step.
func (l *loop) await(ctx context.Context) event {
	news, rest := l.inbox.news, l.throttle.rest()
	if rest != nil {
		news = nil
	}
	for {
		select {
		case <-rest:
			news = l.inbox.news
			continue
		case e := <-l.events:
			return e
		case <-news:
			l.throttle.spend()
		case <-l.ring:
			l.wake, l.ring = time.Time{}, nil
		case <-l.state.flushing:
		case <-l.observed:
		case <-ctx.Done():
		}
		return event{}
	}
}

func (l *loop) step(ctx context.Context, e event, first bool) {
	// The order matters: whatever was reported before that Flush is then among the reports.
	flush := l.state.waitingFlush()
	reports, carried := l.inbox.take(first)
	in := syncer.Input{
		Now: l.config.Clock.Now(), Event: e.kind,
		Reports: reports, Carried: carried, Watched: l.takeWatched(), Flush: flush,
	}
	if e.kind == syncer.Read {
		in.Live, in.UID = *e.object.Status.DeepCopy(), e.object.UID
	}

	memory, plan, err := syncer.Step(l.memory, in)
	l.memory = memory
	l.state.set(memory)
	if err != nil {
		l.handleError(fmt.Errorf("evaluating ClusterOperator %q: %w", l.config.Name, err))
	}
	if plan.Announce {
		l.announce(e, plan.Changes)
	}

	switch e.kind {
	case syncer.Read:
		if plan.Write != nil {
			l.replaced = e.object.ResourceVersion
		}
		e.reply <- plan.Write
	case syncer.Done:
		l.syncing, l.last = false, e.object
		l.state.succeeded(memory.Flushed())
	case syncer.Failed:
		l.syncing = false
		if ctx.Err() == nil {
			l.state.failed(e.err)
			l.handleError(fmt.Errorf("reporting ClusterOperator %q: %w", l.config.Name, e.err))
		}
	case syncer.Nothing:
	}

	if plan.Sync && ctx.Err() == nil {
		l.syncing = true
		l.client.next.Store(nil)
		if plan.FromLast {
			l.client.next.Store(l.last)
		}
		go l.sync(ctx)
	}
	if !plan.Wake.Equal(l.wake) {
		l.wake, l.ring = plan.Wake, alarm(l.config.Clock, plan.Wake)
	}
}

// takeWatched returns what an informer has, unless that is only the object from before the reporter's own last write.
func (l *loop) takeWatched() *configv1.ClusterOperatorStatus {
	co := l.watched.Swap(nil)
	if co == nil {
		return nil
	}
	if co.ResourceVersion != "" && co.ResourceVersion == l.replaced {
		return nil
	}
	return &co.Status
}

// sync visits the server once. The writer reads again after a conflict, and asks each time what to write.
func (l *loop) sync(ctx context.Context) {
	result, err := l.writer.Update(ctx, func(co *configv1.ClusterOperator) error {
		reply := make(chan *configv1.ClusterOperatorStatus, 1)
		l.events <- event{kind: syncer.Read, object: co.DeepCopy(), reply: reply}
		if status := <-reply; status != nil {
			co.Status = *status
		}
		return nil
	})
	if err != nil {
		l.events <- event{kind: syncer.Failed, err: err}
		return
	}
	l.events <- event{kind: syncer.Done, object: result.Object, written: result.Written}
}

// Clock tells the time. The clocks of k8s.io/utils/clock fit.
type Clock interface {
	Now() time.Time
	After(d time.Duration) <-chan time.Time
}

type systemClock struct{}

func (systemClock) Now() time.Time                         { return time.Now() }
func (systemClock) After(d time.Duration) <-chan time.Time { return time.After(d) }

// alarm returns a channel that gets a value at that time, or never if the time is zero.
func alarm(clock Clock, at time.Time) <-chan time.Time {
	if at.IsZero() {
		return nil
	}
	ring := clock.After(max(at.Sub(clock.Now()), time.Microsecond)) // a test's fast clock may round less down to nothing
	if clock.Now().Before(at) {                                     // a test's clock can jump between the two calls
		return ring
	}
	return time.After(0)
}

const (
	// Reports are evaluated one by one until a burst is used up, and from then on together, once a period.
	throttleBurst  = 40
	throttlePeriod = 50 * time.Millisecond
)

// throttle bounds the processor time that a storm of reports costs. It goes by the system's clock,
// since a test's may stand still.
type throttle struct{ until time.Time }

// spend counts one evaluation.
func (t *throttle) spend() {
	if full := time.Now().Add(-throttleBurst * throttlePeriod); t.until.Before(full) {
		t.until = full
	}
	t.until = t.until.Add(throttlePeriod)
}

// rest returns a channel that gets a value when the next evaluation may start, or nil if it may now.
func (t *throttle) rest() <-chan time.Time {
	if wait := time.Until(t.until); wait > 0 {
		return time.After(wait)
	}
	return nil
}
