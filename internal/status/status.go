// Package status holds the facts about a ClusterOperator's status that several packages need:
// how its times are stored, how its lists are sorted, which conditions are the core ones, and which version counts.
package status

import (
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

// ApplyFailedPrefix starts the finding in which package versioning tells of an apply's error. Package update knows that by its text.
const ApplyFailedPrefix = "its apply failed: "

// WholeSeconds returns t as the API server stores it: in whole seconds and UTC.
func WholeSeconds(t time.Time) time.Time { return time.Unix(t.Unix(), 0).UTC() }

// Earliest returns the earlier of two times. A zero time means none, so the other is returned.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// Latest returns the later of two times.
func Latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// CoreTypes returns the four conditions of every ClusterOperator, in the order that they are written.
func CoreTypes() [4]configv1.ClusterStatusConditionType {
	return [...]configv1.ClusterStatusConditionType{
		configv1.OperatorAvailable, configv1.OperatorProgressing, configv1.OperatorDegraded, configv1.OperatorUpgradeable,
	}
}

// IsCore reports whether typ is Available, Progressing, Degraded or Upgradeable.
func IsCore(typ configv1.ClusterStatusConditionType) bool {
	types := CoreTypes()
	return slices.Contains(types[:], typ)
}

// IsReadiness reports whether typ is Ready, Reconciling or Stalled, which sum up a custom resource's status.
func IsReadiness(typ configv1.ClusterStatusConditionType) bool {
	return typ == "Ready" || typ == "Reconciling" || typ == "Stalled"
}

// Find returns the first condition of that type, and whether there is one.
func Find(list []configv1.ClusterOperatorStatusCondition, typ configv1.ClusterStatusConditionType) (configv1.ClusterOperatorStatusCondition, bool) {
	for i := range list {
		if list[i].Type == typ {
			return list[i], true
		}
	}
	return configv1.ClusterOperatorStatusCondition{}, false
}

// Equal reports whether two conditions are the same once stored, where times have whole seconds.
func Equal(a, b configv1.ClusterOperatorStatusCondition) bool {
	return a.Type == b.Type && a.Status == b.Status && a.Reason == b.Reason && a.Message == b.Message &&
		a.LastTransitionTime.Unix() == b.LastTransitionTime.Unix()
}

// OperatorEntry names the entry of status.versions that the cluster-version operator waits for.
const OperatorEntry = "operator"

// Version returns the version of that name, or "" if there is none. Of several entries with one
// name it takes the first, as the cluster-version operator does.
func Version(versions []configv1.OperandVersion, name string) string {
	for _, v := range versions {
		if v.Name == name {
			return v.Version
		}
	}
	return ""
}

// IsPlaceholder reports whether a version is 0.0.1-snapshot, with or without a suffix. Manifests
// carry that until a release is built from them, so no release has it.
func IsPlaceholder(version string) bool { return strings.HasPrefix(version, "0.0.1-snapshot") }

// TrueFirst compares for a sort in which true comes before false.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
