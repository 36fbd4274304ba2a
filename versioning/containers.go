package versioning

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// images are the wanted images by container. The container "" stands for any.
type images []containerImage

type containerImage struct{ container, image string }

// images lists Image first, if it is set.
func (o Operand) images() images {
	var wanted images
	if o.Image != "" {
		wanted = append(wanted, containerImage{o.Container, o.Image})
	}
	for _, container := range slices.Sorted(maps.Keys(o.Images)) {
		wanted = append(wanted, containerImage{container, o.Images[container]})
	}
	return wanted
}

// imagesOf returns what the pods made from a template must run. It names the containers where the
// template shows them, so that a sidecar with a like tag cannot pass for the operand.
func (o Operand) imagesOf(template *corev1.PodSpec) images {
	wanted := o.images()
	for _, c := range containers(template) {
		switch {
		case o.AnyImage:
			wanted = append(wanted, containerImage{c.Name, c.Image})
		case o.Container == "" && sameImage(c.Image, o.Image):
			wanted[0].container = c.Name
		}
	}
	return wanted
}

func (w containerImage) mayBeIn(container string) bool {
	return w.container == "" || w.container == container
}

// in returns the likeness of the wanted image that the spec matches worst.
func (wanted images) in(spec *corev1.PodSpec) likeness { return wanted.match(spec, nil) }

// inPod also accepts a container that names a tag and has pulled the wanted digest.
func (wanted images) inPod(pod *corev1.Pod) likeness {
	return wanted.match(&pod.Spec, pulledDigests(pod))
}

func (wanted images) match(spec *corev1.PodSpec, pulled map[string]string) likeness {
	all := containers(spec)
	worst := identical
	for _, w := range wanted {
		best := otherDigest
		for _, c := range all {
			if !w.mayBeIn(c.Name) {
				continue
			}
			best = max(best, compareImages(c.Image, w.image))
			if digest := pulled[c.Name]; digest != "" && digest == parseReference(w.image).digest {
				best = identical
			}
		}
		worst = min(worst, best)
	}
	return worst
}

// pulledDigests returns, by container, the digest in the imageID of each container that names only a tag.
// One that names a digest is left out: its imageID may be that of one architecture's image.
func pulledDigests(pod *corev1.Pod) map[string]string {
	pulled := map[string]string{}
	for _, c := range containers(&pod.Spec) {
		if strings.Contains(c.Image, "@") {
			continue
		}
		for _, status := range containersOf(pod) {
			if status.Name == c.Name && status.ImageID != "" {
				// Runtimes write "repository@digest", with or without a scheme, or the digest alone.
				pulled[c.Name] = status.ImageID[strings.LastIndex(status.ImageID, "@")+1:]
			}
		}
	}
	return pulled
}

// difference names the first wanted image that the spec lacks, and what it has instead.
func (wanted images) difference(spec *corev1.PodSpec) string {
	for _, w := range wanted {
		if (images{w}).in(spec) == identical {
			continue
		}
		var found []string
		for _, c := range containers(spec) {
			if w.mayBeIn(c.Name) {
				found = append(found, c.Image)
			}
		}
		if len(found) == 0 {
			return "does not have the container " + w.container + " with the wanted image " + w.image + " yet"
		}
		return "does not have the wanted image " + w.image + " yet, but " + strings.Join(found, ", ")
	}
	return "has the wanted images"
}

// checkContainers returns an error for the first named container that the spec lacks.
func (wanted images) checkContainers(spec *corev1.PodSpec) error {
	var names []string
	for _, c := range containers(spec) {
		names = append(names, c.Name)
	}
	for _, w := range wanted {
		if w.container != "" && !slices.Contains(names, w.container) {
			return fmt.Errorf("has no container %q, only %q", w.container, names)
		}
	}
	return nil
}

func containers(spec *corev1.PodSpec) []corev1.Container {
	return slices.Concat(spec.InitContainers, spec.Containers)
}
