package test

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/imageimport"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

// imageAPI answers ImageStreamImports, which the stand-in CRD cannot. It refuses a whole request
// for one tag named "barred", and otherwise gives each tag an image.
func (l *life) imageAPI(conflicts *atomic.Int64) fault {
	answer := func(request *imagev1.ImageStreamImport) error {
		if i := slices.IndexFunc(request.Spec.Images, func(image imagev1.ImageImportSpec) bool { return image.To.Name == "barred" }); i >= 0 {
			return apierrors.NewInvalid(imagev1.GroupVersion.WithKind("ImageStreamImport").GroupKind(), request.Name, field.ErrorList{
				field.Forbidden(field.NewPath("spec", "images").Index(i), `importing images from registry "barred.example.com:443" is forbidden`),
			})
		}
		if conflicts.Add(-1) >= 0 {
			return apierrors.NewConflict(imagev1.Resource("imagestream"), request.Name, errors.New("the image stream was updated"))
		}
		var stream imagev1.ImageStream
		if err := l.client.Get(l.t.Context(), client.ObjectKeyFromObject(request), &stream); err != nil {
			return err
		}
		for _, image := range request.Spec.Images {
			stream.Status.Tags = slices.DeleteFunc(stream.Status.Tags, func(tag imagev1.NamedTagEventList) bool { return tag.Tag == image.To.Name })
			fx.Has(image.To.Name, 2)(&stream)
		}
		stream.ResourceVersion = request.ResourceVersion
		return l.client.Status().Update(l.t.Context(), &stream)
	}
	return fault(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		var request imagev1.ImageStreamImport
		assert.NoError(l.t, json.NewDecoder(r.Body).Decode(&request))
		w.Header().Set("Content-Type", "application/json")
		var refusal *apierrors.StatusError
		if !errors.As(answer(&request), &refusal) {
			assert.NoError(l.t, json.NewEncoder(w).Encode(request))
			return
		}
		refusal.ErrStatus.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		w.WriteHeader(int(refusal.ErrStatus.Code))
		assert.NoError(l.t, json.NewEncoder(w).Encode(refusal.ErrStatus))
	}).onPath("/imagestreamimports")
}

// imageAPIDown is what a client sees while the server behind that group is down. Without
// discovery, the client cannot even learn that there are ImageStreams.
func imageAPIDown(discovery bool) fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if strings.Contains(r.URL.Path, imagev1.GroupName) {
			http.Error(w, "service unavailable", http.StatusServiceUnavailable)
			return
		}
		if !discovery && r.URL.Path == "/apis" {
			r.Header.Set("Accept", "application/json") // the list of groups, without their resources
		}
		pass(w, r, server)
	}
}

// degradedSays waits for Degraded with these words, and returns its message.
func (l *life) degradedSays(words string) string {
	l.t.Helper()
	var degraded configv1.ClusterOperatorStatusCondition
	l.eventually(func(t *assert.CollectT) {
		degraded, _ = conditions.Find(l.status(l.t, "example").Conditions, configv1.OperatorDegraded)
		assert.Equal(t, configv1.ConditionTrue, degraded.Status)
		assert.Contains(t, degraded.Message, words)
	})
	return degraded.Message
}

func TestExampleOperatorImports(t *testing.T) {
	t.Parallel()
	l, binary := newLife(t), buildOperator(t)
	p := l.operatorProxy()
	start := func(delay string) func() {
		return startProcess(t, binary, operatorArgs(p.kubeconfig(t), l.release, delay)...)
	}
	healthy := state{Available: true, Version: l.release}

	t.Log("the image API is down as the operator starts")
	p.inject(imageAPIDown(false))
	stop := start(soonDegraded)
	l.setPods(2, "NewReplicaSetAvailable")
	l.degradedSays("applying the ImageStream: failed to get")
	stop()
	l.kubectl(t, "delete", "deployment", "web", "--namespace", namespace)
	p.inject(imageAPIDown(true))
	stop = start(soonDegraded)
	l.setPods(2, "NewReplicaSetAvailable")
	l.degradedSays("applying the ImageStream: the server is currently unable")

	t.Log("it comes back, and the registry wants a client certificate")
	var conflicts atomic.Int64
	p.inject(l.imageAPI(&conflicts))
	l.setImport(func(s *imagev1.ImageStream) {
		fx.Failed("latest", 2, "InternalError", "remote error: tls: certificate required")(s)
		s.Status.Tags[0].Conditions[0].LastTransitionTime = metav1.Now()
	})
	l.degradedSays(imageimport.CauseClientCertificate.Remedy())

	t.Log("the stream is skipped for an hour, and its first retry after that meets a conflict")
	skipList := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "skip-list"}, Data: map[string]string{"skip": "sample"}}
	require.NoError(t, l.client.Create(t.Context(), skipList))
	l.reaches(healthy)
	l.setImport(failedAt(time.Now().Add(-time.Hour)))
	stop()
	stop = start(neverDegraded)
	conflicts.Store(1)
	seen := l.watchStatus()
	require.NoError(t, l.client.Delete(t.Context(), skipList))
	l.eventually(func(c *assert.CollectT) {
		var stream imagev1.ImageStream
		require.NoError(c, l.client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "sample"}, &stream))
		assert.NotEmpty(c, stream.Status.Tags[0].Items)
	})
	assert.Negative(t, conflicts.Load())
	l.reaches(healthy)
	for _, snapshot := range seen() {
		assert.False(t, conditionstest.StateOf(snapshot.Status).Degraded)
	}

	t.Log("one of two failed tags is from a registry that is no longer allowed")
	stop()
	two := fx.Stream("sample", fx.Wants("latest", 2), fx.NotFound("latest"), fx.Wants("barred", 2), fx.NotFound("barred"))
	for _, tag := range two.Status.Tags {
		tag.Conditions[0].LastTransitionTime.Time = time.Now().Add(-time.Hour)
	}
	var stream imagev1.ImageStream
	require.NoError(t, l.client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "sample"}, &stream))
	stream.Spec.Tags = append(stream.Spec.Tags, two.Spec.Tags[1])
	require.NoError(t, l.client.Update(t.Context(), &stream))
	stream.Status = two.Status
	require.NoError(t, l.client.Status().Update(t.Context(), &stream))
	start(soonDegraded)
	message := l.degradedSays(`registry "barred.example.com:443" is forbidden`)
	assert.Contains(t, message, imageimport.CauseBlocked.Remedy())
	l.eventually(func(c *assert.CollectT) { assert.NotContains(c, l.degradedSays("sample:barred"), "sample:latest") })
}
