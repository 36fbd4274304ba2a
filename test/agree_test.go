package test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/reporter"
)

type server interface {
	reporter.Client
	Update(ctx context.Context, obj *co, opts metav1.UpdateOptions) (*co, error)
	Delete(ctx context.Context, name string, opts metav1.DeleteOptions) error
}

// probe is a server with one object, which has the condition A.
type probe struct {
	server
	t   *testing.T
	obj *co
}

func (p *probe) put(edit func(*co)) (*co, error) {
	obj := p.obj.DeepCopy()
	edit(obj)
	return p.UpdateStatus(p.t.Context(), obj, metav1.UpdateOptions{})
}

func (p *probe) stores(edit func(*co)) *co {
	stored, err := p.put(edit)
	require.NoError(p.t, err)
	return stored
}

func (p *probe) refuses(code int32, reason metav1.StatusReason, edit func(*co)) {
	obj, err := p.put(edit)
	var status *apierrors.StatusError
	require.ErrorAs(p.t, err, &status)
	assert.Equal(p.t, code, status.Status().Code)
	assert.Equal(p.t, reason, status.Status().Reason)
	assert.Equal(p.t, &co{}, obj, "an error comes with an empty object")
}

// TestTheFakeAgreesWithTheRealServer runs one suite against both.
func TestTheFakeAgreesWithTheRealServer(t *testing.T) {
	t.Parallel()
	nothing := func(*co) {}
	reword := func(o *co) { o.Status.Conditions[0].Message = "new" }
	suite := map[string]func(t *testing.T, p *probe){
		"create drops the status": func(t *testing.T, p *probe) {
			created, err := p.Create(t.Context(), &co{ObjectMeta: metav1.ObjectMeta{Name: newName()}, Status: p.obj.Status}, metav1.CreateOptions{})
			require.NoError(t, err)
			assert.Zero(t, created.Status)
			assert.NotEmpty(t, created.UID)
			assert.EqualValues(t, 1, created.Generation)
		},
		"create refuses a name in use": func(t *testing.T, p *probe) {
			_, err := p.Create(t.Context(), &co{ObjectMeta: metav1.ObjectMeta{Name: p.obj.Name}}, metav1.CreateOptions{})
			assert.True(t, apierrors.IsAlreadyExists(err))
		},
		"update drops the status": func(t *testing.T, p *probe) {
			reword(p.obj)
			p.obj.Labels = map[string]string{"a": "b"}
			updated, err := p.Update(t.Context(), p.obj, metav1.UpdateOptions{})
			require.NoError(t, err)
			assert.Empty(t, updated.Status.Conditions[0].Message)
			assert.Equal(t, p.obj.Labels, updated.Labels)
			assert.EqualValues(t, 1, updated.Generation)
		},
		"a status write drops the rest": func(t *testing.T, p *probe) {
			assert.Empty(t, p.stores(func(o *co) { o.Labels = map[string]string{"a": "b"} }).Labels)
		},
		"only a change moves the resourceVersion": func(t *testing.T, p *probe) {
			assert.Equal(t, p.obj.ResourceVersion, p.stores(nothing).ResourceVersion)
			assert.NotEqual(t, p.obj.ResourceVersion, p.stores(reword).ResourceVersion)
		},
		"values come back as stored": func(t *testing.T, p *probe) {
			got := p.stores(func(o *co) {
				o.Status.Conditions[0].LastTransitionTime.Time, o.Status.Conditions[0].Message = time.Unix(5, 999999999), "\xff"
				o.Status.Versions, o.Status.Extension.Raw = []configv1.OperandVersion{}, []byte(`{"b":1, "a":2}`)
			}).Status
			assert.True(t, got.Conditions[0].LastTransitionTime.Time.Equal(time.Unix(5, 0)))
			assert.Equal(t, "\uFFFD", got.Conditions[0].Message)
			assert.Nil(t, got.Versions)
			assert.Equal(t, `{"a":2,"b":1}`, string(got.Extension.Raw))
		},
		"junk is accepted": func(t *testing.T, p *probe) {
			assert.EqualValues(t, "Banana", p.stores(func(o *co) { o.Status.Conditions[0].Status = "Banana" }).Status.Conditions[0].Status)
		},
		"a stale resourceVersion conflicts, even with no change": func(_ *testing.T, p *probe) {
			p.stores(reword)
			p.refuses(409, metav1.StatusReasonConflict, reword)
		},
		"no resourceVersion is invalid": func(_ *testing.T, p *probe) {
			p.refuses(422, metav1.StatusReasonInvalid, func(o *co) { o.ResourceVersion = "" })
		},
		"a zero time is invalid": func(_ *testing.T, p *probe) {
			p.refuses(422, metav1.StatusReasonInvalid, func(o *co) { o.Status.Conditions[0].LastTransitionTime = metav1.Time{} })
		},
		"a repeated type is invalid": func(_ *testing.T, p *probe) {
			p.refuses(422, metav1.StatusReasonInvalid, func(o *co) { o.Status.Conditions = append(o.Status.Conditions, o.Status.Conditions...) })
		},
		"too large is a 500 without a reason": func(_ *testing.T, p *probe) {
			p.refuses(500, "", func(o *co) { o.Status.Conditions[0].Message = strings.Repeat("<", 270_000) })
		},
		"deleted is a 404, and recreated a conflict": func(t *testing.T, p *probe) {
			require.NoError(t, p.Delete(t.Context(), p.obj.Name, metav1.DeleteOptions{}))
			p.refuses(404, metav1.StatusReasonNotFound, reword)
			created, err := p.Create(t.Context(), &co{ObjectMeta: metav1.ObjectMeta{Name: p.obj.Name}}, metav1.CreateOptions{})
			require.NoError(t, err)
			p.refuses(409, metav1.StatusReasonConflict, func(o *co) { o.ResourceVersion = created.ResourceVersion })
		},
	}
	for kind, s := range map[string]server{"real": operators(realCluster(t).config), "fake": conditionstest.NewServer[co]()} {
		for name, test := range suite {
			t.Run(kind+"/"+name, func(t *testing.T) {
				obj, err := s.Create(t.Context(), &co{ObjectMeta: metav1.ObjectMeta{Name: newName()}}, metav1.CreateOptions{})
				require.NoError(t, err)
				p := &probe{s, t, obj}
				p.obj = p.stores(func(o *co) { require.NoError(t, say("A", "")(o)) })
				test(t, p)
			})
		}
	}
}

func TestTheFakeAgreesWithoutASubresource(t *testing.T) {
	t.Parallel()
	c := realCluster(t)
	kind := schema.GroupVersionKind{Group: newName() + ".example.com", Version: "v1", Kind: "Widget"}
	_, err := envtest.InstallCRDs(c.config, envtest.CRDInstallOptions{CRDs: []*apiextensionsv1.CustomResourceDefinition{standIn(kind, false)}})
	require.NoError(t, err)
	widgets, fake := dynamic.NewForConfigOrDie(c.config).Resource(resourceOf(kind)).Namespace("default"), conditionstest.NewServer[loose]()
	fake.SetStatusSubresource(false)

	obj := &loose{Object: map[string]any{"status": map[string]any{"a": "b"}}}
	obj.SetGroupVersionKind(kind)
	obj.SetName("w")
	onReal, realErr := widgets.Create(t.Context(), obj, metav1.CreateOptions{})
	onFake, fakeErr := fake.Create(t.Context(), obj, metav1.CreateOptions{})
	require.NoError(t, errors.Join(realErr, fakeErr))
	assert.Equal(t, onReal.Object["status"], onFake.Object["status"])

	_, realErr = widgets.UpdateStatus(t.Context(), onReal, metav1.UpdateOptions{})
	_, fakeErr = fake.UpdateStatus(t.Context(), onFake, metav1.UpdateOptions{})
	assert.True(t, apierrors.IsNotFound(realErr) && apierrors.IsNotFound(fakeErr))

	onReal.Object["spec"], onFake.Object["spec"] = "new", "new"
	onReal, realErr = widgets.Update(t.Context(), onReal, metav1.UpdateOptions{})
	onFake, fakeErr = fake.Update(t.Context(), onFake, metav1.UpdateOptions{})
	require.NoError(t, errors.Join(realErr, fakeErr))
	assert.Equal(t, []int64{2, 2}, []int64{onReal.GetGeneration(), onFake.GetGeneration()})
}
