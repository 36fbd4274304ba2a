package controllers

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type event struct {
	name string
	// fits reports whether it can happen to that workload now. Nil means always.
	fits func(*world) bool
	do   func(*world)
}

const replicaSetQuota corev1.ResourceName = "count/replicasets.apps"

// harmless are the events after which nothing is broken.
var harmless = []event{
	{"an upgrade", nil, (*world).upgrade},
	{"a change of configuration", nil, func(w *world) { w.change(template{w.wanted.image, fmt.Sprint(w.changes)}) }},
	{"a rollback", func(w *world) bool { return w.previous != template{} }, func(w *world) { w.change(w.previous) }},
	{"a second change in mid-rollout", nil, func(w *world) { w.upgrade(); w.pass(w.moment()); w.upgrade() }},
	{"a rollback in mid-rollout", nil, func(w *world) { w.upgrade(); w.pass(w.moment()); w.change(w.previous) }},
	{"scaling", func(w *world) bool { return !w.isBatch() }, (*world).scale},
	{"a drain", nil, (*world).drain},
}

var harmful = []event{
	{"a dead node", nil, func(w *world) { w.kill(w.busyNode()) }},
	{"a crash loop", nil, func(w *world) { w.breakContainers(crashing) }},
	{"a failed pull", nil, func(w *world) { w.breakContainers(cannotPull) }},
	{"a container that cannot be created", nil, func(w *world) { w.breakContainers(cannotCreate) }},
	{"the loss of every pod in a rollout", nil, func(w *world) { w.upgrade(); w.pass(w.moment()); w.faults = append(w.faults, fault{state: crashing}) }},
	{"a quota on pods", func(w *world) bool { return w.quota == "" }, func(w *world) { w.setQuota(corev1.ResourcePods); w.play(harmless) }},
	{"a quota on ReplicaSets", func(w *world) bool { return w.quota == "" && w.kind == deployment }, func(w *world) { w.setQuota(replicaSetQuota); w.upgrade() }},
	{"a rollout that the admin forgets", func(w *world) bool { return w.strategy == partitioned || w.strategy == onDelete }, func(w *world) { w.adminAway = true; w.upgrade() }},
}

// play lets one of the events happen.
func (w *world) play(events []event) {
	events = slices.DeleteFunc(slices.Clone(events), func(e event) bool { return e.fits != nil && !e.fits(w) })
	e := events[w.random.IntN(len(events))]
	w.note("EVENT: %s", e.name)
	if w.kind == cronJob { // so that the event meets a run
		w.startRun()
		w.pass(time.Minute)
	}
	e.do(w)
	w.lastMove = w.now
	tally.add(e.name)
}

// moment is a time after which a rollout is still under way.
func (w *world) moment() time.Duration { return time.Duration(5+w.random.IntN(130)) * time.Second }

func (w *world) upgrade() { w.change(template{fmt.Sprint("web:", w.changes+1), w.wanted.config}) }

// change starts the operator of another release, which applies its template.
func (w *world) change(to template) {
	if w.isDaemonSet() && w.strategy == surge { // the controller tells a node's pods apart by their age in whole seconds
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
	}
	w.note("release %s", to.release())
	w.previous, w.wanted, w.lastMove = w.wanted, to, w.now
	w.changes++
	if w.strategy == partitioned {
		w.partition = 1
	}
	for _, o := range w.operators {
		o.upgrade(to.release())
	}
	if w.isBatch() {
		w.startRun()
	} else {
		w.apply()
	}
}

// scale adds or removes a replica. A DaemonSet gets a new node.
func (w *world) scale() {
	switch {
	case w.isDaemonSet():
		w.addNode()
		w.replicas++
		return
	case w.replicas > 2 && w.random.IntN(2) == 0:
		w.replicas--
	default:
		w.replicas++
	}
	w.apply()
}

func (w *world) addNode() {
	n := &node{name: fmt.Sprint(w.namespace, "-", len(w.nodes))}
	w.nodes = append(w.nodes, n)
	if w.isDaemonSet() { // no other controller looks at nodes
		w.must(w.client.Create(w.t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.name, Labels: map[string]string{"scenario": w.namespace}}}))
	}
}

// busyNode returns the node of any pod, or any node if no pod has one.
func (w *world) busyNode() *node {
	nodes := slices.DeleteFunc(slices.Clone(w.nodes), func(n *node) bool { return len(w.podsOn(n)) == 0 })
	if len(nodes) == 0 {
		nodes = w.nodes
	}
	return nodes[w.random.IntN(len(nodes))]
}

// drain evicts a node's pods, but for a DaemonSet's, and reboots it.
func (w *world) drain() {
	n := w.busyNode()
	n.backAt = w.now.Add(rebootTime)
	if !w.isDaemonSet() {
		for _, p := range w.podsOn(n) {
			w.evict(p)
		}
	}
}

// breakContainers breaks those of a new release, those on one node, or all.
func (w *world) breakContainers(state podState) {
	f := fault{state: state}
	switch scope := w.random.IntN(4); {
	case scope < 2 || w.kind == job:
		w.upgrade()
		f.image = w.wanted.image
	case scope == 2:
		f.node = w.busyNode()
	}
	w.faults = append(w.faults, f)
}

func (w *world) quotaObject() *corev1.ResourceQuota {
	return &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Namespace: w.namespace, Name: "none"}}
}

// setQuota has the server's own admission refuse every further object of that resource.
func (w *world) setQuota(name corev1.ResourceName) {
	w.quota = name
	quota, none := w.quotaObject(), corev1.ResourceList{name: resource.MustParse("0")}
	quota.Spec.Hard = none
	w.must(w.client.Create(w.t.Context(), quota))
	quota.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
	w.must(w.client.Status().Update(w.t.Context(), quota))
	time.Sleep(100 * time.Millisecond) // admission reads it from a cache
}

// repair undoes every harmful event, and runs a Job again that has failed.
func (w *world) repair() {
	w.note("EVENT: repair")
	for _, n := range w.nodes {
		w.revive(n)
	}
	if w.quota != "" {
		w.must(w.client.Delete(w.t.Context(), w.quotaObject()))
	}
	w.faults, w.quota, w.adminAway, w.lastMove = nil, "", false, w.now
	if w.isBatch() {
		w.pass(10*time.Minute + w.shutdown)
	}
	if w.run.state == failed {
		w.startRun()
	}
}
