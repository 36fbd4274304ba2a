package syncer

import (
	"maps"
	"slices"
	"time"

	"github.com/steadystate/steadystate/internal/timer"
)

// A timer is usually stored with the next routine write, up to ten seconds later. An operator that
// crashes every nine seconds would then store none: its outage would start anew in each process,
// and its old Degraded would never begin to recover. So in each process, the first change to each
// group of timers is urgent. Later ones are routine, so that a fault that flaps stays cheap.

// timerGroup is the timers of one kind that a source and its parts have. If one write served all
// groups, a controller that fails as it starts could use it up before another reports its outage.
type timerGroup struct {
	source string
	kind   timer.Kind
}

// timerGroups is a set. Memories share it, so it is never changed.
type timerGroups map[timerGroup]bool

func (g timerGroups) with(more []timerGroup) timerGroups {
	if len(more) == 0 {
		return g
	}
	all := make(timerGroups, len(g)+len(more))
	maps.Copy(all, g)
	for _, group := range more {
		all[group] = true
	}
	return all
}

// firstChanges returns the groups that differ between two statuses in any way, and that this process
// has not stored yet. It leaves out sources that have not reported, and timers that are only frozen
// by an error: every start makes those change, and the next report changes them again.
func (m Memory) firstChanges(before, after operatorStatus, now time.Time) []timerGroup {
	was, is := groupTimers(before, now), groupTimers(after, now)
	either := maps.Clone(was)
	maps.Copy(either, is)

	var changed []timerGroup
	for group := range either {
		_, absent := is[timerGroup{group.source, timer.Absence}]
		if !absent && !m.storedTimers[group] && !slices.EqualFunc(was[group], is[group], sameOrFrozen) {
			changed = append(changed, group)
		}
	}
	return changed
}

type partTimer struct {
	part  string
	timer timer.Timer
}

func sameOrFrozen(was, is partTimer) bool {
	onlyFrozen := was.part == is.part && was.timer.ID == is.timer.ID && is.timer.Frozen() == timer.WhileBlind
	return was == is || onlyFrozen
}

func groupTimers(s operatorStatus, now time.Time) map[timerGroup][]partTimer {
	groups := map[timerGroup][]partTimer{}
	for _, owned := range timer.Decode(s.Conditions, now) {
		for _, t := range owned.Set {
			group := timerGroup{owned.Owner.Source, t.Kind}
			groups[group] = append(groups[group], partTimer{owned.Owner.Part, t})
		}
	}
	return groups
}
