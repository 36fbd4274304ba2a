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

// in returns the likeness of the wanted image that the spec matches worst.
func (wanted images) in(spec *corev1.PodSpec) likeness {
	all := containers(spec)
	worst := identical
	for _, w := range wanted {
		best := otherDigest
		for _, c := range all {
			if w.container == "" || w.container == c.Name {
				best = max(best, compareImages(c.Image, w.image))
			}
		}
		worst = min(worst, best)
	}
	return worst
}

// difference names the first wanted image that the spec lacks, and what it has instead.
func (wanted images) difference(spec *corev1.PodSpec) string {
	for _, w := range wanted {
		if (images{w}).in(spec) == identical {
			continue
		}
		var found []string
		for _, c := range containers(spec) {
			if w.container == "" || w.container == c.Name {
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
