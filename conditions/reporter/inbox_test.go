//go:build go1.25

package reporter_test

import (
	"errors"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/reporter"
)

func withParts(parts ...report) report { return report{Source: "a", Parts: parts} }

func TestReports(t *testing.T) {
	pod := configv1.ObjectReference{Resource: "pods", Name: "web"}
	extras := report{
		Source: "a", RelatedObjects: []configv1.ObjectReference{pod},
		Conditions: []condition{{Type: "Further", Status: "True"}}, Extension: []byte(`{"pool":"ready"}`),
	}
	hasExtras := func(t *testing.T, r *rig) {
		t.Helper()
		assert.Equal(t, []configv1.ObjectReference{related[0], pod}, r.status().RelatedObjects)
		assert.Equal(t, configv1.ConditionTrue, r.condition("Further").Status)
		assert.JSONEq(t, `{"pool":"ready"}`, string(r.status().Extension.Raw))
	}
	blind := report{Source: "a", Err: errors.New("no access")}

	stories{
		"the caller may reuse its report": func(_ *testing.T, r *rig) {
			r.prepare("1")
			reused := withParts(sees("part", conditions.Progressing))
			r.give(reused)
			reused.Parts[0].Findings[0].Effect = conditions.NotUpgradeable
			r.start()
			r.after(time.Second, moving)
			r.give(reused)
			r.after(0, state{Available: true, NotUpgradeable: true, Version: "1"})
		},
		"a part that leaves takes its fault along": func(_ *testing.T, r *rig) {
			r.give(withParts(sees("part", conditions.Degraded)))
			r.turnsAfter(2*time.Minute, steady, degraded)
			r.give(withParts())
			r.after(time.Second, steady)
		},
		"the start of a part's rollout is not lost when reports pile up": func(_ *testing.T, r *rig) {
			r.prepare("1")
			r.give(withParts(sees("part", conditions.Progressing)), blind, withParts(sees("part", conditions.Unfinished)))
			r.start()
			r.after(time.Minute, moving)
		},
		"a report that differs only in Expires costs no request, and the last one expires": func(t *testing.T, r *rig) {
			r.storm(40*time.Second, func(int) report { return report{Source: "a", Expires: time.Now().Add(5 * time.Second)} })
			assert.Empty(t, r.traffic())
			r.give(report{Source: "a", Expires: time.Now().Add(5 * time.Second)})
			r.turnsAfter(125*time.Second, steady, degraded)
		},
		"what a source adds is merged with what others wrote meanwhile": func(t *testing.T, r *rig) {
			r.cause(unavailable)
			r.give(extras)
			r.give(blind)
			r.edit(set("Foreign", "True"))
			r.cause(nil)
			pass(5 * time.Second)
			hasExtras(t, r)
			assert.NotEmpty(t, r.condition("Foreign"))
		},
		"it is not lost when reports pile up": func(t *testing.T, r *rig) {
			r.prepare("1")
			r.give(extras, blind)
			r.start()
			pass(10 * time.Second)
			hasExtras(t, r)
		},
		"what was carried counts once, so another writer may replace it": func(t *testing.T, r *rig) {
			r.config.Policy.Sources = []string{"a", "b"}
			r.prepare("1")
			r.give(extras, sees("a"), sees("b"))
			r.start()
			pass(10 * time.Second)
			r.edit(set("Further", "False"))
			pass(time.Minute)
			r.give(sees("b", conditions.Progressing))
			r.after(0, moving)
			assert.Equal(t, configv1.ConditionFalse, r.condition("Further").Status)
		},
		"an edit of it is repaired": func(t *testing.T, r *rig) {
			r.give(extras)
			r.edit(func(s *status) { set("Further", "False")(s); s.RelatedObjects, s.Extension.Raw = related, []byte(`{}`) })
			pass(time.Minute)
			hasExtras(t, r)
		},
		"a related object that is not listed any more goes": func(t *testing.T, r *rig) {
			r.give(extras)
			r.report()
			pass(10 * time.Second)
			assert.Equal(t, related, r.status().RelatedObjects)
		},
		"an extension that the server spells differently is written once": func(t *testing.T, r *rig) {
			r.give(report{Source: "a", Extension: []byte(`{"z": 1.0, "a": "<b>", "none": null}`)})
			pass(10 * time.Minute)
			assert.Len(t, r.traffic("update"), 1)
		},
		"the extension can pass from one source to another": func(t *testing.T, r *rig) {
			r.config.Policy.Sources = []string{"a", "b"}
			r.prepare("1")
			r.give(extras, sees("a"), report{Source: "b", Extension: []byte(`{"by":"b"}`)})
			r.start()
			pass(10 * time.Second)
			assert.JSONEq(t, `{"by":"b"}`, string(r.status().Extension.Raw))
			_, errs := r.heard()
			assert.Empty(t, errs)
		},
	}.run(t)
}

func TestABadReportIsRefusedAndLosesNothing(t *testing.T) {
	further := []condition{{Type: "Further", Status: "True"}}
	tests := map[string]struct {
		report report
		want   string
	}{
		"an undeclared source":             {sees("typo"), `"typo" is not among the policy's sources ["a" "b"]`},
		"parts of parts":                   {withParts(withParts(sees("inner"))), "parts of its own"},
		"an extension that is not JSON":    {report{Source: "b", Extension: []byte("{")}, "JSON"},
		"a second extension":               {report{Source: "a", Extension: []byte("{}")}, `"a" and "b"`},
		"a second extension, in a part":    {withParts(report{Source: "part", Extension: []byte("{}")}), "extension"},
		"another source's further one":     {report{Source: "a", Conditions: further}, `"Further" is given twice`},
		"one of the four as a further one": {report{Source: "a", Conditions: []condition{{Type: "Degraded", Status: "True"}}}, `"Degraded"`},
	}
	all := stories{}
	for name, tt := range tests {
		all[name] = func(t *testing.T, r *rig) {
			r.config.Policy.Sources = []string{"a", "b"}
			r.restart("1")
			r.give(sees("a", conditions.Progressing), report{Source: "b", Extension: []byte(`{"by":"b"}`), Conditions: further})
			r.after(time.Minute, moving)
			before := r.status()

			require.ErrorContains(t, r.reporter.Report(tt.report), tt.want)
			_, errs := r.heard()
			assert.Len(t, errs, 1, "in case the caller drops the error")
			pass(time.Minute)
			assert.Empty(t, cmp.Diff(before, r.status()))
			r.report()
			r.after(0, steady)
		}
	}
	all.run(t)
}

// manyParts is what an operator built on library-go reports: 50 parts with two notes each.
func manyParts() report {
	r := report{Source: "source0"}
	for i := range 50 {
		name := "Controller" + strconv.Itoa(i)
		r.Parts = append(r.Parts, report{Source: name, Findings: []finding{
			{Effect: conditions.Note, On: "Available", Reason: name + "_AsExpected", ExactReason: true, Message: name + ": 3 nodes are active"},
			{Effect: conditions.Note, On: "Progressing", Reason: name + "_AsExpected", ExactReason: true, Message: name + ": 3 nodes are at revision 9"},
		}})
	}
	return r
}

func newReporter(tb testing.TB, sources int) *reporter.Reporter {
	policy := conditions.Policy{Release: "1"}
	for i := range sources {
		policy.Sources = append(policy.Sources, "source"+strconv.Itoa(i))
	}
	r, err := reporter.New(conditionstest.NewServer[co](), reporter.Config{Name: "x", Policy: policy})
	require.NoError(tb, err)
	for _, source := range policy.Sources {
		require.NoError(tb, r.Report(sees(source)))
	}
	return r
}

func TestReportIsCheap(t *testing.T) {
	t.Run("an unchanged report allocates nothing", func(t *testing.T) {
		r, same := newReporter(t, 1), manyParts()
		assert.Zero(t, testing.AllocsPerRun(10, func() { _ = r.Report(same) }))
	})
	t.Run("a changed one allocates no more among 1,000 sources than alone", func(t *testing.T) {
		allocations := func(sources int) float64 {
			r, n := newReporter(t, sources), 0
			return testing.AllocsPerRun(100, func() { n++; _ = r.Report(report{Source: "source0", Remaining: n}) })
		}
		assert.LessOrEqual(t, allocations(1000), allocations(1))
	})
}

func BenchmarkReport(b *testing.B) {
	run := func(name string, sources int, reports ...report) {
		b.Run(name, func(b *testing.B) {
			r := newReporter(b, sources)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if err := r.Report(reports[i%len(reports)]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	changed := manyParts()
	changed.Remaining = 1
	run("unchanged/50parts", 1, manyParts(), manyParts())
	run("changed/50parts", 1, manyParts(), changed)
	run("changed/1000sources", 1000, sees("source0", conditions.Degraded), sees("source0"))
}

// BenchmarkStormMemory gives 50,000 changed reports from 1,000 sources in each round. The heap must not
// grow with the number of rounds. With the server unreachable it does until the backlog has its 64 entries.
func BenchmarkStormMemory(b *testing.B) {
	const sources, reports = 1000, 50_000
	heap := func() float64 {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	for server, trouble := range map[string]trouble{"answers": nil, "unreachable": unavailable} {
		b.Run(server, func(b *testing.B) {
			client := &rig{server: conditionstest.NewServer[co](), trouble: trouble}
			policy := conditions.Policy{Release: "1"}
			for i := range sources {
				policy.Sources = append(policy.Sources, "source"+strconv.Itoa(i))
			}
			r, err := reporter.New(client, reporter.Config{Name: "x", Policy: policy, OnError: func(error) {}})
			require.NoError(b, err)
			go func() { _ = r.Start(b.Context()) }()

			n := 0
			storm := func() {
				for range reports {
					n++
					f := finding{Effect: conditions.Note, Message: strconv.Itoa(n)}
					if n%7 == 0 {
						f.Effect = conditions.Degraded
					}
					require.NoError(b, r.Report(report{Source: policy.Sources[n%sources], Findings: []finding{f}}))
				}
			}
			storm()
			before := heap()
			for b.Loop() {
				storm()
			}
			b.ReportMetric((heap()-before)/(1<<20), "MiB-grown")
		})
	}
}
