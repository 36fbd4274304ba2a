package operatorstatus_test

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// takingOver starts from a status that library-go left with these types Unknown. Nothing is reported yet.
func takingOver(t *testing.T, unknown ...configv1.ClusterStatusConditionType) *operator {
	o := installed(t)
	status := o.Status()
	for _, typ := range unknown {
		for i := range status.Conditions {
			if status.Conditions[i].Type == typ {
				status.Conditions[i].Status, status.Conditions[i].Reason = configv1.ConditionUnknown, "NoData"
			}
		}
	}
	o.Story = conditionstest.NewStoryFrom(t, o.source.Policy("1"), status)
	return o
}

func TestTakingOverAnUnknownStatus(t *testing.T) {
	t.Run("an Unmanaged operator stays Unknown until it is managed", func(t *testing.T) {
		o := takingOver(t, "Available", "Progressing", "Degraded", "Upgradeable")
		o.spec.ManagementState = operatorv1.Unmanaged
		o.set()
		o.Advance(30 * time.Minute)
		assert.Equal(t, configv1.ConditionUnknown, o.Condition("Available").Status)
		assert.Equal(t, configv1.ConditionUnknown, o.Condition("Degraded").Status)
		o.spec.ManagementState = operatorv1.Managed
		o.set()
		o.Expect(healthy)
	})
	for _, typ := range []configv1.ClusterStatusConditionType{"Available", "Degraded"} {
		t.Run(string(typ)+" stays Unknown until the resource is read", func(t *testing.T) {
			o := takingOver(t, typ)
			assert.Equal(t, configv1.ConditionUnknown, o.Condition(typ).Status)
			o.set()
			o.Expect(healthy)
		})
	}
	t.Run("Progressing and Upgradeable are healthy at once", func(t *testing.T) {
		takingOver(t, "Progressing", "Upgradeable").Expect(healthy)
	})
}
