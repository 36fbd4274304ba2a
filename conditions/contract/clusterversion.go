package contract

// This file reads what the cluster-version operator leaves in a ClusterVersion and on the ClusterOperators of its release.

import (
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/status"
)

// machineConfig is the operator that updates and reboots the nodes, last in an upgrade.
const machineConfig = "machine-config"

// typeFailing is the ClusterVersion's counterpart of Degraded.
const typeFailing configv1.ClusterStatusConditionType = "Failing"

// updateLimit is how long an operator may take over a new version before it is called slow.
func updateLimit(operator string) time.Duration {
	if operator == machineConfig {
		return 90 * time.Minute
	}
	return 30 * time.Minute
}

// clusterUpdate is an install or an upgrade.
type clusterUpdate struct {
	Release string
	// From is the release of the update before, if the history has one.
	From    string
	Install bool
	// End is zero while the update goes on.
	Start, End time.Time
}

// updatesOf returns the cluster's updates, oldest first. One that was given up ends when the next starts. A history may have
// been cut short, so its first entry is an install only if no operator publishes a version that the history does not have.
func updatesOf(cv *configv1.ClusterVersion, published []string) []clusterUpdate {
	known := map[string]bool{"": true}
	for _, entry := range cv.Status.History {
		known[entry.Version] = true
	}
	installed := slices.ContainsFunc(published, func(version string) bool {
		return !known[version] && !status.IsPlaceholder(version)
	})

	var updates []clusterUpdate
	for i, entry := range slices.Backward(cv.Status.History) {
		update := clusterUpdate{Release: entry.Version, Install: !installed, Start: entry.StartedTime.Time}
		if len(updates) > 0 {
			update.From = updates[len(updates)-1].Release
		}
		completed := entry.State == configv1.CompletedUpdate
		switch {
		case completed && entry.CompletionTime != nil:
			update.End = entry.CompletionTime.Time
		case completed:
			update.End = update.Start
		case i > 0:
			update.End = cv.Status.History[i-1].StartedTime.Time
		}
		updates = append(updates, update)
		installed = installed || completed
	}
	return updates
}

// awaitedOperators returns the operators whose new version the cluster-version operator is waiting for.
// It names them only in the message of Progressing, which is where OpenShift's CI reads them too:
// "Working towards 4.21.0: 9 of 11 done (81% complete), waiting on dns, network". Slow ones are
// listed as "waiting on dns over 30 minutes and machine-config over 90 minutes which is longer than expected".
func awaitedOperators(cv *configv1.ClusterVersion) []string {
	var names []string
	for _, c := range cv.Status.Conditions {
		_, list, found := strings.Cut(c.Message, "waiting on ")
		if !found || c.Type != configv1.OperatorProgressing || c.Status != configv1.ConditionTrue {
			continue
		}
		for item := range strings.SplitSeq(strings.ReplaceAll(list, " and ", ", "), ", ") {
			name, _, _ := strings.Cut(item, " ") // a slow one is followed by "over 30 minutes"
			names = append(names, name)
		}
	}
	return names
}

// outsidersOf returns the names of the operators that are not part of the release. Those that are
// part of it have a release annotation, or the ClusterVersion as an owner. If none has, as in
// old clusters and files written by hand, there is no telling and all count as part of it.
func outsidersOf(operators []configv1.ClusterOperator) map[string]bool {
	inside := map[string]bool{}
	for i := range operators {
		if fromRelease(&operators[i]) {
			inside[operators[i].Name] = true
		}
	}
	outside := map[string]bool{}
	for i := range operators {
		if name := operators[i].Name; len(inside) > 0 && !inside[name] {
			outside[name] = true
		}
	}
	return outside
}

func fromRelease(co *configv1.ClusterOperator) bool {
	for key := range co.Annotations {
		if strings.HasPrefix(key, "include.release.openshift.io/") || strings.HasPrefix(key, "exclude.release.openshift.io/") {
			return true
		}
	}
	for _, owner := range co.OwnerReferences {
		if owner.Kind == "ClusterVersion" {
			return true
		}
	}
	return false
}
