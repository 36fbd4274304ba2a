package webapp

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/update"
)

// createOperatorCondition installs a stand-in for OLM's CRD, which accepts anything, and creates one with that spec.
func (r *rig) createOperatorCondition(spec map[string]any) *unstructured.Unstructured {
	schema := &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}
	_, err := envtest.InstallCRDs(server.Config, envtest.CRDInstallOptions{MaxTime: patience, CRDs: []*apiextensionsv1.CustomResourceDefinition{{
		ObjectMeta: metav1.ObjectMeta{Name: "operatorconditions." + operatorConditionKind.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: operatorConditionKind.Group, Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: operatorConditionKind.Kind, Plural: "operatorconditions"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: operatorConditionKind.Version, Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: schema},
			}},
		},
	}}})
	require.NoError(r.t, err)
	obj := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	obj.SetGroupVersionKind(operatorConditionKind)
	obj.SetNamespace(r.namespace)
	obj.SetName("webapp-operator.v1")
	require.NoError(r.t, server.Client.Create(r.t.Context(), obj))
	return obj
}

func TestOLMIsToldNotToUpgradeDuringAMigration(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	overrides := []any{map[string]any{"type": "Upgradeable", "status": "True"}}
	obj := r.createOperatorCondition(map[string]any{"overrides": overrides})
	key := client.ObjectKeyFromObject(obj)
	isTold := func(status, message string) {
		require.EventuallyWithT(t, func(t *assert.CollectT) {
			require.NoError(t, server.Client.Get(r.t.Context(), key, obj))
			spec := obj.Object["spec"].(map[string]any)
			require.Len(t, spec["conditions"], 1)
			told := spec["conditions"].([]any)[0].(map[string]any)
			assert.Subset(t, told, map[string]any{"type": "Upgradeable", "status": status})
			assert.Contains(t, told["message"], message)
			assert.Equal(t, overrides, spec["overrides"])
		}, patience, 100*time.Millisecond)
	}
	r.start(patient)
	r.startWith(func(mgr ctrl.Manager) error { return ReportToOLM(mgr, key) })
	isTold("True", "No WebApp")

	a := r.create("shop", firstSpec)
	a.setDatabase(conditionstest.Healthy)
	isTold("False", r.namespace+"/shop: ")
	a.setMigration("1.0", conditionstest.Healthy)
	isTold("True", "No WebApp")
}

func TestMetricsFollowTheConditions(t *testing.T) {
	t.Parallel()
	a := installed(t)
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(Metrics{Reader: client.NewNamespacedClient(server.Client, a.namespace)})
	families, err := registry.Gather()
	require.NoError(t, err)
	require.Len(t, families, 1)

	got := map[string]float64{}
	for _, series := range families[0].GetMetric() {
		labels := series.GetLabel() // sorted by name
		got[labels[1].GetValue()+" "+labels[0].GetValue()] = series.GetGauge().GetValue()
	}
	assert.Equal(t, map[string]float64{
		"shop Ready": 1, "shop Reconciling": 0, "shop Stalled": 0, "shop Available": 1, "shop Progressing": 0, "shop Degraded": 0, "shop Upgradeable": 1,
	}, got)
}

func TestServerSideApplyOwnsOnlyTheOperatorsConditions(t *testing.T) {
	t.Parallel()
	a := newRig(t).create("shop", firstSpec)
	resource, err := update.NewResource(server.Client.Get, ApplyStatus(server.Client, "webapp-operator"), statusFields, conditions.Policy{Sources: []string{"web"}})
	require.NoError(t, err)
	store := func(seen *WebApp, findings ...conditions.Finding) {
		var requeueAfter time.Duration
		status := resource.Begin(seen)
		status.Report(conditions.Report{Source: "web", Findings: findings})
		status.End(t.Context(), &requeueAfter, &err)
		require.NoError(t, err)
	}
	stale := a.get()
	a.applyBackedUp("Monday")
	rollout := conditions.Finding{Effect: conditions.Progressing, Reason: "RollingOut"}
	store(stale, rollout)
	a.reaches("Reconciling (RollingOut) at 1")
	assert.Len(t, a.get().Status.Conditions, 9)

	a.applyBackedUp("Tuesday")
	seen := a.get()
	store(seen)
	a.reaches(readyAtFirst)
	assert.Len(t, a.get().Status.Conditions, 8, "the timers are gone")
	assert.Equal(t, a.get().ResourceVersion, seen.ResourceVersion)
	assert.Equal(t, "Tuesday", a.condition("BackedUp").Reason)

	require.NoError(t, server.Client.Delete(t.Context(), seen))
	store(seen, rollout) // a deleted object is no error
}
