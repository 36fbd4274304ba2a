package fleet

import (
	"time"

	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// The limits are the default delays, with room for what the simulation does to the operator.
const (
	// slack covers a stale cache, the wait before a retry, and a timer that a restart kept from being stored.
	slack       = 45 * time.Second
	outageLimit = time.Minute + slack
	faultLimit  = 2*time.Minute + slack
	// hangLimit counts from the start of the upgrade, and allows five minutes for what hangs to begin.
	hangLimit = 25 * time.Minute
)

// judge holds what is stored against what really runs.
type judge struct {
	found *tally
	// These are how long each trouble has lasted, counting only the time in which the operator ran
	// and could reach the API server.
	outage, fault, upgrading time.Duration
	// last is the truth of the span before.
	last truth
	// upgradedOnce and rebooting never go back.
	upgradedOnce, rebooting bool
}

// watch judges a span in which the operator could work, and neither the truth nor the status changed.
func (j *judge) watch(span time.Duration, t truth, stored status) {
	lasted := func(sofar time.Duration, holds bool) time.Duration {
		if !holds {
			return 0
		}
		return sofar + span
	}
	j.outage = lasted(j.outage, t.webCrashed)
	j.fault = lasted(j.fault, t.webCrashed || t.webStuck || t.stream == importFailed)
	resumed := j.upgrading > hangLimit && t != j.last // what hung has moved, so Degraded may clear
	j.upgrading, j.last = lasted(j.upgrading, !j.upgradedOnce && !resumed), t

	said := conditionstest.StateOf(stored)
	j.flag(hiddenOutage, j.outage > outageLimit && said.Available)
	j.flag(lateFault, j.fault > faultLimit && !said.Degraded)
	j.flag(silentHang, j.upgrading > hangLimit && !said.Degraded)
}

// stored judges a status that was just written.
func (j *judge) stored(s status, f fault) {
	said := conditionstest.StateOf(s)
	j.flag(doneEarly, said.Version == newRelease && !j.upgradedOnce)
	j.flag(falseAlarm, f == noFault && (!said.Available || said.Degraded))
	j.flag(progressingInReboots, j.rebooting && said.Progressing)
}

// ended judges the status that is left when all is over.
func (j *judge) ended(t truth, stored status) {
	j.flag(notConverged, !t.upgraded() || conditionstest.StateOf(stored) != conditionstest.State{Available: true, Version: newRelease})
}

func (j *judge) flag(m measure, wrong bool) {
	if wrong {
		j.found[m] = 1
	}
}
