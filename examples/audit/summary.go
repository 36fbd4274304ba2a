package main

import (
	"fmt"
	"slices"

	"github.com/steadystate/steadystate/conditions/contract"
	"github.com/steadystate/steadystate/examples/internal/cli"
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
