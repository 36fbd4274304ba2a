// Package contract says what OpenShift makes of any operator's status. An operator does not need it to
// report: it is for tests, and for tools that look at a cluster.
//
// The checker holds a status to what the cluster-version operator, the installer and OpenShift's CI demand.
// [Check] takes one status, [CheckHistory] the statuses of one operator, and [CheckRecording] a watch of a whole cluster.
//
// The judge gives the cluster-version operator's verdict: [Judge] on one ClusterOperator, and [JudgeCluster] on all of them.
//
// Every function is pure. Rule ids are stable. Messages are for people and may change.
package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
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

type (
	condition     = configv1.ClusterOperatorStatusCondition
	conditionType = configv1.ClusterStatusConditionType
)

// Check tests one status, of any operator, against the contract: what the cluster-version
// operator, the installer and OpenShift's CI demand of it. Errors come first.
//
// The placeholder 0.0.1-snapshot means that the manifests missed the release build. An install passes
// with it, since it ignores versions, and the cluster fails afterwards.
func Check(s configv1.ClusterOperatorStatus) []Violation {
	var found violations
	found.checkConditions(s.Conditions)
	for _, typ := range status.CoreTypes() {
		if c, ok := status.Find(s.Conditions, typ); ok {
			found.checkKnown(c)
			found.checkWording(c)
		} else if typ != configv1.OperatorUpgradeable {
			found.add(SeverityError, RuleMissingCondition, typ, "there is no %s condition", typ)
		}
	}
	found.checkVersions(s)
	found.checkRelated(s.RelatedObjects)
	return found.errorsFirst()
}

type violations []Violation

func (v *violations) errorsFirst() []Violation {
	slices.SortStableFunc(*v, func(a, b Violation) int { return cmp.Compare(a.Severity, b.Severity) })
	return *v
}

func (v *violations) add(severity Severity, rule Rule, typ conditionType, format string, args ...any) {
	message := text.Cut(text.Line(fmt.Sprintf(format, args...)), 512)
	*v = append(*v, Violation{Rule: rule, Severity: severity, Message: message, Condition: typ})
}

func (v *violations) checkConditions(list []condition) {
	seen := map[conditionType]int{}
	for _, c := range list {
		if seen[c.Type]++; seen[c.Type] == 2 {
			v.add(SeverityError, RuleDuplicateCondition, c.Type, "%s is there more than once", c.Type)
		}
		if c.Status != configv1.ConditionTrue && c.Status != configv1.ConditionFalse && c.Status != configv1.ConditionUnknown {
			v.add(SeverityError, RuleIllegalStatus, c.Type, "%s has the status %q, not True, False or Unknown", c.Type, c.Status)
		}
		if c.LastTransitionTime.IsZero() {
			v.add(SeverityError, RuleZeroTime, c.Type, "%s has no lastTransitionTime", c.Type)
		}
	}
}

func (v *violations) checkKnown(c condition) {
	switch {
	case c.Status != configv1.ConditionUnknown:
	case c.Type == configv1.OperatorAvailable || c.Type == configv1.OperatorDegraded:
		v.add(SeverityError, RuleUnknownStatus, c.Type, "%s is Unknown, which the cluster-version operator takes as a fault", c.Type)
	default:
		v.add(SeverityWarning, RuleUnknownStatus, c.Type, "%s is Unknown; say True or False", c.Type)
	}
}

func (v *violations) checkWording(c condition) {
	broken := c.Type == configv1.OperatorDegraded && c.Status == configv1.ConditionTrue ||
		c.Type == configv1.OperatorAvailable && c.Status == configv1.ConditionFalse
	switch {
	case c.Reason == "":
		v.add(SeverityWarning, RuleReason, c.Type, "%s has no reason", c.Type)
	case !text.IsToken(c.Reason):
		v.add(SeverityWarning, RuleReason, c.Type, "%s has the reason %q, which is not one CamelCase word", c.Type, c.Reason)
	case broken && c.Reason == "AsExpected":
		v.add(SeverityWarning, RuleReason, c.Type, "%s is %s with the reason %s", c.Type, c.Status, c.Reason)
	}
	switch {
	case c.Message == "":
		v.add(SeverityWarning, RuleMessage, c.Type, "%s has no message", c.Type)
	case len(c.Message) > 4<<10:
		v.add(SeverityWarning, RuleMessage, c.Type, "%s has a message of %d bytes", c.Type, len(c.Message))
	case c.Type == configv1.OperatorProgressing && strings.Contains(strings.TrimSpace(c.Message), "\n"):
		v.add(SeverityWarning, RuleMessage, c.Type, "%s has a message of several lines", c.Type)
	}
}

func (v *violations) checkVersions(s configv1.ClusterOperatorStatus) {
	// An operator may serve before its install has finished, and an install ignores versions.
	available, _ := status.Find(s.Conditions, configv1.OperatorAvailable)
	progressing, _ := status.Find(s.Conditions, configv1.OperatorProgressing)
	if available.Status == configv1.ConditionTrue && progressing.Status != configv1.ConditionTrue && operatorVersion(s) == "" {
		v.add(SeverityError, RuleMissingVersion, "", "Available is True without an operator version, so upgrades wait for ever")
	}
	seen := map[string]bool{}
	for _, entry := range s.Versions {
		placeholder := status.IsPlaceholder(entry.Version)
		switch {
		case placeholder && entry.Name == status.OperatorEntry:
			v.add(SeverityError, RulePlaceholderVersion, "", "the operator version is the build placeholder %s, which no release has", entry.Version)
		case placeholder: // Healthy clusters ship one: the packageserver operand.
			v.add(SeverityWarning, RuleVersionEntry, "", "the version of %s is the build placeholder %s", entry.Name, entry.Version)
		case entry.Name == "" || entry.Version == "":
			v.add(SeverityWarning, RuleVersionEntry, "", "the version entry %q = %q is incomplete", entry.Name, entry.Version)
		case seen[entry.Name]:
			v.add(SeverityWarning, RuleVersionEntry, "", "%s has more than one version; only the first counts", entry.Name)
		}
		seen[entry.Name] = true
	}
}

func (v *violations) checkRelated(related []configv1.ObjectReference) {
	namespaces := 0
	for _, r := range related {
		if r.Group == "" && r.Resource == "namespaces" {
			namespaces++
		}
		if r.Resource != strings.ToLower(r.Resource) {
			v.add(SeverityWarning, RuleRelatedObjects, "", "the related resource %q is not a lower-case plural", r.Resource)
		}
	}
	if namespaces == 0 || namespaces == len(related) {
		v.add(SeverityWarning, RuleRelatedObjects, "", "relatedObjects should list a namespace and at least one other object")
	}
}

func operatorVersion(s configv1.ClusterOperatorStatus) string {
	return status.Version(s.Versions, status.OperatorEntry)
}
