//go:build go1.25

package reporter_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// crashLoop runs the operator for 9 seconds at a time, with stops in between, until the stored
// state is as wanted. Each process gives the reports two seconds apart. It returns the lives it took.
func (r *rig) crashLoop(stop time.Duration, want state, reports ...report) int {
	r.t.Helper()
	lives := 0
	for end := time.Now().Add(6 * time.Hour); time.Now().Before(end); pass(stop) {
		lives++
		r.restart("1")
		crash := time.Now().Add(9 * time.Second)
		for _, report := range reports {
			pass(2 * time.Second)
			r.give(report)
		}
		pass(time.Until(crash))
		r.stop()
		if conditionstest.StateOf(r.status()) == want {
			return lives
		}
	}
	r.t.Fatalf("after six hours the status is %+v", r.status())
	return lives
}

func TestAnOperatorThatLivesNineSecondsAtATime(t *testing.T) {
	outage, failure := sees("a", conditions.Unavailable), report{Source: "a", Err: errors.New("the cache has not synced")}
	tests := stories{}
	// The longest stop is the kubelet's longest back-off.
	for _, stop := range []time.Duration{time.Second, 40 * time.Second, 5 * time.Minute} {
		// A wait may start again three times, and then a last life shows it.
		most := func(delay time.Duration) int { return 4*(int(delay/(9*time.Second+stop))+1) + 1 }
		for name, story := range (stories{
			"an outage shows": func(t *testing.T, r *rig) {
				assert.LessOrEqual(t, r.crashLoop(stop, state{Degraded: true, Version: "1"}, outage), most(2*time.Minute))
			},
			"also if each process fails before it sees the outage": func(t *testing.T, r *rig) {
				assert.LessOrEqual(t, r.crashLoop(stop, state{Degraded: true, Version: "1"}, failure, outage), most(2*time.Minute))
			},
			"also if another source has a new fault in each": func(t *testing.T, r *rig) {
				r.config.Policy.Sources = []string{"a", "b"}
				brief := report{Source: "b", Findings: []finding{{Delay: 24 * time.Hour}}}
				assert.LessOrEqual(t, r.crashLoop(stop, state{Degraded: true, Version: "1"}, brief, sees("b"), outage), most(2*time.Minute))
			},
			"an error shows": func(t *testing.T, r *rig) {
				assert.LessOrEqual(t, r.crashLoop(stop, degraded, failure), most(2*time.Minute))
			},
			"an old Degraded clears": func(t *testing.T, r *rig) {
				r.report(conditions.Degraded)
				r.after(time.Hour, degraded)
				assert.LessOrEqual(t, r.crashLoop(stop, steady, sees("a")), 5)
			},
			"a healthy one writes nothing": func(t *testing.T, r *rig) {
				for range 10 {
					r.crashLoop(stop, steady, sees("a"))
					pass(stop)
				}
				assert.Empty(t, r.traffic("update", "create"))
			},
		}) {
			tests[fmt.Sprintf("%s, with stops of %s", name, stop)] = story
		}
	}
	tests.run(t)
}
