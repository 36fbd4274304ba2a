package webapp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/steadystate/steadystate/conditions"
)

var operatorConditionKind = schema.GroupVersionKind{Group: "operators.coreos.com", Version: "v2", Kind: "OperatorCondition"}

// ReportToOLM keeps OLM from upgrading the operator while a WebApp is not Upgradeable. OLM reads that from the spec
// of an OperatorCondition, which it creates in the operator's namespace and names in $OPERATOR_CONDITION_NAME.
func ReportToOLM(mgr ctrl.Manager, operatorCondition client.ObjectKey) error {
	// There is one OperatorCondition, so every WebApp's event is the same request. So is the start, for when no WebApp is left.
	request := ctrl.Request{NamespacedName: operatorCondition}
	always := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request { return []ctrl.Request{request} })
	atStart := source.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		queue.Add(request)
		return nil
	})
	return ctrl.NewControllerManagedBy(mgr).Named("olm").Watches(&WebApp{}, always).WatchesRawSource(atStart).
		Complete(&olmReconciler{client: mgr.GetClient()})
}

type olmReconciler struct {
	client client.Client
	// told is what OLM was last told. It saves a read for each event that changes nothing.
	told metav1.Condition
}

func (r *olmReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	var apps List
	if err := r.client.List(ctx, &apps); err != nil {
		return ctrl.Result{}, err
	}
	upgradeable := upgradeableOf(apps.Items)
	if upgradeable == r.told {
		return ctrl.Result{}, nil
	}
	r.told = metav1.Condition{} // a write that fails may be stored all the same
	if err := r.tell(ctx, req.NamespacedName, upgradeable); err != nil {
		return ctrl.Result{}, err
	}
	r.told = upgradeable
	return ctrl.Result{}, nil
}

// upgradeableOf gives the reason of the first WebApp, by name, that is not Upgradeable.
func upgradeableOf(apps []WebApp) metav1.Condition {
	slices.SortFunc(apps, func(a, b WebApp) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	for _, app := range apps {
		if c := meta.FindStatusCondition(app.Status.Conditions, "Upgradeable"); c != nil && c.Status == metav1.ConditionFalse {
			return metav1.Condition{Type: c.Type, Status: c.Status, Reason: c.Reason, Message: fmt.Sprintf("%s/%s: %s", app.Namespace, app.Name, c.Message)}
		}
	}
	return metav1.Condition{Type: "Upgradeable", Status: metav1.ConditionTrue, Reason: conditions.ReasonAsExpected, Message: "No WebApp blocks an upgrade"}
}

// tell sets the condition in spec.conditions, and leaves an admin's spec.overrides alone.
func (r *olmReconciler) tell(ctx context.Context, key client.ObjectKey, upgradeable metav1.Condition) error {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(operatorConditionKind)
	if err := r.client.Get(ctx, key, obj); err != nil {
		return err
	}
	var known struct {
		Spec struct {
			Conditions []metav1.Condition `json:"conditions"`
		} `json:"spec"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &known); err != nil {
		return err
	}
	if !meta.SetStatusCondition(&known.Spec.Conditions, upgradeable) {
		return nil
	}
	patch, err := json.Marshal(known)
	if err != nil {
		return err
	}
	return r.client.Patch(ctx, obj, client.RawPatch(types.MergePatchType, patch))
}
