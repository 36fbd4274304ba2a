package controllers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// featureGates turns on what is the default from Kubernetes 1.35.
const featureGates = "DeploymentReplicaSetTerminatingReplicas=true"

// startCluster starts etcd and the API server on loopback, and a controller manager that listens nowhere.
func startCluster(t *testing.T) client.Client {
	assets := os.Getenv("KUBEBUILDER_ASSETS")
	require.NotEmpty(t, assets, "KUBEBUILDER_ASSETS must name a folder with kube-apiserver, etcd and kube-controller-manager; make controllers sets it")
	log.SetLogger(logr.Discard())

	env := &envtest.Environment{UseExistingCluster: ptr.To(false), ControlPlaneStartTimeout: 2 * time.Minute, ControlPlaneStopTimeout: 2 * time.Minute}
	env.ControlPlane.GetAPIServer().Configure().
		Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").Set("feature-gates", featureGates).
		Set("watch-cache", "false"). // with etcd 3.4, a watch through the cache can time out
		Set("enable-priority-and-fairness", "false").
		Set("disable-admission-plugins", "ServiceAccount,TaintNodesByCondition")
	config, err := env.Start()
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, env.Stop()) })

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, env.KubeConfig, 0o600))
	manager := exec.Command(filepath.Join(assets, "kube-controller-manager"), "--kubeconfig="+kubeconfig,
		"--secure-port=0", "--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=1000", "--feature-gates="+featureGates,
		"--controllers=deployment,replicaset,daemonset,statefulset,job,cronjob")
	manager.Env = []string{"TZ=UTC"} // for the CronJobs' schedules
	require.NoError(t, manager.Start())
	t.Cleanup(func() {
		assert.NoError(t, manager.Process.Kill())
		assert.EqualError(t, manager.Wait(), "signal: killed", "the controller manager ended by itself")
	})

	config.QPS = -1
	c, err := client.New(config, client.Options{})
	require.NoError(t, err)
	return c
}
