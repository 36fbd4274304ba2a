//go:build go1.25

package librarygo_test

import (
	"fmt"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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

// BenchmarkSync is one reconcile in which nothing has changed, from the listers to the decision not to write.
func BenchmarkSync(b *testing.B) {
	measure := func(b *testing.B, m *memoryOperator, reconcile func() error) {
		require.Eventually(b, func() bool {
			m.operators.ClearActions()
			return reconcile() == nil && m.writes() == 0 && m.state() == state{Available: true, Version: "1"}
		}, patience, 50*time.Millisecond)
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
		controller, syncContext := m.ours(), factory.NewSyncContext("status", memoryRecorder())
		m.run(controller)
		require.Eventually(b, func() bool { return m.state().Available }, patience, 50*time.Millisecond)
		measure(b, m, func() error { return controller.Sync(b.Context(), syncContext) })
	})
	b.Run("50/impl=baseline", func(b *testing.B) {
		m := newMemoryOperator(b)
		syncer, syncContext := m.statusSyncer(b.Context()), factory.NewSyncContext("status", memoryRecorder())
		measure(b, m, func() error { return syncer.Sync(b.Context(), syncContext) })
	})
}

// disturbance edits one FooDegraded condition. It is called once a second.
type disturbance func(c *operatorv1.OperatorCondition, second int)

// perMinute is what one status writer asked of the server. Each event is a request too.
type perMinute struct {
	reads, writes, events float64
	degraded              bool
}

func (r perMinute) total() float64 { return r.reads + r.writes + r.events }

// requestsOf runs a writer for a minute to settle, and then counts for ten minutes of virtual time.
func requestsOf(t *testing.T, run func(*memoryOperator), disturb disturbance) (rate perMinute) {
	const minutes = 10
	inVirtualTime(t, func(t *testing.T, m *memoryOperator) {
		run(m)
		elapse(time.Minute)
		require.Equal(t, state{Available: true, Version: "1"}, m.state())
		m.operators.ClearActions()
		m.kube.ClearActions()
		eventsBefore := len(m.recorder.Events())

		c := fiftyConditions()[1]
		for second := range minutes * 60 {
			before := c
			disturb(&c, second)
			if c != before {
				m.set(c)
			}
			time.Sleep(time.Second)
		}
		synctest.Wait()
		rate = perMinute{
			reads: float64(len(m.operators.Actions())+len(m.kube.Actions())-m.writes()) / minutes, writes: float64(m.writes()) / minutes,
			events: float64(len(m.recorder.Events())-eventsBefore) / minutes, degraded: m.state().Degraded,
		}
	})
	return rate
}

func TestRequestsBesideLibraryGo(t *testing.T) {
	ours := func(m *memoryOperator) { m.run(m.ours()) }
	theirs := (*memoryOperator).runStatusSyncer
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
		name     string
		disturb  disturbance
		most     float64
		degraded bool
	}{
		{"idle", func(*operatorv1.OperatorCondition, int) {}, 0, false},
		{"a fault that comes or goes every second", flapping(1), 7, true},
		{"a fault that comes or goes every 15 s", flapping(15), 5, true},
		{"an error text that changes every second", func(c *operatorv1.OperatorCondition, second int) {
			c.Status, c.Reason, c.Message = "True", "SyncError", fmt.Sprintf("read tcp 10.0.0.1:%d: connection reset", 30000+second)
		}, 7, true},
	} {
		we, they := requestsOf(t, ours, tc.disturb), requestsOf(t, theirs, tc.disturb)
		row := func(r perMinute) string {
			return fmt.Sprintf("%4.1f %4.1f %4.1f Degraded=%t", r.reads, r.writes, r.events, r.degraded)
		}
		t.Logf("%-42s %-28s %s", tc.name, row(we), row(they))
		assert.LessOrEqual(t, we.total(), tc.most, tc.name)
		assert.True(t, we.total() < they.total() || they.total() == 0, tc.name)
		assert.Equal(t, tc.degraded, we.degraded, tc.name)
	}
}
