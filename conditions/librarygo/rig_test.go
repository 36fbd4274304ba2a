//go:build go1.25

package librarygo_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	configclientset "github.com/openshift/client-go/config/clientset/versioned"
	configinformers "github.com/openshift/client-go/config/informers/externalversions"
	applyoperatorv1 "github.com/openshift/client-go/operator/applyconfigurations/operator/v1"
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

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/librarygo"
)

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
	obj := &operatorv1.Authentication{ObjectMeta: metav1.ObjectMeta{Name: a.name}}
	obj.Spec.ManagementState = operatorv1.Managed
	_, err := a.resources.OperatorV1().Authentications().Create(t.Context(), obj, metav1.CreateOptions{})
	require.NoError(t, err)

	kind := operatorv1.GroupVersion.WithKind("Authentication")
	resource, resourceInformers, err := genericoperatorclient.NewClusterScopedOperatorClientWithConfigName(
		clock.RealClock{}, a.config, operatorv1.GroupVersion.WithResource("authentications"), kind, a.name, nil, extractAuthenticationStatus)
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
		status := a.status(c, name)
		assert.Equal(c, want, conditionstest.StateOf(status), "%+v", status)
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
	// ours and theirs count the requests of the two status controllers, but for their informers'.
	ours, theirs *atomic.Int64
	// images are those in its environment.
	images []string
	clock  skippingClock
	events eventLog
}

func (a *adopter) start(release string) *adopterProcess {
	p := &adopterProcess{adopter: a, release: release, versions: libstatus.NewVersionGetter()}
	p.events.Recorder, p.clock.start = memoryRecorder(), time.Now()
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

// withOurs runs this module's controller, after the options.
func (p *adopterProcess) withOurs(options ...func(*librarygo.StatusSyncer)) *adopterProcess {
	config, counts := p.counted()
	p.ours = counts
	configInformers := configinformers.NewSharedInformerFactory(p.configs, 0)
	controller := inEnvironment(p.t, p.release, p.images, func() *librarygo.StatusSyncer {
		return librarygo.NewClusterOperatorStatusController(p.name, namespaceOnly, configclientset.NewForConfigOrDie(config).ConfigV1(),
			configInformers.Config().V1().ClusterOperators(), p.resource, p.versions, &p.events, &p.clock, kubernetes.NewForConfigOrDie(config).AppsV1())
	}).WithDegradedInertia(libstatus.MustNewInertia(adopterInertia).Inertia).WithDelays(conditions.Delays{Recovery: time.Second}) // the tests wait on the real clock
	for _, option := range options {
		option(controller)
	}
	p.run(controller)
	configInformers.Start(p.ctx.Done())
	return p
}

// skippingClock stands still until a test moves it. It has no After, so only an upgrade's first minute goes by it.
type skippingClock struct {
	start   time.Time
	skipped atomic.Int64
}

func (c *skippingClock) Now() time.Time                  { return c.start.Add(time.Duration(c.skipped.Load())) }
func (c *skippingClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }

// skipAMinute must come after the controller's first sync.
func (p *adopterProcess) skipAMinute() {
	p.clock.skipped.Add(int64(time.Minute))
	p.versions.SetVersion("operator", p.release) // causes a sync
}

// eventLog can be read while the operator runs, which library-go's in-memory recorder cannot.
type eventLog struct {
	events.Recorder
	mu     sync.Mutex
	events []string
}

func (l *eventLog) WithComponentSuffix(string) events.Recorder { return l }

func (l *eventLog) Eventf(reason, format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.events = append(l.events, reason+": "+fmt.Sprintf(format, args...))
}

func (l *eventLog) recorded() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.events)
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
