package conditions

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/message"
	"github.com/steadystate/steadystate/internal/timer"
	"github.com/steadystate/steadystate/internal/tracker"
)

// Report is all that one source sees now. It replaces the source's earlier reports.
// A Report with no findings and no error is healthy. Only Source is required.
type Report struct {
	// Source names who looked. Keep it the same across releases: timers are stored under it.
	Source   string
	Findings []Finding
	// Versions are the operand versions proven to be running. A source that owes a version
	// and cannot prove it must give an Unfinished finding.
	Versions []configv1.OperandVersion
	// Delays override the policy's for this source.
	Delays Delays
	// Err is what kept the source from looking. The source is then blind: its earlier faults
	// stay, and it holds the version. An error that lasts is Degraded. Findings beside it still
	// count. Role and Delays are not remembered from earlier reports, so set them here too.
	Err error
	// Role says how much the operator depends on this source. The default is Essential.
	Role Role

	// The fields from here on are rarely needed.

	// Parts are things that come and go, such as one router for each IngressController. Each has its name in Source, and timers
	// of its own. List all of them in every report: one that is no longer listed has left, and takes its faults along. While
	// the source is blind, so are its parts. A part takes its unset Role and Delays from its source, and has no parts itself.
	Parts []Report
	// OmitsHealthyParts is for a source with very many parts, which lists only those that have something to say. A part
	// that is not listed is then healthy, and has not left: its faults must stay away for the source's Recovery delay.
	OmitsHealthyParts bool
	// Remaining is how much of a change is left, such as the number of old pods. Each time that
	// it reaches a new low, the Stall delay starts again. Zero means not known.
	Remaining int
	// Completed is how much of it is done, for a change whose goal keeps growing, as when nodes join.
	// Each time that it reaches a new high, the Stall delay starts again too.
	Completed int
	// Revision, if set, names the change that these count, such as a pod template's revision.
	// When it differs, the Stall delay starts again and the best so far is forgotten, so that a
	// second change can make progress too. That is done three times at most until the source has finished.
	Revision string
	// Expires, if set, is when this report becomes too old. From then on it counts as having an error.
	Expires time.Time

	// RelatedObjects are added to the policy's. One that is no longer listed is removed once no
	// source is blind, or holds the version and gives nil. If the policy has none, give an empty list rather than nil to remove the last.
	RelatedObjects []configv1.ObjectReference
	// Conditions are further conditions to publish, such as EvaluationConditionsDetected. Their
	// times are set for you. Only one source may give each type, and none may be one of the four.
	// A condition stays when it is no longer listed, until [Policy].Retire names it.
	Conditions []configv1.ClusterOperatorStatusCondition
	// Extension is a JSON object for status.extension. Nil leaves the stored one alone, and the
	// JSON null removes it. Only one source may give it.
	Extension []byte
}

// Role is how much the operator depends on a source or a part.
type Role string

const (
	// Essential is the default: its outage makes the operator unavailable. On a part it means
	// that the role is not set, so the part takes its source's.
	Essential Role = ""
	// Supporting means that its outage is only Degraded.
	Supporting Role = "Supporting"
	// Optional is like Supporting, and also never holds the version or stalls. Its Progressing still shows.
	Optional Role = "Optional"
	// Informational means that nothing it reports turns a condition or holds the version. It shows in
	// [Policy.Explain] and in the message of a healthy Degraded. It must still report once after each start.
	Informational Role = "Informational"
)

// roleRule is what a role means.
type roleRule struct {
	// essential is whether an outage makes the operator unavailable.
	essential bool
	// required is whether it can hold the version, and so stall.
	required bool
	// ignored is whether it has no timers at all.
	ignored bool
}

var roleRules = map[Role]roleRule{
	Essential:     {essential: true, required: true},
	Supporting:    {required: true},
	Optional:      {},
	Informational: {ignored: true},
}

// Finding is one thing that is not as it should be.
type Finding struct {
	// Effect is what the finding does to the status. An empty or unknown one counts as Degraded.
	Effect Effect
	// Subject is what it is about, such as "deployment/web". The default is the source or part.
	Subject string
	// Reason is a CamelCase word without names or counts: alerts restart when it changes.
	Reason string
	// Message tells the admin what is wrong and what to do. Leave out elapsed times, since
	// every new text is a write. Findings with the same reason and message share a line.
	Message string

	// The fields from here on are rarely needed.

	// Remedy is added to Message once the finding has made a condition unhealthy, also by a stall. It is for
	// advice that would do harm while all is going well, such as to delete a pod.
	Remedy string
	// Since, if known, is when the fault began. A source's findings with the same delay share one
	// wait, which counts from the first of them, even if that one has gone. To give each thing a
	// wait of its own, make it a part or use [TimingSeparate]. After a restart, Since also tells a new fault from the old one,
	// so give it only where the start of this very fault is recorded.
	Since time.Time
	// Delay, if not zero, replaces the source's delay for an Unavailable, Degraded or
	// NotUpgradeable finding. A Paused finding is Degraded after it.
	Delay time.Duration
	// Timing says how the delay is counted. The default suits most faults.
	Timing Timing
	// Grace is time that passes before the delay starts, such as a terminating pod's grace period. On a
	// Progressing or Unfinished finding it is added to the Stall delay, but only for as long as it is reported.
	Grace time.Duration
	// AfterStall adds the source's Stall delay to Grace. It is for code that cannot see the policy,
	// and must give a workload as long to start as a rollout would have. Like a stall, such a fault
	// does not begin while its source is Paused in an install or upgrade.
	AfterStall bool
	// NormalInRollout marks an Unavailable or Degraded finding that a healthy change causes too, such as a Recreate
	// Deployment without pods. Its delay does not start while its source keeps Progressing True and is within [Delays].Stall.
	NormalInRollout bool
	// ExactReason is for reasons that other code made. It keeps one such as "APIServices_Error" as it
	// is, if it has at most 256 letters, digits and any of "_,:-.". On a custom resource it must also
	// pass Kubernetes' validation. Otherwise a reason is made into one CamelCase word.
	ExactReason bool
	// On, for a Note, is the one condition to show it on. It can be any of the four. See also [Recovering].
	On configv1.ClusterStatusConditionType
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
	// Paused means that it cannot go on until something outside it happens: an admin's pause, a missing Secret, its turn. It is
	// like Unfinished, but its source does not stall meanwhile, has its whole Stall delay when it resumes, and no rollout excuses
	// its other findings. Its reason and whole message show wherever the hold does. It is Degraded after its Delay. Without one,
	// it is so only once a release has gone nowhere for three times the Stall delay, and with [Never] not even then.
	Paused Effect = "Paused"
	// Terminal means that it cannot succeed until someone changes something, such as an invalid spec.
	// It holds the version, makes Degraded True at once, and ends at once when it goes.
	Terminal Effect = "Terminal"
	// NotUpgradeable means that the admin must act before a minor upgrade. It makes Upgradeable False.
	NotUpgradeable Effect = "NotUpgradeable"
	// Note is a reason and message to show on Available, Progressing and Degraded while they are healthy.
	Note Effect = "Note"
	// Recovering means that a fault is known to come and go slowly, as when a container runs for minutes between
	// crashes. It is no fault itself. While it is reported, a fault with the usual delay counts as gone only once it has
	// stayed away for this finding's Delay, or that long has passed from its Since. With On set to Available, that
	// goes for an outage that has shown instead.
	Recovering Effect = "Recovering"
)

// Timing is how the delay of a fault is counted.
type Timing string

const (
	// TimingShared is the default. A source's faults with the same delay share one wait, and it goes on
	// until they have stayed away for the Recovery delay.
	TimingShared Timing = ""
	// TimingSeparate keeps short faults of different things from adding up. The wait counts from no earlier
	// than the Since of the oldest fault that is still reported. Since does not shorten it.
	TimingSeparate Timing = "Separate"
	// TimingCumulative is for a Degraded finding that matters if it is there more than half of the time. Its wait
	// runs while it is reported, and runs backwards while it is not. It shows no sooner than an outage would.
	TimingCumulative Timing = "Cumulative"
	// TimingOnePod is for the Unavailable finding of a workload whose only pod may just be moving to another node.
	// It waits 5 minutes, unless an Unavailable delay is set. A resource that keeps Ready is not Ready after the usual minute.
	TimingOnePod Timing = "OnePod"
)

// effectRule is what an effect means.
type effectRule struct {
	// timers are the kinds that wait on such a finding, in the order in which they may fire.
	timers []timer.Kind
	// onlyWithDelay is whether they do so only if the finding has a Delay.
	onlyWithDelay bool
	// asFault decides whose reason an unhealthy condition gets.
	asFault message.Rank
	// work is what it says of its source. Anything but Finished holds the version.
	work tracker.Work
	// pauses is whether its source cannot go on, and so does not stall.
	pauses bool
	// rank says how well it tells what its source is waiting for. Only the best are named.
	rank int
}

var effectRules = map[Effect]effectRule{
	Unavailable:    {timers: []timer.Kind{timer.Outage, timer.Fault}, asFault: message.Outage, work: tracker.Unfinished, rank: 1},
	Degraded:       {timers: []timer.Kind{timer.Fault}},
	Progressing:    {work: tracker.Changing, rank: 3},
	Unfinished:     {work: tracker.Unfinished, rank: 2},
	Paused:         {timers: []timer.Kind{timer.LongPause}, onlyWithDelay: true, work: tracker.Unfinished, pauses: true, rank: 4},
	Terminal:       {timers: []timer.Kind{timer.Terminal}, asFault: message.Terminal, work: tracker.Unfinished, pauses: true, rank: 4},
	NotUpgradeable: {timers: []timer.Kind{timer.Blocker}},
	Note:           {},
	Recovering:     {},
}

// HoldsVersion reports whether r, or one of its parts, keeps a new version from being published.
// While a source has an error, each of its parts holds by its own role. It does not look at Expires.
func (r Report) HoldsVersion() bool {
	components := observer{was: &tracker.Previous{}}.observe([]source{{name: r.Source, report: &r}})
	return slices.ContainsFunc(components, func(c component) bool { return c.HoldsVersion() })
}

func roleOfPart(own, source Role) Role {
	if own == Essential {
		return source
	}
	return own
}

// withParts lists the reports and their parts.
func withParts(reports []Report) []*Report {
	all := make([]*Report, 0, len(reports))
	for i := range reports {
		all = append(all, &reports[i])
		for j := range reports[i].Parts {
			all = append(all, &reports[i].Parts[j])
		}
	}
	return all
}
