package main

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/contract"
)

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
