//go:build !race

package search

import (
	"slices"
	"time"

	"github.com/steadystate/steadystate/conditions"
)

// promise is something that must hold in every history.
type promise string

const (
	troubleShows  promise = "no endless run of trouble leaves Degraded False"
	releaseShows  promise = "no release stays pending for ever without Degraded"
	outageShows   promise = "no essential outage lasts for ever beside Available=True"
	nothingUnseen promise = "a deadline that passes in a gap turns nothing"
	shortIsQuiet  promise = "no fault shorter than its delay turns anything"
	holdIsKept    promise = "no version is published while it is held"
	nextIsExact   promise = "nothing changes before Next"
	oneOfThree    promise = "exactly one of Ready, Reconciling and Stalled is True"
	readyWasSeen  promise = "a resource is never Ready at a generation that a source has not seen"
)

// lasting are the promises about how long something stays hidden.
var lasting = [...]promise{troubleShows, releaseShows, outageShows}

// gap is why the first source was not seen in a tick.
type gap uint8

const (
	seen   gap = iota
	partly     // an error beside findings
	failure
	absence
)

func gapOf(s sight) gap {
	switch {
	case s.absent:
		return absence
	case s.report.Err == nil || s.report.Role == conditions.Informational:
		return seen
	case len(s.report.Findings) > 0:
		return partly
	}
	return failure
}

// witness is what the promises need to know of the past. It watches the moves, and never reads a timer.
type witness struct {
	// wellFor is how many ticks in a row all was well. It stops one past the recovery, when all is forgotten.
	wellFor int
	// quietFor is for how many more ticks nothing may turn, because no delay can have passed.
	quietFor int
	gap      gap
	// freshStarts counts what may have started a wait again since all was forgotten.
	freshStarts int
	// change is the revision and the part that were last reported, and whether that was paused.
	change string
	// unseen is which sources have not seen a resource's generation.
	unseen [2]bool
}

var forgotten = witness{wellFor: recovery + 1, quietFor: never}

func (w witness) key() []byte {
	bit := map[bool]byte{true: 1}
	return append([]byte{byte(w.wellFor), byte(w.quietFor), byte(w.gap), byte(w.freshStarts), bit[w.unseen[0]], bit[w.unseen[1]]}, w.change...)
}

// watch returns the witness after a move. pending is whether a release is pending after it.
func (w witness) watch(m move, newRelease, pending bool, budget int) witness {
	delay, first := never, m.sights[0]
	for i, s := range m.sights {
		delay = min(delay, s.delay)
		w.unseen[i] = (w.unseen[i] || m.edit) && (gapOf(s) == absence || gapOf(s) == failure)
	}
	if pending {
		delay = min(delay, 3*stall)
	}
	if delay == never && w.wellFor >= recovery {
		return forgotten
	}

	change := first.report.Revision
	if len(first.report.Parts) > 0 {
		change += first.report.Parts[0].Source + first.report.Parts[0].Revision
	}
	if slices.ContainsFunc(first.report.Findings, func(f conditions.Finding) bool { return f.Effect == conditions.Paused }) {
		change += "paused"
	}
	newGap := m.restart || gapOf(first) != seen && gapOf(first) != w.gap
	if w.wellFor <= recovery && (newGap || newRelease || change != w.change && w.change != "") {
		w.freshStarts = min(w.freshStarts+1, budget+1)
	}
	w.gap, w.change = gapOf(first), change

	w.quietFor = max(min(w.quietFor-1-m.stop, delay), 0)
	if m.stop >= longStop && w.freshStarts <= budget { // every deadline has passed in the stop, so each wait starts again
		w.quietFor = min(delay, degraded)
	}
	w.wellFor++
	if delay != never {
		w.wellFor = 0
	}
	return w
}

// step is one move with what came of it.
type step struct {
	move move
	// before is the operator as the move met it.
	before, after operator
	next          time.Time
	was, is       witness
}

// broken returns the promise that a step breaks at once, or "".
func (g *graph) broken(s step) promise {
	held := slices.ContainsFunc(s.move.sights, func(s sight) bool { return s.holds })
	turned := s.after.unhealthy() &^ s.before.unhealthy()
	if len(s.before.status.Conditions) == 0 {
		turned &^= 1 // Available starts False
	}
	switch {
	case g.resource && s.after.trueOfThree() != 1:
		return oneOfThree
	case g.resource && s.after.is("Ready", "True") && (s.after.behind > 0 || s.is.unseen != [2]bool{}):
		return readyWasSeen
	case held && conditions.Version(s.after.status) != conditions.Version(s.before.status):
		return holdIsKept
	case turned != 0 && g.passedUnseen(s, turned):
		return nothingUnseen
	case turned != 0 && s.is.quietFor > 0 && !s.before.overdue():
		return shortIsQuiet
	}
	return ""
}

// passedUnseen reports whether a step ends a gap, and turns what it would also have turned half a
// tick earlier. Deadlines fall on whole ticks, so that one passed in the gap. A fault without
// a delay may do so, as may one that was seen to run out, or has used up its fresh starts.
func (g *graph) passedUnseen(s step, turned int) bool {
	first, freshStarts := s.move.sights[0], s.was.freshStarts
	if s.move.restart || s.move.release != "" {
		freshStarts = s.is.freshStarts
	}
	endsGap := s.move.stop > 0 || gapOf(first) < s.was.gap
	if !endsGap || first.delay == 0 || s.before.overdue() || freshStarts > g.freshStarts {
		return false
	}
	inTheGap := now.Add(-tick / 2)
	earlier := s.before.meet(move{restart: s.move.restart}, inTheGap)
	earlier, _ = g.evaluate(earlier, earlier.policy(s.move), inTheGap, s.move.reports())
	return earlier.unhealthy()&turned != 0
}

// changesEarly reports whether the same reports change the status before the step's Next.
func (g *graph) changesEarly(s step) bool {
	last := now.Add(never * tick)
	if !s.next.IsZero() {
		last = s.next.Add(-time.Nanosecond)
	}
	later, _ := g.evaluate(s.after, s.after.policy(s.move), last, s.move.reports())
	return last.Before(now) || !slices.Equal(later.status.Conditions, s.after.status.Conditions) || !slices.Equal(later.status.Versions, s.after.status.Versions)
}

// hides returns a bit for each lasting promise whose trouble the step has, and does not show.
func (g *graph) hides(s step) (bits uint8) {
	first, green := s.move.sights[0], s.after.is("Degraded", "False")
	exempt := slices.ContainsFunc(s.move.sights, func(s sight) bool { return s.exempt })
	hidden := [...]bool{
		green && !g.partsLeave && (first.unwell || g.briefHealth && s.is.wellFor > 0 && s.is.wellFor < recovery),
		green && s.after.pending() && !exempt,
		first.outage && !g.partsLeave && s.after.is("Available", "True"),
	}
	for i, is := range hidden {
		if is {
			bits |= 1 << i
		}
	}
	return bits
}
