//go:build go1.25

package update_test

import (
	"context"
	"errors"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions/update"
)

// batch runs the calls in one batch, in order, by holding up a request while they queue.
func batch(t *testing.T, s *hooked, calls ...func(w *update.Writer[*co])) {
	w, gate := update.NewWriter(s, "x"), make(chan struct{})
	s.onGet = once(func() error { <-gate; return nil })
	var wg sync.WaitGroup
	wg.Go(func() {
		_, err := w.Update(t.Context(), func(*co) error { return nil })
		assert.NoError(t, err)
	})
	for _, call := range calls {
		synctest.Wait()
		wg.Go(func() { call(w) })
	}
	synctest.Wait()
	close(gate)
	wg.Wait()
}

func TestOneBadMutationHarmsNoOther(t *testing.T) {
	mine := errors.New("mine")
	tests := []struct {
		name string
		// bad runs after the mutation has set the condition Bad.
		bad           func(o *co, cancel func()) error
		cancelledNext bool
		want          error
		writes        int
	}{
		{"it fails", func(*co, func()) error { return mine }, false, mine, 1},
		{"it panics", func(*co, func()) error { panic("boom") }, false, update.ErrPanic, 1},
		{"it ends its goroutine", func(*co, func()) error { runtime.Goexit(); return nil }, false, nil, 1},
		{"it is cancelled while it runs", func(_ *co, cancel func()) error { cancel(); return nil }, false, context.Canceled, 1},
		{"it is cancelled after it ran", func(*co, func()) error { return nil }, true, context.Canceled, 1},
		{"it outlasts its deadline", func(*co, func()) error { time.Sleep(time.Hour); return nil }, false, context.DeadlineExceeded, 1},
		{"it is invalid", func(o *co, _ func()) error { o.Status.Conditions[1].LastTransitionTime = metav1.Time{}; return nil }, false, update.ErrInvalid, 4},
		{"it is too large", func(o *co, _ func()) error { o.Status.Conditions[1].Message = strings.Repeat("x", 2<<20); return nil }, false, update.ErrTooLarge, 4},
		{"it cannot be encoded", func(o *co, _ func()) error { o.Status.Extension.Raw = []byte("{"); return nil }, false, update.ErrInvalid, 2},
	}
	for _, tt := range tests {
		bubble(t, tt.name, func(t *testing.T) {
			s := newServer(t)
			badCtx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			good := func(typ string, cancels bool) func(*update.Writer[*co]) {
				return func(w *update.Writer[*co]) {
					_, err := w.Update(t.Context(), func(o *co) error {
						if cancels {
							cancel()
						}
						return set(typ)(o)
					})
					assert.NoError(t, err)
				}
			}
			batch(t, s, good("Before", false), func(w *update.Writer[*co]) {
				_, err := w.Update(badCtx, func(o *co) error { return errors.Join(set("Bad")(o), tt.bad(o, cancel)) })
				assert.ErrorIs(t, err, tt.want)
			}, good("After", tt.cancelledNext))
			assert.Equal(t, []string{"Before", "After"}, s.types())
			assert.Equal(t, tt.writes, s.puts)
		})
	}
}

func TestACallerThatLeavesDoesNotCancelTheRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		s.onWrite = func(int) error { time.Sleep(5 * time.Second); return nil }
		call := func(typ string, timeout time.Duration, want error) func(*update.Writer[*co]) {
			return func(w *update.Writer[*co]) {
				ctx, cancel := context.WithTimeout(t.Context(), timeout)
				defer cancel()
				start := time.Now()
				_, err := w.Update(ctx, set(typ))
				assert.ErrorIs(t, err, want)
				assert.Equal(t, min(timeout, 5*time.Second), time.Since(start))
			}
		}
		batch(t, s, call("Hasty", time.Second, context.DeadlineExceeded), call("Patient", time.Minute, nil))
		assert.Equal(t, []string{"Hasty", "Patient"}, s.types(), "a timeout after sending is ambiguous")
		assert.Equal(t, 1, s.puts)
	})
}

func TestNoWriteIsSkippedOnMemory(t *testing.T) {
	s := newServer(t)
	w := update.NewWriter(s, "x")
	for range 2 {
		result, err := w.Update(t.Context(), set("Mine"))
		require.NoError(t, err)
		assert.True(t, result.Written)
		_, err = update.Status(t.Context(), s.Server, "x", func(o *co) error { o.Status = configv1.ClusterOperatorStatus{}; return nil })
		require.NoError(t, err)
	}
}

func TestManyCallersShareRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		s.onGet = func(int) error { time.Sleep(5 * time.Millisecond); return nil }
		w := update.NewWriter(s, "x")
		var wg sync.WaitGroup
		for g := range 64 {
			wg.Go(func() {
				for i := range 5 {
					result, err := w.Update(t.Context(), set(strconv.Itoa(g*5+i)))
					if assert.NoError(t, err) {
						result.Object.Status.Conditions[0].Type = "" // each caller has its own copy
					}
				}
			})
		}
		wg.Wait()
		assert.Len(t, s.types(), 320)
		assert.LessOrEqual(t, s.gets+s.puts, 12, "one read and write for each round, and for the first to arrive")
	})
}
