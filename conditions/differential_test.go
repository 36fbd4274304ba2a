package conditions_test

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/steadystate/steadystate/conditions/internal/released"
)

func asReleased(reports []report) (list []released.Report) {
	for _, r := range reports {
		old := released.Report{Source: r.Source, Versions: r.Versions, Delays: released.Delays(r.Delays), Err: r.Err}
		for _, f := range r.Findings {
			old.Findings = append(old.Findings, released.Finding{
				Effect: released.Effect(f.Effect), Subject: f.Subject, Reason: f.Reason, Message: f.Message, Since: f.Since, Delay: f.Delay, NormalInRollout: f.NormalInRollout,
			})
		}
		list = append(list, old)
	}
	return list
}

// TestAgreesWithTheRelease holds the stages against the released Evaluate.
func TestAgreesWithTheRelease(t *testing.T) {
	checks := flag.Lookup("rapid.checks").Value.String()
	require.NoError(t, flag.Set("rapid.checks", "10000"))
	defer func() { require.NoError(t, flag.Set("rapid.checks", checks)) }()

	evaluations := 0
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t, oneOf(t, drawStatus, drawInherited)(t))
		w.run(t, false, func(before status) {
			evaluations++
			want, err := released.Policy{Release: w.policy.Release, Sources: w.policy.Sources}.Evaluate(before, w.now, asReleased(w.list())...)
			require.NoError(t, err)
			got := w.evaluate(t, before, w.now)
			requireSame(t, want.Status, got.Status, "the statuses differ")
			require.Equal(t, fmt.Sprint(want.Changed, want.Changes, want.Next), fmt.Sprint(got.Changed, got.Changes, got.Next))
		})
	})
	t.Logf("%d evaluations", evaluations)
	require.GreaterOrEqual(t, evaluations, 100_000)
}
