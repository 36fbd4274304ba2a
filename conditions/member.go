package conditions

import (
	"cmp"
	"slices"
	"time"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
)

// member is one source or part as it is seen now. It is read-only.
type member struct {
	// part is empty for a source, and for a part that is known only by its timers.
	source, part string
	owner        timer.Owner
	role         Role
	delays       Delays // resolved
	stored       timer.Set

	findings  []Finding // cleaned
	remaining int
	// revision is the hash of the name of its change, if it has one.
	revision string

	// A member is blind in one of three ways.
	absent      bool  // it is a source that has not reported
	sourceBlind bool  // it is a part, and its source is blind
	err         error // it could not look, or its report has expired
	// expired is when its report expired, if that is its error.
	expired time.Time
}

// blind reports whether the member's findings may be incomplete.
func (m *member) blind() bool { return m.absent || m.sourceBlind || m.err != nil }

// unfinished reports whether a finding says that the member is not yet as wanted.
func (m *member) unfinished() bool { return slices.ContainsFunc(m.findings, Finding.holdsVersion) }

func (m *member) isPart() bool { return m.owner.Part != "" }

func (m *member) has(effect Effect) bool {
	return slices.ContainsFunc(m.findings, func(f Finding) bool { return f.Effect == effect })
}

// name is what messages call the member.
func (m *member) name() string {
	if m.owner == timer.Operator() {
		return "operator"
	}
	return cmp.Or(message.Name(cmp.Or(m.part, m.source)), "source")
}

// causes returns the findings with that effect.
func (m *member) causes(effect Effect) []message.Cause {
	var causes []message.Cause
	for _, f := range m.findings {
		if f.Effect == effect {
			causes = append(causes, f.cause())
		}
	}
	return causes
}

// remark is something that the state machine has to say about the member itself.
func (m *member) remark(reason, words string) message.Cause {
	return message.Cause{Subject: m.name(), Reason: reason, Message: text.Clean(words)}
}

func (f Finding) cause() message.Cause {
	return message.Cause{Subject: f.Subject, Reason: f.Reason, Message: f.Message}
}

// delay returns how long the timer waits.
func (m *member) delay(id timer.ID) time.Duration {
	if id.Delay != timer.UsualDelay {
		return id.Delay
	}
	return m.delays.of(id.Kind)
}

// recovered reports whether the timer's fault has stayed away for the whole recovery window.
func (m *member) recovered(t timer.Timer, now time.Time) bool {
	return !t.Gone.IsZero() && !now.Before(t.Gone.Add(m.delays.Recovery))
}
