//go:build go1.25

package update_test

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/steadystate/steadystate/conditions/update"
)

func taking(d time.Duration, mutate func(*co) error) func(*co) error {
	return func(o *co) error { time.Sleep(d); return mutate(o) }
}

func TestHastyCallersDoNotStarveAPatientOne(t *testing.T) {
	tests := []struct {
		name     string
		timeout  func(caller int) time.Duration
		mutation time.Duration
		want     time.Duration
	}{
		{"they give up within 31 ms", func(i int) time.Duration { return time.Duration(1+i%31) * time.Millisecond }, 100 * time.Microsecond, 200 * time.Millisecond},
		{"one gives up during every batch", func(i int) time.Duration { return time.Duration(1+i) * 100 * time.Millisecond }, time.Millisecond, 3 * time.Second},
	}
	for _, tt := range tests {
		bubble(t, tt.name, func(t *testing.T) {
			s := newServer(t)
			s.onGet = func(int) error { time.Sleep(2 * time.Millisecond); return nil }
			w := update.NewWriter(s, "x")
			storm, stop := context.WithCancel(t.Context())
			var wg sync.WaitGroup
			for i := range 256 {
				wg.Go(func() {
					for storm.Err() == nil {
						ctx, cancel := context.WithTimeout(storm, tt.timeout(i))
						_, _ = w.Update(ctx, taking(tt.mutation, set("Hasty")))
						cancel()
					}
				})
			}
			for i := range 5 {
				time.Sleep(7 * time.Millisecond)
				_, err := w.Update(within(t, tt.want), set("Patient"+strconv.Itoa(i)))
				assert.NoError(t, err)
			}
			stop()
			wg.Wait()
			time.Sleep(time.Second) // for the last read to return
		})
	}
}

func TestACallerWithALongDeadlineHoldsUpNoOther(t *testing.T) {
	tests := []struct {
		name            string
		write, mutation time.Duration
		want            time.Duration
	}{
		{"its request hangs", time.Hour, 0, 11 * time.Second},
		{"its mutation is slow", 0, time.Minute, 3 * time.Second},
	}
	for _, tt := range tests {
		bubble(t, tt.name, func(t *testing.T) {
			s := newServer(t)
			w := update.NewWriter(slowWrites(s, func(n int) time.Duration {
				if n == 1 {
					return tt.write
				}
				return 0
			}), "x")
			var wg sync.WaitGroup
			wg.Go(func() {
				synctest.Wait()
				_, err := w.Update(within(t, tt.want), set("Other"))
				assert.NoError(t, err)
			})
			result, err := w.Update(within(t, time.Hour), taking(tt.mutation, set("Long")))
			wg.Wait()
			require.NoError(t, err)
			assert.True(t, result.Written)
			assert.ElementsMatch(t, []string{"Long", "Other"}, s.types())
		})
	}
}

func TestASlowMutationThatIsAloneRunsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		_, err := update.Status(t.Context(), newServer(t), "x", taking(7*time.Second, set("Mine")))
		require.NoError(t, err)
		assert.Equal(t, 7*time.Second, time.Since(start))
	})
}

func TestARefusedBatchIsSplitUntilTheGuiltyCallerIsAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, writes := newServer(t), 0
		s.onGet = func(int) error { time.Sleep(time.Millisecond); return nil }
		w := update.NewWriter(writingWith(s, func(_ context.Context, obj *co) error {
			writes++
			if slices.ContainsFunc(obj.Status.Conditions, func(c configv1.ClusterOperatorStatusCondition) bool { return c.Type == "40" }) {
				return denied
			}
			return nil
		}), "x")
		var wg sync.WaitGroup
		for i := range 64 {
			wg.Go(func() {
				_, err := w.Update(t.Context(), set(strconv.Itoa(i)))
				assert.Equal(t, i == 40, err != nil, err)
			})
			synctest.Wait()
		}
		wg.Wait()
		assert.Len(t, s.types(), 63)
		assert.LessOrEqual(t, writes, 16)
	})
}

func TestOnlyTheStatusLeavesAMutation(t *testing.T) {
	bubble(t, "the next mutation does not see other changes", func(t *testing.T) {
		s := newServer(t)
		run := func(mutate func(*co) error) func(*update.Writer[*co]) {
			return func(w *update.Writer[*co]) {
				_, err := w.Update(t.Context(), mutate)
				assert.NoError(t, err)
			}
		}
		batch(t, s, run(func(o *co) error { o.Generation = 9; return set("First")(o) }),
			run(func(o *co) error { return set("Generation" + strconv.FormatInt(o.Generation, 10))(o) }))
		assert.Equal(t, []string{"First", "Generation1"}, s.types())
	})
	t.Run("the server is not sent them", func(t *testing.T) {
		echo := update.Funcs[*unstructured.Unstructured]{
			GetFunc: func(context.Context, string) (*unstructured.Unstructured, error) {
				return &unstructured.Unstructured{Object: map[string]any{"spec": "old", "status": "old"}}, nil
			},
			UpdateStatusFunc: func(_ context.Context, u *unstructured.Unstructured) (*unstructured.Unstructured, error) {
				return u, nil
			},
		}
		result, err := update.Status(t.Context(), echo, "x", func(u *unstructured.Unstructured) error {
			u.Object = map[string]any{"spec": "new", "status": "new"}
			return nil
		})
		require.NoError(t, err)
		assert.Equal(t, map[string]any{"spec": "old", "status": "new"}, result.Object.Object)
	})
}
