package reporter

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/syncer"
)

// State is what a [Reporter] knows at one moment. It shares no memory with the Reporter.
type State struct {
	// Status follows from all reports so far. The server's may be behind it. It is empty until
	// the Reporter has been started and has read the ClusterOperator.
	Status configv1.ClusterOperatorStatus
	// Published is whether the server is known to have Policy.Release as the operator's version.
	Published bool
	// Explanations say why Status is what it is, as [conditions.Policy.Explain] does.
	Explanations []conditions.Explanation
	// LastReport is when each source last gave a report that was accepted, changed or not.
	// A source that never has is not in it.
	LastReport map[string]time.Time
	// FailedWrites counts the attempts to store or check the status that were given up, and told
	// to OnError. A request that succeeds when it is repeated, as after a conflict, is not one.
	FailedWrites int
}

// Current returns what the Reporter knows. It makes no request and waits for none, so it suits
// metrics and health checks. After Start has returned, the status stays as it was then.
func (r *Reporter) Current() State {
	view := r.board.look()
	reports, carried, heard := r.inbox.peek()
	memory, now := view.memory, view.stoppedAt
	if view.running {
		// A step on a copy takes in the reports that the loop has yet to get to.
		now = r.config.Clock.Now()
		memory, _, _ = syncer.Step(memory, syncer.Input{Now: now, Reports: reports, Carried: carried})
	}
	explanations, _ := memory.Explain(now) // the loop tells OnError if the reports cannot be evaluated
	return State{
		Status: memory.Status(now), Published: memory.Published(), Explanations: explanations,
		LastReport: heard, FailedWrites: view.failures,
	}
}

// Flush waits until the server has the status that follows from all that was reported before
// the call. Use it before the process exits. Text and timers skip their ten-second wait, but a
// fault still waits for its delay: to store Degraded and exit, report it with [conditions.NoDelay].
//
// If Start has not been called, Flush blocks until it is. It goes on waiting while writes fail.
// It returns an error if ctx ends first, or if Start has returned. On a shadow it waits until the
// status has been compared with the live one.
func (r *Reporter) Flush(ctx context.Context) error {
	mine := r.board.askForFlush()
	for {
		view := r.board.look()
		switch {
		case view.flushed >= mine:
			return nil
		case !view.running && !view.stoppedAt.IsZero():
			return r.notFlushed(errors.New("the reporter has stopped"), view.lastErr)
		case ctx.Err() != nil:
			return r.notFlushed(ctx.Err(), view.lastErr)
		}
		select {
		case <-view.moved:
		case <-ctx.Done():
		}
	}
}

func (r *Reporter) notFlushed(why, lastErr error) error {
	if lastErr != nil {
		why = fmt.Errorf("%w; last failure: %w", why, lastErr)
	}
	return fmt.Errorf("the status of %q was not confirmed: %w", r.config.Name, why)
}

// board is where the loop posts its state for other goroutines, and where they ask for a flush.
type board struct {
	// flushing has a value when a flush was asked for.
	flushing chan struct{}

	mu    sync.Mutex
	view  view
	asked syncer.Ticket
}

type view struct {
	memory    syncer.Memory
	running   bool
	stoppedAt time.Time
	failures  int
	// lastErr is nil once a sync has succeeded.
	lastErr error
	// flushed is the last ticket that was served, and moved is closed when a Flush should look again.
	flushed syncer.Ticket
	moved   chan struct{}
}

func newBoard() *board {
	return &board{flushing: make(chan struct{}, 1), view: view{moved: make(chan struct{})}}
}

func (b *board) look() view {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.view
}

func (b *board) askForFlush() syncer.Ticket {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.asked++
	signal(b.flushing)
	return b.asked
}

// waitingFlush returns the newest ticket, or 0 if it has been served, perhaps by an earlier run.
func (b *board) waitingFlush() syncer.Ticket {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.asked == b.view.flushed {
		return 0
	}
	return b.asked
}

func (b *board) post(memory syncer.Memory) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.view.memory, b.view.running = memory, true
}

func (b *board) failed(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.view.failures++
	b.view.lastErr = err
}

func (b *board) succeeded(flushed syncer.Ticket) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.view.lastErr = nil
	if flushed > b.view.flushed {
		b.view.flushed = flushed
		b.wakeFlushes()
	}
}

func (b *board) stopped(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.view.running, b.view.stoppedAt = false, now
	b.wakeFlushes()
}

func (b *board) wakeFlushes() {
	close(b.view.moved)
	b.view.moved = make(chan struct{})
}
