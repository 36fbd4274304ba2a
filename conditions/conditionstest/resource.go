package conditionstest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/update"
	"github.com/steadystate/steadystate/internal/syncer"
)

// ResourceStory is one custom resource's life in virtual time. It plays a reconciler that ends with
// [update.Reconcile.End], and comes back when that asks for it or returns an error.
type ResourceStory struct {
	t            T
	policy       conditions.Policy
	now, requeue time.Time
	// backoff is how long the reconciler waits after an error.
	backoff time.Duration
	// status is nil until the operator's first reconcile.
	status *update.Resource[*resource]
	// stored is the object as the reconciler knows it, and edited is what the user has made of it since.
	stored, edited *resource
	// reports and failure are the outcome of the latest reconcile.
	reports []conditions.Report
	failure error
}

type resource struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Release string `json:"spec"`
	Status  struct {
		Conditions         []metav1.Condition `json:"conditions"`
		ObservedGeneration int64              `json:"observedGeneration"`
		Version            string             `json:"version"`
	} `json:"status"`
}

func (r *resource) DeepCopyObject() runtime.Object {
	copied := *r
	copied.ObjectMeta, copied.Status.Conditions = *r.DeepCopy(), slices.Clone(r.Status.Conditions)
	return &copied
}

func (r *resource) fields() update.Fields {
	s := &r.Status
	return update.Fields{Conditions: &s.Conditions, ObservedGeneration: &s.ObservedGeneration, Version: &s.Version, Release: r.Release}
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

// NewResourceStory creates a resource at generation 1, on 1 January 2030. If the policy has no Sources, they are those of the
// first reconcile. The resource has no status, unless you give it conditions, such as those that your old code wrote.
func NewResourceStory(t T, policy conditions.Policy, stored ...metav1.Condition) *ResourceStory {
	created := resource{ObjectMeta: metav1.ObjectMeta{Name: "story", ResourceVersion: "1", Generation: 1}}
	s := &ResourceStory{t: t, policy: policy, now: storyStart, stored: &resource{}, edited: &created}
	s.stored.Status.Conditions = slices.Clone(stored)
	return s
}

// Report is one reconcile of the present generation, with all of its reports. It repeats until the
// next call. It fails the test for the same slips as [Story.Report].
func (s *ResourceStory) Report(reports ...conditions.Report) {
	s.t.Helper()
	s.Fail(nil, reports...)
}

// Fail is a reconcile that gives these reports, and then returns the error.
func (s *ResourceStory) Fail(err error, reports ...conditions.Report) {
	s.t.Helper()
	checkReports(s.t, reports)
	s.reports, s.failure = nil, err
	for _, r := range reports {
		s.reports = append(s.reports, syncer.Clone(r))
		s.reports[len(s.reports)-1].Err = r.Err // End tells a conflict by its type
	}
	s.stored.ObjectMeta, s.stored.Release = s.edited.ObjectMeta, s.edited.Release
	s.reconcile()
}

// Restart stops the operator. It is down until the next Report or Fail.
func (s *ResourceStory) Restart() { s.status, s.requeue, s.backoff = nil, time.Time{}, 0 }

// Edit changes the spec, which raises the generation. The status knows nothing of it until the next Report.
func (s *ResourceStory) Edit() { s.edited.Generation++ }

// Upgrade is an Edit that asks for another release, as a new spec.version does.
func (s *ResourceStory) Upgrade(release string) {
	s.edited.Release = release
	s.Edit()
}

// Delete deletes a resource that a finalizer keeps. As on a real server, that is an Edit too.
func (s *ResourceStory) Delete() {
	s.edited.DeletionTimestamp = &metav1.Time{Time: s.now}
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
		s.reconcile()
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
		ObservedGeneration: s.stored.Status.ObservedGeneration,
		Version:            s.stored.Status.Version,
	}
	if ready := meta.FindStatusCondition(list, "Ready"); ready != nil {
		got.Reason = ready.Reason
	}
	if diff := cmp.Diff(want, got); diff != "" {
		var all strings.Builder
		for _, c := range list {
			fmt.Fprintf(&all, "%s=%s (%s): %s\n", c.Type, c.Status, c.Reason, c.Message)
		}
		s.t.Errorf("after %s, at generation %d (-want +got):\n%s%s", s.now.Sub(storyStart), s.edited.Generation, diff, all.String())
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

func (s *ResourceStory) reconcile() {
	s.t.Helper()
	s.requeue = time.Time{}
	if err := s.start(); err != nil {
		s.t.Fatalf("refusing the policy: %v", err)
		return
	}
	status := s.status.Begin(s.stored)
	status.Report(s.reports...)
	requeueAfter, err := time.Duration(0), s.failure
	status.End(context.Background(), &requeueAfter, &err)

	switch {
	case err == nil:
		s.backoff = 0
	case s.failure == nil || err.Error() != s.failure.Error():
		s.t.Fatalf("refusing the reports: %v", err)
	default: // as controller-runtime does
		s.backoff = min(max(2*s.backoff, 5*time.Millisecond), 1000*time.Second)
		requeueAfter = s.backoff
	}
	if requeueAfter > 0 {
		s.requeue = s.now.Add(requeueAfter)
	}
}

// start starts the operator, unless it runs. The story is the only writer, so its server has nothing to do.
func (s *ResourceStory) start() (err error) {
	if s.status != nil {
		return nil
	}
	if len(s.policy.Sources) == 0 {
		for _, r := range s.reports {
			s.policy.Sources = append(s.policy.Sources, r.Source)
		}
	}
	get := func(context.Context, types.NamespacedName, *resource, ...struct{}) error {
		return errors.ErrUnsupported
	}
	updateStatus := func(context.Context, *resource, ...struct{}) error { return nil }
	s.status, err = update.NewResource(get, updateStatus, (*resource).fields, s.policy)
	if err == nil {
		s.status.Now = s.Now
	}
	return err
}
