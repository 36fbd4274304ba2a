package conditions

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const maxSources = 1024

// member is a source of the set and its report, which is nil while the source is absent.
type member struct {
	name   string
	report *Report
}

// source is a member that has something to say, or had.
type source struct {
	member
	key      string    // the name as it appears in timer types
	findings []Finding // cleaned up
	delays   Delays    // resolved
	stored   []timer   // from the previous status
	// rolling is whether it keeps Progressing True and is still within its time.
	rolling bool
}

// blind reports whether the source's findings may be incomplete.
func (m member) blind() bool { return m.report == nil || m.report.Err != nil }

func (s *source) holdsVersion() bool {
	return slices.ContainsFunc(s.findings, func(f Finding) bool { return f.Effect.holdsVersion() })
}

func (s *source) has(effect Effect) bool {
	return slices.ContainsFunc(s.findings, func(f Finding) bool { return f.Effect == effect })
}

// matchReports pairs the declared sources with their reports.
func matchReports(declared []string, reports []Report) ([]member, error) {
	size := len(declared)
	if size == 0 {
		size = len(reports)
	}
	if size == 0 {
		return nil, errors.New("no source is declared and none reported")
	}
	if size > maxSources {
		return nil, fmt.Errorf("%d sources are more than the limit of %d", size, maxSources)
	}

	var index memberIndex
	members := make([]member, size)
	for i := range members {
		if len(declared) > 0 {
			members[i].name = declared[i]
		} else {
			members[i].name = reports[i].Source
		}
		slot := index.slot(members, members[i].name)
		switch {
		case members[i].name == "":
			return nil, errors.New("a source has no name")
		case *slot != 0:
			return nil, fmt.Errorf("source %q is given twice", members[i].name)
		}
		*slot = uint16(i + 1)
	}
	for i := range reports {
		name := reports[i].Source
		position := *index.slot(members, name)
		switch {
		case position == 0:
			return nil, fmt.Errorf("source %q is not among the policy's sources", name)
		case members[position-1].report != nil:
			return nil, fmt.Errorf("source %q reported twice", name)
		}
		members[position-1].report = &reports[i]
	}
	return members, nil
}

// memberIndex is a hash table of positions in a list of members, counted from 1.
// Unlike a map it lives on the stack, so allocations do not grow with the number of sources.
type memberIndex [2 * maxSources]uint16

// slot returns the entry for name, which is 0 if no member of that name has been entered.
func (x *memberIndex) slot(members []member, name string) *uint16 {
	for h := hashName(name); ; h++ {
		slot := &x[h%uint64(len(x))]
		if *slot == 0 || members[*slot-1].name == name {
			return slot
		}
	}
}

// gatherSources keeps the members that matter, with their findings and stored timers.
// unproven holds further findings by source name.
func (e *evaluation) gatherSources(members []member, unproven map[string][]Finding) {
	stored := readTimers(e.previous.Conditions, e.now)
	for _, m := range members {
		quiet := !m.blind() && len(m.report.Findings) == 0 && len(unproven[m.name]) == 0
		if quiet && len(stored) == 0 {
			continue
		}
		key := sourceKey(m.name)
		timers := timersOf(stored, key)
		if quiet && len(timers) == 0 {
			continue
		}
		s := source{member: m, key: key, stored: timers}
		var own Delays
		if m.report != nil {
			own = m.report.Delays
			s.findings = cleanFindings(m.name, m.report.Findings, unproven[m.name])
		}
		s.delays = own.resolve(e.policy.Delays)
		e.sources = append(e.sources, s)
	}
	slices.SortFunc(e.sources, func(a, b source) int { return strings.Compare(a.name, b.name) })
}
