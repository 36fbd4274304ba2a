package conditions_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

func TestTimersOfOneSourceAreBounded(t *testing.T) {
	tests := []struct {
		name   string
		report func(step int) report
	}{
		{"an error beside a delay that keeps changing", func(step int) report {
			r := failing("a")
			r.Findings = []conditions.Finding{{Effect: conditions.Unavailable, Delay: 5*time.Minute + time.Duration(step%50)*time.Second}}
			return r
		}},
		{"a thousand delays at once", func(int) report {
			r := healthy("a")
			for i := range 1000 {
				r.Findings = append(r.Findings, conditions.Finding{Effect: conditions.Unavailable, Delay: time.Duration(1300-i) * time.Second})
			}
			return r
		}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			last := inherited("True", "False", "False")
			for step := range 60 {
				now := t0.Add(time.Duration(step) * 10 * time.Second)
				last = evaluate(t, conditions.Policy{Release: "1"}, last, now, tt.report(step)).Status
				assert.LessOrEqual(t, len(timerLines(last)), 2*16+3)
				assert.False(t, evaluate(t, conditions.Policy{Release: "1"}, last, now, tt.report(step)).Changed)
				if now.Sub(t0) <= 290*time.Second || now.Sub(t0) >= 350*time.Second {
					assert.Equal(t, now.Sub(t0) < 5*time.Minute, conditionstest.StateOf(last).Available, "after %s", now.Sub(t0))
				}
			}
		})
	}
}

func many[T any](n int, item func(name string) T) []T {
	list := make([]T, n)
	for i := range list {
		list[i] = item(fmt.Sprintf("a-rather-long-name-of-a-thing-%05d", i))
	}
	return list
}

func TestPastALimitTheStatusSaysSo(t *testing.T) {
	broken := func(name string) report {
		r := sees(name, conditions.Unavailable, conditions.Progressing, conditions.NotUpgradeable)
		r.Findings = append(r.Findings, conditions.Finding{Delay: time.Hour}, conditions.Finding{Delay: 2 * time.Hour})
		r.Err = errors.New("no access")
		return r
	}
	configMap := func(name string) configv1.ObjectReference {
		return configv1.ObjectReference{Resource: "configmaps", Name: name}
	}
	namespace := configv1.ObjectReference{Resource: "namespaces", Name: "own"}
	tests := []struct {
		name      string
		reports   []report
		says      string
		available bool
	}{
		{"1,024 sources with seven timers each", many(1024, broken), "timers", false},
		{"5,000 broken parts", []report{{Source: "a", Parts: many(5000, broken)}}, "1,024 sources and parts", false},
		{"one healthy part too many", []report{{Source: "a", Parts: many(1024, healthy)}}, "1,024 sources and parts", true},
		{"20,000 related objects", []report{{Source: "a", RelatedObjects: many(20000, configMap)}}, "related objects", true},
		{"30,000 versions", []report{{Source: "a", Versions: many(30000, func(name string) configv1.OperandVersion {
			return configv1.OperandVersion{Name: name, Version: "1"}
		})}}, "versions", true},
		{"100 further conditions that JSON blows up", []report{{Source: "a", Conditions: many(100, func(name string) condition {
			return condition{Type: configv1.ClusterStatusConditionType(name), Status: "True", Message: strings.Repeat("<", 4000)}
		})}}, "further conditions", true},
		{"an extension that fits, and related objects that fit only without it", []report{{
			Source: "a", Extension: fmt.Appendf(nil, `{"a":%q}`, strings.Repeat("x", 700<<10)), RelatedObjects: many(7000, configMap),
		}}, "related objects", true},
		{"an extension of 2 MiB", []report{{Source: "a", Extension: fmt.Appendf(nil, `{"a":%q}`, strings.Repeat("x", 2<<20))}}, "the extension", true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			policy := conditions.Policy{Release: "1", RelatedObjects: []configv1.ObjectReference{namespace}}
			var quiet []report
			for _, r := range tt.reports {
				policy.Sources, quiet = append(policy.Sources, r.Source), append(quiet, healthy(r.Source))
			}
			first := evaluate(t, policy, inherited("True", "False", "False"), t0, tt.reports...).Status
			assert.Equal(t, conditions.ReasonLimitExceeded, find(first, "Degraded").Reason)
			assert.Contains(t, find(first, "Degraded").Message, tt.says)

			now := t0.Add(time.Minute)
			later := evaluate(t, policy, first, now, tt.reports...).Status
			encoded, err := json.Marshal(later)
			require.NoError(t, err)
			assert.Less(t, len(encoded), 1100<<10)
			assert.Equal(t, tt.available, conditionstest.StateOf(later).Available)
			assert.Equal(t, "1", conditions.Version(later))
			assert.False(t, evaluate(t, policy, later, now, tt.reports...).Changed)
			if tt.says == "related objects" {
				assert.Contains(t, later.RelatedObjects, namespace)
			}

			restarted := evaluate(t, policy, later, now).Status
			assert.True(t, conditionstest.StateOf(restarted).Degraded, "a restart does not clear it")
			mended := evaluate(t, policy, restarted, now, quiet...).Status
			assert.Equal(t, steady, conditionstest.StateOf(evaluate(t, policy, mended, now.Add(time.Minute), quiet...).Status))
		})
	}
	t.Run("one source too many", func(t *testing.T) {
		names, reports := healthySources(1025)
		got := evaluate(t, conditions.Policy{Release: "1", Sources: names}, inherited("True", "False", "False"), t0, reports...).Status
		assert.Equal(t, conditions.ReasonLimitExceeded, find(got, "Degraded").Reason)
	})
	t.Run("further conditions with ever new types", func(t *testing.T) {
		policy, last := conditions.Policy{Release: "1"}, inherited("True", "False", "False")
		for i := range 400 {
			further := condition{Type: configv1.ClusterStatusConditionType(fmt.Sprint("Type", i)), Status: "True", Message: strings.Repeat("x", 4000)}
			last = evaluate(t, policy, last, t0, report{Source: "a", Conditions: []condition{further}}).Status
		}
		encoded, err := json.Marshal(last)
		require.NoError(t, err)
		assert.Less(t, len(encoded), 1100<<10)
		assert.Equal(t, conditions.ReasonLimitExceeded, find(last, "Degraded").Reason)

		last = evaluate(t, policy, last, t0, finds("a", conditions.Finding{Effect: conditions.Unavailable, Delay: conditions.NoDelay})).Status
		assert.False(t, conditionstest.StateOf(last).Available, "an outage still has room")
	})
	t.Run("a young fault does not take over from the limit, nor does an informational error keep it", func(t *testing.T) {
		policy, tooMany := conditions.Policy{Release: "1"}, report{Source: "a", Parts: many(1024, healthy)}
		last := evaluate(t, policy, inherited("True", "False", "False"), t0, tooMany, sees("b", conditions.Degraded)).Status
		assert.False(t, evaluate(t, policy, last, t0, tooMany, sees("b", conditions.Degraded)).Changed)

		aside := report{Source: "b", Role: conditions.Informational, Err: errors.New("no access")}
		last = evaluate(t, policy, last, t0, healthy("a"), aside).Status
		assert.Equal(t, steady, conditionstest.StateOf(evaluate(t, policy, last, t0.Add(time.Minute), healthy("a"), aside).Status))
	})
	t.Run("a limit that is passed again and again does not flap", func(t *testing.T) {
		last := inherited("True", "False", "False")
		for i := range 10 {
			r := report{Source: "a", Parts: many(1024-i%2, healthy)}
			last = evaluate(t, conditions.Policy{Release: "1"}, last, t0.Add(time.Duration(i)*10*time.Second), r).Status
			assert.True(t, conditionstest.StateOf(last).Degraded)
		}
	})
	t.Run("1,024 sources and parts with three timers each are within the limits", func(t *testing.T) {
		r := report{Source: "a", Parts: many(1023, func(name string) report { return sees(name, conditions.Unavailable, conditions.Progressing) })}
		assert.Equal(t, progressing, conditionstest.StateOf(evaluate(t, conditions.Policy{Release: "1"}, inherited("True", "False", "False"), t0, r).Status))
	})
}

// BenchmarkLargeInputs shows that work grows with the input: ten times as much takes about ten times as long.
func BenchmarkLargeInputs(t *testing.B) {
	policy := conditions.Policy{Release: "1"}
	tests := map[string]func(n int) func(){
		"delays": func(n int) func() {
			r, previous := healthy("a"), inherited("True", "False", "False")
			for i := range n {
				r.Findings = append(r.Findings, conditions.Finding{Delay: time.Duration(i+1) * time.Second})
				previous.Conditions = append(previous.Conditions, cond(fmt.Sprintf("steadystate.degraded.%ds/a", n+i), "False", t0))
			}
			return func() { evaluate(t, policy, previous, t0, r) }
		},
		"changed versions": func(n int) func() {
			at := func(version string) status {
				return status{Versions: many(n, func(name string) configv1.OperandVersion {
					return configv1.OperandVersion{Name: name, Version: version}
				})}
			}
			before, after := at("1"), at("2")
			return func() { assert.Len(t, conditions.Diff(before, after), n) }
		},
		"others' conditions on a resource": func(n int) func() {
			previous := conditions.ResourceStatus{Conditions: many(n, func(name string) metav1.Condition { return metav1.Condition{Type: name, Status: "True", Reason: "A"} })}
			return func() {
				_, err := policy.EvaluateResource(previous, 1, t0, healthy("a"))
				assert.NoError(t, err)
			}
		},
	}
	for name, prepare := range tests {
		for _, n := range []int{2000, 20000} {
			t.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				run := prepare(n)
				for b.Loop() {
					run()
				}
			})
		}
	}
}

func TestWhichTimersAreKept(t *testing.T) {
	policy, start := conditions.Policy{Release: "1"}, inherited("True", "False", "False")
	waiting := func(from time.Duration) (findings []conditions.Finding) {
		for i := range 8 {
			findings = append(findings, conditions.Finding{Delay: from + time.Duration(i)*time.Second})
		}
		return findings
	}
	old := conditions.Finding{Reason: "Old", Delay: time.Hour, Since: t0.Add(-time.Hour)}

	t.Run("a fault that is due, although eight have shorter delays", func(t *testing.T) {
		got := evaluate(t, policy, start, t0, finds("a", append(waiting(time.Minute), old)...)).Status
		assert.Equal(t, "Old", find(got, "Degraded").Reason)
	})
	t.Run("a fault that was shown, when its source goes blind with many others", func(t *testing.T) {
		got := evaluate(t, policy, start, t0, finds("a", append(waiting(time.Minute), old)...)).Status
		blind := finds("a", waiting(10*time.Minute)...)
		blind.Err = errors.New("no access")
		got = evaluate(t, policy, got, t0, blind).Status
		got = evaluate(t, policy, got, t0, failing("a")).Status
		assert.Equal(t, "Old", find(got, "Degraded").Reason)
	})
	t.Run("the outage of the last source, when there is no room for all timers", func(t *testing.T) {
		reports := append(many(1000, func(name string) report { return finds(name, waiting(time.Hour)...) }),
			finds("z", conditions.Finding{Effect: conditions.Unavailable, Reason: strings.Repeat("A", 128), Delay: conditions.NoDelay}))
		assert.False(t, conditionstest.StateOf(evaluate(t, policy, start, t0, reports...).Status).Available)
	})
}
