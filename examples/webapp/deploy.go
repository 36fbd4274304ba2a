package webapp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/versioning"
)

// deploy checks the spec, brings up the database, runs the migration, and rolls out the web servers.
// It stops at the first step that is not finished.
func (r *Reconciler) deploy(ctx context.Context, app *WebApp, report func(...conditions.Report)) error {
	for _, step := range []func(context.Context, *WebApp) (conditions.Report, error){r.checkSpec, r.deployDatabase, r.migrate} {
		outcome, err := step(ctx, app)
		report(outcome)
		if outcome.HoldsVersion() {
			report(r.watchWebServers(ctx, app, outcome.Source)...)
			return err
		}
	}
	web := images.Operand("web", app.Spec.Version)
	outcome, err := apply(ctx, r.client, app, child(app, "web"), web, versioning.Operand.Deployment, func(d *appsv1.Deployment) {
		d.Spec.Replicas, d.Spec.Selector = ptr.To(app.Spec.Replicas), setTemplate(&d.Spec.Template, d.Name, web.Image, app)
	})
	report(outcome)
	return err
}

// checkSpec reports what keeps the operator from carrying out the spec.
func (r *Reconciler) checkSpec(ctx context.Context, app *WebApp) (conditions.Report, error) {
	finding := func(effect conditions.Effect, delay time.Duration, reason, message string) (conditions.Report, error) {
		return conditions.Report{Source: "spec", Findings: []conditions.Finding{{Effect: effect, Delay: delay, Reason: reason, Message: message}}}, nil
	}
	secret := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
	err := r.client.Get(ctx, client.ObjectKey{Namespace: app.Namespace, Name: app.Spec.SecretName}, secret)
	switch {
	case images[app.Spec.Version] == "":
		return finding(conditions.Terminal, 0, "UnknownVersion", "set spec.version to one of "+strings.Join(slices.Sorted(maps.Keys(images)), ", "))
	case app.Spec.Paused:
		return finding(conditions.Paused, conditions.Never, "Paused", "unset spec.paused to go on")
	case apierrors.IsNotFound(err): // it may be on its way, so it gets a while before the WebApp is Stalled
		return finding(conditions.Paused, 10*time.Minute, "SecretMissing", fmt.Sprintf("create the Secret %q", app.Spec.SecretName))
	}
	return conditions.Report{Source: "spec", Err: err}, err
}

func (r *Reconciler) deployDatabase(ctx context.Context, app *WebApp) (conditions.Report, error) {
	database := versioning.Operand{Name: "database", Unversioned: true}
	return apply(ctx, r.client, app, child(app, "database"), database, versioning.Operand.StatefulSet, func(s *appsv1.StatefulSet) {
		s.Spec.Selector = setTemplate(&s.Spec.Template, s.Name, databaseImage, app)
	})
}

func (r *Reconciler) migrate(ctx context.Context, app *WebApp) (conditions.Report, error) {
	migration := images.Operand("migration", app.Spec.Version)
	report, err := apply(ctx, r.client, app, child(app, "migrate-"+app.Spec.Version), migration, versioning.Operand.Job, func(job *batchv1.Job) {
		if job.CreationTimestamp.IsZero() { // a Job's template cannot be changed
			setTemplate(&job.Spec.Template, job.Name, migration.Image, app)
			job.Spec.Template.Spec.RestartPolicy, job.Spec.Template.Spec.Containers[0].Args = corev1.RestartPolicyNever, []string{"migrate"}
		}
	})
	if slices.ContainsFunc(report.Findings, func(f conditions.Finding) bool { return f.Reason == versioning.ReasonJobRunning }) {
		report.Findings = append(report.Findings, conditions.Finding{
			Effect: conditions.NotUpgradeable, Reason: "Migrating", Message: "wait until the database is migrated",
		})
	}
	return report, err
}

// watchWebServers lets an outage of the old web servers show while an earlier step keeps them from being applied.
func (r *Reconciler) watchWebServers(ctx context.Context, app *WebApp, step string) []conditions.Report {
	if app.Status.Version == "" { // there are none yet
		return nil
	}
	web, d := versioning.Operand{Name: "web", Unversioned: true, WaitsFor: "the " + step}, &appsv1.Deployment{}
	err := r.client.Get(ctx, child(app, "web"), d)
	if apierrors.IsNotFound(err) { // they were deleted, which waiting must not hide
		web.WaitsFor = ""
	}
	return []conditions.Report{judgeWithPods(ctx, r.client, web.Applied(nil, nil), versioning.Operand.Deployment, d, client.IgnoreNotFound(err))}
}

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
