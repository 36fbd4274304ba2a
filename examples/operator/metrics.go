package main

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/reporter"
)

var (
	conditionMetric = describe("condition", "1 for the status that the condition has, and 0 for the others.", "condition", "status")
	waitMetric      = describe("wait_seconds", "How long a source's oldest wait of this kind and state has lasted.", "source", "kind", "state")
	reportAgeMetric = describe("report_age_seconds", "The time since the source last reported.", "source")
	publishedMetric = describe("release_published", "1 once the ClusterOperator has this operator's release as its version.")
	failuresMetric  = describe("status_write_failures_total", "Attempts to store the status that were given up.")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(operatorName+"_operator_"+name, help, labels, nil)
}

// statusMetrics asks the reporter at each scrape. That costs no request, so it also works while the API server is down.
type statusMetrics struct{ status *reporter.Reporter }

func (statusMetrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{conditionMetric, waitMetric, reportAgeMetric, publishedMetric, failuresMetric} {
		out <- desc
	}
}

func (m statusMetrics) Collect(out chan<- prometheus.Metric) {
	state := m.status.Current()
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	out <- prometheus.MustNewConstMetric(failuresMetric, prometheus.CounterValue, float64(state.FailedWrites))
	if len(state.Status.Conditions) == 0 { // a standby has no status to speak of
		return
	}
	gauge(publishedMetric, oneIf(state.Published))
	for _, c := range state.Status.Conditions {
		if conditions.IsTimer(c.Type) {
			continue
		}
		for _, status := range []configv1.ConditionStatus{configv1.ConditionTrue, configv1.ConditionFalse, configv1.ConditionUnknown} {
			gauge(conditionMetric, oneIf(c.Status == status), string(c.Type), string(status))
		}
	}
	for w, since := range oldestWaits(state.Explanations) {
		gauge(waitMetric, time.Since(since).Seconds(), w.source, string(w.kind), string(w.state))
	}
	for source, at := range state.LastReport {
		gauge(reportAgeMetric, time.Since(at).Seconds(), source)
	}
}

// waitLabels leave out the names of a source's parts, of which there may be any number.
type waitLabels struct {
	source string
	kind   conditions.WaitKind
	state  conditions.WaitState
}

// oldestWaits keeps one wait for each set of labels, since a repeated series fails the whole scrape.
func oldestWaits(explanations []conditions.Explanation) map[waitLabels]time.Time {
	oldest := map[waitLabels]time.Time{}
	for _, e := range explanations {
		for _, w := range e.Waits {
			if w.Since.IsZero() { // it has no timer
				continue
			}
			labels := waitLabels{e.Source, w.Kind, w.State}
			if since, seen := oldest[labels]; !seen || w.Since.Before(since) {
				oldest[labels] = w.Since
			}
		}
	}
	return oldest
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
