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

// timerOfSource finds a source's name in the type of a timer of formats 1 to 3, or in a line of format 4.
// A source whose name is hashed has an underscore, and cannot be named in a policy from its timer.
var timerOfSource = regexp.MustCompile(`(?m)^(?:steadystate\.[^/\s]+/([a-z0-9.-]+)$|([a-z0-9.-]+): \S+ (?:delay|since|fired)=)`)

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
	policy := conditions.Policy{Release: "2"} // it is pending in every sample
	var now time.Time
	var healthy []conditions.Report
	for _, c := range stored.Conditions {
		if !c.LastTransitionTime.Time.Before(now) {
			now = c.LastTransitionTime.Add(time.Second)
		}
		for _, match := range timerOfSource.FindAllStringSubmatch(string(c.Type)+"\n"+c.Message, -1) {
			source := match[1] + match[2]
			if !slices.Contains(policy.Sources, source) {
				policy.Sources, healthy = append(policy.Sources, source), append(healthy, conditions.Report{Source: source})
			}
		}
	}
	require.NotEmpty(t, healthy, "the sample has timers")

	restarted, err := policy.Evaluate(stored, now)
	require.NoError(t, err)
	was, is := conditionstest.StateOf(stored), conditionstest.StateOf(restarted.Status)
	assert.Equal(t, was, is, "nothing changes before the sources report")
	_, kept := conditions.Find(restarted.Status.Conditions, "steadystate.timers")
	assert.False(t, kept, "timers that it cannot move must not stay")

	recovering, err := policy.Evaluate(restarted.Status, now, healthy...)
	require.NoError(t, err)
	recovered, err := policy.Evaluate(recovering.Status, now.Add(time.Minute), healthy...)
	require.NoError(t, err)
	assert.Equal(t, conditionstest.State{Available: true, Version: "2"}, conditionstest.StateOf(recovered.Status))
	assert.Len(t, recovered.Status.Conditions, 4, "no timer is left behind")
}
