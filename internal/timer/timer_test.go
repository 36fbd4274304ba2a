package timer_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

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

func TestRoundTrip(t *testing.T) {
	before := now.Add(-time.Hour)
	longest := timer.SourceOwner(strings.Repeat("Ü", 100)).OfPart("customer")
	tests := []struct {
		name  string
		owner timer.Owner
		timer timer.Timer
	}{
		{"a pending timer", timer.SourceOwner("a"), timer.Start(timer.Outage.Usual(), before)},
		{"the longest type", longest, with(timer.Start(timer.ID{Kind: timer.Fault, Delay: 876000 * time.Hour}, before).Fire(before).Clear(now), "A_b", timer.Details{})},
		{"a delay of zero", longest, timer.Start(timer.ID{Kind: timer.Blocker}, before)},
		{"an overdue timer whose fault has gone", longest, timer.Start(timer.Error.Usual(), before).Suppress().Clear(now)},
		{"every detail", timer.Operator(), with(timer.Start(timer.Release.Usual(), before).Suppress(), "",
			timer.Details{Low: 3, Revision: timer.Hash("r"), Longest: time.Hour, Release: timer.Hash("2"), Restarts: 1})},
		{"the details of format 3", timer.Operator(), with(timer.Start(timer.Wording.Usual(), before).Freeze(timer.WhileAsked), "", timer.Details{High: 2, Required: true, Reworded: now})},
		{"a gap in a recovery", longest, timer.Start(timer.Unwell.Usual(), before).Clear(now).Freeze(timer.WhileBlind)},
		{"the limit", timer.Operator(), with(timer.Start(timer.Limit.Usual(), before).Fire(before), "LimitExceeded", timer.Details{})},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			encoded := timer.Append(nil, tt.owner, tt.timer)
			for _, c := range encoded {
				assert.Empty(t, validation.IsQualifiedName(string(c.Type)))
			}
			assert.Empty(t, cmp.Diff(timer.All{{Owner: tt.owner, Set: timer.Set{tt.timer}}}, timer.Decode(encoded, now), whole))
		})
	}
}

func TestDecodePassesOverWhatItDoesNotUnderstand(t *testing.T) {
	plain := timer.All{{Owner: timer.Owner{Source: "a"}, Set: timer.Set{timer.Start(timer.Fault.Usual(), now)}}}
	var none timer.All
	tests := []struct {
		name, typ, status, message string
		want                       timer.All
	}{
		{"a later kind", "steadystate.future/a", "False", "", none},
		{"a delay with a leading zero", "steadystate.degraded.05s/a", "False", "", none},
		{"a delay on a kind that has none", "steadystate.error.5s/a", "False", "", none},
		{"a part that is no hash", "steadystate.degraded.part-name/a", "False", "", none},
		{"a recovery window without its timer", "steadystate.degraded.recovering/a", "False", "", none},
		{"an unknown status", "steadystate.degraded/a", "Unknown", "", none},
		{"later and damaged details", "steadystate.degraded/a", "False", "x [future=1 remaining=-1 longest=99999999999 release=? restarts]", plain},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			c := configv1.ClusterOperatorStatusCondition{
				Type: configv1.ClusterStatusConditionType(tt.typ), Status: configv1.ConditionStatus(tt.status), Message: tt.message, LastTransitionTime: metav1.Time{Time: now},
			}
			assert.Empty(t, cmp.Diff(tt.want, timer.Decode([]configv1.ClusterOperatorStatusCondition{c}, now), cmpopts.EquateEmpty(), whole))
		})
	}
}
