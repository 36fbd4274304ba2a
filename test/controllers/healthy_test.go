package controllers

import (
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// healthyLives are what a cluster does all the time. With the defaults and the pods, none may raise an alarm or hold a release.
var healthyLives = []struct {
	name  string
	shape shape
	// An odd seed gives pods that tolerate every taint.
	seed int
	live func(*world)
}{
	{"an upgrade with one dead node of five", shape{kind: daemonSet, strategy: quick, replicas: 5}, 1, upgradeBesideADeadNode},
	{"the same, with pods that do not tolerate its taint", shape{kind: daemonSet, strategy: quick, replicas: 5}, 2, upgradeBesideADeadNode},
	{"an upgrade while a node is always joining", shape{kind: daemonSet, strategy: quick, replicas: 10}, 1, func(w *world) {
		w.upgrade()
		for range 8 {
			w.scale()
			w.pass(w.startup)
		}
		w.scale() // the release is published although this one has yet to get ready
		w.pass(time.Second)
	}},
	{"a lone pod takes four minutes to move", shape{kind: deployment, strategy: noSurge, replicas: 1}, 1, moveALonePod},
	{"so does a StatefulSet's", shape{kind: statefulSet, strategy: rolling, replicas: 1}, 1, moveALonePod},
	{"one OnDelete rollout of a lone pod after another", shape{kind: statefulSet, strategy: onDelete, replicas: 1}, 1, func(w *world) {
		w.startup = 10 * time.Minute
		for range 3 {
			w.upgrade()
			w.pass(time.Hour)
		}
	}},
}

func upgradeBesideADeadNode(w *world) {
	w.kill(w.busyNode())
	w.pass(time.Hour)
	w.upgrade()
	w.pass(2 * time.Hour)
}

func moveALonePod(w *world) {
	w.startup = 4*time.Minute - w.shutdown
	for range 3 {
		w.drain()
		w.pass(20 * time.Minute)
	}
}

func playHealthyLife(w *world, live func(*world)) {
	defer w.giveVerdict()
	w.install()
	live(w)
	withPods := w.operators[0]
	withPods.story.Expect(conditionstest.State{Available: true, Version: w.wanted.release()})
	assert.False(w.t, withPods.alarmed, withPods.last)
}
