package main

import (
	"strconv"

	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/internal/text"
)

const (
	pageWidth = cli.PageWidth
	// maxQuoted is how much is shown of a message from the cluster.
	maxQuoted = 300
)

// page is output for people, wrapped to fit a terminal.
type page struct{ cli.Page }

// line adds text as it is, on one line.
func (p *page) line(line string) { p.WriteString(text.Line(line) + "\n") }

// section adds a title and its paragraphs, if there are any.
func (p *page) section(title string, items []string) {
	if len(items) > 0 {
		p.Heading(title)
	}
	for _, item := range items {
		p.Item(cli.Wrap(item, pageWidth-len("    ")))
	}
}

func quoted(message string) string { return text.Cut(text.Line(message), maxQuoted) }

// count returns "1 operator" or "2 operators".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func names(operators []operator) []string {
	var list []string
	for _, o := range operators {
		list = append(list, quoted(o.Operator.Name))
	}
	return list
}
