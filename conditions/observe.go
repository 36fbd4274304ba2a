package conditions

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
)

// observer turns reports into members.
type observer struct {
	was    *memory
	claims versionClaims
	delays Delays // the policy's
	clock  time.Time
}

// observe returns the members that have something to say, or had. The others change nothing.
func (o *observer) observe(set roster) []member {
	timed := make(map[string]bool, len(o.was.timers))
	for _, owned := range o.was.timers {
		timed[owned.Owner.Source] = true
	}
	matter := make(roster, 0, len(timed))
	for _, s := range set {
		quiet := s.report != nil && len(s.report.Parts) == 0 && o.healthy(s.report)
		if !quiet || len(timed) > 0 && timed[timer.SourceOwner(s.name).Source] {
			matter = append(matter, s)
		}
	}
	members := make([]member, 0, len(matter))
	for _, s := range matter {
		source := o.source(s)
		members = append(append(members, source), o.parts(&source, s.report)...)
	}
	return members
}

// healthy reports whether a source or part has nothing to say for itself.
func (o *observer) healthy(r *Report) bool {
	return len(r.Findings) == 0 && r.Err == nil && !r.expiredAt(o.clock) && len(o.claims.doubts(r)) == 0
}

func (o *observer) source(s enrolled) member {
	m := member{source: s.name, owner: timer.SourceOwner(s.name)}
	if s.report == nil {
		m.absent, m.delays, m.stored = true, o.delays.resolve(), o.was.timers.Of(m.owner)
		return m
	}
	m.role, m.delays = s.report.Role, s.report.Delays.or(o.delays).resolve()
	return o.read(s.report, m)
}

// parts is the rule "Parts come and go". r is the source's report, or nil.
func (o *observer) parts(source *member, r *Report) []member {
	if r == nil {
		return o.unlistedParts(source, nil)
	}
	var parts []member
	for i := range r.Parts {
		part := &r.Parts[i]
		owner := source.owner.OfPart(part.Source)
		if !o.healthy(part) || len(o.was.timers.Of(owner)) > 0 {
			parts = append(parts, o.read(part, member{
				source: r.Source, part: part.Source, owner: owner, sourceBlind: source.blind(),
				role: roleOfPart(part.Role, r.Role), delays: part.Delays.or(r.Delays).or(o.delays).resolve(),
			}))
		}
	}
	if source.blind() || r.OmitsHealthyParts {
		return append(parts, o.unlistedParts(source, parts)...)
	}
	return parts
}

// unlistedParts returns the parts that are known only by their timers. They are blind if their source
// is, and otherwise healthy.
func (o *observer) unlistedParts(source *member, listed []member) []member {
	isListed := map[timer.Owner]bool{}
	for _, part := range listed {
		isListed[part.owner] = true
	}
	var parts []member
	for _, owned := range o.was.timers.PartsOf(source.owner) {
		if !isListed[owned.Owner] {
			parts = append(parts, member{source: source.source, owner: owned.Owner, sourceBlind: source.blind(), role: source.role, delays: source.delays, stored: owned.Set})
		}
	}
	return parts
}

// read returns m with what its report says.
func (o *observer) read(r *Report, m member) member {
	m.stored, m.err, m.remaining = o.was.timers.Of(m.owner), r.Err, max(r.Remaining, 0)
	if r.Revision != "" {
		m.revision = timer.Hash(r.Revision)
	}
	if r.Err == nil && r.expiredAt(o.clock) {
		m.err, m.expired = errors.New("its last report is too old; see the operator's log"), timer.Stamp(r.Expires)
	}
	m.findings = slices.Concat(r.Findings, o.claims.doubts(r))
	subject := m.name()
	for i, f := range m.findings {
		m.findings[i] = clean(f, subject)
	}
	return m
}

// expiredAt is the rule "A report can expire".
func (r *Report) expiredAt(clock time.Time) bool {
	return !r.Expires.IsZero() && !clock.Before(r.Expires)
}

// nextExpiry returns when the next report expires, or zero.
func nextExpiry(reports []*Report, clock time.Time) time.Time {
	var next time.Time
	for _, r := range reports {
		if r.Err == nil && r.Expires.After(clock) {
			next = earliest(next, r.Expires)
		}
	}
	return next
}

// clean is the rule "Text is cleaned, never refused".
func clean(f Finding, subject string) Finding {
	switch f.Effect {
	case Unavailable, Degraded, Progressing, Unfinished, NotUpgradeable, Note:
	default:
		f.Effect = Degraded
	}
	if f.ExactReason {
		f.Reason = text.Reason(f.Reason, string(f.Effect))
	} else {
		f.Reason = text.Token(f.Reason, string(f.Effect))
	}
	f.Message = cmp.Or(text.Clean(f.Message), f.Reason)
	f.Subject = cmp.Or(text.Line(f.Subject), subject)
	return f
}
