package released

import (
	"slices"
	"strings"
)

// source is a member of the set that has something to say, or had.
type source struct {
	name     string
	report   *Report   // nil while it is absent
	key      string    // the name as it appears in timer types
	findings []Finding // cleaned up
	delays   Delays    // resolved
	stored   []timer   // from the previous status
	// rolling is whether it keeps Progressing True and is still within its time, and changing
	// whether it does so for a change that it reported, rather than just by holding a release.
	rolling, changing bool
}

// blind reports whether the source's findings may be incomplete.
func (s *source) blind() bool { return s.report == nil || s.report.Err != nil }

func (s *source) holdsVersion() bool {
	return Report{Findings: s.findings}.HoldsVersion()
}

func (s *source) has(effect Effect) bool {
	for i := range s.findings {
		if s.findings[i].Effect == effect {
			return true
		}
	}
	return false
}

// pick returns the findings that pass.
func (s *source) pick(pass func(Effect) bool) []*Finding {
	var picked []*Finding
	for i := range s.findings {
		if pass(s.findings[i].Effect) {
			picked = append(picked, &s.findings[i])
		}
	}
	return picked
}

// gatherSources keeps the members that matter, with their findings and stored timers.
// unproven holds further findings by source name.
func (e *evaluation) gatherSources(set *memberSet, unproven map[string][]Finding) {
	stored := readTimers(e.previous.Conditions, e.now)
	for i := range stored {
		if key := stored[i].key; i == 0 || key != stored[i-1].key {
			if own := set.find(hashInKey(key), func(name string) bool { return sourceKey(name) == key }); own != nil {
				own.timers = uint32(i + 1)
			}
		}
	}

	matter, total := make([]int, 0, 32), 0
	for i := range set.slots {
		r := set.report(i)
		if r == nil || r.Err != nil || len(r.Findings) > 0 || set.slots[i].timers != 0 || unproven != nil && unproven[r.Source] != nil {
			matter = append(matter, i)
		}
		if r != nil {
			total += len(r.Findings)
		}
	}
	slices.SortFunc(matter, func(a, b int) int { return strings.Compare(set.name(a), set.name(b)) })

	e.sources = make([]source, len(matter))
	findings := make([]Finding, 0, total)
	for n, i := range matter {
		s := &e.sources[n]
		s.name, s.report = set.name(i), set.report(i)
		if first := set.slots[i].timers; first != 0 {
			s.stored = leadingTimers(stored[first-1:])
			s.key = s.stored[0].key
		} else {
			s.key = sourceKey(s.name)
		}
		var own Delays
		if s.report != nil {
			own = s.report.Delays
			first := len(findings)
			findings = append(append(findings, s.report.Findings...), unproven[s.name]...)
			s.findings = findings[first:]
			cleanFindings(s.name, s.findings)
		}
		s.delays = own.resolve(e.policy.Delays)
	}
}

// leadingTimers returns those at the start of the list that belong to one source.
func leadingTimers(list []timer) []timer {
	n := 1
	for n < len(list) && list[n].key == list[0].key {
		n++
	}
	return list[:n:n]
}
