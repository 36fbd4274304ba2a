package conditions_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
)

func TestResourceKeepsOthersConditionsValid(t *testing.T) {
	at := metav1.Time{Time: t0}
	valid := metav1.Condition{Type: "example.com/Ready", Status: "True", Reason: "a_b:c", ObservedGeneration: 2, LastTransitionTime: at}
	tests := []struct {
		name    string
		foreign metav1.Condition
		want    []metav1.Condition
	}{
		{"a valid one is untouched, its generation too", valid, []metav1.Condition{valid}},
		{"an invalid one is mended", metav1.Condition{Type: "Ready", Status: "yes", ObservedGeneration: -1, Message: strings.Repeat("x", 40000)},
			[]metav1.Condition{{Type: "Ready", Status: "Unknown", Reason: "Unknown", LastTransitionTime: at, Message: strings.Repeat("x", 32765) + "..."}}},
		{"one with an impossible type is dropped", metav1.Condition{Type: "not a type"}, []metav1.Condition{}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := conditions.Policy{Release: "1"}.EvaluateResource(conditions.ResourceStatus{Conditions: []metav1.Condition{tt.foreign}}, 5, t0, healthy("a"))
			require.NoError(t, err)
			assert.Empty(t, cmp.Diff(tt.want, got.Status.Conditions[4:]))
		})
	}
}

func TestResourceGeneration(t *testing.T) {
	policy := conditions.Policy{Release: "1"}
	first, err := policy.EvaluateResource(conditions.ResourceStatus{}, 1, t0, healthy("a"))
	require.NoError(t, err)
	tests := []struct {
		name             string
		generation, want int64
		changed, refused bool
	}{
		{"the same generation changes nothing", 1, 1, false, false},
		{"a new one is stored without moving the time", 2, 2, true, false},
		{"a negative one is refused", -1, 1, false, true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := policy.EvaluateResource(first.Status, tt.generation, t0.AddDate(0, 0, 1), healthy("a"))
			assert.Equal(t, tt.refused, err != nil)
			assert.Equal(t, tt.changed, got.Changed)
			require.Len(t, got.Status.Conditions, 4)
			for _, c := range got.Status.Conditions {
				assert.Equal(t, tt.want, c.ObservedGeneration)
				assert.Equal(t, t0, c.LastTransitionTime.Time)
			}
		})
	}
}
