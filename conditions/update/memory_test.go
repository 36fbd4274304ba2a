package update

import (
	"context"
	"errors"
	goruntime "runtime"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/steadystate/steadystate/conditions"
)

// churn reconciles objects once each, one a second, as if each were then deleted.
func churn(tb testing.TB, objects int) *Resource[*corev1.Service] {
	get := func(context.Context, types.NamespacedName, *corev1.Service, ...int) error {
		return errors.ErrUnsupported
	}
	put := func(context.Context, *corev1.Service, ...int) error { return nil }
	r, err := NewResource(get, put, func(s *corev1.Service) Fields { return Fields{Conditions: &s.Status.Conditions} }, conditions.Policy{Sources: []string{"a"}})
	require.NoError(tb, err)
	now := time.Now()
	r.Now = func() time.Time { return now }
	for i := range objects {
		now = now.Add(time.Second)
		var requeueAfter time.Duration
		status := r.Begin(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: strconv.Itoa(i), ResourceVersion: "1"}})
		status.Report(conditions.Report{Source: "a"})
		status.End(tb.Context(), &requeueAfter, &err)
		require.NoError(tb, err)
	}
	return r
}

func TestObjectsThatAreGoneAreForgotten(t *testing.T) {
	assert.InDelta(t, 630, len(churn(t, 2000).memory.objects), 31, "those of the last 10 or 11 minutes")
}

func BenchmarkMemoryOfObjectsThatAreGone(b *testing.B) {
	heap := func() float64 {
		var stats goruntime.MemStats
		goruntime.GC()
		goruntime.GC()
		goruntime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for _, objects := range []int{2000, 50000} {
		b.Run(strconv.Itoa(objects), func(b *testing.B) {
			r := churn(b, objects)
			with := heap()
			goruntime.KeepAlive(r)
			b.ReportMetric((with-heap())/1024, "KiB")
			b.ReportMetric(0, "ns/op")
		})
	}
}
