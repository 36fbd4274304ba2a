package operatorstatus_test

import (
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"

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
	t.Run("an Unmanaged operator is unhealthy until it is managed", func(t *testing.T) {
		o := takingOver(t, "Available", "Progressing", "Degraded", "Upgradeable")
		o.spec.ManagementState = operatorv1.Unmanaged
		o.set()
		o.Advance(time.Hour)
		o.Expect(state{Degraded: true, NotUpgradeable: true, Version: "1"})
		o.spec.ManagementState = operatorv1.Managed
		o.set()
		o.turnsAfter(30*time.Second, degraded, healthy)
	})
	t.Run("Degraded is True until 30 seconds after the resource is read", func(t *testing.T) {
		o := takingOver(t, "Degraded")
		o.Expect(degraded)
		o.set()
		o.turnsAfter(30*time.Second, degraded, healthy)
	})
	t.Run("Available is False until the resource is read", func(t *testing.T) {
		o := takingOver(t, "Available")
		o.Expect(state{Version: "1"})
		o.set("WebAvailable=Unknown Probe")
		o.turnsAfter(2*time.Minute, healthy, degraded)
	})
	t.Run("Progressing and Upgradeable are healthy at once", func(t *testing.T) {
		takingOver(t, "Progressing", "Upgradeable").Expect(healthy)
	})
}
