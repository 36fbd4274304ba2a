package conditions_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// These properties say that nothing stays wrong without being reported, and that nothing is reported too soon.

// phase is a stretch of an operator's life. It may begin with a restart, after which only its reports are known.
type phase struct {
	restart bool
	reports []report
	length  time.Duration
}

// settled returns an operator whose sources are healthy at release 1.
func settled(t *rapid.T, sources ...string) *world {
	w := &world{policy: conditions.Policy{Release: "1", Sources: sources, Started: t0}, now: t0, reports: map[string]report{}}
	for _, name := range sources {
		w.reports[name] = healthy(name)
	}
	w.status = w.evaluate(t, status{}, t0).Status
	return w
}

// live plays a phase, and returns the first time at which the state is one that stop accepts, or zero.
func (w *world) live(t *rapid.T, p phase, stop func(state) bool) time.Time {
	if p.restart {
		clear(w.reports)
		w.policy.Started = w.now
		w.status = w.evaluate(t, w.status, w.now).Status
	}
	for _, r := range p.reports {
		w.reports[r.Source] = r
	}
	for end := w.now.Add(p.length); ; w.now = w.next {
		result := w.evaluate(t, w.status, w.now)
		w.status, w.next = result.Status, result.Next
		if stop(conditionstest.StateOf(w.status)) {
			return w.now
		}
		if w.next.IsZero() || !w.next.Before(end) {
			w.now = end
			return time.Time{}
		}
	}
}

func isDegraded(s state) bool { return s.Degraded }

// repeat plays the phases round and round, and fails unless Degraded turns True by the deadline.
func (w *world) repeat(t *rapid.T, round []phase, deadline func() time.Time) {
	for {
		for _, p := range round {
			turned := w.live(t, p, isDegraded)
			if !turned.IsZero() {
				require.False(t, turned.After(deadline()), "Degraded only after %s", turned.Sub(t0))
				return
			}
			require.False(t, w.now.After(deadline()), "still not Degraded after %s", w.now.Sub(t0))
		}
	}
}

// drawTrouble draws a fault, an error or an absence of source a, or of its part. It returns its delay too.
func drawTrouble(t *rapid.T, asPart bool) (phase, time.Duration) {
	r, delay := report{Source: "a", Role: oneOf(t, roles...), Remaining: oneOf(t, 0, 3)}, 2*time.Minute
	switch oneOf(t, "fault", "fault", "error", "absence") {
	case "absence":
		return phase{restart: true}, stall
	case "error":
		r.Err = errors.New("no access")
	default:
		f := conditions.Finding{Effect: oneOf(t, conditions.Degraded, conditions.Unavailable), Delay: oneOf(t, 0, 300*time.Second, 301*time.Second, 30*time.Minute)}
		r.Findings, delay = []conditions.Finding{f}, max(delay, f.Delay)
	}
	if asPart {
		r = report{Source: "a", Parts: []report{r}}
	}
	return phase{restart: oneOf(t, false, false, true), reports: []report{r}}, delay
}

func wellAgain(asPart bool, length time.Duration) phase {
	r := healthy("a")
	if asPart {
		r.Parts = []report{healthy("a")}
	}
	return phase{reports: []report{r}, length: length}
}

func TestASourceThatIsNeverWellIsDegraded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		asPart, longest := rapid.Bool().Draw(t, "as a part"), stall
		var round []phase
		for range rapid.IntRange(1, 5).Draw(t, "phases") {
			p, delay := drawTrouble(t, asPart)
			p.length = oneOf(t, 31*time.Second, 100*time.Second, 290*time.Second, 15*time.Minute, 25*time.Minute)
			longest, round = max(longest, delay), append(round, p)
			switch oneOf(t, "nothing", "nothing", "a moment of health", "a rollout") {
			case "a moment of health":
				round = append(round, wellAgain(asPart, oneOf(t, time.Second, 29*time.Second)))
			case "a rollout":
				r := finds("a", conditions.Finding{Effect: conditions.Progressing}, conditions.Finding{Effect: conditions.Unavailable, NormalInRollout: true})
				if !asPart && len(p.reports) > 0 {
					round = append(round, phase{reports: []report{r}, length: oneOf(t, time.Minute, 19*time.Minute)})
				}
			}
		}
		deadline := t0.Add(3 * longest)
		// An absence is a gap for a part, and for its source too if a restart ends it. Recovery runs through a gap.
		absenceIsGap := asPart && slices.ContainsFunc(round, isAbsence) || restartsAfter(round, isAbsence)
		// The status does not tell whether the old process saw the end of the healthy seconds before a restart.
		if absenceIsGap || restartsAfter(round, isBriefHealth) {
			deadline = deadline.Add(firstSeen(round) + 3*(stall+longest)) // three gaps may each give a fault its delay again
		}
		if absenceIsGap {
			round = withoutHealthBeforeAbsence(round)
		}
		settled(t, "a").repeat(t, round, func() time.Time { return deadline })
	})
}

func isAbsence(p phase) bool { return len(p.reports) == 0 }

func isBriefHealth(p phase) bool { return p.length < recovery }

// restartsAfter reports whether a restart follows a phase of that kind.
func restartsAfter(round []phase, is func(phase) bool) bool {
	for i, p := range round {
		if is(p) && round[(i+1)%len(round)].restart {
			return true
		}
	}
	return false
}

func withoutHealthBeforeAbsence(round []phase) []phase {
	var kept []phase
	for i, p := range round {
		if !isBriefHealth(p) || !isAbsence(round[(i+1)%len(round)]) {
			kept = append(kept, p)
		}
	}
	return kept
}

// firstSeen returns when the first report comes, since a part is not known before. It is zero if none does.
func firstSeen(round []phase) time.Duration {
	var elapsed time.Duration
	for _, p := range round {
		if len(p.reports) > 0 {
			return elapsed
		}
		elapsed += p.length
	}
	return 0
}

func TestAReleaseThatMakesNoProgressIsDegraded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := []string{"a", "b", "c"}
		var round []phase
		var length time.Duration
		for range rapid.IntRange(1, 5).Draw(t, "phases") {
			holder := oneOf(t, names...)
			p := phase{restart: oneOf(t, false, false, true), length: oneOf(t, 20*time.Second, 100*time.Second, 10*time.Minute)}
			for _, name := range names {
				hold := oneOf(t, sees(name, conditions.Unfinished), sees(name, conditions.Progressing), failing(name),
					report{Source: name, Parts: []report{sees(oneOf(t, "p", "q"), conditions.Unfinished)}})
				hold.Remaining = oneOf(t, 0, 5)
				switch {
				case name != holder:
					p.reports = append(p.reports, healthy(name))
				case !p.restart || rapid.Bool().Draw(t, "the holder reports"):
					p.reports = append(p.reports, hold)
				}
			}
			round, length = append(round, p), length+p.length
		}
		w := settled(t, names...)
		w.policy.Release = "2"
		// A source's first hold is progress, so the hour counts from some time in the first round.
		w.repeat(t, round, func() time.Time { return t0.Add(length + time.Hour) })
		require.Equal(t, "1", conditions.Version(w.status))
	})
}

func TestNoFaultShorterThanItsDelayTurnsACondition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, asPart := settled(t, "a"), rapid.Bool().Draw(t, "as a part")
		turned := func(s state) bool { return s != steady }
		for range rapid.IntRange(1, 12).Draw(t, "faults") {
			p, delay := drawTrouble(t, asPart)
			for _, r := range p.reports {
				if asPart {
					r = r.Parts[0]
				}
				if has(r, conditions.Unavailable) {
					delay = max(time.Minute, r.Findings[0].Delay)
				}
			}
			p.length = oneOf(t, time.Second, delay/2, delay-time.Second)
			require.Zero(t, w.live(t, p, turned))
			require.Zero(t, w.live(t, wellAgain(asPart, oneOf(t, recovery, time.Hour)), turned))
		}
	})
}
