package conditions

import (
	"bytes"
	"slices"
	"time"
)

// keepRelated is the rule "Related objects are removed only by those who can see": while a member
// is blind, a stored object may be one of its own.
func keepRelated(given extras, was *memory, anyBlind bool) extras {
	if given.related == nil {
		return given
	}
	given.related = slices.Clone(given.related)
	if anyBlind {
		given.related = append(given.related, was.status.RelatedObjects...)
	}
	slices.SortFunc(given.related, compareRelated)
	given.related = slices.Compact(given.related)
	return given
}

// merge is the rule "Others' data is kept". It lays the extras that are given over those that are stored.
func merge(was *memory, given extras, retire []conditionType, now time.Time) extras {
	related := given.related
	if related == nil {
		related = slices.Clone(was.status.RelatedObjects)
	}
	return extras{
		related:    related,
		conditions: mergeConditions(was.status.Conditions, given.conditions, retire, now),
		extension:  mergeExtension(was.status.Extension.Raw, given.extension),
	}
}

// mergeConditions keeps the stored order, and adds new types at the end. It mends what would make
// the server refuse the whole status: a zero time, and a type given twice.
func mergeConditions(stored, given []condition, retire []conditionType, now time.Time) []condition {
	if len(given) == 0 && !slices.ContainsFunc(stored, isOthers) {
		return nil
	}
	wanted := map[conditionType]condition{}
	for _, c := range given {
		wanted[c.Type] = c
	}
	var list []condition
	seen := map[conditionType]bool{}
	for _, was := range stored {
		if !isOthers(was) || seen[was.Type] {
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

func isOthers(c condition) bool { return !isCore(c.Type) && !IsTimer(c.Type) }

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
