package conditions_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

func TestTimersOfOneSourceAreBounded(t *testing.T) {
	tests := []struct {
		name   string
		report func(step int) report
	}{
		{"an error beside a delay that keeps changing", func(step int) report {
			r := failing("a")
			r.Findings = []conditions.Finding{{Effect: conditions.Unavailable, Delay: 5*time.Minute + time.Duration(step%50)*time.Second}}
			return r
		}},
		{"a thousand delays at once", func(int) report {
			r := healthy("a")
			for i := range 1000 {
				r.Findings = append(r.Findings, conditions.Finding{Effect: conditions.Unavailable, Delay: time.Duration(1300-i) * time.Second})
			}
			return r
		}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			last := inherited("True", "False", "False")
			for step := range 60 {
				now := t0.Add(time.Duration(step) * 10 * time.Second)
				last = evaluate(t, conditions.Policy{Release: "1"}, last, now, tt.report(step)).Status
				assert.LessOrEqual(t, len(last.Conditions), 4+2*16+3)
				assert.False(t, evaluate(t, conditions.Policy{Release: "1"}, last, now, tt.report(step)).Changed)
				if now.Sub(t0) <= 290*time.Second || now.Sub(t0) >= 350*time.Second {
					assert.Equal(t, now.Sub(t0) < 5*time.Minute, conditionstest.StateOf(last).Available, "after %s", now.Sub(t0))
				}
			}
		})
	}
}
