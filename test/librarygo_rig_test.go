package test

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	configclientset "github.com/openshift/client-go/config/clientset/versioned"
	configinformers "github.com/openshift/client-go/config/informers/externalversions"
	applyoperatorv1 "github.com/openshift/client-go/operator/applyconfigurations/operator/v1"
	operatorclientset "github.com/openshift/client-go/operator/clientset/versioned"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/openshift/library-go/pkg/operator/genericoperatorclient"
	libstatus "github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
)

// installAuthenticationCRD adds OpenShift's own CRD for an operator resource to the shared cluster.
var installAuthenticationCRD = sync.OnceValue(func() error {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api").Output()
	if err != nil {
		return err
	}
	path := filepath.Join(strings.TrimSpace(string(dir)), "operator/v1/zz_generated.crd-manifests/0000_50_authentication_01_authentications.crd.yaml")
	_, err = envtest.InstallCRDs(shared.config, envtest.CRDInstallOptions{Paths: []string{path}, ErrorIfPathMissing: true, MaxTime: patience})
	return err
})

func extractAuthenticationStatus(obj *unstructured.Unstructured, manager string) (*applyoperatorv1.OperatorStatusApplyConfiguration, error) {
	var typed operatorv1.Authentication
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &typed); err != nil {
		return nil, err
	}
	owned, err := applyoperatorv1.ExtractAuthenticationStatus(&typed, manager)
	if err != nil || owned.Status == nil {
		return nil, err
	}
	return &owned.Status.OperatorStatusApplyConfiguration, nil
}

var namespaceOnly = []configv1.ObjectReference{{Resource: "namespaces", Name: "openshift-authentication"}}

func memoryRecorder() events.InMemoryRecorder {
	return events.NewInMemoryRecorder("test", clock.RealClock{})
}

// adopter is an operator built on library-go, on the real server. Its resource, its
// ClusterOperator and its operands' namespace have the same name.
type adopter struct {
	*cluster
	t        *testing.T
	name     string
	resource v1helpers.OperatorClientWithFinalizers
	// routeFails makes the Route controller's sync return an error.
	routeFails atomic.Bool
}

func newAdopter(t *testing.T) *adopter {
	a := &adopter{cluster: realCluster(t), t: t, name: newName()}
	require.NoError(t, installAuthenticationCRD())
	obj := &operatorv1.Authentication{ObjectMeta: metav1.ObjectMeta{Name: a.name}}
	obj.Spec.ManagementState = operatorv1.Managed
	_, err := operatorclientset.NewForConfigOrDie(a.config).OperatorV1().Authentications().Create(t.Context(), obj, metav1.CreateOptions{})
	require.NoError(t, err)

	kind := operatorv1.GroupVersion.WithKind("Authentication")
	resource, resourceInformers, err := genericoperatorclient.NewClusterScopedOperatorClientWithConfigName(
		clock.RealClock{}, a.config, resourceOf(kind), kind, a.name, nil, extractAuthenticationStatus)
	require.NoError(t, err)
	a.resource = resource
	resourceInformers.Start(t.Context().Done())
	require.True(t, cache.WaitForCacheSync(t.Context().Done(), resource.Informer().HasSynced))

	// The factory turns this controller's error into RouteDegraded=True.
	route := factory.New().ResyncEvery(200 * time.Millisecond).WithSyncDegradedOnError(resource).WithSync(func(context.Context, factory.SyncContext) error {
		if a.routeFails.Load() {
			return errors.New("the route is not admitted")
		}
		return nil
	})
	go route.ToController("Route", memoryRecorder()).Run(t.Context(), 1)
	a.set("UnsupportedConfigOverridesUpgradeable", operatorv1.ConditionTrue, "NoUnsupportedConfigOverrides")
	return a
}

// set writes a condition as library-go's controllers do, and waits until the informer has it.
func (a *adopter) set(typ string, status operatorv1.ConditionStatus, reason string) {
	condition := applyoperatorv1.OperatorCondition().WithType(typ).WithStatus(status).WithReason(reason)
	require.NoError(a.t, a.resource.ApplyOperatorStatus(a.t.Context(), typ, applyoperatorv1.OperatorStatus().WithConditions(condition)))
	a.eventually(func(c *assert.CollectT) {
		_, stored, _, err := a.resource.GetOperatorState()
		require.NoError(c, err)
		assert.True(c, v1helpers.IsOperatorConditionPresentAndEqual(stored.Conditions, typ, status))
	})
}

func (a *adopter) eventually(condition func(*assert.CollectT)) {
	a.t.Helper()
	require.EventuallyWithT(a.t, condition, patience, 200*time.Millisecond)
}

// shows waits until the stored status is as wanted.
func (a *adopter) shows(want state, also ...func(configv1.ClusterOperatorStatus) bool) {
	a.t.Helper()
	a.showsOn(a.name, want, also...)
}

func (a *adopter) showsOn(name string, want state, also ...func(configv1.ClusterOperatorStatus) bool) {
	a.t.Helper()
	a.eventually(func(c *assert.CollectT) {
		var obj co
		require.NoError(c, a.client.Get(a.t.Context(), client.ObjectKey{Name: name}, &obj))
		assert.Equal(c, want, conditionstest.StateOf(obj.Status))
		for _, holds := range also {
			assert.True(c, holds(obj.Status), "%+v", obj.Status)
		}
	})
}

// adopterProcess is one run of the operator's binary. Its map of versions starts empty.
type adopterProcess struct {
	*adopter
	release  string
	versions libstatus.VersionGetter
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup
	// ours and theirs count the requests of the wiring and of library-go's status controller, but for their informers'.
	ours, theirs *traffic
}

func (a *adopter) start(release string) *adopterProcess {
	p := &adopterProcess{adopter: a, release: release, versions: libstatus.NewVersionGetter()}
	p.ctx, p.cancel = context.WithCancel(a.t.Context())
	a.t.Cleanup(p.stop)
	return p
}

func (p *adopterProcess) stop() {
	p.cancel()
	p.running.Wait()
}

const adopterInertia = 2 * time.Second

func (p *adopterProcess) run(controller factory.Controller) {
	p.running.Go(func() { controller.Run(p.ctx, 1) })
}

// withStatusSyncer runs library-go's status controller for the ClusterOperator of that name.
func (p *adopterProcess) withStatusSyncer(name string) *adopterProcess {
	config, counts := p.counted()
	p.theirs = counts
	clientset := configclientset.NewForConfigOrDie(config)
	configInformers := configinformers.NewSharedInformerFactory(configclientset.NewForConfigOrDie(p.config), 0)
	p.run(libstatus.NewClusterOperatorStatusController(name, namespaceOnly, clientset.ConfigV1(),
		configInformers.Config().V1().ClusterOperators(), p.resource, p.versions, memoryRecorder(), clock.RealClock{},
	).WithDegradedInertia(libstatus.MustNewInertia(adopterInertia).Inertia))
	configInformers.Start(p.ctx.Done())
	return p
}

// withWiring runs the manual's wiring, after the changes to its inputs.
func (p *adopterProcess) withWiring(changes ...func(*statusInputs)) *adopterProcess {
	config, counts := p.counted()
	p.ours = counts
	clientset := configclientset.NewForConfigOrDie(config)
	configInformers, kubeInformers := configinformers.NewSharedInformerFactory(configclientset.NewForConfigOrDie(p.config), 0), p.kubeInformers()
	in := statusInputs{
		name: p.name, related: namespaceOnly, client: clientset.ConfigV1().ClusterOperators(), live: configInformers.Config().V1().ClusterOperators(),
		operator: p.resource, versions: p.versions, recorder: memoryRecorder(),
		release: p.release, namespace: p.name, deployments: kubeInformers.Apps().V1().Deployments(),
		source: operatorstatus.Source{
			Inertia: libstatus.MustNewInertia(adopterInertia).Inertia,
			// The tests wait on the real clock.
			Adjust: func(_ operatorv1.OperatorCondition, part *conditions.Report) { part.Delays.Recovery = time.Second },
		},
	}
	for _, change := range changes {
		change(&in)
	}
	controller, err := newStatusController(in)
	require.NoError(p.t, err)
	p.run(controller)
	configInformers.Start(p.ctx.Done())
	kubeInformers.Start(p.ctx.Done())
	return p
}

func (p *adopterProcess) kubeInformers() informers.SharedInformerFactory {
	return informers.NewSharedInformerFactoryWithOptions(kubernetes.NewForConfigOrDie(p.config), 0, informers.WithNamespace(p.name))
}

// operandRuns sets the versions, as a workload controller does once its pods are at the release.
func (p *adopterProcess) operandRuns() *adopterProcess {
	p.versions.SetVersion("oauth-openshift", p.release+"_openshift")
	p.versions.SetVersion("operator", p.release)
	return p
}
