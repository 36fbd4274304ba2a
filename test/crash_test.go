package test

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/update"
)

// TestTheAPIServerIsKilled uses a user with only the rights that it needs, since those are what a
// starting server has not loaded yet.
func TestTheAPIServerIsKilled(t *testing.T) {
	t.Parallel()
	c := ownCluster(t)
	c.kubectl(t, "create", "clusterrole", "writer", "--verb=get,create,update", "--resource=clusteroperators,clusteroperators/status")
	c.kubectl(t, "create", "clusterrolebinding", "writer", "--clusterrole=writer", "--user=writer")
	user, err := c.env.AddUser(envtest.User{Name: "writer"}, nil)
	require.NoError(t, err)
	p, written, reported := newProxy(t, user.Config()), c.newOperator(t), newName()
	r := startReporter(t, p.config, reported)
	r.stores(t)

	// Each goroutine counts upwards, and requires each update to find its last confirmed number, or
	// the new one if a reply was lost. Two share a Writer. The others have one each, so that some
	// request meets the server early.
	var wg sync.WaitGroup
	var finished atomic.Bool
	finish := func() { finished.Store(true); wg.Wait() }
	defer finish()
	confirmed := make([]int, 8)
	writers := make([]*update.Writer[*co], len(confirmed)-1)
	for i := range writers {
		writers[i] = update.NewWriter(operators(p.config), written)
	}
	counter := func(status configv1.ClusterOperatorStatus, g int) int {
		condition, _ := conditions.Find(status.Conditions, configv1.ClusterStatusConditionType("G"+strconv.Itoa(g)))
		n, _ := strconv.Atoi(condition.Message)
		return n
	}
	for g := range confirmed {
		wg.Go(func() {
			for ; !finished.Load(); time.Sleep(200 * time.Millisecond) {
				next := confirmed[g] + 1
				_, err := writers[g%len(writers)].Update(within(t, patience), func(obj *co) error {
					assert.Contains(t, []int{confirmed[g], next}, counter(obj.Status, g))
					return say("G"+strconv.Itoa(g), strconv.Itoa(next))(obj)
				})
				if !assert.NoError(t, err) {
					return
				}
				confirmed[g] = next
			}
		})
	}

	time.Sleep(time.Second)
	c.crash(t, time.Second)
	r.stores(t)
	// This report comes when the server is down.
	time.AfterFunc(500*time.Millisecond, func() {
		assert.NoError(t, r.Report(conditions.Report{Source: "web", Findings: []conditions.Finding{longBroken()}}))
	})
	c.crash(t, time.Second)
	require.NoError(t, r.Flush(within(t, patience)))
	finish()

	t.Logf("confirmed updates: %v; the server's replies by status code: %v", confirmed, p.serverReplies())
	assert.Equal(t, state{Available: true, Degraded: true, Version: "1"}, conditionstest.StateOf(c.status(t, reported)))
	for g, want := range confirmed {
		assert.Positive(t, want)
		assert.Equal(t, want, counter(c.status(t, written), g))
	}
	for _, err := range r.told() {
		assert.ErrorIs(t, err, context.DeadlineExceeded, "a slow start is told, but never as a verdict")
	}
}
