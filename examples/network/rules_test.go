package main

import (
	"errors"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	networkv1 "github.com/openshift/api/networkoperator/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/contract"
)

type state = conditionstest.State

var (
	healthy     = state{Available: true, Version: first.version}
	progressing = state{Available: true, Progressing: true, Version: first.version}
	degraded    = state{Available: true, Degraded: true, Version: first.version}
	outage      = state{Degraded: true, Version: first.version}
	upgraded    = state{Available: true, Version: second.version}
)

func installed(t *testing.T) *conditionstest.Story {
	story := conditionstest.NewStory(t, first.policy())
	story.Report(first.reports(running(first))...)
	story.Advance(time.Hour)
	story.Expect(healthy)
	return story
}

func brokenDashboard(c *cluster) { c.dashboardErr = errors.New("its ConfigMap is refused") }

func nonCriticalDown(c *cluster) {
	for _, roles := range []map[string]conditions.Role{daemonSets, deployments} {
		for name, role := range roles {
			if role == conditions.Informational {
				noPods(name)(c)
			}
		}
	}
}

// controlPlanePods leaves that many of three pods. The Deployment's own minimum is two.
func controlPlanePods(available int32) change {
	return func(c *cluster) {
		status := &c.deployments[controlPlane].Status
		status.AvailableReplicas = available
		if available < 2 {
			status.Conditions = append(status.Conditions, appsv1.DeploymentCondition{Type: appsv1.DeploymentAvailable, Status: "False"})
		}
	}
}

func TestTheControlPlaneWaitsFourHoursForItsTurn(t *testing.T) {
	story := installed(t)
	story.Upgrade(second.version)
	start := story.Now()
	for i, c := range agentsRollOut(nodes, 1) {
		if i == nodes/2 {
			story.Restart()
		}
		require.NotEmpty(t, second.waitsFor(c, controlPlane))
		story.Report(second.reports(c)...)
		story.Advance(timePerNode)
		story.Expect(progressing)
	}
	assert.Equal(t, 4*time.Hour, story.Now().Sub(start))

	require.Empty(t, second.waitsFor(upgrading(0), controlPlane))
	story.Report(second.reports(upgrading(0))...)
	story.Advance(19 * time.Minute) // the wait has used up none of its own time
	story.Expect(progressing)
	story.Report(second.reports(running(second))...)
	story.Expect(upgraded)
	conditionstest.KeepsContract(t, story.History(), contract.RuleProgressingTooLong)
}

func TestScenarios(t *testing.T) {
	type step struct {
		release release
		cluster cluster
		lasts   time.Duration
		want    state
	}
	var (
		stalled         = state{Available: true, Progressing: true, Degraded: true, Version: first.version}
		outageInUpgrade = state{Progressing: true, Degraded: true, Version: first.version}
		noAddress       = func(c *cluster) { c.egressRouters = []networkv1.EgressRouter{{}} }
		applyFails      = func(c *cluster) { c.applyErrs = map[string]error{controlPlane: errors.New("it timed out")} }
	)
	tests := []struct {
		name  string
		steps []step
		// reason and says are Degraded's reason, and a part of its message, at the end.
		reason, says string
	}{
		{"an outage of the control plane shows while it waits its turn", []step{
			{second, upgrading(100), 10 * time.Minute, progressing},
			{second, upgrading(95, noPods(controlPlane)), 59 * time.Second, progressing},
			{second, upgrading(95, noPods(controlPlane)), 61 * time.Second, outageInUpgrade},
		}, "NoPodsAvailable", "deployment/control-plane: no pod is available"},
		{"so does its deletion, once the upgrade has had time to create it again", []step{
			{second, upgrading(100), 10 * time.Minute, progressing},
			{second, upgrading(95, func(c *cluster) { delete(c.deployments, controlPlane) }), 21 * time.Minute, outageInUpgrade},
		}, "WorkloadAbsent", "control-plane: its Deployment does not exist"},
		{"if the nodes stop, the stall is theirs", []step{
			{second, upgrading(100), 19 * time.Minute, progressing},
			{second, upgrading(100), time.Minute, stalled},
		}, "ProgressStalled", "daemonset/node-agent"},
		{"a control plane that misses its turn stalls", []step{
			{second, upgrading(1), 10 * time.Minute, progressing},
			{second, upgrading(0), 19 * time.Minute, progressing},
			{second, upgrading(0), time.Minute, stalled},
		}, "ProgressStalled", "deployment/control-plane"},
		{"non-critical workloads without pods are named, and block no upgrade", []step{
			{first, running(first, nonCriticalDown), 24 * time.Hour, healthy},
			{second, running(second, nonCriticalDown), 24 * time.Hour, upgraded},
		}, "AsExpected", "deployment/admission"},
		{"a supporting one is Degraded", []step{{first, running(first, noPods("ipsec")), 2 * time.Minute, degraded}}, "NoPodsAvailable", "daemonset/ipsec"},
		{"a reason that CI excuses keeps its spelling", []step{
			{first, running(first, brokenDashboard), time.Hour, degraded},
		}, "Dashboard_SyncError", "its ConfigMap is refused"},
		{"an outage takes the reason from a cosmetic fault", []step{
			{first, running(first, brokenDashboard), time.Hour, degraded},
			{first, running(first, brokenDashboard, noPods(nodeAgent)), 2 * time.Minute, outage},
		}, "NoPodsAvailable", "its ConfigMap is refused"},
		{"a failed apply beside a healthy workload is only Degraded", []step{
			{first, running(first, applyFails), time.Hour, degraded},
		}, "ApplyFailed", "it timed out"},
		{"it does not hide an outage", []step{
			{first, running(first, applyFails, noPods(controlPlane)), 2 * time.Minute, outage},
		}, "NoPodsAvailable", "it timed out"},
		{"an upgrade waits for the apply of a workload that the network works without", []step{
			{second, running(second, cannotApplyMetrics), 2 * time.Minute, conditionstest.State{Available: true, Progressing: true, Degraded: true, Version: first.version}},
		}, "ApplyFailed", "a webhook refuses the DaemonSet"},
		{"a controller without objects holds the release only for two minutes", []step{
			{second, running(second), time.Minute, progressing},
			{second, running(second), time.Hour, upgraded},
		}, "AsExpected", ""},
		{"a restart does not clear its fault before it has looked", []step{
			{first, running(first, noAddress), 2 * time.Minute, degraded},
			{first, running(first), time.Minute, degraded},
		}, "NoAddress", "spec.addresses"},
		{"one missing pod gets 30 minutes", []step{
			{first, running(first, controlPlanePods(2)), 29 * time.Minute, healthy},
			{first, running(first, controlPlanePods(2)), time.Minute, degraded},
		}, "PodsUnavailable", "only 2 of 3"},
		{"fewer than the Deployment's own minimum get 5", []step{
			{first, running(first, controlPlanePods(1)), 4 * time.Minute, healthy},
			{first, running(first, controlPlanePods(1)), time.Minute, degraded},
		}, "BelowMinimum", "deployment/control-plane"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			story := installed(t)
			for _, step := range tt.steps {
				story.Upgrade(step.release.version) // a restart before every step loses nothing
				story.Report(step.release.reports(step.cluster)...)
				story.Advance(step.lasts)
				story.Expect(step.want)
			}
			assert.Equal(t, tt.reason, story.Condition(configv1.OperatorDegraded).Reason)
			assert.Contains(t, story.Condition(configv1.OperatorDegraded).Message, tt.says)
		})
	}
}

func TestProgressingGivesTheWholeCommand(t *testing.T) {
	story := installed(t)
	commands := func() int {
		return strings.Count(story.Condition(configv1.OperatorProgressing).Message, migrateCommand(8900))
	}
	story.Report(first.reports(running(first, newMTU))...)
	story.Advance(24 * time.Hour)
	story.Expect(progressing)
	assert.Equal(t, 1, commands(), "after a day, without a stall")

	rollouts := func(c *cluster) {
		for _, d := range c.daemonSets {
			d.Status.UpdatedNumberScheduled = 10
		}
	}
	story.Report(first.reports(running(first, newMTU, rollouts))...)
	assert.Equal(t, 1, commands(), "beside other changes")
}
