// Package fleet is a seeded simulation of 3,449 clusters upgrading, which its tests run.
// docs/internals/figures.md describes the model.
package fleet

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions"
)

type measure int

const (
	// What the judge finds, counted in clusters.
	doneEarly measure = iota
	silentHang
	hiddenOutage
	lateFault
	mostlyDownUnseen
	falseAlarm
	progressingInReboots
	notConverged
	// What the simulation did.
	lastingFaults
	deadNodes
	joiningNodes
	autoscalers
	seriesOfRollouts
	restarts
	apiOutages
	refusals
	conflicts
	lostReplies
	staleReads
	staleCaches
	writes
	measures
)

func (m measure) String() string {
	return [measures]string{
		"said done early", "hung without Degraded", "had an outage without Available=False", "showed a fault late or never", "were mostly down without Degraded",
		"unavailable or Degraded in a normal upgrade", "Progressing while nodes rebooted", "never converged",
		"lasting faults", "dead nodes", "nodes always joining", "autoscalers after an old crash", "series of rollouts",
		"operator restarts", "API outages", "refused requests", "conflicts", "lost replies", "stale reads", "stale caches", "writes",
	}[m]
}

type tally [measures]int

// fleet is the first size clusters, each of which has its own seed and its own virtual clock.
type fleet struct {
	size     int
	operator operator
}

// upgrade spreads the clusters over the processors.
func (f fleet) upgrade(t *testing.T) (total tally) {
	results := make([]tally, f.size)
	shards := runtime.GOMAXPROCS(0)
	var wg sync.WaitGroup
	for shard := range shards {
		wg.Add(1)
		go func() {
			defer wg.Done()
			for id := shard; id < f.size; id += shards {
				result, err := upgrade(uint64(id), f)
				assert.NoError(t, err, "cluster %d", id)
				results[id] = result
			}
		}()
	}
	wg.Wait()
	for _, result := range results {
		for m, n := range result {
			total[m] += n
		}
	}
	return total
}

func TestFleet(t *testing.T) {
	total := fleet{fleetSize, steadystate(conditions.Delays{})}.upgrade(t)
	for m := range measures {
		t.Logf("%-45s %6d", m, total[m])
		if m <= notConverged {
			assert.Zero(t, total[m], m.String())
		} else {
			assert.Positive(t, total[m], m.String())
		}
	}
}

// TestTheJudgeCatches runs operators that are wrong on purpose, so that each zero of TestFleet could be otherwise.
func TestTheJudgeCatches(t *testing.T) {
	const never = conditions.Never
	tests := []struct {
		name     string
		operator operator
		want     []measure
	}{
		{"fault timers that are off", steadystate(conditions.Delays{Unavailable: never, Degraded: never}), []measure{hiddenOutage, lateFault, mostlyDownUnseen}},
		{"fault timers that are a minute slow, and too quick for a lone pod", steadystate(conditions.Delays{Unavailable: 2 * time.Minute, Degraded: 3 * time.Minute}), []measure{hiddenOutage, lateFault, falseAlarm}},
		{"a stall timer that is off", steadystate(conditions.Delays{Stall: never}), []measure{silentHang}},
		{"no delays at all", steadystate(conditions.Delays{Unavailable: conditions.NoDelay, Degraded: conditions.NoDelay}), []measure{falseAlarm}},
		{"a naive operator", naive, []measure{doneEarly, silentHang, hiddenOutage, lateFault, mostlyDownUnseen, progressingInReboots, notConverged}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			total := fleet{sampleSize, tt.operator}.upgrade(t)
			var found []measure
			for m := range notConverged + 1 {
				if total[m] > 0 {
					found = append(found, m)
					t.Logf("%-45s %6d", m, total[m])
				}
			}
			assert.Equal(t, tt.want, found)
		})
	}
}
