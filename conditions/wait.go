package conditions

import (
	"slices"
	"time"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// WaitState is where a wait stands.
type WaitState string

const (
	// StateWaiting means that the fault is reported, but its delay has not run out.
	StateWaiting WaitState = "Waiting"
	// StateShown means that the fault has lasted, and its condition is unhealthy.
	StateShown WaitState = "Shown"
	// StateRecovering means that the fault has gone, but not yet for the whole recovery window.
	StateRecovering WaitState = "Recovering"
	// StateFrozen means that the wait can neither run out nor end for now, mostly because the source is
	// blind. Its time goes on counting.
	StateFrozen WaitState = "Frozen"
)

// moment is what every step knows beyond its own member.
type moment struct {
	was          *memory
	legacy       legacy
	now, started time.Time
	// release is the wanted version.
	release string
	// delays are the policy's, resolved.
	delays Delays
	publication
}

// pending reports whether the release is still to be published.
func (m *moment) pending() bool { return m.published != m.release }

// wait is a timer as it stands now.
type wait struct {
	timer.Timer
	state WaitState
	// deadline is when it changes by itself, if it does.
	deadline time.Time
	// causes are what is reported for it now. There are none while it is recovering or frozen.
	causes []message.Cause
	// inherited marks a wait that stands for a verdict of other code.
	inherited bool
}

// shownReason is the reason that the wait gives its condition.
func (w wait) shownReason() string {
	if w.Kind == timer.Progress {
		return ReasonProgressStalled
	}
	return w.Reason
}

// run is the wait of a timer whose causes are reported. It is shown once due has come, and then stays so.
func run(t timer.Timer, causes []message.Cause, due, now time.Time) wait {
	t.Gone = time.Time{}
	if !t.Fired && !t.Overdue && due.After(now) {
		return wait{Timer: t, state: StateWaiting, deadline: due, causes: causes}
	}
	if !t.Fired {
		t.Fired, t.Overdue, t.Since = true, false, now
	}
	return wait{Timer: t, state: StateShown, causes: causes}
}

// freeze is the rule "Blind is not healthy": the timer of a member that cannot see neither fires nor ends.
func freeze(t timer.Timer) wait { return wait{Timer: t, state: StateFrozen} }

// outcome is what the stages decided for one member.
type outcome struct {
	*member
	waits []wait
	// faults are all that it reports now, also those that a rollout excuses.
	faults []fault
	// advanced is whether it has just made progress towards the pending release.
	advanced bool
}

// fault is the findings that share one timer.
type fault struct {
	id     timer.ID
	causes []message.Cause
	// since is the earliest time that one of them is known to have held without an excuse. It is not after now.
	since time.Time
	// began is the earliest time that one of them gives, excused or not. It is zero if one gives none.
	began time.Time
	// excused is whether the rollout that is under way keeps their timer from running.
	excused bool
}

// turned reports whether the member makes the condition unhealthy.
func (o outcome) turned(typ conditionType) bool {
	for i := range o.waits {
		if o.waits[i].Turned(typ) {
			return true
		}
	}
	return false
}

// with returns the outcome with these waits in place of any for the same timers.
// A fired one also ends the streak for its condition, which has nothing left to wait for.
func (o outcome) with(waits ...wait) outcome {
	replaced := map[timer.ID]bool{}
	for _, w := range waits {
		replaced[w.ID] = true
		if w.Fired {
			replaced[w.Kind.Streak().Usual()] = true
		}
	}
	kept := slices.DeleteFunc(slices.Clone(o.waits), func(w wait) bool { return replaced[w.ID] })
	o.waits = slices.Concat(kept, waits)
	return o
}

// withOperator adds waits that belong to the operator as a whole. Its outcome is the last.
func withOperator(outcomes []outcome, waits []wait, was *memory) []outcome {
	if len(waits) == 0 {
		return outcomes
	}
	operator := outcome{member: &member{owner: timer.Operator(), stored: was.timers.Of(timer.Operator())}}
	if last := len(outcomes) - 1; last >= 0 && outcomes[last].owner == timer.Operator() {
		outcomes, operator = outcomes[:last], outcomes[last]
	}
	return append(slices.Clip(outcomes), operator.with(waits...))
}

func anyTurned(outcomes []outcome, typ conditionType) bool {
	return slices.ContainsFunc(outcomes, func(o outcome) bool { return o.turned(typ) })
}

// decision is all that was decided, before it is put into words.
type decision struct {
	*moment
	outcomes []outcome
	extras   extras
	// expiry is when the next report expires.
	expiry time.Time
	// noReports is whether no source has reported yet.
	noReports bool
}

func (d *decision) anyBlind() bool {
	return slices.ContainsFunc(d.outcomes, func(o outcome) bool { return o.blind() })
}

// next is the rule "Exact wake-up".
func (d *decision) next() time.Time {
	next := d.expiry
	for _, o := range d.outcomes {
		for _, w := range o.waits {
			next = earliest(next, w.deadline)
		}
	}
	return next
}
