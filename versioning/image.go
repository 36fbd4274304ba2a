package versioning

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// reference is a pull spec, with what the container runtime assumes spelt out.
type reference struct {
	repository, tag, digest string
}

func parseReference(image string) reference {
	name, digest, _ := strings.Cut(strings.TrimSpace(image), "@")
	ref := reference{repository: name, digest: digest}
	// A colon before the last slash belongs to a port.
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		ref.repository, ref.tag = name[:colon], name[colon+1:]
	} else if digest == "" {
		ref.tag = "latest"
	}
	ref.repository = withRegistry(ref.repository)
	return ref
}

// withRegistry gives all spellings of a repository one form: "nginx" is "docker.io/library/nginx".
func withRegistry(repository string) string {
	const hub = "docker.io"
	if repository == "" {
		return ""
	}
	host, path, hasSlash := strings.Cut(repository, "/")
	host = strings.ToLower(host)
	isHost := strings.ContainsAny(host, ".:") || host == "localhost"
	switch {
	case !hasSlash || !isHost:
		host, path = hub, repository
	case host == "index."+hub || host == "registry-1."+hub:
		host = hub
	}
	if host == hub && !strings.Contains(path, "/") {
		path = "library/" + path
	}
	return host + "/" + path
}

// imageMatch is how closely a running image matches the wanted one. More is closer.
type imageMatch int

const (
	otherDigest imageMatch = iota // certainly other code
	otherTag
	rewritten // what an admission webhook makes of it: moved to a mirror, or with a digest for its tag
	identical
)

// compareImages lets a digest decide alone, whatever the registry, name or tag beside it.
// Tags can move, so quay.io/web:2 and mirror.example/web:2 are only rewritten, not identical.
func compareImages(running, wanted string) imageMatch {
	have, want := parseReference(running), parseReference(wanted)
	switch {
	case have.digest != "" && have.digest == want.digest:
		return identical
	case have.digest != "" && want.digest != "":
		return otherDigest
	case want.digest != "" || have.repository == "" || want.repository == "":
		return otherTag
	case have.repository == want.repository && have.tag == want.tag: // a webhook may have added the digest
		return identical
	case have.tag == want.tag || have.tag == "":
		return rewritten
	}
	return otherTag
}

func sameImage(running, wanted string) bool { return compareImages(running, wanted) == identical }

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

// imagesOf returns what the pods made from a template must run: the template's own spelling of each wanted image, or all
// of its images if none is named. It names the containers, so that a sidecar with a like tag cannot pass for the operand.
func (o Operand) imagesOf(template *corev1.PodSpec) images {
	named := o.images()
	wanted := slices.Clone(named)
	for _, c := range containers(template) {
		if len(named) == 0 {
			wanted = append(wanted, containerImage{c.Name, c.Image})
		}
		for i, w := range named {
			if w.mayBeIn(c.Name) && sameImage(c.Image, w.image) {
				wanted[i] = containerImage{c.Name, c.Image}
			}
		}
	}
	return wanted
}

func (w containerImage) mayBeIn(container string) bool {
	return w.container == "" || w.container == container
}

// in returns the worst match of any wanted image: a spec with the new server and the old proxy is not identical.
func (wanted images) in(spec *corev1.PodSpec) imageMatch { return wanted.match(spec, nil) }

// inPod also accepts a container that names a tag and has pulled the wanted digest.
func (wanted images) inPod(pod *corev1.Pod) imageMatch {
	return wanted.match(&pod.Spec, pulledDigests(pod))
}

func (wanted images) match(spec *corev1.PodSpec, pulled map[string]string) imageMatch {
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
		for _, status := range containerStatuses(pod) {
			if status.Name == c.Name && status.ImageID != "" {
				// Runtimes write "repository@digest", with or without a scheme, or the digest alone.
				pulled[c.Name] = status.ImageID[strings.LastIndex(status.ImageID, "@")+1:]
			}
		}
	}
	return pulled
}

// resolvedDigests is pulledDigests with the digests that the pod's spec names, as it does once a webhook has pinned a tag.
func resolvedDigests(pod *corev1.Pod) map[string]string {
	resolved := pulledDigests(pod)
	for _, c := range containers(&pod.Spec) {
		if digest := parseReference(c.Image).digest; digest != "" {
			resolved[c.Name] = digest
		}
	}
	return resolved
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

// containers lists all that has an image. An image volume stands as a container of its name.
func containers(spec *corev1.PodSpec) []corev1.Container {
	all := slices.Concat(spec.InitContainers, spec.Containers)
	for _, volume := range spec.Volumes {
		if volume.Image != nil {
			all = append(all, corev1.Container{Name: volume.Name, Image: volume.Image.Reference})
		}
	}
	return all
}

// Mapping maps a version to its image, as a version-mapping ConfigMap does. Upgrades merge
// that ConfigMap, so old versions stay in it and several versions can share one image.
type Mapping map[string]string

// Operand returns the operand that publishes the wanted version once that version's image runs. It can
// publish no other version. Like any operand, it needs [Operand.Applied].
//
// If the mapping has no image for that version, Image is empty and every report has an error that
// names the key. That holds the version, and is Degraded if it lasts.
func (m Mapping) Operand(name, wanted string) Operand {
	operand := Operand{Name: name, Version: wanted, Image: strings.TrimSpace(m[wanted])}
	if operand.Image == "" {
		operand.mappingErr = fmt.Errorf("the version mapping has no image under the key %q", wanted)
	}
	return operand
}

// Resolve returns the version of a running image: wanted if that is its image, or else the only
// version that has it. Otherwise it returns an error; it never guesses.
//
// It says what runs now, which in an upgrade is the old version.
//
// The same digest is the same image, also behind a mirror or spelt name:tag@digest.
func (m Mapping) Resolve(image, wanted string) (string, error) {
	if sameImage(image, m[wanted]) {
		return wanted, nil
	}
	var candidates []string
	for version, mapped := range m {
		if sameImage(image, mapped) {
			candidates = append(candidates, version)
		}
	}
	slices.Sort(candidates)
	switch len(candidates) {
	case 0:
		return "", fmt.Errorf("no version in the mapping has the image %q (wanted version %q)", image, wanted)
	case 1:
		return candidates[0], nil
	}
	return "", fmt.Errorf("the image %q is not that of version %q, and could be any of %q", image, wanted, candidates)
}
