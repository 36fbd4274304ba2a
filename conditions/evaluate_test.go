package conditions_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

type (
	condition = configv1.ClusterOperatorStatusCondition
	versions  = []configv1.OperandVersion
)

func cond(typ, value string, since time.Time) condition {
	return condition{
		Type: configv1.ClusterStatusConditionType(typ), Status: configv1.ConditionStatus(value),
		Reason: "Inherited", Message: "From other code", LastTransitionTime: metav1.Time{Time: since},
	}
}

// inherited is a status at release 1 as other code might have left it.
func inherited(available, progressing, degraded string, more ...condition) status {
	long := t0.Add(-time.Hour)
	return status{
		Conditions: append([]condition{cond("Available", available, long), cond("Progressing", progressing, long), cond("Degraded", degraded, long)}, more...),
		Versions:   versions{{Name: "operator", Version: "1"}},
	}
}

func evaluate(t testing.TB, p conditions.Policy, previous status, now time.Time, reports ...report) conditions.Result {
	t.Helper()
	result, err := p.Evaluate(previous, now, reports...)
	require.NoError(t, err)
	return result
}

func find(s status, typ configv1.ClusterStatusConditionType) condition {
	c, _ := conditions.Find(s.Conditions, typ)
	return c
}

func TestInheritedStatus(t *testing.T) {
	both := []report{healthy("a"), healthy("b")}
	tests := []struct {
		name     string
		previous status
		reports  []report
		want     state
	}{
		{"Unknown becomes a verdict", inherited("Unknown", "Unknown", "Unknown"), both, steady},
		{"Unknown does not become healthy while a source is absent", inherited("Unknown", "False", "Unknown"), both[:1], state{Degraded: true, Version: "1"}},
		{"nothing improves while a source is absent", inherited("False", "True", "True", cond("Upgradeable", "False", t0)), both[:1],
			state{Progressing: true, Degraded: true, NotUpgradeable: true, Version: "1"}},
		{"all improves once every source is seen", inherited("False", "True", "True", cond("Upgradeable", "False", t0)), both, steady},
		{"a young fault keeps an old Degraded", inherited("True", "False", "True"), []report{healthy("a"), sees("b", conditions.Degraded)}, degraded},
		{"Unfinished keeps an old Progressing", inherited("True", "True", "False"), []report{healthy("a"), sees("b", conditions.Unfinished)}, progressing},
		{"Available without a version is not installed", status{Conditions: []condition{cond("Available", "True", t0)}}, nil, state{Progressing: true}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := evaluate(t, conditions.Policy{Release: "1", Sources: []string{"a", "b"}}, tt.previous, t0, tt.reports...)
			assert.Empty(t, cmp.Diff(tt.want, conditionstest.StateOf(got.Status)))
		})
	}
}

func TestTransitionTime(t *testing.T) {
	now := t0.Add(999 * time.Millisecond).In(time.FixedZone("east", 3600))
	tests := []struct {
		name string
		was  condition
		want time.Time
	}{
		{"a new status is stamped in whole seconds and UTC", cond("Available", "False", t0.Add(-time.Hour)), t0},
		{"a new reason and message leave the time", cond("Available", "True", t0.Add(-time.Hour)), t0.Add(-time.Hour)},
		{"a zero time is repaired", cond("Available", "True", time.Time{}), t0},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := evaluate(t, conditions.Policy{Release: "1"}, status{Conditions: []condition{tt.was}}, now, healthy("a"))
			assert.Equal(t, tt.want, find(got.Status, configv1.OperatorAvailable).LastTransitionTime.Time)
		})
	}
}

func TestVersions(t *testing.T) {
	old := versions{{Name: "operator", Version: "1"}, {Name: "gone", Version: "1"}}
	with := func(r report, name, version string) report {
		r.Versions = versions{{Name: name, Version: version}}
		return r
	}
	tests := []struct {
		name, release string
		reports       []report
		want          versions
	}{
		{"they move together, sorted, and old operands go", "2", []report{with(healthy("a"), "web", "7"), with(healthy("b"), "db", "9")},
			versions{{Name: "operator", Version: "2"}, {Name: "db", Version: "9"}, {Name: "web", Version: "7"}}},
		{"a finished operand waits for the others", "2", []report{with(healthy("a"), "web", "7"), sees("b", conditions.Progressing)}, old},
		{"the list is refreshed at the same release", "1", []report{healthy("a")}, old[:1]},
		{"an error publishes nothing", "2", []report{with(failing("a"), "web", "7")}, old},
		{"two sources may agree", "2", []report{with(healthy("a"), "web", "7"), with(healthy("b"), "web", "7")},
			versions{{Name: "operator", Version: "2"}, {Name: "web", Version: "7"}}},
		{"two that disagree hold the list", "2", []report{with(healthy("a"), "web", "7"), with(healthy("b"), "web", "8")}, old},
		{"an empty version proves nothing", "2", []report{with(healthy("a"), "web", "")}, old},
		{"a source cannot set the operator version", "2", []report{with(healthy("a"), "operator", "3")}, old},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := evaluate(t, conditions.Policy{Release: tt.release}, status{Versions: old}, t0, tt.reports...)
			assert.Empty(t, cmp.Diff(tt.want, got.Status.Versions))
		})
	}
}

func TestMessages(t *testing.T) {
	several := func(n int, message func(int) string) []conditions.Finding {
		findings := make([]conditions.Finding, n)
		for i := range findings {
			findings[i] = conditions.Finding{Subject: fmt.Sprintf("s%04d", i), Reason: "Common", Message: message(i)}
		}
		return findings
	}
	distinct := several(1000, func(i int) string { return fmt.Sprintf("%04d %s", i, strings.Repeat("x", 88)) })
	tests := []struct {
		name         string
		findings     []conditions.Finding
		reason, tail string
	}{
		{"lines are sorted", []conditions.Finding{{Subject: "z", Message: "one"}, {Subject: "b", Message: "two"}}, "Degraded", "b: two\nz: one"},
		{"like faults share a line", several(12, func(int) string { return "down" }), "Common", "s0008, s0009 and 2 more: down"},
		{"what does not fit is counted", distinct, "Common", "x\nand 960 more"},
		{"a common fault does not hide a rare one", append(distinct[:1000:1000], conditions.Finding{Subject: "z", Reason: "Rare"}), "Common", "z: Rare\nand 960 more"},
		{"a long one is cut between characters", []conditions.Finding{{Message: strings.Repeat("é", 5000) + " the end"}}, "Degraded", "éé the end"},
		{"text is cleaned, never refused", []conditions.Finding{{Subject: "x\ny", Reason: "no/such_type", Message: "\x1b[2J\xff"}}, "NoSuchType", "x y: [2J\uFFFD"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			p := conditions.Policy{Release: "1", Delays: conditions.Delays{Degraded: conditions.NoDelay}}
			got := find(evaluate(t, p, status{}, t0, finds("a", tt.findings...)).Status, configv1.OperatorDegraded)
			assert.Equal(t, tt.reason, got.Reason)
			assert.Equal(t, tt.tail, got.Message[max(len(got.Message)-len(tt.tail), 0):])
			assert.LessOrEqual(t, len(got.Message), 4096)
		})
	}
}

func TestOthersData(t *testing.T) {
	related := []configv1.ObjectReference{{Resource: "namespaces", Name: "b"}, {Resource: "namespaces", Name: "a"}}
	previous := inherited("True", "False", "False",
		cond("Zeta", "Unknown", time.Time{}), cond("OldAvailable", "False", t0), cond("Alpha", "True", t0), cond("Zeta", "True", t0),
		cond("steadystate.degraded/removed-source", "True", t0), cond("steadystate.future/a", "True", t0), cond("steadystate.degraded.xs/a", "True", t0))
	previous.RelatedObjects, previous.Extension = related, runtime.RawExtension{Raw: []byte(`{"b":1, "a":2}`)}
	policy := conditions.Policy{Release: "1", Retire: []configv1.ClusterStatusConditionType{"OldAvailable"}}

	got := evaluate(t, policy, previous, t0, healthy("a")).Status
	assert.Empty(t, cmp.Diff([]condition{cond("Zeta", "Unknown", t0), cond("Alpha", "True", t0)}, got.Conditions[4:]))
	assert.Equal(t, steady, conditionstest.StateOf(got))
	assert.Equal(t, related, got.RelatedObjects)
	assert.Equal(t, previous.Extension, got.Extension)

	policy.RelatedObjects = []configv1.ObjectReference{related[0], related[1], related[0]}
	assert.Equal(t, []configv1.ObjectReference{related[1], related[0]}, evaluate(t, policy, previous, t0, healthy("a")).Status.RelatedObjects)
}

func TestNext(t *testing.T) {
	ahead := inherited("True", "False", "False", cond("steadystate.degraded/a", "False", t0.Add(time.Hour)))
	tests := []struct {
		name     string
		previous status
		report   report
		want     time.Time
	}{
		{"a healthy status needs no wake-up", status{}, healthy("a"), time.Time{}},
		{"the earliest timer decides", status{}, sees("a", conditions.Unavailable), t0.Add(time.Minute)},
		{"a delay is rounded up to a second", status{}, finds("a", conditions.Finding{Delay: time.Millisecond}), t0.Add(time.Second)},
		{"a delay of a hundred years does not overflow", status{}, finds("a", conditions.Finding{Delay: 876000 * time.Hour}), t0.Add(876000 * time.Hour)},
		{"one that is too long to store is Never", status{}, finds("a", conditions.Finding{Delay: math.MaxInt64 - 1, Grace: time.Hour}), time.Time{}},
		{"a timer from a clock that ran ahead starts now", ahead, sees("a", conditions.Degraded), t0.Add(2 * time.Minute)},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Equal(t, tt.want, evaluate(t, conditions.Policy{Release: "1"}, tt.previous, t0, tt.report).Next)
		})
	}
}

func healthySources(n int) ([]string, []report) {
	names, reports := make([]string, n), make([]report, n)
	for i := range names {
		names[i] = fmt.Sprintf("source-%d", i)
		reports[i] = healthy(names[i])
	}
	return names, reports
}

func TestProgrammerMistakes(t *testing.T) {
	a := []report{healthy("a")}
	tests := []struct {
		want    string
		policy  conditions.Policy
		now     time.Time
		reports []report
	}{
		{"no release", conditions.Policy{}, t0, a},
		{"time is zero", conditions.Policy{Release: "1"}, time.Time{}, a},
		{"no source", conditions.Policy{Release: "1"}, t0, nil},
		{"no name", conditions.Policy{Release: "1"}, t0, []report{{}}},
		{`"a" is given twice`, conditions.Policy{Release: "1", Sources: []string{"a", "a"}}, t0, nil},
		{`"a" reported twice`, conditions.Policy{Release: "1", Sources: []string{"a"}}, t0, append(a, a...)},
		{`"a" is not among`, conditions.Policy{Release: "1", Sources: []string{"b"}}, t0, a},
		{`"b" is in MayStaySilent`, conditions.Policy{Release: "1", Sources: []string{"a"}, MayStaySilent: []string{"b"}}, t0, a},
	}
	for _, tt := range tests {
		t.Run(tt.want, func(t *testing.T) {
			previous := inherited("Unknown", "True", "True")
			got, err := tt.policy.Evaluate(previous, tt.now, tt.reports...)
			require.ErrorContains(t, err, tt.want)
			assert.Empty(t, cmp.Diff(conditions.Result{Status: previous}, got))
		})
	}
}

func TestChanges(t *testing.T) {
	policy := conditions.Policy{Release: "2"}
	before := evaluate(t, policy, inherited("True", "False", "False"), t0, sees("a", conditions.Progressing))
	withRelated := policy
	withRelated.RelatedObjects = []configv1.ObjectReference{{Resource: "namespaces", Name: "a"}}
	tests := []struct {
		name   string
		policy conditions.Policy
		report report
		want   string
	}{
		{"a status and a version are changes", policy, healthy("a"), "[Progressing: True -> False (AsExpected): Settled at version 2 version of operator: 1 -> 2]"},
		{"so is a reason alone", policy, finds("a", conditions.Finding{Effect: conditions.Progressing, Reason: "Other"}),
			"[Progressing: True -> True (IsProgressing -> Other): Updating to 2: a: Other]"},
		{"related objects need a write but are no event", withRelated, sees("a", conditions.Progressing), "[]"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			after := evaluate(t, tt.policy, before.Status, t0, tt.report)
			assert.True(t, after.Changed)
			assert.Equal(t, tt.want, fmt.Sprint(after.Changes))
		})
	}
}

func TestAPlaceholderReleaseIsPublishedAndNamed(t *testing.T) {
	long := conditions.Finding{Effect: conditions.Note, Message: strings.Repeat("x", 5000)}
	tests := []struct {
		name, release string
		report        report
		named         bool
		version       string
	}{
		{"a healthy operator", "0.0.1-snapshot", healthy("a"), true, "0.0.1-snapshot"},
		{"a placeholder with a suffix", "0.0.1-snapshot_openshift", healthy("a"), true, "0.0.1-snapshot_openshift"},
		{"a note that fills the message", "0.0.1-snapshot", finds("a", long), true, "0.0.1-snapshot"},
		{"an install", "0.0.1-snapshot", sees("a", conditions.Progressing), true, ""},
		{"a real release", "0.0.1", healthy("a"), false, "0.0.1"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			policy := conditions.Policy{Release: tt.release, Sources: []string{"a"}}
			got := evaluate(t, policy, status{}, t0, tt.report).Status
			assert.Equal(t, tt.version, conditions.Version(got))
			assert.Equal(t, tt.named, strings.Contains(find(got, "Available").Message, "placeholder"))
			assert.LessOrEqual(t, len(find(got, "Available").Message), 4096)
			assert.Equal(t, find(got, "Available"), find(evaluate(t, policy, got, t0).Status, "Available"), "a restart keeps the wording")
		})
	}
}

func TestProgressingNamesWhoHasNotReported(t *testing.T) {
	tests := []struct {
		name    string
		reports []report
		want    string
	}{
		{"none has", nil, "Installing 1: waiting for a, b, c and 1 more to report"},
		{"two have", []report{healthy("a"), healthy("c")}, "Installing 1: waiting for b, d to report"},
		{"an error says more than a silence", []report{failing("c")}, "Installing 1: c: no access"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := evaluate(t, conditions.Policy{Release: "1", Sources: []string{"d", "c", "b", "a"}}, status{}, t0, tt.reports...).Status
			assert.Equal(t, tt.want, find(got, "Progressing").Message)
		})
	}
}

func TestAnInformationalSourceDisputesNoVersion(t *testing.T) {
	aside := report{Source: "aside", Role: conditions.Informational, Versions: versions{{Name: "web", Version: "1"}, {Name: "own", Version: "3"}, {Name: "empty"}}}
	got := evaluate(t, conditions.Policy{Release: "2"}, status{}, t0, aside, report{Source: "a", Versions: versions{{Name: "web", Version: "2"}}})
	assert.Equal(t, versions{{Name: "operator", Version: "2"}, {Name: "own", Version: "3"}, {Name: "web", Version: "2"}}, got.Status.Versions)
	assert.Zero(t, got.Next)
}

func TestNoTextIsStoredRaw(t *testing.T) {
	const raw, clean = "1\x1b[2J https://me:SECRET@host/?sig=SECRET", "1 [2J https://host/"
	related := []configv1.ObjectReference{{Resource: "pods", Name: raw}}
	policy := conditions.Policy{Release: raw, RelatedObjects: related, Delays: conditions.Delays{Degraded: conditions.NoDelay}}
	reports := []report{
		{Source: "a", Versions: versions{{Name: "web", Version: raw}}, Conditions: []condition{{Type: "Mine", Status: "True", Message: raw}}},
		{Source: "b", Role: conditions.Optional, Err: errors.New(raw), Findings: []conditions.Finding{{Subject: raw, Message: raw}}},
	}
	got := evaluate(t, policy, status{}, t0, reports...)
	assert.Equal(t, versions{{Name: "operator", Version: clean}, {Name: "web", Version: clean}}, got.Status.Versions)
	assert.Equal(t, clean, got.Status.RelatedObjects[0].Name)
	assert.NotRegexp(t, "SECRET|\x1b", fmt.Sprint(got.Status.Conditions, got.Changes))
	assert.False(t, evaluate(t, policy, got.Status, t0, reports...).Changed)
}

func TestProgressingHasTheWordsOfSeveralSources(t *testing.T) {
	var reports []report
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		reports = append(reports, finds(name, conditions.Finding{Effect: conditions.Progressing, Message: "needs " + max(name, "b")}))
	}
	got := find(evaluate(t, conditions.Policy{Release: "1"}, status{}, t0, reports...).Status, configv1.OperatorProgressing)
	assert.Equal(t, "Installing 1: a, b: needs b; c: needs c; d: needs d; also waiting for e", got.Message)
}

func TestASumWithNeverIsNever(t *testing.T) {
	delay := conditions.Never
	p := conditions.Policy{Release: "1", Delays: conditions.Delays{Degraded: delay + time.Minute}}
	got := evaluate(t, p, status{}, t0, sees("a", conditions.Degraded))
	assert.Equal(t, configv1.ConditionFalse, find(got.Status, configv1.OperatorDegraded).Status)
	assert.Zero(t, got.Next)
}
