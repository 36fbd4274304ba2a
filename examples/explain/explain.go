package main

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/examples/internal/input"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/imageimport/samples"
)

// explanation is what the library makes of the input.
type explanation struct {
	operator configv1.ClusterOperator
	result   conditions.Result
	reports  []conditions.Report
	tags     []imageimport.Tag
	action   samples.Action
	warnings []string
}

func explain(opts options, set *input.Set) (*explanation, error) {
	e := &explanation{operator: configv1.ClusterOperator{
		TypeMeta:   metav1.TypeMeta{APIVersion: configv1.GroupVersion.String(), Kind: "ClusterOperator"},
		ObjectMeta: metav1.ObjectMeta{Name: opts.name},
	}}
	for _, co := range input.All[configv1.ClusterOperator](set) {
		if co.Name == opts.name {
			e.operator, e.operator.ManagedFields = co, nil
		}
	}

	e.reportImports(opts, set)
	if err := e.reportOperands(opts, set); err != nil {
		return nil, err
	}
	if len(e.reports) == 0 {
		what := "ImageStream"
		if opts.namespace != "" {
			what += " in the namespace " + opts.namespace
		}
		return nil, fmt.Errorf("%w; for a workload, use --operand", cli.NothingIn(opts.paths, what+" or samples Config"))
	}

	var err error
	e.result, err = conditions.Policy{Release: opts.release}.Evaluate(e.operator.Status, opts.now, e.reports...)
	e.operator.Status = e.result.Status
	return e, err
}

func (e *explanation) reportImports(opts options, set *input.Set) {
	streams := slices.DeleteFunc(input.All[imagev1.ImageStream](set), func(s imagev1.ImageStream) bool {
		return opts.namespace != "" && s.Namespace != opts.namespace
	})
	var unused []string
	switch configs := input.All[samplesv1.Config](set); {
	case len(configs) > 0:
		in := samples.Observe(&configs[0], streams, opts.release)
		in.Imports = opts.imports
		result := samples.Evaluate(in, opts.now)
		e.reports, e.tags, e.action = append(e.reports, result.Report), result.Imports.Tags(result.Streams), result.Work.Action
		unused = result.UnusedSkips
		if len(configs[0].Status.Conditions) == 0 {
			e.warnings = append(e.warnings, "the samples Config has no status, so its samples count as not written yet")
		}
	case len(streams) > 0 || len(opts.imports.Expect) > 0:
		e.reports, e.tags = append(e.reports, opts.imports.Report(streams)), opts.imports.Tags(streams)
		fallthrough
	default:
		unused = opts.imports.UnusedSkips(streams)
	}
	for _, entry := range unused {
		e.warnings = append(e.warnings, fmt.Sprintf("the skip entry %q matches nothing", entry))
	}
}
