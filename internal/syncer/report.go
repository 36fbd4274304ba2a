package syncer

import (
	"bytes"
	"errors"
	"slices"
	"time"

	"github.com/steadystate/steadystate/conditions"
)

// This file has every function of the reporter that goes through the fields of a Report.
// TestEveryFieldOfAReportIsHandled fails for a new field, and says what to add here.

// Clone returns a report that shares nothing with r. Of an error it keeps the text.
func Clone(r conditions.Report) conditions.Report {
	r.Findings, r.Versions = slices.Clone(r.Findings), slices.Clone(r.Versions)
	r.RelatedObjects, r.Conditions = slices.Clone(r.RelatedObjects), slices.Clone(r.Conditions)
	r.Extension, r.Parts = slices.Clone(r.Extension), slices.Clone(r.Parts)
	for i, part := range r.Parts {
		r.Parts[i] = Clone(part)
	}
	if r.Err != nil {
		r.Err = errors.New(r.Err.Error())
	}
	return r
}

// Same reports whether two reports say the same. It allocates nothing.
func Same(a, b *conditions.Report) bool {
	same := a.Source == b.Source && a.Role == b.Role && a.Delays == b.Delays && a.Remaining == b.Remaining &&
		a.Completed == b.Completed &&
		a.Revision == b.Revision && a.Expires.Equal(b.Expires) && sameError(a.Err, b.Err) &&
		slices.Equal(a.Findings, b.Findings) && slices.Equal(a.Versions, b.Versions) && slices.Equal(a.Conditions, b.Conditions) &&
		(a.RelatedObjects == nil) == (b.RelatedObjects == nil) && slices.Equal(a.RelatedObjects, b.RelatedObjects) &&
		(a.Extension == nil) == (b.Extension == nil) && bytes.Equal(a.Extension, b.Extension) &&
		a.OmitsHealthyParts == b.OmitsHealthyParts && len(a.Parts) == len(b.Parts)
	for i := 0; same && i < len(a.Parts); i++ {
		same = Same(&a.Parts[i], &b.Parts[i])
	}
	return same
}

func sameError(a, b error) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return a.Error() == b.Error()
}

// replacesAll is replaces for each pair of reports.
func replacesAll(a, b []conditions.Report, now time.Time) bool {
	return slices.EqualFunc(a, b, func(a, b conditions.Report) bool { return replaces(a, b, now) })
}

// replaces reports whether b, given now, runs the same timers as a, and leaves nothing of a in the
// status. The backlog then keeps only b: an error whose text changes 100 times takes one entry, not 100.
// So does a report that is renewed 100 times, each time before it expires.
func replaces(a, b conditions.Report, now time.Time) bool {
	fresh := func(r conditions.Report) bool { return r.Expires.IsZero() || r.Expires.After(now) }
	bothFresh := fresh(a) && fresh(b)
	sameExpiry := a.Expires.Equal(b.Expires) || bothFresh
	sameWait := func(f, g conditions.Finding) bool {
		return f.Effect == g.Effect && f.Since.Equal(g.Since) && f.Delay == g.Delay && f.Grace == g.Grace && f.AfterStall == g.AfterStall &&
			f.NormalInRollout == g.NormalInRollout && f.Timing == g.Timing && f.On == g.On
	}
	sameType := func(c, d condition) bool { return c.Type == d.Type }
	return a.Source == b.Source && a.Role == b.Role && a.Delays == b.Delays && a.Remaining == b.Remaining &&
		a.Completed == b.Completed &&
		(a.Err == nil) == (b.Err == nil) && slices.EqualFunc(a.Findings, b.Findings, sameWait) &&
		(a.Extension == nil) == (b.Extension == nil) && slices.EqualFunc(a.Conditions, b.Conditions, sameType) &&
		a.Revision == b.Revision && sameExpiry && a.OmitsHealthyParts == b.OmitsHealthyParts && replacesAll(a.Parts, b.Parts, now)
}

// Carry is for a report that is replaced before it was evaluated. It returns next with those
// things of skipped that would have outlasted it, and whether there were any.
func Carry(skipped, next conditions.Report) (conditions.Report, bool) {
	next, progress := carryProgress(skipped, next, false)
	next, extras := carryExtras(skipped, next)
	return next, progress || extras
}

// carryExtras keeps an extension and further conditions, which stay in a status once they were
// given, and the related objects of a source that has gone blind.
func carryExtras(skipped, next conditions.Report) (conditions.Report, bool) {
	before, after, carried := extrasOf(skipped), extrasOf(next), false
	if before.Extension != nil && after.Extension == nil {
		next.Extension, carried = before.Extension, true
	}
	if next.Err != nil && len(before.RelatedObjects) > 0 && len(after.RelatedObjects) == 0 {
		next.RelatedObjects, carried = before.RelatedObjects, true
	}
	for _, c := range before.Conditions {
		if _, given := conditions.Find(after.Conditions, c.Type); !given {
			next.Conditions, carried = append(slices.Clip(next.Conditions), c), true
		}
	}
	return next, carried
}

// extrasOf gathers the extension, further conditions and related objects of a report and its parts.
func extrasOf(r conditions.Report) conditions.Report {
	all := conditions.Report{Extension: r.Extension, Conditions: slices.Clip(r.Conditions), RelatedObjects: slices.Clip(r.RelatedObjects)}
	for _, part := range r.Parts {
		all.Conditions = append(all.Conditions, part.Conditions...)
		all.RelatedObjects = append(all.RelatedObjects, part.RelatedObjects...)
		if part.Extension != nil {
			all.Extension = part.Extension
		}
	}
	return all
}

// carryProgress keeps the Progressing findings of the source, and of each part, that has not finished. The proof
// of a rollout can be gone by the next report, which then only says Unfinished, and that never starts Progressing.
func carryProgress(skipped, next conditions.Report, blind bool) (conditions.Report, bool) {
	blind = blind || next.Err != nil
	unfinished := blind || conditions.Report{Findings: next.Findings}.HoldsVersion()
	progress := progressOf(skipped)
	carried := unfinished && len(progress) > 0 && len(progressOf(next)) == 0
	if carried {
		next.Findings = slices.Concat(next.Findings, progress)
	}
	parts, partCarried := carryParts(skipped.Parts, next.Parts, blind)
	next.Parts = parts
	return next, carried || partCarried
}

// carryParts lets a part that is not listed any more go, unless its source could not look.
func carryParts(skipped, next []conditions.Report, blind bool) ([]conditions.Report, bool) {
	position := make(map[string]int, len(next))
	for i, part := range next {
		position[part.Source] = i
	}
	next, carried := slices.Clone(next), false
	for _, part := range skipped {
		progress := progressOf(part)
		switch i, listed := position[part.Source]; {
		case len(progress) == 0:
		case listed:
			merged, added := carryProgress(part, next[i], blind)
			next[i], carried = merged, carried || added
		case blind:
			next = append(next, conditions.Report{Source: part.Source, Role: part.Role, Delays: part.Delays, Findings: progress})
			carried = true
		}
	}
	return next, carried
}

func progressOf(r conditions.Report) []conditions.Finding {
	var progress []conditions.Finding
	for _, f := range r.Findings {
		if f.Effect == conditions.Progressing {
			progress = append(progress, f)
		}
	}
	return progress
}
