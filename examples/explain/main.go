// Explain computes a ClusterOperator from image streams and workloads, as oc get prints them. Run it with --help for its flags.
//
// It reads the same forms of input as audit, whose package comment lists them and their limits.
//
// # What it uses
//
//   - ImageStreams have their imports judged. A skip entry without a namespace applies to every stream of that name.
//   - The samples Config gives the skip list and the management state, and its status stands in for what only the
//     operator knows. The streams given then count as the samples: those in the namespace openshift, if there are any.
//   - A Deployment, DaemonSet or StatefulSet named by --operand has its rollout judged, with its pods.
//     --namespace settles an ambiguous name, and a workload that is not found counts as absent.
//   - The ClusterOperator named by --name gives the previous status.
//
// A dump is a must-gather or an Insights archive. On one, without --release, --name and --operand,
// explain computes openshift-samples. An Insights archive lacks the samples' status and usually their
// streams. Explain then computes nothing: it shows the stored status, and says so.
//
// # Output
//
// Without --tags it lists at most 20 tags, and 20 retry commands for each cause. With -o it prints only
// the new ClusterOperator. With --tags too, it prints instead a list of objects with the fields
// namespace, stream, tag, state, usable, reason and message. An empty tag stands for the whole stream.
//
// A retry command is quoted for a POSIX shell. It repeats the tag's policies, since OpenShift stores those of a request
// in the tag. If the stream has changed since the input was saved, run explain again. No command is printed in two cases:
//
//   - A whole repository failed, and the stream has tags in its spec. --all would overwrite those, so
//     import the tags that you need one by one.
//   - oc cannot take the name. It reads stream:tag as an image's name, which rules out a stream eap7.4 and a tag 1.0+build.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	samplesv1 "github.com/openshift/api/samples/v1"

	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/examples/internal/input"
	"github.com/steadystate/steadystate/imageimport"
)

const usage = `Usage: explain [--release V] [flags] PATH...

Computes a ClusterOperator from the ImageStreams, the samples Config and the workloads in the input,
and says what needs attention. A ClusterOperator of the same name in the input is the previous status.
PATH is a YAML or JSON file, a folder or an archive such as a must-gather, or - for standard input.
The exit status is 2 for bad input, and 0 whatever the status is.
`

func main() {
	os.Exit(run(cli.Command{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, os.Args[1:]))
}

type options struct {
	release, name, namespace string
	// streamNamespace is namespace, or what the input suggests for streams.
	streamNamespace string
	now             time.Time
	imports         imageimport.Source
	expect          []string
	operands        []operandFlag
	tags            bool
	format          string
	paths           []string
	// wrap is for a terminal. In a pipe, each message stays on one line for grep.
	wrap bool
}

func run(cmd cli.Command, args []string) int {
	cmd.Name, cmd.Usage = "explain", usage
	opts, err := parseOptions(cmd, args)
	if err != nil {
		return cmd.Fail(err)
	}
	kinds := []input.Kind{input.ImageStream, input.SamplesConfig, input.ClusterOperator, input.ClusterVersion}
	if len(opts.operands) > 0 {
		kinds = append(kinds, input.Deployment, input.DaemonSet, input.StatefulSet, input.Pod)
	}
	for _, operand := range opts.operands {
		cmd.Workloads = append(cmd.Workloads, operand.name)
	}
	set, err := cmd.Read(opts.paths, kinds...)
	if err != nil {
		return cmd.Fail(err)
	}
	e, err := explain(opts, set)
	if err != nil {
		return cmd.Fail(err)
	}
	for _, warning := range e.warnings {
		cmd.Warn(warning)
	}
	output, err := e.render(opts)
	if err == nil {
		_, err = cmd.Stdout.Write(output)
	}
	if err != nil {
		return cmd.Fail(err)
	}
	return cli.OK
}

func parseOptions(cmd cli.Command, args []string) (options, error) {
	opts := options{wrap: cmd.OnTerminal()}
	flags := flag.NewFlagSet(cmd.Name, flag.ContinueOnError)
	nameFlag(flags, &opts.release, "release", "the operator's `version` (default: the ClusterVersion's)")
	nameFlag(flags, &opts.name, "name", "the ClusterOperator's `name` (default: example, or a dump's openshift-samples)")
	flags.StringVar(&opts.namespace, "namespace", "", "use only the ImageStreams in this `namespace` (default: all, or a dump's openshift)")
	cli.TimeFlag(flags, &opts.now, "evaluate at this RFC 3339 `time` (default: the dump's, or the present)")
	cli.ListFlag(flags, &opts.imports.Skip, "skip", "leave out these streams and tags: `[namespace/]stream[:tag],...`")
	cli.ListFlag(flags, &opts.expect, "expect", "streams that must exist: `a,b`")
	mode := flags.String("on-import-failure", string(imageimport.Block), "what a failed import does: `block|degrade|report`")
	flags.Func("operand", "a workload and the image it should run: `[namespace/][kind/]name=IMAGE`; may be repeated", func(value string) error {
		operand, err := parseOperand(value)
		opts.operands = append(opts.operands, operand)
		return err
	})
	flags.BoolVar(&opts.tags, "tags", false, "list every tag and every retry command")
	flags.StringVar(&opts.format, "o", "", "print `json|yaml` for programs")

	var err error
	opts.paths, err = cmd.Parse(flags, args)
	opts.imports.OnFailure = imageimport.FailureMode(*mode)
	switch {
	case err != nil:
	case !slices.Contains([]imageimport.FailureMode{imageimport.Block, imageimport.Degrade, imageimport.ReportOnly}, opts.imports.OnFailure):
		err = fmt.Errorf("--on-import-failure is %q; use block, degrade or report", *mode)
	case !slices.Contains([]string{"", "json", "yaml"}, opts.format):
		err = fmt.Errorf("-o is %q; use json or yaml", opts.format)
	case slices.ContainsFunc(opts.expect, func(name string) bool { return strings.ContainsAny(name, ":/") }):
		err = errors.New("--expect takes the names of streams, without a namespace or a tag")
	}
	return opts, err
}

// nameFlag refuses an empty value, so that an unset variable in a script does not select the default.
func nameFlag(flags *flag.FlagSet, target *string, name, usage string) {
	flags.Func(name, usage, func(value string) error {
		if strings.TrimSpace(value) == "" {
			return errors.New("it is empty")
		}
		*target = value
		return nil
	})
}

const (
	defaultName      = "example"
	samplesOperator  = "openshift-samples"
	samplesNamespace = "openshift"
)

// withDefaults takes from the input what the flags leave open.
func withDefaults(opts options, set *input.Set) (options, error) {
	opts.now = cmp.Or(opts.now, set.Gathered, time.Now())

	// A whole cluster has streams of many owners, and the samples operator answers only for its own namespace.
	cv, hasConfig := set.ClusterVersion(), samplesConfig(set) != nil
	opts.streamNamespace = opts.namespace
	if opts.namespace == "" && (set.Dump && (cv != nil || hasConfig) || hasConfig && len(streamsIn(set, samplesNamespace)) > 0) {
		opts.streamNamespace = samplesNamespace
	}

	// Without --release the question is how the cluster is, so the answer starts from its own operator.
	asItIs := opts.release == "" && (hasConfig || set.Dump) || lacksSamplesStatus(set)
	_, hasSamples := findOperator(set, samplesOperator)
	_, hasDefault := findOperator(set, defaultName)
	if opts.name == "" && asItIs && hasSamples && !hasDefault && len(opts.operands) == 0 {
		opts.name = samplesOperator
	}
	opts.name = cmp.Or(opts.name, defaultName)

	if opts.release == "" && cv != nil {
		opts.release = cv.Status.Desired.Version
	}
	if strings.TrimSpace(opts.release) == "" {
		return opts, errors.New("--release is required, unless the input has the output of oc get clusterversion -o yaml")
	}
	return opts, nil
}

func samplesConfig(set *input.Set) *samplesv1.Config {
	if configs := input.All[samplesv1.Config](set); len(configs) > 0 {
		return &configs[0]
	}
	return nil
}

// lacksSamplesStatus is true of an Insights archive, which keeps only the Config's spec. That
// does not mean that the samples are yet to be written.
func lacksSamplesStatus(set *input.Set) bool {
	config := samplesConfig(set)
	return set.Dump && config != nil && config.UID == "" && len(config.Status.Conditions) == 0
}
