// Package syncer makes the decisions of a reporter: what the status is, when to ask the server,
// and what to write. They are all in [Step], which is pure. Package reporter runs it against a
// clock and a client, and conditionstest.Story and the fleet simulation run it in virtual time.
//
// A sync is one visit to the server. It begins when a [Plan] says so, reads the object one or more times, may write it after each
// read, and ends with [Done] or [Failed]. Reports and time move the status all the while, so a delay never depends on the server.
package syncer

import (
	"cmp"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
)

type (
	operatorStatus = configv1.ClusterOperatorStatus
	condition      = configv1.ClusterOperatorStatusCondition
)

// Config is what stays the same for the life of a reporter.
type Config struct {
	Policy conditions.Policy
	Pace   Pace
	// Shadow compares the status with the live one instead of writing it.
	Shadow bool
}

// Event is what happened to the sync.
type Event int

const (
	// Nothing means that only time passed, or that reports came.
	Nothing Event = iota
	// Read means that the sync has read the object.
	Read
	// Done means that the sync has ended, and that the server has what it was to write.
	Done
	// Failed means that the sync has given up. Its write may have been stored all the same.
	Failed
)

// Input is all that is new to one step. The memory keeps parts of it, so it must not change later.
type Input struct {
	Now   time.Time
	Event Event
	// Live and UID are the object's, after a Read.
	Live configv1.ClusterOperatorStatus
	UID  types.UID
	// Reports are each source's latest, or nil if none has changed.
	Reports []conditions.Report
	// Carried, if not nil, is Reports with what [Carry] saved. It is evaluated first.
	Carried []conditions.Report
	// Watched, if not nil, is the status that an informer has. It is empty for an object that is
	// missing. A cache can be behind, so this only ever leads to a read.
	Watched *configv1.ClusterOperatorStatus
	// Flush is the newest request to store the whole status without the wait of a routine write.
	Flush Ticket
}

// Ticket numbers the requests to flush, from 1.
type Ticket uint64

// Plan is what to do after a step.
type Plan struct {
	// Sync says to begin one now.
	Sync bool
	// FromLast lets that sync begin with the object that the last one ended with, in place of a request. It has
	// something to write, and the write meets a conflict if the object has changed.
	FromLast bool
	// Write, after a Read, is the status to store. Nil leaves the object alone.
	Write *configv1.ClusterOperatorStatus
	// Announce says that there is news in Changes, even if that is empty: a write turned out to
	// be stored, or a shadow's lasting differences from the live status are not what they were.
	Announce bool
	Changes  []conditions.Change
	// Wake is when to step again even if nothing happens. Zero means no need.
	Wake time.Time
}

// Memory is all that a reporter knows. It is a value: a step leaves the one it was given as it was.
type Memory struct {
	config Config
	stage  stage
	// backlog is what was reported until the stage became running.
	backlog []backlogEntry

	reports []conditions.Report
	// status is what follows from the reports, and next is when it changes by time alone.
	status operatorStatus
	next   time.Time

	// unclaimed is the last status that claimed no more than the stored one.
	unclaimed operatorStatus

	// live is what the server has, as far as is known, and uid is the object that has it.
	live operatorStatus
	uid  types.UID
	// stored is the last status there that was not someone's edit.
	stored operatorStatus
	// sent is the last write, until it is known to be stored. A request that timed out may yet be.
	sent *write
	// inFlight is whether that write has had neither a reply nor a Read after it.
	inFlight bool
	// storedTimers are the groups of timers in which this process has stored a change.
	storedTimers timerGroups
	// watched is the last Input.Watched since a sync began. One from before is no newer than its read.
	watched *operatorStatus

	// comparison and hold are a shadow's.
	comparison comparison
	hold       hold

	// flushed is the last request to flush that was served.
	flushed Ticket

	schedule schedule
}

// stage says how far a reporter trusts the live status.
type stage int

const (
	// unread has seen no status yet, and so has none of its own.
	unread stage = iota
	// adopted has started from the live status, and starts again if that changes: the last write
	// of the leader before may arrive late.
	adopted
	// running has finished a sync. A change to its part of the status is an edit to repair.
	running
)

// Start returns the memory of a reporter that starts now.
func Start(config Config, now time.Time) Memory {
	config.Policy.Started, config.Policy.Release = now, text.Line(config.Policy.Release) // as it is stored
	return Memory{config: config, schedule: newSchedule(config.Pace, now)}
}

// Step returns the memory that follows from the input, and what to do.
//
// The error is Evaluate's, for reports that the caller should have refused. The status then stays
// as it was, and the memory and the plan are still the ones to use.
func Step(m Memory, in Input) (Memory, Plan, error) {
	m.schedule = m.schedule.notAfter(in.Now)
	m = m.record(in)
	m.watched = cmp.Or(in.Watched, m.watched)

	var plan Plan
	switch in.Event {
	case Read:
		m.inFlight = false
		m, plan = m.recognizeWrite(in.Live)
		m = m.observe(in)
	case Done:
		m, plan = m.finish()
	case Failed:
		m.schedule = m.schedule.failed(in.Now)
	case Nothing:
	}

	m, err := m.advance(in)

	switch {
	case in.Event == Read && m.config.Shadow:
		m, plan = m.compare(in)
	case in.Event == Read:
		m, plan.Write = m.planWrite(in)
	}
	if !m.schedule.sync.open {
		m.schedule, plan.Sync, plan.Wake = m.schedule.plan(m.urgency(in), in.Now)
	}
	if plan.Sync {
		plan.FromLast = m.writesFromLast()
		m.schedule.sync.fromLast, m.watched = plan.FromLast, nil
	}
	plan.Wake = status.Earliest(status.Earliest(plan.Wake, m.next), m.hold.wake(in.Now))
	return m, plan, err
}

// advance brings the status up to the input's reports and time.
func (m Memory) advance(in Input) (Memory, error) {
	if in.Reports != nil {
		m.reports = in.Reports
	}
	due := !m.next.IsZero() && !m.next.After(in.Now)
	hasNews := in.Reports != nil || in.Event == Read || due
	if m.stage == unread || !hasNews {
		return m, nil
	}
	if in.Carried != nil {
		m, _ = m.evaluate(in.Carried, in.Now) // it fails if another source has taken over what was carried
	}
	m, err := m.evaluate(m.reports, in.Now)
	if m.config.Shadow {
		m = m.withHold(in.Now)
	}
	return m, err
}

func (m Memory) evaluate(reports []conditions.Report, now time.Time) (Memory, error) {
	m.unclaimed = m.lastUnclaimed()
	result, err := m.config.Policy.Evaluate(m.status, now, reports...)
	if err == nil && m.mayTakeBack() {
		result = m.takeBack(result, reports, now)
	}
	m.status, m.next = result.Status, result.Next
	return m, err
}

// Status returns the status as it would be written now. It is empty until the first Read.
func (m Memory) Status(now time.Time) configv1.ClusterOperatorStatus {
	return withStoredTimes(m.status, m.live, m.stored, now)
}

// Known reports whether there has been a Read.
func (m Memory) Known() bool { return m.stage != unread }

// Published reports whether the server is known to have the release as its operator version.
func (m Memory) Published() bool {
	return m.stage != unread && conditions.Version(m.stored) == m.config.Policy.Release
}

// Flushed returns the last request to flush that was served: the server has had the whole status
// as of a Read whose input held that ticket.
func (m Memory) Flushed() Ticket { return m.flushed }

// Explain explains the status. It gives nothing until the first Read.
func (m Memory) Explain(now time.Time) ([]conditions.Explanation, error) {
	if m.stage == unread {
		return nil, nil
	}
	return m.config.Policy.Explain(m.status, now, m.reports...)
}
