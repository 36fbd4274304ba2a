package conditionstest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/contract"
)

func TestOnlyPassesCIHasTheStricterRules(t *testing.T) {
	showing := func(s *conditionstest.Story, effect conditions.Effect, d time.Duration) []contract.Snapshot {
		s.Report(conditions.Report{Source: "a", Findings: []conditions.Finding{{Effect: effect}}})
		s.Advance(d)
		return s.History()
	}
	type story = conditionstest.Story
	tests := []struct {
		name string
		play func(*story) []contract.Snapshot
		rule contract.Rule
	}{
		{"an outage outside an upgrade", func(s *story) []contract.Snapshot { return showing(s, conditions.Unavailable, time.Minute) }, "unavailable-outside-upgrade"},
		{"a fault outside an upgrade", func(s *story) []contract.Snapshot { return showing(s, conditions.Degraded, time.Hour) }, "degraded-outside-upgrade"},
		{"a change while nodes reboot", func(s *story) []contract.Snapshot {
			s.ClusterUpgrading(true)
			return showing(s, conditions.Progressing, time.Minute)
		}, "progressing-in-node-update"},
		{"a release that is ignored", func(s *story) []contract.Snapshot {
			return []contract.Snapshot{{Time: s.Now(), Status: s.Status(), Release: "2"}, {Time: s.Now().Add(time.Hour), Status: s.Status(), Release: "2"}}
		}, "never-progressing"},
		{"Available is Unknown", func(s *story) []contract.Snapshot {
			status := s.Status()
			available := s.Condition("Available")
			available.Status = "Unknown"
			status.Conditions, _ = conditions.Set(status.Conditions, available, s.Now())
			return []contract.Snapshot{{Time: s.Now(), Status: status}}
		}, "unknown-status"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"a"}})
			s.Report(conditions.Report{Source: "a"})
			history := tt.play(s)

			conditionstest.KeepsContract(t, history)
			conditionstest.PassesCI(t, history, tt.rule)
			var r recorder
			conditionstest.PassesCI(&r, history)
			assert.Contains(t, r.String(), tt.rule)
		})
	}
}
