package webapp

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/update"
)

const finalizer = "example.com/stop-web-servers"

// Reconciler runs WebApps.
type Reconciler struct {
	// Delays replace the library's defaults.
	Delays conditions.Delays

	client    client.Client // reads from the cache
	apiReader client.Reader // reads from the server
	events    events.EventRecorder
}

// SetupWithManager adds the reconciler to a manager.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error { return r.watch(mgr, r) }

// watch has no predicate on WebApps: if the cache was behind, the status event brings the next reconcile.
func (r *Reconciler) watch(mgr ctrl.Manager, reconciler reconcile.Reconciler) error {
	r.client, r.apiReader, r.events = mgr.GetClient(), mgr.GetAPIReader(), mgr.GetEventRecorder("webapp-operator")
	return ctrl.NewControllerManagedBy(mgr).For(&WebApp{}).
		Owns(&appsv1.StatefulSet{}).Owns(&batchv1.Job{}).Owns(&appsv1.Deployment{}).
		WatchesMetadata(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.usersOf)).
		Complete(reconciler)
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
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	return r.reconcile(ctx, req, r.storeStatus)
}

// statusStore stores what the reports say in a WebApp's status.
type statusStore func(context.Context, *WebApp, []conditions.Report) (ctrl.Result, error)

func (r *Reconciler) reconcile(ctx context.Context, req ctrl.Request, store statusStore) (ctrl.Result, error) {
	app := &WebApp{}
	if err := r.client.Get(ctx, req.NamespacedName, app); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}

	var reports []conditions.Report
	if app.DeletionTimestamp == nil {
		if controllerutil.AddFinalizer(app, finalizer) { // the update brings the next reconcile
			return ctrl.Result{}, r.client.Update(ctx, app)
		}
		reports = r.deploy(ctx, app)
	} else {
		reports = []conditions.Report{r.stopWebServers(ctx, app)}
		if !reports[0].HoldsVersion() && controllerutil.RemoveFinalizer(app, finalizer) {
			return ctrl.Result{}, client.IgnoreNotFound(r.client.Update(ctx, app))
		}
	}
	if slices.ContainsFunc(reports, cacheIsBehind) {
		return ctrl.Result{RequeueAfter: time.Second}, nil
	}
	return store(ctx, app, reports)
}

// cacheIsBehind reports whether a workload's write failed only because the cache has yet to show the one before.
func cacheIsBehind(report conditions.Report) bool {
	return apierrors.IsConflict(report.Err) || apierrors.IsAlreadyExists(report.Err)
}

// storeStatus and statusFields are all of the status code.
func (r *Reconciler) storeStatus(ctx context.Context, app *WebApp, reports []conditions.Report) (ctrl.Result, error) {
	policy := conditions.Policy{Release: app.Spec.Version, Ready: true, Delays: r.Delays}
	result, err := update.Resource(ctx, r.apiReader.Get, r.client.Status().Update, app, statusFields, policy, reports...)
	r.recordReady(app, result.Changes)
	return ctrl.Result{RequeueAfter: result.RequeueAfter}, err
}

func statusFields(app *WebApp) update.Fields {
	s := &app.Status
	return update.Fields{Conditions: &s.Conditions, Timers: &s.Timers, ObservedGeneration: &s.ObservedGeneration, Version: &s.Version}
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
