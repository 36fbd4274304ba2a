// Package compat is copied into a release by compat.sh, and sets that release's code beside today's.
package compat

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

var checkout = flag.String("checkout", "", "the folder of today's code")

var (
	// A source whose name is hashed has an underscore, and cannot be named in a policy from its timer.
	timerOfSource = regexp.MustCompile(`^steadystate\.[^/]+/([a-z0-9.-]+)$`)
	// Every release knows these timers.
	format1Timer = regexp.MustCompile(`^steadystate\.(unavailable|degraded|error|progressing|absent|notupgradeable)(\.\d+s)?/[a-z0-9.-]+$`)
)

func TestRollback(t *testing.T) {
	samples, err := filepath.Glob(filepath.Join(*checkout, "conditions", "testdata", "format*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, samples)
	for _, sample := range samples {
		t.Run(filepath.Base(sample), func(t *testing.T) {
			data, err := os.ReadFile(sample)
			require.NoError(t, err)
			var stored configv1.ClusterOperatorStatus
			require.NoError(t, json.Unmarshal(data, &stored))
			survives(t, stored)
		})
	}
}

// survives starts the release on a stored status, a second after its last change.
func survives(t *testing.T, stored configv1.ClusterOperatorStatus) {
	policy := conditions.Policy{Release: "1"}
	var now time.Time
	var healthy []conditions.Report
	for _, c := range stored.Conditions {
		if !c.LastTransitionTime.Time.Before(now) {
			now = c.LastTransitionTime.Add(time.Second)
		}
		if match := timerOfSource.FindStringSubmatch(string(c.Type)); match != nil && !slices.Contains(policy.Sources, match[1]) {
			policy.Sources = append(policy.Sources, match[1])
			healthy = append(healthy, conditions.Report{Source: match[1]})
		}
	}
	require.NotEmpty(t, healthy, "the sample has timers")

	restarted, err := policy.Evaluate(stored, now)
	require.NoError(t, err)
	was, is := conditionstest.StateOf(stored), conditionstest.StateOf(restarted.Status)
	assert.Equal(t, was, is, "nothing changes before the sources report")
	for _, timer := range stored.Conditions {
		if format1Timer.MatchString(string(timer.Type)) {
			kept, found := conditions.Find(restarted.Status.Conditions, timer.Type)
			assert.True(t, found && kept.LastTransitionTime.Equal(&timer.LastTransitionTime), "%s keeps its time", timer.Type)
		}
	}

	recovering, err := policy.Evaluate(restarted.Status, now, healthy...)
	require.NoError(t, err)
	recovered, err := policy.Evaluate(recovering.Status, now.Add(time.Minute), healthy...)
	require.NoError(t, err)
	assert.Equal(t, conditionstest.State{Available: true, Version: "1"}, conditionstest.StateOf(recovered.Status))
	assert.Len(t, recovered.Status.Conditions, 4, "no timer is left behind")
}
