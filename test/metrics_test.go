package test

import (
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func freeLoopbackAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

// scrape returns the example's own series, without their prefix.
func scrape(t require.TestingT, address string) map[string]float64 {
	response, err := http.Get("http://" + address + "/metrics")
	require.NoError(t, err)
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, http.StatusOK, response.StatusCode, string(body))

	series := map[string]float64{}
	for line := range strings.SplitSeq(string(body), "\n") {
		if sample, ours := strings.CutPrefix(line, "example_operator_"); ours {
			name, value, _ := strings.Cut(sample, " ")
			series[name], err = strconv.ParseFloat(value, 64)
			require.NoError(t, err)
		}
	}
	return series
}

func TestMetricsFollowAFaultAndItsRetry(t *testing.T) {
	t.Parallel()
	const (
		waiting   = `wait_seconds{kind="Fault",source="web",state="Waiting"}`
		failures  = "status_write_failures_total"
		published = "release_published"
	)
	l, address := newLife(t), freeLoopbackAddress(t)
	p := l.operatorProxy()
	// Only the apply is refused, so no watch has news when that ends.
	p.inject(refuse(http.StatusForbidden).onPath("/deployments/web"))
	operator := launch(t, buildOperator(t), operatorArgs(p.kubeconfig(t), l.release, neverDegraded, "--metrics-address", address)...)

	t.Log("an apply is refused")
	l.eventually(func(c *assert.CollectT) {
		series := scrape(c, address)
		assert.Greater(c, series[waiting], 2.0)
		assert.Greater(c, series[`report_age_seconds{source="imports"}`], 1.0)
		assert.Subset(c, series, map[string]float64{
			`condition{condition="Available",status="True"}`: 0, `condition{condition="Available",status="False"}`: 1,
			`condition{condition="Progressing",status="True"}`: 1, `condition{condition="Degraded",status="True"}`: 0,
			published: 0, failures: 0,
		})
	})

	t.Log("it is retried")
	p.inject(nil)
	l.completeInstall()
	l.eventually(func(c *assert.CollectT) {
		series := scrape(c, address)
		assert.Subset(c, series, map[string]float64{`condition{condition="Available",status="True"}`: 1, published: 1, failures: 0})
		assert.NotContains(c, series, waiting)
		assert.Contains(c, series, `report_age_seconds{source="web"}`)
	})

	t.Log("the status cannot be written")
	p.inject(refuse(http.StatusForbidden).onPath("/clusteroperators/example/status"))
	l.setPods(2, "ProgressDeadlineExceeded")
	l.eventually(func(c *assert.CollectT) {
		series := scrape(c, address)
		assert.Positive(c, series[failures])
		assert.Contains(c, series, `wait_seconds{kind="Progress",source="web",state="Waiting"}`)
		for name := range series {
			assert.NotContains(c, name, "steadystate.", "timers are no conditions of the operator")
		}
	})
	operator.stop(t)
	assert.Contains(t, operator.output(t), "metrics server")
}
