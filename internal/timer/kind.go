package timer

import (
	"cmp"
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

// Kind is what a timer waits on.
type Kind int

// The kinds. Each has one row in the table below.
const (
	None Kind = iota

	Outage   // Unavailable findings
	Fault    // Degraded and Unavailable findings
	Blocker  // NotUpgradeable findings
	Error    // a report's error
	Progress // a change or a release that has yet to finish
	Absence  // a source that has yet to report

	OutageStreak  // one outage after another
	FaultStreak   // one fault or error after another
	BlockerStreak // one upgrade blocker after another

	Release // a release that makes no progress
	Held    // nothing; it records that its owner has held that release
	Limit   // reports that are more than a status can hold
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
	// Streak is the kind that carries on when its wait is cut short.
	Streak Kind
	// Priority says which timers are kept when a status has no room for all: the highest.
	Priority int

	// Fires is whether it can turn its condition by itself.
	Fires bool
	// OnFault is whether it runs while a finding or an error is reported.
	OnFault bool
	// PerDelay is whether an owner has one for each delay among its findings.
	PerDelay bool
	// Excusable is whether a rollout can excuse its findings.
	Excusable bool
	// Recovers is whether its fault must stay away for the Recovery delay to count as gone.
	Recovers bool
}

const (
	available   = configv1.OperatorAvailable
	degraded    = configv1.OperatorDegraded
	upgradeable = configv1.OperatorUpgradeable
)

var specs = [...]Spec{
	Outage:   {Name: "unavailable", Wait: "Outage", Turns: available, Delay: unavailableDelay, Streak: OutageStreak, Priority: 3, Fires: true, OnFault: true, PerDelay: true, Excusable: true},
	Fault:    {Name: "degraded", Wait: "Fault", Turns: degraded, Delay: degradedDelay, Streak: FaultStreak, Fires: true, OnFault: true, PerDelay: true, Excusable: true, Recovers: true},
	Blocker:  {Name: "notupgradeable", Wait: "NotUpgradeable", Turns: upgradeable, Streak: BlockerStreak, Priority: 2, Fires: true, OnFault: true, PerDelay: true},
	Error:    {Name: "error", Wait: "Error", Turns: degraded, Delay: degradedDelay, Streak: FaultStreak, Fires: true, OnFault: true, Recovers: true},
	Progress: {Name: "progressing", Wait: "Progress", Turns: degraded, Delay: stallDelay, Streak: FaultStreak, Priority: 1, Fires: true},
	Absence:  {Name: "absent", Wait: "Absence", Turns: degraded, Delay: stallDelay, Streak: FaultStreak, Fires: true},

	OutageStreak:  {Name: "unavailable-streak", Wait: "Streak", Turns: available, Priority: 3},
	FaultStreak:   {Name: "degraded-streak", Wait: "Streak", Turns: degraded, Recovers: true},
	BlockerStreak: {Name: "notupgradeable-streak", Wait: "Streak", Turns: upgradeable, Priority: 2},

	Release: {Name: "release", Wait: "Release", Turns: degraded, Priority: 4, Fires: true},
	Held:    {Name: "held"},
	Limit:   {Name: "limit", Wait: "Limit", Turns: degraded, Fires: true},
}

// Spec returns the kind's row of the table.
func (k Kind) Spec() Spec { return specs[k] }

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

// Delays are the waits of one owner, in whole seconds. Zero means at once.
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

// ID returns the ID of the owner's timer of that kind that waits so long.
func (d Delays) ID(kind Kind, delay time.Duration) ID {
	if delay == d.Of(kind.Usual()) {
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
