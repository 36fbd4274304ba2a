package contract

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
)

func TestAwaited(t *testing.T) {
	const slow = " which is longer than expected"
	tests := []struct {
		name, message string
		want          []string
	}{
		{"nobody is named", "9 of 11 done (81% complete)", nil},
		{"two are in time", "waiting on dns, network", []string{"dns", "network"}},
		{"two are slow", "waiting on dns, network over 30 minutes" + slow, []string{"dns", "network"}},
		{"machine-config is slow", "waiting on machine-config over 90 minutes" + slow, []string{"machine-config"}},
		{"it is slow beside one other", "waiting on dns over 30 minutes and machine-config over 90 minutes" + slow, []string{"dns", "machine-config"}},
		{"it is slow beside two", "waiting on dns, network over 30 minutes and machine-config over 90 minutes" + slow, []string{"dns", "network", "machine-config"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			cv := &configv1.ClusterVersion{Status: configv1.ClusterVersionStatus{Conditions: []configv1.ClusterOperatorStatusCondition{
				{Type: configv1.OperatorProgressing, Status: configv1.ConditionTrue, Message: "Working towards 4.21.0: " + tt.message},
			}}}
			assert.Empty(t, cmp.Diff(tt.want, awaitedOperators(cv)))
		})
	}
}
