// Package message builds the reason and the message of a condition from its causes.
// The same causes in any order give the same text.
package message

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/steadystate/steadystate/internal/text"
)

// Cause is one thing to say. Its text is clean already.
type Cause struct {
	Subject, Reason, Message string
	// Remedy is told only by [Cause.WithRemedy].
	Remedy string
	// Rank decides whose reason a condition gets: the highest.
	Rank Rank
}

// WithRemedy returns the cause as it is told once it has made a condition unhealthy.
func (c Cause) WithRemedy() Cause {
	if c.Remedy != "" {
		c.Message += "; " + c.Remedy
	}
	return c
}

// Rank says how well a cause explains a condition.
type Rank int

// The ranks. Stall is the lowest, since any fault says more than that something takes long.
const (
	Stall Rank = iota - 1
	Usual
	Pause
	Change
	Outage
	Terminal
)

// Name makes a source or a version fit to stand inside a message.
func Name(name string) string { return text.Cut(text.Line(name), 100) }

// Short makes a message one short line, as Progressing's must be.
func Short(s string) string { return text.Cut(text.Line(s), 500) }

// Reason returns that of one of the causes of the highest rank: the first of the previous reasons whose
// cause lasts, and otherwise the first by name. There must be a cause.
func Reason(causes []Cause, previous ...string) string {
	worst := slices.MinFunc(causes, func(a, b Cause) int {
		return cmp.Or(cmp.Compare(b.Rank, a.Rank), cmp.Compare(a.Reason, b.Reason))
	})
	for _, reason := range previous {
		if slices.ContainsFunc(causes, func(c Cause) bool { return c.Reason == reason && c.Rank == worst.Rank }) {
			return reason
		}
	}
	return worst.Reason
}

// Brief says on one line what is being waited for: the words of the first three kinds of cause, and the
// names of the rest. There must be a cause.
func Brief(causes []Cause) string {
	const told, named, longest = 3, 3, 400
	lines := takingTurns(group(causes))
	first := lines[:min(len(lines), told)]
	var parts, rest []string
	for _, l := range first {
		parts = append(parts, text.Cut(text.Line(text.List(l.subjects, named)+": "+l.message), longest/len(first)))
	}
	for _, l := range lines[len(first):] {
		rest = append(rest, l.subjects...)
	}
	slices.Sort(parts)
	slices.Sort(rest)
	if len(rest) > 0 {
		parts = append(parts, "also waiting for "+text.List(slices.Compact(rest), named))
	}
	return strings.Join(slices.Compact(parts), "; ")
}

// Describe lists the causes in at most limit bytes, one sorted line for each kind of fault, and
// counts those that do not fit. There must be a cause.
func Describe(causes []Cause, limit int) string {
	lines := takingTurns(group(causes))
	room := limit - len("\nand 9999999999 more")
	longest := fairShare(lines, room) - len("\n")
	var shown []string
	hidden := 0
	for _, l := range lines {
		s := l.cut(longest)
		room -= len(s) + 1
		if room >= 0 {
			shown = append(shown, s)
		} else {
			hidden += len(l.subjects)
		}
	}
	slices.Sort(shown)
	shown = slices.Compact(shown)
	if hidden > 0 {
		shown = append(shown, "and "+strconv.Itoa(hidden)+" more")
	}
	return strings.Join(shown, "\n")
}

// takingTurns lets the reasons take turns, so that a common fault cannot hide a rare one.
func takingTurns(lines []line) []line {
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.rank, b.rank) })
	return lines
}

// fairShare returns how many bytes each line may take. What the short ones leave goes to the long ones.
// Below 512 bytes a line would say too little, so some are left out instead.
func fairShare(lines []line, room int) int {
	lengths := make([]int, len(lines))
	for i, l := range lines {
		lengths[i] = len(l.names()) + len(": \n") + len(l.message)
	}
	slices.Sort(lengths)
	left := room
	for i, length := range lengths {
		share := left / (len(lines) - i)
		if length > share {
			return max(share, min(room, 512))
		}
		left -= length
	}
	return room
}

// line is the causes that share a reason and a message.
type line struct {
	subjects []string
	message  string
	rank     int // its position among the lines of its reason
}

func (l line) names() string {
	const subjectsNamed = 10
	return text.List(l.subjects, subjectsNamed)
}

func (l line) cut(limit int) string {
	return text.Cut(text.Cut(l.names(), max(limit/2, limit-len(": ")-len(l.message)))+": "+l.message, limit)
}

// group returns the lines, sorted by reason and message.
func group(causes []Cause) []line {
	causes = slices.Clone(causes)
	slices.SortFunc(causes, func(a, b Cause) int {
		return cmp.Or(strings.Compare(a.Reason, b.Reason), strings.Compare(a.Message, b.Message), strings.Compare(a.Subject, b.Subject))
	})
	causes = slices.CompactFunc(causes, func(a, b Cause) bool {
		return a.Reason == b.Reason && a.Message == b.Message && a.Subject == b.Subject
	})

	var lines []line
	for i, c := range causes {
		switch {
		case i == 0 || c.Reason != causes[i-1].Reason:
			lines = append(lines, line{message: c.Message})
		case c.Message != causes[i-1].Message:
			lines = append(lines, line{message: c.Message, rank: lines[len(lines)-1].rank + 1})
		}
		last := &lines[len(lines)-1]
		last.subjects = append(last.subjects, c.Subject)
	}
	return lines
}
