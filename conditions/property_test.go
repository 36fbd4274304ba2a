package conditions_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"pgregory.net/rapid"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/contract"
)

// TestMain seeds the property tests. Pass -rapid.seed=0 for a random seed.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1663406"), flag.Set("rapid.checks", "300"), flag.Set("rapid.shrinktime", "5s"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var (
	sourceNames = []string{"a", "Web/Frontend Degraded", strings.Repeat("é", 80)}
	effects     = []conditions.Effect{
		conditions.Unavailable, conditions.Degraded, conditions.Progressing, conditions.Unfinished, conditions.NotUpgradeable, conditions.Note,
	}
	roles       = []conditions.Role{conditions.Essential, conditions.Essential, conditions.Supporting, conditions.Optional}
	validReason = regexp.MustCompile(`^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$`)
)

func oneOf[V any](t *rapid.T, values ...V) V { return rapid.SampledFrom(values).Draw(t, "choice") }

// drawReport draws any report of a source. A plain one has the default delays, and no parts, versions or extras.
func drawReport(t *rapid.T, now time.Time, plain bool) report {
	name := oneOf(t, sourceNames...)
	r := drawMember(t, name, now, plain)
	if plain {
		return r
	}
	for _, part := range oneOf[[]string](t, nil, nil, []string{"p"}, []string{"p", "Customer's Router"}) {
		r.Parts = append(r.Parts, drawMember(t, part, now, false))
	}
	if name == sourceNames[0] {
		r.Extension = oneOf(t, nil, []byte(`{"mine": 1.0}`))
		r.Conditions = oneOf(t, nil, []condition{cond("Further", "True", t0)}, []condition{cond("Further", "False", t0)})
	}
	return r
}

func drawMember(t *rapid.T, name string, now time.Time, plain bool) report {
	r := report{
		Source: name, Err: oneOf(t, nil, nil, nil, nil, errors.New("blind\x00")), Remaining: oneOf(t, 0, 0, 1, 2, 3),
		Expires: oneOf(t, time.Time{}, time.Time{}, time.Time{}, now.Add(100*time.Second)),
	}
	for range oneOf(t, 0, 0, 1, 1, 2, 3) {
		r.Findings = append(r.Findings, conditions.Finding{
			Effect: oneOf(t, effects...), Subject: oneOf(t, "", "x", "y\n"), Reason: oneOf(t, "Alpha", "Beta_Gamma", "not camel", ""),
			Message:         oneOf(t, "", "broken", "two\nlines", "\x1b[0m\xff", strings.Repeat("ü", 3000)),
			Since:           oneOf(t, time.Time{}, time.Time{}, time.Time{}, now.Add(-50*time.Second), now.Add(-time.Hour), now.Add(time.Minute)),
			Delay:           oneOf(t, 0, 0, 0, conditions.NoDelay, 1500*time.Millisecond, 5*time.Minute),
			NormalInRollout: oneOf(t, false, true),
			ExactReason:     oneOf(t, false, true),
		})
	}
	if !plain {
		r.Role = oneOf(t, append(slices.Clone(roles), conditions.Informational)...)
		r.Delays = oneOf(t, conditions.Delays{}, conditions.Delays{}, conditions.Delays{Recovery: conditions.NoDelay}, conditions.Delays{Unavailable: 5 * time.Minute, Stall: time.Minute},
			conditions.Delays{Degraded: conditions.Never}, conditions.Delays{Recovery: conditions.Never, Stall: conditions.Never})
		r.Completed, r.Revision, r.OmitsHealthyParts = oneOf(t, 0, 0, 1, 2), oneOf(t, "", "", "x"), oneOf(t, false, false, true)
		for i := range r.Findings {
			f := &r.Findings[i]
			f.Effect = oneOf(t, f.Effect, f.Effect, f.Effect, f.Effect, conditions.Paused, conditions.Terminal, conditions.Recovering)
			f.Timing, f.Remedy = oneOf(t, "", "", conditions.TimingSeparate, conditions.TimingCumulative, conditions.TimingOnePod), oneOf(t, "", "mend\nit")
			if f.Effect == conditions.Recovering {
				f.On = oneOf(t, "", configv1.OperatorAvailable)
			}
			if f.Timing == conditions.TimingSeparate && f.Since.After(now) { // it would begin to count at that time, which no wake-up is for
				f.Since = now
			}
			f.Delay, f.Grace = oneOf(t, f.Delay, f.Delay, f.Delay, conditions.Never), oneOf(t, 0, 0, 0, time.Minute, conditions.Never)
			f.AfterStall = oneOf(t, false, false, false, true)
		}
		r.Versions = oneOf[versions](t, nil, nil, versions{{Name: "web", Version: "7"}}, versions{{Name: "web", Version: "8"}})
		r.RelatedObjects = oneOf(t, nil, related(name), related("shared"))
	}
	return r
}

func drawStatus(t *rapid.T) status {
	s := status{Versions: oneOf[versions](t, nil, versions{{Name: "operator", Version: "1"}})}
	for range rapid.IntRange(0, 7).Draw(t, "conditions") {
		s.Conditions = append(s.Conditions, cond(
			oneOf(t, "Available", "Progressing", "Degraded", "Upgradeable", "Foreign", "steadystate.degraded/a", "steadystate.degraded.recovering/a",
				"steadystate.unavailable.0300s/a", "steadystate.progressing/a", "steadystate.absent/a", "steadystate.error/a", "steadystateJunk",
				"steadystate.degraded-streak/a", "steadystate.unwell/a", "steadystate.terminal/a", "steadystate.unavailable.recovering/a", "steadystate.degraded.part-1f/a", "steadystate.held/a", "steadystate.release/the_operator", "steadystate.limit/the_operator"),
			oneOf(t, "True", "False", "Unknown"), oneOf(t, time.Time{}, t0.Add(-time.Hour), t0.Add(-time.Second), t0.Add(time.Hour))))
	}
	s.Extension.Raw = oneOf(t, nil, []byte(`{"mine":1}`))
	return s
}

// world is one operator under random events.
type world struct {
	policy  conditions.Policy
	now     time.Time
	reports map[string]report
	status  status
	next    time.Time
	// roles are those of the plain reports.
	roles map[string]conditions.Role
}

// run plays a random history, and calls check after each evaluation, the timed ones too.
func (w *world) run(t *rapid.T, plain bool, check func(before status)) {
	step := func() {
		before := w.status
		result := w.evaluate(t, before, w.now)
		w.status, w.next = roundTrip(t, result.Status), result.Next
		check(before)
	}
	step()
	for range rapid.IntRange(1, 25).Draw(t, "events") {
		switch oneOf(t, "report", "report", "report", "wait", "wait", "restart", "upgrade", "stop") {
		case "report":
			r := drawReport(t, w.now, plain)
			if plain {
				r.Role = w.roles[r.Source]
			}
			w.reports[r.Source] = r
		case "wait":
			end := w.now.Add(time.Duration(oneOf(t, 1, 29, 30, 59, 60, 119, 121, 600, 1201)) * time.Second)
			for !w.next.IsZero() && w.next.Before(end) {
				w.now = w.next
				step()
			}
			w.now = end
		case "upgrade":
			w.policy.Release = oneOf(t, "1", "2", "3")
			clear(w.reports)
		case "stop":
			if !plain {
				clear(w.reports)
				w.now = w.now.Add(oneOf(t, time.Second, time.Hour))
				w.policy.Started = w.now
			}
		case "restart":
			clear(w.reports)
			was := w.status
			step()
			require.Empty(t, cmp.Diff(was.Conditions[:4], w.status.Conditions[:4]), "a restart changed a condition")
		}
		step()
	}
}

func (w *world) list() []report {
	return slices.SortedFunc(maps.Values(w.reports), func(a, b report) int { return strings.Compare(a.Source, b.Source) })
}

func (w *world) evaluate(t *rapid.T, previous status, now time.Time) conditions.Result {
	result, err := w.policy.Evaluate(previous, now, w.list()...)
	require.NoError(t, err)
	return result
}

func newWorld(t *rapid.T, previous status) *world {
	w := &world{policy: conditions.Policy{Release: "1", Sources: sourceNames}, now: t0, reports: map[string]report{}, status: previous}
	w.policy.AvailableEarly, w.roles = rapid.Bool().Draw(t, "early"), map[string]conditions.Role{}
	allReport := rapid.Bool().Draw(t, "all report at first")
	for _, name := range sourceNames {
		w.roles[name] = oneOf(t, roles...)
		if allReport {
			w.reports[name] = report{Source: name, Role: w.roles[name]}
		}
	}
	return w
}

func roundTrip(t require.TestingT, s status) status {
	encoded, err := json.Marshal(s)
	require.NoError(t, err)
	var back status
	require.NoError(t, json.Unmarshal(encoded, &back))
	return back
}

func requireSame(t require.TestingT, want, got status, why string) {
	a, errA := json.Marshal(want)
	b, errB := json.Marshal(got)
	require.NoError(t, errors.Join(errA, errB))
	if string(a) != string(b) {
		require.Fail(t, why, cmp.Diff(want, got))
	}
}

// requireWellFormed checks what must hold of any output.
func requireWellFormed(t require.TestingT, before, after status, now time.Time) {
	for i, typ := range []configv1.ClusterStatusConditionType{"Available", "Progressing", "Degraded", "Upgradeable"} {
		c, was := after.Conditions[i], find(before, typ)
		require.Equal(t, typ, c.Type)
		mayStayUnknown := was.Status == "Unknown" && (typ == "Available" || typ == "Degraded")
		require.True(t, c.Status == "True" || c.Status == "False" || c.Status == "Unknown" && mayStayUnknown, c)
		require.True(t, validReason.MatchString(c.Reason), c.Reason)
		require.True(t, c.Message != "" && len(c.Message) <= 4096 && utf8.ValidString(c.Message), c.Message)
		require.False(t, strings.ContainsFunc(c.Message, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }), c.Message)
		if typ == configv1.OperatorProgressing {
			paused := slices.ContainsFunc(after.Conditions, func(c condition) bool { return strings.Contains(c.Message, "frozen=asked") })
			require.True(t, (len(c.Message) <= 500 || paused) && !strings.Contains(c.Message, "\n"), c.Message)
		}
		since := now
		if was.Status == c.Status && !was.LastTransitionTime.IsZero() {
			since = was.LastTransitionTime.Time
		}
		require.Equal(t, since.Unix(), c.LastTransitionTime.Unix(), "the time of %s", typ)
	}
	for _, c := range after.Conditions[4:] {
		if conditions.IsTimer(c.Type) {
			require.Equal(t, "steadystate.timers Unknown Bookkeeping", fmt.Sprintf("%s %s %s", c.Type, c.Status, c.Reason))
			require.False(t, strings.ContainsFunc(c.Message, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }), c.Message)
		}
	}
	require.Equal(t, find(before, "Foreign").Status, find(after, "Foreign").Status, "others' data is kept")
	require.Contains(t, []string{string(before.Extension.Raw), `{"mine":1}`}, string(after.Extension.Raw), "others' data is kept")
}

func expiresAt(reports []report, at time.Time) bool {
	return slices.ContainsFunc(reports, func(r report) bool { return r.Expires.Equal(at) || expiresAt(r.Parts, at) })
}

// requireExplained checks that Explain tells the same story as Evaluate.
func requireExplained(t *rapid.T, w *world, before status) {
	explanations, err := w.policy.Explain(before, w.now, w.list()...)
	require.NoError(t, err)
	held, turned := false, map[configv1.ClusterStatusConditionType]bool{}
	for _, e := range explanations {
		held = held || e.HoldsVersion
		require.Equal(t, e.HoldsVersion, e.Why != "")
		for _, wait := range e.Waits {
			turned[wait.Condition] = turned[wait.Condition] || strings.Contains(wait.Then, "keep")
			require.True(t, wait.Deadline.IsZero() || !wait.Deadline.Before(w.next), "a deadline comes before Next")
		}
	}
	is := conditionstest.StateOf(w.status)
	require.Equal(t, find(w.status, "Degraded").Status == "True", turned["Degraded"])
	require.Equal(t, is.NotUpgradeable, turned["Upgradeable"])
	require.True(t, is.Version == "" || (find(w.status, "Available").Status == "False") == turned["Available"])
	require.True(t, held && is.Version == conditions.Version(before) || !held && is.Version == w.policy.Release)
}

func TestPropertiesOfAnyHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, drawStatus(t))
		var history []contract.Snapshot
		w.run(t, false, func(before status) {
			requireWellFormed(t, before, w.status, w.now)

			shuffled, policy, untouched := w.list(), w.policy, before.DeepCopy()
			slices.Reverse(shuffled)
			for i := range shuffled {
				shuffled[i].Findings = slices.Clone(shuffled[i].Findings)
				slices.Reverse(shuffled[i].Findings)
				shuffled[i].Parts = slices.Clone(shuffled[i].Parts)
				slices.Reverse(shuffled[i].Parts)
			}
			policy.Sources = []string{sourceNames[2], sourceNames[0], sourceNames[1]}
			other, err := policy.Evaluate(before, w.now, shuffled...)
			require.NoError(t, err)
			requireSame(t, w.status, other.Status, "the order of the facts mattered")
			requireSame(t, *untouched, before, "the input was changed")

			again := w.evaluate(t, w.status, w.now)
			requireSame(t, w.status, again.Status, "its own output changed")
			require.False(t, again.Changed)

			last := w.now.Add(1000 * time.Hour)
			if !w.next.IsZero() {
				last = w.next.Add(-time.Nanosecond)
				require.True(t, w.next.After(w.now), "the wake-up is not in the future")
			}
			// When a fault takes over from another, the release's wait freezes only in the evaluation after.
			// So the first Next may be early, but that of the status fed back must be exact.
			if !again.Next.IsZero() {
				require.True(t, w.evaluate(t, w.status, again.Next).Changed || expiresAt(w.list(), again.Next), "woken for nothing")
			}
			requireSame(t, w.status, w.evaluate(t, w.status, last).Status, "changed before the wake-up")

			requireExplained(t, w, before)
			history = append(history, contract.Snapshot{Time: w.now, Status: w.status, Release: w.policy.Release})
		})
		for _, v := range contract.CheckHistory(history, 0) {
			// These are the true account of the faults drawn; any other error would be the library's.
			truthful := []contract.Rule{
				contract.RuleUnavailableInUpgrade, contract.RuleDegradedInUpgrade, contract.RuleFlapping, contract.RuleProgressingTooLong,
				contract.RuleUnavailableOutsideUpgrade, contract.RuleDegradedOutsideUpgrade, contract.RuleUnknownStatus, // requireWellFormed allows no new Unknown
			}
			operandFlip := v.Rule == contract.RuleVersionFlip && strings.Contains(v.Message, "version of web")
			require.True(t, v.Severity == contract.SeverityWarning || operandFlip || slices.Contains(truthful, v.Rule), v)
		}
	})
}

func TestResourceConditionsAreAlwaysValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, status{})
		var resource conditions.ResourceStatus
		alike := true
		w.run(t, false, func(status) {
			result, err := w.policy.EvaluateResource(resource, 3, w.now, w.list()...)
			require.NoError(t, err)
			resource = result.Status
			again, err := w.policy.EvaluateResource(resource, 3, w.now, w.list()...)
			require.NoError(t, err)
			require.Empty(t, cmp.Diff(resource, again.Status), "its own output changed")
			require.Empty(t, metavalidation.ValidateConditions(resource.Conditions, field.NewPath("conditions")))
			require.Equal(t, conditions.Version(w.status), resource.Version)
			// While another source holds the version, only a resource's absent sources have no deadline.
			someAbsent := len(w.reports) < len(sourceNames)
			holds := func(r report) bool { return r.HoldsVersion() || !r.Expires.IsZero() || len(r.Versions) > 0 }
			unreached := someAbsent && slices.ContainsFunc(w.list(), holds)
			alike = alike && !unreached
			if !alike {
				return
			}
			list := slices.DeleteFunc(slices.Clone(resource.Conditions), func(c metav1.Condition) bool { return conditions.IsTimer(c.Type) })
			shown := slices.DeleteFunc(slices.Clone(w.status.Conditions), func(c condition) bool { return conditions.IsTimer(c.Type) })
			require.Len(t, list, len(shown))
			for i, c := range shown {
				// Messages may differ: a resource's show errors at once, and change at most once in 10 seconds.
				require.Equal(t, string(c.Type)+string(c.Status)+c.LastTransitionTime.UTC().String(), list[i].Type+string(list[i].Status)+list[i].LastTransitionTime.UTC().String())
			}
		})
	})
}

func FuzzEvaluate(f *testing.F) {
	f.Add([]byte(`{}`), "a", "Degraded", "Reason", "message", int64(0), int64(0))
	f.Add([]byte(`{"conditions":[{"type":"steadystate.degraded.5s/a","status":"True","lastTransitionTime":"2029-01-01T00:00:00Z"},`+
		`{"type":"Degraded","status":"True","reason":"a b","message":"\u0000"}]}`), "\xff", "Note", "", "\x1b", int64(-1), int64(1)<<62)
	f.Fuzz(func(t *testing.T, stored []byte, source, effect, reason, message string, delay, since int64) {
		var previous status
		if json.Unmarshal(stored, &previous) != nil || source == "" {
			return
		}
		r := finds(source, conditions.Finding{
			Effect: conditions.Effect(effect), Subject: message, Reason: reason, Message: message, Delay: time.Duration(delay), Since: time.Unix(since, 0),
		})
		policy := conditions.Policy{Release: "1" + reason, Sources: []string{source, source + "-absent"}}
		got := evaluate(t, policy, previous, t0, r)
		requireWellFormed(t, previous, got.Status, t0)
		require.False(t, evaluate(t, policy, got.Status, t0, r).Changed)
		contract.CheckHistory([]contract.Snapshot{{Status: previous}, {Time: t0, Status: got.Status}}, 0)
	})
}
