package conditions

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
	"github.com/steadystate/steadystate/internal/tracker"
)

// component is one source or part: what the tracker is told of it, and what is needed to word the result.
type component struct {
	*tracker.Component
	// part is empty for a source, and for a part that is known only by a timer without its name.
	source, part string
	findings     []Finding // cleaned
	// err is why it failed.
	err error
	// ignored is whether its role gives it no timers.
	ignored bool
	// blindForGood is whether it, or its source, has an error that no timer will ever name.
	blindForGood bool
	// untimed are the faults that have no timer, because it is ignored or their delay is Never.
	untimed []tracker.Fault
	// requiredAlone is whether it is a part that can hold the version although its source cannot.
	// Its timers remember that, for when its source fails without listing it.
	requiredAlone bool
	// unreached is whether it is absent because a resource's reconcile has stopped at another source.
	unreached bool
	// ownOutageDelay is whether the caller has set an Unavailable delay for it.
	ownOutageDelay bool
	// listsRelated is whether its report or its source's has a list of related objects, even an empty one.
	listsRelated bool
	// waits are what the tracker decided.
	waits tracker.Waits
}

func (c component) has(effect Effect) bool {
	return slices.ContainsFunc(c.findings, func(f Finding) bool { return f.Effect == effect })
}

// blindForNow reports whether the component is blind, and can be expected to see again or be named.
func (c component) blindForNow() bool { return c.Blind() && !c.blindForGood }

// remark is something that the library has to say about the component itself.
func (c component) remark(reason, words string) message.Cause {
	return message.Cause{Subject: c.Name, Reason: reason, Message: text.Clean(words)}
}

// observer turns reports into components. It is the one place that reads roles and effects.
type observer struct {
	was      *tracker.Previous
	versions reportedVersions
	delays   Delays // the policy's
	clock    time.Time
	// resource is whether reasons must pass the validation of a metav1.Condition, and ready whether it keeps Ready.
	resource, ready bool
}

// observe returns the components that have something to say, or had. The others change nothing.
func (o observer) observe(sources []source) []component {
	components := make([]component, 0, len(o.was.Timers))
	for _, s := range sources {
		quiet := s.report != nil && len(s.report.Parts) == 0 && o.healthy(s.report)
		if quiet && !s.hadTimers {
			continue
		}
		c := o.source(s)
		components = append(append(components, c), o.parts(c, s.report)...)
	}
	return components
}

// healthy reports whether a source or part has nothing to say for itself.
func (o observer) healthy(r *Report) bool {
	return len(r.Findings) == 0 && r.Err == nil && !r.expiredAt(o.clock) && len(o.versions.doubts(r)) == 0
}

func (o observer) source(s source) component {
	if s.report == nil {
		c := newComponent(s.name, "", Essential, o.delays)
		c.Absent, c.MayStaySilent = true, s.mayStaySilent
		return c
	}
	return o.read(s.report, newComponent(s.name, "", s.report.Role, s.report.Delays.or(o.delays)))
}

func newComponent(source, part string, role Role, delays Delays) component {
	owner := timer.SourceOwner(source)
	if part != "" {
		owner = owner.OfPart(part)
	}
	return component{source: source, part: part, ignored: roleRules[role].ignored, ownOutageDelay: delays.Unavailable != 0, Component: &tracker.Component{
		Owner: owner, Name: cmp.Or(message.Name(cmp.Or(part, source)), "source"), Delays: delays.resolve(),
		Essential: roleRules[role].essential, Required: roleRules[role].required,
	}}
}

// parts returns the parts of a source, whose report r may be nil. Each has its own waits, so one
// router's rollout does not excuse another's outage. A part that is no longer listed takes its
// faults along. While the source is blind, so are its parts, and each holds the version by its own role.
func (o observer) parts(source component, r *Report) []component {
	if r == nil {
		return o.unlistedParts(source, nil)
	}
	var parts []component
	for i := range r.Parts {
		part := &r.Parts[i]
		if !source.Blind() && o.healthy(part) && len(o.was.Timers.Of(source.Owner.OfPart(part.Source))) == 0 {
			continue
		}
		c := newComponent(r.Source, part.Source, roleOfPart(part.Role, r.Role), part.Delays.or(r.Delays).or(o.delays))
		c.SourceBlind, c.blindForGood, c.requiredAlone = source.Blind(), source.blindForGood, c.Required && !source.Required
		c.listsRelated = source.listsRelated
		parts = append(parts, o.read(part, c))
	}
	if source.Blind() || r.OmitsHealthyParts {
		return append(parts, o.unlistedParts(source, parts)...)
	}
	return parts
}

// unlistedParts returns the parts that are known only by their timers. They are blind if their source is, and otherwise healthy.
func (o observer) unlistedParts(source component, listed []component) []component {
	isListed := map[timer.Owner]bool{}
	for _, part := range listed {
		isListed[part.Owner] = true
	}
	var parts []component
	for _, owned := range o.was.Timers.PartsOf(source.Owner) {
		if !isListed[owned.Owner] {
			required := slices.ContainsFunc(owned.Set, func(t timer.Timer) bool { return t.Required })
			part := component{source: source.source, part: owned.Names.Part, requiredAlone: required, ignored: source.ignored && !required, blindForGood: source.blindForGood}
			part.Component = &tracker.Component{
				Owner: owned.Owner, Name: source.Name, Delays: source.Delays, SourceBlind: source.Blind(),
				Essential: source.Essential, Required: source.Required || required,
			}
			parts = append(parts, part)
		}
	}
	return parts
}

// read fills in a new component from its report.
func (o observer) read(r *Report, c component) component {
	c.listsRelated = c.listsRelated || r.RelatedObjects != nil
	c.Remaining, c.Done = max(r.Remaining, 0), max(r.Completed, 0)
	if r.Revision != "" {
		c.Revision = timer.Hash(r.Revision)
	}

	for _, f := range append(slices.Clip(r.Findings), o.versions.doubts(r)...) {
		if f.Effect == Recovering {
			c.Recoveries = append(c.Recoveries, f.recovery())
			continue
		}
		f = o.clean(f, c.Name)
		rule := effectRules[f.Effect]
		c.findings, c.Faults = append(c.findings, f), o.withFaultsOf(f, c)
		c.Work, c.Paused = max(c.Work, rule.work), c.Paused || rule.pauses
		pausedForGood := rule.onlyWithDelay && roundUp(f.Delay) == Never
		c.Unbounded = c.Unbounded || pausedForGood
		if rule.work != tracker.Finished && len(rule.timers) == 0 {
			c.Grace = max(c.Grace, f.grace(c.Delays))
		}
	}
	c.Awaited = awaited(c.findings)
	if c.Grace == Never { // unlike a grace that ends, it must not outlast its finding
		c.Grace, c.Delays.Stall = 0, Never
	}

	var since time.Time
	c.err = r.Err
	if r.Err == nil && r.expiredAt(o.clock) {
		c.err, since = errors.New("its last report is too old; see the operator's log"), status.WholeSeconds(r.Expires)
	}
	if c.err != nil {
		c.Failed, c.Faults = true, append(c.Faults, tracker.Fault{Timer: timer.Error.Usual(), Cause: c.failure(), Since: since})
		c.blindForGood = c.blindForGood || c.ignored || c.Delays.Degraded == Never
	}

	untimed := func(f tracker.Fault) bool { return c.ignored || c.Delays.Of(f.Timer) == Never }
	for _, f := range c.Faults {
		if untimed(f) {
			c.untimed = append(c.untimed, f)
		}
	}
	if len(c.untimed) > 0 {
		c.Faults = slices.DeleteFunc(c.Faults, untimed)
	}
	return c
}

// failure words the component's error.
func (c component) failure() message.Cause {
	return c.remark(ReasonSourceError, cmp.Or(strings.TrimSpace(c.err.Error()), "it failed without saying why"))
}

// expiredAt reports whether a report is too old. If a controller reports with Expires five minutes
// ahead and then hangs, it counts as having an error from that time on.
func (r *Report) expiredAt(clock time.Time) bool {
	return !r.Expires.IsZero() && !clock.Before(r.Expires)
}

// nextExpiry returns when the next report expires, or zero.
func nextExpiry(reports []*Report, clock time.Time) time.Time {
	var next time.Time
	for _, r := range reports {
		if r.Err == nil && r.Expires.After(clock) {
			next = status.Earliest(next, r.Expires)
		}
	}
	return next
}

// timeToReport is as long as controller-runtime waits for a controller's caches.
const timeToReport = 2 * time.Minute

// withSilentSources gives a healthy report to each source that may stay silent and has done so for its time
// to report. If one still has that time, it also returns when that ends.
func withSilentSources(sources []source, p *Policy, clock time.Time) (_ []source, next time.Time) {
	if len(p.MayStaySilent) == 0 {
		return sources, next
	}
	sources, end := slices.Clone(sources), p.Started.Add(timeToReport)
	for i, s := range sources {
		switch {
		case s.report != nil || !slices.Contains(p.MayStaySilent, s.name):
		case end.After(clock):
			sources[i].mayStaySilent, next = true, end
		default:
			sources[i].report = &Report{Source: s.name}
		}
	}
	return sources, next
}
