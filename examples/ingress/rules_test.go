package ingress

import (
	"slices"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions/conditionstest"
)

type state = conditionstest.State

func edited(r router, edit func(*router)) router {
	edit(&r)
	return r
}

func starting(r *router) {
	r.deployment.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Status: "True", Reason: "ReplicaSetUpdated"}}
}

func rollingOut(r *router) { r.deployment.Status.UpdatedReplicas = 1 }

func has(conditions ...operatorv1.OperatorCondition) func(*router) {
	return func(r *router) { r.controller.Status.Conditions = conditions }
}

func TestScenarios(t *testing.T) {
	type step struct {
		release release
		routers []router
		lasts   time.Duration
		want    state
	}
	var (
		up, down         = running("default", first, 2), running("default", first, 0)
		shopUp, shopDown = running("shop", first, 2), running("shop", first, 0)

		healthy     = state{Available: true, Version: first.version}
		progressing = state{Available: true, Progressing: true, Version: first.version}
		upgraded    = state{Available: true, Version: second.version}
		outage      = state{Degraded: true, Version: first.version}
		installed   = step{first, []router{up}, time.Hour, healthy}

		managed  = operatorv1.OperatorCondition{Type: "LoadBalancerManaged", Status: "True"}
		notReady = operatorv1.OperatorCondition{Type: "LoadBalancerReady", Status: "False", Message: "it is pending"}
		one      = int32(1)
		onePod   = func(r *router) {
			r.deployment = conditionstest.Down(r.deployment)
			r.deployment.Spec.Replicas, r.deployment.Status.Replicas, r.deployment.Status.UpdatedReplicas = &one, 1, 1
		}
		deleted = func(r *router) { r.controller.DeletionTimestamp = &metav1.Time{} }
	)
	tests := []struct {
		name  string
		steps []step
		// related are the IngressControllers among the related objects at the end.
		related []string
	}{
		{"an install is Available with the default router's first pod", []step{
			{first, nil, 5 * time.Minute, state{Progressing: true}},
			{first, []router{edited(running("default", first, 0), starting)}, 5 * time.Minute, state{Progressing: true}},
			{first, []router{edited(running("default", first, 1), starting)}, time.Minute, state{Available: true, Progressing: true}},
			installed,
		}, []string{"default"}},
		{"another router does not stand in for the default one", []step{
			{first, []router{shopUp}, 5 * time.Minute, state{Progressing: true}},
		}, []string{"shop"}},
		{"a new router brings its related objects", []step{installed,
			{first, []router{up, edited(running("shop", first, 0), func(r *router) { r.deployment.Status.ObservedGeneration = 0 })}, 5 * time.Minute, healthy},
			{first, []router{up, shopUp}, 0, healthy},
		}, []string{"default", "shop"}},
		{"the default router's outage is the operator's", []step{installed,
			{first, []router{down, shopUp}, 59 * time.Second, healthy},
			{first, []router{down, shopUp}, 61 * time.Second, outage},
		}, []string{"default", "shop"}},
		{"so is its deletion, and a must-gather still looks for it", []step{installed, {first, nil, 2 * time.Minute, outage}}, []string{"default"}},
		{"another's outage turns nothing, and blocks no upgrade", []step{installed,
			{first, []router{up, shopDown}, 24 * time.Hour, healthy},
			{second, []router{running("default", second, 2), shopDown}, 24 * time.Hour, upgraded},
			{second, []router{running("default", second, 2), edited(shopDown, deleted)}, 0, upgraded},
		}, []string{"default"}},
		{"one's rollout does not excuse another's outage", []step{installed,
			{first, []router{edited(running("default", first, 0), func(r *router) { r.deployment.Status.Conditions = nil }), edited(running("shop", first, 2), rollingOut)},
				2 * time.Minute, outage},
		}, []string{"default", "shop"}},
		{"a router with one pod has the time to move it", []step{installed,
			{first, []router{edited(down, onePod)}, 4 * time.Minute, healthy},
			{first, []router{edited(down, onePod)}, time.Minute, outage},
		}, []string{"default"}},
		{"a load balancer gets five minutes", []step{installed,
			{first, []router{edited(up, has(managed, notReady))}, 4 * time.Minute, healthy},
			{first, []router{edited(up, has(managed, notReady))}, time.Minute, outage},
		}, []string{"default"}},
		{"one that is not wanted is not missed", []step{installed, {first, []router{edited(up, has(notReady))}, time.Hour, healthy}}, []string{"default"}},
		{"an upgrade waits for the default router alone", []step{installed,
			{second, []router{edited(up, has(operatorv1.OperatorCondition{Type: "Available", Status: "True"})), shopUp}, time.Minute, progressing},
			{second, []router{edited(running("default", second, 2), rollingOut), shopUp}, time.Minute, progressing},
			{second, []router{running("default", second, 2), shopUp}, time.Hour, upgraded},
		}, []string{"default", "shop"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			story := conditionstest.NewStory(t, first.policy())
			for _, step := range tt.steps {
				story.Upgrade(step.release.version) // a restart before every step loses nothing
				story.Report(step.release.report(step.routers))
				story.Advance(step.lasts)
				story.Expect(step.want)
			}
			var related []string
			for _, object := range story.Status().RelatedObjects {
				if object.Resource == "ingresscontrollers" {
					related = append(related, object.Name)
				}
			}
			assert.Equal(t, tt.related, related)
			assert.False(t, slices.ContainsFunc(story.Status().Versions, func(v configv1.OperandVersion) bool { return v.Name == "shop" }))
		})
	}
}

func TestACustomersOutageIsNamed(t *testing.T) {
	story := conditionstest.NewStory(t, first.policy())
	story.Report(first.report([]router{running("default", first, 2), running("shop", first, 0)}))
	story.Advance(time.Hour)
	assert.Contains(t, story.Condition(configv1.OperatorDegraded).Message, "deployment/router-shop: no pod is available")
}

func TestProgressingGivesTheWholeCommand(t *testing.T) {
	const command = "run: oc -n openshift-ingress delete service/router-default"
	story := conditionstest.NewStory(t, first.policy())
	for _, r := range []release{first, second} { // the upgrade does not wait for the admin
		story.Upgrade(r.version)
		story.Report(r.report([]router{edited(madeInternal(running("default", r, 2)), rollingOut)}))
		assert.Contains(t, story.Condition(configv1.OperatorProgressing).Message, command, "beside a rollout")

		story.Report(r.report([]router{madeInternal(running("default", r, 2))}))
		story.Advance(24 * time.Hour)
		story.Expect(state{Available: true, Progressing: true, Version: r.version})
		assert.Contains(t, story.Condition(configv1.OperatorProgressing).Message, command)
	}
}

func TestEvaluationConditionsFollowTheRouters(t *testing.T) {
	const typ = configv1.EvaluationConditionsDetected
	story := conditionstest.NewStory(t, first.policy())
	up := running("default", first, 2)
	story.Report(first.report([]router{up, edited(running("shop", first, 2), has(operatorv1.OperatorCondition{Type: string(typ), Status: "True"}))}))
	assert.Equal(t, configv1.ConditionTrue, story.Condition(typ).Status)
	assert.Contains(t, story.Condition(typ).Message, "shop")

	story.Report(first.report([]router{up}))
	assert.Equal(t, configv1.ConditionFalse, story.Condition(typ).Status)
}
