package conditionstest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/internal/syncer"
)

// ResourceStory is one custom resource's life in virtual time. It plays a reconciler that stores
// every result of Policy.EvaluateResource, and comes back when RequeueAfter ends. Such a reconciler
// remembers nothing, so a restart would change nothing.
type ResourceStory struct {
	t            T
	policy       conditions.Policy
	now, requeue time.Time
	generation   int64
	// last is what the latest reconcile went by. It is nil before the first.
	last   *reconcile
	stored conditions.ResourceResult
}

// reconcile is what a reconciler saw of one generation.
type reconcile struct {
	policy     conditions.Policy
	generation int64
	reports    []conditions.Report
}

// ResourceState is the gist of a custom resource's status.
type ResourceState struct {
	// After the first reconcile, exactly one of these is true.
	Ready, Reconciling, Stalled bool
	// Reason is that of Ready.
	Reason             string
	ObservedGeneration int64
	// Version is the published release. It stays empty if the policy has none.
	Version string
}

// NewResourceStory creates a resource at generation 1, on 1 January 2030. It sets Policy.Ready.
// The resource has no status, unless you give it conditions, such as those that your old code wrote.
func NewResourceStory(t T, policy conditions.Policy, stored ...metav1.Condition) *ResourceStory {
	policy.Ready = true
	s := &ResourceStory{t: t, policy: policy, now: storyStart, generation: 1}
	s.stored.Status.Conditions = slices.Clone(stored)
	return s
}

// Report is one reconcile of the present generation, with all of its reports. They stand until the
// next call. It fails the test for the same slips as [Story.Report].
func (s *ResourceStory) Report(reports ...conditions.Report) {
	s.t.Helper()
	checkReports(s.t, reports)
	s.last = &reconcile{policy: s.policy, generation: s.generation}
	for _, r := range reports {
		s.last.reports = append(s.last.reports, syncer.Clone(r))
	}
	s.evaluate()
}

// Edit changes the spec, which raises the generation. The status knows nothing of it until the next Report.
func (s *ResourceStory) Edit() { s.generation++ }

// Upgrade is an Edit that asks for another release, as a new spec.version does.
func (s *ResourceStory) Upgrade(release string) {
	s.policy.Release = release
	s.Edit()
}

// Delete deletes a resource that a finalizer keeps. As on a real server, that is an Edit too.
func (s *ResourceStory) Delete() {
	s.policy.Deleting = true
	s.Edit()
}

// Advance lets time pass, and repeats the latest reconcile whenever it has asked to be requeued.
func (s *ResourceStory) Advance(d time.Duration) {
	s.t.Helper()
	if d < 0 {
		s.t.Fatalf("a story cannot advance by %s", d)
		return
	}
	end := s.now.Add(d)
	for !s.requeue.IsZero() && !s.requeue.After(end) {
		s.now = s.requeue
		s.evaluate()
	}
	s.now = end
}

// Expect fails the test, with a diff and the conditions in full, unless the status is as wanted.
func (s *ResourceStory) Expect(want ResourceState) {
	s.t.Helper()
	list := s.stored.Status.Conditions
	got := ResourceState{
		Ready:              meta.IsStatusConditionTrue(list, "Ready"),
		Reconciling:        meta.IsStatusConditionTrue(list, "Reconciling"),
		Stalled:            meta.IsStatusConditionTrue(list, "Stalled"),
		ObservedGeneration: s.stored.ObservedGeneration,
		Version:            s.stored.Status.Version,
	}
	if ready := meta.FindStatusCondition(list, "Ready"); ready != nil {
		got.Reason = ready.Reason
	}
	if diff := cmp.Diff(want, got); diff != "" {
		var all strings.Builder
		for _, c := range slices.Concat(list, s.stored.Status.Timers) {
			fmt.Fprintf(&all, "%s=%s (%s): %s\n", c.Type, c.Status, c.Reason, c.Message)
		}
		s.t.Errorf("after %s, at generation %d (-want +got):\n%s%s", s.now.Sub(storyStart), s.generation, diff, all.String())
	}
}

// Condition returns one condition, for a look at its status, message or time. It must be there.
func (s *ResourceStory) Condition(typ string) metav1.Condition {
	s.t.Helper()
	c := meta.FindStatusCondition(s.stored.Status.Conditions, typ)
	if c == nil {
		s.t.Errorf("the status has no %s condition", typ)
		return metav1.Condition{}
	}
	return *c
}

// Now returns the story's time.
func (s *ResourceStory) Now() time.Time { return s.now }

func (s *ResourceStory) evaluate() {
	s.t.Helper()
	s.requeue = time.Time{}
	result, err := s.last.policy.EvaluateResource(s.stored.Status, s.last.generation, s.now, s.last.reports...)
	if err != nil {
		s.t.Fatalf("refusing the reports: %v", err)
		return
	}
	s.stored = result
	if result.RequeueAfter > 0 {
		s.requeue = s.now.Add(result.RequeueAfter)
	}
}
