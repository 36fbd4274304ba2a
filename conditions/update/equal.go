package update

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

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
