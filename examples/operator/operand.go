package main

import (
	"context"
	"errors"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applyapps "k8s.io/client-go/applyconfigurations/apps/v1"
	applycore "k8s.io/client-go/applyconfigurations/core/v1"
	applymeta "k8s.io/client-go/applyconfigurations/meta/v1"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/reporter"
	"github.com/steadystate/steadystate/versioning"
)

// operandName names the Deployment, its source and its version entry.
const operandName = "web"

// operandController keeps the Deployment as this release wants it, and reports on its rollout.
type operandController struct {
	settings
	client      client.Client
	deployments appsclient.DeploymentInterface // its Apply returns the stored object
	status      *reporter.Reporter
}

func addOperandController(mgr ctrl.Manager, s settings, status *reporter.Reporter) error {
	deployments := appsclient.NewForConfigOrDie(mgr.GetConfig()).Deployments(s.namespace)
	return singleton(mgr, operandName, &appsv1.Deployment{}, &corev1.Pod{}).Complete(&operandController{s, mgr.GetClient(), deployments, status})
}

func (c *operandController) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	operand := versioning.Operand{Name: operandName, Version: c.release, Image: c.operandImage}
	applied, applyErr := c.apply(ctx)
	// The cache may still hold the old release's healthy Deployment. The result of the apply exposes that.
	report := c.look(ctx, operand.Applied(applied, applyErr))
	// Any source may carry this entry: all versions are published together, when none holds them.
	if c.operatorImage != "" {
		report.Versions = append(report.Versions, configv1.OperandVersion{Name: "operator-image", Version: c.operatorImage})
	}
	// Report only records the error. Returning it is what makes the controller try again.
	return ctrl.Result{}, errors.Join(applyErr, report.Err, c.status.Report(report))
}

// apply returns the Deployment as the server stored it.
func (c *operandController) apply(ctx context.Context) (*appsv1.Deployment, error) {
	requests := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("50Mi")}
	container := applycore.Container().WithName(operandName).WithImage(c.operandImage).
		WithResources(applycore.ResourceRequirements().WithRequests(requests)).
		WithTerminationMessagePolicy(corev1.TerminationMessageFallbackToLogsOnError)
	labels := map[string]string{"app": operandName}
	wanted := applyapps.Deployment(operandName, c.namespace).WithSpec(applyapps.DeploymentSpec().
		WithReplicas(2).
		WithSelector(applymeta.LabelSelector().WithMatchLabels(labels)).
		WithTemplate(applycore.PodTemplateSpec().WithLabels(labels).WithSpec(applycore.PodSpec().WithContainers(container))))
	return c.deployments.Apply(ctx, wanted, metav1.ApplyOptions{FieldManager: operatorName, Force: true})
}

// look reports on the Deployment as it is.
func (c *operandController) look(ctx context.Context, operand versioning.Operand) conditions.Report {
	var deployment appsv1.Deployment
	var pods corev1.PodList
	err := c.client.Get(ctx, client.ObjectKey{Namespace: c.namespace, Name: operandName}, &deployment)
	if apierrors.IsNotFound(err) {
		return operand.Deployment(nil)
	}
	if err := errors.Join(err, c.client.List(ctx, &pods, client.InNamespace(c.namespace))); err != nil {
		return operand.Failed(fmt.Errorf("reading the Deployment: %w", err))
	}
	return operand.Deployment(&deployment, pods.Items...)
}
