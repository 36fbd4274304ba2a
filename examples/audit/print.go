package main

import (
	"fmt"
	"maps"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/internal/text"
	"github.com/steadystate/steadystate/versioning"
)

func (a *audit) forPeople() []byte {
	var page cli.Page
	rows := [][]string{append(cli.OperatorHeader(), "VERDICT")}
	count := map[versioning.Outcome]int{}
	for _, e := range a.entries {
		rows = append(rows, append(cli.OperatorRow(e.operator, a.now), string(e.Verdict)))
		count[e.Verdict]++
	}
	page.Table("", rows)
	page.Heading(fmt.Sprintf("Operator health: %d healthy (%d still to update), %d unavailable, %d available but degraded",
		count[versioning.OutcomeReady]+count[versioning.OutcomeUpdating], count[versioning.OutcomeUpdating], count[versioning.OutcomeNotAvailable], count[versioning.OutcomeDegraded]))

	section := func(title string, items []string) {
		if len(items) > 0 {
			page.Heading(title)
		}
		for _, item := range items {
			page.Item(text.Cut(text.Line(item), 300))
		}
	}
	section("Blocking the upgrade:", a.blockers())
	section("Blocking the next minor upgrade:", a.notUpgradeable())
	errs, warnings := a.violations()
	section("Errors:", errs)
	section("Warnings (-o json lists each):", warnings)
	return page.Bytes()
}

// blockers lists the faults first, then the operators at work, and counts those whose turn has not come.
func (a *audit) blockers() []string {
	var faults, working, waiting []string
	for _, e := range a.entries {
		switch progressing := e.condition(configv1.OperatorProgressing); {
		case e.Verdict == versioning.OutcomeNotAvailable:
			faults = append(faults, e.Name+a.lasting(e.condition(configv1.OperatorAvailable).LastTransitionTime.Time)+": "+e.why)
		case e.Verdict == versioning.OutcomeDegraded:
			faults = append(faults, e.Name+a.lasting(e.condition(configv1.OperatorDegraded).LastTransitionTime.Time)+": "+e.why)
		case e.Verdict == versioning.OutcomeUpdating && progressing.Status == configv1.ConditionTrue:
			working = append(working, e.Name+a.lasting(progressing.LastTransitionTime.Time)+": "+e.why)
		case e.Verdict == versioning.OutcomeUpdating:
			waiting = append(waiting, e.Name)
		}
	}
	if len(waiting) > 0 {
		working = append(working, text.List(waiting, 5)+a.lasting(a.updateBegan)+": not at "+a.release+", and not Progressing")
	}
	return append(faults, working...)
}

func (a *audit) notUpgradeable() []string {
	var items []string
	for _, e := range a.entries {
		if c := e.condition(configv1.OperatorUpgradeable); c.Status == configv1.ConditionFalse {
			items = append(items, e.Name+a.lasting(c.LastTransitionTime.Time)+": "+c.Message)
		}
	}
	return items
}

// violations gives each error a line, and each rule's warnings one together.
func (a *audit) violations() (errs, warnings []string) {
	warned := map[conditions.Rule][]string{}
	for _, e := range a.entries {
		for _, v := range e.Violations {
			if v.Severity == conditions.SeverityError {
				errs = append(errs, e.Name+": "+v.Message+" ("+string(v.Rule)+")")
			} else {
				warned[v.Rule] = append(warned[v.Rule], e.Name)
			}
		}
	}
	for _, rule := range slices.Sorted(maps.Keys(warned)) {
		warnings = append(warnings, string(rule)+": "+text.List(slices.Compact(warned[rule]), 3))
	}
	return errs, warnings
}

func (a *audit) lasting(since time.Time) string {
	if age := cli.Age(since, a.now); age != "" {
		return ", for " + age
	}
	return ""
}

func (e entry) condition(typ configv1.ClusterStatusConditionType) configv1.ClusterOperatorStatusCondition {
	c, _ := conditions.Find(e.operator.Status.Conditions, typ)
	return c
}
