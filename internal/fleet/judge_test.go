package fleet

import (
	"time"

	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// slack covers a stale cache, the wait before a retry, and a timer that a restart kept from being stored.
const slack = 45 * time.Second

// limit is how soon a trouble must show: its default delay, and how much later that may begin.
type limit struct{ delay, room time.Duration }

var (
	outageLimit = limit{time.Minute, slack}
	faultLimit  = limit{2 * time.Minute, slack}
	// hangLimit counts from the start of the upgrade, and allows five minutes for what hangs to begin.
	hangLimit = limit{20 * time.Minute, 5 * time.Minute}
	// flappingLimit is 30 minutes at a net 20 seconds in 90. A restart in its first half hour may lose what has counted.
	flappingLimit = limit{135 * time.Minute, 30 * time.Minute}
)

// trouble is how long something has been wrong.
type trouble struct {
	// seen counts only the time in which the operator ran and could reach the API server, and all every second.
	seen, all time.Duration
	// freshStart is whether it has had its one.
	freshStart bool
}

func (t trouble) late(l limit) bool { return t.seen > l.delay+l.room }

// after returns the trouble a span later. If the operator was down when the delay ran out, it gets that delay once more.
func (t trouble) after(span time.Duration, holds bool, s sight, l limit) trouble {
	coversDeadline := t.all < l.delay+l.room && t.all+span > l.delay
	switch {
	case !holds:
		return trouble{}
	case s == working:
		t.seen += span
	case s == down && coversDeadline && !t.freshStart:
		t.seen, t.freshStart = l.room-slack, true
	}
	t.all += span
	return t
}

// sight is what the operator could do in a span.
type sight int

const (
	working sight = iota
	cutOff        // it ran, but could not reach the API server
	down          // it did not run, or its caches were empty
)

// judge holds what is stored against what really runs.
type judge struct {
	found                              *tally
	outage, fault, upgrading, flapping trouble
	// last is the truth of the last span in which the operator worked.
	last truth
	// upgradedOnce and rebooting never go back.
	upgradedOnce, rebooting bool
}

// watch judges a span in which neither the truth nor the status changed.
func (j *judge) watch(span time.Duration, s sight, t truth, stored status) {
	resumed := j.upgrading.late(hangLimit) && t != j.last // what hung has moved, so Degraded may clear
	j.outage = j.outage.after(span, t.webCrashed, s, outageLimit)
	j.fault = j.fault.after(span, t.webCrashed || t.webStuck || t.stream == importFailed, s, faultLimit)
	j.flapping = j.flapping.after(span, t.webFlapping, s, flappingLimit)
	j.upgrading = j.upgrading.after(span, !j.upgradedOnce && !resumed, s, hangLimit)
	if s != working {
		return
	}
	j.last = t

	said := conditionstest.StateOf(stored)
	j.flag(hiddenOutage, j.outage.late(outageLimit) && said.Available)
	j.flag(lateFault, j.fault.late(faultLimit) && !said.Degraded)
	j.flag(mostlyDownUnseen, j.flapping.late(flappingLimit) && !said.Degraded)
	j.flag(silentHang, j.upgrading.late(hangLimit) && !said.Degraded)
}

// stored judges a status that was just written.
func (j *judge) stored(s status, f fault, h habit) {
	said := conditionstest.StateOf(s)
	j.flag(doneEarly, said.Version == newRelease && !j.upgradedOnce)
	j.flag(falseAlarm, f == noFault && (!said.Available || said.Degraded))
	j.flag(progressingInReboots, j.rebooting && h != rollouts && said.Progressing)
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
