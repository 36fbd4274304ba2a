package released

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/steadystate/steadystate/internal/text"
)

const (
	shortLine       = 200 // bytes in the Progressing message
	longestMessage  = 32 << 10
	subjectsPerLine = 10
)

func (e *evaluation) messageLimit() int {
	if e.policy.MaxMessageBytes <= 0 {
		return 4 << 10
	}
	return min(max(e.policy.MaxMessageBytes, 256), longestMessage)
}

// shortName makes a source or a version fit to stand inside a message.
func shortName(name string) string { return text.Cut(text.Line(name), 100) }

// cleanFindings sets every field of the findings to something fit to store.
func cleanFindings(source string, findings []Finding) {
	for i := range findings {
		f := &findings[i]
		switch f.Effect {
		case Unavailable, Degraded, Progressing, Unfinished, NotUpgradeable, Note:
		default:
			f.Effect = Degraded
		}
		f.Reason = text.Token(f.Reason, string(f.Effect))
		f.Message = cmp.Or(text.Clean(f.Message), f.Reason)
		if f.Subject = text.Line(f.Subject); f.Subject == "" {
			f.Subject = subjectFor(source)
		}
	}
}

// finding is something that the state machine has to say about the source itself.
func (s *source) finding(reason, message string) *Finding {
	return &Finding{Subject: subjectFor(s.name), Reason: reason, Message: text.Clean(message)}
}

func subjectFor(source string) string { return cmp.Or(shortName(source), "source") }

// pickReason keeps the previous reason while its cause lasts, and otherwise takes the first by name.
func pickReason(causes []*Finding, previous string) string {
	reason := causes[0].Reason
	for i := range causes {
		if causes[i].Reason == previous {
			return previous
		}
		reason = min(reason, causes[i].Reason)
	}
	return reason
}

// brief says in a few words what is being waited for.
func brief(causes []*Finding) string {
	subjects := make([]string, len(causes))
	first := causes[0].Message
	for i := range causes {
		subjects[i], first = causes[i].Subject, min(first, causes[i].Message)
	}
	slices.Sort(subjects)
	if subjects = slices.Compact(subjects); len(subjects) > 1 {
		return "waiting for " + text.List(subjects, 3)
	}
	return subjects[0] + ": " + text.Line(first)
}

// line is the findings that share a reason and a message.
type line struct {
	causes []*Finding
	rank   int // position among the lines of its reason
}

// describe lists the causes in at most limit bytes, one sorted line for each kind of fault, and
// counts those that do not fit. Reasons take turns, so that a common fault cannot hide a rare one.
// It reorders causes.
func describe(causes []*Finding, limit int) string {
	slices.SortFunc(causes, compareCauses)
	lines := groupCauses(make([]line, 0, 4), causes)
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.rank, b.rank) })

	room := limit - len("\nand 9999999999 more")
	longest := max(room/min(len(lines), 4), min(room, 512)) - 1
	shown := make([]string, 0, len(lines)+1)
	hidden, subjects := 0, make([]string, 0, 32)
	for _, l := range lines {
		subjects = l.subjects(subjects[:0])
		if hidden == 0 {
			s := text.Cut(text.Cut(text.List(subjects, subjectsPerLine), longest/2)+": "+l.causes[0].Message, longest)
			if room -= len(s) + 1; room >= 0 {
				shown = append(shown, s)
				continue
			}
		}
		hidden += len(subjects)
	}
	slices.Sort(shown)
	if shown = slices.Compact(shown); hidden > 0 {
		shown = append(shown, "and "+strconv.Itoa(hidden)+" more")
	}
	return strings.Join(shown, "\n")
}

func compareCauses(a, b *Finding) int {
	switch {
	case a.Reason != b.Reason:
		return strings.Compare(a.Reason, b.Reason)
	case a.Message != b.Message:
		return strings.Compare(a.Message, b.Message)
	}
	return strings.Compare(a.Subject, b.Subject)
}

// groupCauses appends the lines of causes that are sorted.
func groupCauses(lines []line, causes []*Finding) []line {
	for start, end, rank := 0, 0, 0; start < len(causes); start = end {
		first := causes[start]
		for end < len(causes) && causes[end].Reason == first.Reason && causes[end].Message == first.Message {
			end++
		}
		if rank++; len(lines) == 0 || lines[len(lines)-1].causes[0].Reason != first.Reason {
			rank = 0
		}
		lines = append(lines, line{causes[start:end], rank})
	}
	return lines
}

// subjects appends the line's subjects, each once.
func (l line) subjects(names []string) []string {
	for i, f := range l.causes {
		if i == 0 || f.Subject != l.causes[i-1].Subject {
			names = append(names, f.Subject)
		}
	}
	return names
}
