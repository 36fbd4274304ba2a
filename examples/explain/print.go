package main

import (
	"bytes"

	"sigs.k8s.io/yaml"

	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/internal/text"
)

// tagJSON is an element of --tags -o json.
type tagJSON struct {
	Namespace string            `json:"namespace"`
	Stream    string            `json:"stream"`
	Tag       string            `json:"tag"`
	State     imageimport.State `json:"state"`
	Usable    bool              `json:"usable"`
	Reason    string            `json:"reason"`
	Message   string            `json:"message"`
}

func (e *explanation) render(opts options) ([]byte, error) {
	if opts.format == "" {
		return e.forPeople(opts.tags, opts.wrap), nil
	}
	output, err := e.forPrograms(opts)
	if err != nil || opts.format == "json" {
		return output, err
	}
	asYAML, err := yaml.JSONToYAML(output)
	if bytes.ContainsFunc(asYAML, text.Unsafe) {
		return output, nil // the YAML encoder lets direction overrides through, and JSON is YAML too
	}
	return asYAML, err
}

func (e *explanation) forPrograms(opts options) ([]byte, error) {
	if !opts.tags {
		return cli.JSON(e.operator)
	}
	tags := make([]tagJSON, len(e.imports.tags))
	for i, t := range e.imports.tags {
		tags[i] = tagJSON{t.Namespace, t.Stream, t.Name, t.State, t.Usable, t.Reason, t.Message}
	}
	return cli.JSON(tags)
}
