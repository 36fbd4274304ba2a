package conditions

import (
	"cmp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
)

// maxBytes is how much the library puts into a status beside the four conditions. The API server
// stores about 1.5 MiB, and the rest is left for those four and for others' data.
const maxBytes = 1 << 20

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

// fit is the rule "Past a limit, the status says so". A status that is too large would not be
// stored at all, and would stay green. So fit drops what does not fit, the most important last,
// and adds a wait that makes Degraded True.
func fit(d decision, in *input) decision {
	r := room{left: maxBytes}
	d.versions, r = take(r, "versions", d.versions, versionSize)
	d.extras.conditions, r = take(r, "further conditions", d.extras.conditions, conditionSize)
	d.outcomes, r = fitTimers(r, d.outcomes)
	if len(d.extras.extension) > r.left {
		d.extras.extension, r.dropped = nil, append(r.dropped, "the extension")
	}
	r.left -= len(d.extras.extension)
	d.extras.related, r = fitRelated(r, d.extras.related)

	var problems []string
	if members := len(in.roster) + in.parts; members > maxSources {
		problems = append(problems, "it has more than the limit of 1,024 sources and parts")
	}
	if len(r.dropped) > 0 {
		problems = append(problems, "its status is over the limit of 1 MiB, so this is left out in whole or in part: "+strings.Join(r.dropped, ", "))
	}
	d.outcomes = withOperator(d.outcomes, timeLimit(problems, d), d.was)
	return d
}

// timeLimit shows the problems at once. They are not over while a member is blind, since its report may be the large one.
func timeLimit(problems []string, d decision) []wait {
	t, known := d.was.timers.Of(timer.Operator()).Get(timer.Limit.Usual())
	if len(problems) > 0 {
		t.ID, t.Reason = timer.Limit.Usual(), ReasonLimitExceeded
		cause := message.Cause{Subject: "operator", Reason: t.Reason, Message: strings.Join(problems, "; ")}
		return []wait{run(t, []message.Cause{cause}, d.now, d.now)}
	}
	if known && d.anyBlind() {
		return []wait{freeze(t)}
	}
	return nil
}

// fitTimers prefers the timers of the conditions that the limit does not turn anyway.
func fitTimers(r room, outcomes []outcome) ([]outcome, room) {
	type entry struct {
		outcome int
		wait    wait
	}
	size := func(e entry) int { return timerSize(outcomes[e.outcome].owner, e.wait.Timer) }
	total := 0
	for i, o := range outcomes {
		for _, w := range o.waits {
			total += size(entry{i, w})
		}
	}
	if total <= r.left {
		r.left -= total
		return outcomes, r
	}

	var entries []entry
	for i, o := range outcomes {
		for _, w := range o.waits {
			entries = append(entries, entry{i, w})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		ownerA, ownerB := outcomes[a.outcome].owner, outcomes[b.outcome].owner
		return cmp.Or(cmp.Compare(importance(b.wait.Kind), importance(a.wait.Kind)),
			ownerA.Compare(ownerB), a.wait.Compare(b.wait.ID))
	})
	entries, r = take(r, "timers", entries, size)
	kept := each(outcomes, func(o outcome) outcome { return outcome{member: o.member} })
	for _, e := range entries {
		kept[e.outcome].waits = append(kept[e.outcome].waits, e.wait)
	}
	return kept, r
}

func importance(kind timer.Kind) int {
	switch {
	case kind == timer.Release:
		return 4
	case kind.Turns() == configv1.OperatorAvailable:
		return 3
	case kind.Turns() == configv1.OperatorUpgradeable:
		return 2
	case kind == timer.Progress:
		return 1
	}
	return 0
}

// fitRelated prefers namespaces, which is where a must-gather starts.
func fitRelated(r room, related []configv1.ObjectReference) ([]configv1.ObjectReference, room) {
	namespacesFirst := slices.Clone(related)
	slices.SortStableFunc(namespacesFirst, func(a, b configv1.ObjectReference) int {
		return trueFirst(a.Resource == "namespaces", b.Resource == "namespaces")
	})
	kept, r := take(r, "related objects", namespacesFirst, relatedSize)
	if len(kept) == len(related) {
		return related, r
	}
	kept = append([]configv1.ObjectReference{}, kept...) // not nil, which would mean that none is given
	slices.SortFunc(kept, compareRelated)
	return kept, r
}
