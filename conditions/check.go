package conditions

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/contract"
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
	SeverityError Severity = contract.SeverityError
	// SeverityWarning goes against advice. Healthy clusters are full of these.
	SeverityWarning Severity = contract.SeverityWarning
)

// Rule is the stable id of a check. Its value is its name in lower case with dashes: that of
// RuleMissingCondition is "missing-condition". Later releases may add rules.
type Rule string

// The errors that [Check] finds.
const (
	RuleMissingCondition   Rule = contract.RuleMissingCondition   // no Available, Progressing or Degraded
	RuleDuplicateCondition Rule = contract.RuleDuplicateCondition // a type is there twice
	RuleIllegalStatus      Rule = contract.RuleIllegalStatus      // not True, False or Unknown
	RuleZeroTime           Rule = contract.RuleZeroTime           // no lastTransitionTime
	RuleMissingVersion     Rule = contract.RuleMissingVersion     // Available and not Progressing, without an operator version
	RulePlaceholderVersion Rule = contract.RulePlaceholderVersion // the operator version is 0.0.1-snapshot
)

// RuleUnknownStatus finds a condition that is Unknown. That is an error for Available and Degraded,
// since it stops the cluster-version operator, and a warning for Progressing and Upgradeable.
const RuleUnknownStatus Rule = contract.RuleUnknownStatus

// The warnings that [Check] finds.
const (
	RuleReason         Rule = contract.RuleReason         // missing, not CamelCase, or AsExpected when unhealthy
	RuleMessage        Rule = contract.RuleMessage        // missing, over 4 KiB, or several lines for Progressing
	RuleVersionEntry   Rule = contract.RuleVersionEntry   // an entry is empty, repeated, or an operand's placeholder
	RuleRelatedObjects Rule = contract.RuleRelatedObjects // no namespace, nothing else, or a Kind as the resource
)

// The errors that only a history shows, and that are always the operator's own.
const (
	RuleRestampedTime Rule = contract.RuleRestampedTime // a time moved although the status did not
	RuleVersionFlip   Rule = contract.RuleVersionFlip   // a version came back within one release
)

// The errors that only a history shows, and that can be the true account of a broken cluster.
// OpenShift's CI fails a normal run that has them.
const (
	RuleUnavailableInUpgrade      Rule = contract.RuleUnavailableInUpgrade      // Available is not True in an upgrade
	RuleDegradedInUpgrade         Rule = contract.RuleDegradedInUpgrade         // Degraded is not False in an upgrade
	RuleUnavailableOutsideUpgrade Rule = contract.RuleUnavailableOutsideUpgrade // Available is False in neither an install nor an upgrade
	RuleDegradedOutsideUpgrade    Rule = contract.RuleDegradedOutsideUpgrade    // Degraded is True in neither an install nor an upgrade
	RuleFlapping                  Rule = contract.RuleFlapping                  // Available or Degraded changed 4 times in 10 minutes
	RuleProgressingTooLong        Rule = contract.RuleProgressingTooLong        // a version change took over 30 minutes
	RuleNeverProgressing          Rule = contract.RuleNeverProgressing          // a minor or major upgrade took over 3 minutes without Progressing
	RuleProgressingInNodeUpdate   Rule = contract.RuleProgressingInNodeUpdate   // Progressing again, after its own update, while nodes update
)

// Check tests one status, of any operator, against the contract: what the cluster-version
// operator, the installer and OpenShift's CI demand of it. Errors come first.
//
// The placeholder 0.0.1-snapshot means that the manifests missed the release build. An install passes
// with it, since it ignores versions, and the cluster fails afterwards.
func Check(status configv1.ClusterOperatorStatus) []Violation {
	return fromContract(contract.Check(status))
}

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
	// operator is Available, and has a version or Progressing=False. That holds in an upgrade too.
	Installing bool
}

// CheckHistory tests every status that one operator stored, with [Check] and with the rules that
// need more than one status. Errors come first. A breach that lasts or comes back is listed once,
// with the times of its first occurrence.
//
// A progressLimit of zero gives the rule of OpenShift's CI: a version change may be Progressing for
// 30 minutes, and other changes for any time. A limit above zero applies to every change.
//
// A version that is withdrawn breaks [RuleMissingVersion], also while the operator is Progressing.
//
// The checker knows none of the exceptions that OpenShift's CI grants to named operators, to
// single-node clusters or to clusters of over 250 workers. It cannot see nodes, so it does not check
// that adding one leaves Progressing alone.
//
// The history must be complete: a status that changed and changed back between two snapshots
// looks like a restamped time. For a whole cluster, use [CheckRecording].
func CheckHistory(history []Snapshot, progressLimit time.Duration) []Violation {
	snapshots := make([]contract.Snapshot, len(history))
	for i, s := range history {
		snapshots[i] = contract.Snapshot(s)
	}
	return fromContract(contract.CheckHistory(snapshots, progressLimit))
}

// OperatorHistory is what [CheckRecording] makes of one operator.
type OperatorHistory struct {
	// Operator is its last recorded state.
	Operator *configv1.ClusterOperator
	// Snapshots has each of its statuses in order. The status is repeated wherever an install or
	// upgrade starts or ends, and at the end of the recording.
	Snapshots  []Snapshot
	Violations []Violation
}

// CheckRecording applies the rules of [CheckHistory] to a whole cluster, and returns the operators
// by name. It takes every state that watches of the ClusterOperators and the ClusterVersion
// delivered, in order. end is when the watches stopped; zero means the latest time in any state.
//
// Knowing the cluster, it judges as OpenShift's CI does. The ClusterVersion says when installs and
// upgrades ran, and how long each operator was waited for, so waiting for its turn is held against
// none. Nodes update from when machine-config turns Progressing, and that operator has 90 minutes.
// With no ClusterVersion, upgrades are inferred from the operators' versions.
//
// A state without a new time in it, such as a change of version alone, is dated by those before it.
// Managed fields give every state a time; without them, [RuleNeverProgressing] can miss an operator or
// blame the next one. That rule is checked only if the ClusterVersion was watched.
func CheckRecording(operators []configv1.ClusterOperator, versions []configv1.ClusterVersion, end time.Time) []OperatorHistory {
	var histories []OperatorHistory
	for _, h := range contract.CheckRecording(operators, versions, end) {
		snapshots := make([]Snapshot, len(h.Snapshots))
		for i, s := range h.Snapshots {
			snapshots[i] = Snapshot(s)
		}
		histories = append(histories, OperatorHistory{Operator: h.Operator, Snapshots: snapshots, Violations: fromContract(h.Violations)})
	}
	return histories
}

func fromContract(found []contract.Violation) []Violation {
	var converted []Violation
	for _, v := range found {
		converted = append(converted, Violation{
			Rule: Rule(v.Rule), Severity: Severity(v.Severity), Message: v.Message, Condition: v.Condition, Since: v.Since, Until: v.Until,
		})
	}
	return converted
}
