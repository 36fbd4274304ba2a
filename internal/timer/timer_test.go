package timer_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/internal/timer"
)

var now = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

var whole = cmp.AllowUnexported(timer.Timer{})

func with(t timer.Timer, reason string, details timer.Details) timer.Timer {
	t.Reason, t.Details = reason, details
	return t
}

func TestTransitions(t *testing.T) {
	began, gone := now.Add(-time.Hour), now.Add(-time.Second)
	pending := timer.Start(timer.Fault.Usual(), began)
	type view struct {
		State          timer.State
		Freeze         timer.Freeze
		Since, Cleared time.Time
	}
	tests := []struct {
		name string
		got  timer.Timer
		want view
	}{
		{"firing sets the time", pending.Fire(now), view{State: timer.Firing, Since: now}},
		{"firing again keeps it", pending.Fire(gone).Clear(gone).Fire(now), view{State: timer.Firing, Since: gone}},
		{"clearing again keeps its time", pending.Clear(gone).Clear(now), view{State: timer.Clearing, Since: began, Cleared: gone}},
		{"a fired timer recovers", pending.Fire(began).Clear(now), view{State: timer.Recovering, Since: began, Cleared: now}},
		{"resuming undoes a clear and a freeze", pending.Suppress().Clear(gone).Freeze(timer.WhileBlind).Resume(), view{State: timer.Overdue, Since: began}},
		{"a freeze keeps the state", pending.Clear(gone).Freeze(timer.WhileBlind), view{timer.Clearing, timer.WhileBlind, began, gone}},
		{"a restart leads back to pending", pending.Fire(began).Clear(gone).Restart(now), view{State: timer.Pending, Since: now}},
		{"only a timer that has not fired is backdated", pending.Fire(now).Backdate(gone), view{State: timer.Firing, Since: now}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Empty(t, cmp.Diff(tt.want, view{tt.got.State(), tt.got.Frozen(), tt.got.Since(), tt.got.Cleared()}))
		})
	}
}

func stored(message string) []configv1.ClusterOperatorStatusCondition {
	return []configv1.ClusterOperatorStatusCondition{{Type: "steadystate.timers", Status: "Unknown", Reason: "Bookkeeping", Message: message}}
}

func TestLines(t *testing.T) {
	const at, before = "2030-01-01T00:00:00Z", "2029-12-31T23:00:00Z"
	began := now.Add(-time.Hour)
	owned := func(source, part string) timer.Owned {
		o := timer.Owned{Owner: timer.SourceOwner(source), Names: timer.Names{Source: source, Part: part}}
		if part != "" {
			o.Owner = o.Owner.OfPart(part)
		}
		return o
	}
	plain, operator := timer.Start(timer.Fault.Usual(), began), timer.Owned{Owner: timer.Operator()}
	tests := []struct {
		name  string
		owned timer.Owned
		timer timer.Timer
		want  string
	}{
		{"a fault that has gone", owned("certificates", ""), plain.Clear(now), "certificates: degraded since=" + before + " gone=" + at},
		{"a part's outage that has fired", owned("routers", "default"), with(timer.Start(timer.Outage.Usual(), began).Fire(now), "NoPods", timer.Details{}),
			`routers "default": unavailable fired=` + at + " reason=NoPods"},
		{"names that need quotes", owned(`A: "b"`, "the_operator"), plain, `"A: \"b\"" "the_operator": degraded since=` + before},
		{"a long name is only a key", owned(strings.Repeat("Ü", 65), ""), plain, "x_" + timer.Hash(strings.Repeat("Ü", 65)) + ": degraded since=" + before},
		{"so is one with a secret", owned("a", "https://u:p@host"), plain, "a part-" + timer.Hash("https://u:p@host") + ": degraded since=" + before},
		{"a delay of zero", owned("a", ""), timer.Start(timer.ID{Kind: timer.Blocker}, began), "a: notupgradeable delay=0s since=" + before},
		{"a gap in the recovery of an overdue timer", owned("a", ""), plain.Suppress().Clear(now).Freeze(timer.WhileBlind),
			"a: degraded since=" + before + " gone=" + at + " overdue=true frozen=blind"},
		{"every detail", operator, with(timer.Start(timer.Progress.Usual(), began).Freeze(timer.WhileAsked), "Changing",
			timer.Details{Low: 3, High: 2, Revision: "a", Longest: time.Hour, Release: "b", Restarts: 1, Required: true, Returned: now}),
			"the_operator: progressing since=" + before + " returned=" + at + " reason=Changing remaining=3 done=2 revision=a longest=1h0m0s release=b restarts=1 required=true frozen=asked"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			tt.owned.Set = timer.Set{tt.timer}
			assert.Empty(t, cmp.Diff(stored(tt.want), timer.Encode(timer.All{tt.owned})))
			assert.Empty(t, cmp.Diff(timer.All{tt.owned}, timer.Decode(stored(tt.want), now), whole, cmpopts.IgnoreTypes(timer.Names{})))
		})
	}
}

func TestOnlyALineThatCannotBeReadIsDropped(t *testing.T) {
	const since = " since=2030-01-01T00:00:00Z"
	tests := map[string]string{
		"a later kind":                    "a: future" + since,
		"no time":                         "a: degraded",
		"a time that is not RFC 3339":     "a: degraded since=12:00",
		"a delay on a kind that has none": "a: error delay=5s" + since,
		"a negative delay":                "a: degraded delay=-1ns" + since,
		"a part that is no hash":          "a part-name: degraded" + since,
		"a quote that does not end":       `"a: degraded` + since,
		"a name without quotes":           "My Source: degraded" + since,
		"a streak that has fired":         "a: degraded-streak fired=2030-01-01T00:00:00Z",
		"a negative figure":               "a: progressing remaining=-1" + since,
		"nothing":                         "",
	}
	for name, line := range tests {
		t.Run(name, func(t *testing.T) {
			timers := timer.Decode(stored(line+"\nb: degraded later=1"+since), now)
			assert.Empty(t, cmp.Diff(stored("b: degraded"+since), timer.Encode(timers)))
		})
	}
}

func TestEarlierFormats(t *testing.T) {
	type condition = configv1.ClusterOperatorStatusCondition
	const at = "2030-01-01T00:00:00Z"
	old := func(typ, status, message string) condition {
		return condition{
			Type: configv1.ClusterStatusConditionType("steadystate." + typ), Status: configv1.ConditionStatus(status),
			Reason: "Crash", Message: "Timer: it waits" + message, LastTransitionTime: metav1.NewTime(now),
		}
	}
	tests := []struct {
		name string
		list []condition
		want string
	}{
		{"a recovery joins its timer", []condition{old("degraded.90s.recovering.part-1f/a", "False", ""), old("degraded.90s.part-1f/a", "True", "")},
			"a part-1f: degraded delay=1m30s fired=" + at + " gone=" + at + " reason=Crash"},
		{"details keep their meaning", []condition{old("release/the_operator", "False", " [longest=60 restarts=2 overdue=1 paused=blind reworded=5]")},
			"the_operator: release since=" + at + " longest=1m0s restarts=2 overdue=true frozen=blind"},
		{"a recovery without its timer is dropped", []condition{old("error.recovering/a", "False", ""), old("error/b", "False", "")}, "b: error since=" + at},
		{"they are not read beside today's", append(stored("b: error since="+at), old("error/a", "False", "")), "b: error since=" + at},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Empty(t, cmp.Diff(stored(tt.want), timer.Encode(timer.Decode(tt.list, now))))
		})
	}
}

func TestLinesGoOnInFurtherConditions(t *testing.T) {
	var timers timer.All
	for i := range 2000 {
		timers = append(timers, timer.Owned{Owner: timer.SourceOwner(fmt.Sprintf("s%04d", i)), Set: timer.Set{timer.Start(timer.Fault.Usual(), now)}})
	}
	list := timer.Encode(timers)
	var types []string
	for _, c := range list {
		types = append(types, string(c.Type))
		assert.LessOrEqual(t, len(c.Message), 32<<10)
	}
	assert.Equal(t, []string{"steadystate.timers", "steadystate.timers-2", "steadystate.timers-3"}, types)
	assert.Empty(t, cmp.Diff(timers, timer.Decode(list, now), whole))
}

// FuzzDecode checks that whatever is read is written so that it reads the same.
func FuzzDecode(f *testing.F) {
	f.Add("timers", `routers "a\tb": unavailable delay=5m fired=2029-01-01T01:00:00+01:00 gone=2031-01-01T00:00:00Z reason=a/b frozen=blind`)
	f.Add("timers-2", "a part-1f: progressing since=2029-01-01T00:00:00.5Z remaining=2 overdue=1\n\"a\": held since=2029-01-01T00:00:00Z")
	f.Add("degraded.5s/a", "Timer [longest=5 paused=asked]")
	f.Fuzz(func(t *testing.T, typ, message string) {
		list := []configv1.ClusterOperatorStatusCondition{{
			Type: configv1.ClusterStatusConditionType("steadystate." + typ), Status: "False", Message: message, LastTransitionTime: metav1.NewTime(now),
		}}
		written := timer.Encode(timer.Decode(list, now))
		assert.Empty(t, cmp.Diff(written, timer.Encode(timer.Decode(written, now))))
	})
}
