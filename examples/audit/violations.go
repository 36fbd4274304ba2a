package main

import (
	"cmp"
	"maps"
	"slices"

	"github.com/steadystate/steadystate/conditions/contract"
	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/internal/text"
)

const warningsTitle = "Warnings, which block nothing (-o json lists each):"

// meanings says why a warning is one.
var meanings = map[contract.Rule]string{
	contract.RuleUnknownStatus:  "Progressing or Upgradeable is Unknown, so admins and metrics learn nothing from it.",
	contract.RuleReason:         "A condition's reason is missing, misleading or not one CamelCase word. Alerts are grouped by it.",
	contract.RuleMessage:        "A condition's message is missing or too long for an admin to use.",
	contract.RuleVersionEntry:   "An entry in versions is empty, repeated or a build placeholder, so it does not say what runs.",
	contract.RuleRelatedObjects: "relatedObjects is incomplete or misspelt, so a must-gather may miss the operator's objects.",
}

// remedies says what to do about an error whose message does not.
var remedies = map[contract.Rule]string{
	contract.RuleMissingCondition:        "Always write Available, Progressing and Degraded together.",
	contract.RulePlaceholderVersion:      "Build its manifests into the release, which fills in the version.",
	contract.RuleRestampedTime:           "Keep lastTransitionTime until the status changes.",
	contract.RuleVersionFlip:             "Publish a version once, when nothing old is left running.",
	contract.RuleUnavailableInUpgrade:    "Unless this was a real outage, stay Available through a rollout.",
	contract.RuleDegradedInUpgrade:       "Fix the cause, or wait longer before a passing fault is Degraded.",
	contract.RuleFlapping:                "Wait before a fault is shown, and before it is cleared.",
	contract.RuleNeverProgressing:        "Set Progressing while moving to a new version.",
	contract.RuleProgressingInNodeUpdate: "Pods that move because a node reboots are not Progressing.",
}

// errors gives each error a paragraph.
func (a audit) errors() []string {
	var items []string
	for _, o := range a.operators {
		for _, v := range o.Violations {
			if v.Severity == contract.SeverityError {
				items = append(items, quoted(o.Operator.Name)+": "+string(v.Rule)+extent(v)+"\n"+v.Message+optional("\n", remedies[v.Rule]))
			}
		}
	}
	return items
}

// extent says how long a violation in a history lasted.
func extent(v contract.Violation) string {
	switch {
	case v.Since.IsZero() || v.Since.Equal(v.Until):
		return ""
	case v.Until.IsZero():
		return ", until the recording ends"
	}
	return optional(", for ", cli.Age(v.Since, v.Until))
}

// warnings gives each rule a paragraph, since a healthy cluster has hundreds of warnings.
func (a audit) warnings() []string {
	warned, example := map[contract.Rule][]string{}, map[contract.Rule]string{}
	for _, o := range a.operators {
		for _, v := range o.Violations {
			if v.Severity == contract.SeverityWarning {
				warned[v.Rule] = append(warned[v.Rule], quoted(o.Operator.Name))
				example[v.Rule] = v.Message
			}
		}
	}
	var items []string
	for _, rule := range slices.Sorted(maps.Keys(warned)) {
		items = append(items, string(rule)+": "+text.List(slices.Compact(warned[rule]), 3)+"\n"+cmp.Or(meanings[rule], example[rule]))
	}
	return items
}
