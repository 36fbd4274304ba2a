package test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/update"
)

var (
	// With these delays no fault shows within a test.
	patientWidgets = conditions.Delays{Unavailable: time.Hour, Degraded: time.Hour, Stall: time.Hour, Recovery: conditions.NoDelay}
	// With these a fault shows soon, but only if the reconciler comes back by itself.
	hastyWidgets = conditions.Delays{Unavailable: 2 * time.Second, Degraded: 2 * time.Second, Stall: 2 * time.Second, Recovery: conditions.NoDelay}
)

// installedWidget returns a rig whose reconciler is not running, and a Widget that is Ready.
func installedWidget(t *testing.T) (*widgetRig, client.ObjectKey) {
	r := newWidgetRig(t)
	key := r.create(r.newNamespace(), "demo", "web:1")
	stop := r.start(patientWidgets)
	defer stop()
	r.setPods(key, podReady)
	r.reaches(key, "Available Ready (AsExpected) at 1")
	return r, key
}

func TestClientsReadAWidget(t *testing.T) {
	t.Run("an install is in progress from the start, until a pod is available", func(t *testing.T) {
		r := newWidgetRig(t)
		key := r.create(r.newNamespace(), "demo", "web:1")
		r.isRead(key, "at -1", kstatus.InProgressStatus)
		r.start(patientWidgets)
		r.setPods(key, podStarting)
		r.isRead(key, "Progressing Reconciling (RollingOut) at 1", kstatus.InProgressStatus)
		r.setPods(key, podReady)
		r.isRead(key, "Available Ready (AsExpected) at 1", kstatus.CurrentStatus)
	})

	t.Run("a change is in progress before the reconciler sees it, before the Deployment controller does, and while it rolls out", func(t *testing.T) {
		r, key := installedWidget(t)
		r.setImage(key, "web:2")
		waited := make(chan error, 1)
		go func() { waited <- r.kubectlWait(key, 5*time.Minute).Run() }()

		r.isRead(key, "Available Ready (AsExpected) at 1", kstatus.InProgressStatus)
		r.start(patientWidgets)
		r.isRead(key, "Available Reconciling (RollingOut) at 2", kstatus.InProgressStatus)
		r.setPods(key, podRollingOut)
		r.isRead(key, "Available Progressing Reconciling (RollingOut) at 2", kstatus.InProgressStatus)
		require.Empty(t, waited, "kubectl is still waiting")

		r.setPods(key, podReady)
		r.isRead(key, "Available Ready (AsExpected) at 2", kstatus.CurrentStatus)
		assert.NoError(t, <-waited)
	})

	t.Run("a rollout that stalls has failed, and the change that mends it has not", func(t *testing.T) {
		r, key := installedWidget(t)
		stop := r.start(hastyWidgets)
		r.setImage(key, "web:typo")
		r.setPods(key, podRollingOut)
		r.isRead(key, "Available Progressing Degraded Stalled (ProgressStalled) at 2", kstatus.FailedStatus)
		stop()

		r.start(patientWidgets)
		r.setImage(key, "web:2")
		r.setPods(key, podRollingOut)
		r.isRead(key, "Available Progressing Degraded Reconciling (RollingOut) at 3", kstatus.InProgressStatus)
		r.setPods(key, podReady)
		r.isRead(key, "Available Ready (AsExpected) at 3", kstatus.CurrentStatus)
	})

	t.Run("an outage that lasts has failed, until the pod is back", func(t *testing.T) {
		r, key := installedWidget(t)
		r.start(hastyWidgets)
		r.setPods(key, podDown)
		r.isRead(key, "Degraded Stalled (NoPodsAvailable) at 1", kstatus.FailedStatus)
		r.setPods(key, podReady)
		r.isRead(key, "Available Ready (AsExpected) at 1", kstatus.CurrentStatus)
	})

	t.Run("a generation that could not be applied is not observed, and is tried until it can be", func(t *testing.T) {
		r, key := installedWidget(t)
		r.deploymentsFail.Store(true)
		r.setImage(key, "web:2")
		stop := r.start(patientWidgets)
		r.isRead(key, "Available Reconciling (GenerationNotSeen) at 1", kstatus.InProgressStatus)
		assert.Contains(t, r.readyMessage(key), "the network is down")
		stop()

		// No deadline is left once the error shows, and no event says that it is over.
		r.start(hastyWidgets)
		r.isRead(key, "Available Degraded Stalled (SourceError) at 1", kstatus.InProgressStatus)
		r.deploymentsFail.Store(false)
		r.setPods(key, podReady)
		r.isRead(key, "Available Ready (AsExpected) at 2", kstatus.CurrentStatus)
	})

	t.Run("a spec that the server refuses is observed, and has failed", func(t *testing.T) {
		r, key := installedWidget(t)
		r.start(patientWidgets)
		r.setImage(key, "")
		r.isRead(key, "Available Degraded Stalled (InvalidSpec) at 2", kstatus.FailedStatus)
	})

	t.Run("a pod that restarts is no install", func(t *testing.T) {
		r, key := installedWidget(t)
		r.setPods(key, podDown)
		r.start(patientWidgets)
		r.eventually(func(t *assert.CollectT) { assert.True(t, hasWidgetTimer(r.get(t, key)), "the outage is being timed") })
		r.isRead(key, "Available Ready (AsExpected) at 1", kstatus.CurrentStatus)
	})
}

func TestAWidgetIsTakenOverWithoutAnInstall(t *testing.T) {
	// takenOver returns a Widget whose Deployment has those pods, and whose status other code wrote weeks ago.
	takenOver := func(t *testing.T, pods widgetPods, ready metav1.ConditionStatus) (*widgetRig, client.ObjectKey) {
		r, key := installedWidget(t)
		r.setPods(key, pods)
		w := r.get(t, key)
		w.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: ready, Reason: "ByHand", LastTransitionTime: metav1.NewTime(time.Now().AddDate(0, 0, -20))}}
		require.NoError(t, r.client.Status().Update(t.Context(), w))
		return r, key
	}

	t.Run("one that is Ready with a pod to go stays Ready", func(t *testing.T) {
		r, key := takenOver(t, widgetPods{2, 2, 1, "NewReplicaSetAvailable"}, metav1.ConditionTrue)
		r.start(patientWidgets)
		r.isRead(key, "Available Ready (AsExpected) at 1", kstatus.CurrentStatus)
	})

	t.Run("one that is down says so", func(t *testing.T) {
		r, key := takenOver(t, podDown, metav1.ConditionFalse)
		r.start(hastyWidgets)
		r.isRead(key, "Progressing Degraded Stalled (NoPodsAvailable) at 1", kstatus.FailedStatus)
		for _, c := range r.get(t, key).Status.Conditions {
			assert.NotRegexp(t, "(?i)install|version", c.Message, c.Type)
		}
	})
}

// A reconciler that stores every result by itself is woken by its own write. It must not loop on an error's changing text.
func TestEvaluateResourceAloneDoesNotLoopOnChangingText(t *testing.T) {
	r, key := installedWidget(t)
	policy, started, writes := conditions.Policy{Release: "1.0", Ready: true, Delays: conditions.Delays{Degraded: conditions.NoDelay}}, time.Now(), 0
	for second := range 20 {
		w := r.get(t, key)
		failed := conditions.Report{Source: "web", Err: fmt.Errorf("request %d failed", second)}
		result, err := policy.EvaluateResource(conditions.ResourceStatus{Conditions: w.Status.Conditions}, w.Generation, started.Add(time.Duration(second)*time.Second), failed)
		require.NoError(t, err)
		if result.Changed {
			w.Status.Conditions, writes = result.Status.Conditions, writes+1
			require.NoError(t, r.client.Status().Update(t.Context(), w))
		}
	}
	assert.Equal(t, 2, writes)
	r.isRead(key, "Available Degraded Stalled (SourceError) at 1", kstatus.FailedStatus)
}

func (r *widgetRig) readyMessage(key client.ObjectKey) string {
	return ptr.Deref(meta.FindStatusCondition(r.get(r.t, key).Status.Conditions, "Ready"), metav1.Condition{}).Message
}

func hasWidgetTimer(w *Widget) bool {
	return slices.ContainsFunc(w.Status.Conditions, func(c metav1.Condition) bool { return conditions.IsTimer(c.Type) })
}

func TestAWidgetChangesDuringItsReconcile(t *testing.T) {
	// reconciling returns a Widget as a reconcile read it, and the rest of that reconcile, which finds it healthy.
	reconciling := func(t *testing.T) (*widgetRig, client.ObjectKey, func() error) {
		r := newWidgetRig(t)
		key := r.create(r.newNamespace(), "demo", "web:1")
		seen := r.get(t, key)
		reconciler := &WidgetReconciler{Client: r.client, Live: r.client, Policy: conditions.Policy{Ready: true}}
		return r, key, func() error {
			_, err := reconciler.setStatus(t.Context(), seen, conditions.Report{Source: "web"})
			return err
		}
	}

	t.Run("one that is deleted and recreated does not get the old one's verdict", func(t *testing.T) {
		r, key, finish := reconciling(t)
		require.NoError(t, r.client.Delete(t.Context(), r.get(t, key)))
		r.create(key.Namespace, key.Name, "web:2")
		require.NoError(t, finish())
		r.isRead(key, "at -1", kstatus.InProgressStatus)
	})

	t.Run("one that is edited gets the verdict for the generation that was read", func(t *testing.T) {
		r, key, finish := reconciling(t)
		r.setImage(key, "web:2")
		require.NoError(t, finish())
		r.isRead(key, "Available Ready (AsExpected) at 1", kstatus.InProgressStatus)
	})

	t.Run("what a mutation does to the spec or the metadata is dropped, and is no error", func(t *testing.T) {
		r, key, _ := reconciling(t)
		widgets := viaDynamic(dynamic.NewForConfigOrDie(r.cluster.config).Resource(resourceOf(widgetKind)).Namespace(key.Namespace))
		_, err := update.Status(t.Context(), widgets, key.Name, func(w *unstructured.Unstructured) error {
			w.SetFinalizers([]string{"example.com/cleanup"})
			w.Object["spec"], w.Object["status"] = map[string]any{"image": "web:2"}, map[string]any{"observedGeneration": int64(1)}
			return nil
		})
		require.NoError(t, err)
		stored := r.get(t, key)
		assert.EqualValues(t, 1, stored.Status.ObservedGeneration)
		assert.Equal(t, "web:1", stored.Spec.Image)
		assert.Empty(t, stored.Finalizers)
	})

	t.Run("a condition that another controller adds is kept", func(t *testing.T) {
		r, key, finish := reconciling(t)
		other := r.get(t, key)
		meta.SetStatusCondition(&other.Status.Conditions, metav1.Condition{Type: "BackedUp", Status: metav1.ConditionTrue, Reason: "Done"})
		require.NoError(t, r.client.Status().Update(t.Context(), other))
		require.NoError(t, finish())
		r.reaches(key, "Available Ready (AsExpected) at 1")
		assert.True(t, meta.IsStatusConditionTrue(r.get(t, key).Status.Conditions, "BackedUp"))
	})
}

func TestManyWidgetsAtRestMakeNoRequest(t *testing.T) {
	const namespaces, each = 3, 10
	states := []struct {
		pods widgetPods
		gist string
	}{{podReady, "Available Ready (AsExpected) at 1"}, {podStarting, "Progressing Reconciling (RollingOut) at 1"}}

	r := newWidgetRig(t)
	var keys []client.ObjectKey
	for range namespaces {
		namespace := r.newNamespace()
		for i := range each {
			keys = append(keys, r.create(namespace, fmt.Sprint("widget", i), "web:1"))
		}
	}
	stop := r.start(patientWidgets)
	for i, key := range keys {
		r.setPods(key, states[i%len(states)].pods)
	}
	for _, key := range keys { // wording waits for up to 10 seconds
		r.eventually(func(t *assert.CollectT) { assert.Regexp(t, "^Available|pods updated", r.readyMessage(key)) })
	}
	// touchAll returns once each Widget has been reconciled again, and the reconciler has gone quiet.
	touchAll := func(value string) {
		before := r.reconciles.Load()
		patch := client.RawPatch("application/merge-patch+json", fmt.Appendf(nil, `{"metadata":{"labels":{"touched":%q}}}`, value))
		for _, key := range keys {
			require.NoError(t, r.client.Patch(t.Context(), r.get(t, key), patch))
		}
		r.eventually(func(t *assert.CollectT) {
			count := r.reconciles.Load()
			time.Sleep(500 * time.Millisecond)
			assert.GreaterOrEqual(t, count, before+int64(len(keys)))
			assert.Equal(t, count, r.reconciles.Load())
		})
	}
	statuses := func() (all [][]metav1.Condition) {
		for i, key := range keys {
			r.reaches(key, states[i%len(states)].gist)
			all = append(all, r.get(t, key).Status.Conditions)
		}
		return all
	}
	touchAll("installed")
	settled := statuses()
	require.Greater(t, r.requests.Load(), int64(len(keys)), "requests are counted")

	stop()
	r.start(patientWidgets)
	touchAll("restarted")
	requests, reconciles := r.requests.Load(), r.reconciles.Load()
	touchAll("again")
	requests, reconciles = r.requests.Load()-requests, r.reconciles.Load()-reconciles

	t.Logf("%d reconciles of %d Widgets made %d requests", reconciles, len(keys), requests)
	assert.Zero(t, requests)
	assert.Empty(t, cmp.Diff(settled, statuses()), "a restart changes no status")
}
