package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/text"
)

// jsonString matches a string in JSON, with its quotes.
var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// JSON encodes a value without secrets, and with every character that a terminal would act on escaped.
func JSON[V any](value V) ([]byte, error) {
	var safe bytes.Buffer
	encoded, err := encode(value)
	for _, r := range string(jsonString.ReplaceAllFunc(encoded, redactString)) {
		if text.Unsafe(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.Bytes(), err
}

func encode[V any](value V) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(value)
	return encoded.Bytes(), err
}

func redactString(quoted []byte) []byte {
	var s string
	_ = json.Unmarshal(quoted, &s)        // the encoder has just written it
	redacted, _ := encode(text.Redact(s)) // any string can be encoded
	return bytes.TrimSpace(redacted)
}

// PageWidth is the width of terminal for which text is wrapped.
const PageWidth = 80

// Page is output for people. Whatever it is given, it shows no control characters.
type Page struct {
	bytes.Buffer
}

// Heading starts a section.
func (p *Page) Heading(title string) { p.WriteString("\n" + text.Line(title) + "\n") }

// Item adds an indented paragraph.
func (p *Page) Item(item string) {
	p.WriteString("  " + strings.ReplaceAll(text.Clean(item), "\n", "\n    ") + "\n")
}

// Wrap breaks each line between words. A word that is too long stays whole.
func Wrap(s string, width int) string {
	var lines []string
	for paragraph := range strings.Lines(text.Clean(s)) {
		line := ""
		for word := range strings.FieldsSeq(paragraph) {
			if line != "" && utf8.RuneCountInString(line+" "+word) > width {
				lines, line = append(lines, line), ""
			}
			line = strings.TrimPrefix(line+" "+word, " ")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// Table adds aligned rows.
func (p *Page) Table(indent string, rows [][]string) {
	table := tabwriter.NewWriter(p, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i := range row {
			cells[i] = cmp.Or(text.Cut(text.Line(row[i]), 300), "-")
		}
		_, _ = io.WriteString(table, indent+strings.Join(cells, "\t")+"\n")
	}
	_ = table.Flush() // a buffer does not fail
}

// OperatorHeader returns the column names of OperatorRow.
func OperatorHeader() []string {
	return []string{"NAME", "VERSION", "AVAILABLE", "PROGRESSING", "DEGRADED", "SINCE"}
}

// OperatorRow returns the cells that oc get co shows.
func OperatorRow(co *configv1.ClusterOperator, now time.Time) []string {
	available, _ := conditions.Find(co.Status.Conditions, configv1.OperatorAvailable)
	progressing, _ := conditions.Find(co.Status.Conditions, configv1.OperatorProgressing)
	degraded, _ := conditions.Find(co.Status.Conditions, configv1.OperatorDegraded)
	return []string{
		co.Name, conditions.Version(co.Status), string(available.Status), string(progressing.Status), string(degraded.Status),
		Age(available.LastTransitionTime.Time, now),
	}
}

// Age says how long ago since was, as oc does. It is empty if that is not known.
func Age(since, now time.Time) string {
	if since.IsZero() || since.After(now) {
		return ""
	}
	return duration.HumanDuration(now.Sub(since))
}

var plainWord = regexp.MustCompile(`^[\w./-][\w./:=@-]*$`)

// ShellCommand joins words so that a POSIX shell passes each on as it is. It returns false for a word that cannot be shown or
// pasted safely: one that is not printable ASCII, or has a backslash, which some shells act on even between single quotes.
func ShellCommand(words ...string) (command string, ok bool) {
	quoted := make([]string, len(words))
	for i, word := range words {
		switch {
		case plainWord.MatchString(word):
			quoted[i] = word
		case strings.ContainsFunc(word, func(r rune) bool { return r < ' ' || r > '~' || r == '\\' }):
			return "", false
		default:
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " "), true
}
