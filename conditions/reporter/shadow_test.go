//go:build go1.25

package reporter_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/steadystate/steadystate/conditions"
)

// shadow replaces the operator with a shadow, and returns a function that gives what that has said since the last call.
func (r *rig) shadow(release string) func() []string {
	r.config.Shadow = func(differences []conditions.Change) {
		var words []string
		for _, c := range differences {
			if c.Operand != "" && c.From == c.To {
				words = append(words, c.String())
			} else {
				words = append(words, string(c.Condition)+c.Operand+" "+c.From+">"+c.To)
			}
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.changes = append(r.changes, strings.Join(words, ", "))
	}
	r.prepare(release)
	r.report()
	r.start()
	r.t.Cleanup(func() { assert.Empty(r.t, r.traffic("update", "create")) })
	return func() []string { said, _ := r.heard(); return said }
}

func TestShadow(t *testing.T) {
	const agrees = ""
	liveIsDegraded := func(s *status) { s.Conditions[2].Status, s.Conditions[2].Reason = "True", "Degraded" }
	stories{
		"it says once that it agrees": func(t *testing.T, r *rig) {
			said := r.shadow("1")
			pass(time.Hour)
			assert.Equal(t, []string{agrees}, said())
			assert.True(t, r.reporter.Current().Published)
		},
		"its own change is told once it has lasted, and so is the other writer catching up": func(t *testing.T, r *rig) {
			said := r.shadow("1")
			said()
			r.report(conditions.Degraded)
			pass(119 * time.Second)
			assert.Empty(t, said())
			r.after(10*time.Second, steady)
			assert.Empty(t, said())
			pass(time.Second)
			assert.Equal(t, []string{"Degraded False>True"}, said())
			r.edit(liveIsDegraded)
			pass(time.Minute)
			assert.Equal(t, []string{agrees}, said())
		},
		"a change that both made is no difference": func(t *testing.T, r *rig) {
			said := r.shadow("1")
			said()
			pass(20 * time.Second)
			r.edit(liveIsDegraded)
			r.give(report{Source: "a", Findings: []finding{{Delay: conditions.NoDelay}}})
			pass(time.Hour)
			assert.Empty(t, said())
		},
		"a change of the live object is noticed within Poll, and not adopted": func(t *testing.T, r *rig) {
			r.config.Poll = 5 * time.Second
			said := r.shadow("1")
			said()
			r.edit(func(s *status) { liveIsDegraded(s); s.Versions[0].Version = "9" })
			pass(15 * time.Second)
			assert.Equal(t, []string{"Degraded True>False, operator 9>1"}, said())
			pass(time.Hour)
			assert.Empty(t, said())
		},
		"a race between the two writers is not told": func(t *testing.T, r *rig) {
			said := r.shadow("1")
			said()
			r.give(report{Source: "a", Findings: []finding{{Delay: conditions.NoDelay}}})
			pass(time.Second)
			r.edit(liveIsDegraded)
			pass(time.Hour)
			assert.Empty(t, said())
		},
		"an outage that only the other writer shows, for under a minute, is not missed": func(t *testing.T, r *rig) {
			said := r.shadow("1")
			said()
			pass(20 * time.Second)
			r.report(conditions.Unavailable)
			pass(time.Second)
			r.edit(func(s *status) { s.Conditions[0].Status = "False" })
			pass(50 * time.Second)
			assert.Equal(t, []string{"Available False>True"}, said())
		},
		"a difference whose reason keeps changing has lasted": func(t *testing.T, r *rig) {
			said := r.shadow("1")
			said()
			r.storm(11*time.Second, func(i int) report {
				return report{Source: "a", Findings: []finding{{Reason: "Reason" + strconv.Itoa(i), Delay: conditions.NoDelay}}}
			})
			assert.Equal(t, []string{"Degraded False>True"}, said())
		},
		"an informer shows it a change of the live object, and a new message costs no read": func(t *testing.T, r *rig) {
			r.config.Poll = conditions.Never
			said := r.shadow("1")
			said()
			r.traffic()
			r.edit(func(s *status) { s.Conditions[0].Message = "other words" })
			r.observe()
			assert.Empty(t, r.traffic())
			r.edit(liveIsDegraded)
			r.observe()
			pass(10 * time.Second)
			assert.Equal(t, []string{"Degraded True>False"}, said())
		},
		"it says what would hold the next release, and when that ends": func(t *testing.T, r *rig) {
			r.config.Poll = conditions.Never
			said := r.shadow("1")
			said()
			r.give(report{Source: "a", Findings: []finding{{Effect: conditions.Unfinished, Subject: "web", Message: "its version is not set"}}})
			pass(5*time.Minute - time.Second)
			assert.Empty(t, said())
			r.traffic()
			pass(24 * time.Hour)
			assert.Equal(t, []string{"version of operator: 1 -> 1: the next release would be held by a (web: its version is not set)"}, said())
			assert.Len(t, r.traffic(), 1)
			r.report()
			assert.Equal(t, []string{agrees}, said())
		},
		"a new message is no new difference, and costs few reads": func(t *testing.T, r *rig) {
			said := r.shadow("1")
			said()
			r.storm(2*time.Minute, func(i int) report {
				return report{Source: "a", Findings: []finding{{Message: strconv.Itoa(i), Delay: conditions.NoDelay}}}
			})
			assert.Equal(t, []string{"Degraded False>True"}, said())
			assert.LessOrEqual(t, busiest(r.traffic(), time.Minute), 8)
		},
		"a release that only the shadow has reached is not published": func(t *testing.T, r *rig) {
			said := r.shadow("2")
			r.flushesIn(0)
			assert.Equal(t, []string{"operator 1>2"}, said())
			assert.False(t, r.reporter.Current().Published)
		},
		"a missing object is not created": func(t *testing.T, r *rig) {
			r.deleteObject()
			said := r.shadow("1")
			pass(time.Hour)
			assert.Equal(t, []string{"Available >True, Progressing >False, Degraded >False, Upgradeable >True, operator >1"}, said())
		},
	}.run(t)
}
