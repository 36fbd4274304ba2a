package webapp

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/steadystate/steadystate/conditions"
)

var ownConditions = []string{"Available", "Progressing", "Degraded", "Upgradeable", "Ready", "Reconciling", "Stalled"}

// ApplyStatus stores a WebApp's status by server-side apply. Pass it to update.NewResource in place of
// Status().Update. It needs the verb patch on webapps/status.
//
// It sends only the operator's own conditions, so that it does not come to own another controller's.
// It keeps the resourceVersion: the timers follow from the stored status, so a stale one must conflict.
func ApplyStatus(c client.Client, owner client.FieldOwner) func(context.Context, client.Object, ...client.SubResourceApplyOption) error {
	return func(ctx context.Context, obj client.Object, _ ...client.SubResourceApplyOption) error {
		app := obj.(*WebApp)
		own := app.DeepCopy().Status
		own.Conditions = slices.DeleteFunc(own.Conditions, func(c metav1.Condition) bool {
			return !slices.Contains(ownConditions, c.Type) && !conditions.IsTimer(c.Type)
		})
		status, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&own)
		if err != nil {
			return err
		}

		applied := &unstructured.Unstructured{Object: map[string]any{"status": status}}
		applied.SetGroupVersionKind(Kind)
		applied.SetNamespace(app.Namespace)
		applied.SetName(app.Name)
		applied.SetResourceVersion(app.ResourceVersion)
		if err := c.Status().Apply(ctx, client.ApplyConfigurationFromUnstructured(applied), owner, client.ForceOwnership); err != nil {
			return err
		}
		*app = WebApp{}
		return runtime.DefaultUnstructuredConverter.FromUnstructured(applied.Object, app)
	}
}
