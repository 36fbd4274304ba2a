package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/yaml"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/imageimport"
	"github.com/steadystate/steadystate/imageimport/samples"
	"github.com/steadystate/steadystate/internal/text"
)

// few is how many tags, commands or faults are listed without --tags.
const few = 20

// forPeople gives the answer, then what to do, then what time will do, then the evidence.
func (e *explanation) forPeople(allTags, wrap bool) []byte {
	var page cli.Page
	page.WriteString(cli.Incomplete(e.unread) + text.Line(e.headline()) + "\n")
	if e.fromDump {
		page.WriteString("Times count up to " + e.now.UTC().Format(time.RFC3339) + ", the latest time that the dump records.\n")
	}
	if e.stored {
		page.WriteString("This is the status that the cluster stored: the dump has too little to compute one.\n")
	}
	section := func(title string, items []string) {
		if len(items) > 0 {
			page.Heading(title)
		}
		for _, item := range items {
			if wrap {
				item = wrapProse(item)
			}
			page.Item(item)
		}
	}
	section("Needs attention:", slices.Concat(e.imports.advice(allTags), e.otherFaults()))
	section("If nothing changes:", e.outlook())

	page.WriteString("\n")
	page.Table("", [][]string{cli.OperatorHeader(), cli.OperatorRow(&e.operator, e.now)})
	section("Conditions:", e.conditionLines())
	e.imports.printTags(&page, allTags)
	return page.Bytes()
}

// wrapProse leaves indented lines whole, since they are commands to copy.
func wrapProse(item string) string {
	lines := strings.Split(item, "\n")
	for i, line := range lines {
		if !strings.HasPrefix(line, " ") {
			lines[i] = cli.Wrap(line, cli.PageWidth-len("    "))
		}
	}
	return strings.Join(lines, "\n")
}

func (e *explanation) headline() string {
	status, health := e.operator.Status, "healthy"
	is := func(typ configv1.ClusterStatusConditionType, want configv1.ConditionStatus) bool {
		c, _ := conditions.Find(status.Conditions, typ)
		return c.Status == want
	}
	version, problems := conditions.Version(status), e.problems()
	available, degraded := is(configv1.OperatorAvailable, configv1.ConditionTrue), is(configv1.OperatorDegraded, configv1.ConditionTrue)
	switch {
	case !available && version != "":
		health = "unavailable"
	case degraded:
		health = "degraded"
	case !available:
		health = "not available yet"
	case len(problems) > 0:
		health = "available"
	}

	phase := " at " + version
	switch {
	case version == "":
		phase = ", installing " + e.release
	case version != e.release:
		phase = ", updating from " + version + " to " + e.release
	case is(configv1.OperatorProgressing, configv1.ConditionTrue):
		phase += " and progressing"
	}
	if len(problems) > 0 {
		phase += ": " + strings.Join(problems, ", ")
	}
	return e.operator.Name + " is " + health + phase + "."
}

func (e *explanation) problems() []string {
	failed, pending := 0, 0
	for _, t := range e.imports.tags {
		switch {
		case t.AliasOf != "":
		case t.Failing():
			failed++
		case t.State == imageimport.Pending:
			pending++
		}
	}
	return slices.Concat(count(failed, "failed import"), count(pending, "pending import"), count(len(e.faults()), "fault"))
}

// count is empty for none.
func count(n int, noun string) []string {
	switch n {
	case 0:
		return nil
	case 1:
		return []string{"1 " + noun}
	}
	return []string{strconv.Itoa(n) + " " + noun + "s"}
}

// advice has a paragraph for each cause of failure: the tags, the remedy, and the commands to retry.
func (i imports) advice(allTags bool) []string {
	byCause := map[imageimport.Cause][]imageimport.Tag{}
	failing := slices.DeleteFunc(slices.Clone(i.tags), func(t imageimport.Tag) bool { return !t.Failing() || t.AliasOf != "" })
	for _, t := range failing {
		byCause[t.Cause] = append(byCause[t.Cause], t)
	}
	var paragraphs []string
	for _, cause := range slices.Sorted(maps.Keys(byCause)) {
		var names []string
		for _, t := range byCause[cause] {
			names = append(names, text.Line(t.String()))
		}
		lines := []string{text.List(names, 3) + ": " + cause.Remedy() + "."}
		paragraphs = append(paragraphs, strings.Join(append(lines, i.retryLines(byCause[cause], allTags)...), "\n"))
	}
	if len(failing) > 0 {
		if flag, ok := cli.ShellCommand("--skip=" + failing[0].String()); ok {
			paragraphs = append(paragraphs, "To see the status without a tag, add a flag such as "+flag)
		}
	}
	switch i.action {
	case samples.Write:
		paragraphs = append(paragraphs, "The samples operator should write the samples.")
	case samples.Remove:
		paragraphs = append(paragraphs, "The samples operator should remove the samples.")
	case samples.None:
	}
	return paragraphs
}

func (i imports) retryLines(tags []imageimport.Tag, allTags bool) []string {
	shown := tags
	if !allTags {
		shown = tags[:min(len(tags), few)]
	}
	lines := []string{"Then retry:"}
	for _, t := range shown {
		command, ok := retryCommand(t, i.streams)
		if !ok {
			command = "# no command is shown where it could overwrite a spec tag, or where oc cannot take the name"
		}
		lines = append(lines, "  "+command)
	}
	if len(shown) < len(tags) {
		lines = append(lines, fmt.Sprintf("  # and %d more; see them with --tags", len(tags)-len(shown)))
	}
	return slices.Compact(lines)
}

// faults lists those that are not about a tag, since a delay may keep them out of the conditions.
func (e *explanation) faults() []string {
	var faults []string
	for _, report := range e.reports {
		if report.Err != nil {
			faults = append(faults, text.Line(report.Source+": "+report.Err.Error()))
		}
		for _, f := range report.Findings {
			isFault := f.Effect == conditions.Degraded || f.Effect == conditions.Unavailable
			if isFault && f.Reason != imageimport.ReasonFailedImageImports {
				faults = append(faults, text.Line(cmp.Or(f.Subject, report.Source)+": "+f.Message))
			}
		}
	}
	return faults
}

func (e *explanation) otherFaults() []string {
	faults := e.faults()
	if len(faults) > few {
		return append(faults[:few], fmt.Sprintf("and %d more", len(faults)-few))
	}
	return faults
}

// outlook says who holds the version, and when each delay runs out.
func (e *explanation) outlook() []string {
	var lines []string
	for _, s := range e.sources {
		who := cmp.Or(strings.TrimSuffix(s.Source+"/"+s.Part, "/"), e.operator.Name)
		if s.HoldsVersion && conditions.Version(e.operator.Status) != e.release {
			lines = append(lines, text.Line(fmt.Sprintf("%s holds back version %s: %s", who, e.release, s.Why)))
		}
		for _, w := range s.Waits {
			if w.Kind != conditions.WaitRelease || w.State != conditions.StateFrozen { // that would only repeat its source's fault
				lines = append(lines, text.Line(who+" "+e.describeWait(w)))
			}
		}
	}
	return lines
}

func (e *explanation) describeWait(w conditions.Wait) string {
	what := map[conditions.WaitKind]string{
		conditions.WaitOutage: "has an outage", conditions.WaitFault: "has a fault", conditions.WaitNotUpgradeable: "is not upgradeable",
		conditions.WaitError: "cannot be checked", conditions.WaitProgress: "has not finished", conditions.WaitAbsence: "has not reported",
		conditions.WaitStreak: "has had one fault after another", conditions.WaitRelease: "has not reached " + e.release,
		conditions.WaitLimit: "reports more than a status can hold",
	}[w.Kind]
	if what == "" || w.State == conditions.StateRecovering {
		what = "is " + strings.ToLower(string(w.State)) + " (" + string(w.Kind) + ")"
	}
	if w.Deadline.IsZero() {
		return what + ": " + w.Then
	}
	then := w.Then
	if w.State == conditions.StateWaiting && w.Reason != "" {
		then += " (" + w.Reason + ")"
	}
	return fmt.Sprintf("%s: in %s, at %s, %s", what, duration.HumanDuration(w.Deadline.Sub(e.now.Truncate(time.Second))), w.Deadline.UTC().Format(time.RFC3339), then)
}

func (e *explanation) conditionLines() []string {
	var lines []string
	for _, typ := range []configv1.ClusterStatusConditionType{
		configv1.OperatorAvailable, configv1.OperatorProgressing, configv1.OperatorDegraded, configv1.OperatorUpgradeable,
	} {
		c, found := conditions.Find(e.operator.Status.Conditions, typ)
		if !found {
			continue
		}
		line := string(c.Type) + "=" + string(c.Status)
		if c.Reason != "" {
			line += " (" + c.Reason + ")"
		}
		if c.Message != "" {
			line += ": " + c.Message
		}
		lines = append(lines, line)
	}
	return lines
}

func (i imports) printTags(page *cli.Page, all bool) {
	title, tags, more := "Tags:", i.tags, 0
	if !all {
		title = "Tags that need attention:"
		tags = slices.DeleteFunc(slices.Clone(tags), func(t imageimport.Tag) bool {
			emptyAlias := t.AliasOf != "" && !t.Usable
			return t.State != imageimport.Pending && t.State != imageimport.Failed && t.Cause == "" && !emptyAlias
		})
		slices.SortStableFunc(tags, func(a, b imageimport.Tag) int { return cmp.Compare(a.State, b.State) }) // Failed first
		more, tags = max(len(tags)-few, 0), tags[:min(len(tags), few)]
	}
	if len(tags) == 0 {
		return
	}
	rows := [][]string{{"TAG", "STATE", "USABLE", "DETAIL"}}
	for _, t := range tags {
		detail := t.Message
		if t.AliasOf != "" && t.State != imageimport.NotImported {
			detail = "alias of " + t.AliasOf
		}
		rows = append(rows, []string{t.String(), string(t.State), strconv.FormatBool(t.Usable), detail})
	}
	page.Heading(title)
	page.Table("  ", rows)
	if more > 0 {
		page.Item(fmt.Sprintf("and %d more; see them with --tags", more))
	}
}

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
