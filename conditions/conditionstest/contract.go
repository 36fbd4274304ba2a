package conditionstest

import (
	"slices"

	"github.com/steadystate/steadystate/conditions"
)

// KeepsContract fails the test for each error that conditions.CheckHistory finds in the history.
// Warnings pass. A story of a real fault, or of a source with a longer Stall delay, lists the
// rules that it may break in except, such as conditions.RuleDegradedInUpgrade.
func KeepsContract(t T, history []conditions.Snapshot, except ...conditions.Rule) {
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
