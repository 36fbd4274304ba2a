package versioning_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// pulled returns a ready pod that names an image, has that imageID, and was created in that minute.
func pulled(names, imageID string, minute int, edits ...func(*corev1.Pod)) corev1.Pod {
	p := pod(names, "", nil)
	p.CreationTimestamp = afterCreation(time.Duration(minute) * time.Minute)
	p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", ImageID: imageID}}
	return *edited(&p, both(edits...))
}

func TestImageIDs(t *testing.T) {
	const tag = "r.example/web:latest"
	byTag := with(func(o *operand) { o.Image = tag })
	serving := pulled(tag, oldImage, 0)
	asInit := func(p *corev1.Pod) {
		p.Spec.InitContainers, p.Spec.Containers = p.Spec.Containers, []corev1.Container{{Name: "server", Image: "opm:1"}}
		p.Status.InitContainerStatuses, p.Status.ContainerStatuses = p.Status.ContainerStatuses, nil
	}
	sidecar := func(imageID string) func(*corev1.Pod) {
		return func(p *corev1.Pod) {
			p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Name: "proxy", Image: "proxy:1"})
			p.Status.ContainerStatuses = append(p.Status.ContainerStatuses, corev1.ContainerStatus{Name: "proxy", ImageID: imageID})
		}
	}
	withProxy := with(func(o *operand) { o.Image, o.Images = tag, map[string]string{"proxy": "proxy:1"} })
	sidecarMoved := []corev1.Pod{pulled(tag, image, 0, sidecar("proxy@sha256:aa")), pulled(tag, image, 1, sidecar("proxy@sha256:bb"), unready)}
	hasImage := func(p *corev1.Pod) {
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", ImageID: image}}
	}
	checkReports(t, []reportCase{
		{"a tag has moved if a newer pod with another imageID is not ready", byTag.Pods(serving, pulled(tag, image, 1, unready)), lingering, "differ in their imageID"},
		{"also if an init container has the image", byTag.Pods(pulled(tag, oldImage, 0, asInit), pulled(tag, image, 1, asInit, unready)), lingering, ""},
		{"no tolerance covers the ready pod", edited(tolerating("1"), func(o *operand) { o.Image = tag }).Pods(serving, pulled(tag, image, 1, unready)), lingering, ""},
		{"two ready pods may differ, as architectures do", byTag.Pods(serving, pulled(tag, image, 1)), done, ""},
		{"a third may be like either", byTag.Pods(serving, pulled(tag, image, 1), pulled(tag, image, 2, unready)), done, ""},
		{"a poll that finds the same image is no change", byTag.Pods(serving, pulled(tag, oldImage, 1, unready)), done, ""},
		{"nor is the same digest from a mirror", byTag.Pods(serving, pulled(tag, "mirror.example/web@sha256:old", 1, unready)), done, ""},
		{"nor a pod that is still pulling", byTag.Pods(serving, pulled(tag, "", 1, unready)), done, ""},
		{"nor one that is being deleted", byTag.Pods(serving, pulled(tag, image, 1, unready, terminating)), done, ""},
		{"nor an older one that is not ready", byTag.Pods(pulled(tag, oldImage, 0, unready), pulled(tag, image, 1)), done, ""},
		{"a sidecar's tag does not count", byTag.Pods(sidecarMoved...), done, ""},
		{"unless the operand lists it", withProxy.Pods(sidecarMoved...), lingering, ""},
		{"a pod with another tag is still a rollout", byTag.Pods(serving, pulled(tag, image, 1, unready), pulled("r.example/web:6", oldImage, 0)), rolling, "2 of 3"},

		{"a pod that names a tag has the wanted digest as its imageID", web.Pods(pulled(tag, image, 0)), done, ""},
		{"the imageID may have a scheme", web.Pods(pulled(tag, "docker-pullable://"+image, 0)), done, ""},
		{"or be the digest alone", web.Pods(pulled(tag, "sha256:new", 0)), done, ""},
		{"or be an init container's", web.Pods(pulled(tag, image, 0, asInit)), done, ""},
		{"but not that of a container other than the named one", with(func(o *operand) { o.Container = "main" }).Pods(pulled(tag, oldImage, 0, sidecar(image))), rolling, ""},
		{"a workload's pods are read the same way", deployment(nil, made(3, "Deployment", "b", tag, hasImage)...), done, ""},
		{"a tag with another imageID is old", web.Pods(serving), rolling, ""},
		{"beside a pod that has the digest, it differs in imageID alone", web.Pods(serving, pulled(tag, image, 1)), lingering, ""},
		{"so does one that is still pulling", web.Pods(pulled(tag, image, 0), pulled(tag, "", 1, unready)), lingering, ""},
		{"a pod that names the wanted digest is new whatever its imageID", web.Pods(pulled(image, oldImage, 0), pulled(image, "r.example/web@sha256:arm", 1, unready)), done, ""},
		{"one that names another is old whatever its imageID", web.Pods(pulled(oldImage, image, 0)), rolling, ""},
	})
}
