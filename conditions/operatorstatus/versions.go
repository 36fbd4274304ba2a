package operatorstatus

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
)

// operatorEntry is the version entry that holds the release.
const operatorEntry = "operator"

// checkVersions returns the entries to publish, and a finding for each that holds the release.
// Both are sorted, so that the same map gives the same report.
func (s Source) checkVersions(versions map[string]string) (proven []configv1.OperandVersion, awaited []conditions.Finding) {
	for name, want := range s.Operands {
		if !s.proves(name, versions[name]) {
			awaited = append(awaited, awaiting(name, want))
		}
	}
	if s.awaitsUnlistedOperator(versions[operatorEntry]) {
		awaited = append(awaited, awaiting(operatorEntry, s.Release))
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

// awaitsUnlistedOperator reports whether the operator entry holds the release although Operands
// does not list it. It does if it names another release, or is missing with nothing else to wait for.
func (s Source) awaitsUnlistedOperator(version string) bool {
	if _, listed := s.Operands[operatorEntry]; listed {
		return false
	}
	return version != s.Release && (version != "" || len(s.Operands) == 0)
}

// proves reports whether an entry is complete, and has the wanted value if there is one.
func (s Source) proves(name, version string) bool {
	want, known := s.Operands[name]
	if !known && name == operatorEntry {
		want, known = s.Release, true
	}
	return name != "" && version != "" && (!known || version == want)
}

func awaiting(name, version string) conditions.Finding {
	words := fmt.Sprintf("waiting for version %q", version)
	return conditions.Finding{Effect: conditions.Unfinished, Subject: name, Reason: ReasonAwaitingVersion, Message: words}
}
