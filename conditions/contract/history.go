package contract

import (
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/status"
)

// Snapshot is a status as it was seen at one time.
type Snapshot struct {
	Time   time.Time
	Status configv1.ClusterOperatorStatus
	// Release is the version that the operator should have had then, if known. While another is published the
	// operator counts as upgrading, and a return to an old version is a rollback only if Release changed.
	Release string
	// Upgrading marks the rest of a cluster's upgrade, such as the node reboots that come after
	// the operator has reached the release.
	Upgrading bool
	// Installing marks a cluster's install, in which faults and an incomplete status are normal.
	// Without it, only a history that starts with no version has an install: it lasts until the
	// operator is Available, and has a version or Progressing=False. That holds in an upgrade too.
	Installing bool
}

func (s Snapshot) condition(typ conditionType) condition {
	c, _ := status.Find(s.Status.Conditions, typ)
	return c
}

func (s Snapshot) progressing() bool {
	return s.condition(configv1.OperatorProgressing).Status == configv1.ConditionTrue
}

// behind reports whether the operator publishes another version than the release's.
func (s Snapshot) behind() bool {
	published := operatorVersion(s.Status)
	return !s.Installing && s.Release != "" && published != "" && published != s.Release
}

func (s Snapshot) inUpgrade() bool { return s.Upgrading || s.behind() }

// CheckHistory tests every status that one operator stored, with [Check] and with the rules that need more than one
// status. Errors come first. A breach that lasts or comes back is listed once, with the times of its first occurrence.
//
// A progressLimit of zero gives the rule of OpenShift's CI: a version change may be Progressing for
// 30 minutes, and other changes for any time. A limit above zero applies to every change.
//
// A version that is withdrawn breaks [RuleMissingVersion], also while the operator is Progressing.
//
// The checker knows none of the exceptions that OpenShift's CI grants to named operators, to single-node clusters or
// to clusters of over 250 workers. It cannot see nodes, so it does not check that adding one leaves Progressing alone.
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
		found.checkVersionChanges(versionChangePeriods(history), updateLimit(""))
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

	history = withOwnInstall(history)
	found.checkHealth(history)
	found.checkFlapping(history, configv1.OperatorAvailable)
	found.checkFlapping(history, configv1.OperatorDegraded)
	return found
}

// fromFirstStatus drops the empty statuses with which the cluster-version operator creates an operator.
func fromFirstStatus(history []Snapshot) []Snapshot {
	for len(history) > 1 && len(history[0].Status.Conditions) == 0 {
		history = history[1:]
	}
	return history
}

// withOwnInstall marks the operator's own install, if its history starts without a version. An operator
// that is new in 4.22 is installed during the upgrade to it, and is rightly unavailable at first. The
// install ends when it is Available and has a version, or has stopped Progressing without one.
func withOwnInstall(history []Snapshot) []Snapshot {
	if len(history) == 0 || operatorVersion(history[0].Status) != "" {
		return history
	}
	history = slices.Clone(history)
	for i, s := range history {
		finished := operatorVersion(s.Status) != "" || s.condition(configv1.OperatorProgressing).Status == configv1.ConditionFalse
		if finished && s.condition(configv1.OperatorAvailable).Status == configv1.ConditionTrue {
			break
		}
		history[i].Installing = true
	}
	return history
}

// checkStatuses applies [Check] to each snapshot, and notes how long each breach lasted.
func (v *violations) checkStatuses(history []Snapshot) {
	history = withOwnInstall(history)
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

const (
	flapChanges = 4
	flapWindow  = 10 * time.Minute
)

// checkHealth finds the times at which an installed operator was unavailable or degraded.
// Outside an upgrade, a status that is neither True nor False is left to [Check].
func (v *violations) checkHealth(history []Snapshot) {
	for _, check := range []struct {
		typ             conditionType
		good, bad       configv1.ConditionStatus
		inside, outside Rule
	}{
		{configv1.OperatorAvailable, configv1.ConditionTrue, configv1.ConditionFalse, RuleUnavailableInUpgrade, RuleUnavailableOutsideUpgrade},
		{configv1.OperatorDegraded, configv1.ConditionFalse, configv1.ConditionTrue, RuleDegradedInUpgrade, RuleDegradedOutsideUpgrade},
	} {
		inside := runs(history, func(s Snapshot) bool {
			return !s.Installing && s.inUpgrade() && s.condition(check.typ).Status != check.good
		})
		v.addRuns(history, inside, check.inside, check.typ, "in an upgrade")

		outside := runs(history, func(s Snapshot) bool {
			return !s.Installing && !s.inUpgrade() && s.condition(check.typ).Status == check.bad
		})
		v.addRuns(history, outside, check.outside, check.typ, "outside an upgrade")
	}
}

func (v *violations) checkFlapping(history []Snapshot, typ conditionType) {
	var changes []time.Time
	for i := 1; i < len(history); i++ {
		was, is := history[i-1].condition(typ).Status, history[i].condition(typ).Status
		if was == is || was == "" || history[i].Installing {
			continue
		}
		changes = append(changes, history[i].Time)
		if len(changes) < flapChanges {
			continue
		}
		p := period{from: changes[len(changes)-flapChanges], to: history[i].Time}
		if p.length() <= flapWindow {
			v.addDuring(p, RuleFlapping, typ, "by %s %s had changed %d times within %.0f minutes", rfc3339(p.to), typ, flapChanges, flapWindow.Minutes())
			return
		}
	}
}

func (v *violations) checkRestamps(history []Snapshot) {
	for _, typ := range status.CoreTypes() {
		for i := 1; i < len(history); i++ {
			was, is := history[i-1].condition(typ), history[i].condition(typ)
			if was.Status == is.Status && !was.LastTransitionTime.IsZero() && was.LastTransitionTime.Unix() != is.LastTransitionTime.Unix() {
				at := history[i].Time
				v.addDuring(instant(at), RuleRestampedTime, typ, "at %s the time of %s moved although it stayed %s", rfc3339(at), typ, is.Status)
				break
			}
		}
	}
}

// period is a length of time in a history. If it is still open, to is the history's end.
type period struct {
	from, to time.Time
	open     bool
}

func (p period) length() time.Duration { return p.to.Sub(p.from) }

func (p period) overlaps(other period) bool {
	return !p.to.Before(other.from) && !p.from.After(other.to)
}

// instant is a period that takes no time.
func instant(t time.Time) period { return period{from: t, to: t} }

// run is snapshots that follow each other, history[first:end].
type run struct{ first, end int }

// runs returns the longest runs of snapshots that match.
func runs(history []Snapshot, match func(Snapshot) bool) []run {
	var found []run
	for i, s := range history {
		switch last := len(found) - 1; {
		case !match(s):
		case last >= 0 && found[last].end == i:
			found[last].end++
		default:
			found = append(found, run{i, i + 1})
		}
	}
	return found
}

// period takes each status to hold until the next. The condition's own time, where it changed at
// either end, is more exact than the time at which the change was seen.
func (r run) period(history []Snapshot, typ conditionType) period {
	from := changeTime(history, r.first, typ)
	if r.end == len(history) {
		return period{from: from, to: history[r.end-1].Time, open: true}
	}
	return period{from: from, to: changeTime(history, r.end, typ)}
}

// changeTime returns the lastTransitionTime at a snapshot if it can be that of a change since the
// snapshot before, and otherwise the snapshot's time.
func changeTime(history []Snapshot, i int, typ conditionType) time.Time {
	c := history[i].condition(typ)
	stamp := c.LastTransitionTime.Time
	switch {
	case stamp.IsZero() || stamp.After(history[i].Time):
		return history[i].Time
	case i == 0:
		return stamp
	case history[i-1].condition(typ).Status == c.Status:
		return history[i].Time
	case stamp.Before(history[i-1].Time):
		return history[i-1].Time
	}
	return stamp
}

// addDuring adds an error that was there for a period.
func (v *violations) addDuring(p period, rule Rule, typ conditionType, format string, args ...any) {
	v.add(SeverityError, rule, typ, format, args...)
	added := &(*v)[len(*v)-1]
	added.Since = p.from.UTC()
	if !p.open {
		added.Until = p.to.UTC()
	}
}

// addRuns adds one error for a condition that was wrong in each of the runs, if there are any.
func (v *violations) addRuns(history []Snapshot, wrong []run, rule Rule, typ conditionType, circumstance string) {
	if len(wrong) == 0 {
		return
	}
	p, c := wrong[0].period(history, typ), history[wrong[0].first].condition(typ)
	what := string(c.Status)
	if what == "" {
		what = "missing"
	}
	if c.Reason != "" {
		what += " (" + c.Reason + ")"
	}
	if len(wrong) > 1 {
		what += fmt.Sprintf(", the first of %d times", len(wrong))
	}
	v.addDuring(p, rule, typ, "at %s, %s, %s was %s", rfc3339(p.from), circumstance, typ, what)
}

func rfc3339(t time.Time) string { return t.UTC().Format(time.RFC3339) }
