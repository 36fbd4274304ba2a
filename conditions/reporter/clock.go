package reporter

import "time"

// Clock tells the time. The clocks of k8s.io/utils/clock fit.
type Clock interface {
	Now() time.Time
	After(d time.Duration) <-chan time.Time
}

type systemClock struct{}

func (systemClock) Now() time.Time                         { return time.Now() }
func (systemClock) After(d time.Duration) <-chan time.Time { return time.After(d) }

// alarm returns a channel that gets a value at that time, or never if the time is zero.
func alarm(clock Clock, at time.Time) <-chan time.Time {
	if at.IsZero() {
		return nil
	}
	ring := clock.After(max(at.Sub(clock.Now()), time.Microsecond)) // a test's fast clock may round less down to nothing
	if clock.Now().Before(at) {                                     // a test's clock can jump between the two calls
		return ring
	}
	return time.After(0)
}

const (
	// Reports are evaluated one by one until a burst is used up, and from then on together, once a period.
	throttleBurst  = 40
	throttlePeriod = 50 * time.Millisecond
)

// throttle bounds the processor time that a storm of reports costs. It goes by the system's clock,
// since a test's may stand still.
type throttle struct{ until time.Time }

// spend counts one evaluation.
func (t *throttle) spend() {
	if full := time.Now().Add(-throttleBurst * throttlePeriod); t.until.Before(full) {
		t.until = full
	}
	t.until = t.until.Add(throttlePeriod)
}

// rest returns a channel that gets a value when the next evaluation may start, or nil if it may now.
func (t *throttle) rest() <-chan time.Time {
	if wait := time.Until(t.until); wait > 0 {
		return time.After(wait)
	}
	return nil
}
