package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/contract"
	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/internal/text"
)

// The marks of a timeline. A column shows the one that comes last in marksByWeight, so that a
// fault of a second is seen in a recording of hours.
const (
	markNone        = ' '
	markHealthy     = '.'
	markInstall     = 'i'
	markUpgrade     = 'u'
	markProgressing = '>'
	markVersion     = 'v'
	markError       = '!'
	markDegraded    = 'D'
	markUnavailable = 'X'

	marksByWeight = " .iu>v!DX"
	legend        = ". healthy   > progressing   v new version   D degraded   X unavailable\n! other error   i install   u upgrade"
)

// historyPage gives the answer, then the timeline, then the violations.
func (a audit) historyPage() []byte {
	var p page
	p.line(a.historyHeadline())
	p.line("At the end: " + strings.Replace(a.headline(), "The", "the", 1))
	a.outsideBreaches(&p)

	axis := a.axis()
	row := func(name, marks string) {
		_, _ = fmt.Fprintf(&p, "%-*s  %s\n", a.nameWidth(), text.Cut(text.Line(name), a.nameWidth()), strings.TrimRight(marks, " "))
	}
	p.Heading(axis.title())
	row("", axis.labels())
	row("cluster", string(axis.draw(a.longestHistory(), clusterMark)))
	for _, o := range a.operators {
		row(o.Operator.Name, axis.operatorRow(o))
	}
	p.WriteString("\n" + legend + "\n")

	p.section("Errors:", a.errors())
	a.attention(&p)
	p.section(warningsTitle, a.warnings())
	return p.Bytes()
}

func (a audit) historyHeadline() string {
	who := "No operator"
	switch inside, outside := a.breaches(); {
	case inside > 0:
		who = fmt.Sprintf("%d of %s", inside, count(len(a.that(operator.inRelease)), "operator"))
	case outside > 0:
		who = "No operator of the release"
	}
	history := a.longestHistory()
	var releases []string
	for _, s := range history {
		if s.Upgrading {
			releases = append(releases, s.Release)
		}
	}
	if len(releases) == 0 {
		return who + " broke the contract; the recording has no upgrade"
	}
	from := conditions.Version(history[slices.IndexFunc(history, func(s contract.Snapshot) bool { return s.Upgrading })].Status)
	if from == releases[0] {
		from = ""
	}
	return who + " broke the contract on the way" + optional(" from ", from) + optional(" to ", strings.Join(slices.Compact(releases), " to "))
}

// longestHistory returns the snapshots that show most of the cluster's own history.
func (a audit) longestHistory() []contract.Snapshot {
	candidates := a.that(operator.inRelease)
	return slices.MinFunc(candidates, func(x, y operator) int { return x.Snapshots[0].Time.Compare(y.Snapshots[0].Time) }).Snapshots
}

// axis maps times to the columns of a timeline.
type axis struct {
	from, to time.Time
	columns  int
}

// axis leaves out most of a quiet time before the first change, which may be days.
func (a audit) axis() axis {
	first, changed := a.now, a.now
	for _, o := range a.operators {
		first = slices.MinFunc([]time.Time{first, o.Snapshots[0].Time}, time.Time.Compare)
		if len(o.Snapshots) > 1 && o.Snapshots[1].Time.Before(changed) {
			changed = o.Snapshots[1].Time
		}
	}
	lead := max(a.now.Sub(changed)/20, time.Minute)
	return axis{
		from:    slices.MaxFunc([]time.Time{first, changed.Add(-lead)}, time.Time.Compare),
		to:      a.now,
		columns: pageWidth - a.nameWidth() - len("  "),
	}
}

func (x axis) column(t time.Time) int {
	if !t.Before(x.to) {
		return x.columns - 1
	}
	if !t.After(x.from) {
		return 0
	}
	return int(float64(x.columns-1) * t.Sub(x.from).Seconds() / x.to.Sub(x.from).Seconds())
}

func (x axis) title() string {
	return "Timeline" + optional(" of ", cli.Age(x.from, x.to)) + " from " + x.from.UTC().Format(time.DateOnly) + ", in UTC:"
}

// labels puts the time at both ends, and in the middle.
func (x axis) labels() string {
	clock := func(t time.Time) string { return t.UTC().Format(time.TimeOnly) }
	middle := x.from.Add(x.to.Sub(x.from) / 2)
	return fmt.Sprintf("%-*s%-*s%s", x.column(middle), "|"+clock(x.from), x.columns-x.column(middle)-len("15:04:05|"), "|"+clock(middle), clock(x.to)+"|")
}

// marks is one row of a timeline.
type marks []byte

func (m marks) put(column int, mark byte) {
	if strings.IndexByte(marksByWeight, mark) > strings.IndexByte(marksByWeight, m[column]) {
		m[column] = mark
	}
}

// draw takes each snapshot to hold until the next.
func (x axis) draw(history []contract.Snapshot, markOf func(contract.Snapshot) byte) marks {
	row := marks(strings.Repeat(string(markNone), x.columns))
	for i, s := range history {
		first, end := x.column(s.Time), x.columns
		if i+1 < len(history) {
			end = max(x.column(history[i+1].Time), first+1)
		}
		for column := first; column < end; column++ {
			row.put(column, markOf(s))
		}
	}
	return row
}

func (x axis) operatorRow(o operator) string {
	row := x.draw(o.Snapshots, operatorMark)
	for i := 1; i < len(o.Snapshots); i++ {
		if conditions.Version(o.Snapshots[i].Status) != conditions.Version(o.Snapshots[i-1].Status) {
			row.put(x.column(o.Snapshots[i].Time), markVersion)
		}
	}
	for _, v := range o.Violations {
		if v.Severity == contract.SeverityError {
			row.put(x.column(v.Since), markError)
		}
	}
	return string(row)
}

func clusterMark(s contract.Snapshot) byte {
	switch {
	case s.Installing:
		return markInstall
	case s.Upgrading:
		return markUpgrade
	}
	return markNone
}

func operatorMark(s contract.Snapshot) byte {
	is := func(typ configv1.ClusterStatusConditionType, status configv1.ConditionStatus) bool {
		c, _ := conditions.Find(s.Status.Conditions, typ)
		return c.Status == status
	}
	switch {
	case !is(configv1.OperatorAvailable, configv1.ConditionTrue):
		return markUnavailable
	case !is(configv1.OperatorDegraded, configv1.ConditionFalse):
		return markDegraded
	case is(configv1.OperatorProgressing, configv1.ConditionTrue):
		return markProgressing
	}
	return markHealthy
}
