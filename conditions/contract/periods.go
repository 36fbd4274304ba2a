package contract

import (
	"fmt"
	"time"
)

// period is a length of time in a history. If it is still open, to is the history's end.
type period struct {
	from, to time.Time
	open     bool
}

func (p period) length() time.Duration { return p.to.Sub(p.from) }

func (p period) overlaps(other period) bool {
	return !p.to.Before(other.from) && !p.from.After(other.to)
}

// instant is a period that takes no time.
func instant(t time.Time) period { return period{from: t, to: t} }

// run is snapshots that follow each other, history[first:end].
type run struct{ first, end int }

// runs returns the longest runs of snapshots that match.
func runs(history []Snapshot, match func(Snapshot) bool) []run {
	var found []run
	for i, s := range history {
		switch last := len(found) - 1; {
		case !match(s):
		case last >= 0 && found[last].end == i:
			found[last].end++
		default:
			found = append(found, run{i, i + 1})
		}
	}
	return found
}

// period takes each status to hold until the next. The condition's own time, where it changed at
// either end, is more exact than the time at which the change was seen.
func (r run) period(history []Snapshot, typ conditionType) period {
	from := changeTime(history, r.first, typ)
	if r.end == len(history) {
		return period{from: from, to: history[r.end-1].Time, open: true}
	}
	return period{from: from, to: changeTime(history, r.end, typ)}
}

// changeTime returns the lastTransitionTime at a snapshot if it can be that of a change since the
// snapshot before, and otherwise the snapshot's time.
func changeTime(history []Snapshot, i int, typ conditionType) time.Time {
	c := history[i].condition(typ)
	stamp := c.LastTransitionTime.Time
	switch {
	case stamp.IsZero() || stamp.After(history[i].Time):
		return history[i].Time
	case i == 0:
		return stamp
	case history[i-1].condition(typ).Status == c.Status:
		return history[i].Time
	case stamp.Before(history[i-1].Time):
		return history[i-1].Time
	}
	return stamp
}

// addDuring adds an error that was there for a period.
func (v *violations) addDuring(p period, rule Rule, typ conditionType, format string, args ...any) {
	v.add(SeverityError, rule, typ, format, args...)
	added := &(*v)[len(*v)-1]
	added.Since = p.from.UTC()
	if !p.open {
		added.Until = p.to.UTC()
	}
}

// addRuns adds one error for a condition that was wrong in each of the runs, if there are any.
func (v *violations) addRuns(history []Snapshot, wrong []run, rule Rule, typ conditionType, circumstance string) {
	if len(wrong) == 0 {
		return
	}
	p, c := wrong[0].period(history, typ), history[wrong[0].first].condition(typ)
	what := string(c.Status)
	if what == "" {
		what = "missing"
	}
	if c.Reason != "" {
		what += " (" + c.Reason + ")"
	}
	if len(wrong) > 1 {
		what += fmt.Sprintf(", the first of %d times", len(wrong))
	}
	v.addDuring(p, rule, typ, "at %s, %s, %s was %s", rfc3339(p.from), circumstance, typ, what)
}

func rfc3339(t time.Time) string { return t.UTC().Format(time.RFC3339) }
