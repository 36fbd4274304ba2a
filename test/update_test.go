package test

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/reporter"
	"github.com/steadystate/steadystate/conditions/update"
)

type loose = unstructured.Unstructured

func say(typ, message string) func(*co) error {
	return func(obj *co) error {
		obj.Status.Conditions, _ = conditions.Set(obj.Status.Conditions, configv1.ClusterOperatorStatusCondition{
			Type: configv1.ClusterStatusConditionType(typ), Status: configv1.ConditionTrue, Message: message,
		}, time.Now())
		return nil
	}
}

// addMark appends to the message, so that an update that is lost or stored twice shows.
func addMark(typ string, i int) func(*co) error {
	return func(obj *co) error {
		c, _ := conditions.Find(obj.Status.Conditions, configv1.ClusterStatusConditionType(typ))
		return say(typ, c.Message+string(rune('a'+i)))(obj)
	}
}

func TestContention(t *testing.T) {
	c := realCluster(t)
	tests := []struct {
		name             string
		writers          int
		requestsAtMost   float64
		goroutines, each int
	}{
		{"one Writer", 1, 0.1, 64, 20},
		{"four rival Writers", 4, 1, 64, 20},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			name := c.newOperator(t)
			config, traffic := c.counted()
			writers := make([]*update.Writer[*co], tt.writers)
			for i := range writers {
				writers[i] = update.NewWriter(operators(config), name)
			}
			var wg sync.WaitGroup
			for g := range tt.goroutines {
				wg.Go(func() {
					for i := range tt.each {
						_, err := writers[g%tt.writers].Update(t.Context(), addMark("G"+strconv.Itoa(g), i))
						assert.NoError(t, err)
					}
				})
			}
			wg.Wait()

			stored := c.status(t, name).Conditions
			require.Len(t, stored, tt.goroutines)
			for _, condition := range stored {
				assert.Equal(t, "abcdefghijklmnopqrst", condition.Message)
			}
			perUpdate := float64(traffic.requests.Load()) / float64(tt.goroutines*tt.each)
			t.Logf("%d updates stored, %.3f requests per update", tt.goroutines*tt.each, perUpdate)
			assert.LessOrEqual(t, perUpdate, tt.requestsAtMost)
		})
	}
}

func TestSteadyStateWritesNothing(t *testing.T) {
	t.Parallel()
	c := realCluster(t)
	config, traffic := c.counted()
	name := c.newOperator(t)
	// Each of these comes back from the server spelt differently.
	for i := range 5 {
		result, err := update.Status(t.Context(), operators(config), name, func(obj *co) error {
			obj.Status = configv1.ClusterOperatorStatus{Versions: []configv1.OperandVersion{}, Conditions: []configv1.ClusterOperatorStatusCondition{
				{Type: "A", Status: "True", Message: "\xff<", LastTransitionTime: metav1.Time{Time: time.Unix(1e9, int64(i))}},
			}}
			obj.Status.Extension.Raw = []byte(`{"b":1, "a":1.0}`)
			return nil
		})
		require.NoError(t, err)
		assert.Equal(t, i == 0, result.Written)
	}
	assert.EqualValues(t, 1, traffic.writes.Load())

	r, err := reporter.New(operators(config), reporter.Config{Name: name, Poll: 10 * time.Millisecond, Policy: conditions.Policy{Release: "1", Sources: []string{"a"}}})
	require.NoError(t, err)
	require.NoError(t, r.Report(conditions.Report{Source: "a"}))
	ctx, stop := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() { assert.NoError(t, r.Start(ctx)) })
	assert.Eventually(t, func() bool { return traffic.requests.Load() > 40 }, patience, 10*time.Millisecond)
	stop()
	wg.Wait()
	assert.EqualValues(t, 2, traffic.writes.Load())
	assert.Equal(t, "1", conditions.Version(c.status(t, name)))
}

// The two adapters below are those that the comment of update.Funcs describes.

func viaControllerRuntime(reader client.Reader, writer client.Client) update.Client[*configv1.ClusterOperator] {
	return update.Funcs[*configv1.ClusterOperator]{
		GetFunc: func(ctx context.Context, name string) (*configv1.ClusterOperator, error) {
			obj := &configv1.ClusterOperator{}
			return obj, reader.Get(ctx, client.ObjectKey{Name: name}, obj)
		},
		UpdateStatusFunc: func(ctx context.Context, obj *configv1.ClusterOperator) (*configv1.ClusterOperator, error) {
			return obj, writer.Status().Update(ctx, obj)
		},
	}
}

func viaDynamic(resource dynamic.ResourceInterface) update.Client[*unstructured.Unstructured] {
	return update.Funcs[*unstructured.Unstructured]{
		GetFunc: func(ctx context.Context, name string) (*unstructured.Unstructured, error) {
			return resource.Get(ctx, name, metav1.GetOptions{})
		},
		UpdateStatusFunc: func(ctx context.Context, obj *unstructured.Unstructured) (*unstructured.Unstructured, error) {
			return resource.UpdateStatus(ctx, obj, metav1.UpdateOptions{})
		},
	}
}

func TestRacesThroughEachClient(t *testing.T) {
	t.Parallel()
	c := realCluster(t)
	clientset := operators(c.config)
	create := update.CreateIfMissing(clientset.Create, &co{})
	for kind, through := range map[string]update.Client[*co]{"clientset": clientset, "controller-runtime": viaControllerRuntime(c.client, c.client)} {
		t.Run(kind, func(t *testing.T) {
			name := newName()
			var wg sync.WaitGroup
			for g := range 6 {
				wg.Go(func() {
					_, err := update.Status(t.Context(), through, name, say("G"+strconv.Itoa(g), ""), create)
					assert.NoError(t, err)
				})
			}
			wg.Wait()
			assert.Len(t, c.status(t, name).Conditions, 6, "all raced to create it")

			runs := 0
			_, err := update.Status(t.Context(), through, name, func(obj *co) error {
				if runs++; runs <= 2 {
					require.NoError(t, clientset.Delete(t.Context(), name, metav1.DeleteOptions{}))
				}
				if runs == 1 {
					require.NoError(t, c.client.Create(t.Context(), &co{ObjectMeta: metav1.ObjectMeta{Name: name}}))
				}
				return say("Last", "")(obj)
			}, create)
			require.NoError(t, err)
			assert.Equal(t, 3, runs, "recreated by another, then deleted, then stored")
			assert.Len(t, c.status(t, name).Conditions, 1)
		})
	}
}

func TestTypedErrors(t *testing.T) {
	t.Parallel()
	c := realCluster(t)
	nobody := func(config *rest.Config) { config.Impersonate.UserName = "nobody" }
	c.kubectl(t, "create", "clusterrole", "reader", "--verb=get,update", "--resource=clusteroperators")
	c.kubectl(t, "create", "clusterrolebinding", "reader", "--clusterrole=reader", "--user=reader")
	reader := func(config *rest.Config) { config.Impersonate.UserName = "reader" }
	size := func(n int) func(*co) error { return say("Big", strings.Repeat("x", n)) }
	tests := []struct {
		name      string
		as        func(*rest.Config)
		missing   bool
		mutate    func(*co) error
		want      error
		predicate func(error) bool
		remedy    string
	}{
		{"gone", nil, true, size(1), update.ErrGone, apierrors.IsNotFound, "create"},
		{"may not read", nobody, false, size(1), update.ErrForbidden, apierrors.IsForbidden, `resources: ["clusteroperators"], verbs: ["get"]`},
		{"may write all but the status", reader, false, size(1), update.ErrForbidden, apierrors.IsForbidden,
			`{apiGroups: ["config.openshift.io"], resources: ["clusteroperators/status"], verbs: ["update"]}`},
		{"may not create", reader, true, size(1), update.ErrForbidden, apierrors.IsForbidden, `verbs: ["create"]}, without resourceNames`},
		{"a zero time", nil, false, func(obj *co) error {
			obj.Status.Conditions = []configv1.ClusterOperatorStatusCondition{{Type: "A", Status: "True"}}
			return nil
		}, update.ErrInvalid, apierrors.IsInvalid, "lastTransitionTime"},
		{"too large for etcd", nil, false, size(1_600_000), update.ErrTooLarge, apierrors.IsInternalError, "shorten"},
		{"too large for gRPC", nil, false, size(2_200_000), update.ErrTooLarge, apierrors.IsInternalError, "shorten"},
		{"too large for the server", nil, false, size(3_200_000), update.ErrTooLarge, apierrors.IsRequestEntityTooLargeError, "shorten"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			config, traffic := c.counted()
			name := newName()
			if !tt.missing {
				name = c.newOperator(t)
			}
			var opts []update.Option[*co]
			if tt.as != nil {
				tt.as(config)
				opts = append(opts, update.CreateIfMissing(operators(config).Create, &co{}))
			}
			_, err := update.Status(t.Context(), operators(config), name, tt.mutate, opts...)
			require.ErrorIs(t, err, tt.want)
			require.ErrorContains(t, err, tt.remedy)
			assert.True(t, tt.predicate(err))
			attempts := int64(1)
			if tt.as != nil {
				attempts = 4 // a starting server says 403 too
			}
			assert.LessOrEqual(t, traffic.requests.Load(), 2*attempts)
		})
	}
}

// TestBug1626425 installs a CatalogSource-like CRD step by step.
func TestBug1626425(t *testing.T) {
	t.Parallel()
	c := realCluster(t)
	kind := schema.GroupVersionKind{Group: newName() + ".example.com", Version: "v1alpha1", Kind: "CatalogSource"}
	config, traffic := c.counted()
	catalogs := dynamic.NewForConfigOrDie(config).Resource(resourceOf(kind)).Namespace("default")
	blank := &loose{}
	blank.SetGroupVersionKind(kind)
	create := update.CreateIfMissing(func(ctx context.Context, obj *loose, opts metav1.CreateOptions) (*loose, error) {
		return catalogs.Create(ctx, obj, opts)
	}, blank)
	ready := func(obj *loose) error {
		return unstructured.SetNestedField(obj.Object, "READY", "status", "connectionState", "lastObservedState")
	}
	write := func() error {
		traffic.requests.Store(0)
		_, err := update.Status(t.Context(), viaDynamic(catalogs), "catalog", ready, create)
		return err
	}
	install := func(statusSubresource bool) {
		_, err := envtest.InstallCRDs(c.config, envtest.CRDInstallOptions{CRDs: []*apiextensionsv1.CustomResourceDefinition{standIn(kind, statusSubresource)}})
		require.NoError(t, err)
	}

	require.ErrorIs(t, write(), update.ErrNoCRD)
	_, err := update.Status(t.Context(), update.Funcs[*loose]{GetFunc: func(ctx context.Context, name string) (*loose, error) {
		obj := blank.DeepCopy()
		return obj, c.client.Get(ctx, client.ObjectKey{Namespace: "default", Name: name}, obj)
	}}, "catalog", ready)
	require.ErrorIs(t, err, update.ErrNoCRD, "through controller-runtime")
	assert.True(t, meta.IsNoMatchError(err))

	install(false)
	for _, requests := range []int64{13, 12} { // the first creates the object too
		err = write()
		require.ErrorIs(t, err, update.ErrNoStatusSubresource)
		assert.Error(t, client.IgnoreNotFound(err), "the usual way to end a reconcile must not hide it")
		assert.LessOrEqual(t, traffic.requests.Load(), requests)
	}

	install(true)
	require.Eventually(t, func() bool { return write() == nil }, patience, 50*time.Millisecond)
	stored, err := catalogs.Get(t.Context(), "catalog", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, map[string]any{"connectionState": map[string]any{"lastObservedState": "READY"}}, stored.Object["status"])
}
