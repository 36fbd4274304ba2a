package test

import (
	"context"
	"slices"
	"time"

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

// This file is the reconciler of docs/custom-resources.md.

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

func setUpWidgets(mgr ctrl.Manager, release string, delays conditions.Delays) error {
	policy := conditions.Policy{Release: release, Delays: delays, Ready: true}
	r := &WidgetReconciler{Client: mgr.GetClient(), Live: mgr.GetAPIReader(), Policy: policy}
	return ctrl.NewControllerManagedBy(mgr).For(&Widget{}).Owns(&appsv1.Deployment{}).Complete(r)
}

func (r *WidgetReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	widget := &Widget{}
	if err := r.Get(ctx, req.NamespacedName, widget); err != nil || widget.DeletionTimestamp != nil {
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
	web := versioning.Operand{Name: "web", Unversioned: true, Image: widget.Spec.Image}
	if err == nil {
		return web.Deployment(d)
	}
	ctrl.LoggerFrom(ctx).Error(err, "applying the Deployment")
	report := web.Failed(err)
	if apierrors.IsInvalid(err) { // the spec was seen, and is at fault
		report.Findings = []conditions.Finding{{Effect: conditions.Progressing, Reason: "InvalidSpec", Message: err.Error()}}
	}
	return report
}

// setStatus evaluates the cached object first, and goes to the server only if that changes it.
func (r *WidgetReconciler) setStatus(ctx context.Context, seen *Widget, report conditions.Report) (ctrl.Result, error) {
	var result conditions.ResourceResult
	evaluate := func(w *Widget) (err error) {
		result, err = r.Policy.EvaluateResource(conditions.ResourceStatus{Conditions: w.Status.Conditions}, seen.Generation, time.Now(), report)
		w.Status.Conditions, w.Status.ObservedGeneration = result.Status.Conditions, result.ObservedGeneration
		return err
	}
	widgets := update.Funcs[*Widget]{
		GetFunc: func(ctx context.Context, _ string) (*Widget, error) {
			live := &Widget{}
			return live, r.Live.Get(ctx, client.ObjectKeyFromObject(seen), live)
		},
		UpdateStatusFunc: func(ctx context.Context, w *Widget) (*Widget, error) { return w, r.Status().Update(ctx, w) },
	}
	err := evaluate(seen.DeepCopy())
	if err == nil && (result.Changed || result.ObservedGeneration != seen.Status.ObservedGeneration) {
		_, err = update.Status(ctx, widgets, seen.Name, evaluate, update.SameUID(seen))
	}
	return ctrl.Result{RequeueAfter: result.RequeueAfter}, err
}
