package versioning_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

// realPod is what a pod really is. Revision "c" is the present one.
type realPod struct {
	revision           string
	ready, terminating bool
	// node groups a DaemonSet's pods, oldest first. A node below 0 is one that it no longer matches.
	node int
}

func (p realPod) old() bool { return p.revision != "c" }

// world is a moment in a rollout. The objects are made from it as the controllers count.
type world struct {
	kind   string
	wanted int32
	pods   []realPod

	sameImage         bool // the release changes only configuration
	webhook           int  // which pods get a mirror's name: none, all, or the new ones
	countsTerminating bool // the server has a Deployment's terminatingReplicas
	hasGeneration     bool // the server has a DaemonSet's template generation
}

func randomWorld(random *rand.Rand) world {
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	w := world{
		kind: []string{"Deployment", "DaemonSet", "StatefulSet"}[random.IntN(3)], wanted: 1 + random.Int32N(4),
		sameImage: oneIn(2), webhook: random.IntN(3), countsTerminating: oneIn(2), hasGeneration: oneIn(2),
	}
	add := func(node int, revision string) {
		w.pods = append(w.pods, realPod{revision: revision, ready: !oneIn(3), terminating: oneIn(5), node: node})
	}
	anyRevision := func() string { return []string{"a", "b", "c", "c", "c", "c"}[random.IntN(6)] }
	for node := range int(w.wanted) {
		if oneIn(8) {
			continue
		}
		revision := anyRevision()
		add(node, revision)
		if w.kind != "StatefulSet" && revision != "c" && oneIn(2) { // a surge
			add(node, "c")
		}
	}
	if oneIn(6) {
		add(-1, anyRevision())
	}
	return w
}

// counted returns the pods that the workload's status includes.
func (w world) counted() (pods []realPod) {
	for i, p := range w.pods {
		second := i > 0 && w.pods[i-1].node == p.node
		hidden := w.kind == "Deployment" && p.terminating || w.kind == "DaemonSet" && (second || p.node < 0)
		if !hidden {
			pods = append(pods, p)
		}
	}
	return pods
}

func count(pods []realPod, is func(realPod) bool) (n int32) {
	for _, p := range pods {
		if is(p) {
			n++
		}
	}
	return n
}

func (w world) podObjects() (pods []corev1.Pod) {
	for i, p := range w.pods {
		registry, tag := "r.example", p.revision
		if w.webhook == 1 || w.webhook == 2 && !p.old() {
			registry = "mirror.example"
		}
		if w.sameImage {
			tag = "c"
		}
		object := made(1, w.kind, p.revision, registry+"/web:"+tag)[0]
		object.Name = fmt.Sprint("web-", i)
		if w.hasGeneration {
			object.Labels["pod-template-generation"] = map[string]string{"a": "1", "b": "2", "c": "3"}[p.revision]
		}
		if !p.ready {
			unready(&object)
		}
		if p.terminating {
			terminating(&object)
		}
		pods = append(pods, object)
	}
	return pods
}

func (w world) report(o operand, pods []corev1.Pod) conditions.Report {
	counted := w.counted()
	total, available := int32(len(counted)), count(counted, func(p realPod) bool { return p.ready })
	updated := count(counted, func(p realPod) bool { return !p.old() && (w.kind != "StatefulSet" || !p.terminating) })
	switch w.kind {
	case "DaemonSet":
		d := fx.DaemonSet("web", o.Image, w.wanted)
		d.Status.CurrentNumberScheduled, d.Status.UpdatedNumberScheduled, d.Status.NumberAvailable = total, updated, available
		if w.hasGeneration {
			d.Annotations = map[string]string{appsv1.DeprecatedTemplateGeneration: "3"}
		}
		return o.DaemonSet(d, pods...)
	case "StatefulSet":
		s := fx.StatefulSet("web", o.Image, w.wanted)
		s.Status.Replicas, s.Status.UpdatedReplicas, s.Status.AvailableReplicas, s.Status.UpdateRevision = total, updated, available, "c"
		return o.StatefulSet(s, pods...)
	}
	d := fx.Deployment("web", o.Image, w.wanted)
	d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas = total, updated, available
	if w.countsTerminating {
		d.Status.TerminatingReplicas = ptr(int32(len(w.pods)) - total)
	}
	return o.Deployment(d, pods...)
}

func randomOperand(random *rand.Rand) operand {
	o := operand{Name: "web", Version: "7", Image: "r.example/web:c", Generation: 1, NeedsPods: random.IntN(2) == 0}
	o.Role = []conditions.Role{conditions.Essential, conditions.Supporting, conditions.Optional}[random.IntN(3)]
	if amount := []string{"", "0", "1", "2", "50%", "100%"}[random.IntN(6)]; amount != "" {
		o.Tolerance = ptr(intstr.Parse(amount))
	}
	return o
}

func TestNoVersionWhileAnOldPodServes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	seen := map[string]int{}
	for range 30_000 {
		w, o := randomWorld(random), randomOperand(random)
		// Without the pods, the library can answer only for those that the status shows.
		known, given := w.pods, w.podObjects()
		if random.IntN(4) == 0 {
			given = nil
			if w.kind != "Deployment" || !w.countsTerminating {
				known = w.counted()
			}
		}
		published := len(w.report(o, given).Versions) > 0

		oldServes := slices.ContainsFunc(known, func(p realPod) bool { return p.old() && p.ready })
		newServes := slices.ContainsFunc(known, func(p realPod) bool { return !p.old() && p.ready })
		anyOld := slices.ContainsFunc(known, realPod.old)
		finished := len(w.pods) == int(w.wanted) && count(w.pods, func(p realPod) bool { return !p.old() && p.ready && !p.terminating && p.node >= 0 }) == w.wanted
		require.False(t, published && (oldServes || !newServes), "%+v, tolerance %v, %d pods given", w, o.Tolerance, len(given))
		require.False(t, published && anyOld && o.Tolerance == nil, "%+v, %d pods given", w, len(given))
		require.True(t, published || !finished, "%+v", w)

		switch {
		case oldServes:
			seen[w.kind+" held"]++
		case published && anyOld:
			seen[w.kind+" published past an old pod that is down"]++
		case finished:
			seen[w.kind+" finished"]++
		}
	}
	require.Len(t, seen, 9)
	for outcome, times := range seen {
		assert.Greater(t, times, 100, outcome)
	}
}
