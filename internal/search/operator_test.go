//go:build !race

package search

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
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

// resource evaluates a custom resource. Without a release, its timers have a field of their own.
func resource(o operator, policy conditions.Policy, at time.Time, reports []conditions.Report) (operator, time.Time) {
	const generation = 10
	policy.Ready, policy.SeparateTimers = true, o.release == ""
	stored := conditions.ResourceStatus{Version: conditions.Version(o.status)}
	for _, c := range o.status.Conditions {
		stored.Conditions = append(stored.Conditions, metav1.Condition{
			Type: string(c.Type), Status: metav1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message,
			LastTransitionTime: c.LastTransitionTime, ObservedGeneration: generation - o.behind,
		})
	}
	if policy.SeparateTimers && len(stored.Conditions) > 7 {
		stored.Conditions, stored.Timers = stored.Conditions[:7], stored.Conditions[7:]
	}
	result, err := policy.EvaluateResource(stored, generation, at, reports...)
	if err != nil {
		panic(err)
	}

	o.status, o.behind = status{}, generation-result.ObservedGeneration
	if result.Status.Version != "" {
		o.status.Versions = []configv1.OperandVersion{{Name: "operator", Version: result.Status.Version}}
	}
	for _, c := range slices.Concat(result.Status.Conditions, result.Status.Timers) {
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
	return slices.ContainsFunc(o.status.Conditions, func(c condition) bool { return strings.Contains(c.Message, "overdue=1") })
}

func (o operator) timers() string {
	words := ""
	for _, c := range o.status.Conditions {
		if conditions.IsTimer(c.Type) {
			words += fmt.Sprintf("\n    %s=%s for %s: %s", c.Type, c.Status, now.Sub(c.LastTransitionTime.Time), c.Message)
		}
	}
	return words
}

// older returns the operator so many ticks later, with each time capped where no deadline is left.
func (o operator) older(ticks int) operator {
	ago := func(t time.Time, oldest int) time.Time {
		return now.Add(-min(now.Sub(t.Add(-time.Duration(ticks)*tick)), time.Duration(oldest)*tick))
	}
	started := ago(o.started, never)
	o.started, o.status.Conditions = time.Time{}, slices.Clone(o.status.Conditions)
	for i, c := range o.status.Conditions {
		oldest, counts := horizon(c)
		since := ago(c.LastTransitionTime.Time, oldest)
		if !counts {
			since = now.Add(-time.Duration(oldest) * tick)
		}
		if counts && since.Before(started) { // otherwise the start makes no difference
			o.started = started
		}
		o.status.Conditions[i].LastTransitionTime.Time = since
	}
	return o
}

// horizon returns the age past which a condition's time decides nothing, and whether it does before.
func horizon(c condition) (oldest int, counts bool) {
	has := func(s string) bool { return strings.Contains(string(c.Type), s) }
	switch {
	case c.Type == "Reconciling":
		return stall + 1, c.Status == "True"
	case !conditions.IsTimer(c.Type):
		return never, false // older than any timer, as it is unless someone edits the status
	case c.Status == "True", has(".held"), has(".starting"), has(".wording"):
		return longStop + 1, false
	case has(".recovering"):
		return recovery, true
	case has(".release"), has(".unwell"):
		return longStop + 1, true
	}
	return long + 1, true
}

// key is the same for operators that differ only in wording.
func (o operator) key() []byte {
	key := make([]byte, 0, 256)
	key = append(key, o.release+"/"+conditions.Version(o.status)...)
	key = strconv.AppendInt(append(key, ' '), o.started.Unix(), 36)
	key = strconv.AppendInt(append(key, ' '), o.behind, 10)
	for _, c := range o.status.Conditions {
		if strings.Contains(string(c.Type), ".wording") {
			continue
		}
		key = append(append(append(key, c.Type...), c.Status[0]), byte(now.Sub(c.LastTransitionTime.Time)/tick))
		if c.Reason == "Changing" || c.Reason == conditions.ReasonAwaitingSources { // the two that the rules read
			key = append(key, c.Reason[0])
		}
		if conditions.IsTimer(c.Type) {
			_, details, _ := strings.Cut(c.Message, " [")
			details, _, _ = strings.Cut(strings.TrimSuffix(details, "]"), "reworded=")
			key = append(key, strings.TrimSpace(details)...)
		}
	}
	return key
}
