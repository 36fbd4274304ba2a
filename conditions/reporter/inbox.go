package reporter

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/steadystate/steadystate/conditions"
)

// inbox holds each source's latest report.
type inbox struct {
	sources []string
	// news has a value when a report has changed since the last read.
	news chan struct{}

	mu     sync.Mutex
	slots  map[string]*slot
	serial uint64
}

type slot struct {
	report conditions.Report
	serial uint64 // of the put that filled it; 0 while the source is absent
	// progress holds Progressing findings that no stored status has seen. The proof of a rollout can
	// be gone by the next report, which then only says Unfinished.
	progress []conditions.Finding
}

// mail is the reports to evaluate.
type mail struct {
	reports []conditions.Report
	serial  uint64
	// carried is whether any has findings from an earlier report, and so must be evaluated again without.
	carried bool
}

func newInbox(sources []string) *inbox {
	b := &inbox{sources: sources, news: make(chan struct{}, 1), slots: make(map[string]*slot, len(sources))}
	for _, name := range sources {
		b.slots[name] = &slot{}
	}
	return b
}

func (b *inbox) put(report conditions.Report) error {
	report.Findings, report.Versions = slices.Clone(report.Findings), slices.Clone(report.Versions)
	if report.Err != nil {
		report.Err = errors.New(report.Err.Error())
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	s, declared := b.slots[report.Source]
	if !declared {
		return fmt.Errorf("source %q is not among the policy's sources %q", report.Source, b.sources)
	}
	if s.serial != 0 && sameReport(s.report, report) {
		return nil
	}
	b.serial++
	s.report, s.serial = report, b.serial
	if progress := progressOf(report); len(progress) > 0 || !report.HoldsVersion() {
		s.progress = progress
	}
	select {
	case b.news <- struct{}{}:
	default:
	}
	return nil
}

func (b *inbox) read() mail {
	b.mu.Lock()
	defer b.mu.Unlock()
	select {
	case <-b.news:
	default:
	}
	m := mail{serial: b.serial}
	for _, name := range b.sources {
		s := b.slots[name]
		if s.serial == 0 {
			continue
		}
		report := s.report
		if len(s.progress) > 0 && len(progressOf(report)) == 0 {
			report.Findings, m.carried = slices.Concat(report.Findings, s.progress), true
		}
		m.reports = append(m.reports, report)
	}
	return m
}

// delivered notes that a status computed from m is stored.
func (b *inbox) delivered(m mail) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, s := range b.slots {
		if s.serial <= m.serial {
			s.progress = nil
		}
	}
}

func progressOf(report conditions.Report) []conditions.Finding {
	return slices.DeleteFunc(slices.Clone(report.Findings), func(f conditions.Finding) bool { return f.Effect != conditions.Progressing })
}

func sameReport(a, b conditions.Report) bool {
	return a.Delays == b.Delays && slices.Equal(a.Findings, b.Findings) && slices.Equal(a.Versions, b.Versions) &&
		(a.Err == nil) == (b.Err == nil) && (a.Err == nil || a.Err.Error() == b.Err.Error())
}
