//go:build go1.25

package recipes

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/reporter"
)

// start runs a reporter until the test ends. stored reads its status from the server.
func start(t *testing.T, source string) (status *reporter.Reporter, stored func() state) {
	server := conditionstest.NewServer[configv1.ClusterOperator]()
	status, err := reporter.New(server, reporter.Config{Name: "example", Policy: conditions.Policy{Release: "1", Sources: []string{source}}})
	require.NoError(t, err)
	go func() { assert.NoError(t, status.Start(t.Context())) }()
	return status, func() state {
		co, err := server.Get(t.Context(), "example", metav1.GetOptions{})
		require.NoError(t, err)
		return conditionstest.StateOf(co.Status)
	}
}

func TestDegradedIsStoredBeforeTheExit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		status, stored := start(t, "config")
		cause := errors.New("the network type is unknown")
		assert.EqualError(t, giveUp(t.Context(), status, cause), cause.Error())
		assert.Equal(t, state{Progressing: true, Degraded: true}, stored(), "and no version is claimed")
	})
}

func TestCleanUpWaitsForTheRelease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		status, stored := start(t, "migration")
		removed := false
		for _, left := range []int{5, 0} {
			require.NoError(t, status.Report(reportMigration(left)))
			time.Sleep(time.Minute)
			require.NoError(t, cleanUpAfterUpgrade(status, func() error { removed = true; return nil }))
			assert.Equal(t, left == 0, removed)
			assert.Equal(t, removed, stored().Version == "1")
		}
	})
}

func TestTheStatusIsCopiedWithoutTimers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		status, _ := start(t, "migration")
		networks := conditionstest.NewServer[operatorv1.Network]()
		network, err := networks.Create(t.Context(), &operatorv1.Network{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}}, metav1.CreateOptions{})
		require.NoError(t, err)
		network.Status.Conditions = []operatorv1.OperatorCondition{{Type: "Others", Status: "True", LastTransitionTime: metav1.Now()}}
		_, err = networks.UpdateStatus(t.Context(), network, metav1.UpdateOptions{})
		require.NoError(t, err)

		copied := func(left int) (list []string) {
			require.NoError(t, status.Report(reportMigration(left)))
			time.Sleep(time.Minute)
			require.NoError(t, copyStatus(t.Context(), status, networks))
			network, err := networks.Get(t.Context(), "cluster", metav1.GetOptions{})
			require.NoError(t, err)
			for _, c := range network.Status.Conditions {
				list = append(list, c.Type+"="+string(c.Status))
			}
			return list
		}
		assert.Equal(t, []string{"Others=True", "Available=False", "Progressing=True", "Degraded=False", "Upgradeable=True"}, copied(5))
		assert.Equal(t, []string{"Others=True", "Available=True", "Progressing=False", "Degraded=False", "Upgradeable=True"}, copied(0))
		writes := networks.StatusWrites()
		copied(0)
		assert.Equal(t, writes, networks.StatusWrites(), "an unchanged status is not written again")
	})
}
