package released

import (
	"cmp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
)

// operatorEntry names the version that the cluster-version operator waits for.
const operatorEntry = "operator"

// Version returns the "operator" version of a status, or "" if none is published.
func Version(status configv1.ClusterOperatorStatus) string {
	return findVersion(status.Versions, operatorEntry)
}

// findVersion takes the first entry of that name, as the cluster-version operator does.
func findVersion(versions []configv1.OperandVersion, name string) string {
	for _, v := range versions {
		if v.Name == name {
			return v.Version
		}
	}
	return ""
}

// settleVersions publishes the whole list if nothing holds it, and otherwise keeps the old one.
func (e *evaluation) settleVersions(reported []configv1.OperandVersion) {
	e.versions = reported
	for i := range e.sources {
		if s := &e.sources[i]; s.blind() || s.holdsVersion() {
			e.versions = slices.Clone(e.previous.Versions)
			break
		}
	}
	e.published = findVersion(e.versions, operatorEntry)
}

// operandVersions returns the list to publish: the operator, then the operands by name.
// A source whose entry is incomplete, or disagrees with another, gets findings instead of a guess.
func operandVersions(release string, reports []Report) ([]configv1.OperandVersion, map[string][]Finding) {
	size := 1
	for i := range reports {
		size += len(reports[i].Versions)
	}
	list := append(make([]configv1.OperandVersion, 0, size), configv1.OperandVersion{Name: operatorEntry, Version: release})
	for i := range reports {
		for _, v := range reports[i].Versions {
			list = append(list, configv1.OperandVersion{Name: storedString(v.Name), Version: storedString(v.Version)})
		}
	}
	slices.SortFunc(list, compareVersions)
	list = slices.Compact(list)

	var doubtful map[string]bool
	for i, v := range list {
		if v.Name == "" || v.Version == "" || i > 0 && list[i-1].Name == v.Name {
			if doubtful == nil {
				doubtful = map[string]bool{}
			}
			doubtful[v.Name] = true
		}
	}
	return list, unprovenVersions(reports, doubtful)
}

func compareVersions(a, b configv1.OperandVersion) int {
	switch {
	case a.Name == b.Name:
		return cmp.Compare(a.Version, b.Version)
	case a.Name == operatorEntry:
		return -1
	case b.Name == operatorEntry:
		return 1
	}
	return cmp.Compare(a.Name, b.Name)
}

func unprovenVersions(reports []Report, doubtful map[string]bool) map[string][]Finding {
	if len(doubtful) == 0 {
		return nil
	}
	bySource := map[string][]Finding{}
	for _, r := range reports {
		for _, v := range r.Versions {
			if !doubtful[storedString(v.Name)] {
				continue
			}
			message := `the version entry "` + v.Name + `" = "` + v.Version + `" is incomplete or contradicts another`
			bySource[r.Source] = append(bySource[r.Source],
				Finding{Effect: Unfinished, Reason: ReasonInvalidVersion, Message: message},
				Finding{Effect: Degraded, Reason: ReasonInvalidVersion, Message: message})
		}
	}
	return bySource
}

// storedString returns s in a form that survives JSON unchanged.
func storedString(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
