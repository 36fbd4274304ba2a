package conditions

import (
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

// Policy is what stays the same between evaluations. Only Release is required.
type Policy struct {
	// Release is the version that this operator belongs to. It is an opaque string.
	Release string
	// Sources are all that must report; one that is missing from an evaluation improves
	// nothing and holds the version. If empty, the reports given are the whole set.
	Sources []string
	// Delays apply where a report sets none, and to absent sources.
	Delays Delays
	// RelatedObjects are those that never change. Together with the reports' they replace those
	// in the status. If neither the policy nor a report has any, the status keeps its own.
	RelatedObjects []configv1.ObjectReference
	// Retire lists condition types that an earlier release wrote, to be removed.
	Retire []configv1.ClusterStatusConditionType
	// MaxMessageBytes bounds each message, between 256 bytes and 32 KiB. The default is 4 KiB.
	MaxMessageBytes int
	// Started is when this process began to collect reports. If the process before had begun to
	// wait for an absent source, the source gets the whole Stall delay again from this time.
	// Repeated restarts do not postpone it further. Package reporter sets it.
	Started time.Time
	// AvailableEarly lets Available turn True in an install without waiting for the version: as
	// soon as every source has reported, and no essential one has an outage or is blind.
	AvailableEarly bool
	// KeepVersions keeps a stored operand version that no report gives, instead of removing it.
	// Set it if a source cannot tell when its list of versions is complete.
	KeepVersions bool
	// Ready makes [Policy.EvaluateResource] add the conditions Ready, Reconciling and Stalled,
	// which kubectl wait, Flux and Helm read. Evaluate ignores it.
	Ready bool
}

const longestMessage = 32 << 10

func messageLimit(p *Policy) int {
	if p.MaxMessageBytes <= 0 {
		return 4 << 10
	}
	return min(max(p.MaxMessageBytes, 256), longestMessage)
}
