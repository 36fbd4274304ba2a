// Package rollback is copied into a release by compat.sh, and runs that release's code on today's format.
package rollback

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

func TestAReleaseSurvivesFormat2(t *testing.T) {
	data, err := os.ReadFile("format2.json")
	require.NoError(t, err)
	var stored configv1.ClusterOperatorStatus
	require.NoError(t, json.Unmarshal(data, &stored))

	policy := conditions.Policy{Release: "1", Sources: []string{"parts", "streak", "done", "optional", "absent"}}
	now := time.Date(2030, time.January, 1, 0, 3, 10, 0, time.UTC)
	var healthy []conditions.Report
	for _, name := range policy.Sources {
		healthy = append(healthy, conditions.Report{Source: name})
	}

	restarted, err := policy.Evaluate(stored, now)
	require.NoError(t, err)
	assert.Equal(t, conditionstest.StateOf(stored), conditionstest.StateOf(restarted.Status), "nothing improves before the sources report")
	for _, typ := range []configv1.ClusterStatusConditionType{"steadystate.degraded.480s/streak", "steadystate.absent/absent", "steadystate.progressing/optional"} {
		was, _ := conditions.Find(stored.Conditions, typ)
		is, kept := conditions.Find(restarted.Status.Conditions, typ)
		assert.True(t, kept && is.LastTransitionTime.Equal(&was.LastTransitionTime), "%s keeps its time", typ)
	}

	recovering, err := policy.Evaluate(restarted.Status, now, healthy...)
	require.NoError(t, err)
	recovered, err := policy.Evaluate(recovering.Status, now.Add(time.Minute), healthy...)
	require.NoError(t, err)
	assert.Equal(t, conditionstest.State{Available: true, Version: "1"}, conditionstest.StateOf(recovered.Status))
	assert.Len(t, recovered.Status.Conditions, 4, "no timer is left behind")
}
