package test

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/update"
	"github.com/steadystate/steadystate/versioning"
)

// A Widget is the least that a custom resource can be: it runs one Deployment, has no release, and
// keeps its timers among its conditions. The WebApp of examples/webapp has the rest.

type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Image string `json:"image"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64              `json:"observedGeneration,omitempty"`
		Conditions         []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status"`
}

// DeepCopy and DeepCopyObject are usually generated.
func (w *Widget) DeepCopy() *Widget {
	copied := *w
	copied.ObjectMeta, copied.Status.Conditions = *w.ObjectMeta.DeepCopy(), slices.Clone(w.Status.Conditions)
	return &copied
}

func (w *Widget) DeepCopyObject() runtime.Object { return w.DeepCopy() }

type WidgetReconciler struct {
	client.Client               // reads from the cache
	Live          client.Reader // reads from the server
	Policy        conditions.Policy
}

func setUpWidgets(mgr ctrl.Manager, delays conditions.Delays) error {
	policy := conditions.Policy{Delays: delays, Ready: true}
	r := &WidgetReconciler{Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Policy: policy}
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&appsv1.Deployment{}).Complete(r)
}

func (r *WidgetReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	widget := &Widget{}
	if err := r.Get(ctx, req.NamespacedName, widget); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	return r.setStatus(ctx, widget, r.deploy(ctx, widget))
}

// deploy does the work, and reports how it stands.
func (r *WidgetReconciler) deploy(ctx context.Context, widget *Widget) conditions.Report {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name}}
	_, err := ctrl.CreateOrUpdate(ctx, r.Client, d, func() error {
		if d.CreationTimestamp.IsZero() {
			labels := map[string]string{"widget": widget.Name}
			d.Spec.Selector, d.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: labels}, labels
			d.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web"}}
		}
		d.Spec.Template.Spec.Containers[0].Image = widget.Spec.Image
		return ctrl.SetControllerReference(widget, d, r.Scheme())
	})
	web := versioning.Operand{Name: "web", Unversioned: true, Image: widget.Spec.Image, Generation: 1}
	if err == nil {
		return web.Deployment(d)
	}
	if apierrors.IsInvalid(err) {
		return conditions.Report{Source: web.Name, Findings: []conditions.Finding{{Effect: conditions.Terminal, Reason: "InvalidSpec", Message: err.Error()}}}
	}
	return web.Failed(err)
}

func (r *WidgetReconciler) setStatus(ctx context.Context, widget *Widget, report conditions.Report) (ctrl.Result, error) {
	result, err := update.Resource(ctx, r.Live.Get, r.Status().Update, widget, func(w *Widget) update.Fields {
		return update.Fields{Conditions: &w.Status.Conditions, ObservedGeneration: &w.Status.ObservedGeneration}
	}, r.Policy, report)
	return ctrl.Result{RequeueAfter: result.RequeueAfter}, err
}
