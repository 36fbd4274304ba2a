package conditions

import (
	"bytes"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

// merge is the rule "Others' data is kept". It lays the extras that are given over those that are stored.
func merge(was *memory, given extras, members []member, retire []conditionType, now time.Time) extras {
	anyBlind := slices.ContainsFunc(members, func(m member) bool { return m.blind() })
	return extras{
		related:    mergeRelated(was.status.RelatedObjects, given.related, anyBlind),
		conditions: mergeConditions(was.status.Conditions, given.conditions, retire, now),
		extension:  mergeExtension(was.status.Extension.Raw, given.extension),
	}
}

// mergeRelated removes nothing while a member is blind, since the object may be one of that member's.
func mergeRelated(stored, given []configv1.ObjectReference, anyBlind bool) []configv1.ObjectReference {
	if given == nil {
		return slices.Clone(stored)
	}
	related := slices.Clone(given)
	if anyBlind {
		related = append(related, stored...)
	}
	slices.SortFunc(related, compareRelated)
	return slices.Compact(related)
}

// mergeConditions keeps the stored order, and adds new types at the end. It mends what would make
// the server refuse the whole status: a zero time, and a type given twice.
func mergeConditions(stored, given []condition, retire []conditionType, now time.Time) []condition {
	wanted := map[conditionType]condition{}
	for _, c := range given {
		wanted[c.Type] = c
	}
	var list []condition
	seen := map[conditionType]bool{}
	for _, was := range stored {
		if isCore(was.Type) || IsTimer(was.Type) || seen[was.Type] {
			continue
		}
		c, isGiven := wanted[was.Type]
		if !isGiven && slices.Contains(retire, was.Type) {
			continue
		}
		if !isGiven {
			c = was
		}
		c.LastTransitionTime = transitionTime(was, c.Status, now)
		list, seen[c.Type] = append(list, c), true
	}
	for _, c := range given {
		if !seen[c.Type] {
			c.LastTransitionTime.Time = now
			list = append(list, c)
		}
	}
	return list
}

// mergeExtension keeps the stored spelling of the same JSON, so that it needs no write.
func mergeExtension(stored, given []byte) []byte {
	if given == nil {
		return stored
	}
	if string(given) == "null" {
		return nil
	}
	canonical, err := canonicalObject(stored)
	if err == nil && bytes.Equal(canonical, given) {
		return stored
	}
	return given
}
