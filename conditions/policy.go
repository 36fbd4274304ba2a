package conditions

import (
	"cmp"
	"math"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/timer"
)

// Policy is the settings of an evaluation. Only Release is required, and a custom resource needs not even that.
type Policy struct {
	// Release is the version that this operator belongs to. It is an opaque string.
	// For a custom resource, pass its spec.version if it has one, and otherwise leave it empty.
	Release string
	// Sources are all that must report; one that is missing from an evaluation improves
	// nothing and holds the version. If empty, the reports given are the whole set.
	Sources []string
	// Delays apply where a report sets none, and to absent sources.
	Delays Delays
	// RelatedObjects are those that never change. Together with the reports' they replace those
	// in the status. If neither the policy nor a report has any, the status keeps its own.
	RelatedObjects []configv1.ObjectReference
	// Ready makes [Policy.EvaluateResource] add the conditions Ready, Reconciling and Stalled,
	// which kubectl wait, Flux and Helm read. Evaluate ignores it.
	Ready bool

	// The fields from here on are rarely needed.

	// MayStaySilent names those of Sources that may have nothing to report, such as a controller that has no object and
	// so never reconciles. For two minutes from Started such a source is awaited like any other: it holds the version,
	// and its stored faults stay. After that its silence counts as a healthy report.
	MayStaySilent []string
	// Retire lists condition types that an earlier release wrote, to be removed.
	Retire []configv1.ClusterStatusConditionType
	// Started is when this process began to collect reports. A delay that ran out before then,
	// while nobody was looking, starts again instead of turning a condition. Package reporter sets it.
	Started time.Time
	// AvailableEarly lets Available turn True in an install without waiting for the version: as
	// soon as every source has reported, and no essential one has an outage or is blind.
	AvailableEarly bool
	// KeepVersions keeps a stored operand version that no report gives, instead of removing it.
	// Set it if a source cannot tell when its list of versions is complete.
	KeepVersions bool
	// Deleting tells [Policy.EvaluateResource] that the resource is being deleted. It is then
	// Progressing and not Ready, with [ReasonDeleting], and needs no report. Package update sets it.
	Deleting bool
}

// messageLimit is the most bytes in a message of the library's.
const messageLimit = 4 << 10

// Delays say how long something must last before it shows. A zero field takes the default,
// [NoDelay] means at once and [Never] never. Other values are rounded up to whole seconds.
type Delays struct {
	// Unavailable is the wait before Available turns False. An outage does not turn Degraded
	// True any sooner than this either. The default is 1 minute.
	Unavailable time.Duration
	// Degraded is the wait before a fault or an error turns Degraded True. The default is 2 minutes.
	Degraded time.Duration
	// Recovery is how long a fault must stay away to count as gone for Degraded. The default is 30 seconds.
	Recovery time.Duration
	// Stall is how long a source may keep Progressing True without progress, or stay absent,
	// before Degraded turns True. The default is 20 minutes.
	Stall time.Duration
}

// NoDelay is the delay that does not wait, since zero stands for the default.
const NoDelay time.Duration = -1

// Never is the delay that does not end. It is valid wherever a delay is. A fault or an error
// with it turns nothing, and counts towards no bound of the others.
const Never time.Duration = math.MaxInt64

// or fills the unset delays from others.
func (d Delays) or(others Delays) Delays {
	return Delays{
		Unavailable: cmp.Or(d.Unavailable, others.Unavailable),
		Degraded:    cmp.Or(d.Degraded, others.Degraded),
		Recovery:    cmp.Or(d.Recovery, others.Recovery),
		Stall:       cmp.Or(d.Stall, others.Stall),
	}
}

// resolve returns the waits in force, in which zero means at once.
func (d Delays) resolve() timer.Delays {
	d = d.or(Delays{Unavailable: time.Minute, Degraded: 2 * time.Minute, Recovery: 30 * time.Second, Stall: 20 * time.Minute})
	return timer.Delays{Unavailable: roundUp(d.Unavailable), Degraded: roundUp(d.Degraded), Recovery: roundUp(d.Recovery), Stall: roundUp(d.Stall)}
}

// roundUp returns a delay that can be stored: whole seconds, or Never.
func roundUp(d time.Duration) time.Duration {
	if d.Abs() > timer.LongestDelay { // a sum with Never has overflowed
		return Never
	}
	return (max(d, 0) + time.Second - 1).Truncate(time.Second)
}

// sum adds two delays that are rounded.
func sum(a, b time.Duration) time.Duration {
	if a == Never || b == Never {
		return Never
	}
	return roundUp(a + b)
}
