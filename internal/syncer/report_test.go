package syncer_test

import (
	"errors"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/syncer"
)

// changing is an error whose text its owner can change.
type changing struct{ text string }

func (c *changing) Error() string { return c.text }

// full returns a report with every field set, in it, in its finding and in its part.
func full() report {
	one := func() report {
		return report{
			Source: "a", Versions: []configv1.OperandVersion{{Name: "web"}}, Delays: conditions.Delays{Stall: time.Hour},
			Err: &changing{"no access"}, Role: conditions.Optional, OmitsHealthyParts: true, Remaining: 3, Completed: 1, Revision: "r", Expires: t0,
			RelatedObjects: named("o"), Conditions: []condition{{Type: "Further"}}, Extension: []byte("{}"),
			Findings: []finding{{
				Effect: conditions.Progressing, Subject: "web", Reason: "Reason", Message: "words", Since: t0, Delay: time.Minute, Grace: time.Second, AfterStall: true,
				Remedy: "mend it", Timing: conditions.TimingSeparate, NormalInRollout: true, ExactReason: true, On: configv1.OperatorAvailable,
			}},
		}
	}
	r := one()
	r.Parts = []report{one()}
	return r
}

// handling is what the reporter does with a field, beyond copying and comparing it.
type handling struct{ replayed, carried, carriedInPart bool }

var handlings = map[string]handling{
	"Report.Source":            {replayed: true, carriedInPart: true},
	"Report.Findings":          {replayed: true, carried: true, carriedInPart: true},
	"Report.Versions":          {},
	"Report.Delays":            {replayed: true, carriedInPart: true},
	"Report.Err":               {replayed: true},
	"Report.Role":              {replayed: true, carriedInPart: true},
	"Report.Parts":             {replayed: true, carried: true},
	"Report.OmitsHealthyParts": {replayed: true},
	"Report.Remaining":         {replayed: true},
	"Report.Completed":         {replayed: true},
	"Report.Revision":          {replayed: true},
	"Report.Expires":           {replayed: true},
	"Report.RelatedObjects":    {carried: true},
	"Report.Conditions":        {replayed: true, carried: true},
	"Report.Extension":         {replayed: true, carried: true},

	"Finding.Effect":          {replayed: true},
	"Finding.Subject":         {},
	"Finding.Reason":          {},
	"Finding.Message":         {},
	"Finding.Since":           {replayed: true},
	"Finding.Delay":           {replayed: true},
	"Finding.AfterStall":      {replayed: true},
	"Finding.Grace":           {replayed: true},
	"Finding.NormalInRollout": {replayed: true},
	"Finding.ExactReason":     {},
	"Finding.On":              {replayed: true},
	"Finding.Timing":          {replayed: true},
	"Finding.Remedy":          {},
}

const newField = `%s is new. In report.go and report_test.go:
1. Set it in full().
2. Compare it in Same. A Finding is compared with ==, so its fields need nothing.
3. If it is a slice, map or pointer, copy it in Clone.
4. If it changes which timers run or for how long, compare it in replaces: it is "replayed".
5. If it stays in the status after the next report leaves it out, keep it in Carry: it is "carried".
6. If it says how a part's Progressing counts, as Role does, copy it in carryParts: it is "carriedInPart".
7. Give it a row in handlings, with the answers to 4, 5 and 6. Findings are carried whole, so their fields need only 4.`

func TestEveryFieldOfAReportIsHandled(t *testing.T) {
	places := map[string]func(*report) reflect.Value{
		"a source":  func(r *report) reflect.Value { return reflect.ValueOf(r).Elem() },
		"a part":    func(r *report) reflect.Value { return reflect.ValueOf(&r.Parts[0]).Elem() },
		"a finding": func(r *report) reflect.Value { return reflect.ValueOf(&r.Findings[0]).Elem() },
	}
	blind := report{Err: errors.New("a later error")}
	carried, _ := syncer.Carry(full(), blind)
	require.Len(t, carried.Parts, 1)

	for where, place := range places {
		owner := place(ptr(full())).Type()
		for _, field := range reflect.VisibleFields(owner) {
			if where == "a part" && field.Name == "Parts" {
				continue
			}
			t.Run(field.Name+" of "+where, func(t *testing.T) {
				name := owner.Name() + "." + field.Name
				want, known := handlings[name]
				require.True(t, known, newField, name)
				in := func(r *report) reflect.Value { return place(r).FieldByIndex(field.Index) }

				edited, unedited := full(), full()
				clone := syncer.Clone(edited)
				require.False(t, in(&edited).IsZero(), "full must set it")
				editInPlace(in(&edited))
				assert.False(t, syncer.Same(&edited, &unedited), "Same must see a change")
				assert.True(t, syncer.Same(&clone, &unedited), "Clone must share no memory")
				in(&edited).SetZero()
				assert.False(t, syncer.Same(&edited, &unedited), "Same must see a removal")
				assert.Equal(t, want.replayed, !syncer.Replaces(unedited, edited, t0), "replaces must compare it if, and only if, it is replayed")

				switch where {
				case "a source":
					added := in(&blind).IsZero() && !in(&carried).IsZero()
					assert.Equal(t, want.carried, added, "Carry must keep it if, and only if, it is carried")
				case "a part":
					assert.Equal(t, want.carriedInPart, !in(&carried).IsZero(), "carryParts must copy it if, and only if, it is carriedInPart")
				}
			})
		}
	}
}

// editInPlace changes the memory that a value refers to, which a shallow copy shares.
func editInPlace(value reflect.Value) {
	switch value.Kind() {
	case reflect.Slice:
		value.Index(0).SetZero()
	case reflect.Map:
		value.Clear()
	case reflect.Pointer, reflect.Interface:
		editInPlace(value.Elem())
	default:
		value.SetZero()
	}
}

func TestEmptyIsNotNilWhereItMeansSomething(t *testing.T) {
	for _, empty := range []report{{RelatedObjects: []configv1.ObjectReference{}}, {Extension: []byte{}}} {
		clone := syncer.Clone(empty)
		assert.False(t, syncer.Same(&clone, &report{}))
	}
}

func TestCarry(t *testing.T) {
	progress, unfinished := finding{Effect: conditions.Progressing}, finding{Effect: conditions.Unfinished}
	finds := func(name string, findings ...finding) report { return report{Source: name, Findings: findings} }
	parts := func(err error, parts ...report) report { return report{Source: "a", Err: err, Parts: parts} }
	optional := func(r report) report { r.Role = conditions.Optional; return r }
	blind := errors.New("no access")
	extras := func(name, extension string, further ...condition) report {
		return report{Source: name, Extension: []byte(extension), Conditions: further}
	}
	one, two := condition{Type: "One", Status: "True"}, condition{Type: "Two", Status: "True"}
	var same *report

	tests := []struct {
		name          string
		skipped, next report
		want          *report
	}{
		{"a rollout that is unfinished", finds("a", progress), finds("a", unfinished), ptr(finds("a", unfinished, progress))},
		{"also that of an optional source", finds("a", progress), optional(finds("a", unfinished)), ptr(optional(finds("a", unfinished, progress)))},
		{"not one that has finished", finds("a", progress), finds("a"), same},
		{"nor one that has proof again", finds("a", progress), finds("a", progress), same},
		{"each part has its own", parts(nil, finds("x", progress), finds("y", progress)), parts(nil, finds("z", unfinished), finds("y", unfinished), finds("x")),
			ptr(parts(nil, finds("z", unfinished), finds("y", unfinished, progress), finds("x")))},
		{"a part that has left takes it along", parts(nil, finds("x", progress)), parts(nil), same},
		{"but not if its source is blind", parts(nil, finds("x", progress), finds("y")), parts(blind), ptr(parts(blind, finds("x", progress)))},
		{"and it keeps its role then", parts(nil, optional(finds("x", progress))), parts(blind), ptr(parts(blind, optional(finds("x", progress))))},
		{"an extension and further conditions", parts(nil, extras("x", "{}", one)), finds("a"), ptr(extras("a", "{}", one))},
		{"unless they are given again", extras("a", "{}", one, two), parts(nil, extras("x", "null", two)),
			&report{Source: "a", Conditions: []condition{one}, Parts: []report{extras("x", "null", two)}}},
		{"the related objects of a blind source", report{RelatedObjects: named("o")}, report{Err: blind}, &report{Err: blind, RelatedObjects: named("o")}},
		{"but not of one that can see", report{RelatedObjects: named("o")}, report{}, same},
	}
	sameError := cmp.Comparer(errors.Is)
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			before := syncer.Clone(tt.next)
			got, carried := syncer.Carry(tt.skipped, tt.next)
			assert.True(t, syncer.Same(&before, &tt.next), "the argument is not changed")
			require.Equal(t, tt.want != nil, carried)
			if carried {
				assert.Empty(t, cmp.Diff(*tt.want, got, sameError))
			}
		})
	}
}

func ptr(r report) *report { return &r }

func TestRelatedObjectsAreCarriedOnlyOverAnErrorThatListsNone(t *testing.T) {
	old, fresh := []configv1.ObjectReference{{Name: "old"}}, []configv1.ObjectReference{{Name: "fresh"}}
	for _, test := range []struct {
		name                string
		skipped, next, want []configv1.ObjectReference
		carried             bool
	}{
		{"the error lists none", old, nil, old, true},
		{"it has a list of its own", old, fresh, fresh, false},
		{"there were none", nil, nil, nil, false},
	} {
		got, carried := syncer.Carry(conditions.Report{RelatedObjects: test.skipped}, conditions.Report{RelatedObjects: test.next, Err: errors.New("blind")})
		assert.Equal(t, test.want, got.RelatedObjects, test.name)
		assert.Equal(t, test.carried, carried, test.name)
	}
}
