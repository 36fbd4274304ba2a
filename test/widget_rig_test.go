package test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/steadystate/steadystate/conditions"
)

var widgetKind = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}

type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []Widget `json:"items"`
}

func (l *WidgetList) DeepCopyObject() runtime.Object {
	copied := &WidgetList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		copied.Items = append(copied.Items, *l.Items[i].DeepCopy())
	}
	return copied
}

// widgetRig runs the Widget reconciler on namespaces of its own, and plays the Deployment controller.
type widgetRig struct {
	t          *testing.T
	cluster    *cluster
	client     client.Client
	kubeconfig string
	namespaces map[string]cache.Config

	// requests are the reconciler's, without its watches.
	requests, reconciles atomic.Int64
	// deploymentsFail makes its writes to Deployments fail.
	deploymentsFail atomic.Bool
}

var installWidgetCRD = sync.OnceValue(func() error {
	_, err := envtest.InstallCRDs(shared.config, envtest.CRDInstallOptions{Paths: []string{"testdata/widgets.yaml"}, ErrorIfPathMissing: true, MaxTime: patience})
	return err
})

// newWidgetRig makes the test parallel.
func newWidgetRig(t *testing.T) *widgetRig {
	t.Parallel()
	c := realCluster(t)
	require.NoError(t, installWidgetCRD())

	scheme := runtime.NewScheme()
	require.NoError(t, clientgoscheme.AddToScheme(scheme))
	scheme.AddKnownTypes(widgetKind.GroupVersion(), &Widget{}, &WidgetList{})
	metav1.AddToGroupVersion(scheme, widgetKind.GroupVersion())
	direct, err := client.New(c.config, client.Options{Scheme: scheme})
	require.NoError(t, err)

	admin := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(admin, c.env.KubeConfig, 0o600))
	return &widgetRig{t: t, cluster: c, client: direct, kubeconfig: admin, namespaces: map[string]cache.Config{}}
}

// newNamespace makes one that later calls of start will watch.
func (r *widgetRig) newNamespace() string {
	name := newName()
	require.NoError(r.t, r.client.Create(r.t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	r.namespaces[name] = cache.Config{}
	return name
}

func (r *widgetRig) create(namespace, name, image string) client.ObjectKey {
	widget := &Widget{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	widget.Spec.Image = image
	require.NoError(r.t, r.client.Create(r.t.Context(), widget))
	return client.ObjectKeyFromObject(widget)
}

func (r *widgetRig) get(t require.TestingT, key client.ObjectKey) *Widget {
	widget := &Widget{}
	require.NoError(t, r.client.Get(r.t.Context(), key, widget))
	return widget
}

func (r *widgetRig) setImage(key client.ObjectKey, image string) {
	before := r.get(r.t, key)
	after := before.DeepCopy()
	after.Spec.Image = image
	require.NoError(r.t, r.client.Patch(r.t.Context(), after, client.MergeFrom(before)))
}

// reconcileCounter counts the reads of a Widget from the cache, with which each reconcile begins.
type reconcileCounter struct {
	client.Client
	count *atomic.Int64
}

func (c reconcileCounter) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if _, isWidget := obj.(*Widget); isWidget {
		c.count.Add(1)
	}
	return c.Client.Get(ctx, key, obj, opts...)
}

// start runs the reconciler in a manager that opens no port.
func (r *widgetRig) start(delays conditions.Delays) (stop func()) {
	observed := rest.CopyConfig(r.cluster.config)
	observed.Wrap(r.observe)
	mgr, err := ctrl.NewManager(observed, ctrl.Options{
		Scheme:     r.client.Scheme(),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultNamespaces: r.namespaces},
		Controller: config.Controller{SkipNameValidation: ptr.To(true)},
		NewClient: func(config *rest.Config, options client.Options) (client.Client, error) {
			cached, err := client.New(config, options)
			return reconcileCounter{cached, &r.reconciles}, err
		},
	})
	require.NoError(r.t, err)
	require.NoError(r.t, setUpWidgets(mgr, delays))

	ctx, cancel := context.WithCancel(r.t.Context())
	done := make(chan error, 1)
	go func() { done <- mgr.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(r.t, <-done)
	})
	r.t.Cleanup(stop)
	return stop
}

func (r *widgetRig) observe(next http.RoundTripper) http.RoundTripper {
	return roundTripper(func(request *http.Request) (*http.Response, error) {
		if request.URL.Query().Get("watch") != "true" {
			r.requests.Add(1)
		}
		if r.deploymentsFail.Load() && request.Method != http.MethodGet && strings.Contains(request.URL.Path, "/deployments") {
			return nil, errors.New("the network is down")
		}
		return next.RoundTrip(request)
	})
}

func (r *widgetRig) eventually(condition func(*assert.CollectT)) {
	r.t.Helper()
	require.EventuallyWithT(r.t, condition, patience, 50*time.Millisecond)
}

// widgetPods is what the Deployment controller says of a Widget's pods.
type widgetPods struct {
	all, updated, available int32
	reason                  string
}

var (
	podReady      = widgetPods{1, 1, 1, "NewReplicaSetAvailable"}
	podDown       = widgetPods{1, 1, 0, "NewReplicaSetAvailable"}
	podStarting   = widgetPods{1, 1, 0, "ReplicaSetUpdated"}
	podRollingOut = widgetPods{2, 1, 1, "ReplicaSetUpdated"}
)

// setPods waits until the Deployment has the Widget's image, and then writes its status.
func (r *widgetRig) setPods(key client.ObjectKey, pods widgetPods) {
	r.t.Helper()
	r.eventually(func(t *assert.CollectT) {
		var d appsv1.Deployment
		require.NoError(t, r.client.Get(r.t.Context(), key, &d))
		require.Equal(t, r.get(t, key).Spec.Image, d.Spec.Template.Spec.Containers[0].Image)
		d.Status = appsv1.DeploymentStatus{
			ObservedGeneration: d.Generation, Replicas: pods.all, UpdatedReplicas: pods.updated,
			ReadyReplicas: pods.available, AvailableReplicas: pods.available, UnavailableReplicas: pods.all - pods.available,
			Conditions: []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: pods.reason}},
		}
		require.NoError(t, r.client.Status().Update(r.t.Context(), &d))
	})
}

// widgetGist gives the conditions that are True, the reason of Ready, and status.observedGeneration.
func widgetGist(w *Widget) string {
	var words []string
	for _, typ := range []string{"Available", "Progressing", "Degraded", "Ready", "Reconciling", "Stalled"} {
		if meta.IsStatusConditionTrue(w.Status.Conditions, typ) {
			words = append(words, typ)
		}
	}
	if ready := meta.FindStatusCondition(w.Status.Conditions, "Ready"); ready != nil {
		words = append(words, "("+ready.Reason+")")
	}
	return strings.Join(append(words, fmt.Sprint("at ", w.Status.ObservedGeneration)), " ")
}

func (r *widgetRig) reaches(key client.ObjectKey, gist string) {
	r.t.Helper()
	r.eventually(func(t *assert.CollectT) { assert.Equal(t, gist, widgetGist(r.get(t, key))) })
}

// kubectlWait waits for Ready. With a timeout of zero it looks once.
func (r *widgetRig) kubectlWait(key client.ObjectKey, timeout time.Duration) *exec.Cmd {
	return exec.CommandContext(r.t.Context(), filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl"),
		"--kubeconfig", r.kubeconfig, "--cache-dir", filepath.Dir(r.kubeconfig), "--namespace", key.Namespace,
		"wait", "--for=condition=Ready", "--timeout", timeout.String(), "widgets.example.com/"+key.Name)
}

// isRead waits for a status, and then asks kstatus and kubectl wait what they make of it.
func (r *widgetRig) isRead(key client.ObjectKey, gist string, want kstatus.Status) {
	r.t.Helper()
	r.reaches(key, gist)

	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(widgetKind)
	require.NoError(r.t, r.client.Get(r.t.Context(), key, live))
	verdict, err := kstatus.Compute(live)
	require.NoError(r.t, err)
	assert.Equal(r.t, want, verdict.Status, "kstatus on %q: %s", gist, verdict.Message)

	output, err := r.kubectlWait(key, 0).CombinedOutput()
	if want == kstatus.CurrentStatus {
		assert.NoError(r.t, err, "kubectl wait on %q: %s", gist, output)
		return
	}
	assert.Error(r.t, err, "kubectl wait on %q", gist)
	assert.Contains(r.t, string(output), "condition not met", "kubectl wait on %q", gist)
}
