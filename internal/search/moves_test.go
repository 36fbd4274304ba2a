//go:build !race

package search

import (
	"errors"
	"fmt"
	"time"

	"github.com/steadystate/steadystate/conditions"
)

// The delays, in ticks. A tick has one evaluation. It is two seconds, so that half of one can be stored.
const (
	tick = 2 * time.Second

	unavailable = 2
	degraded    = 2
	recovery    = 2
	stall       = 3
	long        = 4 // the delay of a slow fault, and the longest of all
	// longStop outlasts every deadline.
	longStop = 3*long + 1
	// never is the delay of what turns nothing.
	never = 1000
)

// sight is what one source reports for a tick, with what that means. The meaning is written out
// here, so that the promises do not depend on how the library reads a report.
type sight struct {
	name   string
	report conditions.Report
	absent bool
	// unwell is whether it must not go on for ever beside Degraded=False, and outage beside Available=True.
	unwell, outage bool
	holds          bool
	// delay is how long it may last before it turns anything.
	delay int
	// exempt is whether the caller has asked for a hold without a bound.
	exempt bool
}

func reporting(findings ...conditions.Finding) conditions.Report {
	return conditions.Report{Findings: findings}
}

var (
	changing = conditions.Finding{Effect: conditions.Progressing}
	noPods   = conditions.Finding{Effect: conditions.Unavailable, NormalInRollout: true}

	well       = sight{name: "well", delay: never}
	silent     = sight{name: "silent", absent: true, unwell: true, holds: true, delay: stall}
	failing    = sight{name: "error", report: conditions.Report{Err: errors.New("no access")}, unwell: true, holds: true, delay: degraded}
	outage     = sight{name: "outage", report: reporting(noPods), unwell: true, outage: true, holds: true, delay: unavailable}
	slowOutage = sight{name: "slow outage", report: reporting(conditions.Finding{Effect: conditions.Unavailable, Delay: long * tick}), unwell: true, outage: true, holds: true, delay: long}
	fault      = sight{name: "fault", report: reporting(conditions.Finding{Effect: conditions.Degraded}), unwell: true, delay: degraded}
	slowFault  = sight{name: "slow fault", report: reporting(conditions.Finding{Effect: conditions.Degraded, Delay: long * tick}), unwell: true, delay: long}
	blocker    = sight{name: "blocker", report: reporting(conditions.Finding{Effect: conditions.NotUpgradeable, Delay: degraded * tick}), delay: degraded}
	unfinished = sight{name: "unfinished", report: reporting(conditions.Finding{Effect: conditions.Unfinished}), holds: true, delay: stall}
	rollout    = sight{name: "rollout", report: reporting(changing), unwell: true, holds: true, delay: stall}
	// excused is a rollout with an outage that is normal in it.
	excused = sight{name: "excused outage", report: reporting(changing, noPods), unwell: true, outage: true, holds: true, delay: unavailable}

	paused    = sight{name: "paused", report: reporting(changing, conditions.Finding{Effect: conditions.Paused}), holds: true, delay: 3 * stall}
	pausedFor = sight{name: "paused with a delay", report: reporting(conditions.Finding{Effect: conditions.Paused, Delay: long * tick}), unwell: true, holds: true, delay: long}
	unbounded = sight{name: "paused for good", report: reporting(conditions.Finding{Effect: conditions.Paused, Delay: conditions.Never}), holds: true, exempt: true, delay: 3 * stall}
	// pausedOutage is an outage that would be excused, but for the pause.
	pausedOutage = sight{name: "paused outage", report: reporting(changing, conditions.Finding{Effect: conditions.Paused}, noPods), unwell: true, outage: true, holds: true, delay: unavailable}
	terminal     = sight{name: "terminal", report: reporting(conditions.Finding{Effect: conditions.Terminal}), unwell: true, holds: true}
	harmless     = sight{name: "fault with Never", report: reporting(conditions.Finding{Effect: conditions.Degraded, Delay: conditions.Never}), delay: never}
	unmanaged    = sight{name: "error with Never", report: conditions.Report{Err: failing.report.Err, Delays: conditions.Delays{Degraded: conditions.Never}}, holds: true, delay: 3 * stall}
)

// left says how much remains of which change.
func (s sight) left(remaining int, revision string) sight {
	s.name = fmt.Sprintf("%s with %d left of revision %q", s.name, remaining, revision)
	s.report.Remaining, s.report.Revision = remaining, revision
	return s
}

// done says how much of a change is done.
func (s sight) done(n int) sight {
	s.name = fmt.Sprintf("%s with %d done", s.name, n)
	s.report.Completed = n
	return s
}

// blind adds an error beside the findings.
func (s sight) blind() sight {
	s.name += " and error"
	s.report.Err, s.unwell, s.holds, s.delay = failing.report.Err, true, true, min(s.delay, degraded)
	return s
}

func (s sight) as(role conditions.Role) sight {
	s.name = fmt.Sprintf("%s (%s)", s.name, role)
	s.report.Role, s.outage = role, false
	if role == conditions.Supporting {
		return s
	}
	if role == conditions.Informational {
		return sight{name: s.name, report: s.report, delay: never}
	}
	hasFault := s.report.Err != nil || len(s.report.Findings) > 0 && s.report.Findings[len(s.report.Findings)-1] != changing
	s.holds, s.unwell = false, s.unwell && hasFault
	return s
}

// in makes it the sight of the source's only part.
func (s sight) in(part string) sight {
	s.name = fmt.Sprintf("%s in part %s", s.name, part)
	s.report.Source = part
	s.report = conditions.Report{Parts: []conditions.Report{s.report}}
	return s
}

// move is one tick of a history.
type move struct {
	// sights has one for each source.
	sights []sight
	// restart is whether a new process begins, after so many ticks in which none ran.
	restart bool
	stop    int
	// release, if set, is the one that is wanted from now on.
	release string
	// edit is whether a resource gets a new generation.
	edit bool
}

func see(sights ...sight) move { return move{sights: sights} }

func (m move) after(stop int) move {
	m.restart, m.stop = true, stop
	return m
}

func (m move) at(release string) move {
	m.release = release
	return m
}

func (m move) edited() move {
	m.edit = true
	return m
}

func (m move) String() string {
	words := ""
	if m.restart {
		words += fmt.Sprintf("restart after %d ticks; ", m.stop)
	}
	if m.release != "" {
		words += "release " + m.release + "; "
	}
	if m.edit {
		words += "new generation; "
	}
	for i, s := range m.sights {
		words += fmt.Sprintf("%s: %s. ", sources[i], s.name)
	}
	return words
}

var sources = []string{"a", "b"}

func (m move) reports() []conditions.Report {
	var reports []conditions.Report
	for i, s := range m.sights {
		if !s.absent {
			s.report.Source = sources[i]
			reports = append(reports, s.report)
		}
	}
	return reports
}

// each makes a move of one source from each sight.
func each(sights ...sight) []move {
	var moves []move
	for _, s := range sights {
		moves = append(moves, see(s))
	}
	return moves
}

// pairs makes a move from each sight of one source with each of another.
func pairs(first, second []sight) []move {
	var moves []move
	for _, a := range first {
		for _, b := range second {
			moves = append(moves, see(a, b))
		}
	}
	return moves
}

// upgrading returns the moves with release 2 wanted.
func upgrading(moves []move) []move {
	var wanted []move
	for _, m := range moves {
		wanted = append(wanted, m.at("2"))
	}
	return wanted
}
