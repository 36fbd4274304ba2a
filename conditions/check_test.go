package conditions_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions"
)

func clean() status {
	s := inherited("True", "False", "False")
	s.RelatedObjects = []configv1.ObjectReference{{Resource: "namespaces", Name: "n"}, {Group: "apps", Resource: "deployments"}}
	return s
}

// ids spells the rules out, since users store and filter on them.
func ids(violations []conditions.Violation) string {
	var list []string
	for _, v := range violations {
		list = append(list, string(v.Severity)+":"+string(v.Rule))
	}
	return strings.Join(list, " ")
}

func TestCheck(t *testing.T) {
	operand := func(version string) func(*status) {
		return func(s *status) {
			s.Versions = append(s.Versions, configv1.OperandVersion{Name: "web", Version: version})
		}
	}
	tests := []struct {
		name string
		edit func(*status)
		want string
	}{
		{"Upgradeable is optional", func(*status) {}, ""},
		{"Failing is no Degraded", func(s *status) { s.Conditions[2].Type = "Failing" }, "error:missing-condition"},
		{"a type is there twice", func(s *status) { s.Conditions = append(s.Conditions, s.Conditions[0]) }, "error:duplicate-condition"},
		{"a status is junk", func(s *status) { s.Conditions[1].Status = "Banana" }, "error:illegal-status"},
		{"a time is zero", func(s *status) { s.Conditions = append(s.Conditions, cond("Other", "True", time.Time{})) }, "error:zero-time"},
		{"Available has no version", func(s *status) { s.Versions = nil }, "error:missing-version"},
		{"an install needs none yet", func(s *status) { s.Versions, s.Conditions[0].Status = nil, "False" }, ""},
		{"an install may be Available early", func(s *status) { s.Versions, s.Conditions[1].Status = nil, "True" }, ""},
		{"the operator has the placeholder", func(s *status) { s.Versions[0].Version = "0.0.1-snapshot_openshift" }, "error:placeholder-version"},
		{"an operand has the placeholder", operand("0.0.1-snapshot"), "warning:version-entry"},
		{"an operand's version is empty", operand(""), "warning:version-entry"},
		{"a version is there twice", func(s *status) { s.Versions = append(s.Versions, s.Versions...) }, "warning:version-entry"},
		{"a status is Unknown", func(s *status) { s.Conditions[1].Status = "Unknown" }, "warning:unknown-status"},
		{"reasons are joined", func(s *status) { s.Conditions[0].Reason = "A_B::C" }, "warning:reason"},
		{"a fault is AsExpected", func(s *status) { s.Conditions[2].Status, s.Conditions[2].Reason = "True", "AsExpected" }, "warning:reason"},
		{"Progressing runs to several lines", func(s *status) { s.Conditions[1].Message = "a\nb" }, "warning:message"},
		{"a Kind stands for a resource", func(s *status) { s.RelatedObjects[1].Resource = "Deployment" }, "warning:related-objects"},
		{"errors come first", func(s *status) { s.Conditions[0].Message, s.Versions = "", nil }, "error:missing-version warning:message"},
		{"an empty status is not healthy", func(s *status) { *s = status{} },
			"error:missing-condition error:missing-condition error:missing-condition warning:related-objects"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := clean()
			tt.edit(&s)
			assert.Empty(t, cmp.Diff(tt.want, ids(conditions.Check(s))))
		})
	}
}

func TestCheckHistory(t *testing.T) {
	type edit func(s *conditions.Snapshot)
	set := func(index int, value configv1.ConditionStatus) edit {
		return func(s *conditions.Snapshot) {
			s.Status.Conditions[index].Status, s.Status.Conditions[index].LastTransitionTime.Time = value, s.Time
		}
	}
	version := func(v string) edit { return func(s *conditions.Snapshot) { s.Status.Versions[0].Version = v } }
	release := func(v string) edit { return func(s *conditions.Snapshot) { s.Release = v } }
	rebooting := func(s *conditions.Snapshot) { s.Upgrading = true }
	nothing := func(*conditions.Snapshot) {}
	flaps := []edit{set(0, "False"), set(0, "True"), set(0, "False"), set(0, "True")}
	tests := []struct {
		name        string
		step, limit time.Duration
		edits       []edit
		want        string
	}{
		{"a normal upgrade", time.Minute, 0, []edit{release("2"), set(1, "True"), version("2"), set(1, "False")}, ""},
		{"a restamped time is listed once", time.Minute, 0, []edit{set(0, "True"), set(0, "True")}, "error:restamped-time"},
		{"unavailable before the new version", time.Minute, 0, []edit{release("2"), set(0, "False")}, "error:unavailable-in-upgrade"},
		{"degraded while nodes reboot", time.Minute, 0, []edit{rebooting, set(2, "Unknown")}, "error:degraded-in-upgrade warning:unknown-status"},
		{"degraded outside an upgrade", time.Minute, 0, []edit{set(2, "True")}, ""},
		{"four quick changes", time.Minute, 0, flaps, "error:flapping"},
		{"four slow changes", time.Hour, 0, flaps, ""},
		{"a version goes back and forth", time.Minute, 0, []edit{version("2"), version("1"), version("2")}, "error:version-flip"},
		{"a rollback is no flip", time.Minute, 0, []edit{release("2"), version("2"), release("1"), version("1")}, ""},
		{"Progressing past the limit", 11 * time.Minute, 0, []edit{set(1, "True"), nothing, nothing}, "error:progressing-too-long"},
		{"Progressing that ends late", 21 * time.Minute, 0, []edit{set(1, "True"), set(1, "False")}, "error:progressing-too-long"},
		{"Progressing within a raised limit", 21 * time.Minute, 90 * time.Minute, []edit{set(1, "True"), set(1, "False")}, ""},
		{"a fault of one status is listed once", time.Minute, 0, []edit{version("0.0.1-snapshot"), nothing}, "error:placeholder-version"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			history := []conditions.Snapshot{{Time: t0.Add(-time.Hour)}, {Time: t0, Status: clean()}}
			for _, edit := range tt.edits {
				next := history[len(history)-1]
				next.Time, next.Status = next.Time.Add(tt.step), *next.Status.DeepCopy()
				edit(&next)
				history = append(history, next)
			}
			assert.Empty(t, cmp.Diff(tt.want, ids(conditions.CheckHistory(history, tt.limit))))
		})
	}
}
