//go:build go1.25

package reporter_test

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/steadystate/steadystate/conditions"
)

func TestCallbacks(t *testing.T) {
	flap := func(r *rig, times int) {
		for range times {
			r.report(conditions.Progressing)
			r.after(time.Second, moving)
			r.report()
			r.after(time.Second, steady)
		}
	}
	failForAWhile := func(r *rig) {
		r.cause(func(context.Context, string) error { return errors.New("refused") })
		r.report(conditions.Progressing)
		pass(5 * time.Second)
		r.cause(nil)
		r.after(5*time.Second, moving)
	}
	stories{
		"a panic in OnChange is told to OnError": func(t *testing.T, r *rig) {
			r.config.OnChange = func(*co, []conditions.Change) { panic("oops") }
			r.restart("1")
			flap(r, 1)
			_, errs := r.heard()
			require.Len(t, errs, 2)
			assert.ErrorContains(t, errs[0], "OnChange panicked: oops")
		},
		"OnError is told no secret, and can still test the error": func(t *testing.T, r *rig) {
			refused := errors.New("the proxy https://admin:hunter2@proxy.example refuses")
			r.cause(func(context.Context, string) error { return refused })
			r.report(conditions.Progressing)
			_, errs := r.heard()
			require.NotEmpty(t, errs)
			require.ErrorIs(t, errs[0], refused)
			assert.ErrorContains(t, errs[0], "https://proxy.example refuses")
		},
		"an OnChange that ends its goroutine is called again": func(t *testing.T, r *rig) {
			var calls atomic.Int32
			r.config.OnChange = func(*co, []conditions.Change) { calls.Add(1); runtime.Goexit() }
			r.restart("1")
			flap(r, 1)
			assert.EqualValues(t, 2, calls.Load())
		},
		"a panic in OnError stops neither retries nor Report": func(t *testing.T, r *rig) {
			quietLog(t)
			r.config.OnError = func(error) { panic("oops") }
			r.restart("1")
			failForAWhile(r)
			assert.Error(t, r.reporter.Report(sees("typo")))
		},
		"an OnChange that blocks stops neither writes nor shutdown, and is not called afterwards": func(t *testing.T, r *rig) {
			var calls atomic.Int32
			release := make(chan struct{})
			r.config.OnChange = func(*co, []conditions.Change) { calls.Add(1); <-release }
			r.restart("1")
			flap(r, 200)
			_, errs := r.heard()
			require.Len(t, errs, 1)
			require.ErrorContains(t, errs[0], "OnChange is 256 calls behind")

			asked := time.Now()
			r.stop()
			assert.Equal(t, time.Second, time.Since(asked))
			close(release)
			pass(0)
			assert.EqualValues(t, 1, calls.Load())
		},
		"nor does an OnError that blocks": func(t *testing.T, r *rig) {
			release := make(chan struct{})
			defer close(release)
			r.config.OnError = func(error) { <-release }
			r.restart("1")
			failForAWhile(r)
			changes, _ := r.heard()
			assert.Equal(t, []string{"Progressing=True"}, changes)
			r.stop()
		},
		"Start waits a moment for calls that are under way": func(t *testing.T, r *rig) {
			r.config.OnChange = func(o *co, changes []conditions.Change) { time.Sleep(time.Second / 2); r.onChange(o, changes) }
			r.restart("1")
			r.report(conditions.Progressing)
			r.stop()
			changes, _ := r.heard()
			assert.Equal(t, []string{"Progressing=True"}, changes)
		},
		"OnChange may use the reporter, and keep or change the object": func(t *testing.T, r *rig) {
			r.config.OnChange = func(o *co, _ []conditions.Change) {
				clear(o.Status.Conditions)
				assert.True(t, r.reporter.Current().Published)
				assert.NoError(t, r.reporter.Report(sees("a")))
				assert.NoError(t, r.reporter.Flush(t.Context()))
			}
			r.restart("1")
			r.report(conditions.Progressing)
			r.after(time.Minute, steady)
			assert.Len(t, r.traffic("update"), 2)
		},
	}.run(t)
}

// quietLog replaces apimachinery's error handlers, whose rate limit keeps a real time that a bubble would wait years for.
func quietLog(t *testing.T) {
	handlers := utilruntime.ErrorHandlers
	utilruntime.ErrorHandlers = nil
	t.Cleanup(func() { utilruntime.ErrorHandlers = handlers })
}
