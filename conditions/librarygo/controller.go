// Package librarygo replaces library-go's status controller. Change the import, and add one argument:
//
//	statusController := librarygo.NewClusterOperatorStatusController(
//		name, relatedObjects, configClient.ConfigV1(), configInformers.Config().V1().ClusterOperators(),
//		operatorClient, versionGetter, recorder, clock, kubeClient.AppsV1())
//
// Your other controllers go on writing conditions such as FooDegraded to the operator resource. Package
// operatorstatus says what becomes of those, and how that differs from library-go.
//
// It is a module of its own, so that the other packages need no library-go.
//
// # When a release is published
//
// The release is $OPERATOR_IMAGE_VERSION. The version getter must have it as "operator". That proves little, since many
// operators set it as they start, when the operator resource still has the old release's conditions. So a release also waits for these:
//
//   - No condition is Progressing, unavailable or Unknown.
//   - Each Deployment, DaemonSet and StatefulSet in status.generations has finished its rollout, or is gone.
//   - In an upgrade, each of those runs only images that the operator's environment or arguments name, or has been changed since it began.
//   - In an upgrade, no FooDegraded is True, and a minute has passed in which the controllers could apply the release.
//
// The workloads are read only while a release is pending. While the resource is Removed, only "operator" is awaited.
package librarygo

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	configv1client "github.com/openshift/client-go/config/clientset/versioned/typed/config/v1"
	configv1informers "github.com/openshift/client-go/config/informers/externalversions/config/v1"
	configv1listers "github.com/openshift/client-go/config/listers/config/v1"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/utils/clock"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
	"github.com/steadystate/steadystate/conditions/reporter"
)

// StatusSyncer is a factory.Controller that keeps a ClusterOperator. Its With methods change it and return it.
// They take effect at the first call of Run, Sync or Report.
type StatusSyncer struct {
	name, release string
	related       []configv1.ObjectReference
	client        configv1client.ClusterOperatorsGetter
	lister        configv1listers.ClusterOperatorLister
	operator      v1helpers.OperatorClient
	versions      status.VersionGetter
	recorder      events.Recorder
	clock         clock.PassiveClock
	workloads     workloads
	factory       *factory.Factory

	relatedFunc                       status.RelatedObjectsFunc
	degradedInertia, availableInertia status.Inertia
	removeVersions                    bool
	delays                            conditions.Delays
	adjust                            func(operatorv1.OperatorCondition, *conditions.Report)
	operands                          map[string]string
	sources                           []string
	shadow                            *shadow

	reporter func() (*reporter.Reporter, error)
	running  atomic.Bool
	// further has the last report of each further source.
	further sync.Map

	// mu is held during a sync.
	mu   sync.Mutex
	past history
}

var _ factory.Controller = (*StatusSyncer)(nil)

// NewClusterOperatorStatusController takes the arguments of library-go's function of that name, and a client
// with which to get the operator's workloads. It needs no other RBAC than library-go's and that.
func NewClusterOperatorStatusController(
	name string,
	relatedObjects []configv1.ObjectReference,
	clusterOperatorClient configv1client.ClusterOperatorsGetter,
	clusterOperatorInformer configv1informers.ClusterOperatorInformer,
	operatorClient v1helpers.OperatorClient,
	versionGetter status.VersionGetter,
	recorder events.Recorder,
	clock clock.PassiveClock,
	appsClient appsv1client.AppsV1Interface,
) *StatusSyncer {
	c := &StatusSyncer{
		name: name, release: status.VersionForOperatorFromEnv(), related: relatedObjects, client: clusterOperatorClient,
		lister: clusterOperatorInformer.Lister(), operator: operatorClient, versions: versionGetter,
		recorder: recorder.WithComponentSuffix("status-controller"), clock: clock,
		workloads: newWorkloads(appsClient, slices.Concat(os.Environ(), os.Args), clock.Now()),
		factory:   factory.New().ResyncEvery(time.Minute).WithInformers(operatorClient.Informer(), clusterOperatorInformer.Informer()),
	}
	c.reporter = sync.OnceValues(c.newReporter)
	return c
}

// WithRelatedObjectsFunc is library-go's: f gives further related objects, or says that they are not known yet.
func (c *StatusSyncer) WithRelatedObjectsFunc(f status.RelatedObjectsFunc) *StatusSyncer {
	c.relatedFunc = f
	return c
}

// WithDegradedInertia is library-go's. It replaces [operatorstatus.DefaultInertia].
func (c *StatusSyncer) WithDegradedInertia(inertia status.Inertia) *StatusSyncer {
	c.degradedInertia = inertia
	return c
}

// WithAvailableInertia says how long each FooAvailable=False must last. The default is a minute.
func (c *StatusSyncer) WithAvailableInertia(inertia status.Inertia) *StatusSyncer {
	c.availableInertia = inertia
	return c
}

// WithVersionRemoval is library-go's: stored versions that the version getter lacks are removed.
func (c *StatusSyncer) WithVersionRemoval() *StatusSyncer {
	c.removeVersions = true
	return c
}

// WithDelays replaces the delays that d sets, and leaves the others. Stall is 45 minutes by default.
// Degraded replaces the usual inertia, but shortens none of the longer ones.
func (c *StatusSyncer) WithDelays(d conditions.Delays) *StatusSyncer {
	c.delays = conditions.Delays{
		Unavailable: cmp.Or(d.Unavailable, c.delays.Unavailable), Degraded: cmp.Or(d.Degraded, c.delays.Degraded),
		Recovery: cmp.Or(d.Recovery, c.delays.Recovery), Stall: cmp.Or(d.Stall, c.delays.Stall),
	}
	return c
}

// WithAdjust gives single conditions a role, delays or progress of their own, as [operatorstatus.Source].Adjust says.
func (c *StatusSyncer) WithAdjust(adjust func(operatorv1.OperatorCondition, *conditions.Report)) *StatusSyncer {
	c.adjust = adjust
	return c
}

// WithOperands also holds a release until the version getter has these versions. It is for a controller that
// sets its operand's version once that runs.
func (c *StatusSyncer) WithOperands(versions map[string]string) *StatusSyncer {
	c.operands = maps.Clone(versions)
	return c
}

// WithRelease is for an operator that has its release in another place than $OPERATOR_IMAGE_VERSION.
func (c *StatusSyncer) WithRelease(release string) *StatusSyncer {
	c.release = release
	return c
}

// WithSources declares further sources, which call [StatusSyncer.Report] rather than write to the operator resource.
func (c *StatusSyncer) WithSources(names ...string) *StatusSyncer {
	c.sources = append(c.sources, names...)
	return c
}

// WithShadow makes a controller that never writes, to run beside library-go's. It tells how its status would
// differ, as [reporter.Config].Shadow says, and which workloads still hold a version that library-go has
// published. If tell is nil, that is logged.
func (c *StatusSyncer) WithShadow(tell func(differences []conditions.Change)) *StatusSyncer {
	c.shadow = newShadow(c.name, tell)
	return c
}

// Name returns the ClusterOperator's name.
func (c *StatusSyncer) Name() string { return c.name }

// Report is [reporter.Reporter.Report], for the sources of [StatusSyncer.WithSources].
func (c *StatusSyncer) Report(report conditions.Report) error {
	r, err := c.reporter()
	if err == nil {
		err = r.Report(report)
	}
	if err == nil {
		c.further.Store(report.Source, report)
	}
	return err
}

// Run keeps the ClusterOperator until ctx ends.
func (c *StatusSyncer) Run(ctx context.Context, workers int) {
	c.running.Store(true)
	c.factory.WithSync(c.Sync).WithPostStartHooks(c.store, c.watchVersions).ToController("SteadyState_"+c.name, c.recorder).Run(ctx, workers)
}

func (c *StatusSyncer) store(ctx context.Context, _ factory.SyncContext) error {
	r, err := c.reporter()
	if err != nil {
		return err
	}
	return r.Start(ctx)
}

func (c *StatusSyncer) watchVersions(ctx context.Context, syncCtx factory.SyncContext) error {
	for changed := c.versions.VersionChangedChannel(); ctx.Err() == nil; {
		syncCtx.Queue().Add(factory.DefaultQueueKey)
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil
}

func (c *StatusSyncer) newReporter() (*reporter.Reporter, error) {
	switch {
	case c.release == "":
		return nil, errors.New("the release is not known: set OPERATOR_IMAGE_VERSION in the operator's Deployment, or call WithRelease")
	case c.workloads.client == nil:
		return nil, errors.New("there is no client for the workloads: pass kubeClient.AppsV1()")
	}
	policy := operatorstatus.Source{}.Policy(c.release)
	stall := cmp.Or(c.delays.Stall, policy.Delays.Stall)
	policy.Delays, policy.Delays.Stall = c.delays, stall
	policy.Sources, policy.RelatedObjects, policy.KeepVersions = append(policy.Sources, c.sources...), c.related, !c.removeVersions

	config := reporter.Config{Name: c.name, Policy: policy, Poll: conditions.Never, OnChange: c.record}
	config.Clock, _ = c.clock.(reporter.Clock)
	if c.shadow != nil {
		config.Shadow = c.shadow.differs
	}
	return reporter.New(c.client.ClusterOperators(), config)
}

// record gives library-go's events. Tools that draw an upgrade's timeline read them.
func (c *StatusSyncer) record(_ *configv1.ClusterOperator, changes []conditions.Change) {
	var others []string
	for _, change := range changes {
		if change.Operand == "" {
			others = append(others, change.String())
			continue
		}
		c.recorder.Eventf("OperatorVersionChanged", "clusteroperator/%s version %q changed from %q to %q", c.name, change.Operand, change.From, change.To)
	}
	if len(others) > 0 {
		c.recorder.Eventf("OperatorStatusChanged", "Status for clusteroperator/%s changed: %s", c.name, strings.Join(others, ","))
	}
}
