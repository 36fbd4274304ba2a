package conditions

import (
	"errors"
	"fmt"
)

const maxSources = 1024

// roster is the set of sources.
type roster []enrolled

// enrolled is a source with its report, or with nil while it is absent.
type enrolled struct {
	name   string
	report *Report
}

// newRoster pairs the declared sources with their reports. If none is declared, those that reported are the set.
func newRoster(declared []string, reports []Report) (roster, error) {
	if len(declared) == 0 {
		declared = make([]string, len(reports))
		for i := range reports {
			declared[i] = reports[i].Source
		}
	}
	if len(declared) > maxSources {
		return nil, fmt.Errorf("%d sources are more than the limit of %d", len(declared), maxSources)
	}

	set, position := make(roster, len(declared)), make(map[string]int, len(declared))
	for i, name := range declared {
		if name == "" {
			return nil, errors.New("a source has no name")
		}
		set[i].name, position[name] = name, i
		if len(position) <= i {
			return nil, fmt.Errorf("source %q is given twice", name)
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
