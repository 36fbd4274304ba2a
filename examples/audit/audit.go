package main

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/contract"
)

// audit is the outcome for a cluster.
type audit struct {
	now       time.Time
	cluster   contract.ClusterVerdict
	operators []operator
	// unread names the files whose objects are missing from it.
	unread []string
}

// operator is the outcome for one operator. It has snapshots only with --history.
type operator struct {
	contract.OperatorHistory
	contract.OperatorVerdict
}

func judge(cv *configv1.ClusterVersion, checked []contract.OperatorHistory, release string, now time.Time) audit {
	var last []configv1.ClusterOperator
	for _, c := range checked {
		last = append(last, *c.Operator)
	}
	a := audit{now: now, cluster: contract.JudgeCluster(cv, last, release, now)}
	for i, c := range checked {
		a.operators = append(a.operators, operator{c, a.cluster.Operators[i]})
	}
	return a
}

// that returns the operators that match.
func (a audit) that(match func(operator) bool) []operator {
	return slices.DeleteFunc(slices.Clone(a.operators), func(o operator) bool { return !match(o) })
}

func (a audit) standing(standing contract.Standing) []operator {
	return a.that(func(o operator) bool { return o.Standing == standing })
}

func (a audit) offRelease(o operator) bool {
	return o.inRelease() && conditions.Version(o.Operator.Status) != a.cluster.Release
}

func (o operator) fails() bool {
	return o.hasErrors() || o.Outcome != contract.OutcomeReady && o.inRelease()
}

func (o operator) hasErrors() bool {
	return slices.ContainsFunc(o.Violations, func(v contract.Violation) bool { return v.Severity == contract.SeverityError })
}

func (o operator) condition(typ configv1.ClusterStatusConditionType) configv1.ClusterOperatorStatusCondition {
	c, _ := conditions.Find(o.Operator.Status.Conditions, typ)
	return c
}

func (o operator) notUpgradeable() bool {
	return o.condition(configv1.OperatorUpgradeable).Status == configv1.ConditionFalse
}

func (o operator) inRelease() bool { return o.Standing != contract.StandingOutside }

// entry is one operator in -o json.
type entry struct {
	Name               string               `json:"name"`
	Verdict            contract.Outcome     `json:"verdict"`
	Standing           contract.Standing    `json:"standing"`
	Version            string               `json:"version,omitempty"`
	Reason             string               `json:"reason,omitempty"`
	Message            string               `json:"message,omitempty"`
	Since              time.Time            `json:"since,omitzero"`
	DurationSeconds    *int64               `json:"durationSeconds,omitempty"`
	Deadline           time.Time            `json:"deadline,omitzero"`
	Upgradeable        bool                 `json:"upgradeable"`
	UpgradeableReason  string               `json:"upgradeableReason,omitempty"`
	UpgradeableMessage string               `json:"upgradeableMessage,omitempty"`
	Violations         []contract.Violation `json:"violations"`
}

func (a audit) entries() []entry {
	var entries []entry
	for _, o := range a.operators {
		e := entry{
			Name: o.Operator.Name, Verdict: o.Outcome, Standing: o.Standing, Version: conditions.Version(o.Operator.Status),
			Reason: o.Reason, Message: o.Message, Since: o.Since.UTC(), Deadline: o.Deadline.UTC(),
			Upgradeable: !o.notUpgradeable(), Violations: append([]contract.Violation{}, o.Violations...),
		}
		if !o.Since.IsZero() && !o.Since.After(a.now) {
			seconds := int64(a.now.Sub(o.Since).Seconds())
			e.DurationSeconds = &seconds
		}
		if o.notUpgradeable() {
			c := o.condition(configv1.OperatorUpgradeable)
			e.UpgradeableReason, e.UpgradeableMessage = c.Reason, c.Message
		}
		entries = append(entries, e)
	}
	return entries
}
