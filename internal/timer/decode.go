package timer

import (
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/text"
)

// Decode returns the timers among the conditions, and passes over those that it does not understand.
// A time after now counts as now: a clock that ran ahead must not postpone a verdict.
func Decode(list []configv1.ClusterOperatorStatusCondition, now time.Time) map[Owner]Set {
	first := slices.IndexFunc(list, func(c condition) bool { return Is(string(c.Type)) })
	if first < 0 {
		return nil
	}
	timers := make(map[Owner]Set, len(list)-first)
	var recoveries []entry
	for _, c := range list[first:] {
		e, understood := decodeEntry(c, now)
		switch {
		case !understood:
		case e.recovering:
			recoveries = append(recoveries, e)
		default:
			timers[e.owner] = append(timers[e.owner], e.timer)
		}
	}
	for owner, set := range timers {
		if len(set) > 1 { // of duplicates, the first counts
			slices.SortStableFunc(set, func(a, b Timer) int { return a.Compare(b.ID) })
			timers[owner] = slices.CompactFunc(set, func(a, b Timer) bool { return a.ID == b.ID })
		}
	}
	for _, e := range recoveries {
		set := timers[e.owner]
		i, known := set.index(e.timer.ID)
		if known && e.timer.Since.After(set[i].Gone) {
			set[i].Gone = e.timer.Since
		}
	}
	return timers
}

// entry is one condition: a timer, or the note beside it of when its fault went away.
type entry struct {
	owner      Owner
	timer      Timer
	recovering bool
}

func decodeEntry(c condition, now time.Time) (entry, bool) {
	rest, ours := strings.CutPrefix(string(c.Type), prefix+".")
	if !ours {
		return entry{}, false
	}
	rest, source, _ := strings.Cut(rest, "/")
	owner := Owner{Source: source}
	rest, part, isPart := strings.Cut(rest, "."+partTag)
	if isPart {
		owner.Part = partTag + part
	}
	rest, recovering := strings.CutSuffix(rest, recoveringTag)
	id, known := decodeID(rest)

	t := Timer{ID: id, Fired: c.Status == configv1.ConditionTrue, Since: Stamp(c.LastTransitionTime.Time), Details: decodeDetails(c.Message)}
	if t.Fired || id.Kind == Progress {
		t.Reason = text.Reason(c.Reason, "Unknown")
	}
	if t.Since.After(now) {
		t.Since = now
	}
	wellFormed := !t.Since.IsZero() && (t.Fired || c.Status == configv1.ConditionFalse) && (!isPart || isHash(part))
	if id.Kind == id.Kind.Streak() || id.Kind == Held { // these never fire
		t.Fired, t.Reason = false, ""
	}
	return entry{owner, t, recovering}, known && wellFormed && (!recovering || id.Kind.Recovers())
}

// decodeID reads KIND[.SECONDSs].
func decodeID(s string) (ID, bool) {
	name, delay, hasDelay := strings.Cut(s, ".")
	kind := Kind(name)
	if !hasDelay {
		return kind.Usual(), kind.Turns() != "" || kind == Held
	}
	id := ID{kind, seconds(strings.TrimSuffix(delay, "s"))}
	return id, kind.perDelay() && spellDelay(id.Delay) == "."+delay
}
