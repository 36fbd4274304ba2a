// Package timer is the stored format of the state machine's memory. A timer is kept as an extra
// condition in the status; docs/compatibility.md specifies how it is spelt.
package timer

import (
	"cmp"
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

// Kind is what a timer waits on. The values are stored data.
type Kind string

// The kinds.
const (
	Outage   Kind = "unavailable"
	Fault    Kind = "degraded"
	Error    Kind = "error"
	Blocker  Kind = "notupgradeable"
	Progress Kind = "progressing"
	Absence  Kind = "absent"

	// A streak is how long its owner has had one fault or another. It never fires itself.
	OutageStreak  Kind = "unavailable-streak"
	FaultStreak   Kind = "degraded-streak"
	BlockerStreak Kind = "notupgradeable-streak"

	// Release is how long a release that is not published has made no progress.
	Release Kind = "release"
	// Held only records that its owner has held that release, and how near it came to finishing.
	Held Kind = "held"
	// Limit has fired while the reports are more than a status can hold.
	Limit Kind = "limit"
)

// Turns returns the condition that a fired timer of this kind makes unhealthy, or "" for none.
func (k Kind) Turns() configv1.ClusterStatusConditionType {
	switch k {
	case Outage, OutageStreak:
		return configv1.OperatorAvailable
	case Blocker, BlockerStreak:
		return configv1.OperatorUpgradeable
	case Fault, Error, Progress, Absence, FaultStreak, Release, Limit:
		return configv1.OperatorDegraded
	}
	return ""
}

// Streak returns the kind of streak for the same condition.
func (k Kind) Streak() Kind {
	switch k.Turns() {
	case configv1.OperatorAvailable:
		return OutageStreak
	case configv1.OperatorUpgradeable:
		return BlockerStreak
	default:
		return FaultStreak
	}
}

// Recovers reports whether timers of this kind outlive a short gap in their fault.
func (k Kind) Recovers() bool { return k == Fault || k == Error || k == FaultStreak }

// OnFault reports whether timers of this kind wait on findings or an error.
func (k Kind) OnFault() bool { return k.perDelay() || k == Error }

// perDelay reports whether an owner has a timer of this kind for each delay among its findings.
func (k Kind) perDelay() bool { return k == Outage || k == Fault || k == Blocker }

// UsualDelay in an ID stands for the owner's own delay, so that changing that delay keeps the timer.
const UsualDelay time.Duration = -1

// ID tells the timers of one owner apart.
type ID struct {
	Kind  Kind
	Delay time.Duration
}

// Usual returns the ID of the timer of this kind that waits the owner's own delay.
func (k Kind) Usual() ID { return ID{k, UsualDelay} }

// Compare orders IDs by kind, then delay.
func (id ID) Compare(other ID) int {
	if id.Kind != other.Kind {
		return cmp.Compare(id.Kind, other.Kind)
	}
	return cmp.Compare(id.Delay, other.Delay)
}

// Timer is the memory of one wait.
type Timer struct {
	ID
	// Fired is whether the wait is over.
	Fired bool
	// Since is when the wait began or, once fired, when it ended.
	Since time.Time
	// Gone is when its fault went away, if that is not yet known to be for good.
	Gone time.Time
	// Reason is that of its fault. It is empty if the timer was stored before it fired.
	Reason string
	Details
}

// Turned reports whether the timer makes that condition unhealthy.
func (t *Timer) Turned(typ configv1.ClusterStatusConditionType) bool {
	return t.Fired && t.Kind.Turns() == typ
}

// Behind reports whether the timer makes that condition unhealthy or, for Progressing, keeps it True.
func (t *Timer) Behind(typ configv1.ClusterStatusConditionType) bool {
	return t.Turned(typ) || t.Kind == Progress && typ == configv1.OperatorProgressing
}

// Stamp returns t as the API server stores it: in whole seconds and UTC.
func Stamp(t time.Time) time.Time { return time.Unix(t.Unix(), 0).UTC() }
