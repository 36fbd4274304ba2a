package main

import (
	"cmp"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/steadystate/steadystate/conditions/contract"
	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/internal/text"
)

// snapshotPage gives the answer, then what needs attention, then every operator.
func (a audit) snapshotPage() []byte {
	var p page
	p.line(a.headline())
	p.line(a.health())
	if a.upgrading() {
		p.line(a.progress())
	}
	if n, _ := a.breaches(); n > 0 {
		p.line("Contract: broken by " + count(n, "operator"))
	}
	a.outsideBreaches(&p)
	a.attention(&p)
	p.section("Errors, for each operator's authors to fix:", a.errors())
	p.WriteString("\n")
	p.Table("", a.table())
	p.section(warningsTitle, a.warnings())
	return p.Bytes()
}

// attention adds what is wrong or going on, the most urgent first.
func (a audit) attention(p *page) {
	var problems, minor []string
	for _, c := range a.cluster.Problems {
		if c.Type == configv1.OperatorUpgradeable {
			minor = append(minor, describeProblem(c))
		} else {
			problems = append(problems, describeProblem(c))
		}
	}
	for _, o := range a.that(operator.notUpgradeable) {
		c := o.condition(configv1.OperatorUpgradeable)
		minor = append(minor, quoted(o.Operator.Name)+a.lasting(c.LastTransitionTime.Time)+": "+quoted(cmp.Or(c.Message, c.Reason, "Upgradeable is False")))
	}
	var blockingTitle string
	switch a.cluster.Mode {
	case contract.ModeInstall:
		blockingTitle = "Blocking the install:"
	case contract.ModeUpdate:
		blockingTitle = "Blocking the upgrade:"
	default:
		blockingTitle = "Needs attention:"
	}

	blocking := a.standing(contract.StandingBlocking)
	p.section("The cluster as a whole:", problems)
	p.section(blockingTitle, append(a.describe(blocking), nextStep(blocking)...))
	p.section("Updating:", a.describe(a.standing(contract.StandingUpdating)))
	if waiting := a.standing(contract.StandingWaiting); len(waiting) > 0 {
		p.section("Waiting for their turn:", []string{text.List(names(waiting), 5) + ": not at " + a.cluster.Release + " yet"})
	}
	p.section("Not part of the release, so not counted:", a.describe(a.standing(contract.StandingOutside)))
	p.section("In the way of the next minor upgrade, though not of a patch:", minor)
}

func describeProblem(c configv1.ClusterOperatorStatusCondition) string {
	reason := ""
	if c.Reason != "" {
		reason = " (" + c.Reason + ")"
	}
	// Its message may list several causes, one on each line.
	return text.Cut("The ClusterVersion says "+string(c.Type)+"="+string(c.Status)+reason+optional(": ", c.Message), 3*maxQuoted)
}

func (a audit) describe(operators []operator) []string {
	var items []string
	for _, o := range operators {
		why := o.Message
		if why == "" && o.inRelease() {
			why = "the ClusterVersion is waiting on it"
		}
		items = append(items, quoted(o.Operator.Name)+a.lasting(o.Since)+": "+quoted(cmp.Or(why, "healthy"))+optional("\n", a.allowance(o.Deadline)))
	}
	return items
}

func (a audit) allowance(deadline time.Time) string {
	switch {
	case deadline.IsZero():
		return ""
	case deadline.Before(a.now):
		return "The cluster-version operator's time for it ran out about " + cli.Age(deadline, a.now) + " ago."
	}
	return "The cluster-version operator allows it about " + cli.Age(a.now, deadline) + " more."
}

// nextStep suggests commands for the operator whose trouble came first. A name that no server would
// accept is left out, since a shell might act on it.
func nextStep(blocking []operator) []string {
	if len(blocking) == 0 {
		return nil
	}
	first := blocking[0]
	for _, o := range blocking {
		if o.Since.Before(first.Since) {
			first = o
		}
	}
	name := first.Operator.Name
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		name = "NAME"
	}
	lead := "Read its full status, and collect its logs:"
	if len(blocking) > 1 {
		lead = "Start with the oldest: read its full status, and collect its logs:"
	}
	return []string{lead + "\noc describe clusteroperator " + name + "\noc adm inspect clusteroperator/" + name}
}

func (a audit) lasting(since time.Time) string { return optional(", for ", cli.Age(since, a.now)) }
