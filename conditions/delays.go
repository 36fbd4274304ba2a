package conditions

import (
	"cmp"
	"time"

	"github.com/steadystate/steadystate/internal/timer"
)

// Delays say how long something must last before it shows. A zero field takes the default,
// [NoDelay] means at once, and other values are rounded up to whole seconds.
type Delays struct {
	// Unavailable is the wait before Available turns False. An outage does not turn Degraded
	// True any sooner than this either. The default is 1 minute.
	Unavailable time.Duration
	// Degraded is the wait before a fault or an error turns Degraded True. The default is 2 minutes.
	Degraded time.Duration
	// Recovery is how long a fault must stay away to count as gone for Degraded.
	// The default is 30 seconds.
	Recovery time.Duration
	// Stall is how long a source may keep Progressing True without progress, or stay absent,
	// before Degraded turns True. The default is 20 minutes.
	Stall time.Duration
}

// NoDelay is the delay that does not wait, since zero stands for the default.
const NoDelay time.Duration = -1

const defaultStall = 20 * time.Minute

// or fills the unset delays from others.
func (d Delays) or(others Delays) Delays {
	return Delays{
		Unavailable: cmp.Or(d.Unavailable, others.Unavailable),
		Degraded:    cmp.Or(d.Degraded, others.Degraded),
		Recovery:    cmp.Or(d.Recovery, others.Recovery),
		Stall:       cmp.Or(d.Stall, others.Stall),
	}
}

// resolve returns the waits in force, in which zero means at once.
func (d Delays) resolve() Delays {
	d = d.or(Delays{Unavailable: time.Minute, Degraded: 2 * time.Minute, Recovery: 30 * time.Second, Stall: defaultStall})
	return Delays{wholeSeconds(d.Unavailable), wholeSeconds(d.Degraded), wholeSeconds(d.Recovery), wholeSeconds(d.Stall)}
}

// of returns the usual wait of a timer, from delays that are resolved.
func (d Delays) of(kind timer.Kind) time.Duration {
	switch kind {
	case timer.Outage:
		return d.Unavailable
	case timer.Blocker:
		return 0
	case timer.Progress, timer.Absence:
		return d.Stall
	default:
		return d.Degraded
	}
}

// longestDelay stands for "never" and leaves room to round without overflow.
const longestDelay = 100 * 365 * 24 * time.Hour

// wholeSeconds rounds a delay up to what stored times can express.
func wholeSeconds(d time.Duration) time.Duration {
	return (min(max(d, 0), longestDelay) + time.Second - 1).Truncate(time.Second)
}
