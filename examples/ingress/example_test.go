package ingress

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

func Example() {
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
	// Output:
	// The default router has its first pod
	//   {Available:true Progressing:true Degraded:false NotUpgradeable:false Version:}
	//   Progressing: Installing 4.20.0: deployment/router-default: 2 of 2 pods updated, 1 available
	//   3 related objects
	// It has both
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.20.0}
	//   3 related objects
	// A customer adds a router, which does not start
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.20.0}
	//   5 related objects
	// An upgrade does not wait for that one
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.21.0}
	//   5 related objects
	// The customer deletes it
	//   {Available:true Progressing:false Degraded:false NotUpgradeable:false Version:4.21.0}
	//   3 related objects
	// The admin makes the default router internal
	//   {Available:true Progressing:true Degraded:false NotUpgradeable:false Version:4.21.0}
	//   Progressing: Applying a change at 4.21.0: service/router-default: the load balancer is External and should be Internal, which needs a new one. That interrupts traffic, and its address will probably change. When you are ready, run: oc -n openshift-ingress delete service/router-default
	//   3 related objects
	// The default router loses its pods
	//   {Available:false Progressing:false Degraded:true NotUpgradeable:false Version:4.21.0}
	//   Degraded: deployment/router-default: no pod is available
	//   3 related objects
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
