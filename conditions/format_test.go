package conditions_test

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
	policy, written, now, standing := format2(t)
	recorded := readStatus(t, "testdata/format2.json")

	// The details at the end of a timer's message are part of the format. The rest of a message is not.
	fixed := func(s status) status {
		s = *s.DeepCopy()
		for i, c := range s.Conditions {
			_, s.Conditions[i].Message, _ = strings.Cut(c.Message, " [")
		}
		return s
	}
	t.Run("it is still what is written", func(t *testing.T) {
		assert.Empty(t, cmp.Diff(fixed(recorded), fixed(written)))
	})
	t.Run("it opens whole", func(t *testing.T) {
		assert.Empty(t, cmp.Diff(fixed(recorded), fixed(evaluate(t, policy, recorded, now.Add(10*time.Second), standing...).Status)))
	})
	t.Run("each timer runs out when it would have", func(t *testing.T) {
		assert.Equal(t, "3m30s 8m0s 20m0s 23m0s", wakes(t, policy, recorded, now, standing))
	})
}

func readStatus(t *testing.T, path string) status {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	var recorded status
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
