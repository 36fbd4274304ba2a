//go:build go1.25

package librarygo_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	configfake "github.com/openshift/client-go/config/clientset/versioned/fake"
	configinformers "github.com/openshift/client-go/config/informers/externalversions"
	operatorfake "github.com/openshift/client-go/operator/clientset/versioned/fake"
	operatorinformers "github.com/openshift/client-go/operator/informers/externalversions"
	operatorlisters "github.com/openshift/client-go/operator/listers/operator/v1"
	"github.com/openshift/library-go/pkg/operator/events"
	libstatus "github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubefake "k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/librarygo"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
)

// listedResource reads an operator resource from a typed lister, which costs next to nothing.
type listedResource struct {
	v1helpers.OperatorClient
	informer cache.SharedIndexInformer
	lister   operatorlisters.AuthenticationLister
}

func (r listedResource) Informer() cache.SharedIndexInformer { return r.informer }

func (r listedResource) GetOperatorState() (*operatorv1.OperatorSpec, *operatorv1.OperatorStatus, string, error) {
	obj, err := r.lister.Get("cluster")
	if err != nil {
		return nil, nil, "", err
	}
	return &obj.Spec.OperatorSpec, &obj.Status.OperatorStatus, obj.ResourceVersion, nil
}

// resync never comes in a test. Without one, an informer of client-go 0.32 waits in a way that stops virtual time.
const resync = 1000 * time.Hour

// memoryOperator is a healthy operator at release 1, on client-go's fake clientsets.
type memoryOperator struct {
	t         testing.TB
	resources *operatorfake.Clientset
	operators *configfake.Clientset
	resource  listedResource
	kube      *kubefake.Clientset
	recorder  events.InMemoryRecorder // that of the last controller, since two that share one race

	// The rest is the process that is running.
	release  string
	versions libstatus.VersionGetter
	ctx      context.Context
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

func newMemoryOperator(t testing.TB) *memoryOperator {
	obj := &operatorv1.Authentication{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
	obj.Status.Conditions = fiftyConditions()
	m := &memoryOperator{
		t: t, kube: kubefake.NewSimpleClientset(), resources: operatorfake.NewSimpleClientset(obj),
		operators: configfake.NewSimpleClientset(&co{ObjectMeta: metav1.ObjectMeta{Name: "authentication"}}),
	}
	m.start("1")
	m.versions.SetVersion("operator", "1")
	m.versions.SetVersion("oauth-openshift", "1_openshift")

	resourceInformers := operatorinformers.NewSharedInformerFactory(m.resources, resync)
	typed := resourceInformers.Operator().V1().Authentications()
	m.resource = listedResource{informer: typed.Informer(), lister: typed.Lister()}
	resourceInformers.Start(t.Context().Done())
	resourceInformers.WaitForCacheSync(t.Context().Done())
	return m
}

func inVirtualTime(t *testing.T, story func(*testing.T, *memoryOperator)) {
	synctest.Test(t, func(t *testing.T) {
		m := newMemoryOperator(t)
		t.Cleanup(func() {
			m.running.Wait()
			time.Sleep(time.Minute) // for the workers, which nothing waits for
		})
		story(t, m)
	})
}

func elapse(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// start replaces the process with one that runs no controller yet, and whose map of versions is empty.
func (m *memoryOperator) start(release string) {
	if m.cancel != nil {
		m.cancel()
		m.running.Wait()
	}
	m.release, m.versions = release, libstatus.NewVersionGetter()
	m.ctx, m.cancel = context.WithCancel(m.t.Context())
}

func (m *memoryOperator) statusSyncer(ctx context.Context) *libstatus.StatusSyncer {
	configInformers := configinformers.NewSharedInformerFactory(m.operators, resync)
	m.recorder = memoryRecorder()
	syncer := libstatus.NewClusterOperatorStatusController("authentication", namespaceOnly, m.operators.ConfigV1(),
		configInformers.Config().V1().ClusterOperators(), m.resource, m.versions, m.recorder, clock.RealClock{})
	configInformers.Start(ctx.Done())
	configInformers.WaitForCacheSync(ctx.Done())
	return syncer
}

func (m *memoryOperator) runStatusSyncer() {
	syncer := m.statusSyncer(m.ctx)
	m.running.Go(func() { syncer.Run(m.ctx, 1) })
}

func (m *memoryOperator) ours() *librarygo.StatusSyncer {
	configInformers := configinformers.NewSharedInformerFactory(m.operators, resync)
	m.recorder = memoryRecorder()
	controller := inEnvironment(m.t, m.release, []string{imageAt(m.release)}, func() *librarygo.StatusSyncer {
		return librarygo.NewClusterOperatorStatusController("authentication", namespaceOnly, m.operators.ConfigV1(),
			configInformers.Config().V1().ClusterOperators(), m.resource, m.versions, m.recorder, clock.RealClock{}, m.kube.AppsV1())
	})
	configInformers.Start(m.ctx.Done())
	configInformers.WaitForCacheSync(m.ctx.Done())
	return controller
}

func (m *memoryOperator) run(controller *librarygo.StatusSyncer) {
	m.running.Go(func() { controller.Run(m.ctx, 1) })
}

// edit changes the operator resource.
func (m *memoryOperator) edit(change func(*operatorv1.Authentication)) {
	resources := m.resources.OperatorV1().Authentications()
	obj, err := resources.Get(m.t.Context(), "cluster", metav1.GetOptions{})
	require.NoError(m.t, err)
	change(obj)
	_, err = resources.Update(m.t.Context(), obj, metav1.UpdateOptions{})
	require.NoError(m.t, err)
}

func (m *memoryOperator) becomes(to operatorv1.ManagementState) {
	m.edit(func(obj *operatorv1.Authentication) { obj.Spec.ManagementState = to })
}

func (m *memoryOperator) set(list ...operatorv1.OperatorCondition) {
	m.edit(func(obj *operatorv1.Authentication) {
		for _, c := range list {
			v1helpers.SetOperatorCondition(&obj.Status.Conditions, c)
		}
	})
}

func (m *memoryOperator) status() configv1.ClusterOperatorStatus {
	obj, err := m.operators.Tracker().Get(configv1.GroupVersion.WithResource("clusteroperators"), "", "authentication")
	require.NoError(m.t, err)
	return obj.(*co).Status
}

func (m *memoryOperator) state() state { return conditionstest.StateOf(m.status()) }

func (m *memoryOperator) writes() (count int) {
	for _, action := range m.operators.Actions() {
		if action.GetVerb() == "update" {
			count++
		}
	}
	return count
}

// runShadow returns a function that lets time pass, and gives what the shadow has said since its last call.
func (m *memoryOperator) runShadow(operands map[string]string) func(time.Duration) []string {
	calls := make(chan string, 100)
	m.run(m.ours().WithOperands(operands).WithShadow(func(differences []conditions.Change) {
		line := "agrees"
		if len(differences) > 0 {
			line = differences[0].String()
		}
		assert.LessOrEqual(m.t, len(differences), 1)
		calls <- line
	}))
	return func(d time.Duration) (said []string) {
		for elapse(d); len(calls) > 0; {
			said = append(said, <-calls)
		}
		return said
	}
}

func TestAShadowBesideLibraryGo(t *testing.T) {
	type condition = operatorv1.OperatorCondition
	inVirtualTime(t, func(t *testing.T, m *memoryOperator) {
		m.runStatusSyncer()
		said := m.runShadow(nil)
		assert.Equal(t, []string{"agrees"}, said(time.Minute))

		t.Log("a rollout, in which the two only race")
		m.set(condition{Type: "WebProgressing", Status: "True", Reason: "Deploying"})
		assert.Empty(t, said(time.Minute))
		m.set(condition{Type: "WebProgressing", Status: "False"})
		assert.Empty(t, said(time.Minute))

		t.Log("an outage of 50 seconds")
		m.set(condition{Type: "WebAvailable", Status: "False", Reason: "NoPod"})
		assert.Equal(t, []string{"Available: False -> True (AsExpected): OAuthServerController3Available: 3 nodes are active"}, said(50*time.Second))
		m.set(condition{Type: "WebAvailable", Status: "True"})
		assert.Equal(t, []string{"agrees"}, said(time.Minute))

		t.Log("a fault, which must stay away for 30 seconds")
		m.set(condition{Type: "RouteDegraded", Status: "True", Reason: "SyncError", Message: "not admitted"})
		said(5 * time.Minute) // library-go may be up to a minute late
		require.True(t, m.state().Degraded)
		m.set(condition{Type: "RouteDegraded", Status: "False"})
		lines := said(time.Minute)
		require.Len(t, lines, 2)
		assert.Contains(t, lines[0], "Degraded: False -> True (Route_SyncError)")
		assert.Equal(t, "agrees", lines[1])

		t.Log("a restart with an operand that is never set")
		m.start("1")
		m.runStatusSyncer()
		m.versions.SetVersion("operator", "1")
		said = m.runShadow(map[string]string{"typo": "1"})
		assert.Equal(t, []string{
			"agrees", `version of operator: 1 -> 1: the next release would be held by operator-resource (typo: waiting for version "1")`,
		}, said(24*time.Hour))
		assert.False(t, hasTimers(m.status()))
	})
}

// The static pod operators fill their map from the ClusterOperator, and set "operator" after the rollout.
func TestAnOldOperatorEntryIsAwaitedAndNoFault(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, m *memoryOperator) {
		m.run(m.ours())
		elapse(time.Minute)
		m.start("2")
		m.versions.SetVersion("operator", "1")
		m.run(m.ours())
		elapse(time.Minute)
		progressing, _ := conditions.Find(m.status().Conditions, configv1.OperatorProgressing)
		assert.Equal(t, operatorstatus.ReasonAwaitingVersion, progressing.Reason)
		m.versions.SetVersion("operator", "2")
		elapse(5 * time.Second)
		assert.Equal(t, state{Available: true, Version: "2"}, m.state())
	})
}

func TestRelatedObjectsStayWhileTheyAreNotKnown(t *testing.T) {
	plugin := configv1.ObjectReference{Resource: "plugins", Name: "monitoring"}
	inVirtualTime(t, func(t *testing.T, m *memoryOperator) {
		for _, process := range []struct {
			known       bool
			gives, want []configv1.ObjectReference
		}{
			{false, nil, namespaceOnly},
			{true, []configv1.ObjectReference{plugin}, []configv1.ObjectReference{namespaceOnly[0], plugin}},
			{false, nil, []configv1.ObjectReference{namespaceOnly[0], plugin}},
			{true, nil, namespaceOnly},
		} {
			m.start("1")
			m.run(m.ours().WithRelatedObjectsFunc(func() (bool, []configv1.ObjectReference) { return process.known, process.gives }))
			elapse(time.Minute)
			assert.Equal(t, process.want, m.status().RelatedObjects)
		}
	})
}

func TestAdjustments(t *testing.T) {
	type condition = operatorv1.OperatorCondition
	inVirtualTime(t, func(t *testing.T, m *memoryOperator) {
		done := time.Now().Add(5 * 16 * time.Minute)
		oldNodes := func() int { return int(time.Until(done)/(16*time.Minute)) + 1 }
		m.run(m.ours().WithAdjust(func(c operatorv1.OperatorCondition, part *conditions.Report) {
			switch c.Type {
			case "NodeInstallerProgressing":
				part.Remaining = oldNodes()
			case "CustomRouteDegraded":
				part.Role = conditions.Informational
			}
		}).WithAvailableInertia(libstatus.MustNewInertia(5 * time.Minute).Inertia))
		elapse(time.Second)
		m.set(condition{Type: "NodeInstallerProgressing", Status: "True"}, condition{Type: "CustomRouteDegraded", Status: "True"})
		elapse(time.Hour)
		m.set(condition{Type: "APIServicesAvailable", Status: "False"})
		elapse(4 * time.Minute)
		assert.Equal(t, state{Available: true, Progressing: true, Version: "1"}, m.state())
		elapse(time.Minute)
		assert.Equal(t, state{Progressing: true, Version: "1"}, m.state())
	})
}
