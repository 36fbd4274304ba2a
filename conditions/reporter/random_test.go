//go:build go1.25

package reporter_test

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
)

// TestItAgreesWithEvaluatingEverySecond gives random reports to a reporter whose server comes and
// goes, and to a plain loop around Evaluate that has no pace and no server.
func TestItAgreesWithEvaluatingEverySecond(t *testing.T) {
	choices := []report{
		sees("a"), sees("a"), sees("a", conditions.Unavailable), sees("a", conditions.Degraded), sees("a", conditions.Progressing),
		sees("a", conditions.Unfinished), sees("a", conditions.NotUpgradeable), note("words"), {Source: "a", Err: errors.New("no access")},
		withParts(sees("part", conditions.Unavailable)), sees("a", conditions.Paused), sees("a", conditions.Terminal),
		{Source: "a", Role: conditions.Informational, Findings: []finding{{Effect: conditions.Unavailable}}},
		{Source: "a", Err: errors.New("unmanaged"), Delays: conditions.Delays{Degraded: conditions.Never}},
	}
	const recovery = 31 // seconds in which a write that hangs is given up and tried again

	tests := stories{}
	for seed := range uint64(10) {
		tests["seed "+strconv.FormatUint(seed, 10)] = func(t *testing.T, r *rig) {
			random := rand.New(rand.NewPCG(seed, 0))
			want, latest := r.status(), sees("a")
			troubled, calm := false, recovery
			for second := range 1800 {
				if random.IntN(40) == 0 {
					latest = choices[random.IntN(len(choices))]
					r.give(latest)
				}
				switch n := random.IntN(300); {
				case troubled && n < 6:
					troubled = false
					r.cause(nil)
				case n < 2:
					troubled = true
					r.cause([]trouble{unavailable, writesHang}[n])
				}
				result, err := r.config.Policy.Evaluate(want, time.Now(), latest)
				require.NoError(t, err)
				was := conditionstest.StateOf(want)
				want = result.Status

				require.Equal(t, conditionstest.StateOf(want), conditionstest.StateOf(r.reporter.Current().Status), "in memory, at second %d", second)
				calm++
				if troubled {
					calm = 0
				}
				if calm > recovery {
					require.Contains(t, []state{was, conditionstest.StateOf(want)}, conditionstest.StateOf(r.status()), "on the server, at second %d", second)
				}
				pass(time.Second)
			}
		}
	}
	tests.run(t)
}
