//go:build go1.25

package reporter_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

func TestWhatWasNotSentIsTakenBack(t *testing.T) {
	stories{
		"a version that a rollout contradicts before its write": func(_ *testing.T, r *rig) {
			r.restart("2")
			r.report()
			pass(200 * time.Millisecond)
			r.report(conditions.Progressing)
			r.after(time.Minute, moving)
			r.report()
			r.after(time.Second, upgraded)
		},
		"a first Available=True": func(_ *testing.T, r *rig) {
			r.stop()
			r.deleteObject()
			r.config.Policy.AvailableEarly = true
			r.restart("1")
			r.report(conditions.Progressing)
			pass(200 * time.Millisecond)
			r.report(conditions.Progressing, conditions.Unavailable)
			r.after(30*time.Second, state{Progressing: true})
		},
		"a version whose write the server did not store": func(_ *testing.T, r *rig) {
			r.restart("2")
			r.cause(unavailable)
			r.report()
			pass(time.Minute)
			r.report(conditions.Progressing)
			r.cause(nil)
			r.after(time.Minute, moving)
		},
		"but not one whose reply was lost": func(_ *testing.T, r *rig) {
			r.restart("2")
			r.server.Inject(conditionstest.LostReply)
			r.report()
			pass(time.Second)
			r.report(conditions.Progressing)
			r.after(time.Minute, state{Available: true, Progressing: true, Version: "2"})
		},
		"a release that flaps without being sent is Degraded in the end": func(t *testing.T, r *rig) {
			r.restart("2")
			r.report(conditions.Unfinished)
			pass(time.Minute)
			r.cause(unavailable)
			for range 30 {
				r.report()
				r.report(conditions.Unfinished)
				r.cause(nil)
				pass(time.Minute)
				r.cause(unavailable)
			}
			assert.Empty(t, cmp.Diff(state{Available: true, Progressing: true, Degraded: true, Version: "1"}, conditionstest.StateOf(r.status())))
		},
	}.run(t)
}

func TestRequests(t *testing.T) {
	stories{
		"a write needs no read": func(t *testing.T, r *rig) {
			r.report(conditions.Progressing)
			r.after(time.Second, moving)
			assert.Empty(t, r.traffic("get"))
		},
		"a storm costs a request in ten seconds": func(t *testing.T, r *rig) {
			for i := range 1200 {
				r.give(note(fmt.Sprint("request ", i)))
				pass(100 * time.Millisecond)
			}
			assert.LessOrEqual(t, len(r.traffic()), 13)
		},
		"another writer's change costs one read, and is kept": func(t *testing.T, r *rig) {
			r.edit(set("Theirs", configv1.ConditionTrue))
			r.report(conditions.Progressing)
			r.after(time.Second, moving)
			assert.Len(t, r.traffic("get"), 1)
			assert.Equal(t, configv1.ConditionTrue, r.condition("Theirs").Status)
		},
		"an object that was deleted is made again": func(_ *testing.T, r *rig) {
			r.deleteObject()
			r.report(conditions.Progressing)
			r.after(time.Second, moving)
		},
		"an informer that has yet to see the last write costs no read": func(t *testing.T, r *rig) {
			before, err := r.server.Get(t.Context(), "x", metav1.GetOptions{})
			require.NoError(t, err)
			r.report(conditions.Progressing)
			r.reporter.Observe(before)
			r.after(5*time.Second, moving)
			assert.Empty(t, r.traffic("get"))
		},
	}.run(t)
}

func TestTheStatusIsNotKnownBeforeTheFirstRead(t *testing.T) {
	stories{"while the server is away": func(t *testing.T, r *rig) {
		r.cause(unavailable)
		r.restart("1")
		r.report()
		assert.False(t, r.reporter.Current().Known)
		r.cause(nil)
		pass(time.Minute)
		assert.True(t, r.reporter.Current().Known)
	}}.run(t)
}
