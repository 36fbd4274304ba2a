//go:build !race

package search

import (
	"slices"
	"strconv"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/timer"
)

type (
	status    = configv1.ClusterOperatorStatus
	condition = configv1.ClusterOperatorStatusCondition
)

// now is the time of every move. The stored times move back instead.
var now = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// operator is all that the library can know of the past.
type operator struct {
	status  status
	release string
	started time.Time
	// behind is how many generations the status is behind its resource.
	behind int64
}

// evaluator returns the operator after one evaluation, and when to evaluate next.
type evaluator func(o operator, policy conditions.Policy, at time.Time, reports []conditions.Report) (operator, time.Time)

func clusterOperator(o operator, policy conditions.Policy, at time.Time, reports []conditions.Report) (operator, time.Time) {
	result, err := policy.Evaluate(o.status, at, reports...)
	if err != nil {
		panic(err)
	}
	o.status = result.Status
	return o, result.Next
}

// resource evaluates a custom resource.
func resource(o operator, policy conditions.Policy, at time.Time, reports []conditions.Report) (operator, time.Time) {
	const generation = 10
	policy.Ready = true
	stored := conditions.ResourceStatus{Version: conditions.Version(o.status)}
	for _, c := range o.status.Conditions {
		stored.Conditions = append(stored.Conditions, metav1.Condition{
			Type: string(c.Type), Status: metav1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
			LastTransitionTime: c.LastTransitionTime, ObservedGeneration: generation - o.behind,
		})
	}
	result, err := policy.EvaluateResource(stored, generation, at, reports...)
	if err != nil {
		panic(err)
	}

	o.status, o.behind = status{}, generation-result.ObservedGeneration
	if result.Status.Version != "" {
		o.status.Versions = []configv1.OperandVersion{{Name: "operator", Version: result.Status.Version}}
	}
	for _, c := range result.Status.Conditions {
		o.status.Conditions = append(o.status.Conditions, condition{
			Type: configv1.ClusterStatusConditionType(c.Type), Status: configv1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
			LastTransitionTime: c.LastTransitionTime,
		})
	}
	return o, result.Next
}

func (o operator) policy(m move) conditions.Policy {
	return conditions.Policy{
		Release: o.release, Sources: sources[:len(m.sights)], Started: o.started,
		Delays: conditions.Delays{Unavailable: unavailable * tick, Degraded: degraded * tick, Recovery: recovery * tick, Stall: stall * tick},
	}
}

// meet returns the operator as a move finds it at that time.
func (o operator) meet(m move, at time.Time) operator {
	if m.restart {
		o.started = at
	}
	if m.release != "" {
		o.release = m.release
	}
	if m.edit {
		o.behind = min(o.behind+1, 2)
	}
	return o
}

func (o operator) is(typ configv1.ClusterStatusConditionType, want configv1.ConditionStatus) bool {
	c, _ := conditions.Find(o.status.Conditions, typ)
	return c.Status == want
}

// pending reports whether a release is yet to be published.
func (o operator) pending() bool { return conditions.Version(o.status) != o.release }

// unhealthy has a bit for each of Available, Degraded and Upgradeable.
func (o operator) unhealthy() (bits int) {
	for i, bad := range []bool{o.is("Available", "False"), o.is("Degraded", "True"), o.is("Upgradeable", "False")} {
		if bad {
			bits |= 1 << i
		}
	}
	return bits
}

func (o operator) trueOfThree() (count int) {
	for _, typ := range []configv1.ClusterStatusConditionType{"Ready", "Reconciling", "Stalled"} {
		if o.is(typ, "True") {
			count++
		}
	}
	return count
}

// overdue reports whether a wait was seen to run out, although it could not show.
func (o operator) overdue() bool {
	return slices.ContainsFunc(o.status.Conditions, func(c condition) bool { return strings.Contains(c.Message, "overdue=true") })
}

func (o operator) timers() string {
	c, _ := conditions.Find(o.status.Conditions, "steadystate.timers")
	return "\n    " + strings.ReplaceAll(c.Message, "\n", "\n    ")
}

// older returns the operator so many ticks later, with each time capped where no deadline is left.
func (o operator) older(ticks int) operator {
	started, counted := now.Add(-min(now.Sub(o.started.Add(-time.Duration(ticks)*tick)), never*tick)), false
	age := func(t time.Time, oldest int, counts bool) time.Time {
		limit := time.Duration(oldest) * tick
		if !counts {
			return now.Add(-limit)
		}
		t = now.Add(-min(now.Sub(t.Add(-time.Duration(ticks)*tick)), limit))
		counted = counted || t.Before(started)
		return t
	}

	timers := timer.Decode(o.status.Conditions, now)
	for i, owned := range timers {
		timers[i].Set = slices.DeleteFunc(owned.Set, func(t timer.Timer) bool { return t.Kind == timer.Wording })
		for j, t := range timers[i].Set {
			timers[i].Set[j] = aged(t, age)
		}
	}
	o.status.Conditions = slices.DeleteFunc(slices.Clone(o.status.Conditions), func(c condition) bool { return conditions.IsTimer(c.Type) })
	o.status.Conditions = append(o.status.Conditions, timer.Encode(timers)...)
	for i, c := range o.status.Conditions {
		oldest := never // older than any timer, as it is unless someone edits the status
		if c.Type == "Reconciling" {
			oldest = stall + 1
		}
		o.status.Conditions[i].LastTransitionTime.Time = age(c.LastTransitionTime.Time, oldest, c.Type == "Reconciling" && c.Status == "True")
	}
	o.started = time.Time{}
	if counted { // otherwise the start makes no difference
		o.started = started
	}
	return o
}

// aged moves a timer's times back. age is told past which a time decides nothing, and whether it does before.
func aged(t timer.Timer, age func(t time.Time, oldest int, counts bool) time.Time) timer.Timer {
	oldest, isRecord := long+1, t.Kind.Turns() == ""
	if t.Fired() || isRecord || t.Kind == timer.Release || t.Kind == timer.Unwell {
		oldest = longStop + 1
	}
	since := age(t.Since(), oldest, !t.Fired() && !isRecord)
	next := timer.Start(t.ID, since)
	next.Reason, next.Details, next.Returned = t.Reason, t.Details, time.Time{}
	switch {
	case t.Fired():
		next = next.Fire(since)
	case t.RanOut():
		next = next.Suppress()
	}
	if !t.Cleared().IsZero() {
		next = next.Clear(age(t.Cleared(), recovery, true))
	}
	return next.Freeze(t.Frozen())
}

var someRestarts = strings.NewReplacer("restarts=1", "restarts=3", "restarts=2", "restarts=3")

// withOneFreshStart uses up all fresh starts of a timer that has taken any. The graphs are then ten times smaller.
func (o operator) withOneFreshStart() operator {
	for i, c := range o.status.Conditions {
		if conditions.IsTimer(c.Type) && strings.Contains(c.Message, "restarts=") {
			o.status.Conditions[i].Message = someRestarts.Replace(c.Message)
		}
	}
	return o
}

// key is the same for operators that differ only in wording.
func (o operator) key() []byte {
	key := make([]byte, 0, 512)
	key = append(key, o.release+"/"+conditions.Version(o.status)...)
	key = strconv.AppendInt(append(key, ' '), o.started.Unix(), 36)
	key = strconv.AppendInt(append(key, ' '), o.behind, 10)
	for _, c := range o.status.Conditions {
		key = append(key, c.Status[0], byte(now.Sub(c.LastTransitionTime.Time)/tick))
		if c.Reason == conditions.ReasonAwaitingSources { // the rules read no other reason but Changing
			key = append(key, c.Reason[0])
		}
		if !conditions.IsTimer(c.Type) {
			continue
		}
		for word := range strings.FieldsSeq(c.Message) {
			if !strings.HasPrefix(word, "reason=") || word == "reason=Changing" {
				key = append(key, strings.TrimPrefix(word, "since=2029-12-31T")...)
			}
		}
	}
	return key
}
