package tracker

import (
	"slices"
	"time"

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
	t, fewerHolders := noteHolders(t, holders)
	if sameRelease && lostMarks(all, in.Previous) {
		t, _ = in.spend(t)
	}
	if anyHolder(func(c tracked) bool { return c.Unbounded || c.Delays.Stall == timer.Never }) {
		if t.RanOut() {
			t = t.Restart(in.Now)
		}
		return Waits{frozen(t, timer.WhileAsked)}
	}

	var longest time.Duration
	for _, c := range holders {
		longest = max(longest, min(c.Delays.Stall+c.Grace, timer.LongestDelay))
	}
	t.Longest = max(t.Longest, longest)
	t = restartOnProgress(t, all, fewerHolders, in)
	t = withoutUnusedTime(in.afterGap(t, in.Delays.Due(t)), longest, in.Now)
	pauseUnseen := anyHolder(func(c tracked) bool { return c.Blind() }) && !anyHolder(func(c tracked) bool { return c.Paused })
	switch {
	case !t.Fired() && anyHolder(func(c tracked) bool { return c.waits.Turned(configv1.OperatorDegraded) }):
		return Waits{frozen(t, timer.WhileHolderDegraded)} // that says more than this wait could
	case t.Fired() && t.Reason != reasonStalled && pauseUnseen:
		return Waits{frozen(t, timer.WhileBlind)} // it may still be paused for that reason
	}
	causes := whatHolds(holders, in.Release)
	t.Reason = message.Reason(causes, t.Reason)
	return Waits{run(t, causes, in.Delays.Due(t), in.Now)}
}

// noteHolders reports whether fewer sources hold the release than ever, which is progress. If the database is
// done at 12:50 and only the web server is left, the release has an hour from then. Parts count as their
// source, since there can be new ones for ever.
func noteHolders(t timer.Timer, holders []tracked) (timer.Timer, bool) {
	sources := map[string]bool{}
	for _, c := range holders {
		sources[c.Owner.Source] = true
	}
	fewer := len(sources) < t.Low
	t.Low = lowest(t.Low, len(sources))
	return t, fewer
}

// restartOnProgress starts the release's wait again if it has advanced, or its bound had been lifted.
// A component that resumes from a pause has its whole Stall delay, which takes a fresh start if less is left.
func restartOnProgress(t timer.Timer, all []tracked, fewerHolders bool, in *Input) timer.Timer {
	if fewerHolders || t.Frozen() == timer.WhileAsked || slices.ContainsFunc(all, func(c tracked) bool { return c.advanced }) {
		return t.Restart(in.Now)
	}
	late := t.RanOut() || in.Delays.Due(t).Before(in.Now.Add(t.Longest))
	if !late || !slices.ContainsFunc(all, tracked.resumed) {
		return t
	}
	return in.restartCounted(t, in.Now)
}

// resumed reports whether the component's pause has just ended.
func (c tracked) resumed() bool {
	before, _ := c.stored.Get(timer.Progress.Usual())
	now, _ := c.waits.find(timer.Progress.Usual())
	return before.Frozen() == timer.WhileAsked && now.Frozen() != timer.WhileAsked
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
	return []message.Cause{{Subject: "version " + message.Name(release), Reason: reasonStalled, Rank: message.Stall, Message: "it has made no progress for too long; Progressing says what holds it"}}
}

// releaseTimer returns the timer of the pending release, and whether it goes on from before. A
// release that replaces another takes a fresh start. Once there are none left, it goes on as the same one.
func (in *Input) releaseTimer() (t timer.Timer, goesOn bool) {
	t, goesOn = in.operator().timer(timer.Release, in.Now)
	wanted := timer.Hash(in.Release)
	if goesOn && t.Release != wanted {
		counted, granted := in.spend(t)
		t, goesOn = counted, !granted
	}
	if !goesOn {
		t = t.Restart(in.Now)
		t.Longest, t.Low = 0, 0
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

// recordHold decides whether a component has advanced the pending release, by getting further than ever for it.
// When its rollout ends, a record takes over the marks of the progress timer.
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
	best := withMarksOf(record, before)

	newcomer := holds && !held && !recorded
	if newcomer && in.exhausted(release) { // too many have come and gone for its progress to count
		record.Restarts, recorded = release.Restarts, true
	}
	atWork := holds && c.Required && !c.Blind() && !c.Paused
	c.advanced = atWork && !in.exhausted(record) && c.beats(best)

	switch {
	case held && !holds && hasMarks(best):
		return c.with(Wait{Timer: best.Restart(in.Now)})
	case recorded:
		return c.with(Wait{Timer: record})
	}
	return c
}

// withMarksOf returns the record with the better of its own marks and the progress timer's. The progress timer ends
// with its rollout. If a source gets down to 1 pod, finishes, and holds the release again with 9 and then
// 8, only the record knows that 8 is no progress.
func withMarksOf(record, progress timer.Timer) timer.Timer {
	record.Low, record.High = lowest(record.Low, progress.Low), max(record.High, progress.High)
	return record
}

// lostMarks reports whether a component that could advance the release has left, with all that is
// known of it. If it returns, it can do so again.
func lostMarks(all []tracked, was *Previous) bool {
	present := owners(all)
	return slices.ContainsFunc(was.Timers, func(owned timer.Owned) bool {
		return owned.Owner != timer.Operator() && !present[owned.Owner] && slices.ContainsFunc(owned.Set, hasMarks)
	})
}
