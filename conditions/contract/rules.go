package contract

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

// Violation is one breach of the ClusterOperator contract.
type Violation struct {
	Rule     Rule     `json:"rule"`
	Severity Severity `json:"severity"`
	Message  string   `json:"message"`
	// Condition is the condition at fault. It is empty for a rule about versions or related objects.
	Condition configv1.ClusterStatusConditionType `json:"condition,omitempty"`
	// Since and Until are when the breach began and ended, in a history. Until is zero if the breach
	// lasts to the end, and equals Since for one that takes no time. [Check] leaves both zero.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Severity is how much a Violation matters: "error" or "warning".
type Severity string

const (
	// SeverityError breaks installs, upgrades, alerts or OpenShift's CI.
	SeverityError Severity = "error"
	// SeverityWarning goes against advice. Healthy clusters are full of these.
	SeverityWarning Severity = "warning"
)

// Rule is the stable id of a check. Its value is its name in lower case with dashes: that of
// RuleMissingCondition is "missing-condition". Later releases may add rules.
type Rule string

// The errors that [Check] finds.
const (
	RuleMissingCondition   Rule = "missing-condition"   // no Available, Progressing or Degraded
	RuleDuplicateCondition Rule = "duplicate-condition" // a type is there twice
	RuleIllegalStatus      Rule = "illegal-status"      // not True, False or Unknown
	RuleZeroTime           Rule = "zero-time"           // no lastTransitionTime
	RuleMissingVersion     Rule = "missing-version"     // Available and not Progressing, without an operator version
	RulePlaceholderVersion Rule = "placeholder-version" // the operator version is 0.0.1-snapshot
)

// RuleUnknownStatus finds a condition that is Unknown. That is an error for Available and Degraded,
// since it stops the cluster-version operator, and a warning for Progressing and Upgradeable.
const RuleUnknownStatus Rule = "unknown-status"

// The warnings that [Check] finds.
const (
	RuleReason         Rule = "reason"          // missing, not CamelCase, or AsExpected when unhealthy
	RuleMessage        Rule = "message"         // missing, over 4 KiB, or several lines for Progressing
	RuleVersionEntry   Rule = "version-entry"   // an entry is empty, repeated, or an operand's placeholder
	RuleRelatedObjects Rule = "related-objects" // no namespace, nothing else, or a Kind as the resource
)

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
	RuleNeverProgressing          Rule = "never-progressing"           // a minor or major upgrade took over 3 minutes without Progressing
	RuleProgressingInNodeUpdate   Rule = "progressing-in-node-update"  // Progressing again, after its own update, while nodes update
)
