package conditions_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
)

func related(names ...string) []configv1.ObjectReference {
	list := []configv1.ObjectReference{}
	for _, name := range names {
		list = append(list, configv1.ObjectReference{Resource: "things", Name: name})
	}
	return list
}

func TestRelatedObjects(t *testing.T) {
	lists := func(source string, names ...string) report {
		return report{Source: source, RelatedObjects: related(names...)}
	}
	tests := []struct {
		name    string
		policy  []configv1.ObjectReference
		reports []report
		want    []configv1.ObjectReference
	}{
		{"those of the policy, sources and parts are united", related("z"), []report{lists("a", "y", "z"), {Source: "b", Parts: []report{lists("p", "x")}}}, related("x", "y", "z")},
		{"while a source is absent they are only added", related("z"), []report{lists("a", "y")}, related("old", "y", "z")},
		{"so they are while a part has an error", nil, []report{lists("a", "y"), {Source: "b", Parts: []report{failing("p")}}}, related("old", "y")},
		{"if nobody lists any, the status keeps its own", nil, []report{healthy("a"), healthy("b")}, related("old")},
		{"an empty list removes them", nil, []report{lists("a"), healthy("b")}, related()},
		{"a name is stored as JSON would", nil, []report{lists("a", "\xff"), healthy("b")}, related("\uFFFD")},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			policy := conditions.Policy{Release: "1", Sources: []string{"a", "b"}, RelatedObjects: tt.policy}
			assert.Equal(t, tt.want, evaluate(t, policy, status{RelatedObjects: related("old")}, t0, tt.reports...).Status.RelatedObjects)
		})
	}
}

func TestFurtherConditions(t *testing.T) {
	long := t0.Add(-time.Hour)
	previous := inherited("True", "False", "False", cond("Zeta", "True", long), cond("Mine", "True", long))
	reworded := condition{Type: "Mine", Status: "True", Reason: "A_b::C", Message: "x"}
	stamped := reworded
	stamped.LastTransitionTime.Time = long
	tests := []struct {
		name   string
		given  []condition
		retire []configv1.ClusterStatusConditionType
		want   []condition
	}{
		{"the time stays while the status does", []condition{reworded}, nil, []condition{cond("Zeta", "True", long), stamped}},
		{"it moves with the status, whatever time is given", []condition{cond("Mine", "False", long)}, nil, []condition{cond("Zeta", "True", long), cond("Mine", "False", t0)}},
		{"new ones come last, sorted", []condition{cond("B", "Unknown", long), cond("A", "True", long)}, []configv1.ClusterStatusConditionType{"Zeta"},
			[]condition{cond("Mine", "True", long), cond("A", "True", t0), cond("B", "Unknown", t0)}},
		{"one that is given is not retired", []condition{cond("Mine", "True", t0)}, []configv1.ClusterStatusConditionType{"Zeta", "Mine"}, []condition{cond("Mine", "True", long)}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := evaluate(t, conditions.Policy{Release: "1", Retire: tt.retire}, previous, t0, report{Source: "a", Conditions: tt.given})
			assert.Empty(t, cmp.Diff(tt.want, got.Status.Conditions[4:]))
		})
	}
}

func TestExtension(t *testing.T) {
	policy := conditions.Policy{Release: "1"}
	previous := evaluate(t, policy, status{}, t0, healthy("a")).Status
	previous.Extension.Raw = []byte(`{"b":1, "a":2}`)
	tests := []struct {
		name    string
		given   []byte
		want    string
		changed bool
	}{
		{"nil leaves it alone", nil, `{"b":1, "a":2}`, false},
		{"another spelling needs no write", []byte(`{"a":2.0,"b":1}`), `{"b":1, "a":2}`, false},
		{"a new one is spelt as the server would", []byte(`{"z": 1.0, "a": 9007199254740993}`), `{"a":9007199254740993,"z":1}`, true},
		{"null removes it", []byte(` null`), "", true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := evaluate(t, policy, previous, t0, report{Source: "a", Extension: tt.given})
			assert.Equal(t, tt.want, string(got.Status.Extension.Raw))
			assert.Equal(t, tt.changed, got.Changed)
		})
	}
}

func TestBadReportsAreRefusedAndLoseNothing(t *testing.T) {
	one := func(r report) []report { r.Source = "a"; return []report{r} }
	object := []byte(`{}`)
	tests := []struct {
		want    string
		reports []report
	}{
		{`the part "p" has parts of its own`, one(report{Parts: []report{{Source: "p", Parts: []report{healthy("q")}}}})},
		{`the part "p" is given twice`, one(report{Parts: []report{healthy("p"), healthy("p")}})},
		{"a part has no name", one(report{Parts: []report{{}}})},
		{`the role "Minor"`, one(report{Parts: []report{{Source: "p", Role: "Minor"}}})},
		{`a note is on "Ready"`, one(report{Findings: []conditions.Finding{{Effect: conditions.Note, On: "Ready"}}})},
		{`both "a" and "b" give an extension`, []report{{Source: "b", Extension: object}, {Source: "a", Extension: object}}},
		{`both "a" and "p" give an extension`, one(report{Extension: object, Parts: []report{{Source: "p", Extension: object}}})},
		{"not a JSON object: unexpected end", one(report{Extension: []byte{}})},
		{"not a JSON object: json: cannot unmarshal array", one(report{Extension: []byte(`[1]`)})},
		{`"Degraded" is computed by the library`, one(report{Conditions: []condition{cond("Degraded", "True", t0)}})},
		{`"steadystate.x" is computed by the library`, one(report{Conditions: []condition{cond("steadystate.x", "True", t0)}})},
		{"has an invalid type", one(report{Conditions: []condition{cond("", "True", t0)}})},
		{`has the status "Yes"`, one(report{Conditions: []condition{cond("Mine", "Yes", t0)}})},
		{`"Mine" is given twice`, one(report{Conditions: []condition{cond("Mine", "True", t0), cond("Mine", "False", t0)}})},
	}
	for _, tt := range tests {
		t.Run(tt.want, func(t *testing.T) {
			policy, previous := conditions.Policy{Release: "1"}, inherited("True", "True", "True")
			got, err := policy.Evaluate(previous, t0, tt.reports...)
			require.ErrorContains(t, err, tt.want)
			assert.Empty(t, cmp.Diff(conditions.Result{Status: previous}, got))

			assert.EqualError(t, policy.Validate(tt.reports...), err.Error())
			_, explainErr := policy.Explain(previous, t0, tt.reports...)
			assert.EqualError(t, explainErr, err.Error())
			assert.NoError(t, policy.Validate())
		})
	}
}

func TestHoldsVersion(t *testing.T) {
	unfinished := sees("p", conditions.Unfinished)
	supporting := unfinished
	supporting.Role = conditions.Supporting
	tests := []struct {
		name   string
		report report
		want   bool
	}{
		{"a fault does not", sees("a", conditions.Degraded), false},
		{"an error does", failing("a"), true},
		{"an unfinished part does", report{Source: "a", Parts: []report{unfinished}}, true},
		{"an optional source's part does not", report{Source: "a", Role: conditions.Optional, Parts: []report{unfinished}}, false},
		{"unless it has a role of its own", report{Source: "a", Role: conditions.Optional, Parts: []report{supporting}}, true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Equal(t, tt.want, tt.report.HoldsVersion())
			published := conditions.Version(evaluate(t, conditions.Policy{Release: "1"}, status{}, t0, tt.report).Status)
			assert.Equal(t, tt.want, published == "")
		})
	}
}

func TestRelatedObjectsStayWhileASourceThatHoldsTheVersionGivesNil(t *testing.T) {
	policy := conditions.Policy{Release: "1", RelatedObjects: related("fixed")}
	stored := evaluate(t, policy, status{}, t0, report{Source: "a", RelatedObjects: related("own")}).Status
	listsNone := func(r *report) { r.RelatedObjects = []configv1.ObjectReference{} }
	tests := []struct {
		name   string
		report report
		want   int
	}{
		{"it has stopped at an invalid spec", sees("a", conditions.Terminal), 2},
		{"one of its parts is paused", report{Source: "a", Parts: []report{sees("p", conditions.Paused)}}, 2},
		{"it says that it has none", with(sees("a", conditions.Terminal), listsNone), 1},
		{"it says so for its part", with(report{Source: "a", Parts: []report{sees("p", conditions.Paused)}}, listsNone), 1},
		{"it has finished", sees("a", conditions.Degraded), 1},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			assert.Len(t, evaluate(t, policy, stored, t0, tt.report).Status.RelatedObjects, tt.want)
		})
	}
}
