package webapp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// patience only ends a test that hangs. No test asserts how long anything takes on the real clock.
const patience = 5 * time.Minute

// server is shared. Each test has a namespace and a manager of its own.
var server *localServer

func TestMain(m *testing.M) {
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	var err error
	if server, err = startServer(NewScheme(), "crd.yaml"); err == nil {
		if err = grantRole(); err == nil {
			m.Run()
		}
		err = errors.Join(err, server.Stop())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

const operatorUser = "webapp-operator"

// grantRole gives the operator's user rbac.yaml, and waits until the server goes by it.
func grantRole() error {
	for _, args := range [][]string{
		{"apply", "-f", "rbac.yaml"},
		{"create", "clusterrolebinding", operatorUser, "--clusterrole", operatorUser, "--user", operatorUser},
	} {
		if output, err := server.Kubectl(context.Background(), args...).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
	}
	return wait.PollUntilContextTimeout(context.Background(), 50*time.Millisecond, patience, true, func(ctx context.Context) (bool, error) {
		return server.Kubectl(ctx, "auth", "can-i", "watch", "pods", "--as", operatorUser).Run() == nil, nil
	})
}

// rig is a namespace with a Secret, and what the operator asks of the server there.
type rig struct {
	t         testing.TB
	namespace string
	// workloadsFail makes the operator's writes to workloads fail, with a new request id each time.
	workloadsFail atomic.Bool
	failures      atomic.Int64

	// user is whom its managers act as. The default is an admin.
	user string

	mu       sync.Mutex
	requests []request
	// forbidden are the requests that the server has refused.
	forbidden []string
}

// request is a read of one WebApp, or a write of its status.
type request struct {
	app            string
	read, conflict bool
	at             time.Time
}

func newRig(t testing.TB) *rig {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	require.NoError(t, server.Client.Create(t.Context(), namespace))
	r := &rig{t: t, namespace: namespace.Name}
	r.createSecret("password")
	return r
}

func (r *rig) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: r.namespace, Name: name}
}

func (r *rig) createSecret(name string) {
	require.NoError(r.t, server.Client.Create(r.t.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: name}}))
}

// startWith runs a manager with whatever setUp adds to it.
func (r *rig) startWith(setUp func(ctrl.Manager) error) (stop func()) {
	config := rest.CopyConfig(server.Config)
	config.Impersonate.UserName = r.user
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return observer{r, next} })
	mgr, err := server.NewManager(config, r.namespace)
	require.NoError(r.t, err)
	require.NoError(r.t, setUp(mgr))

	ctx, cancel := context.WithCancel(r.t.Context())
	done := make(chan error, 1)
	go func() { done <- mgr.Start(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		assert.NoError(r.t, <-done)
		r.mu.Lock()
		defer r.mu.Unlock()
		assert.Empty(r.t, r.forbidden, "rbac.yaml lacks a rule")
	})
	r.t.Cleanup(stop)
	return stop
}

func (r *rig) start(delays conditions.Delays) (stop func()) {
	r.user = operatorUser
	defer func() { r.user = "" }()
	return r.startWith((&Reconciler{Delays: delays}).SetupWithManager)
}

// statusCode is a Reconcile method.
type statusCode func(*Reconciler, context.Context, ctrl.Request) (ctrl.Result, error)

// startStoring runs the operator with that status code, and without events. It notes each WebApp that it has reconciled.
func (r *rig) startStoring(code statusCode, reconciled *sync.Map) (stop func()) {
	operator := &Reconciler{}
	return r.startWith(func(mgr ctrl.Manager) error {
		defer func() { operator.events = &events.FakeRecorder{} }()
		return operator.setUp(mgr, reconcile.Func(func(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
			defer reconciled.Store(req.Name, true)
			return code(operator, ctx, req)
		}))
	})
}

// restart starts the operator, and returns once it has reconciled each of the WebApps.
func (r *rig) restart(code statusCode, apps []app) {
	var reconciled sync.Map
	r.startStoring(code, &reconciled)
	for _, a := range apps {
		require.Eventually(r.t, func() bool { _, done := reconciled.Load(a.name); return done }, patience, time.Millisecond)
	}
}

// install creates a WebApp and plays its workloads' controllers, with a pause before each of
// their steps. The web servers become available one by one.
func (r *rig) install(name string, webServers int32, pause time.Duration) app {
	a := r.create(name, Spec{Version: "1.0", SecretName: "password", Replicas: webServers})
	steps := []func(){
		func() { a.setDatabase(conditionstest.Down) },
		func() { a.setDatabase(conditionstest.Healthy) },
		func() { a.setMigration("1.0", conditionstest.RollingOut) },
		func() { a.setMigration("1.0", conditionstest.Healthy) },
	}
	for available := range webServers {
		steps = append(steps, func() {
			a.setWeb(1, func(d *appsv1.Deployment) *appsv1.Deployment {
				s := &conditionstest.RollingOut(d).Status
				s.UpdatedReplicas, s.ReadyReplicas, s.AvailableReplicas, s.UnavailableReplicas = webServers, available, available, webServers-available
				return d
			})
		})
	}
	for _, step := range append(steps, func() { a.setWeb(1, conditionstest.Healthy) }) {
		time.Sleep(pause)
		step()
	}
	a.await("version 1.0", func(w *WebApp) bool { return w.Status.Version == "1.0" })
	return a
}

type observer struct {
	*rig
	next http.RoundTripper
}

func (o observer) RoundTrip(req *http.Request) (*http.Response, error) {
	read := req.Method == http.MethodGet
	isWorkload := strings.HasPrefix(req.URL.Path, "/apis/apps/") || strings.HasPrefix(req.URL.Path, "/apis/batch/")
	if isWorkload && !read && o.workloadsFail.Load() {
		return nil, fmt.Errorf("the gateway refused request %d", o.failures.Add(1))
	}
	sent := time.Now()
	response, err := o.next.RoundTrip(req)

	_, path, isApp := strings.Cut(req.URL.Path, "/webapps/")
	app, isStatus := strings.CutSuffix(path, "/status")
	o.mu.Lock()
	defer o.mu.Unlock()
	if err == nil && response.StatusCode == http.StatusForbidden {
		o.forbidden = append(o.forbidden, req.Method+" "+req.URL.Path)
	}
	if isApp && (read || isStatus) {
		o.requests = append(o.requests, request{app: app, read: read, conflict: err == nil && response.StatusCode == http.StatusConflict, at: sent})
	}
	return response, err
}

// takeRequests returns those since the last call.
func (r *rig) takeRequests() []request {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.requests
	r.requests = nil
	return taken
}

// app is one WebApp of a rig.
type app struct {
	*rig
	name string
}

func (r *rig) create(name string, spec Spec) app {
	require.NoError(r.t, server.Client.Create(r.t.Context(), &WebApp{ObjectMeta: metav1.ObjectMeta{Namespace: r.namespace, Name: name}, Spec: spec}))
	return app{r, name}
}

var firstSpec = Spec{Version: "1.0", SecretName: "password"}

// installed returns a WebApp that is Ready at 1.0, and whose operator is not running.
func installed(t *testing.T) app {
	a := newRig(t).create("shop", firstSpec)
	stop := a.start(conditions.Delays{})
	defer stop()
	a.setDatabase(conditionstest.Healthy)
	a.setMigration("1.0", conditionstest.Healthy)
	a.setWeb(1, conditionstest.Healthy)
	a.reaches(readyAtFirst)
	return a
}

const readyAtFirst = "Ready (AsExpected) at 1, running 1.0"

func (a app) get() *WebApp {
	live := &WebApp{}
	require.NoError(a.t, server.Client.Get(a.t.Context(), a.key(a.name), live))
	return live
}

func (a app) condition(typ string) metav1.Condition {
	c := meta.FindStatusCondition(a.get().Status.Conditions, typ)
	require.NotNil(a.t, c, typ)
	return *c
}

// edit merges JSON into the spec.
func (a app) edit(spec string) {
	require.NoError(a.t, server.Client.Patch(a.t.Context(), a.get(), client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))))
}

func (a app) setDatabase(status func(*appsv1.StatefulSet) *appsv1.StatefulSet) {
	require.NoError(a.t, setStatus(a.t.Context(), server, a.key(a.name+"-database"), 1, status))
}

func (a app) setMigration(version string, status func(*batchv1.Job) *batchv1.Job) {
	require.NoError(a.t, setStatus(a.t.Context(), server, a.key(a.name+"-migrate-"+version), 1, status))
}

func (a app) setWeb(generation int64, status func(*appsv1.Deployment) *appsv1.Deployment) {
	require.NoError(a.t, setStatus(a.t.Context(), server, a.key(a.name+"-web"), generation, status))
}

// gist says which of Ready, Reconciling and Stalled are True and why, at which generation and version.
func gist(w *WebApp) string {
	var words []string
	for _, typ := range []string{"Ready", "Reconciling", "Stalled"} {
		if c := meta.FindStatusCondition(w.Status.Conditions, typ); c != nil && c.Status == metav1.ConditionTrue {
			words = append(words, fmt.Sprintf("%s (%s)", typ, c.Reason))
		}
	}
	said := strings.Join(append(words, fmt.Sprint("at ", w.Status.ObservedGeneration)), " ")
	if w.Status.Version != "" {
		said += ", running " + w.Status.Version
	}
	return said
}

func (a app) await(what string, done func(*WebApp) bool) {
	a.t.Helper()
	ctx, cancel := context.WithTimeout(a.t.Context(), patience)
	defer cancel()
	if _, err := awaitObject(ctx, server, a.key(a.name), done); err != nil {
		last := a.get()
		a.t.Fatalf("wanted %s, but it is %s: %v\n%+v", what, gist(last), err, last.Status)
	}
}

func (a app) reaches(want string) {
	a.t.Helper()
	a.await(want, func(w *WebApp) bool { return gist(w) == want })
}

// worksOn waits until the WebApp is Reconciling at that generation, and names the workload.
func (a app) worksOn(workload string, generation int64) {
	a.t.Helper()
	a.await("work on "+workload, func(w *WebApp) bool {
		c := meta.FindStatusCondition(w.Status.Conditions, "Reconciling")
		return c != nil && c.Status == metav1.ConditionTrue && c.ObservedGeneration == generation && strings.Contains(c.Message, workload)
	})
}

func (a app) kstatus() *kstatus.Result {
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(Kind)
	require.NoError(a.t, server.Client.Get(a.t.Context(), a.key(a.name), live))
	result, err := kstatus.Compute(live)
	require.NoError(a.t, err)
	return result
}

// isRead waits for a status, and then asks kstatus and kubectl wait what they make of it.
func (a app) isRead(want string, verdict kstatus.Status) {
	a.t.Helper()
	a.reaches(want)

	result := a.kstatus()
	assert.Equal(a.t, verdict, result.Status, "kstatus on %q: %s", want, result.Message)

	output, _ := server.Kubectl(a.t.Context(), "wait", "--namespace", a.namespace, "--for=condition=Ready", "--timeout=0", "webapp/"+a.name).CombinedOutput()
	if verdict == kstatus.CurrentStatus {
		assert.Contains(a.t, string(output), "condition met", "kubectl wait on %q", want)
	} else {
		assert.Contains(a.t, string(output), "condition not met", "kubectl wait on %q", want)
	}
}
