package conditionstest_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// The module in test/ holds the server's other behaviour against a real API server's.
func TestInjectedFaults(t *testing.T) {
	tests := []struct {
		fault  conditionstest.Fault
		is     func(error) bool
		stored int
	}{
		{conditionstest.Conflict, apierrors.IsConflict, 0},
		{conditionstest.Timeout, apierrors.IsTimeout, 0},
		{conditionstest.LostReply, apierrors.IsTimeout, 1},
	}
	for _, tt := range tests {
		t.Run(string(tt.fault), func(t *testing.T) {
			server := conditionstest.NewServer[configv1.ClusterOperator]()
			co, err := server.Create(t.Context(), &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "x"}}, metav1.CreateOptions{})
			require.NoError(t, err)
			server.Inject(tt.fault)
			co.Status.Versions = []configv1.OperandVersion{{Name: "operator", Version: "1"}}
			_, err = server.UpdateStatus(t.Context(), co, metav1.UpdateOptions{})
			assert.True(t, tt.is(err), err)

			co, err = server.Get(t.Context(), "x", metav1.GetOptions{})
			require.NoError(t, err)
			assert.Len(t, co.Status.Versions, tt.stored)
			_, err = server.UpdateStatus(t.Context(), co, metav1.UpdateOptions{})
			require.NoError(t, err, "a fault strikes once")
			assert.Equal(t, 2, server.StatusWrites())
		})
	}
}
