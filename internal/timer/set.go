package timer

import (
	"slices"
	"sort"

	configv1 "github.com/openshift/api/config/v1"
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
	Names Names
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

func (a All) index(owner Owner) (int, bool) {
	return sort.Find(len(a), func(i int) int { return owner.Compare(a[i].Owner) })
}
