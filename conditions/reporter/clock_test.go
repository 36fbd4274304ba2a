//go:build go1.25

package reporter_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions"
)

// stopped is a fake clock that nobody steps.
type stopped struct{ now time.Time }

func (c stopped) Now() time.Time                     { return c.now }
func (stopped) After(time.Duration) <-chan time.Time { return nil }

func TestAClockThatStandsStill(t *testing.T) {
	stopClock := func(r *rig) {
		r.config.Clock = stopped{time.Now()}
		r.restart("1")
	}
	stories{
		"conditions that turn are still stored, a second apart": func(_ *testing.T, r *rig) {
			stopClock(r)
			r.report(conditions.Progressing)
			r.after(0, moving)
			r.report()
			r.after(999*time.Millisecond, moving)
			r.after(time.Millisecond, steady)
		},
		"a timer is still stored, but its delay does not run": func(t *testing.T, r *rig) {
			stopClock(r)
			r.report(conditions.Degraded)
			r.after(10*time.Second, steady)
			assert.Len(t, r.status().Conditions, 5)
			r.after(time.Hour, steady)
		},
	}.run(t)
}
