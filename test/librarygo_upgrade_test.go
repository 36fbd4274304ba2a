package test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	operatorclientset "github.com/openshift/client-go/operator/clientset/versioned"
	"github.com/openshift/library-go/pkg/operator/deploymentcontroller"
	"github.com/openshift/library-go/pkg/operator/events"
	"github.com/openshift/library-go/pkg/operator/v1helpers"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

var idleFor = flag.Duration("idle", 6*time.Second, "how long TestBesideTheStatusSyncer leaves the operator idle")

// sideBySide is an operator with two ClusterOperators: the wiring writes one, and library-go's
// status controller the other. Its starter sets the entry "operator", and nothing sets another.
type sideBySide struct {
	*adopterProcess
	operands []string
	recorder *eventLog
}

// eventLog can be read while the operator runs, which library-go's in-memory recorder cannot.
type eventLog struct {
	events.Recorder
	mu     sync.Mutex
	events []string
}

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

// installSideBySide returns the operator at release 1, with a Deployment for each operand.
// The one that is called "oauth" may be absent.
func installSideBySide(t *testing.T, operands ...string) *sideBySide {
	s := &sideBySide{adopterProcess: newAdopter(t).start("1"), operands: operands}
	require.NoError(t, s.client.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}}))
	s.set("ConfigAvailable", operatorv1.ConditionTrue, "AsExpected") // so that only the workloads hold the install
	s.starts("1")
	for _, operand := range operands {
		s.deploys(operand)
		s.rollsOut(operand, 2)
	}
	s.shows(state{Available: true, Version: "1"})
	s.libraryGoShows(state{Available: true, Version: "1"})
	return s
}

func imageOf(operand, release string) string { return "example.com/" + operand + ":" + release }

// starts replaces the process with one whose status controllers run, but none of the others yet.
func (s *sideBySide) starts(release string) {
	s.stop()
	s.adopterProcess, s.recorder = s.start(release), &eventLog{Recorder: memoryRecorder()}
	s.versions.SetVersion("operator", release)
	s.withStatusSyncer(s.name + "-library-go").withWiring(func(in *statusInputs) {
		in.recorder, in.source.MayBeAbsent = s.recorder, []string{"oauth"}
		for _, name := range s.operands {
			in.operands = append(in.operands, versioning.Operand{Name: name, Image: imageOf(name, release), Unversioned: true, Generation: 1})
		}
	})
}

// deploys runs library-go's DeploymentController for the operand, and waits until that is Progressing.
func (s *sideBySide) deploys(operand string) {
	d := fixture.Deployment(operand, imageOf(operand, s.release), 2)
	d.Namespace, d.Generation, d.Status = s.name, 0, appsv1.DeploymentStatus{}
	manifest, err := json.Marshal(d)
	require.NoError(s.t, err)
	kubeInformers := s.kubeInformers()
	s.run(deploymentcontroller.NewDeploymentController(operand, manifest, memoryRecorder(), s.resource,
		kubernetes.NewForConfigOrDie(s.config), kubeInformers.Apps().V1().Deployments(), nil, nil))
	kubeInformers.Start(s.ctx.Done())
	s.eventually(func(c *assert.CollectT) { assert.True(c, s.isProgressing(operand)) })
}

func (s *sideBySide) isProgressing(operand string) bool {
	_, status, _, err := s.resource.GetOperatorState()
	return err == nil && v1helpers.IsOperatorConditionTrue(status.Conditions, operand+"Progressing")
}

// rollsOut plays the Deployment controller, with that many of the two pods updated.
func (s *sideBySide) rollsOut(operand string, updated int32) {
	s.eventually(func(c *assert.CollectT) {
		var d appsv1.Deployment
		require.NoError(c, s.client.Get(s.ctx, client.ObjectKey{Namespace: s.name, Name: operand}, &d))
		d.Status = fixture.Deployment(operand, "", 2).Status
		d.Status.ObservedGeneration, d.Status.UpdatedReplicas, d.Status.ReadyReplicas = d.Generation, updated, 2
		if updated < 2 {
			d.Status.Conditions[0].Reason = "ReplicaSetUpdated"
		}
		require.NoError(c, s.client.Status().Update(s.ctx, &d))
	})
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
	time.Sleep(1500 * time.Millisecond)
	require.Equal(s.t, upgrading, conditionstest.StateOf(s.status(s.t, s.name)))
}

func (s *sideBySide) deployment(name string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: name}}
}

func TestBesideTheStatusSyncer(t *testing.T) {
	t.Parallel()
	// library-go names its finalizers after this, or else after the binary's path, which no name may hold.
	require.NoError(t, os.Setenv("OPERATOR_NAME", "authentication"))
	upgraded := state{Available: true, Version: "2"}
	together(t, map[string]func(*testing.T){
		"an upgrade is published once the pods run, where library-go publishes at the start": func(t *testing.T) {
			s := installSideBySide(t, "web")
			s.starts("2")
			s.libraryGoShows(upgraded)
			s.holdsRelease2()
			s.deploys("web")
			s.rollsOut("web", 1)
			s.holdsRelease2()
			s.rollsOut("web", 2)
			s.shows(upgraded)

			s.eventually(func(c *assert.CollectT) {
				assert.Contains(c, s.recorder.recorded(), `OperatorVersionChanged: clusteroperator/`+s.name+` version "operator" changed from "1" to "2"`)
			})
			assert.Contains(t, s.recorder.recorded()[0], "OperatorStatusChanged: Status for clusteroperator/"+s.name+" changed: Progressing: False -> True")
		},
		"Removed in a rollout holds neither that release nor the next": func(t *testing.T) {
			s := installSideBySide(t, "web")
			s.starts("2")
			s.deploys("web")
			s.rollsOut("web", 1)
			s.holdsRelease2()
			_, err := operatorclientset.NewForConfigOrDie(s.config).OperatorV1().Authentications().Patch(t.Context(), s.name,
				types.MergePatchType, []byte(`{"spec":{"managementState":"`+operatorv1.Removed+`"}}`), metav1.PatchOptions{})
			require.NoError(t, err)
			s.eventually(func(c *assert.CollectT) {
				assert.Error(c, s.client.Get(s.ctx, client.ObjectKey{Namespace: s.name, Name: "web"}, &appsv1.Deployment{}))
			})
			s.shows(state{Available: true, Progressing: true, Version: "2"})

			s.starts("3")
			s.libraryGoShows(state{Available: true, Progressing: true, Version: "3"})
			s.shows(state{Available: true, Progressing: true, Version: "3"})
			assert.True(t, s.isProgressing("web"), "the controller has left its condition behind")
		},
		"an operand holds the release until it has left": func(t *testing.T) {
			s := installSideBySide(t, "web", "oauth")
			s.starts("2")
			s.deploys("web")
			s.rollsOut("web", 2)
			s.libraryGoShows(upgraded)
			s.holdsRelease2()
			require.NoError(t, s.client.Delete(t.Context(), s.deployment("oauth")))
			s.shows(upgraded)

			s.starts("3")
			s.deploys("web")
			s.rollsOut("web", 2)
			s.shows(state{Available: true, Version: "3"})
		},
		"an edit and a deletion are repaired without a poll": func(t *testing.T) {
			s := installSideBySide(t, "web")
			for what, edit := range map[string]func(*co) error{
				"an edit": func(obj *co) error {
					obj.Status.Versions = []configv1.OperandVersion{{Name: "operator", Version: "0"}}
					return s.client.Status().Update(t.Context(), obj)
				},
				"a deletion": func(obj *co) error { return s.client.Delete(t.Context(), obj) },
			} {
				t.Logf("%s: steadystate %v, library-go %v", what, s.repairTime(s.name, edit), s.repairTime(s.name+"-library-go", edit))
			}
		},
		"an idle operator makes no request": func(t *testing.T) {
			s := installSideBySide(t, "web")
			s.shows(state{Available: true, Version: "1"}, hasNoTimers, func(status configv1.ClusterOperatorStatus) bool {
				c, _ := conditions.Find(status.Conditions, configv1.OperatorProgressing)
				return c.Message == "webProgressing: Deployment is not progressing"
			})
			s.eventually(func(c *assert.CollectT) {
				ours, theirs := s.ours.requests.Load(), s.theirs.requests.Load()
				time.Sleep(*idleFor)
				ours, theirs = s.ours.requests.Load()-ours, s.theirs.requests.Load()-theirs
				t.Logf("requests in %s: steadystate %d, library-go %d", *idleFor, ours, theirs)
				assert.Zero(c, ours)
			})
		},
	}, func(t *testing.T, story func(*testing.T)) { story(t) })
}

// repairTime edits a ClusterOperator, and returns how long it takes until that is healthy again.
func (s *sideBySide) repairTime(name string, edit func(*co) error) time.Duration {
	var obj co
	s.eventually(func(c *assert.CollectT) {
		require.NoError(c, s.client.Get(s.ctx, client.ObjectKey{Name: name}, &obj))
		require.NoError(c, edit(&obj))
	})
	began := time.Now()
	require.Eventually(s.t, func() bool {
		var live co
		err := s.client.Get(s.ctx, client.ObjectKey{Name: name}, &live)
		return err == nil && conditionstest.StateOf(live.Status) == state{Available: true, Version: "1"}
	}, patience, 20*time.Millisecond)
	return time.Since(began).Round(time.Millisecond)
}
