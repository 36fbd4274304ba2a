package syncer

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/timer"
)

// Pace says how often the server is asked. The zero Pace writes every change at once and never polls.
type Pace struct {
	// Urgent is the least time between two writes.
	Urgent time.Duration
	// Routine is the least time from the start, or from a write, to a write that is not urgent.
	Routine time.Duration
	// Poll is the longest time between two reads. Zero is no limit.
	Poll time.Duration
}

// ReporterPace is the pace of package reporter.
func ReporterPace(poll time.Duration) Pace {
	if poll == conditions.Never {
		poll = 0
	}
	return Pace{Urgent: time.Second, Routine: 10 * time.Second, Poll: poll}
}

// urgency says how soon the difference between the status and the server's must be written.
type urgency int

const (
	upToDate urgency = iota
	// routine is a difference in text, timers, further conditions, related objects or the extension.
	routine
	// urgent is a difference in the status of one of the four conditions, or in the versions. The
	// first change to a group of timers is urgent too.
	urgent
)

const (
	shortestBackoff = time.Second
	mostDoublings   = 5
)

// schedule is when the server was asked, and so when it may be asked again.
type schedule struct {
	pace Pace
	// lastUrgent and lastRoutine are when each urgency last had its turn.
	lastUrgent, lastRoutine time.Time
	// resync is when a sync begins even with nothing to write: the first one, a poll or a retry.
	resync time.Time
	// failures counts the syncs that have failed in a row.
	failures int
	// seen is the time of the last step.
	seen time.Time
	// uptime is how long the reporter has run, also if its clock was set back.
	uptime time.Duration
	sync   activeSync
}

// activeSync is the visit to the server that is under way.
type activeSync struct {
	open        bool
	began, read time.Time
	// turn is the urgency whose turn it uses up, even if nothing is left to write by the time of the read.
	turn urgency
	// serves is the request to flush that it serves. It is 0 unless the server will have the whole status.
	serves Ticket
	// writes is whether its last read led to a write.
	writes bool
	// fromLast is whether its last read was no request. Unless it writes, it then proves nothing of the object.
	fromLast bool
}

// newSchedule makes routine writes wait from the start. Every source is absent then, and the timers that
// say so are gone again before their turn if the sources report in time.
func newSchedule(pace Pace, now time.Time) schedule {
	return schedule{pace: pace, lastRoutine: now, resync: now, seen: now}
}

// notAfter follows a clock that was set back, which would otherwise hold up writes for as long.
func (s schedule) notAfter(now time.Time) schedule {
	if back := now.Sub(s.seen); back < 0 {
		for _, t := range []*time.Time{&s.lastUrgent, &s.lastRoutine, &s.resync, &s.sync.began, &s.sync.read} {
			if !t.IsZero() {
				*t = t.Add(back)
			}
		}
	}
	s.uptime += max(now.Sub(s.seen), 0)
	s.seen = now
	return s
}

// turn returns when a difference of that urgency may be written.
func (s schedule) turn(n urgency) time.Time {
	if n == urgent {
		return s.lastUrgent.Add(s.pace.Urgent)
	}
	return s.lastRoutine.Add(s.pace.Routine)
}

func (s schedule) allows(n urgency, now time.Time) bool {
	return n != upToDate && !s.turn(n).After(now)
}

// plan begins a sync, or says when to. Nothing cuts the wait after a failure short: a new
// report would not mend a missing RBAC rule.
func (s schedule) plan(n urgency, now time.Time) (next schedule, begin bool, wake time.Time) {
	pressing := n != upToDate && s.failures == 0
	resyncDue := !s.resync.IsZero() && !s.resync.After(now)
	wanted := pressing || resyncDue
	switch {
	case s.allows(n, now) && wanted:
		s.sync = activeSync{open: true, began: now, turn: n}
	case resyncDue:
		s.sync = activeSync{open: true, began: now}
	case pressing:
		return s, false, status.Earliest(s.resync, s.turn(n))
	default:
		return s, false, s.resync
	}
	return s, true, time.Time{}
}

// wrote uses up both turns, since a write holds the whole status.
func (s schedule) wrote(at time.Time) schedule {
	s.lastUrgent, s.lastRoutine, s.sync.turn = at, at, upToDate
	return s
}

// succeeded ends the sync. Turns count from its read, so that a slow reply delays nothing further.
func (s schedule) succeeded() schedule {
	switch s.sync.turn {
	case urgent:
		s.lastUrgent = s.sync.read
	case routine:
		s.lastRoutine = s.sync.read
	case upToDate:
	}
	switch {
	case s.sync.fromLast && !s.sync.writes:
	case s.pace.Poll > 0:
		s.resync = s.sync.read.Add(s.pace.Poll)
	default:
		s.resync = time.Time{}
	}
	s.failures, s.sync = 0, activeSync{}
	return s
}

// failed ends the sync and sets the retry. The wait doubles, and counts from when the sync
// began: one that has retried for long by itself is followed soon, so a server that returns is noticed.
func (s schedule) failed(now time.Time) schedule {
	backoff := shortestBackoff << min(s.failures, mostDoublings)
	wait := max(backoff-now.Sub(s.sync.began), shortestBackoff)
	s.resync = now.Add(min(wait, cmp.Or(s.pace.Poll, wait)))
	s.failures, s.sync = s.failures+1, activeSync{}
	return s
}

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
