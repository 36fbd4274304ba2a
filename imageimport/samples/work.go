package samples

import (
	"slices"
	"strconv"

	samplesv1 "github.com/openshift/api/samples/v1"
)

// Action is a kind of [Work].
type Action string

const (
	// None means that there is nothing to do but store the statuses.
	None Action = ""
	// Write means: create or update each managed sample, with the label
	// samplesv1.SamplesManagedLabel "true" and the release in samplesv1.SamplesVersionAnnotation.
	// Of an unmanaged one, if it exists, only set that label to "false".
	Write Action = "Write"
	// Remove means: delete each listed sample. Only those labelled as managed are listed.
	Remove Action = "Remove"
)

// Work is what the operator should do. Doing it twice must do no harm.
type Work struct {
	Action Action
	// Generation and Spec are those of the Config that the work is for.
	Generation int64
	Spec       samplesv1.ConfigSpec
	// Streams and Templates are sorted by name.
	Streams, Templates []Sample
}

// Sample is an image stream or a template.
type Sample struct {
	Name string
	// Managed is the value that its managed label should have. It is false for a skipped sample.
	Managed bool
}

func (m *machine) work(action Action) Work {
	spec := m.in.Config.Spec.DeepCopy()
	work := Work{Action: action, Generation: m.in.Config.Generation, Spec: *spec}
	if action == Write {
		work.Streams = listSamples(m.in.Inventory.Streams, spec.SkippedImagestreams)
		work.Templates = listSamples(m.in.Inventory.Templates, spec.SkippedTemplates)
		return work
	}
	var streams, templates []string
	for _, stream := range m.in.Streams {
		if label, _ := lookUp(stream.Labels, "managed"); label == "true" && !slices.Contains(spec.SkippedImagestreams, stream.Name) {
			streams = append(streams, stream.Name)
		}
	}
	if m.in.Templates != nil {
		for _, template := range m.in.Templates.Items {
			if label, _ := lookUp(template.Labels, "managed"); label == "true" && !slices.Contains(spec.SkippedTemplates, template.Name) {
				templates = append(templates, template.Name)
			}
		}
	}
	work.Streams, work.Templates = listSamples(streams, nil), listSamples(templates, nil)
	return work
}

func listSamples(names, skipped []string) []Sample {
	skipped = sortedSet(skipped)
	var samples []Sample
	for _, name := range sortedSet(names) {
		samples = append(samples, Sample{Name: name, Managed: !contains(skipped, name)})
	}
	return samples
}

// mislabelled reports whether a stream of the inventory has a managed label that contradicts the skip list.
func (m *machine) mislabelled() bool {
	inventory, skipped := m.in.Inventory.Streams, sortedSet(m.in.Config.Spec.SkippedImagestreams)
	for i := range m.in.Streams {
		stream := &m.in.Streams[i]
		label, labelled := lookUp(stream.Labels, "managed")
		if labelled && contains(inventory, stream.Name) && label != strconv.FormatBool(!contains(skipped, stream.Name)) {
			return true
		}
	}
	return false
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

func (m *machine) unusedSkips() []string {
	unknown := func(entries, inventory []string) []string {
		return slices.DeleteFunc(slices.Clone(entries), func(name string) bool { return contains(inventory, name) })
	}
	further := m.in.Imports
	further.Expect = slices.Concat(further.Expect, m.in.Inventory.Streams)
	return sortedSet(slices.Concat(
		further.UnusedSkips(m.in.Streams),
		unknown(m.in.Config.Spec.SkippedImagestreams, m.in.Inventory.Streams),
		unknown(m.in.Config.Spec.SkippedTemplates, m.in.Inventory.Templates)))
}
