package tracker

import (
	"cmp"
	"slices"
	"time"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/timer"
)

// findingKinds has, for each condition that faults turn, the kind of timer that waits on findings.
var findingKinds = [...]timer.Kind{timer.Outage, timer.Fault, timer.Blocker}

// faultGroup is the faults of a component that share one timer.
type faultGroup struct {
	id     timer.ID
	causes []message.Cause
	// since is the earliest time that one of them is known to have held without an excuse. It is not after now.
	since time.Time
	// began is the earliest time that one of them gives, excused or not. It is zero if one gives none.
	began time.Time
	// excused is whether the rollout that is under way keeps their timer from running.
	excused bool
	// separate and normalInPause are whether each of them is.
	separate, normalInPause bool
}

// groupFaults lets faults with the same delay share a wait. If pod A crashes at 12:00, and at 12:01
// it recovers and pod B crashes, the wait counts from 12:00.
//
// A rollout excuses what is normal in it, such as a Recreate Deployment without pods. That lasts
// while the component is within its time for a change or for a pending release, and not paused.
func groupFaults(c tracked, in *Input) []faultGroup {
	progress, moving := c.waits.find(timer.Progress.Usual())
	changing := progress.InChange()
	inTime := moving && !progress.RanOut() && progress.Frozen() != timer.WhileAsked
	hasGoal := changing || in.Pending // a blind component's hold can outlast its release
	rolling := inTime && hasGoal

	var groups []faultGroup
	position := map[timer.ID]int{}
	for _, f := range c.Faults {
		i, known := position[f.Timer]
		if !known {
			i = len(groups)
			position[f.Timer] = i
			groups = append(groups, faultGroup{id: f.Timer, since: in.Now, began: in.Now, separate: true, normalInPause: true, excused: !pastExcusing(c.stored, f.Timer, changing)})
		}
		group := &groups[i]
		group.causes = append(group.causes, f.Cause)
		group.normalInPause = group.normalInPause && f.NormalInPause && f.Timer.Kind.Spec().Excusable
		if f.Since.Before(group.began) { // also if it is zero
			group.began = f.Since
		}
		dated := !f.Since.IsZero() && !f.Since.After(in.Now)
		group.separate = group.separate && f.Separate && dated
		excused := rolling && f.NormalInRollout && f.Timer.Kind.Spec().Excusable
		group.excused = group.excused && excused
		if !excused && !f.Separate {
			group.since = status.Earliest(group.since, f.Since)
		}
	}
	if !c.Paused || !in.Pending {
		return groups
	}
	return slices.DeleteFunc(groups, func(g faultGroup) bool {
		return g.normalInPause && !pastExcusing(c.stored, g.id, false)
	})
}

// pastExcusing reports whether a timer must go on in a rollout. A rollout does not excuse a fault
// that is shown already, and a new release alone does not excuse one that was there before it.
func pastExcusing(stored timer.Set, id timer.ID, changing bool) bool {
	t, known := stored.Get(id)
	wasThere := known && t.Cleared().IsZero()
	predatesRelease := wasThere && !changing
	return t.RanOut() || predatesRelease
}

// firstSight is how long it may take until a rollout that has begun is also proven.
const firstSight = 30 * time.Second

// withoutFirstSight returns the stored timers without those that were only the first sight of a rollout that is proven now.
// An operator sees its own apply before the workload's controller does, and that might be a workload that is stuck. It is not
// a fault that has given way to a rollout, so it starts no streak and no last resort. A fault with the usual delay that
// has gone by itself was a real one.
func withoutFirstSight(c tracked, now time.Time) timer.Set {
	before, _ := c.stored.Get(timer.Progress.Usual())
	progress, _ := c.waits.find(timer.Progress.Usual())
	if !progress.InChange() || before.Reason == reasonChanging {
		return c.stored
	}
	return slices.DeleteFunc(slices.Clone(c.stored), func(t timer.Timer) bool {
		young := t.Kind.Spec().Excusable && !t.RanOut() && now.Sub(t.Since()) < min(firstSight, c.Delays.Recovery)
		i := slices.IndexFunc(c.faults, func(f faultGroup) bool { return f.id == t.ID })
		if i >= 0 {
			return young && c.faults[i].excused
		}
		return young && t.Delay != timer.UsualDelay && !c.Blind()
	})
}

// trackFaults runs a timer for each group that is not excused, and clears the component's other fault timers.
func trackFaults(c tracked, in *Input) Waits {
	var waits, gone Waits
	for _, f := range c.faults {
		if !f.excused {
			waits = append(waits, awaitDelay(c, f, in))
		}
	}
	for _, t := range c.stored {
		_, running := waits.find(t.ID)
		if t.Kind.Spec().OnFault && !running {
			gone = append(gone, awaitRecovery(c.Component, t, in)...)
		}
	}
	return append(waits, bestRemembered(gone)...)
}

// awaitDelay makes a fault wait for its delay. With 2 minutes, a crash that is reported at 12:00
// shows at 12:02 if it is still reported then, or at 12:01 if it began at 11:59.
func awaitDelay(c tracked, f faultGroup, in *Input) Wait {
	t, known := c.stored.Get(f.id)
	forgotten := !t.Fired() && c.recovered(t, in.Now)
	switch {
	case !known, forgotten:
		t = timer.Start(f.id, in.Now)
	case in.missed(t, c.Delays.Due(t)), beganAfterRestart(c, f, in.Previous):
		t = in.freshStart(t, in.Now)
	}
	t = runBackwards(t, in.Now).Backdate(f.since)
	if f.separate && !t.RanOut() { // pod A's pull is over, and pod B's began later
		t = t.Restart(status.Latest(t.Since(), f.began))
	}
	t.Reason = message.Reason(f.causes, t.Reason, in.Previous.Reason(f.id.Kind.Turns()))
	return run(t, f.causes, c.Delays.Due(t), in.Now)
}

// timersPerKind bounds a component's timers, even if its findings have 1,000 different delays. It has this many of each
// kind for faults that are reported, and as many for those that are only remembered. A streak covers the ones left out.
const timersPerKind = 8

// mostUrgent keeps the faults that are shown already, or will be first.
func mostUrgent(c tracked, faults []faultGroup) []faultGroup {
	due := func(f faultGroup) time.Time {
		t, _ := c.stored.Get(f.id)
		if t.Fired() {
			return time.Time{}
		}
		return status.Earliest(t.Since(), f.since).Add(c.Delays.Of(f.id))
	}
	return firstOfEachKind(faults, func(f faultGroup) timer.Kind { return f.id.Kind }, func(a, b faultGroup) int {
		return cmp.Or(status.TrueFirst(!a.excused, !b.excused), due(a).Compare(due(b)), a.id.Compare(b.id))
	})
}

// bestRemembered keeps the waits that have fired, and then those with the shortest delays.
func bestRemembered(gone Waits) Waits {
	return firstOfEachKind(gone, func(w Wait) timer.Kind { return w.Kind }, func(a, b Wait) int {
		return cmp.Or(status.TrueFirst(a.Fired(), b.Fired()), a.Compare(b.ID))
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
