package input

import (
	"regexp"

	"go.yaml.in/yaml/v3"
)

const template Kind = "Template"

var parameterUse = regexp.MustCompile(`\$\{\w+\}`)

// collectTemplate takes a Template's ImageStreams, with the parameters that have a value filled in.
func (f *file) collectTemplate(n *yaml.Node) error {
	const longestValue = 255 // no name is longer, and a long value could multiply the file's size
	values := map[string]string{}
	for _, parameter := range elements(lookUp(n, "parameters")) {
		if value := scalar(lookUp(parameter, "value")); value != "" && len(value) <= longestValue {
			values["${"+scalar(lookUp(parameter, "name"))+"}"] = value
		}
	}
	for _, object := range elements(lookUp(n, "objects")) {
		if Kind(scalar(lookUp(object, "kind"))) != ImageStream {
			continue
		}
		fillIn(object, values)
		if err := f.collectObject(resolve(object), "", false); err != nil {
			return err
		}
	}
	return nil
}

func fillIn(n *yaml.Node, values map[string]string) {
	n.Value = parameterUse.ReplaceAllStringFunc(n.Value, func(use string) string {
		if value, known := values[use]; known {
			return value
		}
		return use
	})
	for _, child := range n.Content {
		fillIn(child, values)
	}
}
