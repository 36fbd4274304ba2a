package webapp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// localServer is kube-apiserver and its etcd, on loopback. It has no controllers and no nodes, so its users say how the workloads are doing.
type localServer struct {
	Config *rest.Config
	// Client reads from the server.
	Client client.Client

	env        *envtest.Environment
	kubeconfig string
}

// startServer starts the programs in $KUBEBUILDER_ASSETS, and installs the CRD.
func startServer(scheme *runtime.Scheme, crdPath string) (*localServer, error) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		return nil, errors.New("KUBEBUILDER_ASSETS must name a folder with kube-apiserver, etcd and kubectl; hack/envtest-assets.sh prints one")
	}
	crd := &apiextensionsv1.CustomResourceDefinition{}
	crdYAML, err := os.ReadFile(crdPath)
	if err := errors.Join(err, yaml.UnmarshalStrict(crdYAML, crd)); err != nil {
		return nil, err
	}
	s := &localServer{env: &envtest.Environment{
		UseExistingCluster: ptr.To(false), CRDs: []*apiextensionsv1.CustomResourceDefinition{crd},
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: patience},
		ControlPlaneStartTimeout: patience, ControlPlaneStopTimeout: patience,
	}}
	flags := s.env.ControlPlane.GetAPIServer().Configure()
	flags.Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").Set("shutdown-watch-termination-grace-period", "1s")
	flags.Set("watch-cache", "false")                                                // with etcd 3.4, a watch through the cache can time out
	flags.Append("enable-admission-plugins", "OwnerReferencesPermissionEnforcement") // as on OpenShift
	flags.Set("feature-gates", "MutatingAdmissionPolicy=true").Set("runtime-config", "admissionregistration.k8s.io/v1beta1=true")
	if err := s.start(scheme); err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

func (s *localServer) start(scheme *runtime.Scheme) (err error) {
	if s.Config, err = s.env.Start(); err != nil {
		return err
	}
	s.Config.QPS = -1
	if s.Client, err = client.New(s.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	s.kubeconfig = filepath.Join(s.env.ControlPlane.GetAPIServer().CertDir, "kubeconfig") // Stop removes that folder
	return os.WriteFile(s.kubeconfig, s.env.KubeConfig, 0o600)
}

// Stop ends the programs and removes their files.
func (s *localServer) Stop() error { return s.env.Stop() }

// Kubectl returns a kubectl command for the server.
func (s *localServer) Kubectl(ctx context.Context, args ...string) *exec.Cmd {
	flags := []string{"--kubeconfig", s.kubeconfig, "--cache-dir", filepath.Dir(s.kubeconfig)}
	return exec.CommandContext(ctx, filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl"), append(flags, args...)...)
}

// NewManager returns a manager that watches one namespace and opens no port.
func (s *localServer) NewManager(cfg *rest.Config, namespace string) (ctrl.Manager, error) {
	return ctrl.NewManager(cfg, ctrl.Options{
		Scheme:     s.Client.Scheme(),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
		Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	})
}

// awaitObject reads an object until it exists and done accepts it.
func awaitObject[V any, O object[V]](ctx context.Context, s *localServer, key client.ObjectKey, done func(O) bool) (O, error) {
	var obj O
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// The pause grows, or a hundred callers would starve the operator that they wait for.
	pauses := wait.Backoff{Duration: 50 * time.Millisecond, Factor: 1.5, Steps: 8}
	err := pauses.DelayFunc().Until(ctx, true, true, func(ctx context.Context) (bool, error) {
		obj = new(V)
		err := s.Client.Get(ctx, key, obj)
		return err == nil && done(obj), client.IgnoreNotFound(err)
	})
	if err != nil {
		return obj, fmt.Errorf("waiting for %T %s: %w", obj, key, err)
	}
	return obj, nil
}

// setStatus plays a workload's controller. It waits until the workload has that generation, and
// gives it the status of a function such as conditionstest.Healthy.
func setStatus[V any, O object[V]](ctx context.Context, s *localServer, key client.ObjectKey, generation int64, status func(*V) *V) error {
	workload, err := awaitObject(ctx, s, key, func(w O) bool { return w.GetGeneration() >= generation })
	if err != nil {
		return err
	}
	return s.Client.Status().Update(ctx, O(status(workload)))
}
