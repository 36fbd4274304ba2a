package conditions_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/steadystate/steadystate/conditions"
)

func TestResourceKeepsOthersConditionsValid(t *testing.T) {
	at := metav1.Time{Time: t0}
	valid := metav1.Condition{Type: "example.com/Ready", Status: "True", Reason: "a_b:c", ObservedGeneration: 2, LastTransitionTime: at}
	tests := []struct {
		name    string
		foreign metav1.Condition
		want    []metav1.Condition
	}{
		{"a valid one is untouched, its generation too", valid, []metav1.Condition{valid}},
		{"an invalid one is mended", metav1.Condition{Type: "Ready", Status: "yes", ObservedGeneration: -1, Message: strings.Repeat("x", 40000)},
			[]metav1.Condition{{Type: "Ready", Status: "Unknown", Reason: "Unknown", LastTransitionTime: at, Message: strings.Repeat("x", 21842) + " ... " + strings.Repeat("x", 10921)}}},
		{"one with an impossible type is dropped", metav1.Condition{Type: "not a type"}, []metav1.Condition{}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := conditions.Policy{Release: "1"}.EvaluateResource(conditions.ResourceStatus{Conditions: []metav1.Condition{tt.foreign}}, 5, t0, healthy("a"))
			require.NoError(t, err)
			assert.Empty(t, cmp.Diff(tt.want, got.Status.Conditions[4:]))
		})
	}
}

func TestResourceGeneration(t *testing.T) {
	policy := conditions.Policy{Release: "1"}
	first, err := policy.EvaluateResource(conditions.ResourceStatus{}, 1, t0, healthy("a"))
	require.NoError(t, err)
	tests := []struct {
		name             string
		generation, want int64
		changed, refused bool
	}{
		{"the same generation changes nothing", 1, 1, false, false},
		{"a new one is stored without moving the time", 2, 2, true, false},
		{"a negative one is refused", -1, 1, false, true},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := policy.EvaluateResource(first.Status, tt.generation, t0.AddDate(0, 0, 1), healthy("a"))
			assert.Equal(t, tt.refused, err != nil)
			assert.Equal(t, tt.changed, got.Changed)
			assert.Equal(t, tt.want, got.ObservedGeneration)
			require.Len(t, got.Status.Conditions, 4)
			for _, c := range got.Status.Conditions {
				assert.Equal(t, tt.want, c.ObservedGeneration)
				assert.Equal(t, t0, c.LastTransitionTime.Time)
			}
		})
	}
}

// gist lists the conditions that are True, and the generation that they all carry.
func gist(t *testing.T, s conditions.ResourceStatus) string {
	var words []string
	for _, c := range s.Conditions {
		assert.Equal(t, s.Conditions[0].ObservedGeneration, c.ObservedGeneration, c.Type)
		if c.Status == metav1.ConditionTrue && c.Type != "Upgradeable" && !conditions.IsTimer(c.Type) {
			words = append(words, c.Type)
		}
	}
	ready := meta.FindStatusCondition(s.Conditions, "Ready")
	return fmt.Sprintf("%s (%s) at %d", strings.Join(words, " "), ready.Reason, ready.ObservedGeneration)
}

func TestResourceLife(t *testing.T) {
	type step struct {
		after      time.Duration
		generation int64
		report     report
		want       string
	}
	errorInChange := sees("a", conditions.Progressing)
	errorInChange.Err = errors.New("no access")
	besideOptionalFault := func(part report) report {
		optional := sees("p", conditions.Degraded)
		optional.Role = conditions.Optional
		return report{Source: "a", Parts: []report{optional, part}}
	}
	installed := step{0, 1, healthy("a"), "Available Ready (AsExpected) at 1"}
	tests := map[string][]step{
		"an install is Reconciling, then Stalled, and Ready once it is done": {
			{0, 1, sees("a", conditions.Progressing), "Progressing Reconciling (IsProgressing) at 1"},
			{20 * time.Minute, 1, sees("a", conditions.Progressing), "Progressing Degraded Stalled (ProgressStalled) at 1"},
			installed,
		},
		"an outage in an install does not pass for the end of the install": {
			{0, 1, sees("a", conditions.Unavailable), "Progressing Reconciling (IsUnavailable) at 1"},
			{time.Minute, 1, sees("a", conditions.Unavailable), "Progressing Reconciling (IsUnavailable) at 1"},
			{0, 1, sees("a", conditions.Unfinished), "Progressing Reconciling (IsUnfinished) at 1"},
		},
		"a fault alone leaves it Ready": {
			installed, {0, 1, sees("a", conditions.Degraded), "Available Ready (AsExpected) at 1"},
			{2 * time.Minute, 1, sees("a", conditions.Degraded), "Available Degraded Ready (AsExpected) at 1"},
		},
		"a rebooting pod is no install": {
			installed, {0, 1, sees("a", conditions.Unfinished), "Available Ready (AsExpected) at 1"}, installed,
		},
		"an outage is Reconciling, then Stalled, and Available returns within a rollout": {
			installed, {0, 1, sees("a", conditions.Unavailable), "Available Ready (AsExpected) at 1"},
			{time.Minute, 1, sees("a", conditions.Unavailable), "Reconciling (IsUnavailable) at 1"},
			{time.Minute, 2, sees("a", conditions.Unavailable, conditions.Progressing), "Progressing Degraded Stalled (IsUnavailable) at 2"},
			{0, 2, sees("a", conditions.Progressing), "Available Progressing Degraded Stalled (IsUnavailable) at 2"},
		},
		"a generation that a source could not see is stamped only once it is Stalled": {
			installed, {0, 2, failing("a"), "Available Reconciling (GenerationNotSeen) at 1"},
			{2 * time.Minute, 2, failing("a"), "Available Degraded Stalled (SourceError) at 2"},
			{0, 2, healthy("a"), "Available Degraded Ready (AsExpected) at 2"},
		},
		"nor is one that a part could not see": {
			installed, {0, 2, report{Source: "a", Parts: []report{failing("p")}}, "Available Reconciling (GenerationNotSeen) at 1"},
		},
		"an error at a generation that was seen leaves it Ready": {
			installed, {0, 1, failing("a"), "Available Ready (AsExpected) at 1"},
		},
		"a new generation is not Ready before its workload has shown whether it rolls out": {
			installed, {0, 2, sees("a", conditions.Unfinished), "Available Reconciling (IsUnfinished) at 2"},
			{0, 2, failing("a"), "Available Reconciling (AwaitingSources) at 2"},
			{0, 2, sees("a", conditions.Progressing), "Available Progressing Reconciling (IsProgressing) at 2"},
			{0, 2, healthy("a"), "Available Ready (AsExpected) at 2"},
			{0, 2, sees("a", conditions.Unfinished), "Available Ready (AsExpected) at 2"},
		},
		"nor in an outage that has not lasted yet": {
			installed, {0, 2, sees("a", conditions.Unavailable), "Available Reconciling (IsUnavailable) at 2"},
		},
		"an optional source does not keep a new generation waiting": {
			installed, {0, 2, report{Source: "a", Role: conditions.Optional, Findings: sees("a", conditions.Unfinished).Findings}, "Available Ready (AsExpected) at 2"},
		},
		"after an outage it is Ready once nothing is unfinished": {
			installed, {0, 1, sees("a", conditions.Unavailable), "Available Ready (AsExpected) at 1"},
			{time.Minute, 1, sees("a", conditions.Unavailable), "Reconciling (IsUnavailable) at 1"},
			{0, 1, sees("a", conditions.Unfinished), "Available Reconciling (IsUnfinished) at 1"}, installed,
		},
		"the generation after a stalled one gets time of its own, and is Stalled if that does not help": {
			installed, {0, 2, sees("a", conditions.Progressing), "Available Progressing Reconciling (IsProgressing) at 2"},
			{20 * time.Minute, 2, sees("a", conditions.Progressing), "Available Progressing Degraded Stalled (ProgressStalled) at 2"},
			{time.Hour, 3, sees("a", conditions.Progressing), "Available Progressing Degraded Reconciling (IsProgressing) at 3"},
			{20*time.Minute - time.Second, 3, sees("a", conditions.Progressing), "Available Progressing Degraded Reconciling (IsProgressing) at 3"},
			{time.Second, 3, sees("a", conditions.Progressing), "Available Progressing Degraded Stalled (ProgressStalled) at 3"},
		},
		"a change to a resource that is Ready and Degraded is not Stalled at once": {
			installed, {0, 1, sees("a", conditions.Degraded), "Available Ready (AsExpected) at 1"},
			{2 * time.Minute, 1, sees("a", conditions.Degraded), "Available Degraded Ready (AsExpected) at 1"},
			{0, 2, sees("a", conditions.Degraded, conditions.Progressing), "Available Progressing Degraded Reconciling (IsProgressing) at 2"},
		},
		"an essential source's error that lasts is Stalled, also at a generation that was seen": {
			installed, {0, 1, failing("a"), "Available Ready (AsExpected) at 1"},
			{2 * time.Minute, 1, failing("a"), "Available Degraded Stalled (SourceError) at 1"},
		},
		"each invalid spec is Stalled at once, and a valid one is not": {
			installed, {0, 2, sees("a", conditions.Terminal), "Available Degraded Stalled (IsTerminal) at 2"},
			{time.Hour, 3, sees("a", conditions.Terminal), "Available Degraded Stalled (IsTerminal) at 3"},
			{time.Hour, 4, sees("a", conditions.Progressing), "Available Progressing Reconciling (IsProgressing) at 4"},
		},
		"a pause is Reconciling with its reason, and has its whole time when it resumes": {
			installed, {0, 2, sees("a", conditions.Paused), "Available Reconciling (IsPaused) at 2"},
			{0, 3, sees("a", conditions.Progressing), "Available Progressing Reconciling (IsProgressing) at 3"},
			{19 * time.Minute, 4, sees("a", conditions.Progressing, conditions.Paused), "Available Progressing Reconciling (IsPaused) at 4"},
			{24 * time.Hour, 5, sees("a", conditions.Progressing), "Available Progressing Reconciling (IsProgressing) at 5"},
			{19 * time.Minute, 5, sees("a", conditions.Progressing), "Available Progressing Reconciling (IsProgressing) at 5"},
		},
		"a rollout gives the reason, beside another part's pause": {
			installed, {0, 2, report{Source: "a", Parts: []report{sees("p", conditions.Paused), sees("q", conditions.Progressing)}}, "Available Progressing Reconciling (IsProgressing) at 2"},
		},
		"an optional part's fault stalls no rollout, and gives no other fault a grace": {
			installed, {0, 1, besideOptionalFault(healthy("q")), "Available Ready (AsExpected) at 1"},
			{2 * time.Minute, 1, besideOptionalFault(healthy("q")), "Available Degraded Ready (AsExpected) at 1"},
			{0, 1, besideOptionalFault(sees("q", conditions.Progressing)), "Available Progressing Degraded Reconciling (IsProgressing) at 1"},
			{0, 2, besideOptionalFault(sees("q", conditions.Unavailable)), "Available Progressing Degraded Reconciling (IsUnavailable) at 2"},
			{2 * time.Minute, 2, besideOptionalFault(sees("q", conditions.Unavailable)), "Progressing Degraded Stalled (IsUnavailable) at 2"},
		},
		"an optional source's error keeps no generation waiting": {
			installed, {0, 2, report{Source: "a", Role: conditions.Optional, Err: errorInChange.Err}, "Available Ready (AsExpected) at 2"},
		},
		"an informational source's error keeps no generation waiting": {
			installed, {0, 2, report{Source: "a", Role: conditions.Informational, Err: errorInChange.Err}, "Available Ready (AsExpected) at 2"},
		},
		"a source that reports a change beside its error has seen it": {
			installed, {0, 2, errorInChange, "Available Progressing Reconciling (IsProgressing) at 2"},
		},
	}
	for name, steps := range tests {
		for _, shape := range []string{"a version field", "no version field", "no release"} {
			t.Run(name+"/"+shape, func(t *testing.T) {
				policy, now, stored := conditions.Policy{Release: "1", Ready: true}, t0, conditions.ResourceStatus{}
				keepsVersion := shape == "a version field"
				if shape == "no release" {
					policy.Release = ""
				}
				for i, s := range steps {
					now = now.Add(s.after)
					for round := range 2 {
						got, err := policy.EvaluateResource(stored, s.generation, now, s.report)
						require.NoError(t, err)
						assert.Equal(t, s.want, gist(t, got.Status), "step %d", i)
						assert.Equal(t, got.Status.Conditions[0].ObservedGeneration, got.ObservedGeneration, "step %d", i)
						assert.False(t, round == 1 && (got.Changed || len(got.Changes) > 0), "step %d changed its own output", i)
						assert.LessOrEqual(t, len(got.Status.Conditions), 8, "step %d", i)
						if policy.Release == "" {
							assert.NotRegexp(t, "(?i)install|version|updating", fmt.Sprint(got.Status.Conditions[:7]), "step %d", i)
						}
						stored.Conditions = got.Status.Conditions
						if keepsVersion {
							stored.Version = got.Status.Version
						}
					}
				}
			})
		}
	}
}

func TestResourceRequeue(t *testing.T) {
	type step struct {
		at         time.Duration
		generation int64
		report     report
		want       time.Duration
	}
	tests := map[string][]step{
		"a healthy resource needs none": {{0, 1, healthy("a"), 0}, {time.Hour, 1, sees("a", conditions.Note), 0}},
		"a fault is looked at twice a minute, and when its delay ends": {
			{0, 1, sees("a", conditions.Degraded), 30 * time.Second},
			{110*time.Second + time.Second/4, 1, sees("a", conditions.Degraded), 10*time.Second - time.Second/4},
			{2 * time.Minute, 1, sees("a", conditions.Degraded), 30 * time.Second},
		},
		"an error is tried ever less often, afresh from its deadline, and for as long as it lasts": {
			{0, 1, failing("a"), time.Second},
			{8 * time.Second, 1, failing("a"), 8 * time.Second},
			{110 * time.Second, 1, failing("a"), 10 * time.Second},
			{2 * time.Minute, 1, failing("a"), time.Second},
			{150 * time.Second, 1, failing("a"), 30 * time.Second},
			{time.Hour, 1, failing("a"), 30 * time.Second},
		},
		"a terminal fault needs none": {{0, 2, sees("a", conditions.Terminal), 0}},
		"so is the error of a part":   {{0, 1, report{Source: "a", Parts: []report{failing("p")}}, time.Second}},
		"a generation that found a fault is looked at when its own time ends": {
			{0, 1, sees("a", conditions.Progressing), 30 * time.Second},
			{20 * time.Minute, 1, sees("a", conditions.Progressing), 30 * time.Second},
			{time.Hour, 2, sees("a", conditions.Progressing), 30 * time.Second},
			{80*time.Minute - 5*time.Second, 2, sees("a", conditions.Progressing), 5 * time.Second},
		},
	}
	for name, steps := range tests {
		t.Run(name, func(t *testing.T) {
			policy := conditions.Policy{Release: "1", Ready: true}
			got, err := policy.EvaluateResource(conditions.ResourceStatus{}, 1, t0, healthy("a"))
			require.NoError(t, err)
			for _, s := range steps {
				got, err = policy.EvaluateResource(got.Status, s.generation, t0.Add(s.at), s.report)
				require.NoError(t, err)
				assert.Equal(t, s.want, got.RequeueAfter, "at %s", s.at)
			}
		})
	}
}

func TestReadinessInAnyLife(t *testing.T) {
	effects := rapid.SampledFrom([]conditions.Effect{conditions.Unavailable, conditions.Degraded, conditions.Progressing, conditions.Unfinished, conditions.Paused})
	pauses := rapid.SampledFrom([]time.Duration{0, 300 * time.Millisecond, time.Minute, 20 * time.Minute})
	rapid.Check(t, func(t *rapid.T) {
		policy, now, generation := conditions.Policy{Release: "1", Ready: true}, t0, int64(1)
		var stored conditions.ResourceStatus
		var lastReady int64
		for range 20 {
			now, generation = now.Add(pauses.Draw(t, "pause")), generation+rapid.Int64Range(0, 1).Draw(t, "edits")
			r := sees("a", rapid.SliceOfN(effects, 0, 2).Draw(t, "effects")...)
			if rapid.IntRange(0, 4).Draw(t, "luck") == 4 {
				r.Err = errors.New("no access")
			}
			got, err := policy.EvaluateResource(stored, generation, now, r)
			require.NoError(t, err)
			stored = conditions.ResourceStatus{Conditions: got.Status.Conditions}

			again, err := policy.EvaluateResource(stored, generation, now, r)
			require.NoError(t, err)
			require.Empty(t, cmp.Diff(stored.Conditions, again.Status.Conditions), "its own output changes")
			require.Equal(t, r.Err != nil || len(r.Findings) > 0 || !got.Next.IsZero(), got.RequeueAfter > 0)

			holding := slices.DeleteFunc([]string{"Ready", "Reconciling", "Stalled"}, func(typ string) bool { return !meta.IsStatusConditionTrue(stored.Conditions, typ) })
			require.Len(t, holding, 1)
			if holding[0] != "Reconciling" {
				require.Equal(t, generation, got.ObservedGeneration)
			}
			if holding[0] == "Ready" {
				require.False(t, generation != lastReady && r.HoldsVersion(), "a generation is Ready that was never finished")
				lastReady = generation
			}
		}
	})
}

func TestResourceClaimsNoVersionThatIsOnlyAssumed(t *testing.T) {
	policy := conditions.Policy{Release: "2"}
	stored := conditions.ResourceStatus{Conditions: []metav1.Condition{{Type: "Available", Status: "True", LastTransitionTime: metav1.Time{Time: t0}}}}
	for i, step := range []struct {
		report           report
		version, message string
	}{{sees("a", conditions.Unfinished), "", "Available"}, {healthy("a"), "2", "Available at version 2"}} {
		got, err := policy.EvaluateResource(stored, 1, t0.Add(time.Duration(i)*time.Minute), step.report)
		require.NoError(t, err)
		assert.True(t, got.Changed)
		assert.Equal(t, step.version, got.Status.Version)
		assert.Equal(t, step.message, got.Status.Conditions[0].Message)
		stored = got.Status
	}
}

func TestResourceFurtherConditions(t *testing.T) {
	given := report{Source: "a", Conditions: []condition{{Type: "Ready", Status: "True"}}}
	got, err := conditions.Policy{Release: "1"}.EvaluateResource(conditions.ResourceStatus{}, 7, t0, given)
	require.NoError(t, err)
	want := metav1.Condition{Type: "Ready", Status: "True", Reason: "Unknown", ObservedGeneration: 7, LastTransitionTime: metav1.Time{Time: t0}}
	assert.Empty(t, cmp.Diff([]metav1.Condition{want}, got.Status.Conditions[4:]))

	_, err = conditions.Policy{Release: "1", Ready: true}.EvaluateResource(conditions.ResourceStatus{}, 7, t0, given)
	assert.ErrorContains(t, err, `"Ready" is computed by the library`)
}

func evaluateResource(t *testing.T, p conditions.Policy, previous conditions.ResourceStatus, generation int64, now time.Time, reports ...report) conditions.ResourceResult {
	t.Helper()
	result, err := p.EvaluateResource(previous, generation, now, reports...)
	require.NoError(t, err)
	return result
}

func TestResourceTakeover(t *testing.T) {
	stored := func(typ string, is metav1.ConditionStatus, generation int64) metav1.Condition {
		return metav1.Condition{Type: typ, Status: is, Reason: "Theirs", ObservedGeneration: generation, LastTransitionTime: metav1.Time{Time: t0.Add(-time.Hour)}}
	}
	down := finds("a", conditions.Finding{Effect: conditions.Unavailable, Reason: "NoPods", NormalInRollout: true})
	tests := []struct {
		name   string
		stored []metav1.Condition
		report report
		want   string
	}{
		{"Ready without a generation is current", []metav1.Condition{stored("Ready", "True", 0)}, sees("a", conditions.Unfinished), "Available Ready (AsExpected) at 5"},
		{"so is Ready at this generation", []metav1.Condition{stored("Ready", "True", 5)}, down, "Available Ready (AsExpected) at 5"},
		{"Ready counts beside an unknown Available", []metav1.Condition{stored("Ready", "True", 5), stored("Available", "Unknown", 5)}, sees("a", conditions.Unfinished), "Available Ready (AsExpected) at 5"},
		{"Ready at an old one has been available", []metav1.Condition{stored("Ready", "True", 4)}, sees("a", conditions.Unfinished), "Available Reconciling (IsUnfinished) at 5"},
		{"what has been down for weeks gives its cause", []metav1.Condition{stored("Available", "False", 5), stored("Degraded", "True", 5)}, down, "Progressing Degraded Stalled (NoPods) at 5"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got := evaluateResource(t, conditions.Policy{Ready: true}, conditions.ResourceStatus{Conditions: tt.stored}, 5, t0, tt.report)
			assert.Equal(t, tt.want, gist(t, got.Status))
			assert.NotContains(t, fmt.Sprint(got.Status.Conditions), "nstall")
		})
	}
}

func TestResourceBeingDeleted(t *testing.T) {
	tests := []struct {
		name    string
		policy  conditions.Policy
		reports []report
		awaits  string
	}{
		{"without a report", conditions.Policy{}, nil, "finalizers"},
		{"with a source that is absent", conditions.Policy{Sources: []string{"a"}}, nil, "finalizers"},
		{"with a finalizer's own words", conditions.Policy{}, []report{sees("backup", conditions.Progressing)}, "backup: seen by backup"},
		{"with a new release and an invalid spec", conditions.Policy{Release: "2"}, []report{sees("a", conditions.Terminal)}, "a: seen by a"},
	}
	ready := evaluateResource(t, conditions.Policy{Release: "1", Ready: true}, conditions.ResourceStatus{}, 1, t0, healthy("a")).Status
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			tt.policy.Ready, tt.policy.Deleting = true, true
			got := evaluateResource(t, tt.policy, ready, 2, t0, tt.reports...)
			assert.Regexp(t, `Progressing( Degraded)? Reconciling \(Deleting\) at 2`, gist(t, got.Status))
			assert.Contains(t, got.Changes[len(got.Changes)-1].String(), "Ready: True -> False (Deleting): It is being deleted: "+tt.awaits)
			assert.False(t, evaluateResource(t, tt.policy, got.Status, 2, t0, tt.reports...).Changed)
		})
	}
}

func TestResourceIsRewordedOnceInTenSeconds(t *testing.T) {
	tests := map[string]func(words string) report{
		"a further condition": func(words string) report {
			return report{Source: "a", Conditions: []condition{{Type: "Synced", Status: "False", Reason: "Failed", Message: words}}}
		},
		"an error": func(words string) report { return report{Source: "a", Err: errors.New(words)} },
		"an error without a timer": func(words string) report {
			return report{Source: "a", Role: conditions.Informational, Err: errors.New(words)}
		},
		"a pause": func(words string) report {
			return finds("a", conditions.Finding{Effect: conditions.Paused, Message: words})
		},
	}
	for name, says := range tests {
		t.Run(name, func(t *testing.T) {
			policy := conditions.Policy{Ready: true}
			stored := evaluateResource(t, policy, conditions.ResourceStatus{}, 1, t0, healthy("a")).Status
			writes := 0
			for elapsed := time.Duration(0); elapsed < time.Minute; elapsed += 100 * time.Millisecond {
				words := fmt.Sprint("request ", elapsed)
				got := evaluateResource(t, policy, stored, 2, t0.Add(time.Hour+elapsed), says(words))
				stored = got.Status
				if got.Changed {
					writes++
					assert.Contains(t, fmt.Sprint(stored.Conditions), words, "the text shows at once")
				} else {
					assert.True(t, got.RequeueAfter > 0 && got.RequeueAfter <= 10*time.Second, "the wording is due in %s", got.RequeueAfter)
				}
			}
			assert.LessOrEqual(t, writes, 7)
			assert.GreaterOrEqual(t, writes, 6)

			well := evaluateResource(t, policy, stored, 2, t0.Add(2*time.Hour), healthy("a")).Status
			assert.Nil(t, meta.FindStatusCondition(evaluateResource(t, policy, well, 2, t0.Add(3*time.Hour), healthy("a")).Status.Conditions, "steadystate.timers"))
		})
	}
}

func TestAnInvalidSpecNeedsNoOtherSource(t *testing.T) {
	policy := conditions.Policy{Ready: true, Sources: []string{"spec", "web"}}
	down := finds("web", conditions.Finding{Effect: conditions.Unavailable, Delay: conditions.NoDelay})
	down.Delays.Degraded = conditions.NoDelay
	stored := evaluateResource(t, policy, conditions.ResourceStatus{}, 1, t0, healthy("spec"), down).Status
	for i, words := range []string{"replicas is negative", "image is empty"} {
		got := evaluateResource(t, policy, stored, int64(2+i), t0, finds("spec", conditions.Finding{Effect: conditions.Terminal, Message: words}))
		stored = got.Status
		assert.Contains(t, gist(t, stored), fmt.Sprint("Stalled (Terminal) at ", 2+i))
		assert.Contains(t, meta.FindStatusCondition(stored.Conditions, "Ready").Message, words)
		assert.Zero(t, got.RequeueAfter)
	}
}

func TestATimerThatMovesIsNoMereWording(t *testing.T) {
	quick := func(f conditions.Finding) report {
		r := finds("b", f)
		r.Delays = conditions.Delays{Degraded: 2 * time.Second, Recovery: 2 * time.Second}
		return r
	}
	fault, gone := quick(conditions.Finding{Reason: "Same"}), quick(conditions.Finding{Effect: conditions.Note})
	// Source a keeps Degraded True with the same reason, so that only b's timer tells of b.
	beside := finds("a", conditions.Finding{Reason: "Same", Delay: conditions.NoDelay})
	stored := evaluateResource(t, conditions.Policy{}, conditions.ResourceStatus{}, 1, t0, beside, gone, sees("c", conditions.Degraded)).Status
	for i, step := range []struct {
		name   string
		report report
		want   string
	}{
		{"it begins", fault, "b: degraded since="},
		{"it fires", fault, "b: degraded fired="},
		{"it clears", gone, " gone="},
		{"it ends", gone, "reason=Same\nc: degraded"},
	} {
		got := evaluateResource(t, conditions.Policy{}, stored, 1, t0.Add(time.Duration(2*i+1)*time.Second), beside, step.report, sees("c", conditions.Degraded))
		assert.True(t, got.Changed, step.name)
		assert.Contains(t, got.Status.Conditions[4].Message, step.want, step.name)
		stored = got.Status
	}
	assert.NotContains(t, stored.Conditions[4].Message, "b:")
}

func TestACheckThatFailsEveryOtherTimeIsPacedAndShows(t *testing.T) {
	policy := conditions.Policy{Ready: true}
	stored, writes := evaluateResource(t, policy, conditions.ResourceStatus{}, 1, t0, healthy("a")).Status, 0
	for i := range 1250 {
		got := evaluateResource(t, policy, stored, 1, t0.Add(time.Duration(i)*100*time.Millisecond), []report{failing("a"), healthy("a")}[i%2])
		stored = got.Status
		if got.Changed && i < 600 {
			writes++
		}
	}
	assert.LessOrEqual(t, writes, 14, "in a minute")
	assert.True(t, meta.IsStatusConditionTrue(stored.Conditions, "Degraded"))
}

func TestAnotherControllerDoesNotHoldBackTheWording(t *testing.T) {
	now := t0.Add(time.Minute)
	stored := evaluateResource(t, conditions.Policy{}, conditions.ResourceStatus{}, 1, t0, healthy("a")).Status
	stored.Conditions = append(stored.Conditions, metav1.Condition{Type: "Busy", Status: "True", Reason: "Busy", LastTransitionTime: metav1.NewTime(now)})
	aside := report{Source: "a", Role: conditions.Informational, Err: errors.New("no access")}
	assert.Contains(t, fmt.Sprint(evaluateResource(t, conditions.Policy{}, stored, 1, now, aside).Status.Conditions), "no access")
}
