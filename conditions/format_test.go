package conditions_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/timer"
)

// Each file in testdata is a status as a release stored it. Clusters hold statuses like them, so none is
// ever edited: a new format gets a new file and a migration.

// sample is a stored status, with the reports that stood when it was written.
type sample struct {
	path     string
	policy   conditions.Policy
	standing []report
	// timers is how many it has, and deadlines when it changes by itself.
	timers    int
	deadlines string
}

// storedAt is when each sample of a ClusterOperator was written.
var storedAt = t0.Add(3 * time.Minute)

func with(r report, change func(*report)) report {
	change(&r)
	return r
}

func slow(name string, effect conditions.Effect, delay time.Duration) report {
	return finds(name, conditions.Finding{Effect: effect, Reason: "Slow", Delay: delay})
}

func left(name string, remaining int) report {
	return with(sees(name, conditions.Progressing), func(r *report) { r.Remaining = remaining })
}

var samples = []sample{
	{
		path: "format1.json", timers: 15, deadlines: "3m30s 5m0s 20m0s 30m0s",
		policy: conditions.Policy{Release: "2", Sources: []string{
			"outage", "fault", "short", "recovering", "error", "error-over", "blocker", "rollout", "stalled", "held", "absent", "Hashed/Name",
		}},
		standing: []report{
			sees("outage", conditions.Unavailable), slow("short", conditions.Degraded, 30*time.Minute), failing("error"), sees("blocker", conditions.NotUpgradeable),
			sees("rollout", conditions.Progressing), with(left("stalled", 0), func(r *report) { r.Delays.Stall = time.Minute }), sees("held", conditions.Unfinished),
			sees("Hashed/Name", conditions.Degraded), sees("fault", conditions.Degraded), healthy("recovering"), healthy("error-over"),
		},
	},
	{
		path: "format2.json", timers: 17, deadlines: "3m30s 8m0s 20m0s 23m0s",
		policy: conditions.Policy{Release: "2", Started: storedAt, Sources: []string{"parts", "streak", "done", "optional", "absent"}},
		standing: []report{
			finds("streak", conditions.Finding{Effect: conditions.Unavailable, Delay: 8 * time.Minute}, conditions.Finding{Effect: conditions.NotUpgradeable, Delay: 8 * time.Minute}),
			healthy("done"), with(left("optional", 0), func(r *report) { r.Role, r.Delays.Stall = conditions.Optional, time.Minute }),
			{Source: "parts", Parts: []report{
				left("rolling", 7), healthy("short"), finds("down", conditions.Finding{Effect: conditions.Unavailable, Reason: "No_Pods", ExactReason: true}),
			}},
		},
	},
	format3("format3.json"),
	format3("format4.json"),
}

// format3 describes a sample of that format, or of format 4, which was written for the same reports.
func format3(path string) sample {
	growing := with(left("p", 0), func(r *report) { r.Role, r.Completed = conditions.Supporting, 4 })
	return sample{
		path: path, timers: 14, deadlines: "3m30s 5m30s 8m0s 20m0s 1h0m0s 2h3m0s",
		policy: conditions.Policy{
			Release: "2", Started: storedAt, Sources: []string{"terminal", "turns", "paused", "blind", "restarted", "crashing", "optional", "many"},
		},
		standing: []report{
			sees("terminal", conditions.Terminal), slow("paused", conditions.Paused, time.Hour), slow("restarted", conditions.Degraded, 150*time.Second),
			{Source: "optional", Role: conditions.Optional, Parts: []report{growing}}, slow("turns", conditions.Degraded, 2*time.Hour),
			finds("crashing", conditions.Finding{Effect: conditions.Recovering, On: "Available", Delay: 5 * time.Minute}), healthy("many"),
			with(failing("blind"), func(r *report) { r.Delays.Degraded = conditions.Never }),
		},
	}
}

func TestEveryFormatOpensWhole(t *testing.T) {
	for _, s := range samples {
		t.Run(s.path, func(t *testing.T) {
			recorded := readJSON[status](t, s.path)
			assert.Len(t, strings.Split(timer.Encode(timer.Decode(recorded.Conditions, storedAt))[0].Message, "\n"), s.timers)

			result := evaluate(t, s.policy, recorded, storedAt, s.standing...)
			require.Len(t, result.Status.Conditions, 5)
			assert.Empty(t, cmp.Diff(recorded.Conditions[:4], result.Status.Conditions[:4], cmpopts.IgnoreFields(condition{}, "Reason", "Message")))
			var deadlines []string
			for !result.Next.IsZero() {
				deadlines = append(deadlines, result.Next.Sub(t0).String())
				result = evaluate(t, s.policy, result.Status, result.Next, s.standing...)
			}
			assert.Equal(t, s.deadlines, strings.Join(deadlines, " "))
		})
	}
}

func TestFormat4IsWhatIsWritten(t *testing.T) {
	s := format3("format3.json")
	written := evaluate(t, s.policy, readJSON[status](t, s.path), storedAt, s.standing...).Status
	assert.Empty(t, cmp.Diff(readJSON[status](t, "format4.json").Conditions[4:], written.Conditions[4:]))
}

func TestAResourceOfAnEarlierFormatOpensWhole(t *testing.T) {
	standing := []report{sees("outage", conditions.Unavailable), slow("slow", conditions.Degraded, 10*time.Minute), sees("rollout", conditions.Progressing), failing("error")}
	policies := map[string]conditions.Policy{"with a release": {Release: "1"}, "with Ready and no release": {Ready: true}}
	for _, path := range []string{"resource1.json", "resource2.json", "resource3.json"} { // the last has a field for its timers
		for name, policy := range policies {
			t.Run(path+" "+name, func(t *testing.T) {
				result := conditions.ResourceResult{Status: readJSON[conditions.ResourceStatus](t, path), Next: t0.Add(70 * time.Second)}
				var deadlines []string
				for !result.Next.IsZero() {
					deadlines = append(deadlines, result.Next.Sub(t0).String())
					result = evaluateResource(t, policy, result.Status, 1, result.Next, standing...)
					assert.Empty(t, result.Status.Timers)
					assert.Empty(t, cmp.Diff(
						metav1.Condition{Type: "Available", Status: "False", Reason: "IsUnavailable", ObservedGeneration: 1, LastTransitionTime: metav1.NewTime(t0.Add(time.Minute))},
						result.Status.Conditions[0], cmpopts.IgnoreFields(metav1.Condition{}, "Message")))
				}
				assert.Equal(t, "1m10s 2m0s 10m0s 20m0s", strings.Join(deadlines, " "))
			})
		}
	}
}

func TestAnUpgradeOfManyWorkloadsAddsOneCondition(t *testing.T) {
	var rolling []report
	for i := range 15 {
		rolling = append(rolling, left(fmt.Sprint("workload-", i), 3))
	}
	policy := conditions.Policy{Release: "2"}
	first := evaluate(t, policy, inherited("True", "False", "False"), t0, rolling...).Status
	rolling[0] = healthy(rolling[0].Source)
	second := evaluate(t, policy, first, t0.Add(time.Minute), rolling...).Status
	for _, s := range []status{first, second} {
		want := []condition{{Type: "steadystate.timers", Status: "Unknown", Reason: "Bookkeeping", LastTransitionTime: metav1.NewTime(t0)}}
		assert.Empty(t, cmp.Diff(want, s.Conditions[4:], cmpopts.IgnoreFields(condition{}, "Message")))
	}
}

func readJSON[T any](t *testing.T, path string) T {
	data, err := os.ReadFile(filepath.Join("testdata", path))
	require.NoError(t, err)
	var recorded T
	require.NoError(t, json.Unmarshal(data, &recorded))
	return recorded
}
