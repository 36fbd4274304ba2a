package controllers

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// kill makes a node die. A DaemonSet's node is an object, so the real node controller marks it and its pods. The other
// workloads' nodes are only scripted, and their pods get the same marks from the script.
func (w *world) kill(n *node) {
	if n.dead {
		return
	}
	n.dead = true
	if !w.isDaemonSet() {
		return
	}
	lastHeartbeat := fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":"True","lastHeartbeatTime":%q}]}}`, time.Now().Format(time.RFC3339))
	w.must(w.client.Status().Patch(w.t.Context(), n.object(), client.RawPatch(types.MergePatchType, []byte(lastHeartbeat))))
	require.Eventually(w.t, func() bool { return w.isMarked(n) }, 5*time.Minute, 100*time.Millisecond, "the node controller marks %s", n.name)
	for _, p := range w.podsOn(n) {
		if p.state == ready {
			p.readinessChanged = w.now
			tally.add(realMarks)
		}
		p.state, p.since = lost, w.now
	}
}

// realMarks is counted to show that the node controller has done its work.
const realMarks = "a ready pod that the node controller has marked"

func (n *node) object() *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.name}}
}

// isMarked reports whether the node has the taint of a dead one, and none of its pods is ready.
func (w *world) isMarked(n *node) bool {
	object, pods := n.object(), &corev1.PodList{}
	err := errors.Join(
		w.client.Get(w.t.Context(), client.ObjectKeyFromObject(object), object),
		w.client.List(w.t.Context(), pods, client.InNamespace(w.namespace), client.MatchingFields{"spec.nodeName": n.name}))
	tainted := slices.ContainsFunc(object.Spec.Taints, func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeUnreachable && t.Effect == corev1.TaintEffectNoSchedule
	})
	return err == nil && tainted && !slices.ContainsFunc(pods.Items, func(p corev1.Pod) bool {
		return slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue })
	})
}

// revive brings a node back. The node controller may be writing its marks at that moment, so they are removed until they stay away.
func (w *world) revive(n *node) {
	if n.dead && w.isDaemonSet() {
		require.Eventually(w.t, func() bool {
			object := n.object()
			err := w.client.Get(w.t.Context(), client.ObjectKeyFromObject(object), object)
			if err == nil && len(object.Status.Conditions)+len(object.Spec.Taints) == 0 {
				return true
			}
			_ = w.client.Status().Patch(w.t.Context(), n.object(), client.RawPatch(types.MergePatchType, []byte(`{"status":{"conditions":null}}`)))
			_ = w.client.Patch(w.t.Context(), n.object(), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"taints":null}}`)))
			return false
		}, 5*time.Minute, 300*time.Millisecond, "the marks of %s go", n.name)
	}
	n.dead = false
}

// isShunned reports whether a DaemonSet no longer wants a pod on the node, because of its taint.
func (w *world) isShunned(name string) bool {
	return w.isDaemonSet() && !w.toleratesAll && slices.ContainsFunc(w.nodes, func(n *node) bool { return n.name == name && n.dead })
}

// desiredNodes counts those on which a DaemonSet wants a pod.
func (w *world) desiredNodes() int32 {
	return int32(len(slices.DeleteFunc(slices.Clone(w.nodes), func(n *node) bool { return w.isShunned(n.name) })))
}
