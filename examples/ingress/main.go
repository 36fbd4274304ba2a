// Command ingress shows the status rules of an operator whose routers come and go.
//
// Each IngressController has a router Deployment. Only the one named "default" is essential: a
// customer's turns no condition.
//
// The rules are in rules.go. This file plays a cluster, so the command needs none:
//
//	go run ./examples/ingress
package main

import (
	"fmt"
	"log"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions/conditionstest"
)

var (
	first  = release{version: "4.20.0", image: "registry.example.com/router:4.20"}
	second = release{version: "4.21.0", image: "registry.example.com/router:4.21"}
)

// running returns a router of that release, with that many of its two pods available.
func running(name string, r release, available int32) router {
	deployment := conditionstest.Workload[appsv1.Deployment]("router-"+name, r.image)
	*deployment.Spec.Replicas = 2
	deployment = conditionstest.Healthy(deployment)
	deployment.Status.AvailableReplicas = available
	controller := operatorv1.IngressController{ObjectMeta: metav1.ObjectMeta{Namespace: "openshift-ingress-operator", Name: name}}
	return router{controller: controller, deployment: deployment}
}

// madeInternal is a router whose admin has asked for an internal load balancer.
func madeInternal(r router) router {
	strategy := func(scope operatorv1.LoadBalancerScope) *operatorv1.EndpointPublishingStrategy {
		return &operatorv1.EndpointPublishingStrategy{LoadBalancer: &operatorv1.LoadBalancerStrategy{Scope: scope}}
	}
	r.controller.Spec.EndpointPublishingStrategy = strategy(operatorv1.InternalLoadBalancer)
	r.controller.Status.EndpointPublishingStrategy = strategy(operatorv1.ExternalLoadBalancer)
	return r
}

func main() {
	steps := []struct {
		name    string
		release release
		routers []router
	}{
		{"The default router has its first pod", first, []router{running("default", first, 1)}},
		{"It has both", first, []router{running("default", first, 2)}},
		{"A customer adds a router, which does not start", first, []router{running("default", first, 2), running("shop", first, 0)}},
		{"An upgrade does not wait for that one", second, []router{running("default", second, 2), running("shop", second, 0)}},
		{"The customer deletes it", second, []router{running("default", second, 2)}},
		{"The admin makes the default router internal", second, []router{madeInternal(running("default", second, 2))}},
		{"The default router loses its pods", second, []router{running("default", second, 0)}},
	}
	var status configv1.ClusterOperatorStatus
	now := time.Now()
	for _, step := range steps {
		// Each step lasts five minutes. A real operator hands its reports to a reporter instead.
		for range 5 {
			result, err := step.release.policy().Evaluate(status, now, step.release.report(step.routers))
			if err != nil {
				log.Fatal(err)
			}
			status, now = result.Status, now.Add(time.Minute)
		}
		show(step.name, status)
		fmt.Printf("  %d related objects\n", len(status.RelatedObjects))
	}
}

// show prints the gist of the status, and why it is Degraded or Progressing.
func show(step string, status configv1.ClusterOperatorStatus) {
	fmt.Printf("%s\n  %+v\n", step, conditionstest.StateOf(status))
	for _, c := range status.Conditions[1:3] {
		if c.Status == configv1.ConditionTrue {
			fmt.Printf("  %s: %s\n", c.Type, c.Message)
		}
	}
}
