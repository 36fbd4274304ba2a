package timer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
)

// Decode returns the timers among the conditions, and passes over those that it does not understand.
// A time after now counts as now: a clock that ran ahead must not keep a fault from showing.
func Decode(list []configv1.ClusterOperatorStatusCondition, now time.Time) All {
	first := slices.IndexFunc(list, func(c condition) bool { return Is(string(c.Type)) })
	if first < 0 {
		return nil
	}
	timers := make(All, 0, len(list)-first)
	var recoveries []entry
	for _, c := range list[first:] {
		e, understood := decodeEntry(c, now)
		switch {
		case !understood:
		case e.recovering:
			recoveries = append(recoveries, e)
		default:
			timers = append(timers, Owned{e.owner, Set{e.timer}})
		}
	}
	timers = byOwner(timers)
	for _, e := range recoveries {
		set := timers.Of(e.owner)
		i, known := set.index(e.timer.ID)
		if known && e.timer.since.After(set[i].cleared) {
			set[i] = set[i].Resume().Clear(e.timer.since).Freeze(set[i].freeze)
		}
	}
	return timers
}

// byOwner sorts single timers, and joins those of each owner. Of duplicates, the first counts.
func byOwner(singles All) All {
	slices.SortStableFunc(singles, func(a, b Owned) int { return cmp.Or(a.Owner.Compare(b.Owner), a.Set[0].Compare(b.Set[0].ID)) })
	singles = slices.CompactFunc(singles, func(a, b Owned) bool { return a.Owner == b.Owner && a.Set[0].ID == b.Set[0].ID })
	joined := singles[:0]
	for _, single := range singles {
		last := len(joined) - 1
		if last >= 0 && joined[last].Owner == single.Owner {
			joined[last].Set = append(joined[last].Set, single.Set...)
		} else {
			joined = append(joined, single)
		}
	}
	return joined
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

	since := status.WholeSeconds(c.LastTransitionTime.Time)
	wellFormed := !since.IsZero() && (c.Status == configv1.ConditionTrue || c.Status == configv1.ConditionFalse) && (!isPart || isHash(part))
	if !known || !wellFormed || recovering && !id.Kind.Spec().Recovers && id.Kind != Outage {
		return entry{}, false
	}

	since = status.Earliest(since, now)
	t := withDetails(Start(id, since), c.Message)
	if c.Status == configv1.ConditionTrue && id.Kind.Spec().Firing != "" {
		t = t.Fire(since)
	}
	if t.Fired() || id.Kind == Progress {
		t.Reason = text.ExactReason(c.Reason, "Unknown")
	}
	return entry{owner, t, recovering}, true
}

// decodeID reads KIND[.SECONDSs].
func decodeID(s string) (ID, bool) {
	name, delay, hasDelay := strings.Cut(s, ".")
	kind := kindNamed(name)
	if !hasDelay {
		return kind.Usual(), kind != None
	}
	id := ID{kind, seconds(strings.TrimSuffix(delay, "s"))}
	return id, kind.Spec().PerDelay && spellDelay(id.Delay) == "."+delay
}
