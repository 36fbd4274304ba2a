package decide

import (
	"slices"

	"github.com/steadystate/steadystate/conditions"
)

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

// carryProgress keeps the Progressing findings of the source, and of each part, that has not
// finished. The proof of a rollout can be gone by the next report, which then only says
// Unfinished, and that never starts Progressing.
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
