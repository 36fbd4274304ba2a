//go:build go1.25

package update_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/update"
	"github.com/steadystate/steadystate/versioning"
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
		Phase              string             `json:"phase,omitempty"`
		Ports              map[string]int64   `json:"ports,omitempty"`
		Hosts              []string           `json:"hosts,omitempty"`
	} `json:"status"`
}

func (a *app) DeepCopyObject() runtime.Object {
	copied := *a
	copied.ObjectMeta = *a.DeepCopy()
	copied.Status.Conditions, copied.Status.Timers = slices.Clone(a.Status.Conditions), slices.Clone(a.Status.Timers)
	copied.Status.Ports, copied.Status.Hosts = maps.Clone(a.Status.Ports), slices.Clone(a.Status.Hosts)
	return &copied
}

func appFields(a *app) update.Fields {
	s := &a.Status
	return update.Fields{Conditions: &s.Conditions, Timers: &s.Timers, ObservedGeneration: &s.ObservedGeneration, Version: &s.Version, Release: a.Labels["version"]}
}

// apps is a server with one app, behind methods that have the shape of controller-runtime's.
type apps struct {
	*conditionstest.Server[*app]
	t      *testing.T
	ctx    context.Context
	policy conditions.Policy
	fields func(*app) update.Fields
	// admit changes each status on its way in, as the real server may.
	admit         func(*app)
	reads, writes int
	readsFail     bool

	resource *update.Resource[*app]
	// changes are those that OnChange was given.
	changes []conditions.Change
}

func newApps(t *testing.T) *apps {
	s := &apps{Server: conditionstest.NewServer[app](), t: t, ctx: t.Context(), policy: conditions.Policy{Sources: []string{"web"}}, fields: appFields, admit: func(*app) {}}
	s.create()
	return s
}

func (s *apps) create() {
	_, err := s.Create(s.t.Context(), &app{ObjectMeta: metav1.ObjectMeta{Name: "x"}}, metav1.CreateOptions{})
	require.NoError(s.t, err)
}

func (s *apps) get(ctx context.Context, key types.NamespacedName, obj update.Object, _ ...string) error {
	s.reads++
	if s.readsFail {
		return errors.New("no route")
	}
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

// reconcile runs a reconciler that has read the app and then does the work.
func (s *apps) reconcile(ctx context.Context, seen *app, work func(*update.Reconcile[*app]) error) (requeueAfter time.Duration, err error) {
	if s.resource == nil {
		s.resource, err = update.NewResource(s.get, s.updateStatus, s.fields, s.policy)
		require.NoError(s.t, err)
		s.resource.OnChange = func(_ *app, changes []conditions.Change) { s.changes = append(s.changes, changes...) }
	}
	status := s.resource.Begin(seen)
	defer status.End(ctx, &requeueAfter, &err)
	return 0, work(status)
}

// try is a reconcile that edits its app, gives the report of "web" and returns the error.
func (s *apps) try(seen *app, report conditions.Report, err error, edits ...func(*app)) (time.Duration, error) {
	report.Source = "web"
	return s.reconcile(s.t.Context(), seen, func(status *update.Reconcile[*app]) error {
		for _, edit := range edits {
			edit(seen)
		}
		status.Report(report)
		return err
	})
}

func (s *apps) store(seen *app, report conditions.Report, edits ...func(*app)) (requeueAfter time.Duration) {
	requeueAfter, err := s.try(seen, report, nil, edits...)
	require.NoError(s.t, err)
	return requeueAfter
}

// fail is a reconcile that returns before any report.
func (s *apps) fail(err error) (time.Duration, error) {
	return s.reconcile(s.ctx, s.live(), func(*update.Reconcile[*app]) error { return err })
}

// tookReady returns whether OnChange has told of Ready since the last call.
func (s *apps) tookReady() bool {
	defer func() { s.changes = nil }()
	return slices.ContainsFunc(s.changes, func(c conditions.Change) bool { return c.Condition == "Ready" })
}

func (s *apps) message(typ string) string {
	return meta.FindStatusCondition(s.live().Status.Conditions, typ).Message
}

type appTests map[string]func(*testing.T, *apps)

func (tests appTests) run(t *testing.T) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, newApps(t)) }) })
	}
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

func othersCondition(at time.Time) metav1.Condition {
	return metav1.Condition{Type: "BackedUp", Status: metav1.ConditionTrue, Reason: "Done", ObservedGeneration: 1, LastTransitionTime: metav1.NewTime(at)}
}

func TestResource(t *testing.T) {
	outage := finds(conditions.Unavailable, "Down", "")
	appTests{
		"a change costs one write, and the object is then as stored": func(t *testing.T, s *apps) {
			seen := s.live()
			assert.Zero(t, s.store(seen, well))
			s.expectRequests(0, 1)
			assert.True(t, s.tookReady())
			assert.Empty(t, cmp.Diff(s.live(), seen))
			assert.EqualValues(t, 1, seen.Status.ObservedGeneration)
		},
		"no change costs nothing, also if the conditions are in another order": func(t *testing.T, s *apps) {
			s.store(s.live(), well)
			s.store(s.live(), well)
			s.edit(func(a *app) { slices.Reverse(a.Status.Conditions) })
			time.Sleep(time.Hour)
			assert.Zero(t, s.store(s.live(), well))
			s.expectRequests(0, 1)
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
			assert.True(t, s.tookReady())
			s.store(stale, well)
			s.expectRequests(0, 1)
			assert.Empty(t, s.changes)
		},
		"one that lacks two leads to a read": func(_ *testing.T, s *apps) {
			stale := s.live()
			s.store(s.live(), podsLeft(1))
			s.store(s.live(), well)
			s.store(stale, well)
			s.expectRequests(1, 2)
		},
		"a field that is set to what the cache still shows is stored when the reconcile repeats": func(t *testing.T, s *apps) {
			s.store(s.live(), well, setURL("a"))
			stale := s.live()
			s.store(s.live(), well, setURL(""))
			assert.Equal(t, time.Second, s.store(stale, well, setURL("a")))
		},
		"a cache whose old status happens to be right again hides nothing": func(t *testing.T, s *apps) {
			s.store(s.live(), well)
			stale := s.live()
			s.store(s.live(), podsLeft(1))
			s.store(stale, well)
			assert.Equal(t, metav1.ConditionTrue, s.ready().Status)
		},
		"so it is after a write whose outcome is not known": func(t *testing.T, s *apps) {
			s.store(s.live(), well)
			time.Sleep(time.Hour)
			stale := s.live()
			s.Inject(conditionstest.LostReply)
			s.readsFail = true
			_, err := s.try(s.live(), podsLeft(1), nil)
			require.Error(t, err)
			s.readsFail = false
			s.store(stale, well)
			assert.Equal(t, metav1.ConditionTrue, s.ready().Status)
		},
		"a new generation shows that the cache has caught up": func(_ *testing.T, s *apps) {
			s.store(s.live(), well)
			s.edit(func(a *app) { a.Spec = "new" })
			s.store(s.live(), well)
			s.expectRequests(0, 2)
		},
		"a cache that lacks a timer does not start it again": func(t *testing.T, s *apps) {
			s.store(s.live(), well)
			stale := s.live()
			s.store(s.live(), outage)
			time.Sleep(40 * time.Second)
			assert.Equal(t, 20*time.Second, s.store(stale, outage).Round(time.Second))
		},
		"a lost reply loses no event": func(t *testing.T, s *apps) {
			s.Inject(conditionstest.LostReply)
			s.store(s.live(), well)
			s.expectRequests(1, 1)
			assert.True(t, s.tookReady())
		},
		"an edit meanwhile is not claimed as observed, also if the reconcile reads it": func(t *testing.T, s *apps) {
			s.edit(func(a *app) { a.Labels = map[string]string{"version": "1"} })
			s.store(s.live(), well, func(seen *app) {
				s.edit(func(a *app) { a.Spec, a.Labels["version"] = "new", "2" })
				*seen = *s.live()
			})
			assert.EqualValues(t, 1, s.live().Status.ObservedGeneration)
			assert.EqualValues(t, 1, s.ready().ObservedGeneration)
			assert.Equal(t, "1", s.live().Status.Version)
		},
		"a status about a later generation stays, and gets the caller's fields": func(t *testing.T, s *apps) {
			seen := s.live()
			s.edit(func(a *app) { a.Spec = "new" })
			s.store(s.live(), podsLeft(1))
			later := s.live().Status
			later.URL = "a"
			assert.Equal(t, time.Second, s.store(seen, well, setURL("a")))
			assert.Empty(t, cmp.Diff(later, s.live().Status))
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
			assert.Zero(t, s.store(seen, well, setURL("a")))
			assert.Zero(t, s.live().Status)
		},
		"an object that is being deleted needs no report": func(t *testing.T, s *apps) {
			s.store(s.live(), well)
			s.edit(func(a *app) { a.DeletionTimestamp = &metav1.Time{Time: time.Now()} })
			_, err := s.fail(nil)
			require.NoError(t, err)
			assert.Equal(t, conditions.ReasonDeleting, s.ready().Reason)
		},
		"a missing subresource is named": func(t *testing.T, s *apps) {
			s.SetStatusSubresource(false)
			_, err := s.try(s.live(), well, nil)
			assert.ErrorIs(t, err, update.ErrNoStatusSubresource)
		},
		"a phase follows from the new conditions": func(t *testing.T, s *apps) {
			s.fields = func(a *app) update.Fields {
				a.Status.Phase = fmt.Sprint("ready ", meta.IsStatusConditionTrue(a.Status.Conditions, "Ready"))
				return appFields(a)
			}
			s.store(s.live(), well)
			assert.Equal(t, "ready true", s.live().Status.Phase)
			s.store(s.live(), podsLeft(1))
			assert.Equal(t, "ready false", s.live().Status.Phase)
		},
		"the timers of an earlier release leave their field": func(t *testing.T, s *apps) {
			s.edit(func(a *app) { a.Status.Timers = []metav1.Condition{othersCondition(time.Now())} })
			s.store(s.live(), well)
			assert.Empty(t, s.live().Status.Timers)
		},
		"a later report of a source replaces the earlier": func(t *testing.T, s *apps) {
			_, err := s.reconcile(t.Context(), s.live(), func(status *update.Reconcile[*app]) error {
				status.Report(conditions.Report{Source: "web", Err: errors.New("first try")})
				status.Report(conditions.Report{Source: "web"})
				return nil
			})
			require.NoError(t, err)
			assert.Equal(t, metav1.ConditionTrue, s.ready().Status)
		},
		"the shorter requeue counts": func(t *testing.T, s *apps) {
			s.store(s.live(), well)
			for asked, want := range map[time.Duration]time.Duration{0: 30 * time.Second, time.Hour: 30 * time.Second, time.Second: time.Second} {
				var err error
				status := s.resource.Begin(s.live())
				status.Report(conditions.Report{Source: "web", Findings: podsLeft(1).Findings})
				status.End(t.Context(), &asked, &err)
				assert.Equal(t, want, asked)
			}
		},
		"progress waits for its turn, and is requeued for it": func(t *testing.T, s *apps) {
			s.store(s.live(), podsLeft(3))
			time.Sleep(4 * time.Second)
			wait := s.store(s.live(), podsLeft(2))
			s.expectRequests(0, 1)
			assert.Equal(t, pace-4*time.Second, wait)
			time.Sleep(wait)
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
			time.Sleep(pace)
			s.edit(func(a *app) {
				a.Status.Conditions = append(a.Status.Conditions, othersCondition(time.Now()))
				a.Status.Conditions[0].LastTransitionTime.Time = time.Now().Add(time.Hour)
			})
			s.store(s.live(), podsLeft(2))
			assert.Contains(t, s.ready().Message, "2 pods are left")
		},
	}.run(t)
}

// pace is the least time between two changes of wording.
const pace = 10 * time.Second

func setURL(url string) func(*app) { return func(a *app) { a.Status.URL = url } }

func TestTheCallersChangesAreMerged(t *testing.T) {
	set := func(typ, reason string) func(*app) {
		return func(a *app) {
			meta.SetStatusCondition(&a.Status.Conditions, metav1.Condition{Type: typ, Status: metav1.ConditionTrue, Reason: reason})
		}
	}
	remove := func(a *app) { meta.RemoveStatusCondition(&a.Status.Conditions, "Old") }
	port := func(name string, n int64) func(*app) { return func(a *app) { a.Status.Ports[name] = n } }
	host := func(name string) func(*app) { return func(a *app) { a.Status.Hosts = append(a.Status.Hosts, name) } }
	nothing, noPorts := func(*app) {}, func(a *app) { a.Status.Ports = nil }
	for _, test := range []struct {
		name         string
		mine, theirs func(*app)
		want         string
		repeats      bool
	}{
		{"a field alone", setURL("b"), nothing, "b map[old:1] [old] [Old=A]", false},
		{"different fields", setURL("b"), host("x"), "b map[old:1] [old x] [Old=A]", false},
		{"a removal", setURL(""), host("x"), " map[old:1] [old x] [Old=A]", false},
		{"the same change", setURL("b"), setURL("b"), "b map[old:1] [old] [Old=A]", false},
		{"the same field", setURL("b"), setURL("c"), "c map[old:1] [old] [Old=A]", true},
		{"keys, and large numbers", port("m", 1<<62+1), port("t", 3), "a map[m:4611686018427387905 old:1 t:3] [old] [Old=A]", false},
		{"a removed object that has a new key", noPorts, port("t", 3), "a map[t:3] [old] [Old=A]", false},
		{"a removed key that has a new value", noPorts, port("old", 3), "a map[old:3] [old] [Old=A]", true},
		{"a list", host("m"), host("t"), "a map[old:1] [old t] [Old=A]", true},
		{"conditions", set("Mine", "A"), set("Theirs", "A"), "a map[old:1] [old] [Old=A Theirs=A Mine=A]", false},
		{"a removed condition", remove, set("Theirs", "A"), "a map[old:1] [old] [Theirs=A]", false},
		{"a condition that the other removed", set("Mine", "A"), remove, "a map[old:1] [old] [Mine=A]", false},
		{"the same condition", set("Old", "B"), set("Old", "C"), "a map[old:1] [old] [Old=C]", true},
		{"a status that is built afresh", func(a *app) { a.Status = (&app{}).Status }, host("x"), " map[] [old x] []", true},
		{"the generation, out of habit", func(a *app) { a.Status.ObservedGeneration = 9 }, nothing, "a map[old:1] [old] [Old=A]", false},
	} {
		appTests{test.name: func(t *testing.T, s *apps) {
			s.store(s.live(), well, setURL("a"), host("old"), set("Old", "A"), func(a *app) { a.Status.Ports = map[string]int64{"old": 1} })
			seen := s.live()
			s.edit(test.theirs)
			assert.Equal(t, test.repeats, s.store(seen, well, test.mine) == time.Second)

			got := s.live().Status
			var others []string
			for _, c := range got.Conditions {
				if c.ObservedGeneration == 0 {
					others = append(others, c.Type+"="+c.Reason)
				}
			}
			assert.Equal(t, test.want, fmt.Sprint(got.URL, " ", got.Ports, got.Hosts, others))
			assert.Len(t, got.Conditions, 7+len(others))
			assert.EqualValues(t, 1, got.ObservedGeneration)
		}}.run(t)
	}

	appTests{
		"a field that is set back after the reconcile has read its object again": func(t *testing.T, s *apps) {
			s.store(s.live(), well, setURL("a"))
			stale := s.live()
			s.store(s.live(), podsLeft(1), setURL("b"))
			s.resource = nil
			assert.Zero(t, s.store(stale, well, func(a *app) { *a = *s.live() }, setURL("a")))
			assert.Equal(t, "a", s.live().Status.URL)
		},
		"if that has changed once more, the reconcile repeats": func(t *testing.T, s *apps) {
			reread := func(a *app) {
				s.edit(setURL("b"))
				*a = *s.live()
				s.edit(host("x"))
			}
			assert.Equal(t, time.Second, s.store(s.live(), well, reread))
		},
	}.run(t)
}

// terminal is as controller-runtime's. The example operator's tests use the real one.
type terminal struct{ error }

func (t terminal) Error() string { return "terminal error: " + t.error.Error() }
func (t terminal) Unwrap() error { return t.error }
func (terminal) Is(error) bool   { return false }

func TestHowAReconcileEnds(t *testing.T) {
	denied := errors.New("denied by the gateway")
	conflict := apierrors.NewConflict(resource, "web", errors.New("modified"))
	applied := func(err error) conditions.Report {
		return versioning.Operand{Name: "web", Unversioned: true}.Applied(nil, err).Deployment(conditionstest.Healthy(conditionstest.Workload[appsv1.Deployment]("web", "web:1")))
	}
	tests := appTests{
		"every second error is logged and becomes a requeue, which backs off": func(t *testing.T, s *apps) {
			var log strings.Builder
			s.ctx = klog.NewContext(s.ctx, textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(&log))))
			var waits []time.Duration
			for range 8 {
				wait, err := s.fail(denied)
				require.Same(t, denied, err)
				require.Zero(t, wait)
				wait, err = s.fail(denied)
				require.NoError(t, err)
				waits = append(waits, wait.Round(time.Second)/time.Second)
				time.Sleep(wait)
			}
			assert.Equal(t, []time.Duration{1, 1, 2, 4, 8, 16, 30, 30}, waits)
			assert.Equal(t, 8, strings.Count(log.String(), denied.Error()))
			assert.Contains(t, s.ready().Message, "Reconcile: denied by the gateway")
		},
		"an error that a report holds is returned, and told once": func(t *testing.T, s *apps) {
			for _, report := range []conditions.Report{applied(denied), {Err: denied}, {Parts: []conditions.Report{{Source: "a", Err: denied}}}} {
				s.resource = nil
				s.policy.Delays = conditions.Delays{Degraded: conditions.NoDelay, Recovery: conditions.NoDelay}
				_, err := s.try(s.live(), report, errors.Join(fmt.Errorf("applying: %w", denied)))
				require.ErrorIs(t, err, denied)
				assert.Equal(t, 1, strings.Count(s.message("Stalled"), "denied"), s.message("Stalled"))
				time.Sleep(time.Minute)
			}
		},
		"another that is joined to it is recorded": func(t *testing.T, s *apps) {
			_, err := s.try(s.live(), applied(denied), errors.Join(denied, errors.New("no route")))
			require.Error(t, err)
			assert.Contains(t, s.ready().Message, "no route")
		},
		"so is one that only shares its cause with a report's": func(t *testing.T, s *apps) {
			optional := conditions.Report{Role: conditions.Optional, Err: fmt.Errorf("dial metrics: %w", denied)}
			_, err := s.try(s.live(), optional, fmt.Errorf("migrating: %w", denied))
			require.Error(t, err)
			assert.Equal(t, metav1.ConditionFalse, s.ready().Status)
		},
		"an apply that keeps failing is Stalled, also at a generation that was Ready": func(t *testing.T, s *apps) {
			s.store(s.live(), well)
			for range 2 {
				_, _ = s.try(s.live(), applied(denied), denied)
				time.Sleep(2 * time.Minute)
			}
			assert.True(t, meta.IsStatusConditionTrue(s.live().Status.Conditions, "Stalled"))
		},
		"a terminal error is Stalled at once, and is returned": func(t *testing.T, s *apps) {
			failure := fmt.Errorf("checking: %w", terminal{denied})
			for range 2 {
				_, err := s.fail(failure)
				require.Same(t, failure, err)
			}
			assert.Equal(t, "Reconcile: checking: denied by the gateway", s.message("Stalled"))
			assert.EqualValues(t, 1, s.live().Status.ObservedGeneration)
		},
		"it is not returned if a delay runs, or the write has failed": func(t *testing.T, s *apps) {
			wait, err := s.try(s.live(), finds(conditions.Degraded, "Slow", ""), errors.Join(terminal{denied}))
			require.NoError(t, err)
			assert.Equal(t, 2*time.Minute, wait)
			s.SetStatusSubresource(false)
			_, err = s.fail(terminal{errors.New("other")})
			require.ErrorIs(t, err, update.ErrNoStatusSubresource)
			assert.NotErrorAs(t, err, &terminal{})
		},
		"an error that only reads like a terminal one is not": func(t *testing.T, s *apps) {
			_, err := s.fail(errors.New("terminal error: no tty"))
			require.Error(t, err)
			assert.False(t, meta.IsStatusConditionTrue(s.live().Status.Conditions, "Stalled"))
		},
		"an error beside a conflict is returned": func(t *testing.T, s *apps) {
			_, err := s.fail(errors.Join(conflict, denied))
			assert.ErrorIs(t, err, denied)
		},
		"a panic is recorded and raised again": func(t *testing.T, s *apps) {
			assert.PanicsWithValue(t, "oops", func() { s.store(s.live(), well, setURL("a"), func(*app) { panic("oops") }) })
			assert.Contains(t, s.ready().Message, "panic: oops")
			assert.Equal(t, "a", s.live().Status.URL)
		},
		"a cancelled context writes nothing, and an expired one writes": func(t *testing.T, s *apps) {
			ctx, cancel := context.WithCancel(t.Context())
			_, err := s.reconcile(ctx, s.live(), func(*update.Reconcile[*app]) error { cancel(); return nil })
			require.ErrorIs(t, err, context.Canceled)
			s.expectRequests(0, 0)

			ctx, cancel = context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, err = s.reconcile(ctx, s.live(), func(*update.Reconcile[*app]) error { <-ctx.Done(); return ctx.Err() })
			require.ErrorIs(t, err, context.DeadlineExceeded)
			assert.Contains(t, s.ready().Message, "deadline exceeded")
		},
	}
	for name, start := range map[string]func(*apps) (time.Duration, error){
		"a conflict":          func(s *apps) (time.Duration, error) { return s.fail(fmt.Errorf("updating: %w", conflict)) },
		"AlreadyExists":       func(s *apps) (time.Duration, error) { return s.fail(apierrors.NewAlreadyExists(resource, "web")) },
		"a reported conflict": func(s *apps) (time.Duration, error) { return s.try(s.live(), conditions.Report{Err: conflict}, nil) },
		"an applied conflict": func(s *apps) (time.Duration, error) { return s.try(s.live(), applied(conflict), nil) },
		"an applied duplicate": func(s *apps) (time.Duration, error) {
			return s.try(s.live(), applied(apierrors.NewAlreadyExists(resource, "web")), nil)
		},
		"doing nothing": func(s *apps) (time.Duration, error) { return s.fail(nil) },
	} {
		tests[name+" is a false start for 10 seconds"] = func(t *testing.T, s *apps) {
			for range 2 {
				s.store(s.live(), well)
				s.reads, s.writes = 0, 0
				for range 10 {
					wait, err := start(s)
					require.NoError(t, err)
					require.Equal(t, time.Second, wait)
					time.Sleep(wait)
				}
				s.expectRequests(0, 0)
				_, _ = start(s)
				s.expectRequests(0, 1)
			}
		}
	}
	tests.run(t)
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
		"conditions":         func(a *app) { a.Status.Conditions = nil },
		"observedGeneration": func(a *app) { a.Status.ObservedGeneration = 0 },
		"version":            func(a *app) { a.Status.Version = "" },
		"ports.http":         func(a *app) { a.Status.Ports = nil },
	} {
		t.Run(field, func(t *testing.T) {
			s := newApps(t)
			s.admit, s.policy.Release = prune, "1.0"
			_, err := s.try(s.live(), finds(conditions.Degraded, "Slow", ""), nil, func(a *app) { a.Status.Ports = map[string]int64{"http": 80} })
			require.ErrorIs(t, err, update.ErrInvalid)
			assert.ErrorContains(t, err, "dropped status."+field+" of")
		})
	}
}

func TestNewResourceRefusesMistakes(t *testing.T) {
	s := newApps(t)
	with := func(policy conditions.Policy) error {
		_, err := update.NewResource(s.get, s.updateStatus, appFields, policy)
		return err
	}
	get := func(context.Context, types.NamespacedName, *co, ...string) error { return errors.ErrUnsupported }
	put := func(context.Context, *co, ...string) error { return errors.ErrUnsupported }
	_, otherType := update.NewResource(get, put, appFields, s.policy)
	_, untyped := update.NewResource(s.get, s.updateStatus, func(*unstructured.Unstructured) update.Fields { return update.Fields{} }, s.policy)
	_, noFields := update.NewResource[*app](s.get, s.updateStatus, nil, s.policy)
	retire := func(typ configv1.ClusterStatusConditionType) error {
		return with(conditions.Policy{Sources: []string{"a"}, Retire: []configv1.ClusterStatusConditionType{typ}})
	}
	for want, err := range map[string]error{
		"has no Sources":           with(conditions.Policy{}),
		"given twice":              with(conditions.Policy{Sources: []string{"a", "a"}}),
		"give yours another name":  with(conditions.Policy{Sources: []string{"Reconcile"}}),
		`"Upgradeable" is kept by`: retire("Upgradeable"),
		`"Ready" is kept by`:       retire("Ready"),
		"is not a pointer that":    otherType,
		"declare a struct":         untyped,
		"needs get":                noFields,
	} {
		assert.ErrorContains(t, err, want)
	}
}

func TestAMistakeInAReconcileLosesNothing(t *testing.T) {
	for want, slip := range map[string]func(*apps, *app, *update.Reconcile[*app]){
		`"db" is not among the policy's sources`: func(_ *apps, _ *app, status *update.Reconcile[*app]) { status.Report(conditions.Report{Source: "db"}) },
		"Ready is kept by update.Resource": func(_ *apps, a *app, _ *update.Reconcile[*app]) {
			meta.SetStatusCondition(&a.Status.Conditions, metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "ByHand"})
		},
	} {
		appTests{want: func(t *testing.T, s *apps) {
			s.store(s.live(), podsLeft(1))
			seen, before := s.live(), s.live().Status
			_, err := s.reconcile(t.Context(), seen, func(status *update.Reconcile[*app]) error {
				seen.Status.URL, before.URL = "a", "a"
				status.Report(conditions.Report{Source: "web"})
				slip(s, seen, status)
				return nil
			})
			require.ErrorContains(t, err, want)
			assert.Empty(t, cmp.Diff(before, s.live().Status))
		}}.run(t)
	}
}

func TestEndRefusesMistakes(t *testing.T) {
	for want, arrange := range map[string]func(*apps) *app{
		"no resourceVersion": func(*apps) *app { return &app{} },
		"read it before":     func(*apps) *app { return nil },
		"no Conditions": func(s *apps) *app {
			s.fields = func(*app) update.Fields { return update.Fields{} }
			return s.live()
		},
		"must point into the status": func(s *apps) *app {
			s.fields = func(a *app) update.Fields {
				status := a.Status
				return update.Fields{Conditions: &status.Conditions}
			}
			return s.live()
		},
	} {
		t.Run(want, func(t *testing.T) {
			s := newApps(t)
			_, err := s.try(arrange(s), well, nil)
			require.ErrorContains(t, err, want)
			s.expectRequests(0, 0)
		})
	}
}
