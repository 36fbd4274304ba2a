package conditionstest

import (
	"slices"

	"github.com/steadystate/steadystate/conditions/contract"
)

// KeepsContract fails the test if the history has a malformed status or a bad upgrade: for each
// error of contract.CheckHistory, but for those that [PassesCI] adds. So a story may show a real
// fault outside an upgrade. Warnings pass.
//
// A story of a fault in an upgrade, or of a slow one, lists the rules that it may break in except,
// such as contract.RuleDegradedInUpgrade.
func KeepsContract(t T, history []contract.Snapshot, except ...contract.Rule) {
	t.Helper()
	onlyCI := []contract.Rule{
		contract.RuleUnavailableOutsideUpgrade, contract.RuleDegradedOutsideUpgrade, contract.RuleUnknownStatus,
		contract.RuleNeverProgressing, contract.RuleProgressingInNodeUpdate,
	}
	PassesCI(t, history, slices.Concat(except, onlyCI)...)
}

// PassesCI fails the test for every error of contract.CheckHistory whose rule is not in except.
// Use it for a story in which nothing is really broken, as in a run of OpenShift's CI. Beyond
// [KeepsContract] it allows no fault outside an upgrade, no Available or Degraded that is Unknown,
// no slow version change without Progressing, and no Progressing while nodes update.
func PassesCI(t T, history []contract.Snapshot, except ...contract.Rule) {
	t.Helper()
	if len(history) == 0 {
		t.Errorf("the history is empty, so there is nothing to check")
	}
	for _, v := range contract.CheckHistory(history, 0) {
		if v.Severity == contract.SeverityError && !slices.Contains(except, v.Rule) {
			t.Errorf("the history breaks %s: %s", v.Rule, v.Message)
		}
	}
}
