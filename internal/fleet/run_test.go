package fleet

import (
	"math/rand/v2"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/contract"
	internalstatus "github.com/steadystate/steadystate/internal/status"
)

const (
	seed = 7897
	// settleTime is how long a run goes on after its last event. It outlasts the longest recovery.
	settleTime = 11 * time.Minute
	// longestRun ends one whose events never do.
	longestRun = 6 * time.Hour
)

// run is one cluster's upgrade.
type run struct {
	*cluster
	api    *flakyAPI
	judge  judge
	result tally

	operator operator
	process  process   // nil while the operator is down
	syncedAt time.Time // when its informers have filled
	cache    *truth    // what they hold; nil until then
	wake     time.Time
}

func upgrade(id uint64, f fleet) (tally, error) {
	r := &run{cluster: newCluster(rand.New(rand.NewPCG(seed, id))), operator: f.operator}
	r.judge.found = &r.result
	// The operator's troubles have their own stream, so that every operator meets the same clusters.
	r.api = &flakyAPI{random: rand.New(rand.NewPCG(seed+1, id)), injected: &r.result, onStore: r.onStore}
	installed, err := conditions.Policy{Release: oldRelease}.Evaluate(status{}, r.now.Add(-24*time.Hour), conditions.Report{Source: "web"})
	r.api.store(installed.Status)
	r.planTroubles()

	limit, settled := r.now.Add(longestRun), r.now
	for err == nil && r.now.Before(limit) && (len(r.events) > 0 || !r.upgraded() || r.now.Before(settled)) {
		moved := r.advance(limit)
		if moved {
			settled = r.now.Add(settleTime)
		}
		if r.process != nil {
			r.wake, err = r.process(r.look(moved))
		}
	}
	r.judge.ended(r.truth, r.api.live.status)
	return r.result, err
}

func (r *run) planTroubles() {
	if r.fault != noFault {
		r.result[lastingFaults]++
	}
	if r.habit != noHabit {
		r.result[deadNodes+measure(r.habit-deadNode)]++
	}
	r.restartOperator = func() {
		if r.process != nil {
			r.result[restarts]++
			r.process, r.cache, r.wake = nil, nil, time.Time{}
			r.after(r.seconds(10, 163), r.boot)
		}
	}
	r.after(0, r.boot)
	if r.random.IntN(3) == 0 {
		r.after(r.seconds(10, 30*60), r.restartOperator)
	}
	if r.random.IntN(3) == 0 {
		r.after(r.seconds(0, 40*60), func() {
			r.result[apiOutages]++
			r.api.away = true
			r.after(r.seconds(20, 90), func() { r.api.away = false })
		})
	}
}

func (r *run) boot() {
	r.process, r.syncedAt, r.api.synced = r.operator(r.cluster, r.api), r.now.Add(2*time.Second), false
	r.after(2*time.Second, func() {})
}

// advance moves to the next event or wake-up, or else to the limit, and reports whether the cluster moved.
func (r *run) advance(limit time.Time) (moved bool) {
	next := limit
	if len(r.events) > 0 {
		next = r.events[0].at
	}
	next = internalstatus.Earliest(next, r.wake)
	r.judge.watch(next.Sub(r.now), r.sight(), r.truth, r.api.live.status)
	r.now = next

	for len(r.events) > 0 && !r.events[0].at.After(r.now) {
		due := r.events[0]
		r.events, moved = r.events[1:], true
		due.do()
	}
	r.judge.upgradedOnce = r.judge.upgradedOnce || r.upgraded()
	r.rebootIfPassed()
	return moved
}

func (r *run) sight() sight {
	switch {
	case r.cache == nil:
		return down
	case r.api.away:
		return cutOff
	}
	return working
}

// rebootIfPassed gives the machine-config operator its turn once this operator has passed and nothing is rolling.
func (r *run) rebootIfPassed() {
	if r.judge.rebooting || !r.judge.upgradedOnce {
		return
	}
	expected := []configv1.OperandVersion{{Name: "operator", Version: newRelease}}
	if contract.Judge(&configv1.ClusterOperator{Status: r.api.live.status}, expected, contract.ModeUpdate).Outcome == contract.OutcomeReady {
		r.judge.rebooting = true
		r.after(time.Minute, r.afterUpgrade)
	}
}

// look returns the objects in the operator's caches, or nil if they cannot have changed.
func (r *run) look(moved bool) *objects {
	switch {
	case !moved || r.now.Before(r.syncedAt):
		return nil
	case r.cache != nil && r.api.random.IntN(100) < 5:
		r.result[staleCaches]++
		r.after(5*time.Second, func() {})
	default:
		current := r.truth
		r.cache = &current
	}
	seen := r.objects(*r.cache)
	return &seen
}

func (r *run) onStore() {
	r.judge.stored(r.api.live.status, r.fault, r.habit)
	if !r.judge.rebooting && conditions.Version(r.api.live.status) == newRelease {
		r.after(time.Second, func() {}) // the cluster-version operator looks
	}
}
