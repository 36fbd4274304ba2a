package decode

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"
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

// unmarshal fills an API object by way of JSON, as Kubernetes does. The object's type guides the
// step from YAML, so that an unquoted 1.10 in a string field stays "1.10" and not the number 1.1.
func unmarshal(n *yaml.Node, obj metav1.Object) error {
	value, err := toJSON(n, reflect.TypeOf(obj))
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	err = kjson.Unmarshal(encoded, obj)
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &mismatch) {
		return fmt.Errorf("%s cannot be a %s; is the file cut off or wrongly indented?", mismatch.Field, mismatch.Value)
	}
	return err
}

// toJSON returns the node as plain JSON values. target is the Go type that it is for, or nil.
func toJSON(n *yaml.Node, target reflect.Type) (any, error) {
	n = resolve(n)
	for target != nil && target.Kind() == reflect.Pointer {
		target = target.Elem()
	}
	switch n.Kind {
	case yaml.MappingNode:
		return mappingToJSON(n, target)
	case yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			var err error
			if list[i], err = toJSON(item, memberType(target, "")); err != nil {
				return nil, err
			}
		}
		return list, nil
	default:
		return scalarToJSON(n, target)
	}
}

func mappingToJSON(n *yaml.Node, target reflect.Type) (map[string]any, error) {
	byKey, err := entries(n)
	if err != nil {
		return nil, err
	}
	object := make(map[string]any, len(byKey))
	for key, value := range byKey {
		if object[key], err = toJSON(value, memberType(target, key)); err != nil {
			return nil, err
		}
	}
	return object, nil
}

func scalarToJSON(n *yaml.Node, target reflect.Type) (any, error) {
	tag := n.ShortTag()
	switch {
	case tag == nullTag || target == nil:
	case target == reflect.TypeFor[metav1.Time](): // YAML allows a space, and Python's tools write one
		return strings.Replace(n.Value, " ", "T", 1), nil
	case target.Name() == "ConditionStatus" && tag == "!!bool" && n.Value != "":
		return strings.ToUpper(n.Value[:1]) + strings.ToLower(n.Value[1:]), nil
	}
	typed := tag == "!!int" || tag == "!!float" || tag == "!!bool"
	if tag != nullTag && (!typed || target != nil && target.Kind() == reflect.String) {
		return n.Value, nil
	}
	if tag == "!!float" && !json.Valid([]byte(n.Value)) { // such as .inf, which JSON lacks
		return n.Value, nil
	}
	var value any
	err := n.Decode(&value)
	return value, err
}

// memberType returns the type of an element, or of the field with that JSON name, or nil.
func memberType(t reflect.Type, name string) reflect.Type {
	switch {
	case t == nil:
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Map:
		return t.Elem()
	case t.Kind() == reflect.Struct && name != "":
		for i := range t.NumField() {
			field := t.Field(i)
			jsonName, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if jsonName == name {
				return field.Type
			}
			if field.Anonymous && jsonName == "" {
				if inner := memberType(field.Type, name); inner != nil {
					return inner
				}
			}
		}
	}
	return nil
}
