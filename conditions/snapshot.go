package conditions

import (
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
	// Installing marks a cluster's install, in which faults and an incomplete status are normal.
	// Without it, only a history that starts with no version has an install: it lasts until the
	// operator is Available with one.
	Installing bool
}

// The errors that only a history shows, and that are always the operator's own.
const (
	RuleRestampedTime Rule = "restamped-time" // a time moved although the status did not
	RuleVersionFlip   Rule = "version-flip"   // a version came back within one release
)

// The errors that only a history shows, and that can be the true account of a broken cluster.
// OpenShift's CI fails a normal run that has them.
const (
	RuleUnavailableInUpgrade      Rule = "unavailable-in-upgrade"      // Available is not True in an upgrade
	RuleDegradedInUpgrade         Rule = "degraded-in-upgrade"         // Degraded is not False in an upgrade
	RuleUnavailableOutsideUpgrade Rule = "unavailable-outside-upgrade" // Available is False in neither an install nor an upgrade
	RuleDegradedOutsideUpgrade    Rule = "degraded-outside-upgrade"    // Degraded is True in neither an install nor an upgrade
	RuleFlapping                  Rule = "flapping"                    // Available or Degraded changed 4 times in 10 minutes
	RuleProgressingTooLong        Rule = "progressing-too-long"        // a version change took over 30 minutes
	RuleNeverProgressing          Rule = "never-progressing"           // a version change took over 2 minutes without Progressing
	RuleProgressingInNodeUpdate   Rule = "progressing-in-node-update"  // Progressing again, after its own update, while nodes update
)

func (s Snapshot) condition(typ conditionType) condition {
	c, _ := Find(s.Status.Conditions, typ)
	return c
}

func (s Snapshot) progressing() bool {
	return s.condition(configv1.OperatorProgressing).Status == configv1.ConditionTrue
}

// behind reports whether the operator publishes another version than the release's.
func (s Snapshot) behind() bool {
	published := Version(s.Status)
	return !s.Installing && s.Release != "" && published != "" && published != s.Release
}

func (s Snapshot) inUpgrade() bool { return s.Upgrading || s.behind() }
