package update

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
)

// This file compares and merges statuses as JSON, so that it needs to know nothing of their fields.

// mergeInto applies to live's status what has changed from base's to mine's. It returns false if
// live has another change of the same value, which then stays.
func mergeInto[T Object](live, base, mine T) (whole bool, err error) {
	unchanged, err := sameStatus(base, mine)
	if err != nil || unchanged {
		return true, err
	}
	objects, err := decode(base, mine, live)
	if err != nil {
		return false, err
	}
	objects[2]["status"], whole = merge(objects[0]["status"], objects[1]["status"], objects[2]["status"])
	encoded, err := json.Marshal(objects[2])
	if err != nil {
		return false, err
	}
	overwrite(live, blank[T]())
	return whole, json.Unmarshal(encoded, live)
}

func decode[T Object](objects ...T) ([]map[string]any, error) {
	encoded, err := json.Marshal(objects)
	if err != nil {
		return nil, err
	}
	var list []any
	err = kjson.Unmarshal(encoded, &list) // unlike encoding/json, it keeps large integers
	decoded := make([]map[string]any, len(list))
	for i, obj := range list {
		decoded[i], _ = obj.(map[string]any)
	}
	return decoded, err
}

// merge is a three-way merge of JSON values. Nil stands for one that is absent.
func merge(base, mine, theirs any) (merged any, whole bool) {
	baseObject, myObject, theirObject, areObjects := allAs[map[string]any](base, mine, theirs)
	baseList, myList, theirList, areLists := allAs[[]any](base, mine, theirs)
	switch {
	case reflect.DeepEqual(base, theirs), reflect.DeepEqual(base, mine), reflect.DeepEqual(mine, theirs), !areObjects && !areLists:
		return choose(base, mine, theirs)
	case areObjects:
		return mergeByKey(baseObject, myObject, theirObject, merge)
	}

	byType := [3]map[string]any{}
	for i, list := range [][]any{baseList, myList, theirList} {
		byType[i] = conditionsByType(list)
		if len(byType[i]) < len(list) {
			return choose(base, mine, theirs)
		}
	}
	conditions, whole := mergeByKey(byType[0], byType[1], byType[2], choose)
	list := []any{}
	for _, c := range slices.Concat(theirList, myList) {
		if chosen, kept := conditions[typeOf(c)]; kept {
			list = append(list, chosen)
			delete(conditions, typeOf(c))
		}
	}
	return list, whole
}

// choose merges values that have no parts.
func choose(base, mine, theirs any) (chosen any, whole bool) {
	if reflect.DeepEqual(base, theirs) {
		return mine, true
	}
	return theirs, reflect.DeepEqual(base, mine) || reflect.DeepEqual(mine, theirs)
}

func mergeByKey(base, mine, theirs map[string]any, mergeValue func(base, mine, theirs any) (any, bool)) (merged map[string]any, whole bool) {
	merged, whole = map[string]any{}, true
	for _, key := range slices.Concat(slices.Collect(maps.Keys(mine)), slices.Collect(maps.Keys(theirs))) {
		if _, done := merged[key]; !done {
			value, valueWhole := mergeValue(base[key], mine[key], theirs[key])
			merged[key], whole = value, whole && valueWhole
		}
	}
	maps.DeleteFunc(merged, func(_ string, value any) bool { return value == nil })
	return merged, whole
}

// allAs converts three values, each of which may be nil, and reports whether all are of that type.
func allAs[V any](a, b, c any) (V, V, V, bool) {
	var converted [3]V
	all := true
	for i, value := range []any{a, b, c} {
		var is bool
		converted[i], is = value.(V)
		fits := is || value == nil
		all = all && fits
	}
	return converted[0], converted[1], converted[2], all
}

// conditionsByType has fewer entries than the list if that is not one of conditions.
func conditionsByType(list []any) map[string]any {
	byType := map[string]any{}
	for _, item := range list {
		if typeOf(item) != "" {
			byType[typeOf(item)] = item
		}
	}
	return byType
}

// typeOf returns the type of a condition, and "" for anything else.
func typeOf(item any) string {
	fields, _ := item.(map[string]any)
	typ, _ := fields["type"].(string)
	if fields["status"] == nil {
		return ""
	}
	return typ
}

// checkNothingDropped notices a field that has come back empty. The server prunes what a CRD's schema lacks, and calls that a success.
func checkNothingDropped[T Object](sent, stored T) error {
	if reflect.DeepEqual(sent, stored) {
		return nil
	}
	objects, err := decode(sent, stored)
	if err != nil {
		return err
	}
	if paths := dropped("status", canonical(objects[0]["status"]), canonical(objects[1]["status"])); len(paths) > 0 {
		return fmt.Errorf("%w: the server dropped %s of %q; add that to its CRD", ErrInvalid, strings.Join(paths, ", "), sent.GetName())
	}
	return nil
}

func dropped(path string, sent, stored any) (paths []string) {
	isEmpty := func(value any) bool { return value == nil || reflect.ValueOf(value).IsZero() }
	sentFields, isObject := sent.(map[string]any)
	storedFields, _ := stored.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(sentFields)) {
		paths = append(paths, dropped(path+"."+key, sentFields[key], storedFields[key])...)
	}
	if !isObject && !isEmpty(sent) && isEmpty(stored) {
		return []string{path}
	}
	return paths
}
