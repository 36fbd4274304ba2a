//go:build go1.25

package reporter_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
)

func TestObserve(t *testing.T) {
	tests := stories{
		"an idle reporter makes no request": func(t *testing.T, r *rig) {
			for range 60 {
				r.observe()
				r.reporter.Observe(&co{ObjectMeta: metav1.ObjectMeta{Name: "another"}})
				pass(time.Minute)
			}
			assert.Empty(t, r.traffic())
		},
		"its own write causes no read": func(t *testing.T, r *rig) {
			r.report(conditions.NotUpgradeable)
			r.traffic()
			r.observe()
			pass(time.Hour)
			assert.Empty(t, r.traffic())
		},
		"an edit is repaired at once": func(_ *testing.T, r *rig) {
			r.edit(set("Available", "False"))
			r.observe()
			r.after(0, steady)
		},
		"so is a deletion, each time": func(_ *testing.T, r *rig) {
			for range 3 {
				r.deleteObject()
				r.observe()
				r.after(time.Second, steady)
			}
		},
		"another writer's condition is read once, and kept": func(t *testing.T, r *rig) {
			r.edit(set("Foreign", "True"))
			for range 5 {
				r.observe()
				pass(time.Minute)
			}
			assert.Len(t, r.traffic(), 1)
			assert.NotEmpty(t, r.condition("Foreign"))
		},
		"a writer that fights back is answered once a second": func(t *testing.T, r *rig) {
			for range 100 {
				r.edit(set("Available", "False"))
				r.observe()
				pass(100 * time.Millisecond)
			}
			assert.Equal(t, 1, busiest(r.traffic("get"), time.Second-time.Nanosecond))
			r.after(time.Second, steady)
		},
		"a repair that fails is tried again without further news": func(_ *testing.T, r *rig) {
			r.cause(unavailable)
			r.edit(set("Available", "False"))
			r.observe()
			r.after(5*time.Minute, down)
			r.cause(nil)
			r.after(time.Minute, steady)
		},
	}
	for name, story := range tests {
		tests[name] = func(t *testing.T, r *rig) {
			r.config.Poll = conditions.Never
			r.restart("1")
			r.report()
			pass(15 * time.Second)
			r.traffic()
			story(t, r)
		}
	}
	tests.run(t)
}
