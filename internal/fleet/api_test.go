package fleet

import (
	"errors"
	"math/rand/v2"

	configv1 "github.com/openshift/api/config/v1"
)

type status = configv1.ClusterOperatorStatus

var (
	errAway     = errors.New("the API server is away")
	errConflict = errors.New("the object has been modified")
	errLost     = errors.New("the reply was lost")
)

// revision is one state of the ClusterOperator. Its status is never changed, only replaced.
type revision struct {
	number int
	status status
}

// flakyAPI holds one ClusterOperator. It skips conditionstest.Server's trips through JSON, for speed.
type flakyAPI struct {
	random        *rand.Rand
	live, earlier revision
	away          bool
	// synced is whether this run of the operator has read the object yet.
	synced   bool
	injected *tally
	// onStore sees every status that is stored.
	onStore func()
}

func (a *flakyAPI) store(s status) {
	a.earlier, a.live = a.live, revision{a.live.number + 1, s}
}

// get is sometimes a revision behind, which a real server's is not. The first read of a run never
// is, since a reporter has nothing to check that one against.
func (a *flakyAPI) get() (revision, error) {
	switch {
	case a.away:
		a.injected[refusals]++
		return revision{}, errAway
	case a.synced && a.earlier.number > 0 && a.random.IntN(100) < 3:
		a.injected[staleReads]++
		return a.earlier, nil
	}
	a.synced = true
	return a.live, nil
}

func (a *flakyAPI) update(read revision, s status) error {
	if a.random.IntN(100) < 8 { // another writer changes a label
		a.store(a.live.status)
	}
	if read.number != a.live.number {
		a.injected[conflicts]++
		return errConflict
	}
	a.store(s)
	a.injected[writes]++
	a.onStore()
	if a.random.IntN(100) < 3 {
		a.injected[lostReplies]++
		return errLost
	}
	return nil
}
