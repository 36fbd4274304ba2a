package contract_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions/contract"
)

type snapshotEdit func(s *contract.Snapshot)

// editedHistory starts with a healthy operator at version 1, and takes one step for each edit.
func editedHistory(step time.Duration, edits ...snapshotEdit) []contract.Snapshot {
	history := []contract.Snapshot{{Time: t0.Add(-time.Hour)}, {Time: t0, Status: clean()}}
	for _, edit := range edits {
		next := history[len(history)-1]
		next.Time, next.Status = next.Time.Add(step), *next.Status.DeepCopy()
		edit(&next)
		history = append(history, next)
	}
	return history
}

func turning(typ configv1.ClusterStatusConditionType) func(configv1.ConditionStatus) snapshotEdit {
	return func(value configv1.ConditionStatus) snapshotEdit {
		return func(s *contract.Snapshot) {
			for i := range s.Status.Conditions {
				if c := &s.Status.Conditions[i]; c.Type == typ {
					c.Status, c.LastTransitionTime.Time = value, s.Time
				}
			}
		}
	}
}

func TestCheckHistory(t *testing.T) {
	type edits = []snapshotEdit
	available, progressing, degraded := turning("Available"), turning("Progressing"), turning("Degraded")
	version := func(v string) snapshotEdit { return func(s *contract.Snapshot) { s.Status.Versions[0].Version = v } }
	release := func(v string) snapshotEdit { return func(s *contract.Snapshot) { s.Release = v } }
	both := func(a, b snapshotEdit) snapshotEdit { return func(s *contract.Snapshot) { a(s); b(s) } }
	rebooting := func(s *contract.Snapshot) { s.Upgrading = true }
	installing := func(s *contract.Snapshot) { s.Installing = true }
	withdraw := func(s *contract.Snapshot) { s.Status.Versions = nil }
	nothing := func(*contract.Snapshot) {}
	begin, finish := both(release("2"), progressing("True")), both(version("2"), progressing("False"))
	flaps := edits{available("False"), available("True"), available("False"), available("True")}
	tests := []struct {
		name        string
		step, limit time.Duration
		edits       edits
		want        string
	}{
		{"a normal upgrade", time.Minute, 0, edits{release("2"), progressing("True"), version("2"), progressing("False")}, ""},
		{"a restamped time is listed once", time.Minute, 0, edits{available("True"), available("True")}, "error:restamped-time"},
		{"unavailable before the new version", time.Minute, 0, edits{release("2"), available("False")}, "error:unavailable-in-upgrade"},
		{"Unknown while nodes reboot", time.Minute, 0, edits{rebooting, degraded("Unknown")}, "error:degraded-in-upgrade error:unknown-status"},
		{"degraded outside an upgrade", time.Minute, 0, edits{degraded("True")}, "error:degraded-outside-upgrade"},
		{"one blip outside an upgrade", time.Second, 0, flaps[:2], "error:unavailable-outside-upgrade"},
		{"faults are normal in an install", time.Minute, 0, append(edits{installing, degraded("Unknown"), degraded("False")}, flaps...), ""},
		{"an install that ends on Unknown", time.Minute, 0, edits{installing, degraded("Unknown")}, "error:unknown-status"},
		{"four quick changes", time.Minute, 0, flaps, "error:unavailable-outside-upgrade error:flapping"},
		{"four slow changes", time.Hour, 0, flaps, "error:unavailable-outside-upgrade"},
		{"a version goes back and forth", time.Minute, 0, edits{version("2"), version("1"), version("2")}, "error:version-flip"},
		{"a rollback is no flip", time.Minute, 0, edits{release("2"), version("2"), release("1"), version("1")}, ""},
		{"a version withdrawn while Progressing", time.Minute, 0, edits{begin, withdraw}, "error:missing-version"},
		{"a version change of 30 minutes", 30 * time.Minute, 0, edits{begin, finish}, ""},
		{"a version change of 31 minutes", 31 * time.Minute, 0, edits{begin, finish}, "error:progressing-too-long"},
		{"a version change that never ends", 16 * time.Minute, 0, edits{begin, nothing, nothing}, "error:progressing-too-long"},
		{"a slow version change with no release given", 31 * time.Minute, 0, edits{progressing("True"), finish}, "error:progressing-too-long"},
		{"a long change of configuration", time.Hour, 0, edits{release("1"), progressing("True"), progressing("False")}, ""},
		{"a long change with no release given", time.Hour, 0, edits{progressing("True"), progressing("False")}, ""},
		{"a change that an upgrade overtakes counts from the upgrade", 20 * time.Minute, 0, edits{release("1"), progressing("True"), release("2"), finish}, ""},
		{"a version change within a raised limit", time.Hour, 90 * time.Minute, edits{begin, finish}, ""},
		{"a limit that is given covers any change", 6 * time.Minute, 5 * time.Minute, edits{progressing("True"), progressing("False")}, "error:progressing-too-long"},
		{"a quick version change needs no Progressing", 3 * time.Minute, 0, edits{release("2"), version("2")}, ""},
		{"a slow one does", 181 * time.Second, 0, edits{release("2"), version("2")}, "error:never-progressing"},
		{"Progressing again while nodes reboot", time.Minute, 0, edits{begin, finish, rebooting, progressing("True")}, "error:progressing-in-node-update"},
		{"Progressing again after the upgrade", time.Minute, 0, edits{begin, finish, progressing("True")}, ""},
		{"its own update may outlast its version", time.Minute, 0, edits{rebooting, begin, version("2"), progressing("False")}, ""},
		{"a fault of one status is listed once", time.Minute, 0, edits{version("0.0.1-snapshot"), nothing}, "error:placeholder-version"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Empty(t, cmp.Diff(tt.want, ids(contract.CheckHistory(editedHistory(tt.step, tt.edits...), tt.limit))))
		})
	}
}

func TestAnOperatorsOwnInstallIsNoFault(t *testing.T) {
	type edits = []snapshotEdit
	available, progressing, degraded := turning("Available"), turning("Progressing"), turning("Degraded")
	publish := func(s *contract.Snapshot) { s.Status.Versions = clean().Versions }
	arrives := func(s *contract.Snapshot) { available("False")(s); progressing("True")(s); s.Status.Versions = nil }
	tests := []struct {
		name  string
		edits edits
		want  string // WHEN stands for "in" or "outside"
	}{
		{"it is unavailable at first", edits{publish, available("True")}, ""},
		{"it is degraded, Unknown and flaps on the way", edits{degraded("Unknown"), degraded("True"), degraded("False"), degraded("True"), degraded("False"), publish, available("True")}, ""},
		{"it serves before it has finished", edits{available("True"), available("False"), available("True"), publish}, ""},
		{"an outage afterwards counts", edits{publish, available("True"), available("False")}, "error:unavailable-WHEN-upgrade"},
		{"so does Degraded that outlasts it", edits{degraded("True"), publish, available("True")}, "error:degraded-WHEN-upgrade"},
		{"one that never gives a version is not excused for ever", edits{available("True"), progressing("False"), available("False")}, "error:unavailable-WHEN-upgrade error:missing-version"},
	}
	for when, upgrading := range map[string]bool{"in": true, "outside": false} {
		for _, tt := range tests {
			t.Run(tt.name+", "+when+" an upgrade", func(t *testing.T) {
				history := editedHistory(time.Minute, append(edits{arrives}, tt.edits...)...)[2:]
				for i := range history {
					history[i].Upgrading = upgrading
				}
				assert.Empty(t, cmp.Diff(strings.ReplaceAll(tt.want, "WHEN", when), ids(contract.CheckHistory(history, 0))))
			})
		}
	}
}

func TestViolationsHaveTheirTimes(t *testing.T) {
	minute := func(n int) time.Time { return t0.Add(time.Duration(n) * time.Minute) }
	available, degraded := turning("Available"), turning("Degraded")
	reason := func(r string) snapshotEdit { return func(s *contract.Snapshot) { s.Status.Conditions[1].Reason = r } }
	history := editedHistory(time.Minute, available("False"), available("True"), available("True"), reason(""), reason("Fine"), degraded("True"), available("False"))
	history[2].Time = history[2].Time.Add(20 * time.Second) // seen late

	got := contract.CheckHistory(history, 0)
	require.Len(t, got, 4)
	assert.Contains(t, got[1].Message, "the first of 2 times")
	for i := range got {
		got[i].Message, got[i].Severity = "", ""
	}
	assert.Empty(t, cmp.Diff([]contract.Violation{
		{Rule: "restamped-time", Condition: "Available", Since: minute(3), Until: minute(3)},
		{Rule: "unavailable-outside-upgrade", Condition: "Available", Since: minute(1), Until: minute(2)},
		{Rule: "degraded-outside-upgrade", Condition: "Degraded", Since: minute(6)},
		{Rule: "reason", Condition: "Progressing", Since: minute(4), Until: minute(5)},
	}, got))
}

// The time must grow with the number of operands, not with its square, which would be minutes here.
func BenchmarkAHistoryWithManyVersions(b *testing.B) {
	const operands = 200_000
	history := editedHistory(time.Minute, func(*contract.Snapshot) {}, func(*contract.Snapshot) {})[1:]
	for i := range history {
		for n := range operands {
			history[i].Status.Versions = append(history[i].Status.Versions, configv1.OperandVersion{Name: strconv.Itoa(n), Version: "1"})
		}
	}
	history[1].Status.Versions[operands].Version = "2"
	for b.Loop() {
		require.Equal(b, "error:version-flip", ids(contract.CheckHistory(history, 0)))
	}
}
