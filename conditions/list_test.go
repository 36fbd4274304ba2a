package conditions_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions"
)

func TestSetAndRemove(t *testing.T) {
	later := t0.Add(time.Hour)
	a, b := cond("A", "True", t0), cond("B", "True", t0)
	reworded := a
	reworded.Message = "new"
	set := func(c condition) func([]condition) ([]condition, bool) {
		return func(list []condition) ([]condition, bool) {
			return conditions.Set(list, c, later.Add(time.Millisecond))
		}
	}
	removeA := func(list []condition) ([]condition, bool) { return conditions.Remove(list, "A") }
	tests := []struct {
		name       string
		edit       func([]condition) ([]condition, bool)
		list, want []condition
		changed    bool
	}{
		{"Set appends a new type", set(b), []condition{a}, []condition{a, cond("B", "True", later)}, true},
		{"Set of the same changes nothing", set(cond("A", "True", later)), []condition{a, b}, []condition{a, b}, false},
		{"Set of a new status moves the time", set(cond("A", "False", t0)), []condition{a, b}, []condition{cond("A", "False", later), b}, true},
		{"Set of a new message leaves the time", set(reworded), []condition{a, b}, []condition{reworded, b}, true},
		{"Set repairs a zero time", set(a), []condition{cond("A", "True", time.Time{})}, []condition{cond("A", "True", later)}, true},
		{"Set drops duplicates", set(a), []condition{a, b, a}, []condition{a, b}, true},
		{"Remove drops every match", removeA, []condition{a, b, a}, []condition{b}, true},
		{"Remove of an absent type changes nothing", removeA, []condition{b}, []condition{b}, false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			backing := append(slices.Clone(tt.list), condition{})
			got, changed := tt.edit(backing[:len(tt.list)])
			assert.Empty(t, cmp.Diff(tt.want, got))
			assert.Equal(t, tt.changed, changed)
			assert.Equal(t, append(tt.list, condition{}), backing, "the argument, and its spare room, stay as they were")
		})
	}
}
