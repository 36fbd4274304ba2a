// The tests in this file run beside the README's declarations, in a module of a user's.
package page

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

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
	"the release keeps its image, and the controller has yet to see the change": func(string) (*appsv1.Deployment, error) {
		d := oldDeployment()
		d.Generation++
		return d, nil
	},
	"the apply fails, and returns nothing":           func(string) (*appsv1.Deployment, error) { return nil, errors.New("denied") },
	"the apply fails, and returns what it was given": func(string) (*appsv1.Deployment, error) { return &appsv1.Deployment{}, errors.New("denied") },
	"the apply fails, and returns what it had read":  func(string) (*appsv1.Deployment, error) { return oldDeployment(), errors.New("denied") },
}

func rolledOut(string) (*appsv1.Deployment, error) {
	d := oldDeployment()
	d.Generation++
	return conditionstest.Healthy(d), nil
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

func TestTheCustomResource(t *testing.T) {
	for name, apply := range applies {
		t.Run(name, func(t *testing.T) {
			scheme := runtime.NewScheme()
			scheme.AddKnownTypes(schema.GroupVersion{Group: "example.com", Version: "v1"}, &App{})
			app := &App{ObjectMeta: metav1.ObjectMeta{Name: "blog", UID: "blog", Generation: 1}}
			c := fake.NewClientBuilder().WithScheme(scheme).WithObjects(app).WithStatusSubresource(app).Build()
			r := &Reconciler{Client: c, APIReader: c}
			ready := func(ctx context.Context, apply applyFunc) bool {
				_, _ = r.sync(ctx, app, apply)
				require.NoError(t, c.Get(ctx, client.ObjectKeyFromObject(app), app))
				return meta.IsStatusConditionTrue(app.Status.Conditions, "Ready")
			}
			require.True(t, ready(t.Context(), func(string) (*appsv1.Deployment, error) { return oldDeployment(), nil }))

			app.Generation++
			require.NoError(t, c.Update(t.Context(), app))
			assert.False(t, ready(t.Context(), apply))
			assert.True(t, ready(t.Context(), rolledOut))
		})
	}
}
