package tracker

import (
	"time"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/timer"
)

// Recovery is a longer time for which one fault must stay away.
type Recovery struct {
	// OfOutage is whether it is for an outage that has shown, rather than for the fault with the usual delay.
	OfOutage bool
	// Since, if known, is when that time began.
	Since time.Time
	Delay time.Duration
}

func (r Recovery) appliesTo(t timer.Timer) bool {
	if r.OfOutage {
		return t.Kind == timer.Outage && t.Fired()
	}
	return t.ID == timer.Fault.Usual()
}

// awaitRecovery returns the wait of a timer whose fault is not reported now, or none if it is over.
// A fault must stay away to be gone: with a Recovery of 30 seconds, one that vanishes for 29 goes
// on with its old wait. And blind is not healthy: if nobody saw the fault end, its timer stays.
func awaitRecovery(c *Component, t timer.Timer, in *Input) Waits {
	if c.Blind() {
		return Waits{frozen(t, timer.WhileBlind)}
	}
	cleared := in.afterGap(t, c.Delays.Due(t)).Clear(status.Earliest(t.Cleared(), in.Now))
	if c.recovered(cleared, in.Now) {
		return nil
	}
	return Waits{{Timer: cleared, Deadline: c.recoveredAt(cleared)}}
}

func (c *Component) recovered(t timer.Timer, now time.Time) bool {
	return reached(c.recoveredAt(t), now)
}

// recoveredAt returns when the timer's fault will have stayed away for long enough to be gone. It is zero while the
// fault is there, or if that is never. If a container that must stay up for 10 minutes started at 12:00, its crash is
// gone at 12:10. A week later it lengthens nothing, and at no time does it lengthen the wait of a shortage.
func (c *Component) recoveredAt(t timer.Timer) time.Time {
	at := timer.After(t.Cleared(), c.usualRecovery(t))
	for _, r := range c.Recoveries {
		if at.IsZero() || !r.appliesTo(t) {
			continue
		}
		if r.Delay == timer.Never {
			return time.Time{}
		}
		at = status.Latest(at, status.Earliest(r.Since, t.Cleared()).Add(r.Delay))
	}
	return at
}

func (c *Component) usualRecovery(t timer.Timer) time.Duration {
	switch {
	case t.Kind == timer.Cumulative && t.RanOut():
		return max(c.Delays.Recovery, t.Longest)
	case t.Kind == timer.Cumulative: // until its wait has run backwards to its start
		return max(c.Delays.Recovery, t.Cleared().Sub(t.Since()))
	case t.Kind.Spec().Recovers:
		return c.Delays.Recovery
	}
	return 0
}

// longestRecovery bounds how long a cumulative fault that has shown must stay away.
const longestRecovery = 10 * time.Minute

// runBackwards takes the time that a cumulative fault was away off its wait. If it was there for 55 seconds and then away
// for 35, it goes on from 20. So the wait runs out only for a fault that is there more than half of the time. Once that has
// shown, it must stay away for twice as long as it has done so far, or Degraded would come and go with it.
func runBackwards(t timer.Timer, now time.Time) timer.Timer {
	if t.Kind != timer.Cumulative || t.Cleared().IsZero() {
		return t
	}
	away := now.Sub(t.Cleared())
	t.Longest = max(t.Longest, 2*min(away, longestRecovery/2))
	if t.RanOut() {
		return t
	}
	return t.Restart(status.Earliest(t.Since().Add(away).Add(away), now))
}
