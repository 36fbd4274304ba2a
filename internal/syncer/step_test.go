package syncer_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/syncer"
)

type (
	status    = configv1.ClusterOperatorStatus
	condition = configv1.ClusterOperatorStatusCondition
	report    = conditions.Report
	finding   = conditions.Finding
)

var t0 = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// world is a memory and the object that it reads. The object starts healthy at release 1.
type world struct {
	t       *testing.T
	memory  syncer.Memory
	live    status
	uid     types.UID
	flush   syncer.Ticket
	pending *status // the last write, which a line may store or lose
}

func newWorld(t *testing.T, config syncer.Config) *world {
	config.Policy.Sources, config.Pace = []string{"a"}, syncer.ReporterPace(time.Minute)
	installed, err := conditions.Policy{Release: "1"}.Evaluate(status{}, t0.Add(-time.Hour), report{Source: "a"})
	require.NoError(t, err)
	return &world{t: t, memory: syncer.Start(config, t0), live: installed.Status, uid: "first"}
}

// line is one step, at a second of the story, and the plan that it should give.
type line struct {
	second float64
	do     action
	want   string
}

// action changes the world, and returns the step's input.
type action func(*world) syncer.Input

func wake(*world) syncer.Input    { return syncer.Input{} }
func read(w *world) syncer.Input  { return syncer.Input{Event: syncer.Read, Live: w.live, UID: w.uid} }
func fails(*world) syncer.Input   { return syncer.Input{Event: syncer.Failed} }
func flush(w *world) syncer.Input { w.flush++; return syncer.Input{} }

func watches(w *world) syncer.Input      { return syncer.Input{Watched: w.live.DeepCopy()} }
func watchesNothing(*world) syncer.Input { return syncer.Input{Watched: &status{}} }

func done(w *world) syncer.Input {
	lands(w)
	return syncer.Input{Event: syncer.Done}
}

// lands stores the last write, and tells nobody.
func lands(w *world) {
	if w.pending != nil {
		w.live, w.pending = *w.pending, nil
	}
}

func after(change func(*world), next action) action {
	return func(w *world) syncer.Input { w.live = *w.live.DeepCopy(); change(w); return next(w) }
}

func gives(r report) action {
	return func(*world) syncer.Input { return syncer.Input{Reports: []report{r}} }
}

func sees(effects ...conditions.Effect) action {
	r := report{Source: "a"}
	for _, effect := range effects {
		r.Findings = append(r.Findings, finding{Effect: effect})
	}
	return gives(r)
}

func says(message string) action {
	return gives(report{Source: "a", Findings: []finding{{Effect: conditions.Note, Message: message}}})
}

// step also checks that the step is pure: a second one from the same memory gives the same, and the input stays as it was.
func (w *world) step(second float64, do action) syncer.Plan {
	in := do(w)
	in.Now, in.Flush = t0.Add(time.Duration(second*float64(time.Second))), w.flush
	before, err := json.Marshal(in)
	require.NoError(w.t, err)

	_, first, _ := syncer.Step(w.memory, in)
	memory, plan, err := syncer.Step(w.memory, in)
	require.NoError(w.t, err)
	require.Empty(w.t, cmp.Diff(first, plan))
	unchanged, err := json.Marshal(in)
	require.NoError(w.t, err)
	require.JSONEq(w.t, string(before), string(unchanged))

	if in.Event == syncer.Read {
		w.pending = plan.Write
	}
	w.memory = memory
	return plan
}

func (w *world) play(lines []line) {
	for i, l := range lines {
		flushed := w.memory.Flushed()
		plan := w.step(l.second, l.do)
		var words []string
		if plan.Announce {
			words = append(words, "announce"+spell(plan.Changes))
		}
		if w.memory.Flushed() > flushed {
			words = append(words, "flushed")
		}
		if plan.Write != nil {
			words = append(words, "write"+spell(conditions.Diff(w.live, *plan.Write)))
		}
		if plan.Sync {
			words = append(words, "sync")
		}
		if !plan.Wake.IsZero() {
			words = append(words, fmt.Sprint("wake ", plan.Wake.Sub(t0).Seconds()))
		}
		require.Equal(w.t, l.want, strings.Join(words, ", "), "line %d, at second %v", i, l.second)
	}
}

// spell leaves out changes of a reason alone.
func spell(changes []conditions.Change) (words string) {
	for _, c := range changes {
		if c.From != c.To {
			words += " " + string(c.Condition) + c.Operand + "=" + c.To
		}
	}
	return words
}

// healthyStart leaves a running reporter that has written nothing, and polls at second 60.
func healthyStart(lines ...line) []line {
	return slices.Concat([]line{{0, sees(), "sync"}, {0, read, ""}, {0, done, "wake 60"}}, lines)
}

func TestStep(t *testing.T) {
	const progressing, degraded, unavailable = conditions.Progressing, conditions.Degraded, conditions.Unavailable
	version := func(v string) func(*world) { return func(w *world) { w.live.Versions[0].Version = v } }

	tests := []struct {
		name    string
		release string
		shadow  bool
		lines   []line
	}{
		{"a steady status is polled", "1", false, healthyStart(
			line{30, sees(), "wake 60"}, line{60, wake, "sync"}, line{60, read, ""}, line{60, done, "wake 120"},
		)},
		{"the timers of a start are gone before their turn", "1", false, []line{
			{0, wake, "sync"}, {0, read, "wake 1200"}, {0, done, "wake 10"}, {9, sees(), "wake 60"},
		}},
		{"an urgent change goes at once, and the next a second after the write", "1", false, healthyStart(
			line{5, sees(progressing), "sync, wake 1205"}, line{5.25, read, "write Progressing=True, wake 1205"},
			line{5.5, sees(), ""}, line{5.75, done, "announce Progressing=True, wake 6.25"},
			line{6.25, wake, "sync"}, line{6.25, read, "write Progressing=False"},
		)},
		{"text goes ten seconds after the start or the last write", "1", false, healthyStart(
			line{5, says("one"), "wake 10"}, line{10, wake, "sync"}, line{10, read, "write"}, line{10, done, "announce, wake 70"},
			line{11, says("two"), "wake 20"},
		)},
		{"a visit that finds nothing left to write still uses up its turn", "1", false, healthyStart(
			line{20, says("one"), "sync"}, line{20, sees(), ""}, line{20, read, ""}, line{20, done, "wake 60"},
			line{21, says("one"), "wake 30"},
			line{22, sees(progressing), "sync, wake 1222"}, line{22, sees(), ""}, line{22, read, ""}, line{22, done, "wake 60"},
			line{22.5, sees(progressing), "wake 23"},
		)},
		{"a poll does not use up a turn", "1", false, healthyStart(
			line{60, wake, "sync"}, line{60, read, ""}, line{60, done, "wake 120"}, line{60, says("one"), "sync"},
		)},
		{"a conflict does not either", "1", false, healthyStart(
			line{20, says("one"), "sync"}, line{20, read, "write"}, line{20.5, read, "write"},
		)},
		{"delays run during a sync", "1", false, healthyStart(
			line{20, sees(unavailable), "sync, wake 80"}, line{25, sees(), "wake 55"}, line{30, sees(unavailable), "wake 90"},
			line{90, wake, "wake 140"}, line{95, read, "write Available=False, wake 140"},
		)},
		{"the wait for a retry doubles, and no urgent change cuts it short", "1", false, healthyStart(
			line{20, says("one"), "sync"}, line{20, fails, "wake 21"}, line{21, wake, "sync"}, line{21, fails, "wake 23"},
			line{22, sees(progressing), "wake 23"}, line{23, wake, "sync, wake 1222"}, line{23, fails, "wake 27"},
		)},
		{"it counts from the start of the sync, and starts over after a success", "1", false, healthyStart(
			line{20, says("one"), "sync"}, line{20, fails, "wake 21"}, line{21, wake, "sync"}, line{51, fails, "wake 52"},
			line{52, wake, "sync"}, line{52, read, "write"}, line{52, done, "announce, wake 112"},
			line{112, wake, "sync"}, line{112, fails, "wake 113"},
		)},
		{"a write whose reply was lost is announced once, and counts for the pace", "1", false, healthyStart(
			line{20, sees(progressing), "sync, wake 1220"}, line{20, read, "write Progressing=True, wake 1220"}, line{20, sees(), ""},
			line{20.5, after(lands, read), "announce Progressing=True"}, line{20.5, done, "wake 21"},
		)},
		{"so is one that changed only text", "1", false, healthyStart(
			line{20, sees(degraded), "sync, wake 140"}, line{20, read, "write, wake 140"},
			line{21, after(lands, read), "announce, wake 140"}, line{21, done, "wake 81"},
		)},
		{"a write that was not stored is not announced", "1", false, healthyStart(
			line{20, sees(progressing), "sync, wake 1220"}, line{20, read, "write Progressing=True, wake 1220"}, line{20, sees(), ""},
			line{20.5, read, ""}, line{20.5, done, "wake 80.5"},
		)},
		{"an upgrade shows Progressing first, and that is no flush", "2", false, []line{
			{0, after(func(w *world) { w.flush++ }, sees()), "sync"}, {0, read, "write Progressing=True"},
			{0, done, "announce Progressing=True, wake 1"}, {1, wake, "sync"}, {1, read, "write Progressing=False operator=2"},
			{1, done, "announce Progressing=False operator=2, flushed, wake 61"},
		}},
		{"a flush is not served by a write that lost a conflict", "2", false, []line{
			{0, after(func(w *world) { w.flush++ }, sees(conditions.Unfinished)), "sync"}, {0, read, "write Progressing=True, wake 1200"},
			{0, sees(), ""}, {0, read, "write Progressing=True"}, {0, done, "announce Progressing=True, wake 1"},
		}},
		{"a flush skips the wait for text", "1", false, healthyStart(
			line{1, says("one"), "wake 10"}, line{2, flush, "sync"}, line{2, read, "write"}, line{2, done, "announce, flushed, wake 62"},
			line{3, says("two"), "wake 12"},
		)},
		{"a flush after the read needs another sync", "1", false, healthyStart(
			line{20, says("one"), "sync"}, line{20, read, "write"}, line{20, flush, ""}, line{20, done, "announce, wake 21"},
			line{21, wake, "sync"}, line{21, read, ""}, line{21, done, "flushed, wake 81"},
		)},
		{"an edited version is put back", "1", false, healthyStart(
			line{60, wake, "sync"}, line{60, after(version("0"), read), "write operator=1"},
		)},
		{"the late write of the leader before is no edit", "2", false, []line{
			{0, sees(conditions.Unfinished), "sync"}, {0, read, "write Progressing=True, wake 1200"},
			{0, after(version("2"), read), ""},
		}},
		{"what was reported before the first read is played on it", "1", false, []line{
			{0, sees(degraded), "sync"}, {125, sees(), ""}, {130, read, "write Degraded=True, wake 155"},
		}},
		{"so is a time in which a report had expired", "1", false, []line{
			{0, gives(report{Source: "a", Expires: t0.Add(time.Second)}), "sync"},
			{125, gives(report{Source: "a", Expires: t0.Add(time.Hour)}), ""}, {130, read, "write Degraded=True, wake 155"},
		}},
		{"the first change to a timer is urgent, and the next is not", "1", false, healthyStart(
			line{2, sees(degraded), "sync, wake 122"}, line{2, read, "write, wake 122"}, line{2, done, "announce, wake 62"},
			line{4, sees(), "wake 12"},
		)},
		{"a timer of another kind has a first change of its own", "1", false, healthyStart(
			line{2, sees(degraded), "sync, wake 122"}, line{2, read, "write, wake 122"}, line{2, done, "announce, wake 62"},
			line{2.5, sees(unavailable), "wake 3"},
		)},
		{"an informer that agrees causes no read", "1", false, healthyStart(line{20, watches, "wake 60"})},
		{"nor does one that shows a write before its reply", "1", false, healthyStart(
			line{20, says("one"), "sync"}, line{20, read, "write"}, line{20, after(lands, watches), ""}, line{20, done, "announce, wake 80"},
		)},
		{"an edit that it shows during a sync is not lost", "1", false, healthyStart(
			line{60, wake, "sync"}, line{60, read, ""}, line{60, after(version("0"), watches), ""}, line{60, done, "sync"},
			line{60, read, "write operator=1"},
		)},
		{"a stale cache costs one read and no write", "1", false, healthyStart(
			line{20, watchesNothing, "sync"}, line{20, read, ""}, line{20, done, "wake 80"},
		)},
		{"a clock that is set back holds up no write", "1", false, healthyStart(
			line{20, says("one"), "sync"}, line{20, read, "write"}, line{20, done, "announce, wake 80"},
			line{-1000, says("two"), "wake -990"},
		)},
		{"a shadow compares where a reporter would write, and soon looks again", "1", true, []line{
			{0, sees(), "sync"}, {0, read, "announce"}, {0, done, "wake 60"},
			{5, sees(progressing), "sync, wake 305"}, {5, read, "wake 305"}, {5, done, "wake 15"},
			{15, wake, "sync, wake 305"}, {15, read, "announce Progressing=True, wake 305"}, {15, done, "wake 75"},
			{20, sees(), "sync"}, {20, read, "announce"}, {20, done, "wake 30"},
			{30, wake, "sync"}, {30, read, ""}, {30, done, "wake 90"},
		}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			newWorld(t, syncer.Config{Policy: conditions.Policy{Release: tt.release}, Shadow: tt.shadow}).play(tt.lines)
		})
	}
}

func TestTheBacklogIsBounded(t *testing.T) {
	outageSince := func(t *testing.T, next func(i int) report) time.Duration {
		w := newWorld(t, syncer.Config{Policy: conditions.Policy{Release: "1", Delays: conditions.Delays{Unavailable: time.Hour}}})
		for i := range 200 {
			w.step(float64(i), gives(next(i)))
		}
		w.step(200, read)
		explanations, err := w.memory.Explain(t0.Add(200 * time.Second))
		require.NoError(t, err)
		return explanations[0].Waits[0].Since.Sub(t0)
	}
	t.Run("new words take no room", func(t *testing.T) {
		assert.Zero(t, outageSince(t, func(i int) report {
			return report{Source: "a", Findings: []finding{{Effect: conditions.Unavailable, Message: strconv.Itoa(i)}}}
		}))
	})
	t.Run("nor does a report that is renewed in time", func(t *testing.T) {
		assert.Zero(t, outageSince(t, func(i int) report {
			return report{Source: "a", Findings: []finding{{Effect: conditions.Unavailable}}, Expires: t0.Add(time.Duration(i+5) * time.Second)}
		}))
	})
	t.Run("a start that only the first report knows is kept", func(t *testing.T) {
		assert.Equal(t, -time.Minute, outageSince(t, func(i int) report {
			outage := finding{Effect: conditions.Unavailable}
			if i == 0 {
				outage.Since = t0.Add(-time.Minute)
			}
			return report{Source: "a", Findings: []finding{outage}}
		}))
	})
	t.Run("of other changes the last 64 are kept", func(t *testing.T) {
		assert.Equal(t, (200-64)*time.Second, outageSince(t, func(i int) report {
			return report{Source: "a", Findings: []finding{{Effect: conditions.Unavailable}}, Remaining: i}
		}))
	})
}

func TestReportsThatCannotBeEvaluatedLeaveTheStatus(t *testing.T) {
	w := newWorld(t, syncer.Config{Policy: conditions.Policy{Release: "1"}})
	w.play(healthyStart())
	memory, plan, err := syncer.Step(w.memory, syncer.Input{Now: t0, Reports: []report{{Source: "typo"}}})
	require.ErrorContains(t, err, "typo")
	assert.Empty(t, cmp.Diff(w.live, memory.Status(t0)))
	assert.Empty(t, cmp.Diff(syncer.Plan{Wake: t0.Add(time.Minute)}, plan))
}
