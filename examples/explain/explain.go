package main

import (
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/examples/internal/input"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/imageimport/samples"
	"github.com/steadystate/steadystate/internal/status"
)

// explanation is what the library makes of the input.
type explanation struct {
	operator configv1.ClusterOperator
	// stored means that the input has too little to compute a status, so operator is the cluster's own.
	stored  bool
	imports imports
	reports []conditions.Report
	sources []conditions.Explanation

	release string
	now     time.Time
	// fromDump is whether now is the time at which a must-gather or an Insights archive was taken.
	fromDump bool
	warnings []string
	// unread names the files whose objects are missing from it.
	unread []string
}

// imports is the verdict on the image streams.
type imports struct {
	reports  []conditions.Report // at most one
	streams  []imagev1.ImageStream
	tags     []imageimport.Tag
	action   samples.Action
	warnings []string
}

func explain(opts options, set *input.Set) (*explanation, error) {
	opts, err := withDefaults(opts, set)
	if err != nil {
		return nil, err
	}
	previous, found := findOperator(set, opts.name)
	imports := judgeImports(opts, set)
	if len(imports.reports) == 0 && len(opts.operands) > 0 && len(previous.Status.Conditions) == 0 && len(workloads(set)) == 0 {
		return nil, cli.NothingIn(opts.paths, "Deployment, DaemonSet or StatefulSet")
	}
	operands, warnings, err := reportOperands(opts, set)
	if err != nil {
		return nil, err
	}
	e := &explanation{
		operator: previous, imports: imports, reports: slices.Concat(imports.reports, operands),
		release: opts.release, now: opts.now, fromDump: opts.now.Equal(set.Gathered), warnings: slices.Concat(imports.warnings, warnings),
		unread: set.Unread,
	}

	switch {
	case len(e.reports) > 0:
	case set.Dump && found && opts.namespace == "":
		e.stored = true
		return e, nil
	case lacksSamplesStatus(set):
		return nil, fmt.Errorf("the dump has no samples status and no streams to compute one from; to see what the cluster stored, use --name %s without --namespace", samplesOperator)
	default:
		what := "ImageStream"
		if opts.streamNamespace != "" {
			what += " in the namespace " + opts.streamNamespace
		}
		return nil, fmt.Errorf("%w; for a workload, use --operand", cli.NothingIn(opts.paths, what+" or samples Config"))
	}

	policy := conditions.Policy{Release: opts.release}
	result, err := policy.Evaluate(previous.Status, opts.now, e.reports...)
	if err != nil {
		return nil, err
	}
	e.operator.Status = result.Status
	e.sources, err = policy.Explain(previous.Status, opts.now, e.reports...)
	return e, err
}

// findOperator returns the ClusterOperator of that name, or else a new one.
func findOperator(set *input.Set, name string) (co configv1.ClusterOperator, found bool) {
	for _, co := range input.All[configv1.ClusterOperator](set) {
		if co.Name == name {
			return co, true
		}
	}
	return configv1.ClusterOperator{
		TypeMeta:   metav1.TypeMeta{APIVersion: configv1.GroupVersion.String(), Kind: "ClusterOperator"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
	}, false
}

func judgeImports(opts options, set *input.Set) imports {
	streams := streamsIn(set, opts.streamNamespace)
	source := opts.imports
	source.Wanted = asTheyAre(streams, opts.expect)
	judged := imports{streams: streams}

	var unused []string
	switch config := samplesConfig(set); {
	case config != nil && !lacksSamplesStatus(set):
		in := samples.Observe(config, streams, opts.release)
		in.Imports = source
		result := samples.Evaluate(in, opts.now)
		judged.reports, judged.tags, judged.action = []conditions.Report{result.Report}, result.Imports.Tags(result.Streams), result.Work.Action
		unused = result.UnusedSkips
		if len(config.Status.Conditions) == 0 {
			judged.warnings = append(judged.warnings, "the samples Config has no status, so its samples count as not written yet")
		}
	case len(streams) > 0 || len(opts.expect) > 0:
		unused = source.UnusedSkips(streams)
		if config != nil {
			source.Skip = slices.Concat(source.Skip, config.Spec.SkippedImagestreams)
		}
		judged.reports, judged.tags = []conditions.Report{source.Report(streams)}, source.Tags(streams)
	default:
		unused = source.UnusedSkips(streams)
	}
	if len(judged.reports) > 0 && judged.action != samples.Write { // a write may yet repair the tag
		judged.reports[0] = datedByErrors(judged.reports[0], judged.tags)
	}
	for _, entry := range unused {
		judged.warnings = append(judged.warnings, fmt.Sprintf("the skip entry %q matches nothing, so it has no effect; check its spelling", entry))
	}
	return judged
}

// asTheyAre wants each stream as it is, and the expected ones to exist.
func asTheyAre(streams []imagev1.ImageStream, expected []string) []imagev1.ImageStream {
	wanted := append([]imagev1.ImageStream{}, streams...)
	for _, name := range expected {
		if !slices.ContainsFunc(wanted, func(s imagev1.ImageStream) bool { return s.Name == name }) {
			wanted = append(wanted, imagev1.ImageStream{ObjectMeta: metav1.ObjectMeta{Name: name}})
		}
	}
	return wanted
}

// datedByErrors lets the delay of failed imports count from the oldest error. An operator counts from when it
// first sees one, but a look at saved objects has no such memory.
func datedByErrors(report conditions.Report, tags []imageimport.Tag) conditions.Report {
	var oldest time.Time
	for _, t := range tags {
		if t.State == imageimport.Failed {
			oldest = status.Earliest(oldest, t.Since)
		}
	}
	for i, f := range report.Findings {
		if f.Reason == imageimport.ReasonFailedImageImports {
			report.Findings[i].Since = oldest
		}
	}
	return report
}

// streamsIn returns the streams of a namespace, or all if it is empty.
func streamsIn(set *input.Set, namespace string) []imagev1.ImageStream {
	return slices.DeleteFunc(input.All[imagev1.ImageStream](set), func(s imagev1.ImageStream) bool {
		return namespace != "" && s.Namespace != namespace
	})
}
