package controllers

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	usualStartup = 90 * time.Second // longer than the delay of Available, so that a rollout must excuse it
	runTime      = 3 * time.Minute
	rebootTime   = 5 * time.Minute
	// evictionDelay is how long pods tolerate a node that is unreachable.
	evictionDelay = 5 * time.Minute
)

type node struct {
	name string
	dead bool
	// backAt is when a node that is drained or rebooting takes pods again.
	backAt time.Time
}

type podState string

const (
	unbound       podState = "Unbound"
	unschedulable podState = "Unschedulable"
	creating      podState = "ContainerCreating"
	ready         podState = "Ready"
	stopping      podState = "Stopping"
	lost          podState = "Lost" // its node is down
	crashing      podState = "CrashLoopBackOff"
	restarting    podState = "Restarting" // between two crashes
	cannotPull    podState = "ImagePullBackOff"
	cannotCreate  podState = "CreateContainerError"
	succeeded     podState = "Succeeded"
	failed        podState = "Failed"
)

// pod is the truth about a pod.
type pod struct {
	object   *corev1.Pod
	template template
	node     *node
	state    podState
	// since is when it got into its state. deleted is zero unless it is terminating.
	since, started, readinessChanged, deleted time.Time
	restarts                                  int32
	lastRun                                   *corev1.ContainerStateTerminated
}

func (p *pod) terminating() bool { return !p.deleted.IsZero() }

func (p *pod) failing() bool {
	return !p.terminating() && slices.Contains([]podState{crashing, restarting, cannotPull, cannotCreate}, p.state)
}

// fault makes containers fail: those of one image, those on one node, or all.
type fault struct {
	state podState
	image string
	node  *node
}

// outcome is the state in which a pod's start ends.
func (w *world) outcome(p *pod) podState {
	for _, f := range w.faults {
		if (f.image == "" || f.image == p.template.image) && (f.node == nil || f.node == p.node) {
			return f.state
		}
	}
	return ready
}

// livePods returns the pods, oldest first as the DaemonSet controller sorts them.
func (w *world) livePods() []*pod {
	return slices.SortedFunc(maps.Values(w.pods), func(a, b *pod) int {
		return cmp.Or(a.object.CreationTimestamp.Compare(b.object.CreationTimestamp.Time), cmp.Compare(a.object.Name, b.object.Name))
	})
}

// notice learns of the pods that the controllers have created and deleted.
func (w *world) notice(objects []corev1.Pod) {
	live := map[types.UID]*pod{}
	for _, object := range objects {
		if object.Status.Phase == corev1.PodSucceeded || object.Status.Phase == corev1.PodFailed {
			continue
		}
		p, known := w.pods[object.UID]
		if !known {
			p = &pod{template: templateOf(object.Annotations, object.Spec), state: unbound, since: w.now}
			w.lastMove = w.now
		}
		if object.DeletionTimestamp != nil && !p.terminating() {
			p.deleted, w.lastMove = w.now, w.now
			w.endRun(&object, failed)
		}
		p.object, live[object.UID] = &object, p
	}
	w.pods = live
}

// move returns what happens to a pod next, and when. It returns nil if nothing will.
func (w *world) move(p *pod) (time.Time, func()) {
	become := func(state podState) func() { return func() { w.setState(p, state) } }
	if p.node == nil {
		target := w.nodeFor(p)
		switch {
		case p.terminating():
			return w.now, func() { w.remove(p) }
		case target != nil && !target.backAt.After(w.now):
			return w.now, func() { w.bind(p, target) }
		case p.state == unbound:
			return w.now, become(unschedulable)
		case target != nil:
			return target.backAt, func() {}
		}
		return time.Time{}, nil
	}

	down := p.node.dead || w.isDaemonSet() && p.node.backAt.After(w.now)
	switch {
	case down && p.state != lost:
		return w.now, become(lost)
	case p.node.dead && !p.terminating() && !w.isDaemonSet():
		return p.since.Add(evictionDelay), func() { w.evict(p) }
	case p.node.dead:
		return time.Time{}, nil
	case down:
		return p.node.backAt, func() {}
	case p.terminating() && p.state == ready: // it serves for a moment longer
		return p.deleted.Add(10 * time.Second), become(stopping)
	case p.terminating() && p.state == stopping:
		return p.deleted.Add(w.shutdown), func() { w.remove(p) }
	case p.terminating():
		return w.now, func() { w.remove(p) }
	}

	outcome := w.outcome(p)
	switch {
	case p.state == lost:
		return w.now, become(creating)
	case outcome == crashing && w.isBatch() && p.state != creating:
		return w.now, become(failed)
	case p.state == creating:
		return p.since.Add(w.startup), become(outcome)
	case p.state == restarting:
		return p.since.Add(20 * time.Second), become(outcome)
	case p.state != outcome:
		return w.now, become(outcome)
	case p.state == crashing && p.restarts < 4: // later restarts would show nothing new
		return p.since.Add(time.Minute), become(restarting)
	case p.state == ready && w.isBatch():
		return p.since.Add(runTime), become(succeeded)
	}
	return time.Time{}, nil
}

// runPods makes the moves that are due, and reports whether there were any.
func (w *world) runPods() (moved bool) {
	for _, p := range w.livePods() {
		if at, move := w.move(p); move != nil && !at.After(w.now) {
			move()
			moved, w.lastMove = true, w.now
		}
	}
	return moved
}

// moves returns the times at which something is to happen.
func (w *world) moves() (times []time.Time) {
	for _, p := range w.pods {
		if at, move := w.move(p); move != nil {
			times = append(times, at)
		}
	}
	if w.chore() != nil {
		times = append(times, w.lastMove.Add(adminDelay))
	}
	return times
}

func (w *world) hasMove() bool { return len(w.moves()) > 0 }

func (w *world) nextMove(end time.Time) time.Time {
	times := append(w.moves(), end)
	if deadline := w.lastMove.Add(progressDeadline); deadline.After(w.now) && w.broken() {
		times = append(times, deadline)
	}
	return slices.MinFunc(times, time.Time.Compare)
}

// nodeFor is the scheduler. It prefers the node that takes pods soonest, and then the emptiest.
func (w *world) nodeFor(p *pod) *node {
	candidates := slices.DeleteFunc(slices.Clone(w.nodes), func(n *node) bool {
		if w.isDaemonSet() {
			return n.name != daemonNode(p.object)
		}
		return n.dead
	})
	if len(candidates) == 0 {
		return nil
	}
	return slices.MinFunc(candidates, func(a, b *node) int {
		return cmp.Or(cmp.Compare(max(a.backAt.Sub(w.now), 0), max(b.backAt.Sub(w.now), 0)), cmp.Compare(len(w.podsOn(a)), len(w.podsOn(b))))
	})
}

// daemonNode returns the node that the DaemonSet controller made a pod for.
func daemonNode(p *corev1.Pod) string {
	return p.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
}

func (w *world) podsOn(n *node) []*pod {
	return slices.DeleteFunc(w.livePods(), func(p *pod) bool { return p.node != n })
}

func (w *world) bind(p *pod, n *node) {
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: p.object.Name, UID: p.object.UID}, Target: corev1.ObjectReference{Kind: "Node", Name: n.name}}
	if w.reached(w.client.SubResource("binding").Create(w.t.Context(), p.object, binding)) {
		p.node, p.started, p.readinessChanged = n, w.now, w.now
		w.setState(p, creating)
	}
}

func (w *world) evict(p *pod) {
	w.reached(w.client.Delete(w.t.Context(), p.object, client.Preconditions{UID: &p.object.UID}))
}

func (w *world) remove(p *pod) {
	if w.isBatch() { // the Job's finalizer keeps the object until it has been counted
		w.setState(p, failed)
	}
	w.note("%s is gone", p.object.Name)
	w.reached(w.client.Delete(w.t.Context(), p.object, client.GracePeriodSeconds(0), client.Preconditions{UID: &p.object.UID}))
	delete(w.pods, p.object.UID)
}

func (w *world) setState(p *pod, state podState) {
	w.note("%s of %s is %s", p.object.Name, p.template.release(), state)
	switch {
	case state == crashing:
		p.restarts++
		p.lastRun = &corev1.ContainerStateTerminated{ExitCode: 1, StartedAt: metav1.NewTime(w.now.Add(-20 * time.Second)), FinishedAt: metav1.NewTime(w.now)}
	case p.state == lost && state == creating: // the runtime has lost the container, and with it the times
		p.restarts++
		p.lastRun = &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "ContainerStatusUnknown"}
	}
	if (state == ready) != (p.state == ready) {
		p.readinessChanged = w.now
	}
	p.state, p.since = state, w.now

	// The test fails the patch if a StatefulSet has put another pod in this one's place.
	patch, err := json.Marshal([]map[string]any{
		{"op": "test", "path": "/metadata/uid", "value": p.object.UID}, {"op": "replace", "path": "/status", "value": p.status()},
	})
	w.must(err)
	w.reached(w.client.Status().Patch(w.t.Context(), p.object.DeepCopy(), client.RawPatch(types.JSONPatchType, patch)))
	if state == succeeded || state == failed {
		w.endRun(p.object, state)
	}
}

// status is what the scheduler, the kubelet or the node controller would write.
func (p *pod) status() corev1.PodStatus {
	status := corev1.PodStatus{Phase: corev1.PodRunning, QOSClass: corev1.PodQOSBestEffort}
	if p.node == nil {
		status.Phase = corev1.PodPending
		status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable}}
		return status
	}
	readiness := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(p.readinessChanged)}
	container := corev1.ContainerStatus{Name: "main", Image: p.template.image, RestartCount: p.restarts, LastTerminationState: corev1.ContainerState{Terminated: p.lastRun}}
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(p.since)}}
	switch {
	case p.state == ready:
		readiness.Status, container.Ready, container.State = corev1.ConditionTrue, true, running
	case p.state == succeeded || p.state == failed:
		status.Phase = corev1.PodPhase(p.state)
		container.State.Terminated = &corev1.ContainerStateTerminated{ExitCode: map[podState]int32{failed: 1}[p.state]}
	case p.state == lost: // as the node controller leaves it: see kill
		container.Ready, container.State = true, running
	case p.state == stopping, p.state == restarting, p.state == creating && p.restarts > 0:
		container.State = running
	default:
		container.State.Waiting = &corev1.ContainerStateWaiting{Reason: string(p.state)}
		if p.restarts == 0 {
			status.Phase = corev1.PodPending
		}
	}
	status.StartTime = ptr.To(metav1.NewTime(p.started))
	status.Conditions, status.ContainerStatuses = []corev1.PodCondition{readiness}, []corev1.ContainerStatus{container}
	return status
}
