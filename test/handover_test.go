package test

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/contract"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

// newLife returns a cluster of its own with the example's manifests, about to install 1.0.0.
func newLife(t *testing.T) *life {
	l := &life{cluster: ownCluster(t), t: t, release: "1.0.0"}
	l.kubectl(t, "apply", "-f", manifestDir)
	return l
}

// operatorProxy gives its clients the rights of the example's manifests.
func (l *life) operatorProxy() *proxy {
	user, err := l.env.AddUser(envtest.User{Name: serviceAccount}, nil)
	require.NoError(l.t, err)
	return newProxy(l.t, user.Config())
}

// completeInstall gives a running operator its pods and its image.
func (l *life) completeInstall() {
	l.setPods(2, "NewReplicaSetAvailable")
	l.setImport(fx.Has("latest", 2))
	l.reaches(state{Available: true, Version: l.release})
}

// watchStatus records every status from now on. The function that it returns ends that.
func (l *life) watchStatus() func() []contract.Snapshot {
	list, err := operators(l.config).List(l.t.Context(), metav1.ListOptions{})
	require.NoError(l.t, err)
	watch, err := operators(l.config).Watch(l.t.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	require.NoError(l.t, err)
	var history []contract.Snapshot
	var wg sync.WaitGroup
	wg.Go(func() {
		for event := range watch.ResultChan() {
			if obj, ok := event.Object.(*co); ok {
				history = append(history, contract.Snapshot{Time: time.Now(), Status: obj.Status})
			}
		}
	})
	return func() []contract.Snapshot {
		watch.Stop()
		wg.Wait()
		return history
	}
}

func (l *life) leaseHolder() string {
	var lease coordinationv1.Lease
	require.NoError(l.t, l.client.Get(l.t.Context(), client.ObjectKey{Namespace: namespace, Name: "example-operator"}, &lease))
	return ptr.Deref(lease.Spec.HolderIdentity, "")
}

// candidate is one operator, behind a proxy that counts its requests and can keep it from its lease.
type candidate struct {
	process
	leaseRequests, statusRequests atomic.Int64
	cutOff                        atomic.Bool
}

// startCandidate returns once the operator has asked for the lease.
func (l *life) startCandidate(binary, release string) *candidate {
	c, p := &candidate{}, l.operatorProxy()
	p.inject(refuse(http.StatusServiceUnavailable).when(func(r *http.Request) bool {
		switch {
		case strings.Contains(r.URL.Path, "/clusteroperators"):
			c.statusRequests.Add(1)
		case strings.Contains(r.URL.Path, "/leases"):
			c.leaseRequests.Add(1)
			return c.cutOff.Load()
		}
		return false
	}))
	c.process = launch(l.t, binary, operatorArgs(p.kubeconfig(l.t), release, neverDegraded, "--lease=40s")...)
	l.eventually(func(t *assert.CollectT) { assert.Positive(t, c.leaseRequests.Load()) })
	return c
}

func TestHandOver(t *testing.T) {
	t.Parallel()
	l, binary := newLife(t), buildOperator(t)
	first := l.startCandidate(binary, "1.0.0")
	l.completeInstall()
	history := l.watchStatus()
	second := l.startCandidate(binary, "1.0.0")

	t.Log("the leader is stopped in the middle of a Degraded delay")
	holder := l.leaseHolder()
	l.waitGoesOn(func() {
		assert.Zero(t, second.statusRequests.Load(), "a standby leaves the ClusterOperator alone")
		first.stop(t)
	})
	assert.NotContains(t, first.output(t), "metrics server", "it opens no port unless it is asked to")
	assert.NotContains(t, []string{"", holder}, l.leaseHolder())

	t.Log("the leader cannot renew its lease, while the next release stands by")
	third := l.startCandidate(binary, "2.0.0")
	second.cutOff.Store(true)
	require.Error(t, second.wait())
	require.Contains(t, second.output(t), "leader election lost")
	l.release = "2.0.0"
	l.setPods(2, "NewReplicaSetAvailable")
	l.reaches(state{Available: true, Version: "2.0.0"})
	third.stop(t)

	snapshots := history()
	var versions []string
	for _, s := range snapshots {
		assert.True(t, conditionstest.StateOf(s.Status).Available)
		versions = append(versions, conditions.Version(s.Status))
	}
	assert.Equal(t, []string{"1.0.0", "2.0.0"}, slices.Compact(versions))
	conditionstest.KeepsContract(t, snapshots)
}
