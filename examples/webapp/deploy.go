package webapp

import (
	"context"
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
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/versioning"
)

// deploy brings up the database, then runs the migration, then rolls out the web servers. It reports on each.
func (r *Reconciler) deploy(ctx context.Context, app *WebApp) []conditions.Report {
	spec := r.checkSpec(ctx, app)
	if spec.HoldsVersion() {
		return append(r.lookOnly(ctx, app), spec)
	}
	database := r.deployDatabase(ctx, app)
	migration := r.migrate(ctx, app, database)
	return []conditions.Report{spec, database, migration, r.deployWebServers(ctx, app, migration)}
}

// checkSpec reports what keeps the operator from carrying out the spec.
func (r *Reconciler) checkSpec(ctx context.Context, app *WebApp) conditions.Report {
	finding := func(effect conditions.Effect, delay time.Duration, reason, message string) conditions.Report {
		return conditions.Report{Source: "spec", Findings: []conditions.Finding{{Effect: effect, Delay: delay, Reason: reason, Message: message}}}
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
	return conditions.Report{Source: "spec", Err: err}
}

// lookOnly reports on the workloads whatever they run, so that an outage also shows while nothing may be changed.
func (r *Reconciler) lookOnly(ctx context.Context, app *WebApp) []conditions.Report {
	if app.Status.Version == "" { // nothing was installed, so nothing can be missing
		return nil
	}
	asItIs := func(name string) versioning.Operand {
		return versioning.Operand{Name: name, Unversioned: true, Generation: 1}
	}
	return []conditions.Report{
		look(ctx, r.client, child(app, "database"), asItIs("database"), versioning.Operand.StatefulSet),
		look(ctx, r.client, child(app, "web"), asItIs("web"), versioning.Operand.Deployment),
	}
}

func (r *Reconciler) deployDatabase(ctx context.Context, app *WebApp) conditions.Report {
	database := versioning.Operand{Name: "database", Unversioned: true, Image: databaseImage}
	return apply(ctx, r.client, app, child(app, "database"), database, versioning.Operand.StatefulSet, func(s *appsv1.StatefulSet) {
		s.Spec.Selector = setTemplate(&s.Spec.Template, s.Name, database.Image, app)
	})
}

func (r *Reconciler) migrate(ctx context.Context, app *WebApp, database conditions.Report) conditions.Report {
	migration, key := images.Operand("migration", app.Spec.Version), child(app, "migrate-"+app.Spec.Version)
	if database.HoldsVersion() {
		migration.WaitsFor = "the database"
		return look(ctx, r.client, key, migration, versioning.Operand.Job)
	}
	report := apply(ctx, r.client, app, key, migration, versioning.Operand.Job, func(job *batchv1.Job) {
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
	return report
}

func (r *Reconciler) deployWebServers(ctx context.Context, app *WebApp, migration conditions.Report) conditions.Report {
	web, key := images.Operand("web", app.Spec.Version), child(app, "web")
	if migration.HoldsVersion() {
		// After the install a missing Deployment is an outage, which waiting must not hide.
		if app.Status.Version == "" || r.client.Get(ctx, key, &appsv1.Deployment{}) == nil {
			web.WaitsFor = "the migration"
		}
		return look(ctx, r.client, key, web.Applied(nil, nil), versioning.Operand.Deployment)
	}
	return apply(ctx, r.client, app, key, web, versioning.Operand.Deployment, func(d *appsv1.Deployment) {
		d.Spec.Replicas, d.Spec.Selector = ptr.To(app.Spec.Replicas), setTemplate(&d.Spec.Template, d.Name, web.Image, app)
	})
}

// stopWebServers is the finalizer's work: the web servers must be gone before their database goes.
func (r *Reconciler) stopWebServers(ctx context.Context, app *WebApp) conditions.Report {
	d := &appsv1.Deployment{}
	report := conditions.Report{Source: "web", Err: client.IgnoreNotFound(r.client.Get(ctx, child(app, "web"), d))}
	if ptr.Deref(d.Spec.Replicas, 0) > 0 {
		d.Spec.Replicas = ptr.To[int32](0)
		report.Err = r.client.Update(ctx, d)
	}
	if d.Status.Replicas > 0 {
		report.Findings = []conditions.Finding{{Effect: conditions.Progressing, Reason: "Stopping", Message: "waiting for its pods to stop"}}
	}
	return report
}
