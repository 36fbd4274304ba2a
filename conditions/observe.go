package conditions

import (
	"cmp"
	"slices"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
)

// member is one source as it is seen now. It is read-only.
type member struct {
	name     string
	owner    timer.Owner
	absent   bool
	err      error
	findings []Finding // cleaned
	delays   Delays    // resolved
	stored   timer.Set
}

// observe returns the members that have something to say, or had. The others change nothing.
func observe(set roster, stored map[timer.Owner]timer.Set, claims versionClaims, delays Delays) []member {
	var members []member
	for name, report := range set {
		owner := timer.SourceOwner(name)
		if report == nil {
			members = append(members, member{name: name, owner: owner, absent: true, delays: Delays{}.resolve(delays), stored: stored[owner]})
			continue
		}
		findings := slices.Concat(report.Findings, claims.doubts(report))
		if len(findings) == 0 && report.Err == nil && len(stored[owner]) == 0 {
			continue
		}
		for i := range findings {
			findings[i] = clean(findings[i], name)
		}
		members = append(members, member{name: name, owner: owner, err: report.Err, findings: findings, delays: report.Delays.resolve(delays), stored: stored[owner]})
	}
	return members
}

// clean is the rule "Text is cleaned, never refused".
func clean(f Finding, source string) Finding {
	switch f.Effect {
	case Unavailable, Degraded, Progressing, Unfinished, NotUpgradeable, Note:
	default:
		f.Effect = Degraded
	}
	f.Reason = text.Token(f.Reason, string(f.Effect))
	f.Message = cmp.Or(text.Clean(f.Message), f.Reason)
	f.Subject = cmp.Or(text.Line(f.Subject), subjectFor(source))
	return f
}

func subjectFor(source string) string { return cmp.Or(message.Name(source), "source") }

// blind reports whether the member's findings may be incomplete.
func (m *member) blind() bool { return m.absent || m.err != nil }

// unfinished reports whether a finding says that the member is not yet as wanted.
func (m *member) unfinished() bool { return slices.ContainsFunc(m.findings, Finding.holdsVersion) }

func (m *member) has(effect Effect) bool {
	return slices.ContainsFunc(m.findings, func(f Finding) bool { return f.Effect == effect })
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
	return message.Cause{Subject: subjectFor(m.name), Reason: reason, Message: text.Clean(words)}
}

func (f Finding) cause() message.Cause {
	return message.Cause{Subject: f.Subject, Reason: f.Reason, Message: f.Message}
}
