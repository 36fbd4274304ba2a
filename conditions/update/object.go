package update

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

func isNil[T Object](obj T) bool {
	value := reflect.ValueOf(obj)
	return !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil()
}

func clone[T Object](obj T) T {
	copied, _ := obj.DeepCopyObject().(T)
	return copied
}

// blank returns a new, empty object of a pointer type.
func blank[T Object]() T { return reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T) }

func overwrite[T Object](to, from T) { reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem()) }

// withStatusOf returns live with the status of mutated, so that a mutation's other changes reach
// neither the next mutation nor the server. The result shares memory with both.
func withStatusOf[T Object](live, mutated T) T {
	if to, ok := any(mutated).(*unstructured.Unstructured); ok {
		from, _ := any(live).(*unstructured.Unstructured)
		content := map[string]any{}
		maps.Copy(content, from.Object)
		delete(content, "status")
		if status, has := to.Object["status"]; has {
			content["status"] = status
		}
		to.Object = content
		return mutated
	}
	if field, ok := statusField(reflect.TypeOf(mutated)); ok {
		merged := reflect.New(reflect.TypeOf(mutated).Elem())
		merged.Elem().Set(reflect.ValueOf(live).Elem())
		merged.Elem().Field(field).Set(reflect.ValueOf(mutated).Elem().Field(field))
		obj, _ := merged.Interface().(T)
		return obj
	}
	// The type keeps its status in some other way. Its mutation must at least not aim the write at
	// another object, or switch off the conflict check.
	mutated.SetName(live.GetName())
	mutated.SetNamespace(live.GetNamespace())
	mutated.SetUID(live.GetUID())
	mutated.SetResourceVersion(live.GetResourceVersion())
	return mutated
}

// statusField finds the field that is encoded as "status", given a pointer to a struct.
func statusField(pointer reflect.Type) (index int, found bool) {
	if pointer.Kind() != reflect.Pointer || pointer.Elem().Kind() != reflect.Struct {
		return 0, false
	}
	for i := range pointer.Elem().NumField() {
		field := pointer.Elem().Field(i)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "status" && field.IsExported() {
			return i, true
		}
	}
	return 0, false
}

// sameStatus compares two statuses as the server would store them. Encoding them brings times to
// whole seconds and text to valid UTF-8; canonical does the rest.
func sameStatus[T Object](live, mutated T) (bool, error) {
	before, err := encodeStatus(live)
	if err != nil {
		return false, fmt.Errorf("encoding the live object: %w", err)
	}
	after, err := encodeStatus(mutated)
	if err != nil {
		return false, fmt.Errorf("%w: the mutation left a value that is not JSON: %w", ErrInvalid, err)
	}
	if bytes.Equal(before, after) {
		return true, nil
	}
	var a, b any
	if kjson.Unmarshal(before, &a) != nil || kjson.Unmarshal(after, &b) != nil {
		return false, nil //nolint:nilerr // what cannot be compared is left for the server to judge
	}
	return reflect.DeepEqual(canonical(a), canonical(b)), nil
}

func encodeStatus[T Object](obj T) (json.RawMessage, error) {
	encoded, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	parts := struct {
		Status json.RawMessage `json:"status"`
	}{Status: json.RawMessage("null")}
	err = json.Unmarshal(encoded, &parts)
	return parts.Status, err
}

// canonical drops null fields and empty lists, and spells whole numbers one way. It changes value.
func canonical(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key, field := range v {
			if v[key] = canonical(field); v[key] == nil {
				delete(v, key)
			}
		}
	case []any:
		if len(v) == 0 {
			return nil
		}
		for i := range v {
			v[i] = canonical(v[i])
		}
	case float64:
		if v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
			return int64(v)
		}
	}
	return value
}
