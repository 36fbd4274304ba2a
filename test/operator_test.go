package test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/contract"
	fx "github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/internal/timer"
)

const (
	namespace      = "openshift-example"
	serviceAccount = "system:serviceaccount:" + namespace + ":example-operator"

	// With the first delay no fault shows within a test, and with the second each does soon.
	neverDegraded = "--degraded-delay=1h"
	soonDegraded  = "--degraded-delay=1s"
)

type state = conditionstest.State

// life plays the rest of the cluster around the example operator: its controllers, its admin and its registry.
type life struct {
	*cluster
	t       *testing.T
	release string
	history []contract.Snapshot
}

func (l *life) eventually(condition func(*assert.CollectT)) {
	l.t.Helper()
	require.EventuallyWithT(l.t, condition, patience, 50*time.Millisecond)
}

// followedTimers returns when each timer began that these stories are about: a source's faults and its progress.
func followedTimers(status configv1.ClusterOperatorStatus) map[string]time.Time {
	began := map[string]time.Time{}
	for _, owned := range timer.Decode(status.Conditions, time.Now()) {
		for _, t := range owned.Set {
			if t.ID == timer.Fault.Usual() || t.Kind == timer.Progress {
				began[t.Kind.Spec().Name+"/"+owned.Owner.Source] = t.Since()
			}
		}
	}
	return began
}

// waitGoesOn begins a Degraded delay, lets another process take over, and checks that the delay counts from the same time.
func (l *life) waitGoesOn(handOver func()) {
	rolling, timers := state{Available: true, Progressing: true, Version: l.release}, []string{"degraded/web", "progressing/web"}
	l.setPods(2, "ProgressDeadlineExceeded") // this finding has no time of its own, so only the stored timer knows
	began := followedTimers(l.reaches(rolling, timers...))["degraded/web"]
	time.Sleep(time.Second) // so that a timer that starts again differs
	handOver()
	l.setPods(1, "ProgressDeadlineExceeded")
	l.eventually(func(t *assert.CollectT) {
		progressing, _ := conditions.Find(l.status(l.t, "example").Conditions, configv1.OperatorProgressing)
		assert.Contains(t, progressing.Message, "1 available")
	})
	assert.Equal(l.t, began, followedTimers(l.reaches(rolling, timers...))["degraded/web"])
}

// reaches waits for a state with exactly those of the followed timers, and keeps every status that it sees on the way.
func (l *life) reaches(want state, timers ...string) configv1.ClusterOperatorStatus {
	l.t.Helper()
	var obj co
	l.eventually(func(t *assert.CollectT) {
		obj = co{}
		require.NoError(t, l.client.Get(l.t.Context(), client.ObjectKey{Name: "example"}, &obj))
		require.GreaterOrEqual(t, len(obj.Status.Conditions), 4)
		l.history = append(l.history, contract.Snapshot{Time: time.Now(), Status: obj.Status, Release: l.release})
		assert.Equal(t, want, conditionstest.StateOf(obj.Status))
		assert.Equal(t, timers, slices.Sorted(maps.Keys(followedTimers(obj.Status))))
	})
	return obj.Status
}

// setPods plays the Deployment controller, once the template has the release's image.
func (l *life) setPods(available int32, reason string) {
	l.eventually(func(t *assert.CollectT) {
		var d appsv1.Deployment
		require.NoError(t, l.client.Get(l.t.Context(), client.ObjectKey{Namespace: namespace, Name: "web"}, &d))
		require.Equal(t, "registry.example.com/web:"+l.release, d.Spec.Template.Spec.Containers[0].Image)
		assertSuitsARelease(t, d.Spec.Template.Spec)
		d.Status = appsv1.DeploymentStatus{
			ObservedGeneration: d.Generation, Replicas: 2, UpdatedReplicas: 2, ReadyReplicas: available, AvailableReplicas: available,
			Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: reason}},
		}
		require.NoError(t, l.client.Status().Update(l.t.Context(), &d))
	})
}

// setImport plays the image API.
func (l *life) setImport(outcome fx.Tag) {
	l.eventually(func(t *assert.CollectT) {
		var stream imagev1.ImageStream
		require.NoError(t, l.client.Get(l.t.Context(), client.ObjectKey{Namespace: namespace, Name: "sample"}, &stream))
		stream.Status = fx.Stream("sample", outcome).Status
		require.NoError(t, l.client.Status().Update(l.t.Context(), &stream))
	})
}

func failedAt(at time.Time) fx.Tag {
	return func(s *imagev1.ImageStream) {
		fx.NotFound("latest")(s)
		s.Status.Tags[0].Conditions[0].LastTransitionTime.Time = at
	}
}

func operatorArgs(kubeconfig, release string, more ...string) []string {
	return append([]string{
		"--kubeconfig", kubeconfig, "--release", release,
		"--operator-image", "registry.example.com/operator:" + release, "--operand-image", "registry.example.com/web:" + release,
		"--sample-image", "registry.example.com/sample:1",
	}, more...)
}

func TestExampleOperator(t *testing.T) {
	t.Parallel()
	l, binary := newLife(t), buildOperator(t)
	// It has only the rights that its manifests give it.
	kubeconfig := l.kubeconfig(t, envtest.User{Name: serviceAccount})
	start := func(release, delay string) func() {
		return startProcess(t, binary, operatorArgs(kubeconfig, release, delay, "--poll=500ms")...)
	}
	row := func() string {
		return strings.Join(strings.Fields(l.kubectl(t, "get", "co", "example", "--no-headers"))[:5], " ")
	}

	t.Log("install")
	stop := start(l.release, soonDegraded)
	l.reaches(state{Progressing: true}, "progressing/imports", "progressing/web")
	l.setPods(2, "NewReplicaSetAvailable")
	l.reaches(state{Progressing: true}, "progressing/imports")

	t.Log("a failed import, which is retried")
	l.setImport(failedAt(time.Now().Add(-time.Hour)))
	status := l.reaches(state{Progressing: true, Degraded: true}, "degraded/imports", "progressing/imports")
	assert.Contains(t, status.Conditions[2].Message, "openshift-example/sample:latest: import failed: Internal error occurred: unknown: Not Found")
	// The image API takes the import's resourceVersion as a precondition. The stand-in CRD can only
	// refuse it, with a 500, which still shows that the request was made and authorised.
	l.eventually(func(c *assert.CollectT) {
		assert.True(c, regexp.MustCompile(`apiserver_request_total\{code="500".*resource="imagestreamimports".*verb="POST"`).
			MatchString(l.kubectl(t, "get", "--raw", "/metrics")))
	})

	t.Log("a late skip")
	skipList := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "skip-list"}, Data: map[string]string{"skip": "sample"}}
	require.NoError(t, l.client.Create(t.Context(), skipList))
	l.reaches(state{Available: true, Version: "1.0.0"})
	assert.Equal(t, "example 1.0.0 True False False", row())
	l.setImport(fx.Has("latest", 2))
	require.NoError(t, l.client.Delete(t.Context(), skipList))

	t.Log("an upgrade, whose operator stays silent until it is the leader")
	standby := start("2.0.0", neverDegraded)
	time.Sleep(3 * time.Second)
	l.reaches(state{Available: true, Version: "1.0.0"})
	standby()
	stop()
	l.release = "2.0.0"
	stop = start(l.release, neverDegraded)
	l.setPods(1, "ReplicaSetUpdated")
	upgrading := state{Available: true, Progressing: true, Version: "1.0.0"}
	l.reaches(upgrading, "progressing/web")
	assert.Equal(t, "example 1.0.0 True True False", row())

	t.Log("the ClusterOperator is deleted")
	l.kubectl(t, "delete", "co", "example", "--wait=false")
	l.reaches(upgrading, "progressing/web")
	l.setPods(2, "NewReplicaSetAvailable")
	healthy := state{Available: true, Version: "2.0.0"}
	status = l.reaches(healthy)
	assert.Equal(t, []configv1.OperandVersion{
		{Name: "operator", Version: "2.0.0"}, {Name: "operator-image", Version: "registry.example.com/operator:2.0.0"}, {Name: "web", Version: "2.0.0"},
	}, status.Versions)
	assert.Empty(t, contract.Check(status), "not even a warning")

	t.Log("it is stopped in the middle of a Degraded delay")
	l.waitGoesOn(func() {
		stop()
		stop = start(l.release, neverDegraded)
	})
	stop()
	start(l.release, soonDegraded)
	l.reaches(state{Available: true, Progressing: true, Degraded: true, Version: "2.0.0"}, "degraded/web", "progressing/web")

	t.Log("the API server is restarted as the fault ends")
	l.setPods(2, "NewReplicaSetAvailable")
	server := l.env.ControlPlane.GetAPIServer()
	require.NoError(t, server.Stop())
	require.NoError(t, server.Start())
	l.reaches(healthy)
	l.setImport(failedAt(time.Now().Add(-time.Hour)))
	l.reaches(state{Available: true, Degraded: true, Version: "2.0.0"}, "degraded/imports")
	assert.Equal(t, "example 2.0.0 True False True", row())

	assert.Contains(t, l.kubectl(t, "get", "events", "-n", "default"), "version of operator: 1.0.0 -> 2.0.0")
	// The story has five changes of Degraded, and a polled history can miss a change and its return.
	conditionstest.KeepsContract(t, l.history, contract.RuleFlapping, contract.RuleRestampedTime)
}
