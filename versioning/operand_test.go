package versioning_test

import (
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/steadystate/steadystate/conditions"
	fx "github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

type operand = versioning.Operand

func tolerating(amount string) *operand {
	return with(func(o *operand) { o.Tolerance = ptr(intstr.Parse(amount)) })
}

// nodes returns a DaemonSet on that many nodes, of which some have an old pod and some none that is available.
func nodes(total, old, missing int32, edits ...func(*ds)) *ds {
	d := fx.DaemonSet("web", image, total)
	d.Status.UpdatedNumberScheduled, d.Status.NumberAvailable = total-old, total-missing
	return edited(d, both(edits...))
}

func surging(d *ds) {
	d.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxSurge: ptr(intstr.FromString("10%")), MaxUnavailable: ptr(intstr.FromInt32(0))}
}

func TestWhatAnOperandDeclares(t *testing.T) {
	settled := fx.Deployment("web", image, 3)
	beside := func(proxy string) *dep {
		d := settled.DeepCopy()
		d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers, corev1.Container{Name: "proxy", Image: proxy})
		return d
	}
	podBeside := func(proxy string) corev1.Pod {
		return pod(image, "", func(p *corev1.Pod) { p.Spec = beside(proxy).Spec.Template.Spec })
	}
	two := with(func(o *operand) { o.Images = map[string]string{"proxy": "proxy:2"} })
	anyImage := func(generation int64) operand {
		return operand{Name: "web", Version: "7", Generation: generation}
	}
	unversioned := operand{Name: "web", Unversioned: true, Image: image, Generation: 1}
	checkReports(t, []reportCase{
		{"two images that both run", two.Deployment(beside("proxy:2"), podBeside("proxy:2")), done, ""},
		{"a release that changes only the second image", two.Deployment(beside("proxy:1")), notApplied, "image proxy:2 yet, but proxy:1"},
		{"a pod that still has the old second image", two.Deployment(beside("proxy:2"), podBeside("proxy:1")), lingering, ""},
		{"a plain pod that has it", two.Pods(podBeside("proxy:1")), rolling, ""},
		{"a second container that is not there", two.Deployment(settled), "error", `no container "proxy"`},
		{"Images alone is enough", operand{Name: "web", Version: "7", Generation: 1, Images: map[string]string{"main": image}}.Deployment(settled), done, ""},
		{"an empty image among them is an error", with(func(o *operand) { o.Images = map[string]string{"main": ""} }).Deployment(settled), "error", "incomplete entry"},

		{"any image is proven by the generation", anyImage(1).Deployment(settled, pod(image, "", nil)), done, ""},
		{"and held by an older one", anyImage(2).Deployment(settled), notSeen, ""},
		{"its pods must have the template's image", anyImage(1).Deployment(settled, pod(oldImage, "", nil)), lingering, ""},
		{"any image without a generation proves nothing", anyImage(0).Deployment(settled), "error", "Operand.Applied"},
		{"plain pods have no generation to go by", anyImage(1).Pods(pod(oldImage, "", nil)), "error", "need an Image or Annotations"},
		{"a container needs the image", edited(ptr(anyImage(1)), func(o *operand) { o.Container = "x" }).Deployment(settled), "error", "no Image"},

		{"an unversioned operand has no entry", unversioned.Deployment(settled), "", ""},
		{"its rollout still holds the release", unversioned.DaemonSet(nodes(10, 1, 0)), rolling, ""},
		{"a version and none contradict", with(func(o *operand) { o.Unversioned = true }).Deployment(settled), "error", "both Version and Unversioned"},
	})
}

func TestMissingPods(t *testing.T) {
	short := func(minutes string) string { return unfinished + " Degraded/PodsUnavailable+" + minutes + "m?" }
	needy := with(func(o *operand) { o.NeedsPods = true })
	slow := conditions.Delays{Degraded: time.Hour}
	second := func(d *dep) { d.Generation, d.Status.ObservedGeneration, d.Status.UpdatedReplicas = 2, 2, 1 }
	downInRollout := func(maxUnavailable string) func(*dep) {
		return func(d *dep) {
			d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: ptr(intstr.Parse("25%")), MaxUnavailable: ptr(intstr.Parse(maxUnavailable))}
			d.Status.AvailableReplicas, d.Status.Conditions[0].Reason = 0, "ReplicaSetUpdated"
		}
	}
	neverUp := func(d *dep) {
		d.CreationTimestamp.Time = fx.FailedAt
		d.Status.Conditions = append(d.Status.Conditions, appsv1.DeploymentCondition{Type: "Available", Status: "False", LastTransitionTime: d.CreationTimestamp})
	}
	deleted := func(meta *metav1.ObjectMeta) {
		meta.DeletionTimestamp, meta.Finalizers = &metav1.Time{}, []string{"foregroundDeletion"}
	}
	const going = "Unfinished/WorkloadDeleted Degraded/WorkloadDeleted?"
	checkReports(t, []reportCase{
		{"a surge DaemonSet may miss a tenth", web.DaemonSet(nodes(100, 0, 10, surging)), done, ""},
		{"and no more", web.DaemonSet(nodes(100, 0, 11, surging)), short("30"), ""},
		{"a pool may reboot two of sixty nodes", web.DaemonSet(nodes(60, 0, 2)), done, ""},
		{"a long Degraded delay lengthens the wait", with(func(o *operand) { o.Delays = slow }).DaemonSet(nodes(10, 0, 2)), short("60"), ""},
		{"ShortageDelay shortens it regardless", with(func(o *operand) { o.Delays, o.ShortageDelay = slow, time.Minute }).DaemonSet(nodes(10, 0, 2)), short("1"), ""},
		{"or lengthens it", with(func(o *operand) { o.ShortageDelay = 2 * time.Hour }).DaemonSet(nodes(10, 0, 2)), short("120"), ""},

		{"a surge explains no outage", web.DaemonSet(nodes(10, 9, 10, surging)), rolling + " " + noPods, ""},
		{"but a first rollout does", web.DaemonSet(nodes(10, 0, 10, surging)), unfinished + " " + noPods + "?", ""},
		{"a Deployment that only surges is the same", deployment(both(second, downInRollout("25%"))), rolling + " " + noPods, ""},
		{"but not in its first rollout", deployment(downInRollout("25%")), rolling + " " + noPods + "?", ""},
		{"nor if it has never been available", deployment(both(second, downInRollout("25%"), neverUp)), rolling + " " + noPods + "?", ""},
		{"one that may take pods away is excused", deployment(both(second, downInRollout("100%"))), rolling + " " + noPods + "?", ""},

		{"needed pods with no node to run on", needy.DaemonSet(nodes(0, 0, 0)), "Unavailable/NoPodsWanted", "node selector"},
		{"needed pods scaled to zero", needy.Deployment(fx.Deployment("web", image, 0)), "Unavailable/NoPodsWanted", "at least one replica"},
		{"also in a StatefulSet", needy.StatefulSet(fx.StatefulSet("web", image, 0)), "Unavailable/NoPodsWanted", ""},
		{"a new DaemonSet has not counted its nodes yet", needy.DaemonSet(nodes(0, 0, 0, func(d *ds) { d.Status.ObservedGeneration = 0 })), rolling + " " + noPods + "?", ""},

		{"a Deployment that is being deleted", deployment(func(d *dep) { deleted(&d.ObjectMeta) }), going, "foregroundDeletion"},
		{"a DaemonSet that is", tolerating("1").DaemonSet(nodes(10, 0, 0, func(d *ds) { deleted(&d.ObjectMeta) })), going, ""},
		{"a StatefulSet that is, and has lost its pods", statefulSet(func(s *sts) { deleted(&s.ObjectMeta); s.Status.AvailableReplicas = 0 }), going + " " + noPods + "?", ""},
	})
}

func TestTolerance(t *testing.T) {
	one := tolerating("1")
	updated := made(9, "DaemonSet", "b", image)
	plus := func(pods []corev1.Pod) []corev1.Pod { return slices.Concat(updated, pods) }
	three := func(edit func(*dep)) *dep { return edited(fx.Deployment("web", image, 3), edit) }
	oneTerminating := func(d *dep) { d.Status.TerminatingReplicas = ptr[int32](1) }
	unlabelled := func(p *corev1.Pod) { delete(p.Labels, appsv1.ControllerRevisionHashLabelKey) }
	stuckSet := edited(fx.StatefulSet("web", image, 3), func(s *sts) {
		s.Status.UpdateRevision, s.Status.UpdatedReplicas, s.Status.AvailableReplicas = "b", 2, 2
	})
	checkReports(t, []reportCase{
		{"one missing pod in an install", one.DaemonSet(nodes(10, 0, 1)), done, ""},
		{"two are too many", one.DaemonSet(nodes(10, 0, 2)), short, ""},
		{"a percentage rounds down for the version, and up for Degraded", tolerating("11%").DaemonSet(nodes(10, 0, 2)), unfinished, ""},
		{"zero is stricter than a DaemonSet's tenth", tolerating("0").DaemonSet(nodes(100, 0, 1)), short, ""},
		{"the last pod is never tolerated", tolerating("100%").DaemonSet(nodes(10, 0, 10)), unfinished + " " + noPods + "?", ""},
		{"nor is an unobserved generation", one.DaemonSet(nodes(10, 0, 0, func(d *ds) { d.Generation = 2 })), lingering, ""},
		{"a tolerated pod outlasts the progress deadline", one.Deployment(three(func(d *dep) {
			oneShort(d)
			d.Status.Conditions[0].Reason = "ProgressDeadlineExceeded"
		})), done, ""},
		{"its crash loop still shows", one.Deployment(three(oneShort), pod(image, "CrashLoopBackOff", nil)), "Degraded/CrashLoopBackOff " + done, ""},

		{"an old pod on a dead node", one.DaemonSet(nodes(10, 1, 1), plus(made(1, "DaemonSet", "a", oldImage, unready))...), done, ""},
		{"also if only the configuration changed", one.DaemonSet(nodes(10, 1, 1), plus(made(1, "DaemonSet", "a", image, unready))...), done, ""},
		{"also if it is terminating", one.DaemonSet(nodes(10, 1, 1), plus(made(1, "DaemonSet", "a", oldImage, unready, terminating))...), done, ""},
		{"the counts alone cannot show that the node is dead", one.DaemonSet(nodes(10, 1, 1)), rolling, ""},
		{"an old pod that is ready", one.DaemonSet(nodes(10, 1, 1), plus(made(1, "DaemonSet", "a", oldImage))...), rolling, ""},
		{"one that is ready and terminating", one.Deployment(three(oneShort), made(1, "Deployment", "a", oldImage, terminating)...), unfinished + inTheEnd, ""},
		{"one that the counts still call available", one.DaemonSet(nodes(10, 1, 0), plus(made(1, "DaemonSet", "a", oldImage, unready))...), unfinished + inTheEnd, ""},
		{"a reboot beside a dead node is no rollout", one.DaemonSet(nodes(10, 1, 3), plus(made(1, "DaemonSet", "a", oldImage, unready))...), short, ""},
		{"nor is the loss of every pod", one.DaemonSet(nodes(10, 1, 10),
			slices.Concat(made(9, "DaemonSet", "b", image, unready), made(1, "DaemonSet", "a", oldImage, unready))...), unfinished + " " + noPods, ""},
		{"nor an eviction beside a StatefulSet's dead node", one.StatefulSet(edited(stuckSet.DeepCopy(), func(s *sts) { s.Status.UpdatedReplicas = 1 }),
			slices.Concat(made(1, "StatefulSet", "a", oldImage, unready), made(1, "StatefulSet", "b", image, terminating))...), unfinished + inTheEnd, ""},
		{"nor a second lost pod in a Deployment that a tolerated one keeps past its deadline", one.Deployment(three(func(d *dep) {
			d.Status.AvailableReplicas, d.Status.Conditions[0].Reason = 1, "ProgressDeadlineExceeded"
		})), short, ""},
		{"more old pods than are tolerated are one", one.DaemonSet(nodes(11, 2, 3), plus(made(2, "DaemonSet", "a", oldImage, unready))...), rolling + " Degraded/PodsUnavailable+30m?", ""},
		{"and so is a Deployment's first, until a pod is available", one.Deployment(three(func(d *dep) {
			d.Status.AvailableReplicas, d.Status.Conditions[0].Reason = 0, "ReplicaSetUpdated"
		})), rolling + " " + noPods + "?", ""},
		{"a leaving pod of no known revision accounts for no old one", one.DaemonSet(nodes(10, 1, 1),
			slices.Concat(made(9, "DaemonSet", "b", image, unlabelled), made(1, "DaemonSet", "c", image, unlabelled, unready, terminating))...), rolling, ""},
		{"a Deployment's pod that terminates on a dead node", one.Deployment(three(oneTerminating), made(1, "Deployment", "a", oldImage, unready, terminating)...), done, ""},
		{"two such pods are too many", one.Deployment(three(nil), made(2, "Deployment", "a", oldImage, unready, terminating)...), lingering, ""},
		{"a terminating replica that is not given may serve", one.Deployment(three(oneTerminating)), lingering, ""},
		{"a StatefulSet's last old pod on a dead node", one.StatefulSet(stuckSet, made(1, "StatefulSet", "a", oldImage, unready, terminating)...), done, ""},
		{"a plain pod on a dead node", one.Pods(pod(image, "", nil), pod(oldImage, "", unready)), done, ""},
		{"a plain old pod that is ready", one.Pods(pod(image, "", nil), pod(oldImage, "", terminating)), rolling, ""},

		{"a word is no tolerance", tolerating("few").DaemonSet(nodes(10, 0, 0)), "error", `Tolerance "few"`},
		{"nor is a negative number", tolerating("-1").DaemonSet(nodes(10, 0, 0)), "error", ""},
	})
}
