// Package test runs the library and the example operator against a real kube-apiserver and etcd,
// and benchmarks the library beside library-go and client-go. Run it with make test or make bench.
package test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/go-logr/logr"
	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	configclient "github.com/openshift/client-go/config/clientset/versioned/typed/config/v1"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

type co = configv1.ClusterOperator

// patience only ends a test that hangs. No test asserts how long anything takes on the real clock.
const patience = 5 * time.Minute

// cluster is an API server and its etcd, on loopback.
type cluster struct {
	env    *envtest.Environment
	config *rest.Config
	client client.Client
}

var (
	shared    cluster
	startOnce = sync.OnceValue(shared.start)
	names     atomic.Int64
	// scratch is a folder for files that outlive a test.
	scratch string
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard()) // it would report every request that a benchmark cuts short
	var err error
	if scratch, err = os.MkdirTemp("", "steadystate-test"); err == nil {
		m.Run()
		err = errors.Join(shared.stop(), os.RemoveAll(scratch))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// realCluster returns the cluster that the tests share.
func realCluster(t testing.TB) *cluster {
	t.Helper()
	require.NoError(t, startOnce())
	return &shared
}

// ownCluster returns a cluster for a test that kills the server or needs the example's names to itself.
func ownCluster(t testing.TB) *cluster {
	t.Helper()
	c := &cluster{}
	t.Cleanup(func() { require.NoError(t, c.stop()) })
	require.NoError(t, c.start())
	return c
}

func (c *cluster) stop() error {
	if c.env == nil {
		return nil
	}
	return c.env.Stop()
}

// launcher starts the API server and notes its process id, which envtest keeps to itself.
const launcher = `#!/bin/sh
echo $$ >"$0.pid"
exec "$KUBEBUILDER_ASSETS/kube-apiserver" "$@"
`

// crash kills this cluster's API server without warning, and starts it again after a while.
func (c *cluster) crash(t testing.TB, down time.Duration) {
	server := c.env.ControlPlane.GetAPIServer()
	noted, err := os.ReadFile(server.Path + ".pid")
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(noted)))
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	time.Sleep(down)
	require.NoError(t, server.Start())
}

func (c *cluster) start() error {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		return errors.New("KUBEBUILDER_ASSETS must name a folder with kube-apiserver, etcd and kubectl; make test gets them and sets it")
	}
	apiDir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api").Output()
	if err != nil {
		return fmt.Errorf("finding the ClusterOperator CRD: %w", err)
	}
	certs, err := os.MkdirTemp(scratch, "certs") // named, so that it outlives a restart
	if err != nil {
		return err
	}
	c.env = &envtest.Environment{
		UseExistingCluster: ptr.To(false),
		CRDDirectoryPaths: []string{filepath.Join(strings.TrimSpace(string(apiDir)),
			"config/v1/zz_generated.crd-manifests/0000_00_cluster-version-operator_01_clusteroperators.crd.yaml")},
		CRDs: []*apiextensionsv1.CustomResourceDefinition{
			standIn(imagev1.GroupVersion.WithKind("ImageStream"), true), standIn(imagev1.GroupVersion.WithKind("ImageStreamImport"), false),
		},
		CRDInstallOptions:     envtest.CRDInstallOptions{MaxTime: patience},
		ErrorIfCRDPathMissing: true, ControlPlaneStartTimeout: patience, ControlPlaneStopTimeout: patience,
	}
	server := c.env.ControlPlane.GetAPIServer()
	server.CertDir, server.Path = certs, filepath.Join(certs, "launch")
	if err := os.WriteFile(server.Path, []byte(launcher), 0o700); err != nil {
		return err
	}
	// With etcd 3.4, a watch through the cache can time out.
	server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("watch-cache", "false").Set("shutdown-watch-termination-grace-period", "1s")
	if c.config, err = c.env.Start(); err != nil {
		return err
	}
	c.config.QPS = -1
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), configv1.Install(scheme), imagev1.Install(scheme)); err != nil {
		return err
	}
	c.client, err = client.New(c.config, client.Options{Scheme: scheme})
	return err
}

func resourceOf(kind schema.GroupVersionKind) schema.GroupVersionResource {
	return kind.GroupVersion().WithResource(strings.ToLower(kind.Kind) + "s")
}

// standIn is a namespaced CRD that accepts anything.
func standIn(kind schema.GroupVersionKind, statusSubresource bool) *apiextensionsv1.CustomResourceDefinition {
	version := apiextensionsv1.CustomResourceDefinitionVersion{
		Name: kind.Version, Served: true, Storage: true,
		Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: ptr.To(true)}},
	}
	if statusSubresource {
		version.Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
	}
	plural := resourceOf(kind).Resource
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + kind.Group},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: kind.Group, Scope: apiextensionsv1.NamespaceScoped, Versions: []apiextensionsv1.CustomResourceDefinitionVersion{version},
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind.Kind, Plural: plural},
		},
	}
}

// traffic counts a client's requests.
type traffic struct {
	requests, writes atomic.Int64
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func (c *cluster) counted() (*rest.Config, *traffic) {
	config, counts := rest.CopyConfig(c.config), &traffic{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			counts.requests.Add(1)
			if r.Method != http.MethodGet {
				counts.writes.Add(1)
			}
			return next.RoundTrip(r)
		})
	})
	return config, counts
}

func operators(config *rest.Config) configclient.ClusterOperatorInterface {
	return configclient.NewForConfigOrDie(config).ClusterOperators()
}

func newName() string { return fmt.Sprintf("test%d", names.Add(1)) }

// newOperator creates an empty ClusterOperator and returns its name.
func (c *cluster) newOperator(t testing.TB) string {
	obj := &co{ObjectMeta: metav1.ObjectMeta{Name: newName()}}
	require.NoError(t, c.client.Create(t.Context(), obj))
	return obj.Name
}

func (c *cluster) status(t testing.TB, name string) configv1.ClusterOperatorStatus {
	var obj co
	require.NoError(t, c.client.Get(t.Context(), client.ObjectKey{Name: name}, &obj))
	return obj.Status
}
