//go:build go1.25

package update_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/conditions/update"
)

var (
	noRoute = apierrors.NewGenericServerResponse(http.StatusNotFound, "put", resource, "x", "404 page not found", 0, true)
	noRole  = apierrors.NewForbidden(resource, "x", errors.New(`user "u" cannot update resource "clusteroperators/status"`))
	denied  = apierrors.NewForbidden(resource, "x", errors.New(`admission webhook "guard" denied the request: no`))
)

func notFound(details *metav1.StatusDetails) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: http.StatusNotFound, Reason: metav1.StatusReasonNotFound, Details: details}}
}

// phases fails with each error in turn, for that long each, and then not at all.
func phases(each time.Duration, errs ...error) func(int) error {
	start := time.Now()
	return func(int) error {
		if i := int(time.Since(start) / each); i < len(errs) {
			return errs[i]
		}
		return nil
	}
}

func within(t *testing.T, timeout time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	t.Cleanup(cancel)
	return ctx
}

func TestAStartingServerIsNotBelieved(t *testing.T) {
	unauthorized, down := apierrors.NewUnauthorized(""), &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	for name, errs := range map[string][]error{
		"401":                                {unauthorized},
		"403":                                {noRole},
		"403 before admission is ready":      {apierrors.NewForbidden(resource, "x", errors.New("not yet ready to handle request"))},
		"404 for the route":                  {noRoute},
		"404 from a proxy":                   {notFound(nil)},
		"each in turn has its own time":      {unauthorized, noRole, noRoute},
		"a second restart gets its own time": {noRole, down, noRole},
	} {
		for _, request := range []string{"read", "write"} {
			bubble(t, name+" on the "+request, func(t *testing.T) {
				s := newServer(t)
				if request == "read" {
					s.onGet = phases(4*time.Second, errs...)
				} else {
					s.onWrite = phases(4*time.Second, errs...)
				}
				_, err := update.Status(t.Context(), s, "x", set("Mine"))
				require.NoError(t, err)
				assert.Equal(t, []string{"Mine"}, s.types())
			})
		}
	}
	bubble(t, "404 on the create", func(t *testing.T) {
		s, fault := newServer(t), phases(4*time.Second, apierrors.NewNotFound(resource, "x"))
		s.remove()
		_, err := update.Status(t.Context(), s, "x", set("Mine"), update.CreateIfMissing(func(ctx context.Context, o *co, opts metav1.CreateOptions) (*co, error) {
			if err := fault(0); err != nil {
				return nil, err
			}
			return s.Create(ctx, o, opts)
		}, &co{}))
		require.NoError(t, err)
	})
}

func TestNoRemedyIsGivenOnADoubt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newServer(t)
		s.onWrite = always(noRole)
		_, err := update.Status(within(t, time.Second), s, "x", set("Mine"))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorIs(t, err, update.ErrForbidden, "a caller in a hurry can still tell what happened")
		assert.NotContains(t, err.Error(), "RBAC")
	})
}

func TestAdmissionIsNotRBAC(t *testing.T) {
	for _, message := range []string{
		`admission webhook "guard" denied the request: no`,
		`ValidatingAdmissionPolicy 'guard' with binding 'guard' denied request: no`,
		`exceeded quota: objects`,
		`unable to create new content in namespace a because it is being terminated`,
	} {
		bubble(t, message, func(t *testing.T) {
			s := newServer(t)
			s.onWrite = always(apierrors.NewForbidden(resource, "x", errors.New(message)))
			_, err := update.Status(t.Context(), s, "x", set("Mine"))
			require.ErrorIs(t, err, update.ErrForbidden)
			require.ErrorContains(t, err, "admission control refuses")
			assert.NotContains(t, err.Error(), "apiGroups")
			assert.Equal(t, 1, s.puts)
		})
	}
}

func TestAdmissionChoosesItsOwnCode(t *testing.T) {
	const (
		webhook = `admission webhook "guard" denied the request: no`
		policy  = `clusteroperators.config.openshift.io "x" is forbidden: ValidatingAdmissionPolicy 'guard' with binding 'guard' denied request: no`
		invalid = `ClusterOperator.config.openshift.io "x" is invalid: status.conditions[0].reason: Invalid value: `
	)
	tests := []struct {
		name, message string
		code          int32
		want          error
	}{
		{"a webhook's default", webhook, 400, update.ErrForbidden},
		{"a webhook that validates", webhook, 422, update.ErrForbidden},
		{"a webhook's 404 is no missing subresource", webhook, 404, update.ErrForbidden},
		{"a policy's default", policy, 422, update.ErrForbidden},
		{"a policy's 401 is not about credentials", policy, 401, update.ErrForbidden},
		{"a policy's 413 is not etcd's", policy, 413, update.ErrForbidden},
		{"a busy webhook is tried again", webhook, 429, context.DeadlineExceeded},
		{"a schema error may quote a webhook", invalid + webhook, 422, update.ErrInvalid},
		{"or a policy", invalid + policy, 422, update.ErrInvalid},
	}
	for _, tt := range tests {
		bubble(t, tt.name, func(t *testing.T) {
			s := newServer(t)
			s.onWrite = always(&apierrors.StatusError{ErrStatus: metav1.Status{Code: tt.code, Message: tt.message}})
			_, err := update.Status(t.Context(), s, "x", set("Mine"))
			require.ErrorIs(t, err, tt.want)
			assert.Equal(t, tt.code == 429, s.puts > 1, "only 429 is retried")
		})
	}
}

// slowWrites takes as long over each write as it is told, unless the request's context ends first.
func slowWrites(s *hooked, takes func(n int) time.Duration) update.Client[*co] {
	writes := 0
	return writingWith(s, func(ctx context.Context, _ *co) error {
		writes++
		select {
		case <-time.After(takes(writes)):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// writingWith passes each write to before, whose error is the reply.
func writingWith(s *hooked, before func(context.Context, *co) error) update.Client[*co] {
	return update.Funcs[*co]{
		GetFunc: func(ctx context.Context, name string) (*co, error) { return s.Get(ctx, name, metav1.GetOptions{}) },
		UpdateStatusFunc: func(ctx context.Context, obj *co) (*co, error) {
			if err := before(ctx, obj); err != nil {
				return nil, err
			}
			return s.UpdateStatus(ctx, obj, metav1.UpdateOptions{})
		},
	}
}

func TestEachRequestHasATimeLimit(t *testing.T) {
	tests := []struct {
		name  string
		takes func(n int) time.Duration
		want  time.Duration
	}{
		{"a request that hangs is made again", func(n int) time.Duration { return time.Duration(2-n) * time.Hour }, 10 * time.Second},
		{"a server that is only slow gets more time", func(int) time.Duration { return 25 * time.Second }, (10 + 20 + 25) * time.Second},
	}
	for _, tt := range tests {
		bubble(t, tt.name, func(t *testing.T) {
			s, start := newServer(t), time.Now()
			_, err := update.Status(within(t, time.Hour), slowWrites(s, tt.takes), "x", set("Mine"))
			require.NoError(t, err)
			assert.Equal(t, tt.want, time.Since(start).Truncate(time.Second))
		})
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// askToWait sends a request through update.Transport to a server that answers with that Retry-After.
// It returns the header as the client sees it.
func askToWait(ctx context.Context, t *testing.T, header string) string {
	server := roundTripper(func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {header}}, Body: http.NoBody}, nil
	})
	response, err := update.Transport(server).RoundTrip((&http.Request{}).WithContext(ctx))
	assert.NoError(t, err)
	assert.NoError(t, response.Body.Close())
	return response.Header.Get("Retry-After")
}

func TestRetryAfterOutlivesTheCaller(t *testing.T) {
	tests := []struct {
		name, header string
		inBody       int
		want         time.Duration
	}{
		{"it is in the error", "", 60, time.Minute},
		{"it is in the header", "60", 0, time.Minute},
		{"an absurd one is cut to ten minutes", "86400", 0, 10 * time.Minute},
	}
	for _, tt := range tests {
		bubble(t, tt.name, func(t *testing.T) {
			s, start := newServer(t), time.Now()
			w := update.NewWriter(writingWith(s, func(ctx context.Context, _ *co) error {
				if time.Since(start) > 0 {
					return nil
				}
				assert.Empty(t, askToWait(ctx, t, tt.header), "or client-go would wait as well")
				return apierrors.NewTooManyRequests("later", tt.inBody)
			}), "x")
			for range 2 {
				_, err := w.Update(within(t, time.Second), set("Mine"))
				assert.True(t, apierrors.IsTooManyRequests(err), "each caller learns why it waited: %v", err)
			}
			_, err := w.Update(within(t, time.Hour), set("Mine"))
			require.NoError(t, err)
			assert.Equal(t, tt.want, time.Since(start))
		})
	}
	t.Run("other requests are left alone", func(t *testing.T) {
		assert.Equal(t, "60", askToWait(t.Context(), t, "60"))
	})
}
