package webapp

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/steadystate/steadystate/conditions"
)

var conditionMetric = prometheus.NewDesc("webapp_condition", "1 if the WebApp's condition is True, and otherwise 0.",
	[]string{"namespace", "name", "condition"}, nil)

// Metrics has a series for each condition of each WebApp. It reads them at each scrape, so that
// a deleted WebApp leaves no series behind. With the manager's client that costs no request.
type Metrics struct{ Reader client.Reader }

// Describe implements prometheus.Collector.
func (Metrics) Describe(out chan<- *prometheus.Desc) { out <- conditionMetric }

// Collect implements prometheus.Collector.
func (m Metrics) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var apps List
	if err := m.Reader.List(ctx, &apps); err != nil {
		out <- prometheus.NewInvalidMetric(conditionMetric, err)
	}
	for _, app := range apps.Items {
		for _, c := range app.Status.Conditions {
			if conditions.IsTimer(c.Type) {
				continue
			}
			value := 0.0
			if c.Status == metav1.ConditionTrue {
				value = 1
			}
			out <- prometheus.MustNewConstMetric(conditionMetric, prometheus.GaugeValue, value, app.Namespace, app.Name, c.Type)
		}
	}
}
