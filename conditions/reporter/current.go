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
	// Known is whether the Reporter has been started and has read the ClusterOperator. Until then it cannot tell
	// an install from a restart, and Status, Published and Explanations are empty.
	Known bool
	// Status follows from all reports so far. The server's may be behind it.
	Status configv1.ClusterOperatorStatus
	// Published is whether the server is known to have Policy.Release as the operator's version.
	Published bool
	// Explanations say why Status is what it is, as [conditions.Policy.Explain] does.
	Explanations []conditions.Explanation
	// LastReport is when each source last gave a report that was accepted, changed or not. A source that never has is not in it.
	LastReport map[string]time.Time
	// FailedWrites counts the attempts to store or check the status that were given up, and told
	// to OnError. A request that succeeds when it is repeated, as after a conflict, is not one.
	FailedWrites int
}

// Current returns what the Reporter knows. It makes no request and waits for none, so it suits
// metrics and health checks. After Start has returned, the status stays as it was then.
func (r *Reporter) Current() State {
	view := r.state.get()
	reports, carried, heard := r.inbox.peek()
	memory, now := view.memory, view.stoppedAt
	if view.running {
		// A step on a copy takes in the reports that the loop has yet to get to.
		now = r.config.Clock.Now()
		memory, _, _ = syncer.Step(memory, syncer.Input{Now: now, Reports: reports, Carried: carried})
	}
	explanations, _ := memory.Explain(now) // the loop tells OnError if the reports cannot be evaluated
	return State{
		Known: memory.Known(), Status: memory.Status(now), Published: memory.Published(), Explanations: explanations,
		LastReport: heard, FailedWrites: view.failures,
	}
}

// Flush waits until the server has the status that follows from all that was reported before
// the call. Use it before the process exits. Text and timers skip their ten-second wait, but a
// fault still waits for its delay: to store Degraded and exit, report it as [conditions.Terminal].
//
// If Start has not been called, Flush blocks until it is. It goes on waiting while writes fail. It returns an error if
// ctx ends first, or if Start has returned. On a shadow it waits until the status has been compared with the live one.
func (r *Reporter) Flush(ctx context.Context) error {
	mine := r.state.requestFlush()
	for {
		view := r.state.get()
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

// loopState is where the loop posts its state for other goroutines, and where they ask for a flush.
type loopState struct {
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

func newLoopState() *loopState {
	return &loopState{flushing: make(chan struct{}, 1), view: view{moved: make(chan struct{})}}
}

func (s *loopState) get() view {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.view
}

func (s *loopState) requestFlush() syncer.Ticket {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked++
	signal(s.flushing)
	return s.asked
}

// waitingFlush returns the newest ticket, or 0 if it has been served, perhaps by an earlier run.
func (s *loopState) waitingFlush() syncer.Ticket {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.asked == s.view.flushed {
		return 0
	}
	return s.asked
}

func (s *loopState) set(memory syncer.Memory) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.view.memory, s.view.running = memory, true
}

func (s *loopState) failed(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.view.failures++
	s.view.lastErr = err
}

func (s *loopState) succeeded(flushed syncer.Ticket) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.view.lastErr = nil
	if flushed > s.view.flushed {
		s.view.flushed = flushed
		s.wakeFlushes()
	}
}

func (s *loopState) stopped(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.view.running, s.view.stoppedAt = false, now
	s.wakeFlushes()
}

func (s *loopState) wakeFlushes() {
	close(s.view.moved)
	s.view.moved = make(chan struct{})
}
