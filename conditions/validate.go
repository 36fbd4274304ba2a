package conditions

import (
	"errors"
	"fmt"
	"strings"
)

// Validate returns the error that [Policy.Evaluate] would for this policy and these reports.
// Call it without reports when the operator starts, to find a mistake in the policy early.
//
// A policy needs a release, and at most 1,024 sources with distinct names. A report needs the
// name of one of them and a known role. Its parts need distinct names and have no parts. Its
// further conditions and its extension must be valid, and no other report may give the same.
func (p Policy) Validate(reports ...Report) error {
	_, err := accept(&p, reports)
	return err
}

// input is a policy and reports that have no mistake in them.
type input struct {
	release string
	roster  roster
	// reports include the parts.
	reports []*Report
	parts   int
	extras  extras
}

// accept is the rule "Errors are for mistakes in the program".
func accept(p *Policy, reports []Report) (input, error) {
	release := storedString(p.Release)
	if strings.TrimSpace(release) == "" {
		return input{}, errors.New("the policy has no release")
	}
	set, err := newRoster(p.Sources, reports)
	if err != nil {
		return input{}, err
	}
	all := withParts(reports)
	for _, r := range all {
		if err := validateReport(r); err != nil {
			return input{}, fmt.Errorf("the report of %q: %w", r.Source, err)
		}
	}
	more, err := gatherExtras(p, all)
	return input{release, set, all, len(all) - len(reports), more}, err
}

func validateReport(r *Report) error {
	if r.Role != Essential && r.Role != Supporting && r.Role != Optional {
		return fmt.Errorf("the role %q is unknown; use conditions.Essential, Supporting or Optional", r.Role)
	}
	for i := range r.Findings {
		if on := r.Findings[i].On; on != "" && !isCore(on) {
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
