package conditions_test

import (
	"errors"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

type (
	state  = conditionstest.State
	report = conditions.Report
	status = configv1.ClusterOperatorStatus
)

var (
	t0 = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

	steady      = state{Available: true, Version: "1"}
	degraded    = state{Available: true, Degraded: true, Version: "1"}
	progressing = state{Available: true, Progressing: true, Version: "1"}
)

func healthy(source string) report { return report{Source: source} }

func failing(source string) report { return report{Source: source, Err: errors.New("no access")} }

func sees(source string, effects ...conditions.Effect) report {
	r := report{Source: source}
	for _, effect := range effects {
		r.Findings = append(r.Findings, conditions.Finding{Effect: effect, Reason: "Is" + string(effect), Message: "seen by " + source})
	}
	return r
}

func finds(source string, findings ...conditions.Finding) report {
	return report{Source: source, Findings: findings}
}

func TestAFlappingFaultIsReportedOnce(t *testing.T) {
	s := conditionstest.NewStory(t, conditions.Policy{Release: "1", Sources: []string{"a"}})
	for range 30 {
		s.Report(sees("a", conditions.Degraded))
		s.Advance(10 * time.Second)
		s.Report(healthy("a"))
		s.Advance(10 * time.Second)
	}
	s.Expect(degraded)
	assert.Equal(t, t0.Add(2*time.Minute), s.Condition(configv1.OperatorDegraded).LastTransitionTime.UTC())
}
