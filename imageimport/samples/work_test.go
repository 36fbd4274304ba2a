package samples_test

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	imagev1 "github.com/openshift/api/image/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
	templatev1 "github.com/openshift/api/template/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/steadystate/steadystate/imageimport/samples"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

// listed writes the work's action and samples, with a minus before one that is not managed.
func listed(work samples.Work) string {
	words := []string{string(work.Action)}
	for _, sample := range slices.Concat(work.Streams, work.Templates) {
		words = append(words, map[bool]string{false: "-"}[sample.Managed]+sample.Name)
	}
	return strings.Join(words, " ")
}

func TestAWriteListsOnlyWhatNeedsIt(t *testing.T) {
	const everything = "Write jenkins-agent-nodejs nodejs pipeline rails"
	tests := []struct {
		name   string
		change func(o *operator)
		want   string
		holds  bool
	}{
		{"skipping a stream", func(o *operator) { o.edit().SkippedImagestreams = []string{"nodejs"} }, "Write -nodejs", true},
		{"skipping a template", func(o *operator) { o.edit().SkippedTemplates = []string{"rails"} }, "Write -rails", true},
		{"skipping a template that is not read", func(o *operator) { o.in.Templates, o.edit().SkippedTemplates = nil, []string{"rails"} }, "Write -rails", true},
		{"skipping one that does not exist", func(o *operator) {
			o.in.Templates.Items, o.edit().SkippedTemplates = o.in.Templates.Items[:1], []string{"rails"}
		}, "Write", true},
		{"no longer skipping one", func(o *operator) {
			o.edit().SkippedTemplates = []string{"pipeline", "rails"}
			o.work()
			o.restartAs("1")
			o.edit().SkippedTemplates = []string{"pipeline"}
		}, "Write rails", true},
		{"a deleted stream", func(o *operator) { o.in.Streams = o.in.Streams[:1] }, "Write nodejs", true},
		{"a deleted template", func(o *operator) { o.in.Templates.Items = o.in.Templates.Items[1:] }, "Write pipeline", true},
		{"a replaced template", func(o *operator) { o.in.Templates.Items[1].Annotations = nil }, "Write rails", true},
		{"a mislabelled template", func(o *operator) { o.in.Templates.Items[1].Labels[samplesv1.SamplesManagedLabel] = "false" }, "Write rails", false},
		{"edited samples", func(o *operator) {
			o.in.Edited = samples.Inventory{Streams: []string{"nodejs"}, Templates: []string{"rails", "foreign"}}
		}, "Write nodejs rails", false},
		{"an edited sample that is skipped", func(o *operator) {
			o.edit().SkippedTemplates = []string{"rails"}
			o.work()
			o.in.Edited.Templates, o.in.Templates.Items[1].Annotations = []string{"rails"}, nil
		}, "", false},
		{"a deleted stream that is skipped with its namespace", func(o *operator) { o.in.Streams, o.in.Imports.Skip = o.in.Streams[:1], []string{"openshift/nodejs"} }, "", false},
		{"a deleted stream that the operator itself skips", func(o *operator) { o.in.Streams, o.in.Imports.Skip = o.in.Streams[:1], []string{"nodejs"} }, "", false},
		{"a field that no sample depends on, across a restart", func(o *operator) {
			o.edit().SkippedHelmCharts = []samplesv1.HelmChartName{"redhat-dotnet-imagestreams"}
			o.look()
			o.restartAs("1")
		}, "Write", true},
		{"a restart while an import is pending", func(o *operator) {
			o.in.Streams[0].Status.Tags = nil
			o.look()
			o.restartAs("1")
		}, "", true},
		{"the rest of an upgrade", func(o *operator) {
			o.restartAs("2")
			o.in.Streams[0].Annotations[samplesv1.SamplesVersionAnnotation] = "2"
			o.in.Templates.Items[0].Annotations[samplesv1.SamplesVersionAnnotation] = "2"
		}, "Write nodejs rails", true},
		{"an upgrade, with templates that are not read", func(o *operator) {
			o.in.Templates = nil
			o.restartAs("2")
		}, everything, true},
		{"a rollback in the middle of that", func(o *operator) {
			o.in.Templates = nil
			o.restartAs("2")
			o.look()
			o.restartAs("1")
		}, "Write pipeline rails", true},
		{"another registry", func(o *operator) { o.edit().SamplesRegistry = "mirror.example.com" }, everything, true},
		{"a return from Unmanaged", func(o *operator) {
			o.edit().ManagementState = operatorv1.Unmanaged
			o.work()
			o.edit().ManagementState = operatorv1.Managed
		}, everything, true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			o := newOperator(t)
			o.in.Inventory.Templates, o.in.Templates = []string{"pipeline", "rails"}, &templatev1.TemplateList{}
			o.work()
			tt.change(o)
			o.look()
			assert.Equal(t, tt.want, listed(o.result.Work))
			assert.Equal(t, tt.holds, o.result.Report.HoldsVersion())
			o.work()
		})
	}
}

// cluster holds the samples by name. Streams begin with "s", and the rest are templates.
type cluster map[string]metav1.ObjectMeta

const contentKey = "content" // stands for what Evaluate cannot see

func (c cluster) show(in *samples.Input) {
	in.Streams, in.Templates = nil, &templatev1.TemplateList{}
	for _, name := range slices.Sorted(maps.Keys(c)) {
		if strings.HasPrefix(name, "s") {
			in.Streams = append(in.Streams, imagev1.ImageStream{ObjectMeta: c[name]})
		} else {
			in.Templates.Items = append(in.Templates.Items, templatev1.Template{ObjectMeta: c[name]})
		}
	}
}

// reconcile does at most limit samples of the work, and fails it if there are more.
func (c cluster) reconcile(in *samples.Input, limit int) samples.Result {
	c.show(in)
	result := samples.Evaluate(*in, fx.FailedAt)
	in.Config.Status = result.Status
	for i, sample := range slices.Concat(result.Work.Streams, result.Work.Templates) {
		object := c[sample.Name]
		switch {
		case i == limit:
			in.WorkErr = errors.New("the server is away")
			return result
		case result.Work.Action == samples.Remove:
			delete(c, sample.Name)
			continue
		case sample.Managed:
			object.Name = sample.Name
			object.Annotations = map[string]string{samplesv1.SamplesVersionAnnotation: in.Release, contentKey: result.Work.Spec.SamplesRegistry}
		}
		object.Labels = map[string]string{samplesv1.SamplesManagedLabel: strconv.FormatBool(sample.Managed)}
		c[sample.Name] = object
	}
	if result.Work.Action != samples.None {
		in.Done, in.WorkErr = result.Work, nil
	}
	return result
}

// Writing only some samples is safe if no mix of edits, restarts and half-done work leaves one wrong.
func TestPartialWritesAlwaysCatchUp(t *testing.T) {
	streams, templates := []string{"s1", "s2"}, []string{"t1", "t2"}
	names := slices.Concat(streams, templates)
	rapid.Check(t, func(t *rapid.T) {
		c, in := cluster{}, samples.Input{Config: &samplesv1.Config{}, Release: "1", Inventory: samples.Inventory{Streams: streams, Templates: templates}}
		spec := &in.Config.Spec
		edit := func(change func(t *rapid.T)) func(*rapid.T) {
			return func(t *rapid.T) { in.Config.Generation++; change(t) }
		}
		some := func(t *rapid.T, from []string) []string {
			return rapid.SliceOfN(rapid.SampledFrom(from), 0, 2).Draw(t, "names")
		}
		t.Repeat(map[string]func(*rapid.T){
			"reconcile":      func(*rapid.T) { c.reconcile(&in, len(names)) },
			"reconcile some": func(t *rapid.T) { c.reconcile(&in, rapid.IntRange(0, 3).Draw(t, "limit")) },
			"restart": func(t *rapid.T) {
				in.Release, in.Done, in.WorkErr = rapid.SampledFrom([]string{"1", "2"}).Draw(t, "release"), samples.Work{}, nil
			},
			"delete": func(t *rapid.T) { delete(c, rapid.SampledFrom(names).Draw(t, "name")) },
			"skip": edit(func(t *rapid.T) {
				spec.SkippedImagestreams, spec.SkippedTemplates = some(t, streams), some(t, templates)
			}),
			"registry": edit(func(t *rapid.T) { spec.SamplesRegistry = rapid.SampledFrom([]string{"", "mirror"}).Draw(t, "registry") }),
			"state": edit(func(t *rapid.T) {
				spec.ManagementState = rapid.SampledFrom([]operatorv1.ManagementState{operatorv1.Managed, operatorv1.Unmanaged, operatorv1.Removed}).Draw(t, "state")
			}),
		})

		in.Config.Generation++
		spec.ManagementState = operatorv1.Managed
		c.reconcile(&in, len(names))
		result := c.reconcile(&in, len(names))
		require.Equal(t, samples.None, result.Work.Action)
		require.Empty(t, result.Report.Findings)
		for _, name := range names {
			label := c[name].Labels[samplesv1.SamplesManagedLabel]
			if slices.Contains(slices.Concat(spec.SkippedImagestreams, spec.SkippedTemplates), name) {
				require.NotEqual(t, "true", label, name)
				continue
			}
			require.Equal(t, "true", label, name)
			require.Equal(t, map[string]string{samplesv1.SamplesVersionAnnotation: in.Release, contentKey: spec.SamplesRegistry}, c[name].Annotations, name)
		}
	})
}
