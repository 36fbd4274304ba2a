package decide

import (
	"cmp"
	"time"
)

// Pace says how often the server is asked. The zero Pace writes every change at once and never polls.
type Pace struct {
	// Verdict is the least time between two writes.
	Verdict time.Duration
	// Detail is the least time from the start, or from a write, to a write that changes no verdict.
	Detail time.Duration
	// Poll is the longest time between two reads.
	Poll time.Duration
}

// ReporterPace is the pace of package reporter.
func ReporterPace(poll time.Duration) Pace {
	return Pace{Verdict: time.Second, Detail: 10 * time.Second, Poll: poll}
}

// need is how the status differs from the server's.
type need int

const (
	none need = iota
	// detail is a difference in text, timers, further conditions, related objects or the extension.
	detail
	// verdict is a difference in the status of one of the four conditions, or in the versions.
	verdict
)

const (
	shortestBackoff = time.Second
	mostDoublings   = 5
)

// schedule is when the server was asked, and so when it may be asked again.
type schedule struct {
	pace Pace
	// lastVerdict and lastDetail are when each need last had its turn.
	lastVerdict, lastDetail time.Time
	// visit is when an exchange begins whatever the need: the first one, a poll or a retry.
	visit time.Time
	// failures counts the exchanges that have failed in a row.
	failures int
	// seen is the time of the last step.
	seen     time.Time
	exchange exchange
}

// exchange is the visit to the server that is under way.
type exchange struct {
	open        bool
	began, read time.Time
	// turn is the need whose turn it uses up, even if the need has passed by the time of the read.
	turn need
	// serves is the request to flush that it serves. It is 0 unless the server will have the whole status.
	serves Ticket
	// writes is whether its last read led to a write.
	writes bool
	// recheck asks for an early poll.
	recheck bool
}

// newSchedule makes details wait from the start. Every source is absent then, and the timers that
// say so are gone again before their turn if the sources report in time.
func newSchedule(pace Pace, now time.Time) schedule {
	return schedule{pace: pace, lastDetail: now, visit: now, seen: now}
}

// notAfter follows a clock that was set back, which would otherwise hold up writes for as long.
func (s schedule) notAfter(now time.Time) schedule {
	if back := now.Sub(s.seen); back < 0 {
		for _, t := range []*time.Time{&s.lastVerdict, &s.lastDetail, &s.visit, &s.exchange.began, &s.exchange.read} {
			if !t.IsZero() {
				*t = t.Add(back)
			}
		}
	}
	s.seen = now
	return s
}

// rested brings both turns nearer.
func (s schedule) rested(d time.Duration) schedule {
	s.lastVerdict, s.lastDetail = s.lastVerdict.Add(-d), s.lastDetail.Add(-d)
	return s
}

// turn returns when a need may be written.
func (s schedule) turn(n need) time.Time {
	if n == verdict {
		return s.lastVerdict.Add(s.pace.Verdict)
	}
	return s.lastDetail.Add(s.pace.Detail)
}

func (s schedule) allows(n need, now time.Time) bool {
	return n != none && !s.turn(n).After(now)
}

// plan begins an exchange, or says when to. No need cuts the wait after a failure short: a new
// report would not mend a missing RBAC rule.
func (s schedule) plan(n need, now time.Time) (next schedule, begin bool, wake time.Time) {
	pressing := n != none && s.failures == 0
	visiting := !s.visit.IsZero() && !s.visit.After(now)
	switch {
	case s.allows(n, now) && (pressing || visiting):
		s.exchange = exchange{open: true, began: now, turn: n}
	case visiting:
		s.exchange = exchange{open: true, began: now}
	case pressing:
		return s, false, earliest(s.visit, s.turn(n))
	default:
		return s, false, s.visit
	}
	return s, true, time.Time{}
}

// wrote uses up both turns, since a write holds the whole status.
func (s schedule) wrote(at time.Time) schedule {
	s.lastVerdict, s.lastDetail, s.exchange.turn = at, at, none
	return s
}

// succeeded ends the exchange. Turns count from its read, so that a slow reply delays nothing further.
func (s schedule) succeeded() schedule {
	switch s.exchange.turn {
	case verdict:
		s.lastVerdict = s.exchange.read
	case detail:
		s.lastDetail = s.exchange.read
	case none:
	}
	switch {
	case s.pace.Poll == 0:
		s.visit = time.Time{}
	case s.exchange.recheck:
		s.visit = s.exchange.read.Add(min(s.pace.Poll, s.pace.Detail))
	default:
		s.visit = s.exchange.read.Add(s.pace.Poll)
	}
	s.failures, s.exchange = 0, exchange{}
	return s
}

// failed ends the exchange and sets the retry. The wait doubles, and counts from when the exchange
// began: one that has retried for long by itself is followed soon, so a server that returns is noticed.
func (s schedule) failed(now time.Time) schedule {
	backoff := shortestBackoff << min(s.failures, mostDoublings)
	wait := max(backoff-now.Sub(s.exchange.began), shortestBackoff)
	s.visit = now.Add(min(wait, cmp.Or(s.pace.Poll, wait)))
	s.failures, s.exchange = s.failures+1, exchange{}
	return s
}
