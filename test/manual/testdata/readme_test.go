// The tests in this file run beside the README's declarations, in a module of a user's.
package page

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	configclient "github.com/openshift/client-go/config/clientset/versioned/typed/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/reporter"
)

// Both releases have this image, so only the apply tells their Deployments apart.
const image = "web:1"

func oldDeployment() *appsv1.Deployment {
	d := conditionstest.Healthy(conditionstest.Workload[appsv1.Deployment]("web", image))
	d.UID, d.ResourceVersion = "web", "1"
	return d
}

// applies are the ways in which an apply ends before the new pods run.
var applies = map[string]applyFunc{
	"the release keeps its image, and the controller has yet to see the change": func(string) (*appsv1.Deployment, []corev1.Pod, error) {
		d := oldDeployment()
		d.Generation++
		return d, nil, nil
	},
	"the apply fails, and returns nothing": func(string) (*appsv1.Deployment, []corev1.Pod, error) { return nil, nil, errors.New("denied") },
	"the apply fails, and returns what it was given": func(string) (*appsv1.Deployment, []corev1.Pod, error) {
		return &appsv1.Deployment{}, nil, errors.New("denied")
	},
	"the apply fails, and returns what it had read": func(string) (*appsv1.Deployment, []corev1.Pod, error) {
		return oldDeployment(), nil, errors.New("denied")
	},
}

func rolledOut(string) (*appsv1.Deployment, []corev1.Pod, error) {
	d := oldDeployment()
	d.Generation++
	return conditionstest.Healthy(d), nil, nil
}

// imported returns a stream whose one tag has been imported from that image.
func imported(from string) []imagev1.ImageStream {
	generation := int64(1)
	return []imagev1.ImageStream{{
		ObjectMeta: metav1.ObjectMeta{Name: "jenkins", Generation: 1},
		Spec: imagev1.ImageStreamSpec{Tags: []imagev1.TagReference{
			{Name: "2", From: &corev1.ObjectReference{Kind: "DockerImage", Name: from}, Generation: &generation},
		}},
		Status: imagev1.ImageStreamStatus{Tags: []imagev1.NamedTagEventList{
			{Tag: "2", Items: []imagev1.TagEvent{{Image: "sha256:1", Generation: 1}}},
		}},
	}}
}

func TestTheClusterOperator(t *testing.T) {
	type world struct {
		apply applyFunc
		live  []imagev1.ImageStream
	}
	wanted := imported("jenkins:new")
	worlds := map[string]world{
		"the cache has the last release's stream": {rolledOut, imported("jenkins:old")},
		"the cache has no stream yet":             {rolledOut, nil},
	}
	for name, apply := range applies {
		worlds[name] = world{apply, wanted}
	}
	for name, w := range worlds {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := conditionstest.NewServer[configv1.ClusterOperator]()
				status, err := reporter.New(server, reporter.Config{
					Name: "example", Policy: conditions.Policy{Release: "4.21.0", Sources: []string{"web", "imports"}},
				})
				require.NoError(t, err)
				go func() { _ = status.Start(t.Context()) }()
				mapping := &corev1.ConfigMap{Data: map[string]string{"4.20.0": image, "4.21.0": image}}

				_ = reconcile(status, mapping, w.apply, wanted, w.live)
				time.Sleep(time.Hour)
				assert.Equal(t, conditionstest.State{Progressing: true, Degraded: true}, conditionstest.StateOf(status.Current().Status))

				require.NoError(t, reconcile(status, mapping, rolledOut, wanted, wanted))
				require.NoError(t, status.Flush(t.Context()))
				assert.True(t, status.Current().Published)
			})
		})
	}
}

// cluster is a real API server on loopback.
type cluster struct {
	*envtest.Environment
	client.Client
	mgr ctrl.Manager
}

func startCluster(t *testing.T) cluster {
	api, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api").Output()
	require.NoError(t, err)
	operators := strings.TrimSpace(string(api)) + "/config/v1/zz_generated.crd-manifests/0000_00_cluster-version-operator_01_clusteroperators.crd.yaml"
	env := &envtest.Environment{
		UseExistingCluster: ptr.To(false), CRDDirectoryPaths: []string{"apps.yaml", operators}, ErrorIfCRDPathMissing: true,
		CRDInstallOptions: envtest.CRDInstallOptions{MaxTime: patience}, ControlPlaneStartTimeout: patience, ControlPlaneStopTimeout: patience,
	}
	env.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	t.Cleanup(func() { assert.NoError(t, env.Stop()) })
	rest, err := env.Start()
	require.NoError(t, err)
	rest.QPS = -1

	scheme, version := runtime.NewScheme(), schema.GroupVersion{Group: "example.com", Version: "v1"}
	require.NoError(t, errors.Join(appsv1.AddToScheme(scheme), configv1.Install(scheme)))
	scheme.AddKnownTypes(version, &App{})
	metav1.AddToGroupVersion(scheme, version)
	mgr, err := ctrl.NewManager(rest, ctrl.Options{
		Scheme: scheme, Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	})
	require.NoError(t, err)
	direct, err := client.New(rest, client.Options{Scheme: scheme})
	require.NoError(t, err)
	return cluster{env, direct, mgr}
}

// patience only ends a test that hangs.
const patience = 5 * time.Minute

// printsAsInTheReadme runs kubectl.
func (c cluster) printsAsInTheReadme(t *testing.T, command string) {
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, c.KubeConfig, 0o600))
	args := append([]string{"--kubeconfig", kubeconfig, "--cache-dir", filepath.Dir(kubeconfig)}, strings.Fields(command)...)
	output, err := exec.Command(filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl"), args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	readme, err := os.ReadFile("README.md")
	require.NoError(t, err)
	_, shown, _ := strings.Cut(string(readme), "$ kubectl "+command+"\n")
	shown, _, _ = strings.Cut(shown, "```")
	assert.Equal(t, shown, string(output))
}

func TestOnARealServer(t *testing.T) {
	c := startCluster(t)
	t.Run("the ClusterOperator", func(t *testing.T) { failAnImport(t, c) })

	now, r := time.Now(), &Reconciler{Client: c.Client}
	require.NoError(t, r.SetupWithManager(c.mgr))
	r.status.Now = func() time.Time { return now }
	create := func(t *testing.T, name string) *App {
		app := &App{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
		require.NoError(t, c.Create(t.Context(), app))
		return app
	}
	ready := func(t *testing.T, app *App, apply applyFunc) bool {
		r.apply = func(context.Context, *App) (*appsv1.Deployment, []corev1.Pod, error) { return apply(image) }
		_, _ = r.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(app)})
		require.NoError(t, c.Get(t.Context(), client.ObjectKeyFromObject(app), app))
		require.Equal(t, "https://"+app.Name+".example.com", app.Status.URL)
		return meta.IsStatusConditionTrue(app.Status.Conditions, "Ready")
	}
	returns := func(d *appsv1.Deployment) applyFunc {
		return func(string) (*appsv1.Deployment, []corev1.Pod, error) { return d, nil, nil }
	}
	for name, apply := range applies {
		t.Run(name, func(t *testing.T) {
			app := create(t, "edited")
			require.True(t, ready(t, app, returns(oldDeployment())))
			require.NoError(t, c.Patch(t.Context(), app, client.RawPatch("application/merge-patch+json", []byte(`{"spec":{"flag":"new"}}`))))
			assert.False(t, ready(t, app, apply))
			assert.True(t, ready(t, app, rolledOut))
			require.NoError(t, c.Delete(t.Context(), app))
		})
	}

	blog, shop, wiki := create(t, "blog"), create(t, "shop"), create(t, "wiki")
	ready(t, blog, rolledOut)
	ready(t, shop, returns(conditionstest.RollingOut(oldDeployment())))
	ready(t, wiki, rolledOut)
	for range 2 {
		ready(t, wiki, returns(conditionstest.Down(oldDeployment())))
		now = now.Add(2 * time.Minute)
	}
	c.printsAsInTheReadme(t, "get apps")
}

// failAnImport upgrades an operator that was installed three days ago. It was Degraded before, so the test need not wait for a delay.
func failAnImport(t *testing.T, c cluster) {
	old := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "example"}}
	require.NoError(t, c.Create(t.Context(), old))
	fault := conditions.Report{Source: "imports", Findings: []conditions.Finding{{Effect: conditions.Degraded, Delay: conditions.NoDelay}}}
	installed, err := conditions.Policy{Release: "4.20.0"}.Evaluate(old.Status, time.Now().Add(-72*time.Hour), fault)
	require.NoError(t, err)
	old.Status = installed.Status
	require.NoError(t, c.Status().Update(t.Context(), old))

	status, err := newStatus(configclient.NewForConfigOrDie(c.Config))
	require.NoError(t, err)
	go func() { _ = status.Start(t.Context()) }()
	live := imported("jenkins:new")
	live[0].Status.Tags[0] = imagev1.NamedTagEventList{Tag: "2", Conditions: []imagev1.TagEventCondition{{Type: imagev1.ImportSuccess, Status: "False", Generation: 1}}}
	mapping := &corev1.ConfigMap{Data: map[string]string{"4.21.0": image}}
	require.NoError(t, reconcile(status, mapping, rolledOut, imported("jenkins:new"), live))
	require.NoError(t, status.Flush(t.Context()))
	degraded, _ := conditions.Find(status.Current().Status.Conditions, configv1.OperatorDegraded)
	assert.Contains(t, degraded.Message, "jenkins:2")
	c.printsAsInTheReadme(t, "get clusteroperator example")
}
