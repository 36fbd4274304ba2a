package webapp

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	fluxconditions "github.com/fluxcd/pkg/runtime/conditions"
	"github.com/fluxcd/pkg/runtime/patch"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/steadystate/steadystate/conditions"
)

// handWritten is as little as a hand-written status can say: one Ready condition, which names the
// step that is under way. It counts no pods, so it changes only from one step to the next.
func handWritten(w *WebApp, reports []conditions.Report) (metav1.Condition, error) {
	ready := metav1.Condition{Type: "Ready", Status: metav1.ConditionFalse, ObservedGeneration: w.Generation}
	w.Status.ObservedGeneration = w.Generation
	for _, report := range reports {
		switch {
		case report.Err != nil:
			ready.Reason, ready.Message = "Failed", report.Err.Error()
			return ready, report.Err
		case report.HoldsVersion():
			ready.Reason, ready.Message = "Progressing", "Waiting for "+report.Source
			return ready, nil
		}
	}
	ready.Status, ready.Reason, w.Status.Version = metav1.ConditionTrue, "Succeeded", w.Spec.Version
	return ready, nil
}

// storing returns a reconciler that does the same work, and stores its status by hand. It writes nothing after a false start.
func storing(store func(*Reconciler, context.Context, *WebApp, []conditions.Report) (ctrl.Result, error)) statusCode {
	return func(r *Reconciler, ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
		w, err := r.get(ctx, req)
		if err != nil {
			return ctrl.Result{}, err
		}
		var reports []conditions.Report
		err = r.deploy(ctx, w, func(more ...conditions.Report) { reports = append(reports, more...) })
		switch {
		case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err):
			return ctrl.Result{RequeueAfter: time.Second}, nil
		case err != nil:
			reports = []conditions.Report{{Err: err}}
		}
		return store(r, ctx, w, reports)
	}
}

func (r *Reconciler) storePlainly(ctx context.Context, w *WebApp, reports []conditions.Report) (ctrl.Result, error) {
	ready, failure := handWritten(w, reports)
	if meta.SetStatusCondition(&w.Status.Conditions, ready) {
		if err := r.client.Status().Update(ctx, w); err != nil {
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{}, failure
}

// storeWithFlux gives the helper the cached client, as Flux's own controllers do.
func (r *Reconciler) storeWithFlux(ctx context.Context, w *WebApp, reports []conditions.Report) (ctrl.Result, error) {
	helper, err := patch.NewHelper(w, r.client)
	if err != nil {
		return ctrl.Result{}, err
	}
	ready, failure := handWritten(w, reports)
	fluxconditions.Set(w, &ready)
	if err := helper.Patch(ctx, w, patch.WithOwnedConditions{Conditions: []string{"Ready"}}); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{}, failure
}

func (app *WebApp) GetConditions() []metav1.Condition     { return app.Status.Conditions }
func (app *WebApp) SetConditions(list []metav1.Condition) { app.Status.Conditions = list }

const fleet = 100

// installFleet returns the WebApps, and how long an install took on average.
func (r *rig) installFleet(atATime int, webServers int32, pause time.Duration) ([]app, time.Duration) {
	apps, took := make([]app, fleet), make([]time.Duration, fleet)
	var installers sync.WaitGroup
	for first := range atATime {
		installers.Go(func() {
			for i := first; i < fleet; i += atATime {
				start := time.Now()
				apps[i] = r.install(fmt.Sprint("app", i), webServers, pause)
				took[i] = time.Since(start)
			}
		})
	}
	installers.Wait()
	require.False(r.t, r.t.Failed())
	var sum time.Duration
	for _, d := range took {
		sum += d
	}
	return apps, sum / fleet
}

// BenchmarkRequests counts, for each of 100 WebApps, the writes of its status and the reads of it
// from the server. Only the status code differs between the three operators.
func BenchmarkRequests(b *testing.B) {
	for _, operator := range []struct {
		name string
		code statusCode
	}{{"steadystate", (*Reconciler).Reconcile}, {"plain", storing((*Reconciler).storePlainly)}, {"flux", storing((*Reconciler).storeWithFlux)}} {
		// These three parts are one history, so they are one benchmark.
		b.Run(operator.name+"/install,restart,errors", func(b *testing.B) {
			r := newRig(b)
			stop := r.startStoring(operator.code, &sync.Map{})
			apps, took := r.installFleet(10, 2, 300*time.Millisecond)
			stop()
			reportInstall(b, r.takeRequests(), took)

			r.restart(operator.code, apps)
			b.ReportMetric(float64(len(r.takeRequests()))/fleet, "requests/restart")

			r.workloadsFail.Store(true)
			for _, a := range apps {
				a.edit(`{"version":"1.1"}`)
			}
			time.Sleep(time.Minute + 5*time.Second)
			all, most := inTheFirstMinute(r.takeRequests())
			b.ReportMetric(float64(all)/fleet, "requests/error-minute")
			b.ReportMetric(float64(most), "most/error-minute")
		})
		b.Run(operator.name+"/slow-install", func(b *testing.B) {
			r := newRig(b)
			r.startStoring(operator.code, &sync.Map{})
			_, took := r.installFleet(fleet, 8, 2500*time.Millisecond)
			reportInstall(b, r.takeRequests(), took)
		})
	}
}

func reportInstall(b *testing.B, requests []request, took time.Duration) {
	var reads, conflicts float64
	for _, r := range requests {
		switch {
		case r.read:
			reads++
		case r.conflict:
			conflicts++
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took.Seconds(), "s/install")
	b.ReportMetric(float64(len(requests))/fleet, "requests/install")
	b.ReportMetric(reads/fleet, "reads/install")
	b.ReportMetric(conflicts/fleet, "conflicts/install")
}

// inTheFirstMinute counts each WebApp's requests for a minute from its first, and returns the sum and the most for one.
func inTheFirstMinute(requests []request) (all, most int) {
	first, counts := map[string]time.Time{}, map[string]int{}
	for _, r := range requests {
		if _, known := first[r.app]; !known {
			first[r.app] = r.at
		}
		if r.at.Sub(first[r.app]) < time.Minute {
			counts[r.app]++
			all, most = all+1, max(most, counts[r.app])
		}
	}
	return all, most
}
