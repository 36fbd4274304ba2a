//go:build go1.25

package librarygo_test

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/library-go/pkg/controller/factory"
	"github.com/openshift/library-go/pkg/operator/management"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/librarygo"
	"github.com/steadystate/steadystate/internal/fixture"
)

func is(typ string, status operatorv1.ConditionStatus) operatorv1.OperatorCondition {
	return operatorv1.OperatorCondition{Type: typ, Status: status, Reason: "Cause"}
}

func (m *memoryOperator) condition(typ configv1.ClusterStatusConditionType) configv1.ClusterOperatorStatusCondition {
	c, _ := conditions.Find(m.status().Conditions, typ)
	return c
}

// has gives the operator a healthy workload, and its entry in status.generations.
func (m *memoryOperator) has(resource string, workload runtime.Object) {
	require.NoError(m.t, m.kube.Tracker().Add(workload))
	meta := workload.(metav1.Object)
	m.edit(func(obj *operatorv1.Authentication) {
		obj.Status.Generations = append(obj.Status.Generations, operatorv1.GenerationStatus{Group: "apps", Resource: resource, Namespace: meta.GetNamespace(), Name: meta.GetName()})
	})
}

func TestWhatHoldsAnUpgrade(t *testing.T) {
	deployment := func(image string) func(*memoryOperator) {
		return func(m *memoryOperator) { m.has("deployments", fixture.Deployment("web", image, 2)) }
	}
	for _, test := range []struct {
		name    string
		arrange func(*memoryOperator)
		// held is what Progressing says after 10 minutes. Without it, the release is published after a minute.
		held string
	}{
		{"nothing but the minute", func(*memoryOperator) {}, ""},
		{"a workload at the new image", deployment(imageAt("2")), ""},
		{"also with a digest that a webhook has added", deployment(imageAt("2") + "@sha256:0123"), ""},
		{"an old Deployment", deployment(imageAt("1")), "do not name its image example.com/web:1"},
		{"one whose image is the start of the new", deployment("example.com/web"), "do not name"},
		{"an old DaemonSet", func(m *memoryOperator) { m.has("daemonsets", fixture.DaemonSet("web", imageAt("1"), 2)) }, "do not name"},
		{"an old StatefulSet", func(m *memoryOperator) { m.has("statefulsets", fixture.StatefulSet("web", imageAt("1"), 2)) }, "do not name"},
		{"an entry of another kind", func(m *memoryOperator) { m.has("replicasets", &appsv1.ReplicaSet{}) }, ""},
		{"a workload that cannot be read", func(m *memoryOperator) {
			deployment(imageAt("2"))(m)
			m.kube.PrependReactor("get", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, errors.New("forbidden") })
		}, "could not be checked: forbidden"},
		{"a controller that fails", func(m *memoryOperator) { m.set(is("WebDeploymentDegraded", "True")) }, "WebDeploymentDegraded"},
		{"one whose fault does not count", func(m *memoryOperator) { m.set(is("IgnoredDegraded", "True"), is("NeverDegraded", "True")) }, ""},
		{"Removed, in an operator that is not removable", func(m *memoryOperator) {
			management.SetOperatorNotRemovable()
			m.becomes(operatorv1.Removed)
		}, "does not support"},
		{"Unmanaged, in one that is always managed", func(m *memoryOperator) {
			management.SetOperatorAlwaysManaged()
			m.becomes(operatorv1.Unmanaged)
		}, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			defer management.SetOperatorRemovable()
			defer management.SetOperatorUnmanageable()
			inVirtualTime(t, func(t *testing.T, m *memoryOperator) {
				m.run(m.ours())
				elapse(time.Minute)
				m.start("2")
				m.versions.SetVersion("operator", "2")
				test.arrange(m)
				m.run(m.ours().WithAdjust(func(c operatorv1.OperatorCondition, part *conditions.Report) {
					switch c.Type {
					case "IgnoredDegraded":
						part.Role = conditions.Informational
					case "NeverDegraded":
						part.Delays.Degraded = conditions.Never
					}
				}))
				upgrading := state{Available: true, Progressing: true, Version: "1"}
				elapse(59 * time.Second)
				assert.Equal(t, upgrading, m.state())
				if test.held == "" {
					elapse(12 * time.Second)
					assert.Equal(t, healthyAt("2"), m.state())
					return
				}
				elapse(9 * time.Minute)
				assert.Equal(t, upgrading, m.state())
				assert.Contains(t, m.condition(configv1.OperatorProgressing).Message, test.held)
			})
		})
	}
}

func TestAnUnnamedImageHoldsUntilItsGenerationMoves(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, m *memoryOperator) {
		d := fixture.Deployment("web", "built-in:1", 2)
		m.has("deployments", d)
		m.run(m.ours())
		elapse(time.Minute)
		require.Equal(t, healthyAt("1"), m.state(), "an install has no old image")

		m.start("2")
		m.versions.SetVersion("operator", "2")
		var calls atomic.Int32
		m.run(m.ours().WithRelatedObjectsFunc(func() (bool, []configv1.ObjectReference) { calls.Add(1); return true, nil }))
		elapse(44 * time.Minute)
		assert.False(t, m.state().Degraded)
		assert.Less(t, calls.Load(), int32(44+10), "the function for related objects is called once a minute, as by library-go")
		elapse(2 * time.Minute)
		assert.Contains(t, m.condition(configv1.OperatorDegraded).Message, "restart its rollout")

		for _, version := range []string{"1", "2"} { // it is scaled, and then changed in another way
			generation := d.Generation + 1
			d = fixture.Deployment("web", "built-in:1", 3)
			d.Generation, d.Status.ObservedGeneration = generation, generation
			_, err := m.kube.AppsV1().Deployments(d.Namespace).Update(t.Context(), d, metav1.UpdateOptions{})
			require.NoError(t, err)
			elapse(time.Minute)
			assert.Equal(t, version, m.state().Version)
		}
		m.kube.ClearActions()
		elapse(time.Hour)
		assert.Empty(t, m.kube.Actions(), "workloads are read only while a release is pending")
	})
}

func TestWhenAConditionIsDegraded(t *testing.T) {
	longer := func(c *librarygo.StatusSyncer) {
		c.WithDelays(conditions.Delays{Degraded: 15 * time.Minute}).WithDelays(conditions.Delays{Recovery: time.Minute})
	}
	defaults := func(*librarygo.StatusSyncer) {}
	for _, test := range []struct {
		typ     string
		option  func(*librarygo.StatusSyncer)
		minutes int
	}{
		{"RouteDegraded", defaults, 2},
		{"APIServerDeploymentDegraded", defaults, 30},
		{"NodeControllerDegraded", defaults, 10},
		{"RouteDegraded", longer, 15},
		{"APIServerDeploymentDegraded", longer, 30},
		{"WebProgressing", longer, 45},
		{"WebProgressing", func(c *librarygo.StatusSyncer) { c.WithDelays(conditions.Delays{Stall: time.Hour}) }, 60},
	} {
		t.Run(test.typ, func(t *testing.T) {
			inVirtualTime(t, func(t *testing.T, m *memoryOperator) {
				controller := m.ours()
				test.option(controller)
				m.run(controller)
				elapse(time.Minute)
				m.set(is(test.typ, "True"))
				elapse(time.Duration(test.minutes)*time.Minute - time.Second)
				assert.False(t, m.state().Degraded)
				elapse(2 * time.Second)
				assert.True(t, m.state().Degraded)
			})
		})
	}
}

func TestUnmanaged(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, m *memoryOperator) {
		m.run(m.ours())
		elapse(time.Minute)
		m.set(is("WebAvailable", "False"))
		elapse(20 * time.Second)
		m.becomes(operatorv1.Unmanaged)
		elapse(44 * time.Minute)
		assert.Equal(t, state{Available: true, NotUpgradeable: true, Version: "1"}, m.state())
		assert.Equal(t, "Unmanaged", m.condition(configv1.OperatorAvailable).Reason)
		elapse(24 * time.Hour)
		assert.Equal(t, state{Available: true, Degraded: true, NotUpgradeable: true, Version: "1"}, m.state())
		assert.Equal(t, "Unmanaged", m.condition(configv1.OperatorDegraded).Reason)

		m.becomes(operatorv1.Managed)
		elapse(59 * time.Second)
		assert.True(t, m.state().Available, "an outage that was repaired meanwhile gets its delay again")
		elapse(2 * time.Second)
		assert.False(t, m.state().Available)
	})
}

func TestFurtherSourcesAndVersionRemoval(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, m *memoryOperator) {
		controller := m.ours().WithSources("certificates")
		m.run(controller)
		elapse(time.Minute)
		assert.Empty(t, m.state().Version)
		require.Error(t, controller.Report(conditions.Report{Source: "typo"}))
		require.NoError(t, controller.Report(conditions.Report{Source: "certificates"}))
		elapse(time.Minute)
		assert.Len(t, m.status().Versions, 2)

		m.start("1")
		m.versions.SetVersion("operator", "1")
		m.run(m.ours().WithVersionRemoval())
		elapse(time.Minute)
		assert.Equal(t, []configv1.OperandVersion{{Name: "operator", Version: "1"}}, m.status().Versions)
	})
}

func TestSyncAloneStoresTheStatus(t *testing.T) {
	m := newMemoryOperator(t)
	syncContext := factory.NewSyncContext("test", memoryRecorder())
	defer syncContext.Queue().ShutDown()
	m.release = ""
	require.ErrorContains(t, m.ours().Sync(t.Context(), syncContext), "set OPERATOR_IMAGE_VERSION")
	controller := m.ours().WithRelease("1").WithSources("certificates")
	require.NoError(t, controller.Report(conditions.Report{Source: "certificates"}))
	require.NoError(t, controller.Sync(t.Context(), syncContext))
	assert.Equal(t, healthyAt("1"), m.state())

	require.NoError(t, controller.Report(conditions.Report{Source: "certificates", Findings: []conditions.Finding{{Effect: conditions.Terminal}}}))
	require.NoError(t, controller.Sync(t.Context(), syncContext))
	assert.True(t, m.state().Degraded)
}
