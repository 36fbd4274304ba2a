package decide_test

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
	"github.com/steadystate/steadystate/internal/decide"
)

// changing is an error whose text its owner can change.
type changing struct{ text string }

func (c *changing) Error() string { return c.text }

// full returns a report with every field set, and a part that is such a report too.
func full() report {
	one := func() report {
		return report{
			Source: "a", Findings: []finding{{Reason: "Reason"}}, Versions: []configv1.OperandVersion{{Name: "web"}},
			Delays: conditions.Delays{Stall: time.Hour}, Err: &changing{"no access"}, Role: conditions.Optional, OmitsHealthyParts: true, Remaining: 3, Revision: "r", Expires: t0,
			RelatedObjects: named("o"), Conditions: []condition{{Type: "Further"}}, Extension: []byte("{}"),
		}
	}
	r := one()
	r.Parts = []report{one()}
	return r
}

// TestEveryFieldIsCopiedAndCompared goes by reflection, so that it fails for a field that Report gains.
func TestEveryFieldIsCopiedAndCompared(t *testing.T) {
	places := map[string]func(*report) reflect.Value{
		"the source": func(r *report) reflect.Value { return reflect.ValueOf(r).Elem() },
		"a part":     func(r *report) reflect.Value { return reflect.ValueOf(&r.Parts[0]).Elem() },
	}
	for where, place := range places {
		for _, field := range reflect.VisibleFields(reflect.TypeFor[report]()) {
			if where == "a part" && field.Name == "Parts" {
				continue
			}
			t.Run(field.Name+" of "+where, func(t *testing.T) {
				original, want := full(), full()
				clone := decide.Clone(original)
				value := place(&original).FieldByIndex(field.Index)
				require.False(t, value.IsZero(), "full must set it")

				switch value.Kind() {
				case reflect.Slice:
					value.Index(0).SetZero()
				case reflect.Interface:
					value.Elem().Elem().SetZero()
				default:
					value.SetZero()
				}
				assert.False(t, decide.Same(&original, &want), "a change is seen")
				assert.True(t, decide.Same(&clone, &want), "the clone does not have it")
				value.SetZero()
				assert.False(t, decide.Same(&original, &want), "a removal is seen")
			})
		}
	}
}

func TestEmptyIsNotNilWhereItMeansSomething(t *testing.T) {
	for _, empty := range []report{{RelatedObjects: []configv1.ObjectReference{}}, {Extension: []byte{}}} {
		clone := decide.Clone(empty)
		assert.False(t, decide.Same(&clone, &report{}))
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
		{"an extension and further conditions", parts(nil, extras("x", "{}", one)), finds("a"), ptr(extras("a", "{}", one))},
		{"unless they are given again", extras("a", "{}", one, two), parts(nil, extras("x", "null", two)),
			&report{Source: "a", Conditions: []condition{one}, Parts: []report{extras("x", "null", two)}}},
		{"the related objects of a blind source", report{RelatedObjects: named("o")}, report{Err: blind}, &report{Err: blind, RelatedObjects: named("o")}},
		{"but not of one that can see", report{RelatedObjects: named("o")}, report{}, same},
	}
	sameError := cmp.Comparer(errors.Is)
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			before := decide.Clone(tt.next)
			got, carried := decide.Carry(tt.skipped, tt.next)
			assert.True(t, decide.Same(&before, &tt.next), "the argument is not changed")
			require.Equal(t, tt.want != nil, carried)
			if carried {
				assert.Empty(t, cmp.Diff(*tt.want, got, sameError))
			}
		})
	}
}

func ptr(r report) *report { return &r }
