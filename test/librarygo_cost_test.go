package test

import (
	"context"
	"fmt"
	"strconv"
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
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/events"
	libstatus "github.com/openshift/library-go/pkg/operator/status"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/operatorstatus"
	"github.com/steadystate/steadystate/conditions/reporter"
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

// memoryOperator is a healthy operator at release 1, on client-go's fake clientsets.
type memoryOperator struct {
	resources *operatorfake.Clientset
	operators *configfake.Clientset
	resource  listedResource
	versions  libstatus.VersionGetter
	recorder  events.InMemoryRecorder
}

// fiftyConditions has the proportions of the authentication operator's: 43 prefixes, most with only Degraded.
func fiftyConditions() []operatorv1.OperatorCondition {
	var list []operatorv1.OperatorCondition
	add := func(count int, typ configv1.ClusterStatusConditionType) {
		for i := range count {
			list = append(list, operatorv1.OperatorCondition{
				Type: "OAuthServerController" + strconv.Itoa(i) + string(typ), Status: healthyStatus[typ], Reason: "AsExpected",
				LastTransitionTime: metav1.NewTime(time.Now().Add(-time.Hour)),
			})
		}
	}
	add(43, "Degraded")
	add(4, "Available")
	add(2, "Progressing")
	add(1, "Upgradeable")
	list[5].Message, list[46].Message, list[47].Message = "All master nodes are ready", "3 nodes are active", "3 nodes are at revision 9"
	return list
}

func newMemoryOperator(t testing.TB) *memoryOperator {
	obj := &operatorv1.Authentication{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}
	obj.Status.Conditions = fiftyConditions()
	m := &memoryOperator{
		resources: operatorfake.NewClientset(obj),
		operators: configfake.NewClientset(&co{ObjectMeta: metav1.ObjectMeta{Name: "authentication"}}),
		versions:  libstatus.NewVersionGetter(), recorder: memoryRecorder(),
	}
	m.versions.SetVersion("operator", "1")
	m.versions.SetVersion("oauth-openshift", "1_openshift")

	informers := operatorinformers.NewSharedInformerFactory(m.resources, 0)
	typed := informers.Operator().V1().Authentications()
	m.resource = listedResource{informer: typed.Informer(), lister: typed.Lister()}
	informers.Start(t.Context().Done())
	informers.WaitForCacheSync(t.Context().Done())
	return m
}

func (m *memoryOperator) statusSyncer(ctx context.Context) *libstatus.StatusSyncer {
	informers := configinformers.NewSharedInformerFactory(m.operators, 0)
	syncer := libstatus.NewClusterOperatorStatusController("authentication", namespaceOnly, m.operators.ConfigV1(),
		informers.Config().V1().ClusterOperators(), m.resource, m.versions, m.recorder, clock.RealClock{})
	informers.Start(ctx.Done())
	informers.WaitForCacheSync(ctx.Done())
	return syncer
}

func (m *memoryOperator) state(t testing.TB) state {
	obj, err := m.operators.Tracker().Get(resourceOf(operatorKind), "", "authentication")
	require.NoError(t, err)
	return conditionstest.StateOf(obj.(*co).Status)
}

func (m *memoryOperator) writes() (count int) {
	for _, action := range m.operators.Actions() {
		if action.GetVerb() == "update" {
			count++
		}
	}
	return count
}

// BenchmarkSync is one reconcile in which nothing has changed, from the listers to the decision not to write.
func BenchmarkSync(b *testing.B) {
	measure := func(b *testing.B, m *memoryOperator, reconcile func() error) {
		require.Eventually(b, func() bool {
			m.operators.ClearActions()
			return reconcile() == nil && m.writes() == 0 && m.state(b) == state{Available: true, Version: "1"}
		}, time.Minute, 50*time.Millisecond)
		m.operators.ClearActions()
		b.ReportAllocs()
		for b.Loop() {
			if err := reconcile(); err != nil {
				b.Fatal(err)
			}
		}
		require.Zero(b, m.writes())
	}

	b.Run("50/impl=steadystate", func(b *testing.B) {
		m := newMemoryOperator(b)
		source := operatorstatus.Source{Operands: m.versions.GetVersions(), Inertia: libstatus.MustNewInertia(2 * time.Minute).Inertia}
		policy := source.Policy("1")
		policy.RelatedObjects = namespaceOnly
		r, err := reporter.New(m.operators.ConfigV1().ClusterOperators(), reporter.Config{Name: "authentication", Policy: policy})
		require.NoError(b, err)
		go func() { assert.NoError(b, r.Start(b.Context())) }()
		measure(b, m, func() error {
			spec, status, _, err := m.resource.GetOperatorState()
			if err != nil {
				return err
			}
			return r.Report(source.Report(spec, status, m.versions.GetVersions()))
		})
	})
	b.Run("50/impl=baseline", func(b *testing.B) {
		m := newMemoryOperator(b)
		syncer, syncContext := m.statusSyncer(b.Context()), factory.NewSyncContext("status", m.recorder)
		measure(b, m, func() error { return syncer.Sync(b.Context(), syncContext) })
	})
}

// disturbance edits one FooDegraded condition. It is called once a second.
type disturbance func(c *operatorv1.OperatorCondition, second int)

// perMinute is what one status writer asked of the server. Each of library-go's events is a request too.
type perMinute struct {
	reads, writes, events float64
	degraded              bool
}

// requestsOf runs a writer for a minute to settle, and then counts for ten minutes of virtual time.
func requestsOf(t *testing.T, run func(context.Context, *memoryOperator), disturb disturbance) (rate perMinute) {
	const minutes = 10
	synctest.Test(t, func(t *testing.T) {
		m := newMemoryOperator(t)
		var running sync.WaitGroup
		running.Go(func() { run(t.Context(), m) })
		t.Cleanup(func() {
			running.Wait()
			time.Sleep(time.Minute) // for the workers, which nothing waits for
		})
		time.Sleep(time.Minute)
		synctest.Wait() // the recorder's Events takes no lock
		require.Equal(t, state{Available: true, Version: "1"}, m.state(t))
		m.operators.ClearActions()
		eventsBefore := len(m.recorder.Events())

		resources := m.resources.OperatorV1().Authentications()
		for second := range minutes * 60 {
			obj, err := resources.Get(t.Context(), "cluster", metav1.GetOptions{})
			require.NoError(t, err)
			c := obj.Status.Conditions[1]
			disturb(&c, second)
			if c != obj.Status.Conditions[1] {
				v1helpers.SetOperatorCondition(&obj.Status.Conditions, c)
				_, err = resources.UpdateStatus(t.Context(), obj, metav1.UpdateOptions{})
				require.NoError(t, err)
			}
			time.Sleep(time.Second)
		}
		synctest.Wait()
		rate = perMinute{
			reads: float64(len(m.operators.Actions())-m.writes()) / minutes, writes: float64(m.writes()) / minutes,
			events: float64(len(m.recorder.Events())-eventsBefore) / minutes, degraded: m.state(t).Degraded,
		}
	})
	return rate
}

func TestRequestsBesideLibraryGo(t *testing.T) {
	ours := func(ctx context.Context, m *memoryOperator) {
		assert.NoError(t, runStatus(ctx, reporter.Config{Name: "authentication"}, m.operators.ConfigV1().ClusterOperators(),
			"1", namespaceOnly, m.resource, m.versions, nil, m.recorder))
	}
	theirs := func(ctx context.Context, m *memoryOperator) { m.statusSyncer(ctx).Run(ctx, 1) }
	flapping := func(seconds int) disturbance {
		return func(c *operatorv1.OperatorCondition, second int) {
			c.Status, c.Reason, c.Message = "False", "AsExpected", ""
			if second/seconds%2 == 0 {
				c.Status, c.Reason, c.Message = "True", "SyncError", "connection refused"
			}
		}
	}

	t.Logf("%-42s %-28s %s", "a minute: reads, writes, events", "steadystate", "library-go")
	for _, tc := range []struct {
		name       string
		disturb    disturbance
		mostWrites float64
		degraded   bool
	}{
		{"idle", func(*operatorv1.OperatorCondition, int) {}, 0, false},
		{"a fault that comes or goes every second", flapping(1), 6.5, true},
		{"a fault that comes or goes every 15 s", flapping(15), 6.5, true},
		{"an error text that changes every second", func(c *operatorv1.OperatorCondition, second int) {
			c.Status, c.Reason, c.Message = "True", "SyncError", fmt.Sprintf("read tcp 10.0.0.1:%d: connection reset", 30000+second)
		}, 6.5, true},
	} {
		we, they := requestsOf(t, ours, tc.disturb), requestsOf(t, theirs, tc.disturb)
		row := func(r perMinute) string {
			return fmt.Sprintf("%4.1f %4.1f %4.1f Degraded=%t", r.reads, r.writes, r.events, r.degraded)
		}
		t.Logf("%-42s %-28s %s", tc.name, row(we), row(they))
		assert.LessOrEqual(t, we.writes, min(tc.mostWrites, they.writes), tc.name)
		assert.LessOrEqual(t, we.reads, we.writes+1.5, tc.name)
		assert.Equal(t, tc.degraded, we.degraded, tc.name)
	}
}
