//go:build go1.25

package reporter_test

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/reporter"
)

// flush returns how long Flush took, with a limit of five minutes.
func (r *rig) flush() (time.Duration, error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), 5*time.Minute)
	defer cancel()
	began := time.Now()
	err := r.reporter.Flush(ctx)
	return time.Since(began), err
}

func (r *rig) flushesIn(want time.Duration) {
	r.t.Helper()
	took, err := r.flush()
	require.NoError(r.t, err)
	assert.Equal(r.t, want, took)
}

func TestFlush(t *testing.T) {
	stories{
		"Degraded is stored before the process exits": func(t *testing.T, r *rig) {
			require.NoError(t, r.reporter.Report(report{Source: "a", Findings: []finding{{Delay: conditions.NoDelay}}}))
			// If the write has begun before the call, Flush needs a read of its own, a second later.
			took, err := r.flush()
			require.NoError(t, err)
			assert.LessOrEqual(t, took, time.Second)
			r.stop()
			r.after(0, degraded)
		},
		"text skips its wait, but writes stay a second apart": func(t *testing.T, r *rig) {
			r.give(note("one"))
			r.give(note("two"))
			r.flushesIn(time.Second)
			assert.Contains(t, r.condition("Available").Message, "two")
		},
		"the pace returns afterwards": func(t *testing.T, r *rig) {
			r.give(note("one"))
			r.flushesIn(time.Second)
			r.traffic()
			r.give(note("two"))
			pass(8 * time.Second)
			assert.Empty(t, r.traffic())
		},
		"a later run does not serve it again": func(t *testing.T, r *rig) {
			r.flushesIn(0)
			r.stop()
			r.give(note("one"))
			r.start()
			pass(9 * time.Second)
			assert.Empty(t, r.traffic("update"))
		},
		"a write that began before the report does not count": func(t *testing.T, r *rig) {
			r.cause(slow)
			r.give(note("one"))
			pass(400 * time.Millisecond)
			r.give(note("two"))
			_, err := r.flush()
			require.NoError(t, err)
			assert.Contains(t, r.condition("Available").Message, "two")
		},
		"nor does the Progressing that goes before a new version": func(t *testing.T, r *rig) {
			r.prepare("2")
			r.report()
			r.cause(slow)
			r.start()
			_, err := r.flush()
			require.NoError(t, err)
			assert.Equal(t, upgraded, conditionstest.StateOf(r.status()))
		},
		"it finds out that the object was deleted": func(_ *testing.T, r *rig) {
			r.deleteObject()
			r.flushesIn(0)
			r.after(0, steady)
		},
		"it returns although reports keep coming": func(t *testing.T, r *rig) {
			r.cause(slow)
			took := make(chan time.Duration, 1)
			go func() { d, _ := r.flush(); took <- d }()
			r.storm(10*time.Second, func(i int) report { return note(strconv.Itoa(i)) })
			assert.Less(t, <-took, 2*time.Second)
		},
		"it waits for Start": func(t *testing.T, r *rig) {
			r.prepare("1")
			r.report(conditions.Progressing)
			flushed := make(chan error, 1)
			go func() { _, err := r.flush(); flushed <- err }()
			pass(time.Minute)
			assert.Empty(t, flushed)
			r.start()
			require.NoError(t, <-flushed)
			r.after(0, moving)
		},
		"it outlasts a server that is away": func(t *testing.T, r *rig) {
			r.cause(unavailable)
			r.report(conditions.Progressing)
			time.AfterFunc(2*time.Minute, func() { r.cause(nil) })
			_, err := r.flush()
			require.NoError(t, err)
			assert.Equal(t, moving, conditionstest.StateOf(r.status()))
		},
		"when its context ends it names the last failure": func(t *testing.T, r *rig) {
			refused := errors.New("refused")
			r.cause(func(context.Context, string) error { return refused })
			_, err := r.flush()
			require.ErrorIs(t, err, context.DeadlineExceeded)
			require.ErrorIs(t, err, refused)
		},
		"it fails when the reporter stops, and afterwards": func(t *testing.T, r *rig) {
			r.cause(writesHang)
			r.report(conditions.Progressing)
			time.AfterFunc(time.Second, r.stop)
			for _, want := range []time.Duration{time.Second, 0} {
				took, err := r.flush()
				require.ErrorContains(t, err, "the reporter has stopped")
				assert.Equal(t, want, took)
			}
		},
	}.run(t)
}

func TestCurrent(t *testing.T) {
	stories{
		"before Start it knows only who has reported": func(t *testing.T, r *rig) {
			r.prepare("1")
			assert.Empty(t, r.reporter.Current().LastReport)
			r.report()
			assert.Empty(t, cmp.Diff(reporter.State{LastReport: map[string]time.Time{"a": time.Now()}}, r.reporter.Current()))
		},
		"it is a copy of the stored status, and costs no request": func(t *testing.T, r *rig) {
			clear(r.reporter.Current().Status.Conditions)
			assert.Empty(t, cmp.Diff(r.status(), r.reporter.Current().Status))
			pass(time.Second)
			assert.Empty(t, r.traffic())
		},
		"it explains a report as soon as that was given": func(t *testing.T, r *rig) {
			require.NoError(t, r.reporter.Report(sees("a", conditions.Degraded)))
			explanations := r.reporter.Current().Explanations
			require.Len(t, explanations, 1)
			require.Len(t, explanations[0].Waits, 1)
			assert.Equal(t, conditions.StateWaiting, explanations[0].Waits[0].State)
			assert.WithinDuration(t, time.Now().Add(2*time.Minute), explanations[0].Waits[0].Deadline, 0)
		},
		"a release is published only once it is stored": func(t *testing.T, r *rig) {
			r.restart("2")
			r.cause(writesHang)
			r.report()
			pass(2 * time.Second)
			assert.Equal(t, upgraded, conditionstest.StateOf(r.reporter.Current().Status))
			assert.False(t, r.reporter.Current().Published)
			r.cause(nil)
			r.after(time.Minute, upgraded)
			assert.True(t, r.reporter.Current().Published)
		},
		"a successor knows that before any report": func(t *testing.T, r *rig) {
			r.restart("1")
			assert.True(t, r.reporter.Current().Published)
		},
		"an unchanged report counts as a report, and a refused one does not": func(t *testing.T, r *rig) {
			r.report()
			want := map[string]time.Time{"a": time.Now()}
			pass(time.Second)
			require.Error(t, r.reporter.Report(report{Source: "a", Extension: []byte("{")}))
			assert.Equal(t, want, r.reporter.Current().LastReport)
		},
		"it counts the failed writes that OnError is told": func(t *testing.T, r *rig) {
			r.cause(func(context.Context, string) error { return errors.New("refused") })
			r.report(conditions.Progressing)
			pass(5 * time.Second)
			r.cause(nil)
			r.after(time.Minute, moving)
			_, errs := r.heard()
			assert.Len(t, errs, 3)
			assert.Equal(t, 3, r.reporter.Current().FailedWrites)
		},
		"after a stop the status stands still": func(t *testing.T, r *rig) {
			r.report(conditions.Degraded)
			r.stop()
			pass(time.Hour)
			assert.Empty(t, cmp.Diff(r.status(), r.reporter.Current().Status))
		},
	}.run(t)
}
