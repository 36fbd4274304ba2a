package tracker

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

type conditionType = configv1.ClusterStatusConditionType

// The reasons that the tracker gives or reads. Package conditions exports them.
const (
	reasonStalled         = "ProgressStalled"
	reasonAbsent          = "SourceAbsent"
	reasonAwaitingSources = "AwaitingSources"
)

// Input is what holds for all components in one evaluation.
type Input struct {
	Previous *Previous
	// Now and Started are in whole seconds. Started is when this process began, if that is known.
	Now, Started time.Time
	// Release is the wanted version, and Pending whether it is still to be published. A resource may
	// have no release. It is then pending until it is first available, with no bound on that.
	Release string
	Pending bool
	// Delays are the policy's.
	Delays timer.Delays
	// FreshStarts is how often one timer may start again, or forget how far its change had got. A gap,
	// a new revision, a new release or a part that leaves each take one. The count ends only with the timer.
	FreshStarts int

	// releaseChanged is what ReleaseChanged returns. Track works it out once for all components.
	releaseChanged bool
}

// Component is one source or part as it is seen now.
type Component struct {
	Owner timer.Owner
	// Name is what messages call it.
	Name   string
	Delays timer.Delays

	// A component is blind in one of three ways.
	Absent      bool // it is a source that has not reported
	Failed      bool // it could not look, or its report has expired
	SourceBlind bool // it is a part, and its source is blind

	// MayStaySilent is whether its absence is no fault.
	MayStaySilent bool
	// Essential is whether its outage makes the operator unavailable.
	Essential bool
	// Required is whether it can hold the version, and so stall.
	Required bool

	Faults     []Fault
	Recoveries []Recovery

	Work Work
	// Paused is whether it cannot go on for now, so that it does not stall. Unbounded is whether
	// it may then hold a release for any time.
	Paused, Unbounded bool
	// Grace is added to its Stall delay.
	Grace time.Duration
	// Awaited says what it is waiting for, unless it is finished.
	Awaited []message.Cause
	// Remaining is how much of its change is left and Done how much is not, or zero. Revision is the hash of that change's name.
	Remaining, Done int
	Revision        string
}

// Blind reports whether the component's faults may be incomplete.
func (c *Component) Blind() bool { return c.Absent || c.Failed || c.SourceBlind }

// HoldsVersion reports whether the component keeps a new version from being published.
func (c *Component) HoldsVersion() bool { return c.Required && !c.seenToFinish() }

func (c *Component) seenToFinish() bool { return !c.Blind() && c.Work == Finished }

func (c *Component) isPart() bool { return c.Owner.Part != "" }

// Work is how far a component is from what is wanted. Of several, the last in this list counts.
type Work int

const (
	// Finished means that it is as wanted.
	Finished Work = iota
	// Unfinished means that it is not, but nothing proves a change.
	Unfinished
	// Changing means that a change is under way.
	Changing
)

// Fault is something that turns a condition if it lasts. Its delay is not Never.
type Fault struct {
	// Timer is the one that waits on it.
	Timer timer.ID
	Cause message.Cause
	// Since is when it began, if that is known.
	Since time.Time
	// Separate is whether its wait counts from no earlier than Since, rather than from no later.
	Separate bool
	// NormalInRollout is whether a healthy change causes it too.
	NormalInRollout bool
	// NormalInPause is whether it is no fault while its component is paused in a pending release.
	NormalInPause bool
}

// Wait is a timer as it stands now.
type Wait struct {
	timer.Timer
	// Deadline is when it changes by itself, if it does.
	Deadline time.Time
	// Causes are what is reported for it now. There are none while it is only remembered.
	Causes []message.Cause
	// Inherited marks a wait that stands for a condition that other code left unhealthy.
	Inherited bool
}

// Waits are those of one owner.
type Waits []Wait

// Turned reports whether one of the waits makes the condition unhealthy.
func (waits Waits) Turned(typ conditionType) bool {
	return slices.ContainsFunc(waits, func(w Wait) bool { return w.Turned(typ) })
}

// find returns the wait for that timer, and whether there is one.
func (waits Waits) find(id timer.ID) (Wait, bool) {
	i := slices.IndexFunc(waits, func(w Wait) bool { return w.ID == id })
	if i < 0 {
		return Wait{}, false
	}
	return waits[i], true
}

// Track moves every timer to the present. It returns the waits of each component, in their order,
// and those of the operator as a whole.
func Track(in Input, components []*Component) (each []Waits, operator Waits) {
	inherited := in.Previous.unexplained(in.Release)
	in.releaseChanged = in.ReleaseChanged()
	all := make([]tracked, len(components), len(components)+1)
	for i, c := range components {
		all[i] = step(tracked{Component: c, stored: in.Previous.Timers.Of(c.Owner)}, &in, inherited)
	}
	all = keepUnhealthy(append(all, in.operator().with(trackRelease(all, &in)...)), &in, inherited)

	each = make([]Waits, len(all))
	for i := range all {
		each[i] = all[i].waits
	}
	return each[:len(components)], each[len(components)]
}

// tracked is a component with what has been decided for it so far. Each step returns a new one.
type tracked struct {
	*Component
	stored timer.Set
	// faults are all that it reports now, also those that a rollout excuses.
	faults []faultGroup
	waits  Waits
	// progressed is whether its change has just got further than ever, and advanced whether it has
	// just made progress towards the pending release.
	progressed, advanced bool
}

// step moves the timers of one component. It knows nothing of the others.
func step(c tracked, in *Input, inherited []conditionType) tracked {
	c = trackProgress(c, in, slices.Contains(inherited, configv1.OperatorProgressing))
	c.faults = mostUrgent(c, groupFaults(c, in))
	c.stored = withoutFirstSight(c, in.Now)
	c.waits = append(trackFaults(c, in), c.waits...)
	if c.Absent && !c.MayStaySilent {
		c.waits = append(c.waits, trackAbsence(c, in))
	}
	c = trackStreaks(c, in)
	c = trackUnwell(c, in)
	return recordHold(c, in)
}

// with returns the component with these waits in place of any for the same timers.
func (c tracked) with(waits ...Wait) tracked {
	if len(waits) == 0 {
		return c
	}
	kept := slices.DeleteFunc(slices.Clone(c.waits), func(old Wait) bool {
		_, replaced := Waits(waits).find(old.ID)
		return replaced
	})
	c.waits = slices.Concat(kept, waits)
	return c
}

// withoutCountersOf ends the streak and the last resort of each condition that the given waits turn. Those
// two only count so that the condition turns in the end. Once a crash has made Degraded True, they have done their job.
func (c tracked) withoutCountersOf(waits Waits) tracked {
	done := func(w Wait) bool {
		isCounter := w.Kind.IsStreak() || w.Kind == timer.Unwell
		return isCounter && !w.Fired() && waits.Turned(w.Kind.Turns())
	}
	if slices.ContainsFunc(c.waits, done) {
		c.waits = slices.DeleteFunc(slices.Clone(c.waits), done)
	}
	return c
}

// timer returns the component's stored timer of that kind, or else one that starts now.
func (c tracked) timer(kind timer.Kind, now time.Time) (t timer.Timer, stored bool) {
	t, stored = c.stored.Get(kind.Usual())
	if !stored {
		t = timer.Start(kind.Usual(), now)
	}
	return t, stored
}

// reached reports whether a deadline has come. A zero one never does.
func reached(deadline, now time.Time) bool { return !deadline.IsZero() && !deadline.After(now) }

// run returns the wait of a timer whose causes are reported. It fires once due has come, and then stays so.
func run(t timer.Timer, causes []message.Cause, due, now time.Time) Wait {
	if t.RanOut() || reached(due, now) {
		return Wait{Timer: t.Fire(now), Causes: causes}
	}
	return Wait{Timer: t.Resume(), Deadline: due, Causes: causes}
}

// frozen returns the wait of a timer that can neither fire nor end for now.
func frozen(t timer.Timer, why timer.Freeze) Wait { return Wait{Timer: t.Freeze(why)} }

// Limit returns the operator's wait for reports that are more than a status can hold, if there is one. The causes show at
// once, and then recover like a fault. They are not over while a component is blind, since its report may be the large one.
func Limit(in Input, causes []message.Cause, anyBlind bool) Waits {
	operator := in.operator()
	operator.Failed = anyBlind
	t, stored := operator.timer(timer.Limit, in.Now)
	switch {
	case len(causes) > 0:
		t.Reason = causes[0].Reason
		return Waits{run(t, causes, in.Now, in.Now)}
	case stored && t.RanOut():
		return awaitRecovery(operator.Component, t, &in)
	}
	return nil
}

// operator returns the owner of the timers that belong to no source.
func (in *Input) operator() tracked {
	return tracked{Component: &Component{Owner: timer.Operator(), Delays: in.Delays}, stored: in.Previous.Timers.Of(timer.Operator())}
}
