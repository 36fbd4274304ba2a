package reporter

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/syncer"
)

// inbox holds each source's latest report. Its reports are never changed, only replaced.
type inbox struct {
	policy conditions.Policy
	// news has a value when a report has changed since the last take.
	news chan struct{}

	mu    sync.Mutex
	slots map[string]*slot
	// claims are the reports that give an extension or further conditions, by source.
	// Only these can be at odds with another source's.
	claims map[string]conditions.Report
}

type slot struct {
	report conditions.Report
	// heard is when the source last reported. It is zero while the source is absent.
	heard time.Time
	// unread is whether the report is newer than the last take.
	unread bool
	// carried is the report with what remains of earlier ones that no take has seen, if anything does.
	carried *conditions.Report
}

func newInbox(policy conditions.Policy) *inbox {
	b := &inbox{policy: policy, news: make(chan struct{}, 1), slots: map[string]*slot{}, claims: map[string]conditions.Report{}}
	for _, name := range policy.Sources {
		b.slots[name] = &slot{}
	}
	return b
}

// put keeps a copy of the report, or refuses it and changes nothing.
func (b *inbox) put(report conditions.Report, now time.Time) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	s, declared := b.slots[report.Source]
	if !declared {
		return fmt.Errorf("source %q is not among the policy's sources %q", report.Source, b.policy.Sources)
	}
	if syncer.Same(&s.report, &report) {
		s.heard = now
		return nil
	}

	own := syncer.Clone(report)
	if err := b.validate(own); err != nil {
		return fmt.Errorf("refusing the report of source %q: %w", own.Source, err)
	}
	delete(b.claims, own.Source)
	if makesClaim(own) {
		b.claims[own.Source] = own
	}
	*s = slot{report: own, heard: now, unread: true, carried: s.carry(own)}
	signal(b.news)
	return nil
}

// validate leaves out the sources that cannot matter, so that its cost does not grow with their number.
func (b *inbox) validate(report conditions.Report) error {
	reports := []conditions.Report{report}
	if makesClaim(report) {
		for source, other := range b.claims {
			if source != report.Source {
				reports = append(reports, other)
			}
		}
	}
	policy := b.policy
	policy.Sources, policy.MayStaySilent, policy.RelatedObjects = nil, nil, nil
	return policy.Validate(reports...)
}

func makesClaim(report conditions.Report) bool {
	return report.Extension != nil || len(report.Conditions) > 0 || slices.ContainsFunc(report.Parts, makesClaim)
}

// carry returns next with what would be lost if it replaced the slot's report, or nil if nothing would.
func (s *slot) carry(next conditions.Report) *conditions.Report {
	if !s.unread {
		return nil
	}
	if merged, carried := syncer.Carry(s.withCarried(), next); carried {
		return &merged
	}
	return nil
}

func (s *slot) withCarried() conditions.Report {
	if s.carried != nil {
		return *s.carried
	}
	return s.report
}

// take returns the reports for a step, and marks them as read. Unless all is set, it returns nil when none has changed.
func (b *inbox) take(all bool) (reports, carried []conditions.Report) {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case <-b.news:
	default:
	}
	for _, s := range b.slots {
		all = all || s.unread
	}
	if !all {
		return nil, nil
	}
	reports, carried = b.list()
	for _, s := range b.slots {
		s.unread, s.carried = false, nil
	}
	return reports, carried
}

// peek returns what a take would, and when each source last reported.
func (b *inbox) peek() (reports, carried []conditions.Report, heard map[string]time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	reports, carried = b.list()
	heard = make(map[string]time.Time, len(reports))
	for _, report := range reports {
		heard[report.Source] = b.slots[report.Source].heard
	}
	return reports, carried, heard
}

// list returns the latest reports, and the same with what they carry, or nil if none carries anything.
func (b *inbox) list() (reports, carried []conditions.Report) {
	reports = make([]conditions.Report, 0, len(b.slots))
	carries := false
	for _, name := range b.policy.Sources {
		if s := b.slots[name]; s.report.Source != "" {
			reports = append(reports, s.report)
			carries = carries || s.carried != nil
		}
	}
	if carries {
		for _, report := range reports {
			carried = append(carried, b.slots[report.Source].withCarried())
		}
	}
	return reports, carried
}

// signal leaves a value in a channel of capacity 1, unless one is there.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
