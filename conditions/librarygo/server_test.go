//go:build go1.25

package librarygo_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	configclientset "github.com/openshift/client-go/config/clientset/versioned"
	operatorclientset "github.com/openshift/client-go/operator/clientset/versioned"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/librarygo"
)

// This file starts the API server itself. With controller-runtime's envtest in go.mod, this module would move a user's version of that.

type (
	co    = configv1.ClusterOperator
	state = conditionstest.State
)

// patience only ends a test that hangs. No test asserts how long anything takes on the real clock.
const patience = 5 * time.Minute

// cluster is an API server and its etcd, on loopback, with the CRDs of a ClusterOperator and an operator resource.
type cluster struct {
	config    *rest.Config
	kube      kubernetes.Interface
	configs   configclientset.Interface
	resources operatorclientset.Interface
	programs  []*exec.Cmd
	dir       string
}

var (
	shared    cluster
	startOnce = sync.OnceValue(shared.start)
	names     atomic.Int64
)

func TestMain(m *testing.M) {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	// One of these limits the rate of errors. It keeps a real time, which a test in virtual time would wait years for.
	utilruntime.ErrorHandlers = nil
	// library-go names its finalizers after this, or else after the binary's path, which no name may hold.
	err := os.Setenv("OPERATOR_NAME", "authentication")
	if err == nil {
		m.Run()
		err = shared.stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func realCluster(t testing.TB) *cluster {
	require.NoError(t, startOnce())
	return &shared
}

func (c *cluster) stop() (err error) {
	for _, program := range c.programs {
		err = errors.Join(err, program.Process.Kill())
		_ = program.Wait() // it says that it was killed
	}
	return errors.Join(err, os.RemoveAll(c.dir))
}

func asset(name string, args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), name), args...)
}

func (c *cluster) start() (err error) {
	if os.Getenv("KUBEBUILDER_ASSETS") == "" {
		return errors.New("KUBEBUILDER_ASSETS must name a folder with kube-apiserver, etcd and kubectl; make test gets them and sets it")
	}
	if c.dir, err = os.MkdirTemp("", "steadystate-librarygo"); err != nil {
		return err
	}
	for range 3 { // another process may take the port between its choice and its use
		if err = c.serve(); err == nil {
			return c.installCRDs()
		}
	}
	return err
}

func (c *cluster) serve() error {
	key, keyErr := rsa.GenerateKey(rand.Reader, 2048)
	listener, listenErr := net.Listen("tcp", "127.0.0.1:0")
	dir, dirErr := os.MkdirTemp(c.dir, "")
	if err := errors.Join(keyErr, listenErr, dirErr); err != nil {
		return err
	}
	address, token := listener.Addr().(*net.TCPAddr), rand.Text()
	err := errors.Join(listener.Close(),
		os.WriteFile(filepath.Join(dir, "key"), pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600),
		os.WriteFile(filepath.Join(dir, "tokens"), []byte(token+",admin,admin,system:masters\n"), 0o600))

	const clients, peers = "unix://localhost:1", "unix://localhost:2" // files in dir
	for _, program := range []*exec.Cmd{
		asset("etcd", "--data-dir=data", "--listen-client-urls="+clients, "--advertise-client-urls="+clients, "--listen-peer-urls="+peers),
		asset("kube-apiserver", "--etcd-servers="+clients, "--cert-dir=.", "--token-auth-file=tokens",
			"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+strconv.Itoa(address.Port), "--endpoint-reconciler-type=none",
			"--service-account-issuer=test", "--service-account-key-file=key", "--service-account-signing-key-file=key",
			"--service-cluster-ip-range=10.0.0.0/24", "--watch-cache=false"), // with etcd 3.4, a watch through the cache can time out
	} {
		program.Dir = dir
		if err = cmp.Or(err, program.Start()); err != nil {
			return err
		}
		c.programs = append(c.programs, program)
	}

	c.config = &rest.Config{Host: "https://" + address.String(), BearerToken: token, QPS: -1}
	c.config.CAFile = filepath.Join(dir, "apiserver.crt")
	return wait.PollUntilContextTimeout(context.Background(), 200*time.Millisecond, 2*time.Minute, true, func(context.Context) (bool, error) {
		return c.kubectl("get", "--raw=/readyz") == nil, nil
	})
}

func (c *cluster) kubectl(args ...string) error {
	flags := []string{"--kubeconfig=" + os.DevNull, "--cache-dir=" + c.dir, "--server=" + c.config.Host, "--token=" + c.config.BearerToken, "--certificate-authority=" + c.config.CAFile}
	if output, err := asset("kubectl", append(flags, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func (c *cluster) installCRDs() error {
	output, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api").Output()
	api := strings.TrimSpace(string(output))
	c.kube, c.configs, c.resources = kubernetes.NewForConfigOrDie(c.config), configclientset.NewForConfigOrDie(c.config), operatorclientset.NewForConfigOrDie(c.config)
	err = errors.Join(err, c.kubectl("create", "--validate=false",
		"-f", api+"/config/v1/zz_generated.crd-manifests/0000_00_cluster-version-operator_01_clusteroperators.crd.yaml",
		"-f", api+"/operator/v1/zz_generated.crd-manifests/0000_50_authentication_01_authentications.crd.yaml"))
	if err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(context.Background(), 200*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		return c.kubectl("get", "clusteroperators,authentications.operator.openshift.io") == nil, nil
	})
}

func newName() string { return fmt.Sprintf("test%d", names.Add(1)) }

func (c *cluster) status(t require.TestingT, name string) configv1.ClusterOperatorStatus {
	obj, err := c.configs.ConfigV1().ClusterOperators().Get(context.Background(), name, metav1.GetOptions{})
	require.NoError(t, err)
	return obj.Status
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// counted returns a config whose requests are counted.
func (c *cluster) counted() (*rest.Config, *atomic.Int64) {
	config, requests := rest.CopyConfig(c.config), &atomic.Int64{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(r *http.Request) (*http.Response, error) {
			requests.Add(1)
			return next.RoundTrip(r)
		})
	})
	return config, requests
}

var environment sync.Mutex

// inEnvironment makes a controller as the operator of that release would, which is told the images of its operands.
func inEnvironment(t testing.TB, release string, images []string, construct func() *librarygo.StatusSyncer) *librarygo.StatusSyncer {
	environment.Lock()
	defer environment.Unlock()
	require.NoError(t, errors.Join(os.Setenv("OPERATOR_IMAGE_VERSION", release), os.Setenv("IMAGES", strings.Join(images, ","))))
	return construct()
}
