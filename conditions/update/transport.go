package update

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// maxRetryAfter keeps one absurd reply from silencing a Writer for good.
const maxRetryAfter = 10 * time.Minute

// Transport lets a [Writer] see the server's Retry-After header. Install it with
// config.Wrap(update.Transport) before you make the client. It changes only this package's requests.
//
// Without it, client-go waits inside the request and tells nobody. That wait ends early when the
// caller's context ends or the request reaches its time limit, and the next request is then sent too
// soon. With it, the Writer sends nothing for as long as the server asked, up to 10 minutes.
// [Status] remembers nothing between calls, so keep a Writer if the wait must outlast one.
func Transport(next http.RoundTripper) http.RoundTripper { return transport{next} }

type transport struct{ next http.RoundTripper }

// retryAfterHeader is where the transport leaves the seconds of a Retry-After. It travels in the request's context.
type retryAfterHeader struct{ seconds atomic.Int32 }

type retryAfterHeaderKey struct{}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	asked, ours := request.Context().Value(retryAfterHeaderKey{}).(*retryAfterHeader)
	if err != nil || !ours {
		return response, err
	}
	seconds, parseErr := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32)
	if parseErr == nil {
		asked.seconds.Store(int32(seconds))
		response.Header.Del("Retry-After") // so that client-go returns the error and does not wait
	}
	return response, nil
}

// WrappedRoundTripper lets client-go reach the connections underneath.
func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }

func withRetryAfterHeader(ctx context.Context) (context.Context, *retryAfterHeader) {
	asked := &retryAfterHeader{}
	return context.WithValue(ctx, retryAfterHeaderKey{}, asked), asked
}

// throttled is an error whose reply had a Retry-After header.
type throttled struct {
	error
	seconds int
}

func (t throttled) Unwrap() error { return t.error }

// attachTo adds the wait to the request's error, if there was one.
func (a *retryAfterHeader) attachTo(err error) error {
	if seconds := a.seconds.Load(); seconds > 0 {
		return throttled{err, int(seconds)}
	}
	return err
}

// retryAfter returns the wait that the server asked for, in a header or in the error itself.
func retryAfter(err error) time.Duration {
	seconds, _ := apierrors.SuggestsClientDelay(err)
	var header throttled
	if errors.As(err, &header) {
		seconds = max(seconds, header.seconds)
	}
	return min(time.Duration(seconds)*time.Second, maxRetryAfter)
}
