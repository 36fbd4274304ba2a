package librarygo

import (
	"slices"
	"strings"
	"sync"

	"k8s.io/klog/v2"

	"github.com/steadystate/steadystate/conditions"
)

// shadow tells the reporter's differences, and one more. library-go may publish a release before the shadow's first
// read. The two then agree on the version, and only the workloads show that it was early. A nil shadow doubts nothing.
type shadow struct {
	tell func([]conditions.Change)

	mu                 sync.Mutex
	differences, early []conditions.Change
	// proven is whether the workloads have been seen to run the release, after the time to apply it.
	proven bool
}

func newShadow(name string, tell func([]conditions.Change)) *shadow {
	if tell == nil {
		tell = func(differences []conditions.Change) {
			klog.Infof("steadystate would differ from clusteroperator/%s in %d ways: %v", name, len(differences), differences)
		}
	}
	return &shadow{tell: tell}
}

func (s *shadow) differs(differences []conditions.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.differences = differences
	s.tell(slices.Concat(s.differences, s.early))
}

func (s *shadow) doubtsVersion() bool { return s != nil && !s.proven }

func (s *shadow) sees(workloads []conditions.Report, pending, starting bool, release string) {
	if s == nil {
		return
	}
	var holders []string
	for _, w := range workloads {
		if w.HoldsVersion() && !pending {
			holders = append(holders, w.Source)
		}
	}
	var early []conditions.Change
	if len(holders) > 0 {
		early = []conditions.Change{{Operand: "operator", From: release, To: release, Message: "it is published, but still held by " + strings.Join(holders, ", ")}}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.proven = !pending && !starting && len(holders) == 0
	if !slices.Equal(early, s.early) {
		s.early = early
		s.tell(slices.Concat(s.differences, s.early))
	}
}
