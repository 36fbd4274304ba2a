//go:build go1.25

package update_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/update"
)

type app struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   string `json:"spec"`
	Status struct {
		Conditions         []metav1.Condition `json:"conditions,omitempty"`
		Timers             []metav1.Condition `json:"timers,omitempty"`
		ObservedGeneration int64              `json:"observedGeneration,omitempty"`
		Version            string             `json:"version,omitempty"`
		URL                string             `json:"url,omitempty"`
	} `json:"status"`
}

func (a *app) DeepCopyObject() runtime.Object {
	copied := *a
	copied.ObjectMeta = *a.DeepCopy()
	copied.Status.Conditions, copied.Status.Timers = slices.Clone(a.Status.Conditions), slices.Clone(a.Status.Timers)
	return &copied
}

func appFields(a *app) update.Fields {
	s := &a.Status
	return update.Fields{Conditions: &s.Conditions, Timers: &s.Timers, ObservedGeneration: &s.ObservedGeneration, Version: &s.Version}
}

// apps is a server with one app, behind methods that have the shape of controller-runtime's.
type apps struct {
	*conditionstest.Server[*app]
	t      *testing.T
	policy conditions.Policy
	fields func(*app) update.Fields
	// admit changes each status on its way in, as the real server may.
	admit         func(*app)
	reads, writes int
}

func newApps(t *testing.T) *apps {
	s := &apps{Server: conditionstest.NewServer[app](), t: t, policy: conditions.Policy{Ready: true}, fields: appFields, admit: func(*app) {}}
	s.create()
	return s
}

func (s *apps) create() {
	_, err := s.Create(s.t.Context(), &app{ObjectMeta: metav1.ObjectMeta{Name: "x"}}, metav1.CreateOptions{})
	require.NoError(s.t, err)
}

func (s *apps) get(ctx context.Context, key types.NamespacedName, obj update.Object, _ ...string) error {
	s.reads++
	live, err := s.Get(ctx, key.Name, metav1.GetOptions{})
	*obj.(*app) = *live
	return err
}

func (s *apps) updateStatus(ctx context.Context, obj update.Object, _ ...int) error {
	s.writes++
	s.admit(obj.(*app))
	stored, err := s.UpdateStatus(ctx, obj.(*app), metav1.UpdateOptions{})
	if err == nil {
		*obj.(*app) = *stored
	}
	return err
}

func (s *apps) live() *app {
	live, err := s.Get(s.t.Context(), "x", metav1.GetOptions{})
	require.NoError(s.t, err)
	return live
}

func (s *apps) edit(change func(*app)) {
	edited := s.live()
	change(edited)
	stored, err := s.Update(s.t.Context(), edited, metav1.UpdateOptions{})
	require.NoError(s.t, err)
	stored.Status = edited.Status
	_, err = s.UpdateStatus(s.t.Context(), stored, metav1.UpdateOptions{})
	require.NoError(s.t, err)
}

func (s *apps) try(seen *app, report conditions.Report) (conditions.ResourceResult, error) {
	report.Source = "web"
	return update.Resource(s.t.Context(), s.get, s.updateStatus, seen, s.fields, s.policy, report)
}

func (s *apps) store(seen *app, report conditions.Report) conditions.ResourceResult {
	result, err := s.try(seen, report)
	require.NoError(s.t, err)
	return result
}

func (s *apps) ready() metav1.Condition {
	return *meta.FindStatusCondition(s.live().Status.Conditions, "Ready")
}

func (s *apps) expectRequests(reads, writes int) {
	s.t.Helper()
	assert.Equal(s.t, [2]int{reads, writes}, [2]int{s.reads, s.writes}, "reads and writes")
	s.reads, s.writes = 0, 0
}

var well = conditions.Report{}

func finds(effect conditions.Effect, reason, message string) conditions.Report {
	return conditions.Report{Findings: []conditions.Finding{{Effect: effect, Reason: reason, Message: message}}}
}

func podsLeft(n int) conditions.Report {
	report := finds(conditions.Progressing, "RollingOut", fmt.Sprint(n, " pods are left"))
	report.Remaining = n
	return report
}

func changesReady(result conditions.ResourceResult) bool {
	return slices.ContainsFunc(result.Changes, func(c conditions.Change) bool { return c.Condition == "Ready" })
}

func othersCondition(at time.Time) metav1.Condition {
	return metav1.Condition{Type: "BackedUp", Status: metav1.ConditionTrue, Reason: "Done", ObservedGeneration: 1, LastTransitionTime: metav1.NewTime(at)}
}

func TestResource(t *testing.T) {
	for name, test := range map[string]func(*testing.T, *apps){
		"a change costs one write, and the object is then as stored": func(t *testing.T, s *apps) {
			seen := s.live()
			result := s.store(seen, well)
			s.expectRequests(0, 1)
			assert.True(t, result.Changed && changesReady(result))
			assert.Empty(t, cmp.Diff(s.live(), seen))
			assert.EqualValues(t, 1, seen.Status.ObservedGeneration)
		},
		"no change costs nothing, also if the conditions are in another order": func(t *testing.T, s *apps) {
			s.store(s.live(), well)
			s.edit(func(a *app) { slices.Reverse(a.Status.Conditions) })
			time.Sleep(time.Hour)
			result := s.store(s.live(), well)
			s.expectRequests(0, 1)
			assert.False(t, result.Changed)
			assert.Zero(t, result.RequeueAfter)
		},
		"after a conflict it reads, and keeps what the other controller wrote": func(t *testing.T, s *apps) {
			seen, others := s.live(), othersCondition(time.Now())
			s.edit(func(a *app) { a.Status.Conditions = []metav1.Condition{others} })
			s.store(seen, well)
			s.expectRequests(1, 2)
			assert.Empty(t, cmp.Diff(&others, meta.FindStatusCondition(s.live().Status.Conditions, "BackedUp")))
		},
		"a cache that lacks our last write leads to no second write or event": func(t *testing.T, s *apps) {
			stale := s.live()
			s.store(s.live(), well)
			result := s.store(stale, well)
			s.expectRequests(1, 2)
			assert.False(t, result.Changed)
			assert.Empty(t, result.Changes)
		},
		"a cache that lacks a timer does not start it again": func(t *testing.T, s *apps) {
			s.store(s.live(), well)
			stale, outage := s.live(), finds(conditions.Unavailable, "Down", "")
			s.store(s.live(), outage)
			time.Sleep(40 * time.Second)
			assert.Equal(t, 20*time.Second, s.store(stale, outage).RequeueAfter.Round(time.Second))
		},
		"a lost reply loses no event": func(t *testing.T, s *apps) {
			s.Inject(conditionstest.LostReply)
			result := s.store(s.live(), well)
			s.expectRequests(1, 1)
			assert.True(t, result.Changed && changesReady(result))
		},
		"an edit meanwhile is not claimed as observed": func(t *testing.T, s *apps) {
			seen := s.live()
			s.edit(func(a *app) { a.Spec = "new" })
			s.store(seen, well)
			assert.EqualValues(t, 1, s.live().Status.ObservedGeneration)
			assert.EqualValues(t, 1, s.ready().ObservedGeneration)
		},
		"a status about a later generation stays": func(t *testing.T, s *apps) {
			seen := s.live()
			s.edit(func(a *app) { a.Spec = "new" })
			s.store(s.live(), podsLeft(1))
			later := s.live()
			assert.Zero(t, s.store(seen, well))
			assert.Empty(t, cmp.Diff(later, s.live()))
		},
		"a restored status that is ahead of its object is replaced": func(t *testing.T, s *apps) {
			s.store(s.live(), well)
			s.edit(func(a *app) { a.Status.ObservedGeneration, a.Status.Conditions[0].ObservedGeneration = 7, 7 })
			s.store(s.live(), well)
			assert.EqualValues(t, 1, s.live().Status.ObservedGeneration)
		},
		"a deleted object is no error, and one that took its name gets nothing": func(t *testing.T, s *apps) {
			seen := s.live()
			require.NoError(t, s.Delete(t.Context(), "x", metav1.DeleteOptions{}))
			assert.Zero(t, s.store(seen, well))
			s.create()
			assert.Zero(t, s.store(seen, well))
			assert.Zero(t, s.live().Status)
		},
		"an object that is being deleted is not Ready": func(t *testing.T, s *apps) {
			s.store(s.live(), well)
			s.edit(func(a *app) { a.DeletionTimestamp = &metav1.Time{Time: time.Now()} })
			s.store(s.live(), well)
			assert.Equal(t, conditions.ReasonDeleting, s.ready().Reason)
		},
		"a missing subresource is named": func(t *testing.T, s *apps) {
			s.SetStatusSubresource(false)
			_, err := s.try(s.live(), well)
			assert.ErrorIs(t, err, update.ErrNoStatusSubresource)
		},
		"the rest of the status is stored at once, also after a conflict": func(t *testing.T, s *apps) {
			s.store(s.live(), well)
			s.fields = func(a *app) update.Fields {
				a.Status.URL = "https://example.com"
				return appFields(a)
			}
			s.Inject(conditionstest.Conflict)
			assert.True(t, s.store(s.live(), well).Changed)
			assert.Equal(t, "https://example.com", s.live().Status.URL)
		},
		"progress waits for its turn, and is requeued for it": func(t *testing.T, s *apps) {
			s.store(s.live(), podsLeft(3))
			time.Sleep(4 * time.Second)
			result := s.store(s.live(), podsLeft(2))
			s.expectRequests(0, 1)
			assert.Equal(t, 6*time.Second, result.RequeueAfter)
			assert.Empty(t, cmp.Diff(s.live().Status.Conditions, result.Status.Conditions))
			time.Sleep(result.RequeueAfter)
			s.store(s.live(), podsLeft(2))
			assert.Contains(t, s.ready().Message, "2 pods are left")
		},
		"a new reason and the end of a rollout do not wait": func(t *testing.T, s *apps) {
			s.store(s.live(), podsLeft(3))
			s.store(s.live(), finds(conditions.Progressing, "Migrating", ""))
			assert.Equal(t, "Migrating", s.ready().Reason)
			s.store(s.live(), well)
			assert.Equal(t, metav1.ConditionTrue, s.ready().Status)
		},
		"neither another controller's writes nor a clock that ran ahead hold progress back": func(t *testing.T, s *apps) {
			s.store(s.live(), podsLeft(3))
			time.Sleep(10 * time.Second)
			s.edit(func(a *app) {
				a.Status.Conditions = append(a.Status.Conditions, othersCondition(time.Now()))
				a.Status.Conditions[0].LastTransitionTime.Time = time.Now().Add(time.Hour)
			})
			assert.True(t, s.store(s.live(), podsLeft(2)).Changed)
		},
	} {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, newApps(t)) }) })
	}
}

func TestAMinuteOfChangingDetailsCostsSevenWrites(t *testing.T) {
	for name, report := range map[string]func(n int) conditions.Report{
		"an error has a new request id each time": func(n int) conditions.Report { return conditions.Report{Err: fmt.Errorf("request %d failed", n)} },
		"a note counts users":                     func(n int) conditions.Report { return finds(conditions.Note, "Busy", fmt.Sprint(n, " users")) },
		"a rollout replaces pod after pod":        func(n int) conditions.Report { return podsLeft(1000 - n) },
		"its wording and its progress change in turn": func(n int) conditions.Report {
			report := finds(conditions.Progressing, "RollingOut", fmt.Sprint("step ", n/7))
			report.Remaining = 1000 - n/130
			return report
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newApps(t)
				for n := range 601 {
					s.store(s.live(), report(n))
					time.Sleep(100 * time.Millisecond)
				}
				s.expectRequests(0, 7)
			})
		})
	}
}

func TestAFieldThatTheCRDLacksIsAnError(t *testing.T) {
	for field, prune := range map[string]func(*app){
		"Conditions":         func(a *app) { a.Status.Conditions = nil },
		"ObservedGeneration": func(a *app) { a.Status.ObservedGeneration = 0 },
		"Version":            func(a *app) { a.Status.Version = "" },
	} {
		t.Run(field, func(t *testing.T) {
			s := newApps(t)
			s.admit, s.policy.Release = prune, "1.0"
			_, err := s.try(s.live(), finds(conditions.Degraded, "Slow", ""))
			require.ErrorIs(t, err, update.ErrInvalid)
			assert.ErrorContains(t, err, "dropped the "+field)
		})
	}
}

func TestResourceRefusesMistakes(t *testing.T) {
	for _, test := range []struct {
		name, want string
		call       func(*apps) (conditions.ResourceResult, error)
	}{
		{"there is no object", "needs get", func(s *apps) (conditions.ResourceResult, error) { return s.try(nil, well) }},
		{"the object was never read", "no resourceVersion", func(s *apps) (conditions.ResourceResult, error) { return s.try(&app{}, well) }},
		{"the fields lack the conditions", "no Conditions", func(s *apps) (conditions.ResourceResult, error) {
			s.fields = func(*app) update.Fields { return update.Fields{} }
			return s.try(s.live(), well)
		}},
		{"the source is not declared", "not among", func(s *apps) (conditions.ResourceResult, error) {
			s.policy.Sources = []string{"db"}
			return s.try(s.live(), well)
		}},
		{"the client takes another type", "is not a pointer that", func(s *apps) (conditions.ResourceResult, error) {
			get := func(context.Context, types.NamespacedName, *co, ...string) error { return errors.ErrUnsupported }
			put := func(context.Context, *co, ...string) error { return errors.ErrUnsupported }
			return update.Resource(s.t.Context(), get, put, s.live(), appFields, s.policy)
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newApps(t)
			_, err := test.call(s)
			require.ErrorContains(t, err, test.want)
			s.expectRequests(0, 0)
		})
	}
}
