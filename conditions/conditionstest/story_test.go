package conditionstest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/contract"
)

// recorder is a T that keeps the failures.
type recorder struct{ strings.Builder }

func (*recorder) Helper()                             {}
func (r *recorder) Errorf(format string, args ...any) { _, _ = fmt.Fprintf(r, format+"\n", args...) }
func (r *recorder) Fatalf(format string, args ...any) { r.Errorf(format, args...) }

func TestTheKitFailsWhenItShould(t *testing.T) {
	brokenUpgrade := func(s *conditionstest.Story) []contract.Snapshot {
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
		{"an underscore in a reason", func(_ *recorder, s *story) { s.Report(finds(conditions.Finding{Reason: "Web_Error"})) }, "CamelCase"},
		{"an underscore in an exact one", func(_ *recorder, s *story) {
			s.Report(finds(conditions.Finding{Reason: "Web_Error", ExactReason: true}))
		}, ""},
		{"a sentence for an exact one", func(_ *recorder, s *story) { s.Report(finds(conditions.Finding{Reason: "3 days", ExactReason: true})) }, "does not allow"},
		{"a slip in a part", func(_ *recorder, s *story) {
			s.Report(conditions.Report{Source: "a", Parts: []conditions.Report{{Source: "web", Findings: []conditions.Finding{{Effect: "Slow"}}}}})
		}, `part "web" of source "a" has a finding with the unknown effect`},
		{"an extension that is not JSON", func(_ *recorder, s *story) { s.Report(conditions.Report{Source: "a", Extension: []byte("{")}) }, "JSON"},
		{"a policy without a release", func(r *recorder, _ *story) { conditionstest.NewStory(r, conditions.Policy{Sources: []string{"a"}}) }, "no release"},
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
			conditionstest.KeepsContract(r, brokenUpgrade(s), contract.RuleDegradedInUpgrade)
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

func TestStory(t *testing.T) {
	type (
		story = conditionstest.Story
		state = conditionstest.State
	)
	policy := conditions.Policy{Release: "1", Sources: []string{"a", "b"}}
	a, b := conditions.Report{Source: "a"}, conditions.Report{Source: "b"}
	fault := conditions.Report{Source: "a", Findings: []conditions.Finding{{Reason: "Slow"}}}
	steady, degraded := state{Available: true, Version: "1"}, state{Available: true, Degraded: true, Version: "1"}

	// Each begins with a and b healthy.
	tests := map[string]func(*testing.T, *story){
		"nothing waits for the pace": func(t *testing.T, s *story) {
			for _, message := range []string{"one", "two"} {
				s.Report(conditions.Report{Source: "a", Findings: []conditions.Finding{{Effect: conditions.Note, Message: message}}})
				assert.Contains(t, s.Condition("Available").Message, message)
			}
			s.Report(conditions.Report{Source: "a", Findings: []conditions.Finding{{Effect: conditions.Progressing}}})
			s.Expect(state{Available: true, Progressing: true, Version: "1"})
			s.Report(a)
			s.Expect(steady)
		},
		"the history has one snapshot for each step": func(t *testing.T, s *story) {
			s.Report(fault)
			s.Advance(time.Hour)
			history := s.History()
			require.Len(t, history, 5, "the start, two reports, the deadline and the end of the hour")
			assert.Empty(t, cmp.Diff(s.Status(), history[4].Status))
		},
		"the caller may reuse its report": func(_ *testing.T, s *story) {
			reused := conditions.Report{Source: "a", Parts: []conditions.Report{{Source: "web", Findings: []conditions.Finding{{}}}}}
			s.Report(reused)
			reused.Parts[0].Findings[0].Effect = conditions.Note
			s.Advance(2 * time.Minute)
			s.Expect(degraded)
		},
		"a report expires": func(_ *testing.T, s *story) {
			s.Report(conditions.Report{Source: "a", Expires: s.Now().Add(time.Minute)})
			s.Advance(3*time.Minute - time.Second)
			s.Expect(steady)
			s.Advance(time.Second)
			s.Expect(degraded)
		},
		"it explains the present": func(t *testing.T, s *story) {
			s.Report(fault)
			s.Advance(time.Minute)
			explanations := s.Explain()
			require.Len(t, explanations, 2)
			require.Len(t, explanations[0].Waits, 1)
			assert.Equal(t, time.Minute, explanations[0].Waits[0].Deadline.Sub(s.Now()))
		},
		"a second extension is refused and loses nothing": func(t *testing.T, s *story) {
			var r recorder
			s = conditionstest.NewStoryFrom(&r, policy, s.Status())
			s.Report(fault, conditions.Report{Source: "b", Extension: []byte(`{"by":"b"}`)})
			s.Report(conditions.Report{Source: "a", Extension: []byte(`{"by":"a"}`)})
			assert.Contains(t, r.String(), "extension")
			s.Advance(2 * time.Minute)
			assert.Equal(t, degraded, conditionstest.StateOf(s.Status()))
			assert.JSONEq(t, `{"by":"b"}`, string(s.Status().Extension.Raw))
		},
		"one story goes on from the status of another": func(t *testing.T, s *story) {
			s.Advance(time.Hour)
			s.Report(fault)
			next := conditionstest.NewStoryFrom(t, policy, s.Status())
			assert.Equal(t, s.Now(), next.Now())
			next.Report(fault, b)
			next.Advance(2*time.Minute - time.Second)
			next.Expect(steady)
			next.Advance(time.Second)
			next.Expect(degraded)
		},
		"a takeover moves no time, and keeps what other code wrote": func(t *testing.T, _ *story) {
			since := metav1.Date(2024, time.May, 1, 0, 0, 0, 0, time.UTC)
			old := configv1.ClusterOperatorStatus{Versions: []configv1.OperandVersion{{Name: "operator", Version: "1"}}}
			for typ, value := range map[configv1.ClusterStatusConditionType]configv1.ConditionStatus{"Available": "True", "Progressing": "False", "Degraded": "True", "Theirs": "True"} {
				old.Conditions = append(old.Conditions, configv1.ClusterOperatorStatusCondition{Type: typ, Status: value, LastTransitionTime: since})
			}
			s := conditionstest.NewStoryFrom(t, policy, old)
			s.Expect(degraded)
			s.Report(fault, b)
			s.Expect(degraded)
			for _, c := range old.Conditions {
				assert.WithinDuration(t, since.Time, s.Condition(c.Type).LastTransitionTime.Time, 0, c.Type)
			}
			conditionstest.KeepsContract(t, s.History())
		},
	}
	for name, play := range tests {
		t.Run(name, func(t *testing.T) {
			s := conditionstest.NewStory(t, policy)
			s.Report(a, b)
			play(t, s)
		})
	}
}

func TestADeploymentHasItsControllersConditions(t *testing.T) {
	d := conditionstest.Workload[appsv1.Deployment]("web", "web:1")
	for want, d := range map[string]*appsv1.Deployment{
		"Available=True MinimumReplicasAvailable Progressing=True NewReplicaSetAvailable ":    conditionstest.Healthy(d),
		"Available=True MinimumReplicasAvailable Progressing=True ReplicaSetUpdated ":         conditionstest.RollingOut(d),
		"Available=False MinimumReplicasUnavailable Progressing=True NewReplicaSetAvailable ": conditionstest.Down(d),
	} {
		got := ""
		for _, c := range d.Status.Conditions {
			got += fmt.Sprintf("%s=%s %s ", c.Type, c.Status, c.Reason)
		}
		assert.Equal(t, want, got)
	}
}
