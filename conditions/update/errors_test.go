package update

import (
	"reflect"
	"testing"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestWhatABatchIsSplitFor(t *testing.T) {
	invalid := apierrors.NewInvalid(schema.GroupKind{}, "x", nil)
	mutatingPolicy := &apierrors.StatusError{ErrStatus: metav1.Status{
		Code: 403, Reason: metav1.StatusReasonInvalid, Message: "policy 'p' with binding 'b' denied request: no such key",
	}}
	for _, test := range []struct {
		name string
		err  error
		kind error
		want bool
	}{
		{"a status that breaks the schema", diagnose(invalid, "x", verbUpdate), ErrInvalid, true},
		{"one that a mutating policy refuses", diagnose(mutatingPolicy, "x", verbUpdate), ErrForbidden, true},
		{"not an object that cannot be created", diagnose(invalid, "x", verbCreate), ErrInvalid, false},
		{"not bad credentials", diagnose(apierrors.NewUnauthorized(""), "x", verbUpdate), ErrUnauthorized, false},
	} {
		assert.ErrorIs(t, test.err, test.kind, test.name)
		assert.Equal(t, test.want, blamesContent(test.err), test.name)
	}
}

func TestAStatusThatReflectionCannotSetIsNoStatusField(t *testing.T) {
	type status struct{ Phase string }
	_, found := statusField(reflect.TypeFor[*struct {
		status `json:"status"`
	}]())
	assert.False(t, found)
}
