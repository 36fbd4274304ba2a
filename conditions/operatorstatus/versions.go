package operatorstatus

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/status"
)

// checkVersions returns the entries to publish, and a finding for each that holds the release.
// Both are sorted, so that the same map gives the same report.
func (s Source) checkVersions(versions map[string]string) (proven []configv1.OperandVersion, awaited []conditions.Finding) {
	for name, want := range s.Operands {
		if !s.proves(name, versions[name]) {
			awaited = append(awaited, awaiting(name, fmt.Sprintf("waiting for version %q", want)))
		}
	}
	if len(s.Operands) == 0 && versions != nil && versions[status.OperatorEntry] == "" {
		awaited = append(awaited, awaiting(status.OperatorEntry, "waiting for its version to be set"))
	}
	slices.SortFunc(awaited, func(a, b conditions.Finding) int { return cmp.Compare(a.Subject, b.Subject) })

	proven = make([]configv1.OperandVersion, 0, len(versions))
	for name, version := range versions {
		if s.proves(name, version) {
			proven = append(proven, configv1.OperandVersion{Name: name, Version: version})
		}
	}
	slices.SortFunc(proven, func(a, b configv1.OperandVersion) int { return cmp.Compare(a.Name, b.Name) })
	return proven, awaited
}

// proves reports whether an entry is complete, and has the wanted value if there is one.
func (s Source) proves(name, version string) bool {
	want, listed := s.Operands[name]
	return name != "" && version != "" && (!listed || version == want)
}

func awaiting(name, words string) conditions.Finding {
	return conditions.Finding{Effect: conditions.Unfinished, Subject: name, Reason: ReasonAwaitingVersion, Message: words}
}
