package conditions

import (
	"errors"
	"fmt"
)

const maxSources = 1024

// roster is the set of sources, each with its report or with nil while it is absent.
type roster map[string]*Report

// newRoster pairs the declared sources with their reports. If none is declared, those that reported are the set.
func newRoster(declared []string, reports []Report) (roster, error) {
	if len(declared) == 0 {
		declared = make([]string, len(reports))
		for i := range reports {
			declared[i] = reports[i].Source
		}
	}
	set, err := declare(declared)
	if err != nil {
		return nil, err
	}
	for i := range reports {
		name := reports[i].Source
		earlier, known := set[name]
		if !known {
			return nil, fmt.Errorf("source %q is not among the policy's sources", name)
		}
		if earlier != nil {
			return nil, fmt.Errorf("source %q reported twice", name)
		}
		set[name] = &reports[i]
	}
	return set, nil
}

func declare(names []string) (roster, error) {
	if len(names) > maxSources {
		return nil, fmt.Errorf("%d sources are more than the limit of %d", len(names), maxSources)
	}
	set := make(roster, len(names))
	for _, name := range names {
		if name == "" {
			return nil, errors.New("a source has no name")
		}
		if _, known := set[name]; known {
			return nil, fmt.Errorf("source %q is given twice", name)
		}
		set[name] = nil
	}
	return set, nil
}
