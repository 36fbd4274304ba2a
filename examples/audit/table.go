package main

import (
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/contract"
	"github.com/steadystate/steadystate/examples/internal/cli"
)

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
