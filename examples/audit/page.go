package main

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/contract"
	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/internal/text"
)

const (
	pageWidth = cli.PageWidth
	// maxQuoted is how much is shown of a message from the cluster.
	maxQuoted = 300
)

// page is output for people, wrapped to fit a terminal.
type page struct{ cli.Page }

// line adds text as it is, on one line.
func (p *page) line(line string) { p.WriteString(text.Line(line) + "\n") }

// section adds a title and its paragraphs, if there are any.
func (p *page) section(title string, items []string) {
	if len(items) > 0 {
		p.Heading(title)
	}
	for _, item := range items {
		p.Item(cli.Wrap(item, pageWidth-len("    ")))
	}
}

func quoted(message string) string { return text.Cut(text.Line(message), maxQuoted) }

// count returns "1 operator" or "2 operators".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func names(operators []operator) []string {
	var list []string
	for _, o := range operators {
		list = append(list, quoted(o.Operator.Name))
	}
	return list
}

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

func (a audit) table() [][]string {
	const otherColumns = len("   " + "   NotAvailable" + "   2y300d")
	room := pageWidth - otherColumns - a.nameWidth()
	rows := [][]string{{"NAME", "VERSION", "STATE", "SINCE"}}
	for _, o := range a.operators {
		rows = append(rows, []string{o.Operator.Name, a.shorten(conditions.Version(o.Operator.Status), room), o.state(), cli.Age(o.Since, a.now)})
	}
	return rows
}

// shorten fits a version, such as a nightly build's, into a column. The headline has both releases in full.
func (a audit) shorten(version string, room int) string {
	switch {
	case len(version) <= room:
		return version
	case version == a.cluster.Release && a.upgrading():
		return "(new)"
	case version == a.cluster.Release:
		return "(current)"
	case version == a.cluster.From:
		return "(old)"
	}
	return "..." + strings.ToValidUTF8(version[len(version)-room+len("..."):], "")
}

// nameWidth is that of the longest name, up to the longest that OpenShift has.
func (a audit) nameWidth() int {
	width := len("cluster")
	for _, name := range names(a.operators) {
		width = max(width, len(name))
	}
	return min(width, len("operator-lifecycle-manager-packageserver"))
}

func (o operator) state() string {
	switch {
	case o.Standing == contract.StandingWaiting || o.Standing == contract.StandingUpdating || o.Standing == contract.StandingOutside:
		return string(o.Standing)
	case o.Outcome == contract.OutcomeUpdating:
		return "Behind"
	case o.Outcome == contract.OutcomeReady && o.condition(configv1.OperatorProgressing).Status == configv1.ConditionTrue:
		return "Progressing"
	}
	return string(o.Outcome)
}
