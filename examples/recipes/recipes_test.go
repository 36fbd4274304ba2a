// Package recipes has the code of docs/recipes.md in its recipe_ files, beside the tests that run it.
package recipes

import (
	"errors"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	fx "github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

type state = conditionstest.State

func daemonSet(image string, nodes, available int32) *appsv1.DaemonSet {
	d := fx.DaemonSet("d", image, nodes)
	d.Status.NumberAvailable = available
	return d
}

func TestScenarios(t *testing.T) {
	// In each step the operator starts as that release, reports, and lets time pass.
	type step struct {
		release string
		report  conditions.Report
		lasts   time.Duration
		want    state
	}
	var (
		healthy   = state{Available: true, Version: "1"}
		degraded  = state{Available: true, Degraded: true, Version: "1"}
		outage    = state{Degraded: true, Version: "1"}
		upgrading = state{Available: true, Progressing: true, Version: "1"}
		failing   = state{Available: true, Progressing: true, Degraded: true, Version: "1"}
		upgraded  = state{Available: true, Version: "2"}
		refused   = errors.New("the webhook refused it")
	)
	pruner := func(ends ...batchv1.JobConditionType) conditions.Report {
		var jobs []batchv1.Job
		for i, end := range ends {
			job := fx.Job("pruner-1", "pruner:1", end, fx.FailedAt.AddDate(0, 0, i))
			job.OwnerReferences = []metav1.OwnerReference{{Kind: "CronJob", Name: "pruner"}}
			jobs = append(jobs, *job)
		}
		return reportPruner("pruner:1", fx.CronJob("pruner", "pruner:1"), jobs)
	}
	gateway := func(name string, replicas, updated, available int32) appsv1.Deployment {
		d := fx.Deployment(name, "gateway:1", replicas)
		d.Status.UpdatedReplicas, d.Status.AvailableReplicas = updated, available
		return *d
	}
	gateways := func(deployments ...appsv1.Deployment) conditions.Report {
		return reportGateways("gateway:1", deployments)
	}
	child := func(release, childVersion string, generation int64, list ...operatorv1.OperatorCondition) conditions.Report {
		return reportChild("child", release, generation, operatorv1.OperatorStatus{Version: childVersion, ObservedGeneration: 1, Conditions: list})
	}
	is := func(typ string, status operatorv1.ConditionStatus) operatorv1.OperatorCondition {
		return operatorv1.OperatorCondition{Type: typ, Status: status, Reason: "Because"}
	}
	router := func(pods int32, hasMinimum corev1.ConditionStatus) conditions.Report {
		d := fx.Deployment("router", "router:1", 4)
		d.Status.AvailableReplicas = pods
		d.Status.Conditions = append(d.Status.Conditions, appsv1.DeploymentCondition{Type: appsv1.DeploymentAvailable, Status: hasMinimum})
		return reportRouter("router:1", d)
	}
	available := is("Available", "True")

	tests := []struct {
		name  string
		steps []step
	}{
		{"a supporting workload's outage is only Degraded, and it holds the version", []step{
			{"1", reportAgent("1", "agent:1", daemonSet("agent:1", 3, 3), nil), 0, healthy},
			{"2", reportAgent("2", "agent:2", daemonSet("agent:1", 3, 3), nil), time.Minute, upgrading},
			{"2", reportAgent("2", "agent:2", daemonSet("agent:2", 3, 3), nil), 0, upgraded},
			{"2", reportAgent("2", "agent:2", daemonSet("agent:2", 3, 0), nil), time.Hour, state{Available: true, Degraded: true, Version: "2"}},
		}},
		{"so does its error", []step{
			{"1", reportAgent("1", "agent:1", daemonSet("agent:1", 3, 3), nil), 0, healthy},
			{"2", reportAgent("2", "agent:2", daemonSet("agent:1", 3, 3), refused), 2 * time.Minute, failing},
		}},
		{"optional work is Progressing, holds no version and never stalls", []step{
			{"1", reportCredentials(nil), 0, healthy},
			{"2", reportCredentials([]string{"storage"}), 24 * time.Hour, state{Available: true, Progressing: true, Version: "2"}},
			{"2", reportCredentials(nil), 0, upgraded},
		}},
		{"a tenth of the pods may be missing, and no node is an outage", []step{
			{"1", reportResolver("1", "r:1", daemonSet("r:1", 50, 45), nil), 24 * time.Hour, healthy},
			{"1", reportResolver("1", "r:1", daemonSet("r:1", 50, 44), nil), 4 * time.Minute, healthy},
			{"1", reportResolver("1", "r:1", daemonSet("r:1", 50, 44), nil), time.Minute, degraded},
			{"1", reportResolver("1", "r:1", daemonSet("r:1", 0, 0), nil), time.Minute, outage},
		}},
		{"a missing pod gets an hour", []step{
			{"1", router(4, "True"), 0, healthy},
			{"1", router(3, "True"), 59 * time.Minute, healthy},
			{"1", router(3, "True"), time.Minute, degraded},
		}},
		{"below the Deployment's minimum it gets a minute", []step{
			{"1", router(4, "True"), 0, healthy},
			{"1", router(2, "False"), 59 * time.Second, healthy},
			{"1", router(2, "False"), time.Second, degraded},
		}},
		{"waiting for the admin is no stall, but holds an upgrade for only an hour before it is Degraded", []step{
			{"1", reportMigration(0), 0, healthy},
			{"1", reportAdminsTurn("oc delete pod web"), 24 * time.Hour, upgrading},
			{"2", reportAdminsTurn("oc delete pod web"), 59 * time.Minute, upgrading},
			{"2", reportAdminsTurn("oc delete pod web"), time.Minute, failing},
		}},
		{"a tolerated pod holds no upgrade", []step{
			{"1", reportResolver("1", "r:1", daemonSet("r:1", 50, 50), nil), 0, healthy},
			{"2", reportResolver("2", "r:2", daemonSet("r:2", 50, 49), []corev1.Pod{fx.Pod("d", "r:2", "ContainerCreating")}), 0, upgraded},
		}},
		{"a CronJob is as good as its last finished run", []step{
			{"1", pruner(), time.Hour, healthy},
			{"1", pruner(batchv1.JobComplete, batchv1.JobFailed, ""), 2 * time.Minute, degraded},
			{"1", pruner(batchv1.JobFailed, batchv1.JobComplete), time.Minute, healthy},
		}},
		{"each gateway has its own delay, and takes its fault along", []step{
			{"1", gateways(gateway("a", 2, 2, 2)), 0, healthy},
			{"1", gateways(gateway("a", 2, 2, 2), gateway("single", 1, 1, 0)), 4 * time.Minute, healthy},
			{"1", gateways(gateway("a", 2, 2, 0), gateway("b", 2, 1, 2)), 2 * time.Minute, state{Progressing: true, Degraded: true, Version: "1"}},
			{"1", gateways(gateway("b", 2, 2, 2)), 0, healthy},
		}},
		{"work that keeps shrinking is not hung", []step{
			{"1", reportMigration(0), 0, healthy},
			{"2", reportMigration(900), 19 * time.Minute, upgrading},
			{"2", reportMigration(500), 19 * time.Minute, upgrading},
			{"2", reportMigration(600), time.Minute, failing},
			{"2", reportMigration(0), time.Minute, upgraded},
		}},
		{"a child's good news from the old release or generation proves nothing", []step{
			{"1", child("1", "1", 1, available), 0, healthy},
			{"2", child("2", "1", 1, available), time.Minute, upgrading},
			{"2", child("2", "2", 2, available), time.Minute, upgrading},
			{"2", child("2", "2", 1, is("Available", "Unknown")), time.Minute, upgrading},
			{"2", child("2", "2", 1, available), 0, upgraded},
		}},
		{"its bad news counts whatever its age", []step{
			{"1", child("1", "1", 1, available), 0, healthy},
			{"2", child("2", "1", 1, available, is("Degraded", "True")), 2 * time.Minute, failing},
			{"2", child("2", "1", 1, is("Available", "False"), is("Upgradeable", "False")), time.Minute,
				state{Progressing: true, Degraded: true, NotUpgradeable: true, Version: "1"}},
		}},
		{"a child that is being installed is not Degraded", []step{
			{"1", child("1", "", 1), time.Minute, state{Progressing: true}},
			{"1", child("1", "", 1, is("Available", "False"), is("Progressing", "True")), 15 * time.Minute, state{Progressing: true}},
		}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{tt.steps[0].report.Source}})
			for _, step := range tt.steps {
				story.Upgrade(step.release)
				story.Report(step.report)
				story.Advance(step.lasts)
				story.Expect(step.want)
			}
		})
	}
}

func TestAvailableWithTheFirstPod(t *testing.T) {
	web := versioning.Operand{Name: "web", Version: "1", Generation: 1}
	story := conditionstest.NewStory(t, earlyPolicy("1"))
	for available, want := range []state{{Progressing: true}, {Available: true, Progressing: true}, {Available: true, Version: "1"}} {
		story.Report(web.DaemonSet(daemonSet("web:1", 2, int32(available))))
		story.Advance(5 * time.Minute)
		story.Expect(want)
	}
	conditionstest.KeepsContract(t, story.History())
}

func TestRolloutsInOrder(t *testing.T) {
	old, down := fx.Deployment("controller", "net:1", 2), fx.Deployment("controller", "net:1", 2)
	down.Status.AvailableReplicas = 0
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"nodes", "controller"}})
	report := func(image string, oldNodes int32, controller *appsv1.Deployment) bool {
		nodes := fx.DaemonSet("nodes", image, 250)
		nodes.Status.UpdatedNumberScheduled -= oldNodes
		reports, turn := reportInOrder(image, nodes, controller)
		story.Report(reports...)
		story.Advance(time.Minute)
		return turn
	}
	report("net:1", 0, old)
	story.Upgrade("2")
	for oldNodes := int32(250); oldNodes >= 0; oldNodes -= 2 {
		controller := old
		if oldNodes == 100 {
			controller = down
		}
		assert.Equal(t, oldNodes == 0, report("net:2", oldNodes, controller))
		story.Expect(state{Available: controller == old, Progressing: true, Version: "1"})
	}
	report("net:2", 0, fx.Deployment("controller", "net:2", 2))
	story.Expect(state{Available: true, Version: "2"})

	assert.True(t, report("net:2", 1, nil), "one that is gone does not wait")
	story.Expect(state{Progressing: true, Version: "2"})
}

func TestAReasonKeepsItsOldSpelling(t *testing.T) {
	web := versioning.Operand{Name: "web", Version: "1", Generation: 1}
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"web"}})
	for _, pods := range []int32{2, 0} {
		story.Report(withOldReasons(web.DaemonSet(daemonSet("web:1", 2, pods))))
		story.Advance(2 * time.Minute)
	}
	assert.Equal(t, "APIServerDeployment_NoPod", story.Condition(configv1.OperatorAvailable).Reason)
	assert.Equal(t, "APIServerDeployment_NoPod", story.Condition(configv1.OperatorDegraded).Reason)
}

func TestAProbeThatStopsIsDegraded(t *testing.T) {
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"probe"}})
	story.Report(reportProbe(story.Now(), nil))
	story.Advance(7*time.Minute - time.Second)
	story.Expect(state{Available: true, Version: "1"})
	story.Advance(time.Second)
	story.Expect(state{Available: true, Degraded: true, Version: "1"})
}

func TestAnInstallThatGivesUpIsNotAvailableEarly(t *testing.T) {
	story := conditionstest.NewStory(t, earlyPolicy("1"))
	story.Report(conditions.Report{Source: "web", Findings: []conditions.Finding{{Effect: conditions.Terminal}}})
	story.Expect(state{Progressing: true, Degraded: true})
}

func TestTheLastRelatedObjectNeedsAnEmptyList(t *testing.T) {
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"routers"}})
	story.Report(withRelated(conditions.Report{Source: "routers"}, []operatorv1.IngressController{{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}}))
	story.Report(conditions.Report{Source: "routers"})
	assert.Len(t, story.Status().RelatedObjects, 1)
	story.Report(conditions.Report{Source: "routers", RelatedObjects: []configv1.ObjectReference{}})
	assert.Empty(t, story.Status().RelatedObjects)
}

func TestRelatedObjectsComeAndGo(t *testing.T) {
	namespace := configv1.ObjectReference{Resource: "namespaces", Name: "ingress"}
	shop := configv1.ObjectReference{Group: "operator.openshift.io", Resource: "ingresscontrollers", Namespace: "ingress", Name: "shop"}
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"routers"}, RelatedObjects: []configv1.ObjectReference{namespace}})
	routers := conditions.Report{Source: "routers"}

	story.Report(withRelated(routers, []operatorv1.IngressController{{ObjectMeta: metav1.ObjectMeta{Namespace: "ingress", Name: "shop"}}}))
	story.Restart()
	assert.ElementsMatch(t, []configv1.ObjectReference{namespace, shop}, story.Status().RelatedObjects)
	story.Report(withRelated(routers, nil))
	assert.Equal(t, []configv1.ObjectReference{namespace}, story.Status().RelatedObjects)
}

func TestExtensionAndFurtherCondition(t *testing.T) {
	story := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"pools"}})
	story.Report(reportPools(map[string]string{"worker": "updating"}, true))
	assert.JSONEq(t, `{"worker": "updating"}`, string(story.Status().Extension.Raw))
	assert.Equal(t, configv1.ConditionTrue, story.Condition(configv1.EvaluationConditionsDetected).Status)

	story.Advance(time.Hour)
	story.Report(reportPools(nil, false))
	assert.Empty(t, story.Status().Extension.Raw)
	detected := story.Condition(configv1.EvaluationConditionsDetected)
	assert.Equal(t, configv1.ConditionFalse, detected.Status)
	assert.WithinDuration(t, story.Now(), detected.LastTransitionTime.Time, 0)
}

func TestConditionsOnAnOwnResource(t *testing.T) {
	others := operatorv1.OperatorCondition{Type: "Forwarding", Status: operatorv1.ConditionUnknown}
	dns := &operatorv1.DNS{Status: operatorv1.DNSStatus{Conditions: []operatorv1.OperatorCondition{others}}}
	web := versioning.Operand{Name: "web", Version: "1", Generation: 1}
	set := func(now time.Time, pods int32) (next time.Time, available operatorv1.ConditionStatus) {
		next, err := setDNSConditions(dns, conditions.Policy{Release: "1"}, now, []conditions.Report{web.DaemonSet(daemonSet("web:1", 2, pods))})
		require.NoError(t, err)
		require.Equal(t, others, dns.Status.Conditions[0])
		require.Equal(t, "Available", dns.Status.Conditions[1].Type)
		return next, dns.Status.Conditions[1].Status
	}
	set(fx.FailedAt, 2)
	next, available := set(fx.FailedAt, 0)
	assert.Equal(t, operatorv1.ConditionTrue, available, "an outage waits for its delay")
	assert.WithinDuration(t, fx.FailedAt.Add(time.Minute), next, 0)
	_, available = set(next, 0)
	assert.Equal(t, operatorv1.ConditionFalse, available)
}
