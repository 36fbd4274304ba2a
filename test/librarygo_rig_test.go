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
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/reporter"
)

// installAuthenticationCRD adds OpenShift's own CRD for an operator resource to the shared cluster.
var installAuthenticationCRD = sync.OnceValue(func() error {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api").Output()
	if err != nil {
		return err
	}
	path := filepath.Join(strings.TrimSpace(string(dir)), "operator/v1/zz_generated.crd-manifests/0000_50_authentication_01_authentications.crd.yaml")
	_, err = envtest.InstallCRDs(shared.config, envtest.CRDInstallOptions{Paths: []string{path}, ErrorIfPathMissing: true, MaxTime: time.Minute})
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

// adopter is an operator built on library-go, on the real server. Its resource and its
// ClusterOperator have the same name.
type adopter struct {
	*cluster
	t        *testing.T
	name     string
	resource v1helpers.OperatorClient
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
	resource, informers, err := genericoperatorclient.NewClusterScopedOperatorClientWithConfigName(
		clock.RealClock{}, a.config, resourceOf(kind), kind, a.name, nil, extractAuthenticationStatus)
	require.NoError(t, err)
	a.resource = resource
	informers.Start(t.Context().Done())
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
	require.EventuallyWithT(a.t, condition, 90*time.Second, 200*time.Millisecond)
}

// shows waits until the stored status is as wanted.
func (a *adopter) shows(want state, also ...func(configv1.ClusterOperatorStatus) bool) {
	a.t.Helper()
	a.eventually(func(c *assert.CollectT) {
		obj, err := operators(a.config).Get(a.t.Context(), a.name, metav1.GetOptions{})
		require.NoError(c, err)
		status := obj.Status
		assert.Equal(c, want, conditionstest.StateOf(status))
		for _, holds := range also {
			assert.True(c, holds(status), "%+v", status)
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
	// ours counts the requests of the reporter.
	ours        *traffic
	differences atomic.Pointer[[]conditions.Change]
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

const adopterInertia = 6 * time.Second

func (p *adopterProcess) withStatusSyncer() *adopterProcess {
	client := configclientset.NewForConfigOrDie(p.config)
	informers := configinformers.NewSharedInformerFactory(client, 0)
	syncer := libstatus.NewClusterOperatorStatusController(p.name, namespaceOnly, client.ConfigV1(),
		informers.Config().V1().ClusterOperators(), p.resource, p.versions, memoryRecorder(), clock.RealClock{},
	).WithDegradedInertia(libstatus.MustNewInertia(adopterInertia).Inertia)
	informers.Start(p.ctx.Done())
	p.running.Go(func() { syncer.Run(p.ctx, 1) })
	return p
}

func (p *adopterProcess) withShadow() *adopterProcess {
	config := shadowConfig(p.name)
	logs := config.Shadow
	config.Poll, config.Shadow = 500*time.Millisecond, func(differences []conditions.Change) {
		logs(differences)
		p.differences.Store(&differences)
	}
	return p.run(config)
}

func (p *adopterProcess) withReporter() *adopterProcess { return p.run(reporter.Config{Name: p.name}) }

func (p *adopterProcess) run(config reporter.Config) *adopterProcess {
	restConfig, counts := p.counted()
	p.ours = counts
	p.running.Go(func() {
		inertia := libstatus.MustNewInertia(adopterInertia).Inertia
		assert.NoError(p.t, runStatus(p.ctx, config, operators(restConfig), p.release, namespaceOnly, p.resource, p.versions, inertia, memoryRecorder()))
	})
	return p
}

// operandRuns sets the versions, as a workload controller does once its pods are at the release.
func (p *adopterProcess) operandRuns() *adopterProcess {
	p.versions.SetVersion("oauth-openshift", p.release+"_openshift")
	p.versions.SetVersion("operator", p.release)
	return p
}

// shadowSays waits until the shadow has read the live status again, and has exactly these differences.
func (p *adopterProcess) shadowSays(want ...string) {
	p.t.Helper()
	reads := p.ours.requests.Load()
	p.eventually(func(c *assert.CollectT) {
		require.Greater(c, p.ours.requests.Load(), reads+2)
		differences := p.differences.Load()
		require.NotNil(c, differences)
		var got []string
		for _, d := range *differences {
			d.Message = ""
			got = append(got, strings.TrimSuffix(d.String(), ":"))
		}
		assert.Equal(c, want, got)
	})
}
