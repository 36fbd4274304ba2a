package conditions

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/internal/timer"
)

// Validate returns the error that [Policy.Evaluate] would for this policy and these reports.
// Call it without reports when the operator starts, to find a mistake in the policy early.
//
// A policy needs a release, and sources with distinct names. A report needs the
// name of one of them and a known role. Its parts need distinct names and have no parts. Its
// further conditions and its extension must be valid, and no other report may give the same.
func (p Policy) Validate(reports ...Report) error {
	_, err := validate(&p, clusterOperatorKind, reports, nil)
	return err
}

// input is a policy and reports that have no mistake in them.
type input struct {
	release string
	sources []source
	// reports include the parts.
	reports []*Report
	parts   int
	extras  extras
	retire  []conditionType
}

// validate finds the mistakes in the program, such as a report from a source that is not declared.
// Nothing that comes from a cluster is one.
func validate(p *Policy, kind objectKind, reports []Report, timers timer.All) (input, error) {
	release := text.Line(p.Release)
	optional := kind == resourceKind && p.Release == ""
	if release == "" && !optional {
		return input{}, errors.New("the policy has no release")
	}
	sources, err := pairSources(p.Sources, reports, timers)
	if err != nil {
		return input{}, err
	}
	for _, name := range p.MayStaySilent {
		if !slices.Contains(p.Sources, name) {
			return input{}, fmt.Errorf("source %q is in MayStaySilent, so add it to Sources too", name)
		}
	}
	for _, typ := range p.Retire {
		if isKept(typ, p.Ready) {
			return input{}, fmt.Errorf("the condition %q is kept by the library, so remove it from Retire", typ)
		}
	}
	all := withParts(reports)
	for _, r := range all {
		if err := validateReport(r); err != nil {
			return input{}, fmt.Errorf("the report of %q: %w", r.Source, err)
		}
	}
	more, err := gatherExtras(p, all)
	return input{release, sources, all, len(all) - len(reports), more, p.Retire}, err
}

func validateReport(r *Report) error {
	if _, known := roleRules[r.Role]; !known {
		return fmt.Errorf("the role %q is unknown; use conditions.Essential, Supporting, Optional or Informational", r.Role)
	}
	for i := range r.Findings {
		if on := r.Findings[i].On; on != "" && !status.IsCore(on) {
			return fmt.Errorf("a note is on %q, which is not one of the four conditions", on)
		}
	}
	return validateParts(r.Parts)
}

func validateParts(parts []Report) error {
	if len(parts) == 0 {
		return nil
	}
	names := make(map[string]bool, len(parts))
	for i := range parts {
		switch part := &parts[i]; {
		case part.Source == "":
			return errors.New("a part has no name; set its Source")
		case names[part.Source]:
			return fmt.Errorf("the part %q is given twice", part.Source)
		case len(part.Parts) > 0:
			return fmt.Errorf("the part %q has parts of its own; list them beside it", part.Source)
		default:
			names[part.Source] = true
		}
	}
	return nil
}

// source is a declared source with its report, or with nil while it is absent.
type source struct {
	name   string
	report *Report
	// mayStaySilent is whether it is absent, and will count as healthy if it stays so.
	mayStaySilent bool
	// hadTimers is whether the previous status may have timers of it, or of its parts.
	hadTimers bool
}

// pairSources pairs the declared sources with their reports. If none is declared, those that reported are the set.
func pairSources(declared []string, reports []Report, timers timer.All) ([]source, error) {
	if len(declared) == 0 {
		declared = make([]string, len(reports))
		for i := range reports {
			declared[i] = reports[i].Source
		}
	}

	set, position := make([]source, len(declared)), make(map[string]int, len(declared))
	for i, name := range declared {
		if name == "" {
			return nil, errors.New("a source has no name")
		}
		set[i].name, position[name] = name, i
		if len(position) <= i {
			return nil, fmt.Errorf("source %q is given twice", name)
		}
	}
	for _, owned := range timers {
		place, known := position[cmp.Or(owned.Names.Source, owned.Owner.Source)]
		if !known { // it has left, or only the hash of its name was stored
			place = slices.IndexFunc(declared, func(name string) bool { return timer.SourceOwner(name).Source == owned.Owner.Source })
		}
		if place >= 0 {
			set[place].hadTimers = true
		}
	}
	for i := range reports {
		name := reports[i].Source
		place, known := i, true // reports mostly come in the declared order
		if i >= len(set) || set[i].name != name {
			place, known = position[name]
		}
		if !known {
			return nil, fmt.Errorf("source %q is not among the policy's sources", name)
		}
		if set[place].report != nil {
			return nil, fmt.Errorf("source %q reported twice", name)
		}
		set[place].report = &reports[i]
	}
	return set, nil
}
