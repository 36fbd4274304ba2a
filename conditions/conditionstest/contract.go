package conditionstest

import (
	"slices"

	"github.com/steadystate/steadystate/conditions"
)

// KeepsContract fails the test if the history has a malformed status or a bad upgrade: for each
// error of conditions.CheckHistory, but for those that [PassesCI] adds. So a story may show a real
// fault outside an upgrade. Warnings pass.
//
// A story of a fault in an upgrade, or of a slow one, lists the rules that it may break in except,
// such as conditions.RuleDegradedInUpgrade.
func KeepsContract(t T, history []conditions.Snapshot, except ...conditions.Rule) {
	t.Helper()
	onlyCI := []conditions.Rule{
		conditions.RuleUnavailableOutsideUpgrade, conditions.RuleDegradedOutsideUpgrade, conditions.RuleUnknownStatus,
		conditions.RuleNeverProgressing, conditions.RuleProgressingInNodeUpdate,
	}
	PassesCI(t, history, slices.Concat(except, onlyCI)...)
}

// PassesCI fails the test for every error of conditions.CheckHistory whose rule is not in except.
// Use it for a story in which nothing is really broken, as in a run of OpenShift's CI. Beyond
// [KeepsContract] it allows no fault outside an upgrade, no Available or Degraded that is Unknown,
// no slow version change without Progressing, and no Progressing while nodes update.
func PassesCI(t T, history []conditions.Snapshot, except ...conditions.Rule) {
	t.Helper()
	if len(history) == 0 {
		t.Errorf("the history is empty, so there is nothing to check")
	}
	for _, v := range conditions.CheckHistory(history, 0) {
		if v.Severity == conditions.SeverityError && !slices.Contains(except, v.Rule) {
			t.Errorf("the history breaks %s: %s", v.Rule, v.Message)
		}
	}
}
