// Package conditionstest helps operator authors test their status reporting.
//
// A [Story] plays reports, time and restarts through the state machine and compares the status with
// what you expect. [KeepsContract] and [PassesCI] check a whole history. A [Server] stands in for the
// API server under a reporter or a writer, and is strict where the generated fake clientsets are not.
package conditionstest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/contract"
	"github.com/steadystate/steadystate/internal/syncer"
	"github.com/steadystate/steadystate/internal/text"
)

// T is the part of [testing.T] that this package uses.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Story is one operator's life in virtual time. It makes the same decisions as a reporter, but
// stores each change at once, without the reporter's pace. The latest report of each source stands
// until the next, and only the stored status survives a restart.
type Story struct {
	t         T
	policy    conditions.Policy
	now       time.Time
	next      time.Time
	reports   map[string]conditions.Report
	memory    syncer.Memory
	status    configv1.ClusterOperatorStatus
	history   []contract.Snapshot
	upgrading bool
}

// State is the gist of a status. A healthy operator is State{Available: true, Version: release}.
type State struct {
	Available, Progressing, Degraded, NotUpgradeable bool
	// Version is the published operator version.
	Version string
}

var storyStart = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// NewStory starts an operator on an empty status. The policy must declare its sources.
func NewStory(t T, policy conditions.Policy) *Story {
	t.Helper()
	return NewStoryFrom(t, policy, configv1.ClusterOperatorStatus{})
}

// NewStoryFrom starts an operator on a status that is stored already, such as one that other code
// wrote. The story begins on 1 January 2030, or at the last transition in the status if that is later.
// Its history begins with what the operator makes of the status.
func NewStoryFrom(t T, policy conditions.Policy, status configv1.ClusterOperatorStatus) *Story {
	t.Helper()
	s := &Story{t: t, policy: policy, now: storyStart}
	if len(policy.Sources) == 0 {
		t.Fatalf("a story needs Policy.Sources")
	}
	s.store(status)
	for _, c := range s.status.Conditions {
		if c.LastTransitionTime.After(s.now) {
			s.now = c.LastTransitionTime.UTC()
		}
	}
	s.Restart()
	return s
}

// Report hands in reports and evaluates once. A report that a reporter would refuse ends the test.
// Slips that a live operator would get away with fail it too: a source given twice, an unknown
// effect, or a reason that would not be stored as it is written.
func (s *Story) Report(reports ...conditions.Report) {
	s.t.Helper()
	checkReports(s.t, reports)
	latest := maps.Clone(s.reports)
	for _, r := range reports {
		latest[r.Source] = syncer.Clone(r)
	}
	if err := s.policy.Validate(sorted(latest)...); err != nil {
		s.t.Fatalf("refusing the reports: %v", err)
		return
	}
	s.reports = latest
	s.evaluate()
}

func checkReports(t T, reports []conditions.Report) {
	t.Helper()
	for i, r := range reports {
		if slices.ContainsFunc(reports[:i], func(other conditions.Report) bool { return other.Source == r.Source }) {
			t.Errorf("source %q is given twice", r.Source)
		}
		checkFindings(t, fmt.Sprintf("source %q", r.Source), r.Findings)
		for _, part := range r.Parts {
			checkFindings(t, fmt.Sprintf("part %q of source %q", part.Source, r.Source), part.Findings)
		}
	}
}

func checkFindings(t T, owner string, findings []conditions.Finding) {
	t.Helper()
	for _, f := range findings {
		switch f.Effect {
		case "", conditions.Unavailable, conditions.Degraded, conditions.Progressing, conditions.Unfinished, conditions.NotUpgradeable, conditions.Note,
			conditions.Paused, conditions.Terminal, conditions.Recovering:
		default:
			t.Errorf("%s has a finding with the unknown effect %q", owner, f.Effect)
		}
		switch {
		case f.Reason == "":
		case f.ExactReason && text.ExactReason(f.Reason, "") != f.Reason:
			t.Errorf("%s has the exact reason %q, which Kubernetes does not allow", owner, f.Reason)
		case !f.ExactReason && !text.IsToken(f.Reason):
			t.Errorf("%s has the reason %q, which is not one CamelCase word", owner, f.Reason)
		}
	}
}

// sorted lists the reports by source. It is never nil, which to a step would mean no news.
func sorted(reports map[string]conditions.Report) []conditions.Report {
	list := make([]conditions.Report, 0, len(reports))
	for _, source := range slices.Sorted(maps.Keys(reports)) {
		list = append(list, reports[source])
	}
	return list
}

// Advance lets time pass, and evaluates whenever a delay runs out on the way.
func (s *Story) Advance(d time.Duration) {
	s.t.Helper()
	if d < 0 {
		s.t.Fatalf("a story cannot advance by %s", d)
	}
	end := s.now.Add(d)
	for !s.next.IsZero() && s.next.Before(end) {
		s.now = s.next
		s.evaluate()
	}
	s.now = end
	s.evaluate()
}

// Restart starts the operator again: every source is absent until it reports.
func (s *Story) Restart() {
	s.t.Helper()
	s.reports = map[string]conditions.Report{}
	s.memory = syncer.Start(syncer.Config{Policy: s.policy}, s.now)
	s.evaluate()
}

// Upgrade restarts the operator as another release.
func (s *Story) Upgrade(release string) {
	s.t.Helper()
	s.policy.Release = release
	s.Restart()
}

// ClusterUpgrading says whether the rest of the cluster is upgrading from here on, as it is while
// nodes reboot. [KeepsContract] then allows neither Available=False nor Degraded=True.
func (s *Story) ClusterUpgrading(upgrading bool) { s.upgrading = upgrading }

// Expect fails the test, with a diff and the conditions in full, unless the status is as wanted.
func (s *Story) Expect(want State) {
	s.t.Helper()
	if diff := cmp.Diff(want, StateOf(s.status)); diff != "" {
		var all strings.Builder
		for _, c := range s.status.Conditions {
			fmt.Fprintf(&all, "%s=%s (%s): %s\n", c.Type, c.Status, c.Reason, c.Message)
		}
		for _, e := range s.Explain() {
			if e.HoldsVersion {
				fmt.Fprintf(&all, "%s holds the version: %s\n", path.Join(e.Source, e.Part), e.Why)
			}
		}
		s.t.Errorf("after %s (-want +got):\n%s%s", s.now.Sub(s.history[0].Time), diff, all.String())
	}
}

// Condition returns one condition, for a look at its reason, message or time. It must be there.
func (s *Story) Condition(typ configv1.ClusterStatusConditionType) configv1.ClusterOperatorStatusCondition {
	s.t.Helper()
	c, found := conditions.Find(s.status.Conditions, typ)
	if !found {
		s.t.Errorf("the status has no %s condition", typ)
	}
	return c
}

// Status returns a copy of the stored status.
func (s *Story) Status() configv1.ClusterOperatorStatus { return *s.status.DeepCopy() }

// Explain says why the status is what it is: who holds the version, and which delays are running.
func (s *Story) Explain() []conditions.Explanation {
	s.t.Helper()
	explanations, err := s.memory.Explain(s.now)
	if err != nil {
		s.t.Fatalf("explaining: %v", err)
	}
	return explanations
}

// Now returns the story's time.
func (s *Story) Now() time.Time { return s.now }

// History returns the status after every step so far, for [KeepsContract].
func (s *Story) History() []contract.Snapshot { return slices.Clone(s.history) }

// evaluate steps the memory to the present, and plays the server for as long as it asks for one.
func (s *Story) evaluate() {
	s.t.Helper()
	plan := s.step(syncer.Input{Reports: sorted(s.reports)})
	for plan.Sync {
		if write := s.step(syncer.Input{Event: syncer.Read, Live: s.status}).Write; write != nil {
			s.store(*write)
		}
		plan = s.step(syncer.Input{Event: syncer.Done})
	}
	s.next = plan.Wake
	s.history = append(s.history, contract.Snapshot{Time: s.now, Status: s.memory.Status(s.now), Release: s.policy.Release, Upgrading: s.upgrading})
}

func (s *Story) step(in syncer.Input) syncer.Plan {
	s.t.Helper()
	in.Now = s.now
	memory, plan, err := syncer.Step(s.memory, in)
	if err != nil {
		s.t.Fatalf("evaluating: %v", err)
	}
	s.memory = memory
	return plan
}

func (s *Story) store(status configv1.ClusterOperatorStatus) {
	s.t.Helper()
	var stored configv1.ClusterOperatorStatus
	if err := convert(&status, &stored); err != nil {
		s.t.Fatalf("storing the status: %v", err)
	}
	s.status = stored
}

// StateOf returns the gist of any status, such as one read from a [Server].
// Like the cluster-version operator, it takes a Degraded that is Unknown or absent as True.
func StateOf(status configv1.ClusterOperatorStatus) State {
	is := func(typ configv1.ClusterStatusConditionType, value configv1.ConditionStatus) bool {
		c, _ := conditions.Find(status.Conditions, typ)
		return c.Status == value
	}
	return State{
		Available:      is(configv1.OperatorAvailable, configv1.ConditionTrue),
		Progressing:    is(configv1.OperatorProgressing, configv1.ConditionTrue),
		Degraded:       !is(configv1.OperatorDegraded, configv1.ConditionFalse),
		NotUpgradeable: is(configv1.OperatorUpgradeable, configv1.ConditionFalse),
		Version:        conditions.Version(status),
	}
}

// convert copies through JSON, as storing does.
func convert[From, To any](from From, to *To) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	return decoder.Decode(to)
}

// KeepsContract fails the test if the history has a malformed status or a bad upgrade: for each error of contract.CheckHistory,
// but for those that [PassesCI] adds. So a story may show a real fault outside an upgrade. Warnings pass.
//
// A story of a fault in an upgrade, or of a slow one, lists the rules that it may break in except,
// such as contract.RuleDegradedInUpgrade.
func KeepsContract(t T, history []contract.Snapshot, except ...contract.Rule) {
	t.Helper()
	onlyCI := []contract.Rule{
		contract.RuleUnavailableOutsideUpgrade, contract.RuleDegradedOutsideUpgrade, contract.RuleUnknownStatus,
		contract.RuleNeverProgressing, contract.RuleProgressingInNodeUpdate,
	}
	PassesCI(t, history, slices.Concat(except, onlyCI)...)
}

// PassesCI fails the test for every error of contract.CheckHistory whose rule is not in except. Use it for a story in which
// nothing is really broken, as in a run of OpenShift's CI. Beyond [KeepsContract] it allows no fault outside an upgrade, no
// Available or Degraded that is Unknown, no slow version change without Progressing, and no Progressing while nodes update.
func PassesCI(t T, history []contract.Snapshot, except ...contract.Rule) {
	t.Helper()
	if len(history) == 0 {
		t.Errorf("the history is empty, so there is nothing to check")
	}
	for _, v := range contract.CheckHistory(history, 0) {
		if v.Severity == contract.SeverityError && !slices.Contains(except, v.Rule) {
			t.Errorf("the history breaks %s: %s", v.Rule, v.Message)
		}
	}
}
