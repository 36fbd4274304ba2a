package fleet

import (
	"math/rand/v2"
	"runtime"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/versioning"
)

const (
	fleetSize = 3449
	seed      = 7897
	// hangLimit is the default stall delay, and room for the operator to be down when it runs out.
	hangLimit = 25 * time.Minute
)

type measure int

const (
	// What the judge finds, counted in clusters.
	doneEarly measure = iota
	silentHang
	falseAlarm
	progressingInReboots
	notConverged
	// What the simulation did.
	lastingFaults
	restarts
	conflicts
	lostReplies
	staleReads
	staleCaches
	writes
	measures
)

var measureNames = [measures]string{
	"said done early", "hung without Degraded", "unavailable or Degraded in a normal upgrade", "Progressing while nodes rebooted", "never converged",
	"lasting faults", "operator restarts", "conflicts", "lost replies", "stale reads", "stale caches", "writes",
}

type tally [measures]int

func TestFleet(t *testing.T) {
	ours := runFleet(t, "steadystate", startSteadystate)
	naive := runFleet(t, "naive", startNaive)
	for m, name := range measureNames {
		t.Logf("%-45s steadystate %6d   naive %6d", name, ours[m], naive[m])
		if measure(m) <= notConverged {
			assert.Zero(t, ours[m], name)
		} else {
			assert.Positive(t, ours[m], name)
		}
	}
	for _, m := range []measure{doneEarly, silentHang, progressingInReboots, notConverged} {
		assert.Positive(t, naive[m], "the judge should catch the naive reporter: %s", measureNames[m])
	}
}

// runFleet spreads the clusters over the processors. Each has its own seed and its own virtual clock.
func runFleet(t *testing.T, name string, start func(*cluster, *flakyAPI) process) (total tally) {
	var mu sync.Mutex
	t.Run(name, func(t *testing.T) {
		shards := runtime.GOMAXPROCS(0)
		for shard := range shards {
			t.Run(strconv.Itoa(shard), func(t *testing.T) {
				t.Parallel()
				for id := shard; id < fleetSize; id += shards {
					synctest.Test(t, func(t *testing.T) {
						result := upgrade(t, uint64(id), start)
						mu.Lock()
						defer mu.Unlock()
						for m := range total {
							total[m] += result[m]
						}
					})
				}
			})
		}
	})
	return total
}

// run is one cluster's upgrade, with its judge.
type run struct {
	*cluster
	api     *flakyAPI
	result  tally
	began   time.Time
	process process // nil while the operator is down
	cache   *truth  // what the operator's informers hold; nil until they have synced
	wake    time.Time
	// upgradedOnce and rebooting never go back.
	upgradedOnce, rebooting bool
}

func upgrade(t *testing.T, id uint64, start func(*cluster, *flakyAPI) process) tally {
	// The operator's troubles have their own stream, so that both reporters meet the same clusters.
	troubles := rand.New(rand.NewPCG(seed+1, id))
	r := &run{cluster: newCluster(rand.New(rand.NewPCG(seed, id))), began: time.Now()}
	r.api = &flakyAPI{random: troubles, injected: &r.result, onStore: r.judgeStatus, onStale: func() { r.after(5*time.Second, func() {}) }}
	installed, err := conditions.Policy{Release: oldRelease}.Evaluate(configv1.ClusterOperatorStatus{}, r.began.Add(-24*time.Hour), conditions.Report{Source: "web"})
	require.NoError(t, err)
	r.api.store(installed.Status)
	if r.fault != noFault {
		r.result[lastingFaults]++
	}

	var syncedAt time.Time
	boot := func() {
		r.process, syncedAt = start(r.cluster, r.api), time.Now().Add(2*time.Second)
		r.after(2*time.Second, func() {})
	}
	r.restartOperator = func() {
		if r.process != nil {
			r.result[restarts]++
			r.process, r.cache, r.wake = nil, nil, time.Time{}
			r.after(r.seconds(10, 163), boot)
		}
	}
	r.after(0, boot)
	if r.random.IntN(3) == 0 {
		r.after(r.seconds(10, 30*60), r.restartOperator)
	}

	for len(r.events) > 0 || !r.wake.IsZero() && time.Since(r.began) < 6*time.Hour {
		r.advance()
		if r.process == nil {
			continue
		}
		var seen *objects
		if !time.Now().Before(syncedAt) {
			if r.cache != nil && troubles.IntN(100) < 5 {
				r.result[staleCaches]++
				r.after(5*time.Second, func() {})
			} else {
				r.cache = new(truth)
				*r.cache = r.truth
			}
			seen = new(objects)
			*seen = r.objects(*r.cache)
		}
		r.wake, err = r.process(t.Context(), seen)
		require.NoError(t, err)
	}

	if conditionstest.StateOf(r.api.live.Status) != (conditionstest.State{Available: true, Version: newRelease}) || !r.upgraded() {
		r.result[notConverged] = 1
	}
	return r.result
}

// advance sleeps until the next event or wake-up, and lets the cluster move.
func (r *run) advance() {
	next := r.wake
	if len(r.events) > 0 {
		next = earliest(next, r.events[0].at)
	}
	time.Sleep(time.Until(next))
	if !r.upgradedOnce && time.Since(r.began) > hangLimit && !conditionstest.StateOf(r.api.live.Status).Degraded {
		r.result[silentHang] = 1
	}
	for len(r.events) > 0 && !r.events[0].at.After(time.Now()) {
		due := r.events[0]
		r.events = r.events[1:]
		due.do()
	}
	r.upgradedOnce = r.upgradedOnce || r.upgraded()

	// The machine-config operator's turn comes once this operator has passed and nothing is rolling.
	expected := []configv1.OperandVersion{{Name: "operator", Version: newRelease}}
	if !r.rebooting && r.upgradedOnce && versioning.Judge(r.api.live, expected, versioning.ModeUpdate).Outcome == versioning.OutcomeReady {
		r.rebooting = true
		r.after(time.Minute, r.rebootNodes)
	}
}

// judgeStatus holds a status that was just stored against the truth.
func (r *run) judgeStatus() {
	said := conditionstest.StateOf(r.api.live.Status)
	if said.Version == newRelease && !r.upgradedOnce {
		r.result[doneEarly] = 1
	}
	if r.fault == noFault && (!said.Available || said.Degraded) {
		r.result[falseAlarm] = 1
	}
	if r.rebooting && said.Progressing {
		r.result[progressingInReboots] = 1
	}
	if !r.rebooting && said.Version == newRelease {
		r.after(time.Second, func() {}) // the cluster-version operator looks
	}
}
