package versioning

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/steadystate/steadystate/conditions"
)

// Pods reports on an operand whose owner has no observedGeneration, such as a CatalogSource,
// whose READY can describe the previous pod. Pass all of that owner's pods and no others. It has
// caught up only when a ready pod runs the wanted image and no old one remains.
//
// A tag can move, so a pod's imageID counts too. If a digest is wanted, a pod that names a tag is new
// once it has that imageID, and one that names the digest is new whatever its imageID. If a tag is wanted,
// the ready pods are old while a newer pod with another imageID is not ready yet. Ready pods may differ,
// as on mixed architectures. A difference in imageID alone is Unfinished, never Progressing.
//
// A pod whose image is edited in place is old until its container's status has the new image.
//
// Nothing is applied for plain pods, so they need no [Operand.Applied], but an Image or Annotations. Annotations
// apply to each pod, and Tolerance to old pods that are not ready. Generation and NeedsPods are not used.
func (o Operand) Pods(pods ...corev1.Pod) conditions.Report {
	if o.apply == nil {
		o.apply = &applyResult{succeeded: true}
	}
	live := livePods(pods, func(*corev1.Pod) bool { return true })
	old, oldImageID := o.oldPlainPods(live)
	if err := o.checkPods(live, old); err != nil {
		return o.Failed(err)
	}

	if o.WaitsFor != "" && len(live) == 0 {
		return o.waitingToExist(conditions.Finding{Effect: conditions.Unavailable, Reason: ReasonNoPodsAvailable, Message: "it has no pod"})
	}

	problems := findProblems(live, o.Name)
	var findings []conditions.Finding
	if o.awaitsApply() && !o.applyFailed() {
		findings = append(findings, conditions.Finding{Effect: conditions.Unfinished, Reason: ReasonNotApplied, Message: notAppliedYet})
	}
	holdVersion := func(pods []*corev1.Pod) bool {
		return len(pods) > scaledDown(o.Tolerance, len(live)) || slices.ContainsFunc(pods, isReady)
	}
	behind, remaining := slices.Concat(old, oldImageID), 0
	if holdVersion(behind) {
		remaining = len(behind)
		hold := conditions.Finding{Effect: conditions.Progressing, Reason: ReasonRollingOut, Grace: longestGrace(behind)}
		hold.Message = fmt.Sprintf("%d of %d pods are not updated", len(behind), len(live))
		if !holdVersion(old) {
			hold.Effect = conditions.Unfinished
			hold.Message += ": pods with the same tag differ in their imageID"
		}
		if o.WaitsFor != "" && len(old) == len(live) {
			hold = o.waiting()
		}
		findings = append(findings, hold)
	}
	var more []conditions.Finding
	if !slices.ContainsFunc(live, isServing) {
		outage := o.plainOutage(live, problems)
		findings = append(findings, outage)
		if !outage.AfterStall {
			more = append(more, o.mostlyMissing(""))
		}
	}
	report := o.report(slices.Concat(problems.findings, podDetails(problems.causes, live).addTo(findings), more, problems.recoveries)...)
	return withRemaining(report, remaining, 0, o.wantedPodHash)
}

// plainOutage takes an owner that has at most one pod left for one that wants one.
func (o Operand) plainOutage(live []*corev1.Pod, problems podProblems) conditions.Finding {
	outage := conditions.Finding{Effect: conditions.Unavailable, Reason: ReasonNoPodsAvailable, Message: "no pod is ready", NormalInRollout: true}
	if len(without(live, isTerminating)) <= 1 && len(filter(live, isTerminating)) <= 1 && !problems.explainAnOutage() {
		outage.Timing = conditions.TimingOnePod
	}
	if slices.ContainsFunc(live, hasBeenReady) {
		return outage
	}
	return o.whileStarting(outage)
}

// oldPlainPods returns the pods that are not as wanted, and apart from them those that are behind in their imageID alone.
func (o Operand) oldPlainPods(live []*corev1.Pod) (old, oldImageID []*corev1.Pod) {
	wanted := o.images()
	var updated, otherImage []*corev1.Pod
	for _, pod := range live {
		switch {
		case firstLacking(pod.Annotations, o.Annotations) != "" || awaitsEdit(pod):
			old = append(old, pod)
		case wanted.inPod(pod) == identical:
			updated = append(updated, pod)
		default:
			otherImage = append(otherImage, pod)
		}
	}
	for _, pod := range otherImage {
		// If an updated pod names the same images, only the imageID can have told the two apart.
		if slices.ContainsFunc(updated, func(other *corev1.Pod) bool { return nameSameImages(pod, other) }) {
			oldImageID = append(oldImageID, pod)
		} else {
			old = append(old, pod)
		}
	}
	return old, append(oldImageID, o.supersededPods(updated)...)
}

func nameSameImages(a, b *corev1.Pod) bool {
	return slices.EqualFunc(containers(&a.Spec), containers(&b.Spec), func(a, b corev1.Container) bool {
		return a.Name == b.Name && sameImage(a.Image, b.Image)
	})
}

// supersededPods returns the ready pods if their tag has moved: a pod that is newer than all of them, and
// not ready yet, has pulled an image that none of them runs. OLM starts such a pod to poll a catalog's tag.
// Ready pods are never compared with each other, since each architecture may have its own imageID.
func (o Operand) supersededPods(updated []*corev1.Pod) []*corev1.Pod {
	ready := filter(updated, isReady)
	for _, pod := range updated {
		supersedesAll := !isReady(pod) && !isTerminating(pod) && !slices.ContainsFunc(ready, func(other *corev1.Pod) bool {
			return !other.CreationTimestamp.Before(&pod.CreationTimestamp) || !o.pulledDifferentImages(pod, other)
		})
		if supersedesAll {
			return ready
		}
	}
	return nil
}

// pulledDifferentImages reports whether two pods got different images for one of the operand's tags.
// An empty imageID, as during a pull, is no difference.
func (o Operand) pulledDifferentImages(a, b *corev1.Pod) bool {
	pulledA, pulledB := resolvedDigests(a), resolvedDigests(b)
	wanted := o.imagesOf(&a.Spec)
	return slices.ContainsFunc(wanted, func(w containerImage) bool {
		digestA, digestB := pulledA[w.container], pulledB[w.container]
		return digestA != "" && digestB != "" && digestA != digestB
	})
}

// checkPods returns the mistakes in the operand that would keep plain pods from ever being judged right.
func (o Operand) checkPods(live, old []*corev1.Pod) error {
	if err := o.validate(); err != nil {
		return err
	}
	if len(o.images()) == 0 && len(o.Annotations) == 0 {
		return errors.New("plain pods need an Image or Annotations, or the last release's pods would pass for this one's")
	}
	if len(old) < len(live) || o.WaitsFor != "" {
		return nil
	}
	wanted := o.images()
	for _, pod := range live {
		if err := wanted.checkContainers(&pod.Spec); err != nil && firstLacking(pod.Annotations, o.Annotations) == "" {
			return fmt.Errorf("pod/%s %w", pod.Name, err)
		}
	}
	return nil
}

// awaitsEdit reports whether the pod's image was edited in place, and the old one still runs.
func awaitsEdit(pod *corev1.Pod) bool {
	statuses := containerStatuses(pod)
	if len(statuses) == 0 {
		return hasUnseenEdit(pod)
	}
	return slices.ContainsFunc(statuses, container.runsEarlierImage)
}

func hasUnseenEdit(pod *corev1.Pod) bool {
	return 0 < pod.Status.ObservedGeneration && pod.Status.ObservedGeneration < pod.Generation && !isTerminating(pod)
}

// runsEarlierImage reports whether the container has yet to follow an edit of its pod. Other edits, such as a resize, raise its
// generation too. And a runtime may name an image by any of its tags, or by its ID, so a pod that was never edited is believed.
func (c container) runsEarlierImage() bool {
	pod, wanted := c.pod, c.wantedImage()
	have, want := parseReference(c.Image), parseReference(wanted)
	hasDigest := want.digest != "" && strings.HasSuffix(c.ImageID, want.digest)
	switch {
	case pod.Generation == 1, hasDigest, c.State.Terminated != nil:
		return false
	case c.Image == "" || strings.HasPrefix(c.Image, "sha256:"): // the status does not name it
		return hasUnseenEdit(pod)
	case pod.Generation == 0 && have.repository != want.repository: // an older server does not count edits
		return false
	}
	return compareImages(c.Image, wanted) < rewritten
}

// wantedPodHash stands in for the hash of the template that plain pods lack.
func (o Operand) wantedPodHash() string { return hash(fmt.Sprint(o.images(), o.Annotations)) }

// livePods returns, by name, the pods that pass and have not finished. Terminating ones may still serve.
func livePods(pods []corev1.Pod, pass func(*corev1.Pod) bool) []*corev1.Pod {
	var live []*corev1.Pod
	for i := range pods {
		if pod := &pods[i]; pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed && pass(pod) {
			live = append(live, pod)
		}
	}
	slices.SortFunc(live, func(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return live
}

func filter[V any](all []V, keep func(V) bool) []V {
	return slices.DeleteFunc(slices.Clone(all), func(v V) bool { return !keep(v) })
}

func without[V any](all []V, drop func(V) bool) []V {
	return slices.DeleteFunc(slices.Clone(all), drop)
}

func isTerminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

// isReady reports whether the pod is ready, as one that is terminating may still be.
func isReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func isServing(pod *corev1.Pod) bool { return isReady(pod) && !isTerminating(pod) }

// longestGrace is the longest grace period of the pods that are terminating.
func longestGrace(pods []*corev1.Pod) time.Duration {
	var longest time.Duration
	for _, pod := range filter(pods, isTerminating) {
		longest = max(longest, gracePeriod(cmp.Or(pod.DeletionGracePeriodSeconds, pod.Spec.TerminationGracePeriodSeconds)))
	}
	return longest
}

// gracePeriod takes nil for none, since the server fills in its default.
func gracePeriod(seconds *int64) time.Duration {
	if seconds == nil {
		return 0
	}
	return time.Duration(min(max(*seconds, 0), math.MaxInt32)) * time.Second
}

// readinessChanged returns when the pod last became ready or unready, or zero.
func readinessChanged(pod *corev1.Pod) time.Time {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			return c.LastTransitionTime.Time
		}
	}
	return time.Time{}
}
