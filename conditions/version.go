package conditions

import (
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

// versionsByName is findVersion for every name.
func versionsByName(versions []configv1.OperandVersion) map[string]string {
	byName := make(map[string]string, len(versions))
	for _, v := range slices.Backward(versions) {
		byName[v.Name] = v.Version
	}
	return byName
}

// storedString returns s in a form that survives JSON unchanged.
func storedString(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
