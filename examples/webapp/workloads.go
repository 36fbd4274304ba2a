package webapp

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/versioning"
)

// images has the application's image for each version that spec.version may ask for.
var images = versioning.Mapping{"1.0": "example.com/shop:1.0", "1.1": "example.com/shop:1.1"}

const databaseImage = "example.com/database:16"

func child(app *WebApp, suffix string) client.ObjectKey {
	return client.ObjectKey{Namespace: app.Namespace, Name: app.Name + "-" + suffix}
}

// setTemplate sets what the operator owns of a pod template, and leaves the server's defaults. It returns the pods' selector.
func setTemplate(template *corev1.PodTemplateSpec, name, image string, app *WebApp) *metav1.LabelSelector {
	template.Labels = map[string]string{"app": name}
	if len(template.Spec.Containers) == 0 {
		template.Spec.Containers = []corev1.Container{{Name: "main"}}
	}
	secret := &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: app.Spec.SecretName}}
	main := &template.Spec.Containers[0]
	main.Image, main.EnvFrom = image, []corev1.EnvFromSource{{SecretRef: secret}}
	return &metav1.LabelSelector{MatchLabels: template.Labels}
}

type object[V any] interface {
	*V
	client.Object
}

// judge is the method of an Operand for one kind of workload, such as versioning.Operand.Deployment.
type judge[W any] func(versioning.Operand, W, ...corev1.Pod) conditions.Report

// judgeWithPods reports on a workload, or on the error of reading it.
func judgeWithPods[W client.Object](ctx context.Context, c client.Client, operand versioning.Operand, judge judge[W], workload W, readErr error) conditions.Report {
	var pods corev1.PodList
	err := errors.Join(readErr, c.List(ctx, &pods, client.InNamespace(workload.GetNamespace()), client.MatchingLabels{"app": workload.GetName()}))
	if err != nil {
		return operand.Failed(err)
	}
	return judge(operand, workload, pods.Items...)
}

// apply creates or updates a workload of the app, and reports on it.
func apply[V any, W object[V]](
	ctx context.Context, c client.Client, app *WebApp, key client.ObjectKey, operand versioning.Operand, judge judge[W], mutate func(W),
) (conditions.Report, error) {
	workload := W(new(V))
	workload.SetNamespace(key.Namespace)
	workload.SetName(key.Name)
	_, err := ctrl.CreateOrUpdate(ctx, c, workload, func() error {
		mutate(workload)
		return ctrl.SetControllerReference(app, workload, c.Scheme())
	})
	return judgeWithPods(ctx, c, operand.Applied(workload, err), judge, workload, nil), err
}
