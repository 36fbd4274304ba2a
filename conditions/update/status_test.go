//go:build go1.25

package update_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/conditions/update"
)

// Every test runs in a synctest bubble, where time is virtual and a leaked goroutine is a failure.

type co = configv1.ClusterOperator

var (
	t0       = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	resource = schema.GroupResource{Group: "config.openshift.io", Resource: "clusteroperators"}
)

// hooked is a server with one object, "x". A hook runs before each request, with the request's
// number, and an error from it is the reply.
type hooked struct {
	*conditionstest.Server[*co]
	t              *testing.T
	gets, puts     int
	onGet, onWrite func(n int) error
}

func newServer(t *testing.T) *hooked {
	s := &hooked{Server: conditionstest.NewServer[co](), t: t}
	s.create()
	return s
}

func (s *hooked) create() {
	_, err := s.Create(s.t.Context(), &co{ObjectMeta: metav1.ObjectMeta{Name: "x"}}, metav1.CreateOptions{})
	assert.NoError(s.t, err)
}

func (s *hooked) remove() { assert.NoError(s.t, s.Delete(s.t.Context(), "x", metav1.DeleteOptions{})) }

func (s *hooked) Get(ctx context.Context, name string, opts metav1.GetOptions) (*co, error) {
	if s.gets++; s.onGet != nil {
		if err := s.onGet(s.gets); err != nil {
			return &co{}, err
		}
	}
	return s.Server.Get(ctx, name, opts)
}

func (s *hooked) UpdateStatus(ctx context.Context, obj *co, opts metav1.UpdateOptions) (*co, error) {
	if s.puts++; s.onWrite != nil {
		if err := s.onWrite(s.puts); err != nil {
			return &co{}, err
		}
	}
	return s.Server.UpdateStatus(ctx, obj, opts)
}

// types returns the condition types that the server has.
func (s *hooked) types() (types []string) {
	live, err := s.Server.Get(s.t.Context(), "x", metav1.GetOptions{})
	require.NoError(s.t, err)
	for _, c := range live.Status.Conditions {
		types = append(types, string(c.Type))
	}
	return types
}

func set(typ string) func(*co) error {
	return func(obj *co) error {
		obj.Status.Conditions, _ = conditions.Set(obj.Status.Conditions,
			configv1.ClusterOperatorStatusCondition{Type: configv1.ClusterStatusConditionType(typ), Status: "True"}, t0)
		return nil
	}
}

func always(err error) func(int) error { return func(int) error { return err } }

func once(do func() error) func(int) error {
	return func(n int) error {
		if n == 1 {
			return do()
		}
		return nil
	}
}

func bubble(t *testing.T, name string, test func(t *testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func TestWhatPassesIsRetried(t *testing.T) {
	fails := func(err error) func(*hooked) {
		return func(s *hooked) { s.onWrite = once(func() error { return err }) }
	}
	meanwhile := func(do func(*hooked)) func(*hooked) {
		return func(s *hooked) { s.onWrite = once(func() error { do(s); return nil }) }
	}
	tests := []struct {
		name    string
		arrange func(*hooked)
		want    []string
		atLeast time.Duration
	}{
		{"more conflicts than client-go's retry allows", func(s *hooked) {
			for range 20 {
				s.Inject(conditionstest.Conflict)
			}
		}, []string{"Mine"}, time.Second},
		{"a rival's write is kept", meanwhile(func(s *hooked) {
			_, err := update.Status(s.t.Context(), s.Server, "x", set("Rival"))
			assert.NoError(s.t, err)
		}), []string{"Rival", "Mine"}, 0},
		{"a timeout", func(s *hooked) { s.Inject(conditionstest.Timeout) }, []string{"Mine"}, 0},
		{"a lost reply", func(s *hooked) { s.Inject(conditionstest.LostReply) }, []string{"Mine"}, 0},
		{"a refused connection", fails(&net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}), []string{"Mine"}, 0},
		{"one request's timeout", fails(&url.Error{Op: "Put", Err: context.DeadlineExceeded}), []string{"Mine"}, 0},
		{"an HTTP/2 reset in the reply", fails(errors.New("stream error: stream ID 3; INTERNAL_ERROR; received from peer")), []string{"Mine"}, 0},
		{"the client's timeout in the reply", fails(fmt.Errorf("unexpected error when reading response body: %w", context.DeadlineExceeded)), []string{"Mine"}, 0},
		{"a reply that is cut short", fails(errors.New("json parse error: unexpected end of JSON input")), []string{"Mine"}, 0},
		{"a long queue in the client's rate limiter", fails(errors.New("rate: Wait(n=1) would exceed context deadline")), []string{"Mine"}, 0},
		{"a server error", fails(apierrors.NewInternalError(errors.New("etcdserver: leader changed"))), []string{"Mine"}, 0},
		{"Retry-After is honoured", fails(apierrors.NewTooManyRequests("later", 7)), []string{"Mine"}, 7 * time.Second},
		{"a delete and recreate", meanwhile(func(s *hooked) { s.remove(); s.create() }), []string{"Mine"}, 0},
		{"a recreate right after the 404", func(s *hooked) {
			s.onWrite = once(func() error { s.remove(); s.create(); return apierrors.NewNotFound(resource, "x") })
		}, []string{"Mine"}, 0},
		{"a missing object is created", (*hooked).remove, []string{"Mine"}, 0},
		{"a delete before the write", meanwhile((*hooked).remove), []string{"Mine"}, 0},
		{"a lost race to create", func(s *hooked) { s.onGet = once(func() error { return apierrors.NewNotFound(resource, "x") }) }, []string{"Mine"}, 0},
	}
	for _, tt := range tests {
		bubble(t, tt.name, func(t *testing.T) {
			s, start := newServer(t), time.Now()
			tt.arrange(s)
			result, err := update.Status(t.Context(), s, "x", set("Mine"), update.CreateIfMissing(s.Create, &co{}))
			require.NoError(t, err)
			assert.Equal(t, tt.want, s.types())
			assert.Len(t, result.Object.Status.Conditions, len(tt.want))
			assert.True(t, result.Written)
			assert.GreaterOrEqual(t, time.Since(start), tt.atLeast)
		})
	}
}

func TestWhatCannotPassIsNot(t *testing.T) {
	writeFails := func(err error) func(*hooked) { return func(s *hooked) { s.onWrite = always(err) } }
	getFails := func(err error) func(*hooked) { return func(s *hooked) { s.onGet = always(err) } }
	forbidden := apierrors.NewForbidden(resource, "x", errors.New("no"))
	mine, notIgnored := errors.New("mine"), func(err error) bool { return !apierrors.IsNotFound(err) }
	tests := []struct {
		name      string
		arrange   func(*hooked)
		want      error
		predicate func(error) bool
		remedy    string
		requests  int
	}{
		{"no subresource", func(s *hooked) { s.SetStatusSubresource(false) }, update.ErrNoStatusSubresource, notIgnored, "subresources: {status: {}}", 12},
		{"no subresource, worded as in bug 1626425", writeFails(noRoute), update.ErrNoStatusSubresource, notIgnored, "CRD", 12},
		{"no CRD", getFails(noRoute), update.ErrNoCRD, notIgnored, "install the CRD", 4},
		{"no CRD for a REST mapper", getFails(&meta.NoKindMatchError{}), update.ErrNoCRD, meta.IsNoMatchError, "install the CRD", 4},
		{"no object", (*hooked).remove, update.ErrGone, apierrors.IsNotFound, "CreateIfMissing", 1},
		{"deleted before the write", func(s *hooked) { s.onWrite = once(func() error { s.remove(); return nil }) }, update.ErrGone, apierrors.IsNotFound, "create", 3},
		{"may not read", getFails(forbidden), update.ErrForbidden, apierrors.IsForbidden, `resources: ["clusteroperators"], verbs: ["get"]`, 4},
		{"may not write", writeFails(forbidden), update.ErrForbidden, apierrors.IsForbidden,
			`{apiGroups: ["config.openshift.io"], resources: ["clusteroperators/status"], verbs: ["update"]}`, 8},
		{"RBAC is named when the server names it", writeFails(noRole), update.ErrForbidden, apierrors.IsForbidden, "needs the RBAC rule", 8},
		{"bad credentials", getFails(apierrors.NewUnauthorized("")), update.ErrUnauthorized, apierrors.IsUnauthorized, "token", 4},
		{"an unknown resource in a built-in group", getFails(notFound(&metav1.StatusDetails{})), update.ErrNoCRD, notIgnored, "install the CRD", 4},
		{"a 404 that names nothing", getFails(notFound(nil)), update.ErrGone, apierrors.IsNotFound, "create", 4},
		{"invalid", writeFails(apierrors.NewInvalid(schema.GroupKind{}, "x", nil)), update.ErrInvalid, apierrors.IsInvalid, "correct", 2},
		{"too large for etcd", writeFails(apierrors.NewInternalError(errors.New("etcdserver: request is too large"))), update.ErrTooLarge, apierrors.IsInternalError, "shorten", 2},
		{"too large for the server", writeFails(apierrors.NewRequestEntityTooLargeError("limit")), update.ErrTooLarge, apierrors.IsRequestEntityTooLargeError, "shorten", 2},
		{"the client's own deadline", writeFails(fmt.Errorf("put: %w", context.DeadlineExceeded)), context.DeadlineExceeded, nil, "", 2},
		{"the client's own cancellation", getFails(context.Canceled), context.Canceled, nil, "", 1},
		{"an error that nobody knows", writeFails(mine), mine, nil, "", 2},
	}
	for _, tt := range tests {
		bubble(t, tt.name, func(t *testing.T) {
			s, start := newServer(t), time.Now()
			tt.arrange(s)
			result, err := update.Status(t.Context(), s, "x", set("Mine"))
			assert.LessOrEqual(t, time.Since(start), 5*time.Second)
			require.ErrorIs(t, err, tt.want)
			require.ErrorContains(t, err, tt.remedy)
			assert.True(t, tt.predicate == nil || tt.predicate(err))
			assert.Equal(t, tt.requests, s.gets+s.puts)
			assert.Zero(t, result)
		})
	}
}

func TestTheContextEndsTheRetries(t *testing.T) {
	for name, timeout := range map[string]time.Duration{"its own deadline": time.Minute, "the default": 0} {
		bubble(t, name, func(t *testing.T) {
			s, ctx, want, start := newServer(t), t.Context(), 30*time.Second, time.Now()
			if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout)
				defer cancel()
				want = timeout
			}
			s.onWrite = always(apierrors.NewConflict(resource, "x", errors.New("again")))
			_, err := update.Status(ctx, s, "x", set("Mine"))
			require.ErrorIs(t, err, context.DeadlineExceeded)
			assert.True(t, apierrors.IsConflict(err), "the last failure is there too")
			assert.Equal(t, want, time.Since(start))
			synctest.Wait()
			assert.Less(t, s.puts, 4*int(want.Seconds()), "it backs off")
		})
	}
}

func TestNoChangeNoWrite(t *testing.T) {
	extension := func(raw string) func(*co) { return func(o *co) { o.Status.Extension.Raw = []byte(raw) } }
	tests := []struct {
		name           string
		stored, mutate func(*co)
		writes         bool
	}{
		{"a fraction of a second", nil, func(o *co) { o.Status.Conditions[0].LastTransitionTime.Time = t0.Add(999 * time.Millisecond) }, false},
		{"a whole second", nil, func(o *co) { o.Status.Conditions[0].LastTransitionTime.Time = t0.Add(time.Second) }, true},
		{"empty for nil", nil, func(o *co) { o.Status.Versions = []configv1.OperandVersion{} }, false},
		{"null for no extension", nil, extension("null"), false},
		{"an empty extension for none", nil, extension("{}"), true},
		{"the extension respelt", extension(`{"a":1,"b":1}`), extension(`{"b":1, "a":1.0}`), false},
		{"a large number in it changed", extension(`{"a":9007199254740992}`), extension(`{"a":9007199254740993}`), true},
		{"the same invalid UTF-8", func(o *co) { o.Status.Conditions[0].Message = "\xff" }, func(o *co) { o.Status.Conditions[0].Message = "\xff" }, false},
		{"a label", nil, func(o *co) { o.Labels = map[string]string{"a": "b"} }, false},
		{"the status, and the metadata wiped", nil, func(o *co) { *o = co{} }, true},
	}
	for _, tt := range tests {
		bubble(t, tt.name, func(t *testing.T) {
			s := newServer(t)
			_, err := update.Status(t.Context(), s, "x", func(o *co) error {
				err := set("Mine")(o)
				if tt.stored != nil {
					tt.stored(o)
				}
				return err
			})
			require.NoError(t, err)
			result, err := update.Status(t.Context(), s, "x", func(o *co) error { tt.mutate(o); return nil })
			require.NoError(t, err)
			assert.Equal(t, tt.writes, result.Written)
			assert.Equal(t, tt.writes, s.puts == 2)
			assert.Empty(t, result.Object.Labels, "the result is what the server has")
		})
	}
}

func TestMistakesAreErrorsNotPanics(t *testing.T) {
	loose := update.Funcs[*unstructured.Unstructured]{GetFunc: func(context.Context, string) (*unstructured.Unstructured, error) {
		return &unstructured.Unstructured{Object: map[string]any{}}, nil
	}}
	_, err := update.Status(t.Context(), loose, "x", func(u *unstructured.Unstructured) error { u.Object["status"] = []string{"not JSON's type"}; return nil })
	require.ErrorIs(t, err, update.ErrPanic)

	nothing := update.Funcs[*co]{GetFunc: func(context.Context, string) (*co, error) { return nil, nil }}
	_, err = update.Status(t.Context(), nothing, "x", set("Mine"))
	require.ErrorContains(t, err, "neither an object nor an error")

	_, err = update.Status(t.Context(), update.Funcs[*co]{}, "x", set("Mine"))
	require.ErrorContains(t, err, "no GetFunc")

	_, err = update.Status(t.Context(), loose, "x", func(u *unstructured.Unstructured) error { u.Object["status"] = "new"; return nil })
	require.ErrorContains(t, err, "no UpdateStatusFunc")

	_, err = update.Status(t.Context(), nothing, "x", set("Mine"), update.CreateIfMissing(newServer(t).Create, nil))
	require.ErrorContains(t, err, "needs a function and an object")

	_, err = update.Status(t.Context(), nothing, "", set("Mine"))
	require.ErrorContains(t, err, "needs a client, a name and a mutation")
}
