package input

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const nullTag = "!!null"

func resolve(n *yaml.Node) *yaml.Node {
	for n != nil && n.Alias != nil {
		n = n.Alias
	}
	return n
}

// entries returns a mapping by key, with YAML merges applied. Anything else has no entries.
func entries(n *yaml.Node) (map[string]*yaml.Node, error) {
	byKey := map[string]*yaml.Node{}
	if n = resolve(n); n == nil || n.Kind != yaml.MappingNode {
		return byKey, nil
	}
	var merges []*yaml.Node
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := resolve(n.Content[i]), resolve(n.Content[i+1])
		switch _, twice := byKey[key.Value]; {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merges = append(merges, value.Content...)
		case key.ShortTag() == "!!merge":
			merges = append(merges, value)
		case twice:
			return nil, fmt.Errorf("%sthe key %q is there twice; put --- between documents", at(key), key.Value)
		default:
			byKey[key.Value] = value
		}
	}
	for _, merge := range merges {
		inherited, err := entries(merge)
		if err != nil {
			return nil, err
		}
		for key, value := range inherited {
			if byKey[key] == nil {
				byKey[key] = value
			}
		}
	}
	return byKey, nil
}

// lookUp follows a path of keys, and returns nil where it ends early.
func lookUp(n *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		byKey, _ := entries(n)
		n = byKey[key]
	}
	return n
}

// elements returns a sequence's nodes. Anything else has none.
func elements(n *yaml.Node) []*yaml.Node {
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	return n.Content
}

// isNull also holds for a node that is not there.
func isNull(n *yaml.Node) bool { return n == nil || n.ShortTag() == nullTag }

func scalar(n *yaml.Node) string {
	if isNull(n) {
		return ""
	}
	return n.Value
}

// at starts a message with the node's line, which only YAML has.
func at(n *yaml.Node) string {
	if n.Line == 0 {
		return ""
	}
	return fmt.Sprintf("line %d: ", n.Line)
}
