package conditions_test

import (
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// testdata/format1.json is a status as format 1 stores it, with every kind of timer. Clusters hold
// statuses like it, so it is never edited: a new format gets a new file and a migration.

// format1 plays the story that leads to that status. It returns the reports that stand at its end.
func format1(t *testing.T) (*conditionstest.Story, conditions.Policy, []report) {
	policy := conditions.Policy{Release: "1", Sources: []string{
		"outage", "fault", "short", "recovering", "error", "error-over", "blocker", "rollout", "stalled", "held", "absent", "Hashed/Name",
	}}
	s := conditionstest.NewStory(t, policy)
	for _, name := range policy.Sources {
		s.Report(healthy(name))
	}
	s.Upgrade("2")
	policy.Release = "2"

	stalledReport := sees("stalled", conditions.Progressing)
	stalledReport.Delays.Stall = time.Minute
	short := conditions.Finding{Reason: "Short", Delay: 30 * time.Minute}
	standing := []report{
		sees("outage", conditions.Unavailable), finds("short", short), failing("error"), sees("blocker", conditions.NotUpgradeable),
		sees("rollout", conditions.Progressing), stalledReport, sees("held", conditions.Unfinished), sees("Hashed/Name", conditions.Degraded),
	}
	s.Report(append(standing, healthy("fault"), finds("recovering", short, conditions.Finding{Reason: "Crash"}), failing("error-over"))...)
	s.Advance(3 * time.Minute)
	standing = append(standing, sees("fault", conditions.Degraded), healthy("recovering"), healthy("error-over"))
	s.Report(standing...)
	return s, policy, standing
}

// withoutMessages leaves what the format fixes.
func withoutMessages(s status) status {
	s = *s.DeepCopy()
	for i := range s.Conditions {
		s.Conditions[i].Message = ""
		if !conditions.IsTimer(s.Conditions[i].Type) {
			s.Conditions[i].Reason = ""
		}
	}
	return s
}

func TestFormat1(t *testing.T) {
	story, policy, standing := format1(t)
	recorded := readStatus(t, "testdata/format1.json")
	now := story.Now()

	// Format 2 adds timers, and leaves those of format 1 as they are.
	inFormat1 := func(s status) status {
		s = withoutMessages(s)
		s.Conditions = slices.DeleteFunc(s.Conditions, func(c condition) bool { return conditions.IsTimer(c.Type) && !format1Type.MatchString(string(c.Type)) })
		return s
	}
	t.Run("it is still what is written", func(t *testing.T) {
		assert.Empty(t, cmp.Diff(withoutMessages(recorded), inFormat1(story.Status())))
	})
	t.Run("it opens whole", func(t *testing.T) {
		assert.Empty(t, cmp.Diff(withoutMessages(recorded), inFormat1(evaluate(t, policy, recorded, now.Add(10*time.Second), standing...).Status)))
	})
	t.Run("each timer runs out when it would have", func(t *testing.T) {
		assert.Equal(t, "3m30s 5m0s 20m0s 30m0s", wakes(t, policy, recorded, now, standing))
	})
}

var format1Type = regexp.MustCompile(`^steadystate\.(unavailable|degraded|error|progressing|absent|notupgradeable)(\.\d+s)?(\.recovering)?/`)

// format2 plays the story that leads to testdata/format2.json, which has every timer and detail
// that format 2 adds, except the limit's. Like format 1's file, it is never edited.
func format2(t *testing.T) (conditions.Policy, status, time.Time, []report) {
	policy := conditions.Policy{Release: "2", Sources: []string{"parts", "streak", "done", "optional", "absent"}}
	rolling := func(name string, remaining int) report {
		r := sees(name, conditions.Progressing)
		r.Remaining = remaining
		return r
	}
	waiting := func(delay time.Duration) report {
		return finds("streak", conditions.Finding{Effect: conditions.Unavailable, Delay: delay}, conditions.Finding{Effect: conditions.NotUpgradeable, Delay: delay})
	}
	optional := rolling("optional", 0)
	optional.Role, optional.Delays.Stall = conditions.Optional, time.Minute
	short := finds("short", conditions.Finding{Reason: "Short", Delay: 10 * time.Minute})

	stored := evaluate(t, policy, inherited("True", "False", "False"), t0, waiting(7*time.Minute), rolling("done", 4), optional,
		report{Source: "parts", Parts: []report{rolling("rolling", 9), short, finds("down", conditions.Finding{Effect: conditions.Unavailable, Reason: "No_Pods", ExactReason: true})}}).Status

	now := t0.Add(3 * time.Minute)
	standing := []report{waiting(8 * time.Minute), healthy("done"), optional,
		{Source: "parts", Parts: []report{rolling("rolling", 7), healthy("short"), finds("down", conditions.Finding{Effect: conditions.Unavailable, Reason: "No_Pods", ExactReason: true})}}}
	stored = evaluate(t, policy, stored, now, standing...).Status
	policy.Started = now
	return policy, evaluate(t, policy, stored, now, standing...).Status, now, standing
}

func TestFormat2(t *testing.T) {
	checkFormat(t, format2, "testdata/format2.json", "3m30s 8m0s 20m0s 23m0s")
}

// checkFormat holds a recorded status against the story that leads to it, and against the times at which it must change.
func checkFormat(t *testing.T, story func(*testing.T) (conditions.Policy, status, time.Time, []report), path, deadlines string) {
	policy, written, now, standing := story(t)
	recorded := readStatus(t, path)

	t.Run("it is still what is written", func(t *testing.T) {
		assert.Empty(t, cmp.Diff(fixed(recorded), fixed(written)))
	})
	t.Run("it opens whole", func(t *testing.T) {
		assert.Empty(t, cmp.Diff(fixed(recorded), fixed(evaluate(t, policy, recorded, now.Add(10*time.Second), standing...).Status)))
	})
	t.Run("each timer runs out when it would have", func(t *testing.T) {
		assert.Equal(t, deadlines, wakes(t, policy, recorded, now, standing))
	})
}

// fixed leaves the details at the end of a timer's message, which are part of the format. The rest of a message is not.
func fixed(s status) status {
	s = *s.DeepCopy()
	for i, c := range s.Conditions {
		_, s.Conditions[i].Message, _ = strings.Cut(c.Message, " [")
	}
	return s
}

// format3 plays the story that leads to testdata/format3.json, which has every timer and detail
// that format 3 adds to a ClusterOperator. It is never edited.
func format3(t *testing.T) (conditions.Policy, status, time.Time, []report) {
	policy := conditions.Policy{Release: "2", Sources: []string{"terminal", "turns", "paused", "blind", "restarted", "crashing", "optional", "many"}}
	growing := sees("p", conditions.Progressing)
	growing.Role, growing.Completed = conditions.Supporting, 4
	crashing := finds("crashing", conditions.Finding{Effect: conditions.Unavailable, Delay: conditions.NoDelay})
	crashing.Delays.Degraded = conditions.Never
	slow := func(name string, delay time.Duration) report {
		return finds(name, conditions.Finding{Reason: "Slow", Delay: delay})
	}
	both := []report{sees("terminal", conditions.Terminal), finds("paused", conditions.Finding{Effect: conditions.Paused, Delay: time.Hour}), slow("restarted", 150*time.Second), {Source: "optional", Role: conditions.Optional, Parts: []report{growing}}}

	stored := evaluate(t, policy, inherited("True", "False", "False"), t0,
		append(both, sees("turns", conditions.Progressing), slow("blind", 10*time.Minute), crashing, report{Source: "many", Parts: many(1024, healthy)})...).Status

	now := t0.Add(3 * time.Minute)
	policy.Started = now
	standing := slices.Concat(both, []report{slow("turns", 2*time.Hour), {Source: "crashing", OutageRecovery: 5 * time.Minute}, healthy("many"),
		{Source: "blind", Err: errors.New("no access"), Delays: conditions.Delays{Degraded: conditions.Never}}})
	return policy, evaluate(t, policy, stored, now, standing...).Status, now, standing
}

func TestFormat3(t *testing.T) {
	checkFormat(t, format3, "testdata/format3.json", "3m30s 5m30s 8m0s 20m0s 1h0m0s 2h3m0s")
}

// testdata/resource1.json and resource2.json were written by the releases of those formats.
func TestAResourceOfAnEarlierFormatOpensWhole(t *testing.T) {
	standing := []report{sees("outage", conditions.Unavailable), finds("slow", conditions.Finding{Delay: 10 * time.Minute}), sees("rollout", conditions.Progressing), failing("error")}
	policies := map[string]conditions.Policy{
		"with the same policy":                 {Release: "1"},
		"with separate timers, and no release": {Ready: true, SeparateTimers: true},
	}
	for _, path := range []string{"testdata/resource1.json", "testdata/resource2.json"} {
		for name, policy := range policies {
			t.Run(path+" "+name, func(t *testing.T) {
				result := conditions.ResourceResult{Status: readJSON[conditions.ResourceStatus](t, path), Next: t0.Add(70 * time.Second)}
				var deadlines []string
				for !result.Next.IsZero() {
					deadlines = append(deadlines, result.Next.Sub(t0).String())
					result = evaluateResource(t, policy, result.Status, 1, result.Next, standing...)
					assert.Equal(t, metav1.Condition{Type: "Available", Status: "False", Reason: "IsUnavailable", ObservedGeneration: 1, LastTransitionTime: metav1.NewTime(t0.Add(time.Minute))},
						withoutMessage(result.Status.Conditions[0]))
				}
				assert.Equal(t, "1m10s 2m0s 10m0s 20m0s", strings.Join(deadlines, " "))
			})
		}
	}
}

func withoutMessage(c metav1.Condition) metav1.Condition {
	c.Message = ""
	return c
}

func readStatus(t *testing.T, path string) status { return readJSON[status](t, path) }

func readJSON[T any](t *testing.T, path string) T {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	var recorded T
	require.NoError(t, json.Unmarshal(data, &recorded))
	return recorded
}

// wakes lists the times at which the status changes by itself.
func wakes(t *testing.T, policy conditions.Policy, stored status, now time.Time, standing []report) string {
	var times []string
	for result := evaluate(t, policy, stored, now, standing...); !result.Next.IsZero(); result = evaluate(t, policy, result.Status, result.Next, standing...) {
		times = append(times, result.Next.Sub(t0).String())
	}
	return strings.Join(times, " ")
}
