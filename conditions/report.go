package conditions

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

// Report is all that one source sees now. It replaces the source's earlier reports.
// A Report with no findings and no error is healthy.
type Report struct {
	// Source names who looked. Keep it the same across releases: timers are stored under it.
	Source   string
	Findings []Finding
	// Versions are the operand versions proven to be running. A source that owes a version
	// and cannot prove it must give an Unfinished finding.
	Versions []configv1.OperandVersion
	// Delays override the policy's for this source.
	Delays Delays
	// Err is what kept the source from looking. The source then improves nothing and holds
	// the version, and an error that lasts is Degraded.
	Err error
}

// Finding is one thing that is not as it should be.
type Finding struct {
	// Effect is what the finding does to the status. An empty or unknown one counts as Degraded.
	Effect Effect
	// Subject is what it is about, such as "deployment/web". The default is the source.
	Subject string
	// Reason is a CamelCase word without names or counts: alerts restart when it changes.
	Reason string
	// Message tells the admin what is wrong and what to do. Leave out elapsed times, since
	// every new text is a write. Findings with the same reason and message share a line.
	Message string
	// Since, if known, is when the evidence began to hold. The delay counts from then.
	Since time.Time
	// Delay, if not zero, replaces the source's delay for an Unavailable, Degraded or
	// NotUpgradeable finding.
	Delay time.Duration
	// NormalInRollout marks an Unavailable or Degraded finding that a healthy change causes too,
	// such as a Recreate Deployment without pods. Its delay does not start while its source
	// keeps Progressing True and is within [Delays].Stall.
	NormalInRollout bool
}

// Effect is what a Finding does to the status.
type Effect string

const (
	// Unavailable means that part of the component does not work. It holds the version,
	// and if it lasts it makes Available False and Degraded True.
	Unavailable Effect = "Unavailable"
	// Degraded means that it works, but worse than wanted. If it lasts it makes Degraded True.
	Degraded Effect = "Degraded"
	// Progressing means that a change is under way. It makes Progressing True and holds the version.
	Progressing Effect = "Progressing"
	// Unfinished means not yet as wanted, with no proof of a change. It holds the version and
	// keeps its source's Progressing going, but never starts it.
	Unfinished Effect = "Unfinished"
	// NotUpgradeable means that the admin must act before a minor upgrade. It makes Upgradeable False.
	NotUpgradeable Effect = "NotUpgradeable"
	// Note is a reason and message to show on Available, Progressing and Degraded while they are healthy.
	Note Effect = "Note"
)

// HoldsVersion reports whether r keeps a new version from being published.
func (r Report) HoldsVersion() bool {
	return r.Err != nil || slices.ContainsFunc(r.Findings, Finding.holdsVersion)
}

func (f Finding) holdsVersion() bool {
	return f.Effect == Progressing || f.Effect == Unfinished || f.Effect == Unavailable
}
