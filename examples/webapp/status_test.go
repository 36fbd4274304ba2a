package webapp

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

var (
	// With the default delays no fault shows within a test.
	patient = conditions.Delays{}
	// With these a fault shows soon, but only if the reconciler comes back by itself.
	hasty = conditions.Delays{Unavailable: time.Second, Degraded: time.Second, Stall: 2 * time.Second, Recovery: conditions.NoDelay}
)

func TestAnInstallWaitsForItsSecretAndGoesStepByStep(t *testing.T) {
	t.Parallel()
	a := newRig(t).create("shop", Spec{Version: "1.0", SecretName: "late"})
	a.isRead("at -1", kstatus.InProgressStatus)
	a.start(patient)
	a.isRead("Reconciling (SecretMissing) at 1", kstatus.InProgressStatus)
	assert.Contains(t, a.condition("Ready").Message, `create the Secret "late"`)

	a.createSecret("late")
	a.worksOn("statefulset/shop-database", 1)
	a.setDatabase(conditionstest.Healthy)
	a.worksOn("job/shop-migrate-1.0", 1)
	assert.True(t, apierrors.IsNotFound(server.Client.Get(t.Context(), a.key("shop-web"), &appsv1.Deployment{})), "the web servers wait their turn")

	a.setMigration("1.0", conditionstest.Healthy)
	a.setWeb(1, conditionstest.Healthy)
	a.isRead(readyAtFirst, kstatus.CurrentStatus)
	a.recorded("Normal SecretMissing Ready=False", "Normal AsExpected Ready=True")
	assert.Equal(t, "http://shop-web."+a.namespace+".svc", a.get().Status.URL)
}

// recorded waits for events, each given by its type, its reason and the start of its note.
func (a app) recorded(wanted ...string) {
	a.t.Helper()
	require.EventuallyWithT(a.t, func(t *assert.CollectT) {
		var events eventsv1.EventList
		require.NoError(t, server.Client.List(a.t.Context(), &events, client.InNamespace(a.namespace)))
		var got []string
		for _, e := range events.Items {
			start, _, _ := strings.Cut(e.Note, ":")
			got = append(got, e.Type+" "+e.Reason+" "+start)
		}
		assert.Subset(t, got, wanted)
	}, patience, 100*time.Millisecond)
}

func TestAnUpgradePublishesItsVersionLast(t *testing.T) {
	t.Parallel()
	a := installed(t)
	a.edit(`{"version":"1.1"}`)
	a.isRead(readyAtFirst, kstatus.InProgressStatus)
	a.start(patient)
	a.worksOn("job/shop-migrate-1.1", 2)
	a.setMigration("1.1", conditionstest.Healthy)
	a.setWeb(2, conditionstest.RollingOut)
	a.isRead("Reconciling (RollingOut) at 2, running 1.0", kstatus.InProgressStatus)
	a.setWeb(2, conditionstest.Healthy)
	a.isRead("Ready (AsExpected) at 2, running 1.1", kstatus.CurrentStatus)
}

func TestAFailedMigrationIsStalledAndLeavesTheOldServers(t *testing.T) {
	t.Parallel()
	a := installed(t)
	a.edit(`{"version":"1.1"}`)
	a.start(conditions.Delays{Degraded: time.Second})
	a.setMigration("1.1", conditionstest.Down)
	a.isRead("Stalled (JobFailed) at 2, running 1.0", kstatus.FailedStatus)
	assert.Equal(t, metav1.ConditionTrue, a.condition("Available").Status)
}

func TestWebServersThatAreDeletedDuringAMigrationAreAnOutage(t *testing.T) {
	t.Parallel()
	a := installed(t)
	a.edit(`{"version":"1.1"}`)
	require.NoError(t, server.Client.Delete(t.Context(), &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: a.namespace, Name: "shop-web"}}))
	a.start(hasty)
	a.await("Available=False", func(w *WebApp) bool { return meta.IsStatusConditionFalse(w.Status.Conditions, "Available") })
	assert.Equal(t, "WorkloadAbsent", a.condition("Available").Reason)
}

// applyBackedUp is another controller, which owns one condition by server-side apply. Without force,
// the server refuses it if the operator has come to own that condition too.
func (a app) applyBackedUp(reason string) {
	a.t.Helper()
	backedUp := map[string]any{"type": "BackedUp", "status": "True", "reason": reason, "message": "", "lastTransitionTime": "2020-01-01T00:00:00Z"}
	applied := &unstructured.Unstructured{Object: map[string]any{"status": map[string]any{"conditions": []any{backedUp}}}}
	applied.SetGroupVersionKind(Kind)
	applied.SetNamespace(a.namespace)
	applied.SetName(a.name)
	require.NoError(a.t, server.Client.Status().Apply(a.t.Context(), client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner("backup")))
}

func TestAnOutageShowsInNineConditionsBesideAnotherControllers(t *testing.T) {
	t.Parallel()
	a := installed(t)
	a.applyBackedUp("Monday")
	a.start(hasty)
	a.setWeb(1, conditionstest.Down)
	a.isRead("Stalled (NoPodsAvailable) at 1, running 1.0", kstatus.FailedStatus)
	assert.Len(t, a.get().Status.Conditions, 9)
	assert.Equal(t, "Monday", a.condition("BackedUp").Reason)

	a.applyBackedUp("Tuesday")
	a.setWeb(1, conditionstest.Healthy)
	a.isRead(readyAtFirst, kstatus.CurrentStatus)
	assert.Equal(t, "Tuesday", a.condition("BackedUp").Reason)
}

func TestEachInvalidSpecIsStalledAtOnce(t *testing.T) {
	t.Parallel()
	a := installed(t)
	a.start(patient)
	a.edit(`{"version":"8.8"}`)
	a.isRead("Stalled (UnknownVersion) at 2, running 1.0", kstatus.FailedStatus)
	first := a.condition("Stalled")
	a.edit(`{"version":"9.9"}`)
	a.isRead("Stalled (UnknownVersion) at 3, running 1.0", kstatus.FailedStatus)
	assert.Equal(t, first.LastTransitionTime, a.condition("Stalled").LastTransitionTime)
	a.edit(`{"version":"1.0"}`)
	a.isRead("Ready (AsExpected) at 4, running 1.0", kstatus.CurrentStatus)
	assert.Equal(t, metav1.ConditionFalse, a.condition("Degraded").Status)
	a.recorded("Warning UnknownVersion Ready=False")
}

func TestAPauseHoldsANewVersionAndNeverStalls(t *testing.T) {
	t.Parallel()
	a := installed(t)
	a.edit(`{"paused":true,"version":"1.1"}`)
	stop := a.start(hasty)
	const paused = "Reconciling (Paused) at 2, running 1.0"
	a.reaches(paused)
	time.Sleep(3*hasty.Stall + time.Second) // a release that goes nowhere would be Stalled by now
	a.isRead(paused, kstatus.InProgressStatus)

	a.setWeb(1, conditionstest.Down)
	a.reaches("Stalled (NoPodsAvailable) at 2, running 1.0")
	a.setWeb(1, conditionstest.Healthy)
	a.reaches(paused)

	stop()
	a.edit(`{"paused":false}`)
	a.start(patient)
	a.worksOn("job/shop-migrate-1.1", 3)
	assert.Equal(t, metav1.ConditionFalse, a.condition("Degraded").Status)
}

func TestADeletedAppIsNotReadyUntilItIsGone(t *testing.T) {
	t.Parallel()
	a := installed(t)
	a.start(patient)
	require.NoError(t, server.Client.Delete(t.Context(), a.get()))
	a.isRead("Reconciling (Deleting) at 2, running 1.0", kstatus.TerminatingStatus)
	a.setWeb(2, conditionstest.Healthy)
	output, err := server.Kubectl(t.Context(), "wait", "--namespace", a.namespace, "--for=delete", "--timeout=1m", "webapp/shop").CombinedOutput()
	assert.NoError(t, err, "%s", output)
}

func TestAnErrorShowsAtOnceAndIsTriedAgain(t *testing.T) {
	t.Parallel()
	a := installed(t)
	a.workloadsFail.Store(true)
	a.edit(`{"version":"1.1"}`)
	stop := a.start(patient)
	a.await("the error's text", func(w *WebApp) bool {
		return strings.Contains(meta.FindStatusCondition(w.Status.Conditions, "Ready").Message, "the gateway refused request")
	})
	require.Eventually(t, func() bool { return a.failures.Load() >= 4 }, patience, 50*time.Millisecond, "it is tried again")
	stop()

	a.start(conditions.Delays{Degraded: time.Second})
	a.isRead("Stalled (ApplyFailed) at 2, running 1.0", kstatus.FailedStatus)
	assert.Positive(t, reconcileErrors(t), "controller-runtime has counted it")
	a.workloadsFail.Store(false)
	a.setMigration("1.1", conditionstest.Healthy)
	a.setWeb(2, conditionstest.Healthy)
	a.reaches("Ready (AsExpected) at 2, running 1.1")
}

func reconcileErrors(t *testing.T) (total float64) {
	families, err := metrics.Registry.Gather()
	require.NoError(t, err)
	for _, family := range families {
		for _, series := range family.GetMetric() {
			if family.GetName() == "controller_runtime_reconcile_errors_total" {
				total += series.GetCounter().GetValue()
			}
		}
	}
	return total
}

func TestARolloutThatStallsHasFailedAndTheEditThatMendsItHasNot(t *testing.T) {
	t.Parallel()
	a := installed(t)
	stop := a.start(hasty)
	a.edit(`{"replicas":3}`)
	a.setWeb(2, conditionstest.RollingOut)
	a.isRead("Stalled (ProgressStalled) at 2, running 1.0", kstatus.FailedStatus)
	stop()

	a.start(patient)
	a.edit(`{"replicas":1}`)
	a.setWeb(3, conditionstest.RollingOut)
	a.isRead("Reconciling (RollingOut) at 3, running 1.0", kstatus.InProgressStatus)
	a.setWeb(3, conditionstest.Healthy)
	a.isRead("Ready (AsExpected) at 3, running 1.0", kstatus.CurrentStatus)
}

func TestAStatusThatOtherCodeWroteIsTakenOverWithoutAnInstall(t *testing.T) {
	t.Parallel()
	a := installed(t)
	a.setWeb(1, conditionstest.Down)
	w := a.get()
	w.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: metav1.ConditionTrue, Reason: "ByHand", LastTransitionTime: metav1.NewTime(time.Now().AddDate(0, 0, -20))}}
	require.NoError(t, server.Client.Status().Update(t.Context(), w))
	a.start(conditions.Delays{Unavailable: time.Hour, Degraded: time.Hour})
	a.isRead(readyAtFirst, kstatus.CurrentStatus)
	assert.Equal(t, w.Status.Conditions[0].LastTransitionTime, a.condition("Ready").LastTransitionTime)
}

func TestARestartMakesNoRequest(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stop := r.start(patient)
	var apps []app
	for i, spec := range []Spec{firstSpec, {Version: "9.9", SecretName: "password"}, {Version: "1.0", SecretName: "missing"}} {
		apps = append(apps, r.create(fmt.Sprint("app", i), spec))
	}
	apps[0].worksOn("statefulset/app0-database", 1)
	apps[1].reaches("Stalled (UnknownVersion) at 1")
	apps[2].reaches("Reconciling (SecretMissing) at 1")
	apps = append(apps, r.install("ready", 1, 0))
	stop()
	statuses := func() (all []Status) {
		for _, a := range apps {
			all = append(all, a.get().Status)
		}
		return all
	}
	before := statuses()
	require.NotEmpty(t, r.takeRequests(), "requests are counted")

	r.restart((*Reconciler).Reconcile, apps)
	assert.Empty(t, r.takeRequests())
	assert.Empty(t, cmp.Diff(before, statuses()))
}
