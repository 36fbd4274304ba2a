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
	// Severity decides whose reason a condition gets: an outage outranks a mere fault.
	Severity int
}

// Name makes a source or a version fit to stand inside a message.
func Name(name string) string { return text.Cut(text.Line(name), 100) }

// Short makes a message one short line, as Progressing's must be.
func Short(s string) string { return text.Cut(text.Line(s), 200) }

// Reason returns that of one of the most severe causes: the first of the previous reasons whose
// cause lasts, and otherwise the first by name. There must be a cause.
func Reason(causes []Cause, previous ...string) string {
	worst := slices.MinFunc(causes, func(a, b Cause) int {
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(a.Reason, b.Reason))
	})
	for _, reason := range previous {
		if slices.ContainsFunc(causes, func(c Cause) bool { return c.Reason == reason && c.Severity == worst.Severity }) {
			return reason
		}
	}
	return worst.Reason
}

// Brief says in a few words what is being waited for. There must be a cause.
func Brief(causes []Cause) string {
	subjects := make([]string, len(causes))
	first := causes[0].Message
	for i, c := range causes {
		subjects[i], first = c.Subject, min(first, c.Message)
	}
	slices.Sort(subjects)
	subjects = slices.Compact(subjects)
	if len(subjects) > 1 {
		return "waiting for " + text.List(subjects, 3)
	}
	return subjects[0] + ": " + text.Line(first)
}

// Describe lists the causes in at most limit bytes, one sorted line for each kind of fault, and
// counts those that do not fit. There must be a cause.
func Describe(causes []Cause, limit int) string {
	lines := group(causes)
	// Reasons take turns, so that a common fault cannot hide a rare one.
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.rank, b.rank) })

	room := limit - len("\nand 9999999999 more")
	// Each line may take a quarter of the room or 512 bytes, less its newline.
	longest := max(room/min(len(lines), 4), min(room, 512)) - 1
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

// line is the causes that share a reason and a message.
type line struct {
	subjects []string
	message  string
	rank     int // its position among the lines of its reason
}

func (l line) cut(limit int) string {
	const subjectsNamed = 10
	return text.Cut(text.Cut(text.List(l.subjects, subjectsNamed), limit/2)+": "+l.message, limit)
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
