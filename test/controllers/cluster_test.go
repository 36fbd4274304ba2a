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
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
		"--controllers=deployment,replicaset,daemonset,statefulset,job,cronjob,nodelifecycle",
		// A node that never posts a status stays alive. One that posts it once is dead a second later.
		"--node-monitor-period=200ms", "--node-monitor-grace-period=1s", "--node-startup-grace-period=24h")
	manager.Env = []string{"TZ=UTC"} // for the CronJobs' schedules
	require.NoError(t, manager.Start())
	t.Cleanup(func() {
		assert.NoError(t, manager.Process.Kill())
		assert.EqualError(t, manager.Wait(), "signal: killed", "the controller manager ended by itself")
	})

	config.QPS = -1
	c, err := client.New(config, client.Options{})
	require.NoError(t, err)
	loseWrites(t, c)
	return c
}

// losesWrites labels the namespaces in which loseWrites has an effect.
var losesWrites = map[string]string{"loses-writes": "true"}

// loseWrites refuses the one write in which the Deployment controller says that it has created a ReplicaSet. On a busy
// cluster a conflict does that now and then, and the controller does not say it again (pkg/controller/deployment/sync.go).
func loseWrites(t *testing.T, c client.Client) {
	meta := metav1.ObjectMeta{Name: "lose-writes"}
	statusUpdates := admissionv1.RuleWithOperations{
		Operations: []admissionv1.OperationType{admissionv1.Update},
		Rule:       admissionv1.Rule{APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"deployments/status"}},
	}
	require.NoError(t, c.Create(t.Context(), &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: losesWrites},
			ResourceRules:     []admissionv1.NamedRuleWithOperations{{RuleWithOperations: statusUpdates}},
		},
		Validations: []admissionv1.Validation{{Expression: `!object.status.?conditions.orValue([]).exists(c, c.reason == "NewReplicaSetCreated")`}},
	}}))
	require.NoError(t, c.Create(t.Context(), &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: meta.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}))
}
