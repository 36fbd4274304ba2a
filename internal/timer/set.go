package timer

import (
	"slices"
	"sort"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/status"
)

// Set is the timers of one owner, sorted by ID.
type Set []Timer

// Get returns the timer with that ID, and whether there is one. If not, the timer is zero.
func (s Set) Get(id ID) (Timer, bool) {
	i, found := s.index(id)
	if !found {
		return Timer{}, false
	}
	return s[i], true
}

func (s Set) index(id ID) (int, bool) {
	return sort.Find(len(s), func(i int) int { return id.Compare(s[i].ID) })
}

// Turned reports whether one of the timers makes that condition unhealthy.
func (s Set) Turned(typ configv1.ClusterStatusConditionType) bool {
	return slices.ContainsFunc(s, func(t Timer) bool { return t.Turned(typ) })
}

// Owned is a set with its owner.
type Owned struct {
	Owner Owner
	Set   Set
}

// All is the timers of a status, sorted by owner.
type All []Owned

// Of returns the owner's timers.
func (a All) Of(owner Owner) Set {
	i, found := a.index(owner)
	if !found {
		return nil
	}
	return a[i].Set
}

// PartsOf returns the timers of a source's parts, which sort right after it.
func (a All) PartsOf(source Owner) All {
	first, found := a.index(source)
	if found {
		first++
	}
	end := first
	for end < len(a) && a[end].Owner.Source == source.Source {
		end++
	}
	return a[first:end]
}

// RewordEvery is the least time from a write of a resource's status to one that changes only details.
const RewordEvery = 10 * time.Second

// LastWrite returns when a status with these timers was last written, as far as it tells: the latest
// of its transition times and rewordings. One after now is from a clock that ran ahead, and does not count.
func (a All) LastWrite(transitions []time.Time, now time.Time) time.Time {
	times := slices.Clone(transitions)
	for _, owned := range a {
		for _, t := range owned.Set {
			times = append(times, t.Reworded)
		}
	}
	var last time.Time
	for _, at := range times {
		if !at.After(now) {
			last = status.Latest(last, at)
		}
	}
	return last
}

func (a All) index(owner Owner) (int, bool) {
	return sort.Find(len(a), func(i int) int { return owner.Compare(a[i].Owner) })
}
