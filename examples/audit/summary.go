package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/steadystate/steadystate/conditions/contract"
	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/internal/text"
)

func (a audit) upgrading() bool {
	return a.cluster.Mode == contract.ModeUpdate || len(a.standing(contract.StandingWaiting))+len(a.standing(contract.StandingUpdating)) > 0
}

func (a audit) headline() string {
	c := a.cluster
	blocked := len(a.standing(contract.StandingBlocking)) > 0
	if c.Mode == contract.ModeInstall || c.Mode == contract.ModeUpdate {
		return a.updateHeadline(blocked)
	}
	line := "The cluster is healthy"
	switch {
	case c.Failing:
		line = "The cluster is failing"
	case blocked:
		line = "The cluster is unhealthy"
	case c.Mode == "": // without a ClusterVersion, the input may be any part of a cluster
		line = "The operators are healthy"
	}
	switch {
	case a.upgrading():
		return line + ", and not at " + c.Release
	case c.Mode == "":
		return line + optional(" at ", c.Release)
	}
	return line + optional(" at ", c.Release) + ", and no upgrade is running"
}

func (a audit) updateHeadline(blocked bool) string {
	c := a.cluster
	subject := upgradeName(c.From, c.Release)
	if c.Mode == contract.ModeInstall {
		subject = "The install" + optional(" of ", c.Release)
	}
	state := " is under way"
	switch {
	case c.Failing:
		state = " is failing"
	case blocked:
		state = " is blocked"
	case slices.ContainsFunc(a.operators, func(o operator) bool { return !o.Deadline.IsZero() && o.Deadline.Before(a.now) }):
		state = " is slow"
	}
	return subject + state + optional(" after ", cli.Age(c.Since, a.now))
}

func upgradeName(from, to string) string {
	if from != "" && from == to {
		return "The move to another image of " + to
	}
	return "The upgrade" + optional(" from ", from) + optional(" to ", to)
}

// optional returns the value with its prefix, or nothing if there is no value.
func optional(prefix, value string) string {
	if value == "" {
		return ""
	}
	return prefix + value
}

func (a audit) health() string {
	n := map[contract.Outcome]int{}
	for _, o := range a.that(operator.inRelease) {
		n[o.Outcome]++
	}
	return fmt.Sprintf("Operator health: %d healthy, %d unavailable, %d available but degraded",
		n[contract.OutcomeReady]+n[contract.OutcomeUpdating], n[contract.OutcomeNotAvailable], n[contract.OutcomeDegraded])
}

// progress counts each operator of the release once. One that has the release is updated even if it has a fault.
func (a audit) progress() string {
	var updated, updating, waiting, blocked int
	members := a.that(operator.inRelease)
	for _, o := range members {
		switch {
		case o.Standing == contract.StandingUpdating:
			updating++
		case o.Standing == contract.StandingWaiting:
			waiting++
		case o.Standing == contract.StandingBlocking && a.offRelease(o):
			blocked++
		default:
			updated++
		}
	}
	line := fmt.Sprintf("Progress: %d of %d updated, %d updating, %d waiting", updated, len(members), updating, waiting)
	if blocked > 0 {
		line += fmt.Sprintf(", %d blocked", blocked)
	}
	return line
}

// breaches counts the operators that broke the contract, in the release and outside it.
func (a audit) breaches() (inside, outside int) {
	for _, o := range a.that(operator.hasErrors) {
		if o.inRelease() {
			inside++
		} else {
			outside++
		}
	}
	return inside, outside
}

// outsideBreaches adds a line for the operators that have errors but are in none of the other figures.
func (a audit) outsideBreaches(p *page) {
	if _, n := a.breaches(); n > 0 {
		p.line("Outside the release: " + count(n, "operator") + " broke the contract")
	}
}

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
