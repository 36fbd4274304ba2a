package controllers

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// template is what the operator wants its pods to be. Each has a release of its own.
type template struct{ image, config string }

func (t template) release() string { return strings.TrimPrefix(t.image, "web:") + "." + t.config }

func templateOf(meta map[string]string, spec corev1.PodSpec) template {
	return template{spec.Containers[0].Image, meta["config"]}
}

// world is one scenario: a workload in a namespace of its own, with its nodes and all that has been done to them.
type world struct {
	t      *testing.T
	client client.Client
	random *rand.Rand
	shape
	namespace string
	// namespaceLabels is losesWrites in every other scenario.
	namespaceLabels map[string]string
	// toleratesAll is whether the pods tolerate every taint, as most of OpenShift's DaemonSets do.
	toleratesAll bool
	// startup is how long a pod takes to get ready.
	startup time.Duration
	// shutdown is how long a pod takes to stop, and grace how long it may.
	shutdown, grace time.Duration

	wanted, previous template
	changes          int
	generation       int64
	partition        int32
	// runs counts the runs of a Job or CronJob, and run is the last.
	runs int
	run  run
	// firstRun is the real time from which a CronJob's schedule counts.
	firstRun time.Time

	nodes  []*node
	pods   map[types.UID]*pod
	faults []fault
	quota  corev1.ResourceName
	// adminAway is whether nobody deletes the old pods under OnDelete, or lowers the partition.
	adminAway bool

	now time.Time
	// lastMove is when the last event happened or the last pod changed.
	lastMove  time.Time
	stamps    map[string]stamp
	operators []*operator
	diary     []string
}

func (w *world) must(err error) {
	w.t.Helper()
	require.NoError(w.t, err)
}

func (w *world) note(format string, args ...any) {
	w.diary = append(w.diary, w.now.Format("Jan 2 15:04:05 ")+fmt.Sprintf(format, args...))
}

// broken reports whether something has been done that may keep the workload from getting to where it should be.
func (w *world) broken() bool {
	for _, n := range w.nodes {
		if n.dead {
			return true
		}
	}
	return len(w.faults) > 0 || w.quota != "" || w.adminAway || w.run.state == failed
}

// pass lets virtual time go by. It stands still while the controllers work, so their speed does not matter.
func (w *world) pass(d time.Duration) {
	end := w.now.Add(d)
	for {
		w.awaitControllers()
		if w.runPods() || w.administer() || w.expireProgressDeadline() {
			continue
		}
		if !w.now.Before(end) {
			return
		}
		w.advanceTo(w.nextMove(end))
	}
}

// advanceTo moves the clock in steps, which grow while nothing happens, and has every status judged after each.
func (w *world) advanceTo(next time.Time) {
	truth := w.truth()
	for w.now.Before(next) {
		step := min(next.Sub(w.now), max(30*time.Second, w.now.Sub(w.lastMove)/10).Truncate(time.Second))
		w.now = w.now.Add(step)
		for _, o := range w.operators {
			o.advance(step, truth, w.now)
		}
	}
}

// awaitControllers waits until the workload's status counts the pods as they are and, if nothing is broken and
// no pod is on its way, until the controllers have taken their next step. The operators see every state meanwhile.
func (w *world) awaitControllers() {
	start, nudged := time.Now(), time.Now()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		time.Sleep(pause)
		seen := w.look()
		truth := w.truth()
		for _, o := range w.operators {
			o.reconcile(w, seen, truth)
		}
		if seen.upToDate && !w.rollingUpdateOwesStep() && (truth.asWanted || w.hasMove() || w.broken() && time.Since(start) > 100*time.Millisecond) {
			return
		}
		require.Less(w.t, time.Since(start), time.Minute, "the controllers do not go on from %s", seen.summary)
		if time.Since(nudged) > 1500*time.Millisecond {
			nudged = time.Now()
			w.nudge()
		}
	}
}

// rollingUpdateOwesStep reports whether the Deployment controller is about to replace an old pod. It does not wait for
// terminating pods, so the clock must not either: it would jump over a router's drain before the next pod was deleted.
func (w *world) rollingUpdateOwesStep() bool {
	if w.kind != deployment || w.strategy == recreate || w.broken() {
		return false
	}
	staying := slices.DeleteFunc(w.livePods(), (*pod).terminating)
	return slices.ContainsFunc(staying, w.isOld) && count(staying, isReady) == int32(len(staying))
}
