package main

import (
	"cmp"
	"errors"
	"strings"
	"time"

	samplesv1 "github.com/openshift/api/samples/v1"

	"github.com/steadystate/steadystate/examples/internal/input"
)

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
