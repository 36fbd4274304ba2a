// Package timer is the state machine's memory: the kinds of timer, their states, and how they
// are stored in the status, as the lines of one condition. Package tracker decides when they move.
package timer

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/status"
)

// State is where a timer stands. Only the methods of [Timer] change it:
//
//	Start          Fire              Suppress
//	────> Pending ─────> Firing ───────────────> Overdue ──Fire──> Firing
//	        │ ▲           │ ▲                      │ ▲
//	  Clear ▼ │ Resume    ▼ │                      ▼ │
//	      Clearing      Recovering           OverdueClearing
//
// Restart leads back to Pending. Freeze stops a timer in any state until Resume.
type State int

const (
	// Pending means that its fault is there, and its delay has not run out.
	Pending State = iota
	// Firing means that its delay has run out, and it makes its condition unhealthy.
	Firing
	// Overdue means that its delay has run out, but it may not show: someone has made its
	// condition healthy by hand, or its owner is optional. It fires as soon as it may.
	Overdue
	// Clearing is Pending with a fault that has gone, but not yet for the whole Recovery delay.
	Clearing
	// Recovering is the same for Firing. Its condition is still unhealthy.
	Recovering
	// OverdueClearing is the same for Overdue.
	OverdueClearing
)

// Freeze is why a timer can neither fire nor end for now. Its time goes on counting. WhileBlind and
// WhileAsked are stored, because their end can start the wait again.
type Freeze int

const (
	// Running means that it is not frozen.
	Running Freeze = iota
	// WhileBlind means that its owner has not reported, or could not look.
	WhileBlind
	// WhileExcused means that a rollout excuses its fault.
	WhileExcused
	// WhileHolderDegraded means that what holds the release is Degraded by a timer of its own.
	WhileHolderDegraded
	// WhileAsked means that the caller has asked for it, as with a Paused finding.
	WhileAsked
)

// Timer is the memory of one wait. Its methods return a changed copy.
type Timer struct {
	ID
	// Reason is that of its fault. It is empty if the timer was stored before it fired.
	Reason string
	Details

	state   State
	freeze  Freeze
	since   time.Time
	cleared time.Time
}

// Details are the figures that a timer remembers.
type Details struct {
	// Low is the least that was seen to remain of a change, or the fewest sources that held a release. Zero is not known.
	Low int
	// High is the most that was seen to be done of it. Zero is not known.
	High int
	// Revision is the [Hash] of the name of that change, if it has one.
	Revision string
	// Longest is the longest delay among the waits that the timer stands for. On a progress timer it
	// is the grace that it has been given, and on a cumulative one how long its fault must stay away once it has fired.
	Longest time.Duration
	// Release is the [Hash] of the release that the timer is about.
	Release string
	// Restarts counts the fresh starts that the timer has asked for.
	Restarts int
	// Required marks the timers of a part that can hold the version although its source cannot.
	Required bool
	// Returned is when a resource's fault last came back before it had recovered.
	Returned time.Time
}

// Start returns a pending timer that counts from since.
func Start(id ID, since time.Time) Timer { return Timer{ID: id, since: since} }

// Fire makes the timer turn its condition, from now on unless it does so already.
func (t Timer) Fire(now time.Time) Timer {
	if !t.Fired() {
		t.since = now
	}
	t.state, t.freeze, t.cleared = Firing, Running, time.Time{}
	return t
}

// Suppress keeps a timer that has run out from turning its condition.
func (t Timer) Suppress() Timer {
	t.state = Overdue
	if !t.cleared.IsZero() {
		t.state = OverdueClearing
	}
	return t
}

// Clear notes that the fault is gone, since now unless it was gone before.
func (t Timer) Clear(now time.Time) Timer {
	switch t.state {
	case Pending:
		t.state = Clearing
	case Firing:
		t.state = Recovering
	case Overdue:
		t.state = OverdueClearing
	case Clearing, Recovering, OverdueClearing:
	}
	t.freeze, t.cleared = Running, status.Earliest(t.cleared, now)
	return t
}

// Resume notes that the fault is there. It undoes Clear and Freeze.
func (t Timer) Resume() Timer {
	switch t.state {
	case Clearing:
		t.state = Pending
	case Recovering:
		t.state = Firing
	case OverdueClearing:
		t.state = Overdue
	case Pending, Firing, Overdue:
	}
	t.freeze, t.cleared = Running, time.Time{}
	return t
}

// Freeze keeps the timer in its state.
func (t Timer) Freeze(why Freeze) Timer {
	t.freeze = why
	return t
}

// Restart makes the timer pending, and count from since.
func (t Timer) Restart(since time.Time) Timer {
	t.state, t.freeze, t.since, t.cleared = Pending, Running, since, time.Time{}
	return t
}

// Backdate makes a timer that has not fired count from since, if that is earlier.
func (t Timer) Backdate(since time.Time) Timer {
	if !t.Fired() {
		t.since = status.Earliest(t.since, since)
	}
	return t
}

// State returns where the timer stands.
func (t Timer) State() State { return t.state }

// Frozen returns why the timer is frozen, or Running.
func (t Timer) Frozen() Freeze { return t.freeze }

// Since returns when the wait began or, once the timer has fired, when it did.
func (t Timer) Since() time.Time { return t.since }

// Cleared returns when the fault went away. It is zero while the fault is there.
func (t Timer) Cleared() time.Time { return t.cleared }

// Fired reports whether the timer makes its condition unhealthy.
func (t Timer) Fired() bool { return t.state == Firing || t.state == Recovering }

// RanOut reports whether its delay is over, be it shown or not.
func (t Timer) RanOut() bool { return t.state != Pending && t.state != Clearing }

// Turned reports whether the timer makes that condition unhealthy.
func (t Timer) Turned(typ configv1.ClusterStatusConditionType) bool {
	return t.Fired() && t.Kind.Turns() == typ
}

// Behind reports whether the timer makes that condition unhealthy or, for Progressing, keeps it True.
func (t Timer) Behind(typ configv1.ClusterStatusConditionType) bool {
	keepsProgressing := t.Kind == Progress && typ == configv1.OperatorProgressing
	return t.Turned(typ) || keepsProgressing
}
