package versioning_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

// traceStep is one status that a real kube-controller-manager wrote.
type traceStep struct {
	Phase, Release, Image string
	OldPodsAtLeast        int
	Object                json.RawMessage
}

func readTrace(t *testing.T, path string) (steps []traceStep) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range bytes.Lines(data) {
		var step traceStep
		require.NoError(t, json.Unmarshal(line, &step))
		steps = append(steps, step)
	}
	return steps
}

func (s traceStep) observed(t *testing.T) bool {
	var object dep // the two fields are alike in every kind
	require.NoError(t, json.Unmarshal(s.Object, &object))
	return object.Status.ObservedGeneration == object.Generation
}

// report also says whether the pod counts alone, which is all that kubectl goes by, look like a rollout.
func (s traceStep) report(t *testing.T, tolerance *intstr.IntOrString) (report conditions.Report, countsShort bool) {
	operand := versioning.Operand{Name: "operand", Version: s.Release, Image: s.Image, Tolerance: tolerance, Generation: 1}
	var (
		deployment  dep
		daemonSet   ds
		statefulSet sts
	)
	require.NoError(t, errors.Join(json.Unmarshal(s.Object, &deployment), json.Unmarshal(s.Object, &daemonSet), json.Unmarshal(s.Object, &statefulSet)))
	switch deployment.Kind {
	case "DaemonSet":
		return operand.DaemonSet(&daemonSet), min(daemonSet.Status.UpdatedNumberScheduled, daemonSet.Status.NumberAvailable) < daemonSet.Status.DesiredNumberScheduled
	case "StatefulSet":
		return operand.StatefulSet(&statefulSet), min(statefulSet.Status.UpdatedReplicas, statefulSet.Status.ReadyReplicas) < *statefulSet.Spec.Replicas
	}
	return operand.Deployment(&deployment), min(deployment.Status.UpdatedReplicas, deployment.Status.AvailableReplicas) < *deployment.Spec.Replicas
}

func TestRecordedRollouts(t *testing.T) {
	events, mistakenByCounts := map[string]bool{}, map[string]bool{}
	for _, path := range fixture.Corpus(t, "rollouts/*.jsonl") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			steps := readTrace(t, path)
			story := conditionstest.NewStory(t, conditions.Policy{Release: steps[0].Release, Sources: []string{"operand"}})
			published, stalledAt, recovered := "", 0, false
			for i, step := range steps {
				report, countsShort := step.report(t, nil)
				story.Upgrade(step.Release) // a restart: only the status is carried from step to step
				story.Report(report)

				last := i == len(steps)-1 || steps[i+1].Phase != step.Phase
				churn := slices.Contains([]string{"node-added", "node-rebooted", "pod-evicted"}, step.Phase)
				finished := churn || last && step.Phase != "broken-upgrade"
				if finished {
					require.Zero(t, step.OldPodsAtLeast)
					published = step.Release
				}
				if churn {
					events[path+step.Phase] = true
					if countsShort {
						mistakenByCounts[path+step.Phase] = true
					}
				}

				// At a published release, only what the controller has observed proves a rollout.
				unproven := step.Phase == "config-change" && !step.observed(t)
				want := conditionstest.State{Available: published != "", Progressing: !finished && !unproven, Version: published}
				switch {
				case step.Phase == "broken-upgrade" && last:
					story.Advance(25 * time.Minute)
					stalledAt = report.Remaining
					want.Degraded, want.Available = true, !strings.Contains(path, "recreate")
				case step.Phase == "upgrade-recovers" && !last:
					story.Advance(time.Minute)
					recovered = recovered || report.Remaining < stalledAt && !strings.Contains(summary(report), "Degraded")
					want.Degraded = !recovered // until it makes progress, and no pod is short
				case churn:
					story.Advance(10 * time.Minute)
				default:
					story.Advance(80 * time.Second) // longer than the delay of Available
				}
				story.Expect(want)
				require.False(t, t.Failed(), "step %d, %s", i, step.Phase)
			}
		})
	}
	t.Logf("node and eviction events: %d; taken for rollouts by the counts alone: %d; by Operand: 0", len(events), len(mistakenByCounts))
	assert.NotEmpty(t, mistakenByCounts)
}

func TestRecordedScalingIsNoRollout(t *testing.T) {
	steps := readTrace(t, fixture.Corpus(t, "scaling/*.jsonl")[0])
	story := conditionstest.NewStory(t, conditions.Policy{Release: steps[0].Release, Sources: []string{"operand"}})
	progressed := map[string]bool{}
	for _, step := range steps {
		report, _ := step.report(t, nil)
		assert.True(t, step.observed(t) || report.HoldsVersion(), step.Phase)
		story.Report(report)
		story.Advance(10 * time.Second)
		progressed[step.Phase] = progressed[step.Phase] || conditionstest.StateOf(story.Status()).Progressing
	}
	assert.Equal(t, map[string]bool{"install": true, "scaled-up": false, "scaled-down": false, "annotated": false, "config-change": true}, progressed)
	story.Expect(conditionstest.State{Available: true, Version: steps[0].Release})
}

func TestNoToleranceLetsARecordedOldPodPass(t *testing.T) {
	for _, path := range fixture.Corpus(t, "rollouts/*.jsonl") {
		for i, step := range readTrace(t, path) {
			report, _ := step.report(t, ptr(intstr.FromString("100%")))
			assert.False(t, step.OldPodsAtLeast > 0 && len(report.Versions) > 0, "%s, step %d", path, i)
		}
	}
}
