package main

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/yaml"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/imageimport/samples"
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
		return e.forPeople(opts), nil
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
	tags := make([]tagJSON, len(e.tags))
	for i, t := range e.tags {
		tags[i] = tagJSON{t.Namespace, t.Stream, t.Name, t.State, t.Usable, t.Reason, t.Message}
	}
	return cli.JSON(tags)
}

// fewTags is how many tags are listed without --tags.
const fewTags = 20

func (e *explanation) forPeople(opts options) []byte {
	var page cli.Page
	page.Table("", [][]string{cli.OperatorHeader(), cli.OperatorRow(&e.operator, opts.now)})

	page.Heading("Conditions:")
	for _, typ := range []configv1.ClusterStatusConditionType{
		configv1.OperatorAvailable, configv1.OperatorProgressing, configv1.OperatorDegraded, configv1.OperatorUpgradeable,
	} {
		c, _ := conditions.Find(e.operator.Status.Conditions, typ)
		page.Item(fmt.Sprintf("%s=%s (%s): %s", c.Type, c.Status, c.Reason, c.Message))
	}

	title, tags, more := "Tags:", e.tags, 0
	if !opts.tags {
		title = "Tags that need attention:"
		tags = slices.DeleteFunc(slices.Clone(tags), func(t imageimport.Tag) bool {
			return t.State != imageimport.Pending && t.State != imageimport.Failed && t.Cause == ""
		})
		slices.SortStableFunc(tags, func(a, b imageimport.Tag) int { return cmp.Compare(a.State, b.State) }) // Failed first
		more, tags = max(len(tags)-fewTags, 0), tags[:min(len(tags), fewTags)]
	}
	if len(tags) > 0 {
		page.Heading(title)
		page.Table("  ", tagRows(tags))
	}
	if more > 0 {
		page.Item(fmt.Sprintf("and %d more; see them with --tags", more))
	}

	page.Heading("Next:")
	for _, step := range e.nextSteps() {
		page.Item(step)
	}
	return page.Bytes()
}

func tagRows(tags []imageimport.Tag) [][]string {
	rows := [][]string{{"TAG", "STATE", "USABLE", "DETAIL"}}
	for _, t := range tags {
		detail := t.Message
		if t.AliasOf != "" {
			detail = "alias of " + t.AliasOf
		}
		rows = append(rows, []string{t.String(), string(t.State), strconv.FormatBool(t.Usable), detail})
	}
	return rows
}

func (e *explanation) nextSteps() []string {
	var steps []string
	byCause := map[imageimport.Cause][]string{}
	var failed []string
	for _, t := range e.tags {
		if t.State == imageimport.Failed && t.AliasOf == "" {
			byCause[t.Cause] = append(byCause[t.Cause], t.String())
			failed = append(failed, t.Stream)
		}
	}
	for cause, names := range byCause {
		steps = append(steps, text.List(names, 3)+": "+cause.Remedy()+".")
	}
	if slices.Sort(steps); len(failed) > 0 {
		steps = append(steps, "Then retry with oc import-image, or go on without the stream, as with --skip "+failed[0]+".")
	}

	switch e.action {
	case samples.Write:
		steps = append(steps, "The samples operator should write the samples.")
	case samples.Remove:
		steps = append(steps, "The samples operator should remove the samples.")
	case samples.None:
	}
	steps = append(steps, e.otherFindings()...)
	if next := e.result.Next; !next.IsZero() {
		steps = append(steps, "If nothing else changes, a delay runs out at "+next.Format(time.RFC3339)+".")
	}
	if len(steps) == 0 {
		return []string{"Nothing to do."}
	}
	return steps
}

// otherFindings lists the faults that are not about a tag, since a delay may keep them out of the conditions.
func (e *explanation) otherFindings() []string {
	isTag := map[string]bool{}
	for _, t := range e.tags {
		isTag[t.String()] = true
	}
	var steps []string
	for _, report := range e.reports {
		if report.Err != nil {
			steps = append(steps, "Look at "+report.Source+": "+report.Err.Error())
		}
		for _, f := range report.Findings {
			if !isTag[f.Subject] && (f.Effect == conditions.Degraded || f.Effect == conditions.Unavailable) {
				steps = append(steps, "Look at "+cmp.Or(f.Subject, report.Source)+": "+f.Message)
			}
		}
	}
	return steps[:min(len(steps), fewTags)]
}
