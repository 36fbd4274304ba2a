package versioning_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	fx "github.com/steadystate/steadystate/internal/fixture"
)

func TestAPodIsOldByItsRevision(t *testing.T) {
	const tagged, mirrored = "r.example/web:7", "mirror.example/cache/web:7"
	o := with(func(o *operand) { o.Image = tagged })
	d, s := fx.Deployment("web", tagged, 3), fx.StatefulSet("web", tagged, 3)
	daemons := edited(fx.DaemonSet("web", tagged, 3), func(d *ds) { d.Annotations = map[string]string{appsv1.DeprecatedTemplateGeneration: "3"} })
	generation := func(n string) func(*corev1.Pod) {
		return func(p *corev1.Pod) { p.Labels["pod-template-generation"] = n }
	}
	sidecar := func(p *corev1.Pod) {
		p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Name: "proxy", Image: "proxy:7"})
	}
	checkReports(t, []reportCase{
		{"a Deployment's pods moved to a mirror", o.Deployment(d, made(3, "Deployment", "b", mirrored)...), done, ""},
		{"or pinned to a digest", o.Deployment(d, made(3, "Deployment", "b", "r.example/web@sha256:aa")...), done, ""},
		{"a DaemonSet's", o.DaemonSet(daemons, made(3, "DaemonSet", "b", mirrored, generation("3"))...), done, ""},
		{"a StatefulSet's, whatever their tag", o.StatefulSet(s, made(3, "StatefulSet", "a", "mirror.example/web:7-fips")...), done, ""},
		{"but another digest is other code", statefulSet(nil, made(3, "StatefulSet", "a", oldImage)...), lingering, ""},
		{"a pod that no controller made has only its image", o.Deployment(d, pod(mirrored, "", nil)), lingering, ""},
		{"a stale list has only pods with the old tag", o.Deployment(d, made(3, "Deployment", "a", "mirror.example/cache/web:6")...), lingering, ""},
		{"a sidecar's tag does not speak for them", o.Deployment(d, made(3, "Deployment", "a", "r.example/web:6", sidecar)...), lingering, ""},
		{"two revisions with one image are not both current", o.Deployment(d, slices.Concat(made(2, "Deployment", "a", tagged), made(1, "Deployment", "b", tagged))...), lingering, ""},
		{"a StatefulSet's pod of another revision", o.StatefulSet(s, made(1, "StatefulSet", "z", tagged)...), lingering, ""},
		{"a DaemonSet's old pod on a node that it no longer counts", o.DaemonSet(daemons,
			slices.Concat(made(3, "DaemonSet", "b", tagged, generation("3")), made(1, "DaemonSet", "a", tagged, generation("2")))...), lingering, "pod/web-a-0 is not of the present revision"},
		{"after a rollback an earlier generation has the present revision", o.DaemonSet(daemons,
			slices.Concat(made(1, "DaemonSet", "a", tagged, generation("3")), made(2, "DaemonSet", "a", tagged, generation("1")))...), done, ""},
	})
}

func TestMessagesNameThePodAndTheWayOut(t *testing.T) {
	rolledBack := func(s *sts) { s.Status.UpdatedReplicas, s.Status.AvailableReplicas = 2, 2 }
	initializing := func(p *corev1.Pod) {
		p.Status.InitContainerStatuses = slices.Clone(p.Status.ContainerStatuses)
	}
	stuck := made(3, "Deployment", "a", oldImage, terminating)
	for _, i := range []int{0, 2} {
		stuck[i].DeletionTimestamp.Time = fx.FailedAt
	}
	tests := []reportCase{
		{"an old pod that stays Terminating", deployment(nil, stuck[1]), lingering, "pod/web-a-1 is Terminating check the node and finalizers of the terminating pod, or delete it with --force"},
		{"of several, the one that began first", deployment(nil, stuck...), lingering, "pod/web-a-1, like 2 more, is Terminating"},
		{"a plain pod that does", web.Pods(stuck[0], pod(image, "", nil)), rolling, "pod/web-a-0 is Terminating"},
		{"a new pod that is never created", deployment(oneShort, pod(image, "ContainerCreating", nil)), short, "pod/web-0 is in ContainerCreating: if it stays, kubectl describe pod"},
		{"one with init containers", deployment(oneShort, pod(image, "PodInitializing", initializing)), short, "pod/web-0 is in ContainerCreating"},
		{"a StatefulSet rolled back over a broken pod", statefulSet(rolledBack, made(1, "StatefulSet", "b", oldImage, unready)...), rolling + " Degraded/PodsUnavailable+30m?", "pod/web-b-0 is old and not ready delete that old pod"},
		{"the same without the pods", statefulSet(rolledBack), short, "if a rollback left a broken pod, delete it"},
	}
	for _, reason := range []string{"ImagePullBackOff", "ErrImagePull", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed"} {
		tests = append(tests, reportCase{reason + " is a pull failure", deployment(oneShort, pod(image, reason, nil)), "Degraded/ImagePullBackOff " + short, "cannot pull the image " + image})
	}
	checkReports(t, tests)
}
