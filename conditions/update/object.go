package update

import (
	"maps"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func isNil[T Object](obj T) bool {
	value := reflect.ValueOf(obj)
	return !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil()
}

func clone[T Object](obj T) T {
	copied, _ := obj.DeepCopyObject().(T)
	return copied
}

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
