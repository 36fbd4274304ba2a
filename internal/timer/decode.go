package timer

import (
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/text"
)

// Decode returns the timers among the conditions, and passes over those that it does not understand.
// A time after now counts as now: a clock that ran ahead must not postpone a verdict.
func Decode(list []configv1.ClusterOperatorStatusCondition, now time.Time) map[Owner]Set {
	timers := map[Owner]Set{}
	var recoveries []entry
	for _, c := range list {
		e, ok := decodeEntry(c, now)
		switch {
		case !ok:
		case e.recovering:
			recoveries = append(recoveries, e)
		case timers[e.owner] == nil:
			timers[e.owner] = Set{e.timer.ID: e.timer}
		case timers[e.owner][e.timer.ID].Since.IsZero(): // of duplicates, the first counts
			timers[e.owner][e.timer.ID] = e.timer
		}
	}
	for _, e := range recoveries {
		t, known := timers[e.owner][e.timer.ID]
		if known && e.timer.Since.After(t.Gone) {
			t.Gone = e.timer.Since
			timers[e.owner][t.ID] = t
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
