package conditions

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

// Snapshot is a status as it was seen at one time.
type Snapshot struct {
	Time   time.Time
	Status configv1.ClusterOperatorStatus
	// Release is the version that the operator should have had then, if known. While another is
	// published the operator counts as upgrading, and a return to an old version is a rollback
	// only if Release changed.
	Release string
	// Upgrading marks the rest of a cluster's upgrade, such as the node reboots that come after
	// the operator has reached the release.
	Upgrading bool
}

// The errors that only [CheckHistory] finds. The last four can be the true account of a broken
// cluster, but OpenShift's CI fails a normal run that shows them.
const (
	RuleRestampedTime        Rule = "restamped-time"         // a time moved although the status did not
	RuleVersionFlip          Rule = "version-flip"           // a version came back within one release
	RuleUnavailableInUpgrade Rule = "unavailable-in-upgrade" // Available is not True in an upgrade
	RuleDegradedInUpgrade    Rule = "degraded-in-upgrade"    // Degraded is not False in an upgrade
	RuleFlapping             Rule = "flapping"               // Available or Degraded changed 4 times in 10 minutes
	RuleProgressingTooLong   Rule = "progressing-too-long"   // Progressing is True past the limit
)

const (
	flapChanges = 4
	flapWindow  = 10 * time.Minute
)

// CheckHistory tests every status that one operator stored, in time order, with [Check] and with
// the rules that need more than one. A breach that lasts is listed once, and errors come first.
// progressLimit is how long Progressing may stay True; zero means 20 minutes.
//
// The history must be complete: a status that changed and changed back between two snapshots
// looks like a restamped time.
func CheckHistory(history []Snapshot, progressLimit time.Duration) []Violation {
	history = slices.Clone(history)
	slices.SortStableFunc(history, func(a, b Snapshot) int { return a.Time.Compare(b.Time) })
	for len(history) > 1 && len(history[0].Status.Conditions) == 0 { // as the cluster-version operator creates it
		history = history[1:]
	}
	if progressLimit <= 0 {
		progressLimit = defaultStall
	}

	var found violations
	found.checkRestamps(history)
	found.checkVersionFlips(history)
	found.checkUpgrade(history, configv1.OperatorAvailable, configv1.ConditionTrue, RuleUnavailableInUpgrade)
	found.checkUpgrade(history, configv1.OperatorDegraded, configv1.ConditionFalse, RuleDegradedInUpgrade)
	found.checkFlapping(history, configv1.OperatorAvailable)
	found.checkFlapping(history, configv1.OperatorDegraded)
	found.checkProgress(history, progressLimit)

	seen := map[Violation]bool{}
	for _, s := range history {
		for _, v := range Check(s.Status) {
			if !seen[v] {
				seen[v] = true
				found = append(found, v)
			}
		}
	}
	return found.errorsFirst()
}

func (s Snapshot) condition(typ conditionType) condition {
	c, _ := Find(s.Status.Conditions, typ)
	return c
}

func (s Snapshot) when() string { return s.Time.UTC().Format(time.RFC3339) }

func (v *violations) checkRestamps(history []Snapshot) {
	for _, typ := range coreTypes() {
		for i := 1; i < len(history); i++ {
			was, is := history[i-1].condition(typ), history[i].condition(typ)
			if was.Status == is.Status && !was.LastTransitionTime.IsZero() && was.LastTransitionTime.Unix() != is.LastTransitionTime.Unix() {
				v.add(SeverityError, RuleRestampedTime, "at %s the time of %s moved although it stayed %s", history[i].when(), typ, is.Status)
				break
			}
		}
	}
}

func (v *violations) checkVersionFlips(history []Snapshot) {
	current, flagged := map[string]string{}, map[string]bool{}
	left := map[configv1.OperandVersion]bool{}
	for i, s := range history {
		if i > 0 && s.Release != history[i-1].Release {
			clear(left)
		}
		for _, entry := range s.Status.Versions {
			entry.Version = findVersion(s.Status.Versions, entry.Name)
			was, known := current[entry.Name]
			current[entry.Name] = entry.Version
			if !known || was == entry.Version {
				continue
			}
			if left[entry] && !flagged[entry.Name] {
				flagged[entry.Name] = true
				v.add(SeverityError, RuleVersionFlip, "at %s the version of %s went back from %s to %s", s.when(), entry.Name, was, entry.Version)
			}
			left[configv1.OperandVersion{Name: entry.Name, Version: was}] = true
		}
	}
}

func (v *violations) checkUpgrade(history []Snapshot, typ conditionType, want configv1.ConditionStatus, rule Rule) {
	for _, s := range history {
		published := Version(s.Status)
		upgrading := s.Upgrading || s.Release != "" && published != "" && published != s.Release
		if c := s.condition(typ); upgrading && c.Status != want {
			v.add(SeverityError, rule, "at %s, in an upgrade, %s was %q (%s)", s.when(), typ, c.Status, c.Reason)
			return
		}
	}
}

func (v *violations) checkFlapping(history []Snapshot, typ conditionType) {
	var changes []time.Time
	for i := 1; i < len(history); i++ {
		was, is := history[i-1].condition(typ).Status, history[i].condition(typ).Status
		if was == is || was == "" {
			continue
		}
		changes = append(changes, history[i].Time)
		if n := len(changes); n >= flapChanges && changes[n-1].Sub(changes[n-flapChanges]) <= flapWindow {
			v.add(SeverityError, RuleFlapping, "by %s %s had changed %d times within %s", history[i].when(), typ, flapChanges, flapWindow)
			return
		}
	}
}

// checkProgress takes each status to hold until the next snapshot, and does not let a restamped
// time start the count again.
func (v *violations) checkProgress(history []Snapshot, limit time.Duration) {
	var since time.Time
	for _, s := range history {
		c := s.condition(configv1.OperatorProgressing)
		end := s.Time
		stamped := c.LastTransitionTime.Time
		if stamped.IsZero() || stamped.After(s.Time) {
			stamped = s.Time
		}
		if c.Status != configv1.ConditionTrue {
			end = stamped
		} else if since.IsZero() {
			since = stamped
		}
		if !since.IsZero() && end.Sub(since) > limit {
			v.add(SeverityError, RuleProgressingTooLong, "by %s Progressing had been True for more than %s", s.when(), limit)
			return
		}
		if c.Status != configv1.ConditionTrue {
			since = time.Time{}
		}
	}
}
