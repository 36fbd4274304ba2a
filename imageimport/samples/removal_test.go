package samples_test

import (
	"slices"
	"testing"

	imagev1 "github.com/openshift/api/image/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
	templatev1 "github.com/openshift/api/template/v1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/steadystate/steadystate/imageimport/samples"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

// anyObjects draws objects with any labels, and returns with them those that a removal may delete.
func anyObjects(t *rapid.T, names, skipped []string) (objects []metav1.ObjectMeta, ours []samples.Sample) {
	const today, early = samplesv1.SamplesManagedLabel, "samplesoperator.config.openshift.io/managed"
	type marking struct {
		labels map[string]string
		ours   bool
	}
	markings := rapid.SampledFrom([]marking{
		{nil, false},
		{map[string]string{today: "true"}, true},
		{map[string]string{early: "true"}, true},
		{map[string]string{today: "false"}, false},
		{map[string]string{today: "false", early: "true"}, false},
		{map[string]string{today: ""}, false},
		{map[string]string{today: "True"}, false},
		{map[string]string{"example.com/managed": "true"}, false},
	})
	for _, name := range names {
		if rapid.Bool().Draw(t, "absent") {
			continue
		}
		drawn := markings.Draw(t, name)
		objects = append(objects, metav1.ObjectMeta{Name: name, Labels: drawn.labels, Annotations: map[string]string{samplesv1.SamplesVersionAnnotation: "1"}})
		if drawn.ours && !slices.Contains(skipped, name) {
			ours = append(ours, samples.Sample{Name: name, Managed: true})
		}
	}
	return objects, ours
}

func TestRemovalListsOnlyWhatIsLabelledAsOurs(t *testing.T) {
	names := []string{"a", "b", "c", "d", "e"}
	some := rapid.SliceOfN(rapid.SampledFrom(names), 0, 4)
	rapid.Check(t, func(t *rapid.T) {
		config := &samplesv1.Config{Spec: samplesv1.ConfigSpec{SkippedImagestreams: some.Draw(t, "skipped streams"), SkippedTemplates: some.Draw(t, "skipped templates")}}
		in := samples.Input{Config: config, Release: "1", Inventory: samples.Inventory{Streams: some.Draw(t, "streams"), Templates: some.Draw(t, "templates")}}
		for range rapid.IntRange(0, 2).Draw(t, "reconciles before") {
			result := samples.Evaluate(in, fx.FailedAt)
			config.Status, in.Done = result.Status, result.Work
		}
		if rapid.Bool().Draw(t, "deleted") {
			config.DeletionTimestamp = &metav1.Time{Time: fx.FailedAt}
		} else {
			config.Spec.ManagementState = operatorv1.Removed
		}

		objects, ourStreams := anyObjects(t, names, config.Spec.SkippedImagestreams)
		for _, object := range objects {
			in.Streams = append(in.Streams, imagev1.ImageStream{ObjectMeta: object})
		}
		var ourTemplates []samples.Sample
		if rapid.Bool().Draw(t, "templates are read") {
			in.Templates = &templatev1.TemplateList{}
			objects, ourTemplates = anyObjects(t, names, config.Spec.SkippedTemplates)
			for _, object := range objects {
				in.Templates.Items = append(in.Templates.Items, templatev1.Template{ObjectMeta: object})
			}
		}

		work := samples.Evaluate(in, fx.FailedAt).Work
		require.Equal(t, samples.Remove, work.Action)
		require.Equal(t, ourStreams, work.Streams)
		require.Equal(t, ourTemplates, work.Templates)
	})
}
