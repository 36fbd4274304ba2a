package timer

import (
	"cmp"
	"math"
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

// Kind is what a timer waits on.
type Kind int

// The kinds. Each has one row in the table below.
const (
	None Kind = iota

	Outage     // Unavailable findings
	Fault      // Degraded and Unavailable findings
	Cumulative // Degraded findings that count if they are there most of the time
	Blocker    // NotUpgradeable findings
	Terminal   // Terminal findings
	LongPause  // Paused findings that have a delay
	Error      // a report's error
	Progress   // a change or a release that has yet to finish
	Absence    // a source that has yet to report

	OutageStreak  // one outage after another
	FaultStreak   // one fault or error after another
	BlockerStreak // one upgrade blocker after another
	Unwell        // faults and rollouts in turn

	Release // a release that makes no progress
	Held    // nothing; it records how far its owner has got for that release
	Limit   // reports that are more than a status can hold

	Starting // nothing; it records that a resource without a release has not been available yet
	Wording  // nothing; it records when only a resource's messages last changed
	Chance   // nothing; it counts the edits for which a resource that is Degraded was not Stalled
)

// Spec is all that differs between the kinds of timer.
type Spec struct {
	// Name is how the kind is stored, so it never changes.
	Name string
	// Wait is what Explain calls it. Without one, Explain leaves it out.
	Wait string
	// Turns is the condition that the timer is about.
	Turns configv1.ClusterStatusConditionType
	// Delay picks its usual delay from its owner's. Without one, it has none.
	Delay func(Delays) time.Duration
	// Span is how many times its [Details].Longest it waits on top of that.
	Span int
	// Streak is the kind that carries on when its wait is cut short.
	Streak Kind
	// Priority says which timers are kept when a status has no room for all: the highest.
	Priority int

	// OnFault is whether it runs while a finding or an error is reported.
	OnFault bool
	// PerDelay is whether an owner has one for each delay among its findings.
	PerDelay bool
	// Excusable is whether a rollout can excuse its findings.
	Excusable bool
	// Recovers is whether its fault must stay away for the Recovery delay to count as gone.
	Recovers bool
	// NoTakeover is whether it neither takes over from a fault that ends, nor lets one take over.
	NoTakeover bool
}

const (
	available   = configv1.OperatorAvailable
	degraded    = configv1.OperatorDegraded
	upgradeable = configv1.OperatorUpgradeable
)

var specs = [...]Spec{
	Outage:     {Name: "unavailable", Wait: "Outage", Turns: available, Delay: unavailableDelay, Streak: OutageStreak, Priority: 3, OnFault: true, PerDelay: true, Excusable: true},
	Fault:      {Name: "degraded", Wait: "Fault", Turns: degraded, Delay: degradedDelay, Streak: FaultStreak, OnFault: true, PerDelay: true, Excusable: true, Recovers: true},
	Cumulative: {Name: "cumulative", Wait: "Fault", Turns: degraded, OnFault: true, PerDelay: true, Excusable: true, Recovers: true, NoTakeover: true},
	Blocker:    {Name: "notupgradeable", Wait: "NotUpgradeable", Turns: upgradeable, Streak: BlockerStreak, Priority: 2, OnFault: true, PerDelay: true},
	Terminal:   {Name: "terminal", Wait: "Terminal", Turns: degraded, Streak: FaultStreak, OnFault: true, NoTakeover: true},
	LongPause:  {Name: "paused", Wait: "Fault", Turns: degraded, Streak: FaultStreak, OnFault: true, PerDelay: true, NoTakeover: true},
	Error:      {Name: "error", Wait: "Error", Turns: degraded, Delay: degradedDelay, Streak: FaultStreak, OnFault: true, Recovers: true},
	Progress:   {Name: "progressing", Wait: "Progress", Turns: degraded, Delay: stallDelay, Span: 1, Streak: FaultStreak, Priority: 1},
	Absence:    {Name: "absent", Wait: "Absence", Turns: degraded, Delay: stallDelay, Streak: FaultStreak},

	OutageStreak:  {Name: "unavailable-streak", Wait: "Streak", Turns: available, Span: 1, Priority: 3},
	FaultStreak:   {Name: "degraded-streak", Wait: "Streak", Turns: degraded, Span: 1, Recovers: true},
	BlockerStreak: {Name: "notupgradeable-streak", Wait: "Streak", Turns: upgradeable, Span: 1, Priority: 2},
	Unwell:        {Name: "unwell", Wait: "Unwell", Turns: degraded, Span: 3, Recovers: true},

	Release: {Name: "release", Wait: "Release", Turns: degraded, Span: 3, Priority: 4},
	Held:    {Name: "held"},
	Limit:   {Name: "limit", Wait: "Limit", Turns: degraded, Recovers: true, NoTakeover: true},

	Starting: {Name: "starting", Priority: 4},
	Wording:  {Name: "wording"},
	Chance:   {Name: "chance"},
}

// Spec returns the kind's row of the table.
func (k Kind) Spec() Spec { return specs[k] }

// IsStreak reports whether timers of this kind stand for one fault after another.
func (k Kind) IsStreak() bool { return k == OutageStreak || k == FaultStreak || k == BlockerStreak }

// Turns returns the condition that timers of this kind are about, or "" for none.
func (k Kind) Turns() configv1.ClusterStatusConditionType { return specs[k].Turns }

// kindNamed returns the kind with that stored name, or None.
func kindNamed(name string) Kind {
	for kind := range specs {
		if specs[kind].Name == name {
			return Kind(kind)
		}
	}
	return None
}

// Never is the delay that does not end.
const Never time.Duration = math.MaxInt64

// LongestDelay is the longest other delay that can be stored, about 136 years.
const LongestDelay = math.MaxUint32 * time.Second

// Delays are the waits of one owner, in whole seconds or Never. Zero means at once.
type Delays struct {
	Unavailable, Degraded, Recovery, Stall time.Duration
}

func unavailableDelay(d Delays) time.Duration { return d.Unavailable }
func degradedDelay(d Delays) time.Duration    { return d.Degraded }
func stallDelay(d Delays) time.Duration       { return d.Stall }

// Of returns how long the timer waits.
func (d Delays) Of(id ID) time.Duration {
	usual := id.Kind.Spec().Delay
	switch {
	case id.Delay != UsualDelay:
		return id.Delay
	case usual == nil:
		return 0
	}
	return usual(d)
}

// Due returns when the timer runs out. Zero means never.
func (d Delays) Due(t Timer) time.Time {
	due := After(t.since, d.Of(t.ID))
	for range t.Kind.Spec().Span { // the product could overflow
		due = After(due, t.Longest)
	}
	return due
}

// After returns the end of a delay. Zero means never, in the result as in the start.
func After(start time.Time, delay time.Duration) time.Time {
	if delay == Never || start.IsZero() {
		return time.Time{}
	}
	return start.Add(delay)
}

// ID returns the ID of the owner's timer of that kind that waits so long, if that kind can.
func (d Delays) ID(kind Kind, delay time.Duration) ID {
	if !kind.Spec().PerDelay || delay == d.Of(kind.Usual()) {
		return kind.Usual()
	}
	return ID{kind, delay}
}

// ID tells the timers of one owner apart.
type ID struct {
	Kind  Kind
	Delay time.Duration
}

// UsualDelay in an ID stands for the owner's own delay, so that changing that delay keeps the timer.
const UsualDelay time.Duration = -1

// Usual returns the ID of the timer of this kind that waits the owner's own delay.
func (k Kind) Usual() ID { return ID{k, UsualDelay} }

// Compare orders IDs by the name of their kind, then by delay.
func (id ID) Compare(other ID) int {
	if id.Kind != other.Kind {
		return cmp.Compare(id.Kind.Spec().Name, other.Kind.Spec().Name)
	}
	return cmp.Compare(id.Delay, other.Delay)
}
