package fleet

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"

	configv1 "github.com/openshift/api/config/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

type co = configv1.ClusterOperator

// flakyAPI holds one ClusterOperator. It skips conditionstest.Server's trips through JSON, for speed.
type flakyAPI struct {
	random        *rand.Rand
	live, earlier *co
	revision      int
	injected      *tally
	// onStore sees every status that is stored, and onStale is told when a read was.
	onStore, onStale func()
}

func (a *flakyAPI) store(status configv1.ClusterOperatorStatus) {
	a.revision++
	a.earlier, a.live = a.live, &co{ObjectMeta: metav1.ObjectMeta{Name: "example", ResourceVersion: strconv.Itoa(a.revision)}, Status: status}
}

func (a *flakyAPI) Get(context.Context, string, metav1.GetOptions) (*co, error) {
	if a.earlier != nil && a.random.IntN(100) < 3 {
		a.injected[staleReads]++
		a.onStale()
		return a.earlier.DeepCopy(), nil
	}
	return a.live.DeepCopy(), nil
}

func (a *flakyAPI) UpdateStatus(_ context.Context, obj *co, _ metav1.UpdateOptions) (*co, error) {
	if a.random.IntN(100) < 8 { // another writer changes a label
		a.store(a.live.Status)
	}
	if obj.ResourceVersion != a.live.ResourceVersion {
		a.injected[conflicts]++
		return nil, apierrors.NewConflict(schema.GroupResource{}, obj.Name, errors.New("modified"))
	}
	a.store(*obj.Status.DeepCopy())
	a.injected[writes]++
	a.onStore()
	if a.random.IntN(100) < 3 {
		a.injected[lostReplies]++
		return nil, apierrors.NewTimeoutError("lost", 0)
	}
	return a.live.DeepCopy(), nil
}
