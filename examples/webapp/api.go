// Package webapp is a controller-runtime operator for a web application: a database, then a
// migration, then the web servers. It shows how a custom resource gets its status.
package webapp

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
)

// Kind is the group, version and kind of WebApp.
var Kind = schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "WebApp"}

// WebApp is one installation of the application.
type WebApp struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status"`
}

// Spec is what the user wants.
type Spec struct {
	// Version is the version of the application to run.
	Version string `json:"version"`
	// SecretName names the Secret with the database's password.
	SecretName string `json:"secretName"`
	// Replicas is the number of web servers.
	Replicas int32 `json:"replicas,omitempty"`
	// Paused keeps the operator from changing the workloads.
	Paused bool `json:"paused,omitempty"`
}

// Status is what the operator has seen.
type Status struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// URL is where the application is served.
	URL string `json:"url,omitempty"`
	// Version is the version that runs.
	Version    string             `json:"version,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// List is a list of WebApps.
type List struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []WebApp `json:"items"`
}

// NewScheme returns a scheme with the built-in kinds and WebApp.
func NewScheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	scheme.AddKnownTypeWithName(Kind, &WebApp{})
	scheme.AddKnownTypeWithName(Kind.GroupVersion().WithKind("WebAppList"), &List{})
	metav1.AddToGroupVersion(scheme, Kind.GroupVersion())
	return scheme
}

// DeepCopy and the two methods below are usually generated.
func (app *WebApp) DeepCopy() *WebApp {
	copied := *app
	copied.ObjectMeta = *app.ObjectMeta.DeepCopy()
	copied.Status.Conditions = slices.Clone(app.Status.Conditions)
	return &copied
}

// DeepCopyObject implements runtime.Object.
func (app *WebApp) DeepCopyObject() runtime.Object { return app.DeepCopy() }

// DeepCopyObject implements runtime.Object.
func (l *List) DeepCopyObject() runtime.Object {
	copied := &List{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for i := range l.Items {
		copied.Items = append(copied.Items, *l.Items[i].DeepCopy())
	}
	return copied
}
