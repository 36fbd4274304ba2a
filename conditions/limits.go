package conditions

import (
	"cmp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/timer"
	"github.com/steadystate/steadystate/internal/tracker"
)

// maxBytes is how much the library puts into a status beside the four conditions. The API server
// stores about 1.5 MiB, and the rest is left for those four and for others' data.
const maxBytes = 1 << 20

// maxSources counts parts too.
const maxSources = 1024

// timerReserve is the room that timers have in any case. Further conditions stay until they are
// retired, and must not keep an outage from showing.
const timerReserve = 256 << 10

// room is what is left of maxBytes, and what did not fit.
type room struct {
	left    int
	dropped []string
}

// take returns the items that fit, in order, and the room that is then left.
func take[T any](r room, what string, items []T, size func(T) int) ([]T, room) {
	var kept []T
	for _, item := range items {
		if n := size(item); n <= r.left {
			kept, r.left = append(kept, item), r.left-n
		}
	}
	if len(kept) == len(items) {
		return items, r
	}
	r.dropped = append(slices.Clip(r.dropped), what)
	return kept, r
}

// enforceLimits keeps the status small enough to store. One that is too large would be refused as a whole, and
// the old one would stay green. So it drops what does not fit, the most important last, and makes Degraded True.
func enforceLimits(e evaluation, in *input) evaluation {
	r := room{left: maxBytes}
	e.versions, r = take(r, "versions", e.versions, versionSize)
	e.extras.conditions, r = fitConditions(r, e.extras.conditions, keptConditions(e.Previous, in.retire))
	r.left = max(r.left, timerReserve)
	e.components, r = fitTimers(r, e.components)
	if len(e.extras.extension) > r.left {
		e.extras.extension, r.dropped = nil, append(r.dropped, "the extension")
	}
	r.left -= len(e.extras.extension)
	e.extras.related, r = fitRelated(r, e.extras.related)

	var problems []string
	if len(in.sources)+in.parts > maxSources {
		problems = append(problems, "it has more than the limit of 1,024 sources and parts")
	}
	if len(r.dropped) > 0 {
		problems = append(problems, "its status is over the limit of 1 MiB, so this is left out in whole or in part: "+strings.Join(r.dropped, ", "))
	}
	var causes []message.Cause
	if len(problems) > 0 {
		causes = []message.Cause{{Subject: operatorName, Reason: ReasonLimitExceeded, Message: strings.Join(problems, "; ")}}
	}
	return e.withOperatorWaits(tracker.Limit(e.Input, causes, slices.ContainsFunc(e.components, component.blindForNow)))
}

// keptConditions returns the sizes of the further conditions that stay in the status.
func keptConditions(was *tracker.Previous, retire []conditionType) map[conditionType]int {
	sizes := map[conditionType]int{}
	for _, c := range slices.Backward(was.Status.Conditions) { // of duplicates, the first stays
		if isOthers(c) && !slices.Contains(retire, c.Type) {
			sizes[c.Type] = conditionSize(c)
		}
	}
	return sizes
}

// fitConditions counts the stored conditions too, so that reports with ever new types reach the
// limit. Those stay in any case, and a given one needs room only for what it adds.
func fitConditions(r room, given []condition, kept map[conditionType]int) ([]condition, room) {
	for _, c := range given {
		kept[c.Type] = min(kept[c.Type], conditionSize(c))
	}
	for _, size := range kept {
		r.left -= size
	}
	r.left = max(r.left, 0)
	return take(r, "further conditions", given, func(c condition) int { return conditionSize(c) - kept[c.Type] })
}

// fitTimers prefers the timers of the conditions that the limit does not turn anyway.
func fitTimers(r room, components []component) ([]component, room) {
	type entry struct {
		component int
		wait      *tracker.Wait
	}
	total := 0
	for _, c := range components {
		for _, w := range c.waits {
			total += timerSize(c, w.Timer)
		}
	}
	if total <= r.left {
		r.left -= total
		return components, r
	}

	var entries []entry
	for i, c := range components {
		for j := range c.waits {
			entries = append(entries, entry{i, &c.waits[j]})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(b.wait.Kind.Spec().Priority, a.wait.Kind.Spec().Priority),
			components[a.component].Owner.Compare(components[b.component].Owner), a.wait.Compare(b.wait.ID))
	})
	fitting, rest := take(r, "timers", entries, func(e entry) int { return timerSize(components[e.component], e.wait.Timer) })
	kept := slices.Clone(components)
	for i := range kept {
		kept[i].waits = nil
	}
	for _, e := range fitting {
		kept[e.component].waits = append(kept[e.component].waits, *e.wait)
	}
	return kept, rest
}

// fitRelated prefers namespaces, which is where a must-gather starts.
func fitRelated(r room, related []configv1.ObjectReference) ([]configv1.ObjectReference, room) {
	namespacesFirst := slices.Clone(related)
	slices.SortStableFunc(namespacesFirst, func(a, b configv1.ObjectReference) int {
		return status.TrueFirst(a.Resource == "namespaces", b.Resource == "namespaces")
	})
	kept, r := take(r, "related objects", namespacesFirst, relatedSize)
	if len(kept) == len(related) {
		return related, r
	}
	kept = append([]configv1.ObjectReference{}, kept...) // not nil, which would mean that none is given
	slices.SortFunc(kept, compareRelated)
	return kept, r
}

// These estimate how many bytes of JSON a thing takes. Each constant stands for its keys and fixed text.

func versionSize(v configv1.OperandVersion) int {
	if v.Name == status.OperatorEntry {
		return 0 // it is never left out
	}
	return 25 + textSize(v.Name, v.Version)
}

func conditionSize(c condition) int { return 100 + textSize(string(c.Type), c.Reason, c.Message) }

func relatedSize(r configv1.ObjectReference) int {
	return 55 + textSize(r.Group, r.Resource, r.Namespace, r.Name)
}

// timerSize allows for the quoting of names, in the line and in JSON.
func timerSize(c component, t timer.Timer) int {
	const longestName = 128 // a longer one is stored as a key
	return 200 + len(t.Reason) + 2*min(textSize(c.source), 6*longestName) + 2*min(textSize(c.part), 6*longestName)
}

// textSize counts six bytes for each that JSON may escape.
func textSize(texts ...string) int {
	size := 0
	for _, s := range texts {
		size += len(s)
		for _, c := range []byte(s) {
			if c < ' ' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
				size += 5
			}
		}
	}
	return size
}
