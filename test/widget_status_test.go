package test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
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
	stop := r.start("1.0", patientWidgets)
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
		r.start("1.0", patientWidgets)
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
		r.start("1.0", patientWidgets)
		r.isRead(key, "Available Reconciling (RollingOut) at 2", kstatus.InProgressStatus)
		r.setPods(key, podRollingOut)
		r.isRead(key, "Available Progressing Reconciling (RollingOut) at 2", kstatus.InProgressStatus)
		assertAsInTheManual(t, r.get(t, key))
		require.Empty(t, waited, "kubectl is still waiting")

		r.setPods(key, podReady)
		r.isRead(key, "Available Ready (AsExpected) at 2", kstatus.CurrentStatus)
		assert.NoError(t, <-waited)
	})

	t.Run("a rollout that stalls has failed, and the change that mends it has not", func(t *testing.T) {
		r, key := installedWidget(t)
		stop := r.start("1.0", hastyWidgets)
		r.setImage(key, "web:typo")
		r.setPods(key, podRollingOut)
		r.isRead(key, "Available Progressing Degraded Stalled (ProgressStalled) at 2", kstatus.FailedStatus)
		stop()

		r.start("1.0", patientWidgets)
		r.setImage(key, "web:2")
		r.setPods(key, podRollingOut)
		r.isRead(key, "Available Progressing Degraded Reconciling (RollingOut) at 3", kstatus.InProgressStatus)
		r.setPods(key, podReady)
		r.isRead(key, "Available Ready (AsExpected) at 3", kstatus.CurrentStatus)
	})

	t.Run("an outage that lasts has failed, until the pod is back", func(t *testing.T) {
		r, key := installedWidget(t)
		r.start("1.0", hastyWidgets)
		r.setPods(key, podDown)
		r.isRead(key, "Degraded Stalled (NoPodsAvailable) at 1", kstatus.FailedStatus)
		r.setPods(key, podReady)
		r.isRead(key, "Available Ready (AsExpected) at 1", kstatus.CurrentStatus)
	})

	t.Run("a generation that could not be applied is not observed, and is tried until it can be", func(t *testing.T) {
		r, key := installedWidget(t)
		r.deploymentsFail.Store(true)
		r.setImage(key, "web:2")
		stop := r.start("1.0", patientWidgets)
		r.isRead(key, "Available Reconciling (GenerationNotSeen) at 1", kstatus.InProgressStatus)
		stop()

		// No deadline is left once the error shows, and no event says that it is over.
		r.start("1.0", hastyWidgets)
		r.isRead(key, "Available Degraded Stalled (SourceError) at 1", kstatus.InProgressStatus)
		r.deploymentsFail.Store(false)
		r.setPods(key, podReady)
		r.isRead(key, "Available Ready (AsExpected) at 2", kstatus.CurrentStatus)
	})

	t.Run("a spec that the server refuses is observed, and has failed", func(t *testing.T) {
		r, key := installedWidget(t)
		r.start("1.0", conditions.Delays{Degraded: 2 * time.Second})
		r.setImage(key, "")
		r.isRead(key, "Available Progressing Degraded Stalled (SourceError) at 2", kstatus.FailedStatus)
	})

	t.Run("without a version field, a pod that restarts is no install, even under a new release", func(t *testing.T) {
		r, key := installedWidget(t)
		r.setPods(key, podDown)
		r.start("2.0", patientWidgets)
		r.eventually(func(t *assert.CollectT) { assert.True(t, hasWidgetTimer(r.get(t, key)), "the outage is being timed") })
		r.isRead(key, "Available Ready (AsExpected) at 1", kstatus.CurrentStatus)
	})
}

// assertAsInTheManual compares w with the first YAML on the page, which leaves out times and some conditions.
func assertAsInTheManual(t *testing.T, w *Widget) {
	page, err := os.ReadFile("../docs/custom-resources.md")
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(page), "```yaml\n")
	block, _, _ := strings.Cut(rest, "```")
	var shown Widget
	require.NoError(t, yaml.UnmarshalStrict([]byte(block), &shown))

	assert.Equal(t, shown.Status.ObservedGeneration, w.Status.ObservedGeneration)
	require.NotEmpty(t, shown.Status.Conditions)
	for _, want := range shown.Status.Conditions {
		got := meta.FindStatusCondition(w.Status.Conditions, want.Type)
		assert.Empty(t, cmp.Diff(&want, got, cmpopts.IgnoreTypes(metav1.Time{})))
	}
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
		reconciler := &WidgetReconciler{Client: r.client, Live: r.client, Policy: conditions.Policy{Release: "1.0", Ready: true}}
		return r, key, func() error {
			_, err := reconciler.setStatus(t.Context(), seen, conditions.Report{Source: "web"})
			return err
		}
	}

	t.Run("one that is deleted and recreated does not get the old one's verdict", func(t *testing.T) {
		r, key, finish := reconciling(t)
		require.NoError(t, r.client.Delete(t.Context(), r.get(t, key)))
		r.create(key.Namespace, key.Name, "web:2")
		require.ErrorIs(t, finish(), update.ErrReplaced)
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
	stop := r.start("1.0", patientWidgets)
	for i, key := range keys {
		r.setPods(key, states[i%len(states)].pods)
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
	r.start("1.0", patientWidgets)
	touchAll("restarted")
	requests, reconciles := r.requests.Load(), r.reconciles.Load()
	touchAll("again")
	requests, reconciles = r.requests.Load()-requests, r.reconciles.Load()-reconciles

	t.Logf("%d reconciles of %d Widgets made %d requests", reconciles, len(keys), requests)
	assert.Zero(t, requests)
	assert.Empty(t, cmp.Diff(settled, statuses()), "a restart changes no status")
}

func TestTheWidgetStatusCodeIsShort(t *testing.T) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "widget_test.go", nil, 0)
	require.NoError(t, err)
	lines := 0
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Name.Name == "setStatus" {
			lines = positions.Position(f.End()).Line - positions.Position(f.Pos()).Line + 1
		}
	}
	t.Logf("%d lines, from the signature to the closing brace", lines)
	assert.Positive(t, lines)
	assert.LessOrEqual(t, lines, 20)
}
