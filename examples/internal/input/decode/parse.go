package decode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth = 200
	// These bound memory, since each value costs far more than its bytes. No server stores an object of a quarter as many values.
	maxValues, maxValuesOfObject = 3 << 20, 1 << 20
)

var (
	errTooDeep = fmt.Errorf("nested more than %d levels deep, or an alias that contains itself", maxDepth)

	describeOutput = regexp.MustCompile(`\AName:[ \t]+\S+\r?\n(Namespace|Created|Labels):`)
	tableOutput    = regexp.MustCompile(`\A(NAMESPACE +)?NAME {2,}[A-Z]`)
)

// parse returns the documents of a file, at least one, as trees that keep every scalar as typed.
// If only the last one is broken, as a cut leaves it, those before it come with the error.
func parse(data []byte) ([]*yaml.Node, error) {
	if err := checkOutputFormat(data); err != nil {
		return nil, err
	}
	if err := checkSize(data); err != nil {
		return nil, err
	}

	read := parseYAML
	if isJSON(data) {
		read = parseJSON
	}
	documents, readErr := read(data)
	if readErr != nil {
		readErr = cmp.Or(strayLine(data), readErr)
	}
	documents = slices.DeleteFunc(documents, isNull)
	if len(documents) == 0 {
		return nil, cmp.Or(readErr, errors.New("empty"))
	}
	if !slices.ContainsFunc(documents, func(n *yaml.Node) bool { return n.Kind != yaml.ScalarNode }) {
		return nil, fmt.Errorf("plain text, not Kubernetes objects: %s; use oc get with -o yaml", quote([]byte(documents[0].Value)))
	}

	// Aliases may make a file a few times larger than it is written, and no more.
	budget := 8*len(data) + 1<<20
	for _, document := range documents {
		if err := measure(document, 0, &budget); err != nil {
			return nil, err
		}
	}
	return documents, readErr
}

// checkOutputFormat refuses, by their start, the forms of oc's output that are only for people.
func checkOutputFormat(data []byte) error {
	start := bytes.TrimLeft(data, "- \t\r\n") // past the --- that stands for a prompt
	switch {
	case describeOutput.Match(start):
		return errors.New("this is the output of oc describe; use oc get with -o yaml")
	case tableOutput.Match(start):
		return errors.New("this is a table from oc get; add -o yaml")
	}
	return nil
}

// checkSize counts values before they are parsed. Every object has metadata, so there is at most one object's worth between two of those.
func checkSize(data []byte) error {
	total := 0
	for object := range bytes.SplitSeq(data, []byte("metadata")) {
		values := 0
		for _, mark := range []string{"\n", ",", "[", "{", "- "} {
			values += bytes.Count(object, []byte(mark))
		}
		total += values
		if values > maxValuesOfObject {
			return errors.New("too many values in one object; no server has stored that")
		}
	}
	if total > maxValues {
		return errors.New("too many values; select fewer objects")
	}
	return nil
}

var jsonStart = regexp.MustCompile(`\A\s*(\[\s*)*(\{\s*("|\}|\z)|\]|\z)`)

// isJSON tells JSON from YAML's flow style by the first key. JSON with "---" between values is YAML.
func isJSON(data []byte) bool {
	start := bytes.TrimSpace(data)
	return jsonStart.Match(start[:min(len(start), 4096)]) && !bytes.Contains(data, []byte("\n---"))
}

func parseYAML(data []byte) ([]*yaml.Node, error) {
	documents, err := parseYAMLStream(data)
	lastStart := bytes.LastIndex(data, []byte("\n---"))
	if err != nil && lastStart >= 0 {
		documents, _ = parseYAMLStream(data[:lastStart+1]) // none, if the fault is not in the last
	}
	return documents, err
}

func parseYAMLStream(data []byte) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, fmt.Errorf("not valid YAML, or cut off: %w%s", err, nearby(data, err))
		}
		documents = append(documents, document.Content...)
	}
}

var yamlErrorLine = regexp.MustCompile(`^yaml: line (\d+):`)

// nearby quotes the line that an error from the YAML parser names.
func nearby(data []byte, err error) string {
	match := yamlErrorLine.FindStringSubmatch(err.Error())
	if match == nil {
		return ""
	}
	number, _ := strconv.Atoi(match[1]) // 0 is no line
	return quoteLine(data, number)
}

func quoteLine(data []byte, number int) string {
	for line := range bytes.Lines(data) {
		if number--; number == 0 {
			return "; that line is " + quote(line)
		}
	}
	return ""
}

// parseJSON builds the trees that parseYAML would. JSON goes its own way because YAML parsers
// refuse some of it: escaped slashes, surrogate pairs, and one value after another.
func parseJSON(data []byte) ([]*yaml.Node, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	root := &yaml.Node{}
	for open := []*yaml.Node{root}; ; {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && len(open) == 1:
			return root.Content, nil
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			whole := root.Content
			if len(open) > 1 {
				whole = whole[:len(whole)-1]
			}
			return whole, errors.New("cut off: the JSON ends unexpectedly")
		case err != nil:
			line := 1 + bytes.Count(data[:decoder.InputOffset()], []byte("\n"))
			return nil, fmt.Errorf("not valid JSON near line %d: %w%s", line, err, quoteLine(data, line))
		case token == json.Delim('}'), token == json.Delim(']'):
			open = open[:len(open)-1]
			continue
		}
		node, parent := tokenNode(token), open[len(open)-1]
		parent.Content = append(parent.Content, node)
		if node.Kind != yaml.ScalarNode {
			if open = append(open, node); len(open) > maxDepth {
				return nil, errTooDeep
			}
		}
	}
}

func tokenNode(token json.Token) *yaml.Node {
	switch value := token.(type) {
	case json.Delim:
		if value == '{' {
			return &yaml.Node{Kind: yaml.MappingNode}
		}
		return &yaml.Node{Kind: yaml.SequenceNode}
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: value}
	case json.Number:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: value.String()}
	case bool:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.FormatBool(value)}
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
}

// measure walks the tree as its aliases expand it, so that nothing later needs a guard.
func measure(n *yaml.Node, depth int, budget *int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	if *budget -= 1 + len(n.Value); *budget < 0 {
		return errors.New("its YAML aliases expand to far more than the file holds")
	}
	if n.Alias != nil {
		return measure(n.Alias, depth+1, budget)
	}
	for _, child := range n.Content {
		if err := measure(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}
