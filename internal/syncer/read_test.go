package syncer_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/syncer"
)

// shared is the part of a status that others may write too.
type shared struct {
	conditions []string
	related    string
	extension  string
}

func sharedPart(s status) shared {
	part := shared{extension: string(s.Extension.Raw)}
	for _, c := range s.Conditions[4:] {
		if !conditions.IsTimer(c.Type) {
			part.conditions = append(part.conditions, string(c.Type)+"="+string(c.Status))
		}
	}
	for _, r := range s.RelatedObjects {
		part.related += r.Name
	}
	return part
}

func (p shared) writeTo(w *world) {
	w.live.Conditions, w.live.RelatedObjects, w.live.Extension.Raw = w.live.Conditions[:min(4, len(w.live.Conditions))], named(p.related), nil
	for _, c := range p.conditions {
		typ, value, _ := strings.Cut(c, "=")
		w.live.Conditions, _ = conditions.Set(w.live.Conditions, condition{Type: configv1.ClusterStatusConditionType(typ), Status: configv1.ConditionStatus(value)}, t0)
	}
	if p.extension != "" {
		w.live.Extension.Raw = []byte(p.extension)
	}
}

func named(letters string) (related []configv1.ObjectReference) {
	for _, letter := range letters {
		related = append(related, configv1.ObjectReference{Resource: "pods", Name: string(letter)})
	}
	return related
}

func TestMerge(t *testing.T) {
	theirs := shared{[]string{"Theirs=True", "Retired=True"}, "t", `{"by":"them"}`}
	kept := shared{[]string{"Theirs=True"}, "t", `{"by":"them"}`}
	edited := shared{[]string{"Theirs=False", "Ours=False"}, "e", `{"by":"editor"}`}
	ours := report{Source: "a", Conditions: []condition{{Type: "Ours", Status: "True"}}, RelatedObjects: named("o"), Extension: []byte(`{"by":"us"}`)}
	healthy, blind := report{Source: "a"}, report{Source: "a", Err: errors.New("no access")}
	nothing := func(*world) {}

	// The object starts with theirs. Then come the reports, and the change, and a read.
	tests := []struct {
		name    string
		reports []report
		change  func(*world)
		want    shared
	}{
		{"what others wrote stays, unless it is retired", []report{healthy}, nothing, kept},
		{"what they change is taken", []report{healthy}, edited.writeTo, edited},
		{"what they remove goes, except the related objects", []report{healthy}, shared{}.writeTo, shared{related: "t"}},
		{"a status that was emptied is restored", []report{healthy}, func(w *world) { w.live = status{} }, kept},
		{"so is a new object that has the four conditions", []report{healthy}, func(w *world) { w.uid = "second"; shared{conditions: []string{"New=True"}}.writeTo(w) },
			shared{[]string{"New=True", "Theirs=True"}, "t", `{"by":"them"}`}},
		{"what a report gives wins over an edit", []report{ours}, edited.writeTo, shared{[]string{"Theirs=False", "Ours=True"}, "o", `{"by":"us"}`}},
		{"it is still stored if its source has gone blind since", []report{ours, blind}, nothing, shared{[]string{"Theirs=True", "Ours=True"}, "o", `{"by":"us"}`}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			w := newWorld(t, syncer.Config{Policy: conditions.Policy{Release: "1", Retire: []configv1.ClusterStatusConditionType{"Retired"}}})
			w.step(0, after(theirs.writeTo, sees()))
			w.step(0, read)
			w.step(0, done)
			for _, r := range tt.reports {
				w.step(20, gives(r))
			}
			w.step(20, after(tt.change, read))
			w.step(20, done)
			assert.Equal(t, tt.want, sharedPart(w.live))
		})
	}

	t.Run("a write whose reply was lost is not taken for someone else's", func(t *testing.T) {
		w := newWorld(t, syncer.Config{Policy: conditions.Policy{Release: "1"}})
		w.play(healthyStart())
		w.step(20, gives(ours))
		w.step(20, read)
		w.step(21, gives(report{Source: "a", Conditions: []condition{{Type: "Ours", Status: "False"}}, Extension: []byte(`{"by":"us, later"}`)}))
		w.step(22, sees())
		w.step(40, after(func(w *world) { lands(w); w.live.Conditions[0].Message = "edited" }, read))
		w.step(40, done)
		assert.Equal(t, shared{[]string{"Ours=False"}, "o", `{"by":"us, later"}`}, sharedPart(w.live))
	})
}

func TestTransitionTimes(t *testing.T) {
	flip := func(w *world) { w.live.Conditions[1].Status = "True" }
	progressing := sees(conditions.Progressing)
	tests := []struct {
		name  string
		steps []action // ten seconds apart, from second 10
		want  time.Duration
	}{
		{"a change has the time of its report, not of its write", []action{progressing, read}, 10 * time.Second},
		{"of several, the last counts", []action{progressing, sees(), progressing, read}, 30 * time.Second},
		{"a change and its reverse leave the stored time", []action{progressing, says("words"), read}, -time.Hour},
		{"also if the object is deleted", []action{progressing, sees(), after(func(w *world) { w.live = status{} }, read)}, -time.Hour},
		{"a repair has its own time", []action{says("words"), after(flip, read)}, 20 * time.Second},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			w := newWorld(t, syncer.Config{Policy: conditions.Policy{Release: "1"}})
			w.play(healthyStart())
			var plan syncer.Plan
			for i, do := range tt.steps {
				plan = w.step(float64(10*(i+1)), do)
			}
			c, _ := conditions.Find(plan.Write.Conditions, configv1.OperatorProgressing)
			assert.Equal(t, tt.want, c.LastTransitionTime.Sub(t0))
		})
	}
}
