//go:build !race

package search

import (
	"flag"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/timer"
)

var large = flag.Bool("large", false, "also search the large sets, as make search does")

func TestMain(m *testing.M) {
	debug.SetGCPercent(400) // an evaluation leaves nothing but garbage
	debug.SetMemoryLimit(1 << 30)
	os.Exit(m.Run())
}

// limit is the most states that the graph of a small set may have.
const limit = 300_000

var (
	stopped     = see(silent).after(long)
	longStopped = see(silent).after(longStop)
	restarted   = see(silent).after(0)

	faultsInTurn   = set{name: "faults with short and long delays", plain: true, briefHealth: true, moves: each(well, outage, slowOutage, fault, slowFault)}
	errorsAndStops = set{name: "errors around a stop", moves: append(each(well, failing, fault), stopped)}
	outageAndStops = set{name: "an outage across stops", moves: []move{see(well), see(outage), see(outage).after(long), see(outage.blind()), stopped}}
	newRevisions   = set{name: "a template that keeps changing", moves: each(well, excused.left(2, "x"), excused.left(1, "x"), excused.left(2, "y"), excused.left(1, "y"))}
	faultsRollouts = set{name: "faults and rollouts in turn", moves: each(well, fault, rollout.left(2, ""), rollout.left(1, ""))}
	partsInTurn    = set{name: "two parts hold a release in turn", partsLeave: true,
		moves: upgrading(each(rollout.left(2, "").in("p"), rollout.left(1, "").in("p"), rollout.left(2, "").in("q"), rollout.left(1, "").in("q")))}
	progressInTurn = set{name: "a source gets as far as before, again and again", moves: upgrading([]move{see(rollout.left(2, ""), well), see(rollout.left(1, ""), well), see(well, unfinished)})}
	sourcesInTurn  = set{name: "two sources hold a release in turn", moves: upgrading(pairs([]sight{well, unfinished, rollout}, []sight{well, unfinished, failing}))}
	// A fault of 31 seconds, a second of health and 31 seconds of silence, over and over, is one history of this.
	briefHealthAndSilence = set{name: "a moment of health before a silence", briefHealth: true, longSilences: true, moves: each(well, fault, silent)}
	newReleases           = set{name: "new releases and rollbacks", moves: []move{see(well), see(excused).at("1"), see(excused).at("2"), see(excused).at("3"), restarted.at("1")}}
)

var smallSets = []set{
	faultsInTurn, errorsAndStops, outageAndStops, newRevisions, faultsRollouts, partsInTurn, progressInTurn, sourcesInTurn, newReleases, briefHealthAndSilence,
	{name: "errors between faults", briefHealth: true, moves: each(well, failing, outage, slowFault, outage.blind())},
	{name: "silences between faults", moves: append(each(well, silent, outage, slowFault), restarted)},
	{name: "long stops", moves: append(each(well, failing, outage), longStopped, see(outage).after(longStop))},
	{name: "upgrade blockers", moves: append(each(well, blocker, failing), stopped)},
	{name: "excused outages", plain: true, moves: each(well, outage, excused, fault, unfinished)},
	{name: "slow faults and rollouts", plain: true, moves: each(slowFault, fault, rollout, excused)},
	{name: "excused outages and errors", moves: each(outage, excused.left(2, ""), excused.left(1, ""), failing, excused.blind())},
	{name: "rollouts across stops", moves: append(each(well, rollout, fault), stopped)},
	{name: "rollouts that count what is done", moves: each(well, fault, rollout.done(1), rollout.done(2))},
	{name: "a release across stops", moves: upgrading([]move{see(unfinished), see(failing), stopped, longStopped})},
	{name: "releases that replace each other", moves: []move{see(rollout.left(2, "")).at("2"), see(rollout.left(1, "")), see(rollout.left(2, "")).at("3")}},
	{name: "a release that is held in turn", plain: true, moves: upgrading(pairs([]sight{well, unfinished}, []sight{well, rollout}))},
	{name: "a part", moves: append(each(well.in("p"), outage.in("p"), slowFault.in("p"), excused.in("p")), see(fault.in("p")).after(long))},
	{name: "a part of a blind source", moves: each(well.in("p"), outage.in("p"), fault.in("p"), failing, silent)},
	{name: "a part that comes and goes", partsLeave: true, moves: append(each(well, outage.in("p"), rollout.in("p"), failing), see(unfinished.in("p")).at("2"))},
	{name: "a supporting source", plain: true, moves: each(well, outage.as(conditions.Supporting), excused.as(conditions.Supporting), outage)},
	{name: "an optional source", moves: each(well, outage.as(conditions.Optional), excused.as(conditions.Optional).left(2, ""), excused.as(conditions.Optional).left(1, ""), fault.as(conditions.Optional))},
	{name: "roles in a release", moves: upgrading(each(rollout, rollout.as(conditions.Optional), failing.as(conditions.Optional), outage.as(conditions.Informational)))},
	{name: "an informational source", moves: each(well, fault, outage.as(conditions.Informational), failing.as(conditions.Informational), silent)},
	{name: "two sources with faults", plain: true, moves: pairs([]sight{well, fault, slowFault}, []sight{well, fault, outage})},
	{name: "a pause", moves: each(well, paused, pausedOutage, excused, pausedFor)},
	{name: "a pause in a release", moves: upgrading(each(paused.left(1, ""), rollout.left(2, ""), unbounded))},
	{name: "a pause across restarts", moves: upgrading(append(each(paused, unfinished), stopped))},
	{name: "a pause beside another holder", moves: upgrading(pairs([]sight{well, paused, unfinished}, []sight{well, unfinished}))},
	{name: "a terminal fault", moves: append(each(well, terminal, fault, failing), see(rollout).at("2"))},
	{name: "a new resource", resource: true, unreleased: true, fresh: true, moves: each(well, unfinished, excused, outage, failing)},
	{name: "edits of a resource", resource: true, unreleased: true, moves: []move{see(well), see(failing), see(failing).edited(), see(rollout).edited(), see(fault)}},
	{name: "an invalid or paused resource", resource: true, unreleased: true, moves: []move{see(well), see(terminal).edited(), see(paused).edited(), see(rollout), see(failing).edited()}},
	{name: "a resource with two sources", resource: true, unreleased: true, moves: append(pairs([]sight{well, unfinished}, []sight{well, failing}), see(well, silent).edited(), see(fault, failing).edited())},
	{name: "a resource with a version", resource: true, moves: []move{see(well), see(unfinished).at("2").edited(), see(failing).at("1").edited(), see(outage)}},
	{name: "delays that never end", moves: append(each(well, harmless, unmanaged, outage), see(unmanaged).at("2"))},
}

var largeSets = []set{
	{name: "every kind of fault, with stops", moves: append(each(well, outage, fault, slowFault, failing, silent), stopped)},
	{name: "faults and rollouts, with stops", moves: append(each(well, outage, fault, failing, excused.left(2, "x"), excused.left(1, "x")), stopped)},
	{name: "faults and changing templates", moves: each(well, slowFault, outage, excused.left(2, "x"), excused.left(1, "x"), excused.left(2, "y"))},
	{name: "faults in changing releases", moves: []move{see(well), see(fault), see(excused).at("2"), see(outage).at("3"), see(rollout).at("1")}},
	{name: "the four words", moves: each(well, paused, terminal, unmanaged, excused, fault, harmless)},
	{name: "two sources make progress in a release", moves: upgrading(pairs([]sight{well, rollout.left(2, ""), rollout.left(1, "")}, []sight{well, rollout.left(2, ""), rollout.left(1, ""), fault}))},
}

func searchAll(t *testing.T, sets []set, freshStarts, limit int) {
	for _, s := range sets {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			states, hidden, err := search(s, freshStarts, limit)
			require.NoError(t, err)
			t.Logf("%s: %d states; trouble, a release and an outage stay hidden for at most %d, %d and %d ticks",
				s.name, states, len(hidden[0]), len(hidden[1]), len(hidden[2]))
			for which, times := range s.bounds(t) {
				assert.LessOrEqual(t, len(hidden[which]), times*s.longestDelay(), "%s: %v", lasting[which], hidden[which])
			}
		})
	}
}

// bounds returns the manual's for each lasting promise, as multiples of the longest delay.
func (s set) bounds(t *testing.T) (times [len(lasting)]int) {
	manual, err := os.ReadFile("../../docs/guarantees.md")
	require.NoError(t, err)
	rows := regexp.MustCompile(`(?m)^\|[^|]+\| (\d+) \| (\d+) \|$`).FindAllStringSubmatch(string(manual), -1)
	require.Len(t, rows, len(lasting))
	for which, row := range rows {
		figure := row[2]
		if s.plain {
			figure = row[1]
		}
		times[which], err = strconv.Atoi(figure)
		require.NoError(t, err)
	}
	return times
}

func (s set) longestDelay() int {
	isSlow := func(f conditions.Finding) bool { return f.Delay == long*tick }
	for _, m := range s.moves {
		for _, r := range m.reports() {
			if slices.ContainsFunc(append(r.Parts, r), func(r conditions.Report) bool { return slices.ContainsFunc(r.Findings, isSlow) }) {
				return long
			}
		}
	}
	return stall
}

func TestSmallSets(t *testing.T) {
	searchAll(t, smallSets, 1, limit)
}

func TestSmallSetsWithAllFreshStarts(t *testing.T) {
	searchAll(t, []set{errorsAndStops, outageAndStops, newRevisions, faultsRollouts, partsInTurn}, 3, limit)
}

func TestLargeSets(t *testing.T) {
	if !*large {
		t.Skip("run make search")
	}
	debug.SetMemoryLimit(8 << 30)
	t.Run("the small sets without a release, with all fresh starts", func(t *testing.T) {
		hasRelease := func(s set) bool { return slices.ContainsFunc(s.moves, func(m move) bool { return m.release != "" }) }
		searchAll(t, slices.DeleteFunc(slices.Clone(smallSets), hasRelease), 3, 20*limit)
	})
	searchAll(t, largeSets, 1, 20*limit)
}

// forgetting breaks a mechanism, by taking what it remembers out of the status before each evaluation.
func forgetting(kind, detail string) evaluator {
	pattern := regexp.MustCompile(` ` + detail + `=\w+`)
	if kind != "" {
		pattern = regexp.MustCompile(`(?m)^.*: ` + kind + ` since=.*$`)
	}
	return func(o operator, policy conditions.Policy, at time.Time, reports []conditions.Report) (operator, time.Time) {
		o.status.Conditions = slices.Clone(o.status.Conditions)
		for i, c := range o.status.Conditions {
			o.status.Conditions[i].Message = pattern.ReplaceAllString(c.Message, "")
		}
		return clusterOperator(o, policy, at, reports)
	}
}

// misled breaks a mechanism, by changing what each evaluation is told.
func misled(change func(*conditions.Policy, *conditions.Report)) evaluator {
	return func(o operator, policy conditions.Policy, at time.Time, reports []conditions.Report) (operator, time.Time) {
		for i := range reports {
			change(&policy, &reports[i])
		}
		return clusterOperator(o, policy, at, reports)
	}
}

func TestTheSearchFindsEachBrokenMechanism(t *testing.T) {
	wakesLate := func(o operator, policy conditions.Policy, at time.Time, reports []conditions.Report) (operator, time.Time) {
		o, next := clusterOperator(o, policy, at, reports)
		return o, timer.After(next, tick)
	}
	stampsAnyGeneration := func(o operator, policy conditions.Policy, at time.Time, reports []conditions.Report) (operator, time.Time) {
		o.behind = 0
		return resource(o, policy, at, reports)
	}
	tests := []struct {
		name   string
		set    set
		broken evaluator
		want   promise
	}{
		{"no streak for Degraded", faultsInTurn, forgetting("degraded-streak", ""), troubleShows},
		{"no streak for Available", faultsInTurn, forgetting("unavailable-streak", ""), outageShows},
		{"no last resort", faultsRollouts, forgetting("unwell", ""), troubleShows},
		{"no timer for the release", sourcesInTurn, forgetting("release", ""), releaseShows},
		{"no record of a hold", progressInTurn, forgetting("held", ""), releaseShows},
		{"no streak through a silence", briefHealthAndSilence, forgetting("degraded-streak", ""), troubleShows},
		{"no mark of a gap", errorsAndStops, forgetting("", "frozen"), nothingUnseen},
		{"no time of the start", outageAndStops, misled(func(p *conditions.Policy, _ *conditions.Report) { p.Started = time.Time{} }), nothingUnseen},
		{"no count of gaps", outageAndStops, forgetting("", "restarts"), troubleShows},
		{"no count of revisions", newRevisions, forgetting("", "restarts"), troubleShows},
		{"no count of rollouts", faultsRollouts, forgetting("", "restarts"), troubleShows},
		{"no count of parts", partsInTurn, forgetting("", "restarts"), releaseShows},
		{"no count of releases", newReleases, forgetting("", "restarts"), troubleShows},
		{"no check of the generation", set{resource: true, moves: []move{see(well), see(failing).edited()}}, stampsAnyGeneration, readyWasSeen},
		{"no Ready", set{resource: true, moves: each(well)}, clusterOperator, oneOfThree},
		{"no hold", sourcesInTurn, misled(func(_ *conditions.Policy, r *conditions.Report) { r.Role = conditions.Optional }), holdIsKept},
		{"a delay that is too short", faultsInTurn, misled(func(p *conditions.Policy, _ *conditions.Report) { p.Delays.Degraded = tick }), shortIsQuiet},
		{"a wake-up that is too late", faultsInTurn, wakesLate, nextIsExact},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			tt.set.evaluate, tt.set.forgets = tt.broken, tt.want != nextIsExact
			_, _, err := search(tt.set, 1, limit)
			var found *violation
			require.ErrorAs(t, err, &found)
			assert.Equal(t, tt.want, found.promise, err)
		})
	}
	t.Run("a graph that does not close", func(t *testing.T) {
		_, _, err := search(faultsInTurn, 1, 10)
		assert.ErrorContains(t, err, "has not closed")
	})
}
