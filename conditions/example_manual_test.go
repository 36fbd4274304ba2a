package conditions_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/steadystate/steadystate/conditions"
)

// The snippets of docs/state-machine.md.

func certificateReport(expired bool) conditions.Report {
	report := conditions.Report{Source: "certificates"}
	if expired {
		report.Findings = []conditions.Finding{{
			Effect:  conditions.Degraded,
			Subject: "secret/serving-cert",
			Reason:  "CertificateExpired",
			Message: "it has expired; delete it to have it issued again",
		}}
	}
	return report
}

func printWaits(policy conditions.Policy, status configv1.ClusterOperatorStatus, now time.Time, reports ...conditions.Report) error {
	explanations, err := policy.Explain(status, now, reports...)
	for _, e := range explanations {
		for _, wait := range e.Waits {
			if !wait.Deadline.IsZero() {
				fmt.Printf("%s: %s, %s until %s; then %s\n", e.Source, wait.Kind, wait.State, wait.Deadline.Format(time.TimeOnly), wait.Then)
			}
		}
	}
	return err
}

func ExamplePolicy_Explain() {
	now := time.Date(2030, time.January, 1, 12, 0, 0, 0, time.UTC)
	if err := printWaits(conditions.Policy{Release: "4.21.0"}, configv1.ClusterOperatorStatus{}, now, certificateReport(true)); err != nil {
		panic(err)
	}
	// Output:
	// certificates: Fault, Waiting until 12:02:00; then it makes Degraded=True
}

func TestTheManualShowsTheRealYAML(t *testing.T) {
	page, err := os.ReadFile("../docs/state-machine.md")
	require.NoError(t, err)
	policy, noon := conditions.Policy{Release: "4.21.0"}, t0.Add(12*time.Hour)
	stored := evaluate(t, policy, status{}, t0, certificateReport(false)).Status
	for _, after := range []time.Duration{0, 2 * time.Minute} {
		stored = evaluate(t, policy, stored, noon.Add(after), certificateReport(true)).Status
		shown := slices.DeleteFunc(slices.Clone(stored.Conditions), func(c condition) bool { return c.Type != "Degraded" && !conditions.IsTimer(c.Type) })
		text, err := yaml.Marshal(shown)
		require.NoError(t, err)
		assert.Contains(t, string(page), "```yaml\n"+string(text)+"```")
	}
}
