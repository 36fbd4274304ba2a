package test

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	cohelpers "github.com/openshift/library-go/pkg/config/clusteroperator/v1helpers"
	libstatus "github.com/openshift/library-go/pkg/operator/status"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/clock"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/update"
	"github.com/steadystate/steadystate/imageimport"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

// evaluation computes the next status and says whether it needs a write.
type evaluation func(stored configv1.ClusterOperatorStatus) (configv1.ClusterOperatorStatus, bool)

const faultMessage = "one of its three pods has been crashing since the last configuration"

func withSteadystate(n, failing int) evaluation {
	now := time.Now()
	policy, reports := conditions.Policy{Release: "4.21.0"}, make([]conditions.Report, n)
	for i := range reports {
		reports[i].Source = "controller" + strconv.Itoa(i)
		policy.Sources = append(policy.Sources, reports[i].Source)
		if i < failing {
			reports[i].Findings = []conditions.Finding{{Effect: conditions.Degraded, Reason: "CrashLoop", Message: faultMessage, Since: now.Add(-time.Hour)}}
		}
	}
	return func(stored configv1.ClusterOperatorStatus) (configv1.ClusterOperatorStatus, bool) {
		result, err := policy.Evaluate(stored, time.Now(), reports...)
		return result.Status, result.Changed || err != nil
	}
}

// withLibraryGo is the core of library-go's StatusSyncer, without its versions, related objects,
// fifth condition and inertia. Healthy conditions have no message, which is its fastest case.
func withLibraryGo(n, failing int) evaluation {
	unions := []struct {
		typ     configv1.ClusterStatusConditionType
		healthy operatorv1.ConditionStatus
	}{{"Degraded", "False"}, {"Progressing", "False"}, {"Available", "True"}, {"Upgradeable", "True"}}
	var inputs []operatorv1.OperatorCondition
	for i := range n {
		for _, u := range unions {
			c := operatorv1.OperatorCondition{
				Type: "Controller" + strconv.Itoa(i) + string(u.typ), Status: u.healthy, LastTransitionTime: metav1.NewTime(time.Now().Add(-time.Hour)),
			}
			if i < failing && u.typ == "Degraded" {
				c.Status, c.Reason, c.Message = "True", "CrashLoop", faultMessage
			}
			inputs = append(inputs, c)
		}
	}
	return func(stored configv1.ClusterOperatorStatus) (configv1.ClusterOperatorStatus, bool) {
		next := stored.DeepCopy()
		for _, u := range unions {
			cohelpers.SetStatusCondition(&next.Conditions, libstatus.UnionClusterCondition(u.typ, u.healthy, nil, inputs...), clock.RealClock{})
		}
		return *next, !equality.Semantic.DeepEqual(&stored, next)
	}
}

func BenchmarkEvaluate(b *testing.B) {
	for _, health := range []string{"healthy", "faults"} {
		for _, n := range []int{3, 25, 250} {
			failing := 0
			if health == "faults" {
				failing = max(n/10, 1)
			}
			for _, impl := range []struct {
				name string
				run  evaluation
			}{{"steadystate", withSteadystate(n, failing)}, {"baseline", withLibraryGo(n, failing)}} {
				b.Run(fmt.Sprintf("%s/%d/impl=%s", health, n, impl.name), func(b *testing.B) {
					stored, _ := impl.run(configv1.ClusterOperatorStatus{Versions: []configv1.OperandVersion{{Name: "operator", Version: "4.21.0"}}})
					require.Equal(b, state{Available: true, Degraded: failing > 0, Version: "4.21.0"}, conditionstest.StateOf(stored))
					b.ReportAllocs()
					for b.Loop() {
						if _, changed := impl.run(stored); changed {
							b.Fatal("nothing should change")
						}
					}
				})
			}
		}
	}
}

func BenchmarkImports(b *testing.B) {
	for _, n := range []int{50, 500} {
		list := imagev1.ImageStreamList{Items: fx.Samples(n)}
		source := imageimport.Source{Wanted: fx.Samples(n)}
		b.Run(fmt.Sprintf("%d/impl=steadystate", n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if source.Report(list.Items).HoldsVersion() {
					b.Fatal("the streams should be healthy")
				}
			}
		})
		b.Run(fmt.Sprintf("%d/impl=baseline", n), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				list.DeepCopy()
			}
		})
	}
}

// BenchmarkContention's baseline is the usual code: RetryOnConflict alone.
func BenchmarkContention(b *testing.B) {
	benchmarkWriters(b, func(update func()) { update() })
}

// BenchmarkMutex's baseline is the fair rival, which avoids conflicts by taking turns.
func BenchmarkMutex(b *testing.B) {
	var mu sync.Mutex
	benchmarkWriters(b, func(update func()) {
		mu.Lock()
		defer mu.Unlock()
		update()
	})
}

// write makes one update, and says whether the server confirmed it.
type write func(ctx context.Context, mutate func(*co) error) (confirmed bool)

// benchmarkWriters compares one Writer with RetryOnConflict, which runs inside around.
func benchmarkWriters(b *testing.B, around func(update func())) {
	c := realCluster(b)
	b.Run("64/impl=steadystate", func(b *testing.B) {
		config, traffic := c.counted()
		w := update.NewWriter(operators(config), c.newOperator(b))
		saturate(b, traffic, func(ctx context.Context, mutate func(*co) error) bool {
			_, err := w.Update(ctx, mutate)
			return err == nil
		})
	})
	b.Run("64/impl=baseline", func(b *testing.B) {
		config, traffic := c.counted()
		clientset, name := operators(config), c.newOperator(b)
		saturate(b, traffic, func(ctx context.Context, mutate func(*co) error) (confirmed bool) {
			around(func() {
				// Its own result is no guide: after a timeout it is nil although nothing was written.
				_ = retry.RetryOnConflict(retry.DefaultRetry, func() error {
					obj, err := clientset.Get(ctx, name, metav1.GetOptions{})
					if err == nil {
						err = mutate(obj)
					}
					if err == nil {
						_, err = clientset.UpdateStatus(ctx, obj, metav1.UpdateOptions{})
					}
					confirmed = err == nil
					return err
				})
			})
			return confirmed
		})
	})
}

// saturate has 64 goroutines write for 10 seconds, whatever b.N is. ns/op is that time over the confirmed updates.
func saturate(b *testing.B, traffic *traffic, write write) {
	ctx, cancel := context.WithTimeout(b.Context(), 10*time.Second)
	defer cancel()
	var confirmed, gaveUp atomic.Int64
	var wg sync.WaitGroup
	start := time.Now()
	deadline, _ := ctx.Deadline()
	for g := range 64 {
		wg.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				if write(ctx, say("G"+strconv.Itoa(g), strconv.Itoa(i))) {
					confirmed.Add(1)
				} else if time.Now().Before(deadline) {
					gaveUp.Add(1)
				}
			}
		})
	}
	wg.Wait()
	require.Positive(b, confirmed.Load())
	b.ReportMetric(float64(time.Since(start).Nanoseconds())/float64(confirmed.Load()), "ns/op")
	b.ReportMetric(float64(traffic.requests.Load())/float64(confirmed.Load()), "requests/op")
	b.ReportMetric(float64(gaveUp.Load()), "gave-up")
}
