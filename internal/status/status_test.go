package status_test

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/internal/status"
)

var t0 = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

func TestEarliestAndLatest(t *testing.T) {
	var none time.Time
	t1 := t0.Add(time.Second)
	tests := []struct {
		name                   string
		a, b, earliest, latest time.Time
	}{
		{"two times are compared", t0, t1, t0, t1},
		{"a zero time never wins", none, t0, t0, t0},
		{"two zero times give zero", none, none, none, none},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Equal(t, tt.earliest, status.Earliest(tt.a, tt.b))
			assert.Equal(t, tt.earliest, status.Earliest(tt.b, tt.a))
			assert.Equal(t, tt.latest, status.Latest(tt.a, tt.b))
			assert.Equal(t, tt.latest, status.Latest(tt.b, tt.a))
		})
	}
}

func TestTimesAreComparedAsStored(t *testing.T) {
	at := func(t time.Time) configv1.ClusterOperatorStatusCondition {
		return configv1.ClusterOperatorStatusCondition{Type: "Available", LastTransitionTime: metav1.NewTime(t)}
	}
	local := t0.Add(999 * time.Millisecond).In(time.FixedZone("east", 3600))
	assert.Equal(t, t0, status.WholeSeconds(local))
	assert.True(t, status.WholeSeconds(time.Time{}).IsZero())
	assert.True(t, status.Equal(at(t0), at(local)))
	assert.False(t, status.Equal(at(t0), at(t0.Add(time.Second))))
}
