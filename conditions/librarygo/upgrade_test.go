//go:build go1.25

package librarygo_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/library-go/pkg/operator/deploymentcontroller"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/librarygo"
	"github.com/steadystate/steadystate/internal/fixture"
)

var idleFor = flag.Duration("idle", 12*time.Second, "how long TestBesideTheStatusSyncer leaves the operator idle")

// sideBySide is an operator with two ClusterOperators: this module's controller writes one, and library-go's
// the other. Its starter sets the entry "operator", and nothing sets another.
type sideBySide struct {
	*adopterProcess
}

func imageAt(release string) string { return "example.com/web:" + release }

// newSideBySide returns an operator that does not run yet.
func newSideBySide(t *testing.T) *sideBySide {
	s := &sideBySide{newAdopter(t).start("1")}
	_, err := s.kube.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}}, metav1.CreateOptions{})
	require.NoError(t, err)
	return s
}

// installSideBySide returns the operator at release 1, with a Deployment for each operand.
func installSideBySide(t *testing.T, operands ...string) *sideBySide {
	s := newSideBySide(t)
	s.starts("1", imageAt("1"))
	for _, operand := range operands {
		s.deploys(operand)
	}
	for _, operand := range operands {
		s.rollsOut(operand, 2)
	}
	s.shows(healthyAt("1"))
	s.libraryGoShows(healthyAt("1"))
	return s
}

func healthyAt(version string) state { return state{Available: true, Version: version} }

// restarts replaces the process with one that runs no controller yet.
func (s *sideBySide) restarts(release, image string) *adopterProcess {
	s.stop()
	time.Sleep(time.Second) // as when a pod is replaced, the two write in different seconds
	s.adopterProcess = s.start(release)
	s.images = []string{image}
	s.versions.SetVersion("operator", release)
	return s.adopterProcess
}

// starts replaces the process with one whose status controllers run, but none of the others yet.
func (s *sideBySide) starts(release, image string, options ...func(*librarygo.StatusSyncer)) {
	s.restarts(release, image).withStatusSyncer(s.name + "-library-go").withOurs(options...)
}

// runsController runs library-go's DeploymentController for the operand.
func (s *sideBySide) runsController(operand string, flags ...string) {
	d := fixture.Deployment(operand, s.images[0], 2)
	d.Namespace, d.Generation, d.Status, d.Spec.Template.Spec.Containers[0].Args = s.name, 0, appsv1.DeploymentStatus{}, flags
	manifest, err := json.Marshal(d)
	require.NoError(s.t, err)
	kubeInformers := s.kubeInformers()
	s.run(deploymentcontroller.NewDeploymentController(operand, manifest, memoryRecorder(), s.resource, s.kube, kubeInformers.Apps().V1().Deployments(), nil, nil))
	kubeInformers.Start(s.ctx.Done())
}

// deploys runs that controller, and waits until it is Progressing.
func (s *sideBySide) deploys(operand string, flags ...string) {
	s.runsController(operand, flags...)
	s.resourceHas(operand+"Progressing", operatorv1.ConditionTrue)
}

func (s *sideBySide) resourceHas(typ string, want operatorv1.ConditionStatus) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		_, status, _, err := s.resource.GetOperatorState()
		require.NoError(c, err)
		assert.True(c, v1helpers.IsOperatorConditionPresentAndEqual(status.Conditions, typ, want))
	})
}

// rollsOut plays the Deployment controller, with that many of the two pods updated.
func (s *sideBySide) rollsOut(operand string, updated int32) { s.setPods(operand, updated, 2) }

func (s *sideBySide) setPods(operand string, updated, available int32) {
	deployments := s.kube.AppsV1().Deployments(s.name)
	s.eventually(func(c *assert.CollectT) {
		d, err := deployments.Get(s.ctx, operand, metav1.GetOptions{})
		require.NoError(c, err)
		d.Status = fixture.Deployment(operand, "", 2).Status
		d.Status.ObservedGeneration, d.Status.UpdatedReplicas, d.Status.ReadyReplicas, d.Status.AvailableReplicas = d.Generation, updated, available, available
		if updated < 2 {
			d.Status.Conditions[0].Reason = "ReplicaSetUpdated"
		}
		_, err = deployments.UpdateStatus(s.ctx, d, metav1.UpdateOptions{})
		require.NoError(c, err)
	})
}

func (s *sideBySide) becomes(to operatorv1.ManagementState) {
	_, err := s.resources.OperatorV1().Authentications().Patch(s.ctx, s.name, types.MergePatchType, []byte(`{"spec":{"managementState":"`+to+`"}}`), metav1.PatchOptions{})
	require.NoError(s.t, err)
}

func (s *sideBySide) libraryGoShows(want state) {
	s.t.Helper()
	s.showsOn(s.name+"-library-go", want)
}

// holdsRelease2 waits for longer than the reporter would need to publish it.
func (s *sideBySide) holdsRelease2() {
	s.t.Helper()
	upgrading := state{Available: true, Progressing: true, Version: "1"}
	s.shows(upgrading)
	time.Sleep(2 * time.Second)
	require.Equal(s.t, upgrading, conditionstest.StateOf(s.status(s.t, s.name)))
}

func withReason(typ configv1.ClusterStatusConditionType, reason string) func(configv1.ClusterOperatorStatus) bool {
	return func(status configv1.ClusterOperatorStatus) bool {
		c, _ := conditions.Find(status.Conditions, typ)
		return c.Reason == reason
	}
}

func TestBesideTheStatusSyncer(t *testing.T) {
	t.Parallel()
	for name, story := range map[string]func(*testing.T){
		"a new image is published once its pods run, where library-go publishes at the start": func(t *testing.T) {
			s := installSideBySide(t, "web")
			s.starts("2", imageAt("2"))
			s.libraryGoShows(healthyAt("2"))
			s.holdsRelease2()
			s.skipAMinute()
			s.holdsRelease2()
			s.deploys("web")
			s.rollsOut("web", 1)
			s.holdsRelease2()
			s.rollsOut("web", 2)
			s.shows(healthyAt("2"))

			s.eventually(func(c *assert.CollectT) {
				assert.Contains(c, s.events.recorded(), `OperatorVersionChanged: clusteroperator/`+s.name+` version "operator" changed from "1" to "2"`)
			})
			assert.Contains(t, s.events.recorded()[0], "OperatorStatusChanged: Status for clusteroperator/"+s.name+" changed: Progressing: False -> True")
		},
		"so is a release that changes only a flag": func(t *testing.T) {
			s := installSideBySide(t, "web")
			s.starts("2", imageAt("1"))
			s.libraryGoShows(healthyAt("2"))
			s.holdsRelease2()
			s.deploys("web", "--new")
			s.skipAMinute()
			s.rollsOut("web", 1)
			s.holdsRelease2()
			s.rollsOut("web", 2)
			s.shows(healthyAt("2"))
		},
		"and an image that the environment does not name, whose controller was quicker than the first read": func(t *testing.T) {
			s := installSideBySide(t, "web")
			p := s.restarts("2", imageAt("built-in"))
			s.deploys("web")
			s.rollsOut("web", 2)
			p.images = nil
			p.withOurs()
			s.holdsRelease2()
			s.skipAMinute()
			s.shows(healthyAt("2"))
		},
		"a shadow, the takeover in an upgrade, and the way back": func(t *testing.T) {
			s := newSideBySide(t)
			s.restarts("1", imageAt("1")).withStatusSyncer(s.name)
			s.deploys("web")
			s.rollsOut("web", 2)
			s.set("ConfigDegraded", operatorv1.ConditionFalse, "AsExpected")
			s.shows(healthyAt("1"))

			s.restarts("2", imageAt("2")).withStatusSyncer(s.name)
			s.deploys("web")
			s.shows(state{Available: true, Progressing: true, Version: "2"})
			var told atomic.Value
			tells := func(want string) { s.eventually(func(c *assert.CollectT) { assert.Equal(c, want, told.Load()) }) }
			s.withOurs(func(c *librarygo.StatusSyncer) {
				c.WithShadow(func(differences []conditions.Change) { told.Store(fmt.Sprint(differences)) })
			})
			tells("[version of operator: 2 -> 2: it is published, but still held by " + s.name + "/web]")
			s.rollsOut("web", 2)
			tells("[]")
			s.shows(healthyAt("2"), wordedBy(true))

			s.restarts("3", imageAt("3")).withOurs()
			s.shows(state{Available: true, Progressing: true, Version: "2"}, wordedBy(false))
			s.skipAMinute()
			s.deploys("web")
			s.rollsOut("web", 2)
			s.shows(healthyAt("3"), hasNoTimers)

			s.keepsVerdict(func() {
				s.restarts("3", imageAt("3")).withStatusSyncer(s.name)
				s.shows(healthyAt("3"), wordedBy(true))
			})
		},
		"an outage shows with library-go's reason, and Removed then holds no release": func(t *testing.T) {
			s := installSideBySide(t, "web")
			s.starts("1", imageAt("1"), func(c *librarygo.StatusSyncer) { c.WithDelays(conditions.Delays{Unavailable: time.Second}) })
			s.runsController("web")
			s.setPods("web", 2, 0)
			s.eventually(func(c *assert.CollectT) {
				ours, _ := conditions.Find(s.status(c, s.name).Conditions, configv1.OperatorAvailable)
				assert.Equal(c, configv1.ConditionFalse, ours.Status)
				assert.True(c, withReason(configv1.OperatorAvailable, ours.Reason)(s.status(c, s.name+"-library-go")))
			})
			s.becomes(operatorv1.Removed)
			s.starts("2", imageAt("2"))
			s.eventually(func(c *assert.CollectT) {
				got := conditionstest.StateOf(s.status(c, s.name))
				assert.Equal(c, state{Available: true, Progressing: got.Progressing, Version: "2"}, got)
			})
			s.resourceHas("webAvailable", operatorv1.ConditionFalse)
		},
		"Removed in a rollout holds neither that release nor the next": func(t *testing.T) {
			s := installSideBySide(t, "web")
			s.starts("2", imageAt("2"))
			s.deploys("web")
			s.rollsOut("web", 1)
			s.holdsRelease2()
			s.becomes(operatorv1.Removed)
			s.shows(state{Available: true, Progressing: true, Version: "2"})

			s.starts("3", imageAt("3"))
			s.shows(state{Available: true, Progressing: true, Version: "3"})
			s.resourceHas("webProgressing", operatorv1.ConditionTrue)
		},
		"Unmanaged claims neither health nor a release": func(t *testing.T) {
			s := installSideBySide(t, "web")
			s.becomes(operatorv1.Unmanaged)
			s.shows(state{Available: true, NotUpgradeable: true, Version: "1"}, withReason(configv1.OperatorAvailable, "Unmanaged"))
			s.starts("2", imageAt("1"))
			s.shows(state{Available: true, Progressing: true, NotUpgradeable: true, Version: "1"}, withReason(configv1.OperatorProgressing, "Unmanaged"))
			s.skipAMinute()
			s.becomes(operatorv1.Managed)
			s.holdsRelease2()
			s.skipAMinute()
			s.shows(healthyAt("2"))
		},
		"a workload that the release has dropped holds it until it is gone": func(t *testing.T) {
			s := installSideBySide(t, "web", "oauth")
			s.starts("2", imageAt("2"))
			s.deploys("web")
			s.rollsOut("web", 2)
			s.holdsRelease2()
			s.skipAMinute()
			s.holdsRelease2()
			require.NoError(t, s.kube.AppsV1().Deployments(s.name).Delete(t.Context(), "oauth", metav1.DeleteOptions{}))
			s.shows(healthyAt("2"))
		},
		"an edit and a deletion are repaired without a poll": func(t *testing.T) {
			s := installSideBySide(t, "web")
			operators := s.configs.ConfigV1().ClusterOperators()
			_, err := operators.Patch(t.Context(), s.name, types.MergePatchType, []byte(`{"status":{"versions":[{"name":"operator","version":"0"}]}}`), metav1.PatchOptions{}, "status")
			require.NoError(t, err)
			s.shows(healthyAt("1"))
			require.NoError(t, operators.Delete(t.Context(), s.name, metav1.DeleteOptions{}))
			s.shows(healthyAt("1"))
		},
		"an idle operator makes no request": func(t *testing.T) {
			s := installSideBySide(t, "web")
			s.eventually(func(c *assert.CollectT) {
				ours, theirs := s.ours.Load(), s.theirs.Load()
				time.Sleep(*idleFor)
				ours, theirs = s.ours.Load()-ours, s.theirs.Load()-theirs
				t.Logf("requests in %s: steadystate %d, library-go %d", *idleFor, ours, theirs)
				assert.Zero(c, ours)
			})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			story(t)
		})
	}
}
