package conditions

import (
	"cmp"
	"slices"
	"time"

	"github.com/steadystate/steadystate/internal/timer"
)

// timersPerKind is the rule "A source has few timers": this many of each kind for faults that are
// reported, and as many for those that are only remembered. A streak covers the ones left out.
const timersPerKind = 8

// mostUrgent keeps the faults that are shown already, or will be first.
func mostUrgent(m *member, faults []fault) []fault {
	due := func(f fault) time.Time {
		t, _ := m.stored.Get(f.id)
		if t.Fired {
			return time.Time{}
		}
		return earliest(t.Since, f.since).Add(m.delay(f.id))
	}
	return firstOfEachKind(faults, func(f fault) timer.Kind { return f.id.Kind }, func(a, b fault) int {
		return cmp.Or(trueFirst(!a.excused, !b.excused), due(a).Compare(due(b)), a.id.Compare(b.id))
	})
}

// bestRemembered keeps the waits that have been shown, and then those with the shortest delays.
func bestRemembered(lapsed []wait) []wait {
	return firstOfEachKind(lapsed, func(w wait) timer.Kind { return w.Kind }, func(a, b wait) int {
		return cmp.Or(trueFirst(a.Fired, b.Fired), a.Compare(b.ID))
	})
}

func firstOfEachKind[T any](items []T, kindOf func(T) timer.Kind, compare func(a, b T) int) []T {
	if len(items) <= timersPerKind {
		return items
	}
	var kept []T
	counts := map[timer.Kind]int{}
	for _, item := range slices.SortedFunc(slices.Values(items), compare) {
		counts[kindOf(item)]++
		if counts[kindOf(item)] <= timersPerKind {
			kept = append(kept, item)
		}
	}
	return kept
}
