package test

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/reporter"
	"github.com/steadystate/steadystate/conditions/update"
)

// running is a started reporter with one source, "web", and the errors that it has told.
type running struct {
	*reporter.Reporter
	mu   sync.Mutex
	errs []error
}

func startReporter(t *testing.T, config *rest.Config, name string) *running {
	r := &running{}
	var err error
	r.Reporter, err = reporter.New(operators(config), reporter.Config{
		Name:   name,
		Policy: conditions.Policy{Release: "1", Sources: []string{"web"}},
		OnError: func(err error) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.errs = append(r.errs, err)
		},
	})
	require.NoError(t, err)
	var wg sync.WaitGroup
	wg.Go(func() { assert.NoError(t, r.Start(t.Context())) })
	t.Cleanup(wg.Wait)
	return r
}

func (r *running) told() []error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.errs)
}

// stores reports the findings, and returns when the server has the result.
func (r *running) stores(t *testing.T, findings ...conditions.Finding) {
	t.Helper()
	require.NoError(t, r.Report(conditions.Report{Source: "web", Findings: findings}))
	require.NoError(t, r.Flush(within(t, patience)))
}

// longBroken is past its delay already.
func longBroken() conditions.Finding {
	return conditions.Finding{Effect: conditions.Degraded, Reason: "Broken", Message: "it is broken", Since: time.Now().Add(-time.Hour)}
}

func TestTheReporterOutlastsFaults(t *testing.T) {
	t.Parallel()
	c := realCluster(t)
	together(t, passingFaults(), func(t *testing.T, f fault) {
		p, name := newProxy(t, c.config), newName()
		r := startReporter(t, p.config, name)
		r.stores(t)
		before := p.requests.Load()
		p.inject(f)
		r.stores(t, longBroken())
		assert.Equal(t, state{Available: true, Degraded: true, Version: "1"}, conditionstest.StateOf(c.status(t, name)))
		assert.Greater(t, p.requests.Load()-before, int64(1), "the fault struck")
		for _, err := range r.told() {
			assert.ErrorIs(t, err, context.DeadlineExceeded, "a slow server is told, but never as a verdict")
		}
	})
}

func TestTheReporterTellsOfALongFaultAndRecovers(t *testing.T) {
	t.Parallel()
	c := realCluster(t)
	together(t, map[string]int{"401": 401, "403": 403, "404": 404, "429": 429, "503": 503}, func(t *testing.T, code int) {
		p, name := newProxy(t, c.config), newName()
		r := startReporter(t, p.config, name)
		r.stores(t)
		p.inject(refuse(code))
		require.NoError(t, r.Report(conditions.Report{Source: "web", Findings: []conditions.Finding{longBroken()}}))
		require.Error(t, r.Flush(within(t, time.Second)), "nothing is stored yet")
		require.Eventually(t, func() bool { return len(r.told()) > 0 }, patience, 100*time.Millisecond)
		var status apierrors.APIStatus
		if code == http.StatusNotFound {
			require.ErrorIs(t, r.told()[0], update.ErrNoCRD)
		} else {
			require.ErrorAs(t, r.told()[0], &status)
			assert.EqualValues(t, code, status.Status().Code)
		}
		assert.False(t, conditionstest.StateOf(c.status(t, name)).Degraded)

		p.inject(nil)
		require.EventuallyWithT(t, func(collect *assert.CollectT) {
			assert.Equal(collect, state{Available: true, Degraded: true, Version: "1"}, conditionstest.StateOf(c.status(t, name)))
		}, patience, 100*time.Millisecond)
	})
}

func TestTheReporterNamesAMissingSubresourceCheaply(t *testing.T) {
	t.Parallel()
	p := newProxy(t, realCluster(t).config)
	p.inject(refuse(404).onWrites())
	requests := make(chan int64, 1)
	tell := func(err error) {
		assert.ErrorIs(t, err, update.ErrNoStatusSubresource)
		select {
		case requests <- p.requests.Load():
		default:
		}
	}
	r, err := reporter.New(operators(p.config), reporter.Config{Name: newName(), Policy: conditions.Policy{Release: "1", Sources: []string{"web"}}, OnError: tell})
	require.NoError(t, err)
	var wg sync.WaitGroup
	t.Cleanup(wg.Wait)
	wg.Go(func() { assert.NoError(t, r.Start(t.Context())) })
	select {
	case n := <-requests:
		t.Logf("named after %d requests", n)
		assert.LessOrEqual(t, n, int64(15))
	case <-time.After(patience):
		t.Error("it was not named")
	}
}
