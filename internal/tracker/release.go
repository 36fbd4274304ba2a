package tracker

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// trackRelease names a release that goes nowhere. Two sources that hold it in turn, 15 minutes
// each, never stall on their own. So the release has a wait too: three times the longest Stall
// delay of its holders, counted from the last progress. It belongs to the operator as a whole.
func trackRelease(all []tracked, in *Input) Waits {
	if !in.Pending {
		return nil
	}
	if in.Release == "" {
		starting, _ := in.operator().timer(timer.Starting, in.Now)
		return Waits{{Timer: starting}}
	}
	holders := slices.DeleteFunc(slices.Clone(all), func(c tracked) bool { return !c.HoldsVersion() })
	anyHolder := func(is func(tracked) bool) bool { return slices.ContainsFunc(holders, is) }
	t, sameRelease := in.releaseTimer()
	if sameRelease && lostMarks(all, in.Previous) {
		t, _ = spend(t)
	}
	if anyHolder(func(c tracked) bool { return c.Unbounded || c.Delays.Stall == timer.Never }) {
		if t.RanOut() {
			t = t.Restart(in.Now)
		}
		return Waits{paused(t, timer.WhileAsked)}
	}

	for _, c := range holders {
		t.Longest = max(t.Longest, min(c.Delays.Stall+c.Grace, timer.LongestDelay))
	}
	t = restartOnProgress(t, all, in)
	t = in.afterGap(t, in.Delays.Due(t))
	pauseUnseen := anyHolder(func(c tracked) bool { return c.Blind() }) && !anyHolder(func(c tracked) bool { return c.Paused })
	switch {
	case !t.Fired() && anyHolder(func(c tracked) bool { return c.waits.Turned(configv1.OperatorDegraded) }):
		return Waits{paused(t, timer.WhileHolderDegraded)} // that says more than this wait could
	case t.Fired() && t.Reason != reasonStalled && pauseUnseen:
		return Waits{paused(t, timer.WhileBlind)} // it may still be paused for that reason
	}
	causes := whatHolds(holders, in.Release)
	t.Reason = message.Reason(causes, t.Reason)
	return Waits{run(t, causes, in.Delays.Due(t), in.Now)}
}

// restartOnProgress starts the release's wait again if it has advanced, or its bound had been lifted.
// A component that resumes from a pause has its whole Stall delay, which takes a fresh start if less is left.
func restartOnProgress(t timer.Timer, all []tracked, in *Input) timer.Timer {
	if t.Paused() == timer.WhileAsked || slices.ContainsFunc(all, func(c tracked) bool { return c.advanced }) {
		return t.Restart(in.Now)
	}
	late := t.RanOut() || in.Delays.Due(t).Before(in.Now.Add(t.Longest))
	if !late || !slices.ContainsFunc(all, tracked.resumed) {
		return t
	}
	return restartCounted(t, in.Now)
}

// resumed reports whether the component's pause has just ended.
func (c tracked) resumed() bool {
	before, _ := c.stored.Get(timer.Progress.Usual())
	now, _ := c.waits.find(timer.Progress.Usual())
	return before.Paused() == timer.WhileAsked && now.Paused() != timer.WhileAsked
}

// whatHolds returns why a release is late: the pauses of its holders, if they have any.
func whatHolds(holders []tracked, release string) []message.Cause {
	var causes []message.Cause
	for _, c := range holders {
		if c.Paused {
			causes = append(causes, c.Awaited...)
		}
	}
	if len(causes) > 0 {
		return causes
	}
	return []message.Cause{{Subject: "version " + message.Name(release), Reason: reasonStalled, Message: "it has made no progress for too long; Progressing says what holds it"}}
}

// releaseTimer returns the timer of the pending release, and whether it goes on from before. A
// release that replaces another takes a fresh start. Once there are none left, it goes on as the same one.
func (in *Input) releaseTimer() (t timer.Timer, goesOn bool) {
	t, goesOn = in.operator().timer(timer.Release, in.Now)
	wanted := timer.Hash(in.Release)
	if goesOn && t.Release != wanted {
		counted, granted := spend(t)
		t, goesOn = counted, !granted
	}
	if !goesOn {
		t = t.Restart(in.Now)
		t.Longest = 0
	}
	t.Release = wanted
	if !t.Fired() {
		t.Reason = reasonStalled
	}
	return t, goesOn
}

// ReleaseChanged reports whether this is the first evaluation for a new release, or after a rollback.
func (in *Input) ReleaseChanged() bool {
	t, timed := in.Previous.Timers.Of(timer.Operator()).Get(timer.Release.Usual())
	if timed || !in.Pending || in.Release == "" {
		return timed && t.Release != timer.Hash(in.Release)
	}
	// Format 1 has no timer for the release, but its holders show that it was pending.
	return !slices.ContainsFunc(in.Previous.Timers, func(owned timer.Owned) bool {
		progress, _ := owned.Set.Get(timer.Progress.Usual())
		return progress.Reason == reasonHoldingVersion && progress.Restarts == 0 // a rollback would have counted
	})
}

// recordHold decides whether a component has advanced the pending release: a source holds it for the
// first time, or a component gets further than ever for it. A record keeps the marks after the progress
// timer has ended, so that holding the release once more does not pass for progress.
func recordHold(c tracked, in *Input) tracked {
	if !in.Pending || in.Release == "" {
		return c
	}
	release, goesOn := in.releaseTimer()
	if !goesOn {
		return c
	}
	record, recorded := c.timer(timer.Held, in.Now)
	before, held := c.stored.Get(timer.Progress.Usual())
	_, holds := c.waits.find(timer.Progress.Usual())
	best := record
	best.Low, best.High = lowest(record.Low, before.Low), max(record.High, before.High)

	newcomer := holds && !held && !recorded
	if newcomer && exhausted(release) { // too many have come and gone for its progress to count
		record.Restarts, recorded = release.Restarts, true
	}
	firstHold := newcomer && !c.isPart() // there can be new parts for ever
	c.advanced = holds && c.Required && !c.Blind() && !exhausted(record) && (firstHold || !c.Paused && c.beats(best))

	switch {
	case held && !holds && (hasMarks(best) || !c.isPart()):
		return c.with(Wait{Timer: best.Restart(in.Now)})
	case recorded:
		return c.with(Wait{Timer: record})
	}
	return c
}

// lostMarks reports whether a component that could advance the release has left, with all that is
// known of it. If it returns, it can do so again.
func lostMarks(all []tracked, was *Previous) bool {
	present := owners(all)
	return slices.ContainsFunc(was.Timers, func(owned timer.Owned) bool {
		return !present[owned.Owner] && slices.ContainsFunc(owned.Set, func(t timer.Timer) bool {
			return (t.Kind == timer.Progress || t.Kind == timer.Held) && (hasMarks(t) || owned.Owner.Part == "")
		})
	})
}
