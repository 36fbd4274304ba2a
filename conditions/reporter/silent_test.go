//go:build go1.25

package reporter_test

import (
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/reporter"
)

func TestASourceThatMayStaySilentHoldsTheReleaseForTwoMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := conditionstest.NewServer[configv1.ClusterOperator]()
		policy := conditions.Policy{Release: "1", Sources: []string{"web", "routers"}, MayStaySilent: []string{"routers"}}
		status, err := reporter.New(server, reporter.Config{Name: "x", Policy: policy})
		require.NoError(t, err)
		go func() { assert.NoError(t, status.Start(t.Context())) }()
		require.NoError(t, status.Report(conditions.Report{Source: "web"}))

		time.Sleep(119 * time.Second)
		assert.False(t, status.Current().Published)
		time.Sleep(3 * time.Second)
		assert.True(t, status.Current().Published)
	})
}
