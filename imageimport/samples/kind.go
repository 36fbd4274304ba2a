package samples

import (
	"maps"
	"slices"
	"strconv"

	samplesv1 "github.com/openshift/api/samples/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// kind is what is known of one kind of sample: the streams or the templates. Its lists are sorted.
type kind struct {
	shipped, edited []string
	// skipped is the Config's skip list, and wasSkipped that of the last write.
	skipped, wasSkipped []string
	// live holds the objects in the cluster by name. It is nil if the operator does not read them.
	live map[string]*metav1.ObjectMeta

	release  string
	observed bool
}

func streamKind(in Input, written samplesv1.ConfigStatus) kind {
	k := kind{
		shipped: sortedSet(in.Inventory.Streams), edited: sortedSet(in.Edited.Streams),
		skipped: sortedSet(in.Config.Spec.SkippedImagestreams), wasSkipped: sortedSet(written.SkippedImagestreams),
		live: map[string]*metav1.ObjectMeta{}, release: in.Release, observed: in.observed,
	}
	for i := range in.Streams {
		k.live[in.Streams[i].Name] = &in.Streams[i].ObjectMeta
	}
	return k
}

func templateKind(in Input, written samplesv1.ConfigStatus) kind {
	k := kind{
		shipped: sortedSet(in.Inventory.Templates), edited: sortedSet(in.Edited.Templates),
		skipped: sortedSet(in.Config.Spec.SkippedTemplates), wasSkipped: sortedSet(written.SkippedTemplates),
		release: in.Release, observed: in.observed,
	}
	if in.Templates != nil {
		k.live = map[string]*metav1.ObjectMeta{}
		for i := range in.Templates.Items {
			k.live[in.Templates.Items[i].Name] = &in.Templates.Items[i].ObjectMeta
		}
	}
	return k
}

func (k kind) managed(name string) bool { return !contains(k.skipped, name) }

// absent reports whether the sample is known not to exist.
func (k kind) absent(name string) bool { return k.live != nil && k.live[name] == nil }

// outdated reports whether the sample exists and was not written by this release.
func (k kind) outdated(name string) bool {
	object := k.live[name]
	if object == nil {
		return false
	}
	version, annotated := lookUp(object.Annotations, "version")
	return version != k.release && (annotated || !k.observed)
}

// mislabelled reports whether the sample has a managed label that contradicts the skip list.
func (k kind) mislabelled(name string) bool {
	object := k.live[name]
	if object == nil {
		return false
	}
	label, labelled := lookUp(object.Labels, "managed")
	return labelled && label != strconv.FormatBool(k.managed(name))
}

// differs reports whether the sample is known not to be as it should.
func (k kind) differs(name string) bool {
	skipChanged := contains(k.skipped, name) != contains(k.wasSkipped, name)
	if skipChanged || k.mislabelled(name) {
		return true
	}
	return k.managed(name) && (k.absent(name) || k.outdated(name) || contains(k.edited, name))
}

// toWrite lists the shipped samples that differ, or all of them. A skipped sample that does not
// exist has no label to set, and is left out.
func (k kind) toWrite(all bool) []Sample {
	var samples []Sample
	for _, name := range k.shipped {
		if (all || k.differs(name)) && (k.managed(name) || !k.absent(name)) {
			samples = append(samples, Sample{Name: name, Managed: k.managed(name)})
		}
	}
	return samples
}

// toRemove goes by the label and never by the name: an admin's own object may have a sample's
// name, and a sample of an earlier release may no longer be shipped.
func (k kind) toRemove() []Sample {
	var samples []Sample
	for _, name := range slices.Sorted(maps.Keys(k.live)) {
		if label, _ := lookUp(k.live[name].Labels, "managed"); label == "true" && k.managed(name) {
			samples = append(samples, Sample{Name: name, Managed: true})
		}
	}
	return samples
}

func (k kind) unusedSkips() []string {
	return slices.DeleteFunc(slices.Clone(k.skipped), func(name string) bool { return contains(k.shipped, name) })
}

// lookUp reads one of the operator's labels or annotations, under today's prefix or an earlier one.
func lookUp(from map[string]string, name string) (string, bool) {
	for _, prefix := range [...]string{samplesv1.GroupName, "samplesresource.operator.openshift.io", "samplesoperator.config.openshift.io"} {
		if value, ok := from[prefix+"/"+name]; ok {
			return value, true
		}
	}
	return "", false
}

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func contains(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}
