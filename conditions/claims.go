package conditions

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
)

// versionClaims is the versions that the reports say are running.
type versionClaims struct {
	release string
	// list has the operator first, then the operands by name.
	list []configv1.OperandVersion
	// doubtful are the names whose entries are incomplete or disagree.
	doubtful []string // sorted
}

func gatherVersions(release string, reports []*Report) versionClaims {
	list := []configv1.OperandVersion{{Name: operatorEntry, Version: release}}
	for _, r := range reports {
		for _, v := range r.Versions {
			list = append(list, configv1.OperandVersion{Name: storedString(v.Name), Version: storedString(v.Version)})
		}
	}
	slices.SortFunc(list, compareVersions)
	list = slices.Compact(list)

	var doubtful []string
	for i, v := range list {
		repeated := i > 0 && list[i-1].Name == v.Name
		if v.Name == "" || v.Version == "" || repeated {
			doubtful = append(doubtful, v.Name)
		}
	}
	slices.Sort(doubtful)
	return versionClaims{release, list, doubtful}
}

func (c versionClaims) isDoubtful(name string) bool {
	_, found := slices.BinarySearch(c.doubtful, name)
	return found
}

// doubts is the rule "A doubtful version is never published": its source gets findings instead of a guess.
func (c versionClaims) doubts(report *Report) []Finding {
	var findings []Finding
	for _, v := range report.Versions {
		if c.isDoubtful(storedString(v.Name)) {
			words := `the version entry "` + v.Name + `" = "` + v.Version + `" is incomplete or contradicts another`
			findings = append(findings,
				Finding{Effect: Unfinished, Reason: ReasonInvalidVersion, Message: words},
				Finding{Effect: Degraded, Reason: ReasonInvalidVersion, Message: words})
		}
	}
	return findings
}

// proven returns the entries that are not doubtful, with the old entries for all other names.
func (c versionClaims) proven(old []configv1.OperandVersion) []configv1.OperandVersion {
	versions := versionsByName(old)
	for _, v := range c.list {
		if !c.isDoubtful(v.Name) {
			versions[v.Name] = v.Version
		}
	}
	versions[operatorEntry] = c.release

	var list []configv1.OperandVersion
	for name, version := range versions {
		list = append(list, configv1.OperandVersion{Name: name, Version: version})
	}
	slices.SortFunc(list, compareVersions)
	return list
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
