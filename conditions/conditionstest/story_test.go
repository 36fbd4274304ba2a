package conditionstest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// recorder is a T that keeps the failures.
type recorder struct{ strings.Builder }

func (*recorder) Helper()                             {}
func (r *recorder) Errorf(format string, args ...any) { _, _ = fmt.Fprintf(r, format+"\n", args...) }
func (r *recorder) Fatalf(format string, args ...any) { r.Errorf(format, args...) }

func TestTheKitFailsWhenItShould(t *testing.T) {
	brokenUpgrade := func(s *conditionstest.Story) []conditions.Snapshot {
		s.Upgrade("2")
		s.Report(conditions.Report{Source: "a", Findings: []conditions.Finding{{Effect: conditions.Degraded}, {Effect: conditions.Progressing}}})
		s.Advance(3 * time.Minute)
		s.Report(conditions.Report{Source: "a"})
		return s.History()
	}
	finds := func(f conditions.Finding) conditions.Report {
		return conditions.Report{Source: "a", Findings: []conditions.Finding{f}}
	}
	type story = conditionstest.Story
	tests := []struct {
		name string
		play func(*recorder, *story)
		want string
	}{
		{"a right expectation", func(_ *recorder, s *story) { s.Expect(conditionstest.State{Available: true, Version: "1"}) }, ""},
		{"a wrong one shows the conditions", func(_ *recorder, s *story) { s.Expect(conditionstest.State{}) }, "Available=True (AsExpected)"},
		{"an undeclared source", func(_ *recorder, s *story) { s.Report(conditions.Report{Source: "b"}) }, `"b" is not among`},
		{"a source twice", func(_ *recorder, s *story) { s.Report(finds(conditions.Finding{}), conditions.Report{Source: "a"}) }, "given twice"},
		{"an unknown effect", func(_ *recorder, s *story) { s.Report(finds(conditions.Finding{Effect: "Upgradeable"})) }, "unknown effect"},
		{"a sentence for a reason", func(_ *recorder, s *story) { s.Report(finds(conditions.Finding{Reason: "3 days left"})) }, "CamelCase"},
		{"a condition that is not there", func(_ *recorder, s *story) { s.Condition("Failing") }, "no Failing condition"},
		{"an outage while nodes reboot", func(r *recorder, s *story) {
			s.ClusterUpgrading(true)
			s.Report(finds(conditions.Finding{Effect: conditions.Unavailable}))
			s.Advance(time.Minute)
			conditionstest.KeepsContract(r, s.History())
		}, "unavailable-in-upgrade"},
		{"time running backwards", func(_ *recorder, s *story) { s.Advance(-time.Second) }, "cannot advance"},
		{"no sources", func(r *recorder, _ *story) { conditionstest.NewStory(r, conditions.Policy{Release: "1"}) }, "needs Policy.Sources"},
		{"a broken contract, dated by the wake-up", func(r *recorder, s *story) { conditionstest.KeepsContract(r, brokenUpgrade(s)) },
			"degraded-in-upgrade: at 2030-01-01T00:02:00Z"},
		{"an excepted rule", func(r *recorder, s *story) {
			conditionstest.KeepsContract(r, brokenUpgrade(s), conditions.RuleDegradedInUpgrade)
		}, ""},
		{"an empty history", func(r *recorder, _ *story) { conditionstest.KeepsContract(r, nil) }, "empty"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var r recorder
			s := conditionstest.NewStory(&r, conditions.Policy{Release: "1", Sources: []string{"a"}})
			s.Report(conditions.Report{Source: "a"})
			tt.play(&r, s)
			assert.Equal(t, tt.want == "", r.Len() == 0, r.String())
			assert.Contains(t, r.String(), tt.want)
		})
	}
}
