package conditions

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/clusterversion"
)

// CheckHistory tests every status that one operator stored, with [Check] and with the rules that
// need more than one status. Errors come first. A breach that lasts or comes back is listed once,
// with the times of its first occurrence.
//
// A progressLimit of zero gives the rule of OpenShift's CI: a version change may be Progressing for
// 30 minutes, and other changes for any time. A limit above zero applies to every change.
//
// The history must be complete: a status that changed and changed back between two snapshots
// looks like a restamped time. For a whole cluster, use [CheckRecording].
func CheckHistory(history []Snapshot, progressLimit time.Duration) []Violation {
	history = slices.Clone(history)
	slices.SortStableFunc(history, func(a, b Snapshot) int { return a.Time.Compare(b.Time) })
	history = fromFirstStatus(history)

	found := checkAnyHistory(history)
	if progressLimit > 0 {
		found.checkDurations(progressPeriods(history), progressLimit, "Progressing had been True")
	} else {
		found.checkVersionChanges(versionChangePeriods(history), clusterversion.UpdateLimit(""))
	}
	found.checkSilentChanges(history)
	found.checkNodeUpdate(history, func(s Snapshot) bool { return s.Upgrading })
	found.checkStatuses(history)
	return found.errorsFirst()
}

// checkAnyHistory applies the rules that need nothing but the operator's own snapshots.
func checkAnyHistory(history []Snapshot) violations {
	var found violations
	found.checkRestamps(history)
	found.checkVersionFlips(history)
	found.checkLostVersion(history)
	found.checkHealth(history)
	found.checkFlapping(history, configv1.OperatorAvailable)
	found.checkFlapping(history, configv1.OperatorDegraded)
	return found
}

// fromFirstStatus drops the empty statuses with which the cluster-version operator creates an
// operator.
func fromFirstStatus(history []Snapshot) []Snapshot {
	for len(history) > 1 && len(history[0].Status.Conditions) == 0 {
		history = history[1:]
	}
	return history
}

// checkStatuses applies [Check] to each snapshot, and notes how long each breach lasted.
func (v *violations) checkStatuses(history []Snapshot) {
	listed := map[Violation]bool{}
	open := map[Violation]int{} // the breaches that have not ended, with their place in v
	for i, s := range history {
		present := map[Violation]bool{}
		for _, breach := range Check(s.Status) {
			if s.Installing && i < len(history)-1 && normalInInstall(breach.Rule) {
				continue
			}
			present[breach] = true
			if !listed[breach] {
				listed[breach], open[breach] = true, len(*v)
				breach.Since = s.Time.UTC()
				*v = append(*v, breach)
			}
		}
		stillOpen := map[Violation]int{}
		for breach, place := range open {
			if present[breach] {
				stillOpen[breach] = place
			} else {
				(*v)[place].Until = s.Time.UTC()
			}
		}
		open = stillOpen
	}
}

// normalInInstall holds for what an operator shows while its controllers report one by one.
func normalInInstall(rule Rule) bool {
	return rule == RuleMissingCondition || rule == RuleUnknownStatus || rule == RuleMissingVersion
}
