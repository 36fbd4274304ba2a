package webapp

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/update"
)

const finalizer = "example.com/stop-web-servers"

// Reconciler runs WebApps.
type Reconciler struct {
	// Delays replace the library's defaults.
	Delays conditions.Delays

	client client.Client // reads from the cache
	events events.EventRecorder
	status *update.Resource[*WebApp]
}

// SetupWithManager adds the reconciler to a manager.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error { return r.setUp(mgr, r) }

func (r *Reconciler) setUp(mgr ctrl.Manager, reconciler reconcile.Reconciler) (err error) {
	r.client, r.events = mgr.GetClient(), mgr.GetEventRecorder("webapp-operator")
	policy := conditions.Policy{Sources: []string{"spec", "database", "migration", "web"}, Delays: r.Delays}
	r.status, err = update.NewResource(mgr.GetAPIReader().Get, r.client.Status().Update, statusFields, policy)
	if err != nil {
		return err
	}
	r.status.OnChange = r.recordReady

	return ctrl.NewControllerManagedBy(mgr).For(&WebApp{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&appsv1.StatefulSet{}).Owns(&batchv1.Job{}).Owns(&appsv1.Deployment{}).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.usersOf)).
		Complete(reconciler)
}

func statusFields(app *WebApp) update.Fields {
	s := &app.Status
	return update.Fields{Conditions: &s.Conditions, ObservedGeneration: &s.ObservedGeneration, Release: app.Spec.Version, Version: &s.Version}
}

func (r *Reconciler) usersOf(ctx context.Context, secret client.Object) (requests []ctrl.Request) {
	var apps List
	if err := r.client.List(ctx, &apps, client.InNamespace(secret.GetNamespace())); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "listing the WebApps that may use a Secret")
	}
	for _, app := range apps.Items {
		if app.Spec.SecretName == secret.GetName() {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&app)})
		}
	}
	return requests
}

// Reconcile does the work, and stores how it stands.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (result ctrl.Result, err error) {
	app, err := r.get(ctx, req)
	if err != nil {
		return result, client.IgnoreNotFound(err)
	}
	status := r.status.Begin(app)
	defer status.End(ctx, &result.RequeueAfter, &err)

	if app.DeletionTimestamp != nil {
		return result, r.finalize(ctx, app, status.Report)
	}
	app.Status.URL = fmt.Sprintf("http://%s.%s.svc", child(app, "web").Name, app.Namespace)
	return result, r.deploy(ctx, app, status.Report)
}

// get returns the WebApp with its finalizer.
func (r *Reconciler) get(ctx context.Context, req ctrl.Request) (*WebApp, error) {
	app := &WebApp{}
	err := r.client.Get(ctx, req.NamespacedName, app)
	if err == nil && app.DeletionTimestamp == nil && controllerutil.AddFinalizer(app, finalizer) {
		err = r.client.Update(ctx, app)
	}
	return app, err
}

// finalize stops the web servers, which must be gone before their database goes.
func (r *Reconciler) finalize(ctx context.Context, app *WebApp, report func(...conditions.Report)) error {
	d := &appsv1.Deployment{}
	err := client.IgnoreNotFound(r.client.Get(ctx, child(app, "web"), d))
	if ptr.Deref(d.Spec.Replicas, 0) > 0 {
		d.Spec.Replicas = ptr.To[int32](0)
		err = r.client.Update(ctx, d)
	}
	if d.Status.Replicas > 0 {
		report(conditions.Report{Source: "web", Findings: []conditions.Finding{{Effect: conditions.Progressing, Reason: "Stopping", Message: "waiting for its pods to stop"}}})
		return err
	}
	if err == nil && controllerutil.RemoveFinalizer(app, finalizer) {
		err = client.IgnoreNotFound(r.client.Update(ctx, app))
	}
	return err
}

// recordReady records an event when Ready gets another status or reason. It is a warning if the WebApp is Stalled.
func (r *Reconciler) recordReady(app *WebApp, changes []conditions.Change) {
	eventType := corev1.EventTypeNormal
	if meta.IsStatusConditionTrue(app.Status.Conditions, "Stalled") {
		eventType = corev1.EventTypeWarning
	}
	for _, change := range changes {
		if change.Condition == "Ready" { // the server refuses a note of more than 1 KiB
			r.events.Eventf(app, nil, eventType, change.Reason, "Reconcile", "Ready=%s: %.240s", change.To, change.Message)
		}
	}
}
