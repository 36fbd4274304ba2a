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

func TestRoundTrip(t *testing.T) {
	before := now.Add(-time.Hour)
	longest := timer.SourceOwner(strings.Repeat("Ü", 100)).OfPart("customer")
	tests := []struct {
		name  string
		owner timer.Owner
		timer timer.Timer
	}{
		{"a waiting timer", timer.SourceOwner("a"), timer.Timer{ID: timer.Outage.Usual(), Since: before}},
		{"the longest type", longest, timer.Timer{ID: timer.ID{Kind: timer.Fault, Delay: 876000 * time.Hour}, Fired: true, Since: before, Gone: now, Reason: "A_b"}},
		{"a delay of zero", longest, timer.Timer{ID: timer.ID{Kind: timer.Blocker}, Since: before}},
		{"every detail", timer.Operator(), timer.Timer{ID: timer.Release.Usual(), Since: before,
			Details: timer.Details{Low: 3, Revision: timer.Hash("r"), Longest: time.Hour, Release: timer.Hash("2"), Restarts: 1, Overdue: true}}},
		{"the limit", timer.Operator(), timer.Timer{ID: timer.Limit.Usual(), Fired: true, Since: before, Reason: "LimitExceeded"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			encoded := timer.Append(nil, tt.owner, tt.timer)
			for _, c := range encoded {
				assert.Empty(t, validation.IsQualifiedName(string(c.Type)))
			}
			assert.Empty(t, cmp.Diff(timer.All{{Owner: tt.owner, Set: timer.Set{tt.timer}}}, timer.Decode(encoded, now)))
		})
	}
}

func TestDecodePassesOverWhatItDoesNotUnderstand(t *testing.T) {
	plain := timer.All{{Owner: timer.Owner{Source: "a"}, Set: timer.Set{{ID: timer.Fault.Usual(), Since: now}}}}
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
			assert.Empty(t, cmp.Diff(tt.want, timer.Decode([]configv1.ClusterOperatorStatusCondition{c}, now), cmpopts.EquateEmpty()))
		})
	}
}
