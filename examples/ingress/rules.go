// Package ingress shows the status rules of an operator whose routers come and go.
//
// Each IngressController has a router Deployment. Only the one named "default" is essential: a customer's turns no condition.
//
// example_test.go plays a cluster, and shows what becomes of the status.
package ingress

import (
	"fmt"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/versioning"
)

const (
	source        = "routers"
	defaultRouter = "default"
)

// router is what a reconcile has read for one IngressController.
type router struct {
	controller operatorv1.IngressController
	deployment *appsv1.Deployment // as applying it returned it
	applyErr   error              // or why that failed
}

// release is what this build of the operator installs.
type release struct{ version, image string }

func (r release) policy() conditions.Policy {
	return conditions.Policy{
		Release: r.version, Sources: []string{source}, AvailableEarly: true,
		RelatedObjects: []configv1.ObjectReference{{Resource: "namespaces", Name: "openshift-ingress"}},
	}
}

// report has a part for each router, so that one's rollout does not excuse another's outage.
func (r release) report(routers []router) conditions.Report {
	report := conditions.Report{Source: source, Conditions: []configv1.ClusterOperatorStatusCondition{evaluationConditions(routers)}}
	for _, router := range routers {
		if router.controller.DeletionTimestamp != nil { // one that is being deleted has left
			continue
		}
		report.Parts = append(report.Parts, r.part(router))
		if router.controller.Name == defaultRouter {
			report.Parts = append(report.Parts, scopeChange(&router.controller))
		}
	}
	if !slices.ContainsFunc(report.Parts, func(part conditions.Report) bool { return part.Source == defaultRouter }) {
		report.Parts = append(report.Parts, conditions.Report{Source: defaultRouter, Findings: []conditions.Finding{{
			Effect: conditions.Unavailable, Reason: "DefaultRouterAbsent", Message: "the default IngressController does not exist", NormalInRollout: true,
		}}})
	}
	return report
}

// part judges the Deployment, not the IngressController's own Available, which may be the last release's.
func (r release) part(router router) conditions.Report {
	controller := &router.controller
	operand := versioning.Operand{Name: "ingress-controller", Version: r.version, Image: r.image, NeedsPods: true}
	if controller.Name != defaultRouter { // Degraded would block the cluster's upgrade, which a customer's router must not
		operand = versioning.Operand{Name: controller.Name, Unversioned: true, Image: r.image, Role: conditions.Informational}
	}

	part := operand.Applied(router.deployment, router.applyErr).Deployment(router.deployment)
	part.Source = controller.Name
	part.RelatedObjects = []configv1.ObjectReference{
		{Group: operatorv1.GroupName, Resource: "ingresscontrollers", Namespace: controller.Namespace, Name: controller.Name},
		{Group: appsv1.GroupName, Resource: "deployments", Namespace: "openshift-ingress", Name: "router-" + controller.Name},
	}
	if c := condition(controller, operatorv1.LoadBalancerReadyIngressConditionType); c.Status == operatorv1.ConditionFalse && wantsLoadBalancer(controller) {
		part.Findings = append(part.Findings, conditions.Finding{
			Effect: conditions.Unavailable, Subject: "ingresscontroller/" + controller.Name, Reason: "LoadBalancerNotReady",
			Message: c.Message, Delay: 5 * time.Minute, // a cloud takes minutes to make one
		})
	}
	return part
}

// scopeChange tells the admin how to finish moving a load balancer between internal and external.
// It is Paused, so the whole command shows, and Optional, so no upgrade waits for the admin.
func scopeChange(controller *operatorv1.IngressController) conditions.Report {
	service := "service/router-" + controller.Name
	part := conditions.Report{Source: service, Role: conditions.Optional}
	wanted, actual := scope(controller.Spec.EndpointPublishingStrategy), scope(controller.Status.EndpointPublishingStrategy)
	if wanted == "" || actual == "" || wanted == actual {
		return part
	}
	message := fmt.Sprintf("the load balancer is %s and should be %s, which needs a new one. That interrupts traffic, and its address "+
		"will probably change. When you are ready, run: oc -n openshift-ingress delete %s", actual, wanted, service)
	part.Findings = []conditions.Finding{
		{Effect: conditions.Progressing, Reason: "ScopeChanged", Message: message},
		{Effect: conditions.Paused, Reason: "ScopeChanged", Message: message},
	}
	return part
}

func scope(strategy *operatorv1.EndpointPublishingStrategy) operatorv1.LoadBalancerScope {
	if strategy == nil || strategy.LoadBalancer == nil {
		return ""
	}
	return strategy.LoadBalancer.Scope
}

func wantsLoadBalancer(controller *operatorv1.IngressController) bool {
	return condition(controller, operatorv1.LoadBalancerManagedIngressConditionType).Status == operatorv1.ConditionTrue
}

// evaluationConditions says which routers use something that a later release may drop.
func evaluationConditions(routers []router) configv1.ClusterOperatorStatusCondition {
	const typ = configv1.EvaluationConditionsDetected
	var names []string
	for _, router := range routers {
		if condition(&router.controller, string(typ)).Status == operatorv1.ConditionTrue {
			names = append(names, router.controller.Name)
		}
	}
	if len(names) == 0 {
		return configv1.ClusterOperatorStatusCondition{Type: typ, Status: configv1.ConditionFalse, Reason: conditions.ReasonAsExpected}
	}
	slices.Sort(names)
	return configv1.ClusterOperatorStatusCondition{
		Type: typ, Status: configv1.ConditionTrue, Reason: "RoutersHaveEvaluationConditions", Message: "See the IngressControllers " + strings.Join(names, ", "),
	}
}

// condition returns an empty one if the controller has none of that type.
func condition(controller *operatorv1.IngressController, typ string) operatorv1.OperatorCondition {
	for _, c := range controller.Status.Conditions {
		if c.Type == typ {
			return c
		}
	}
	return operatorv1.OperatorCondition{}
}
