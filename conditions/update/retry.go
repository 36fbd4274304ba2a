package update

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

const (
	// firstRequestLimit leaves a caller with the default deadline time for another attempt.
	firstRequestLimit = 10 * time.Second
	// doubtPeriod is how long a refusal that a starting server also gives must last to be believed.
	doubtPeriod = 5 * time.Second
)

// retryState counts the attempts that failed in a row. It decides how long to wait, and when to stop doubting.
type retryState struct {
	failures int
	// unanswered counts the requests that ran into their time limit.
	unanswered int
	// doubt is the last failure, if a starting server could have given it. Every attempt since
	// doubtSince has failed in the same way.
	doubt      *refusal
	doubtSince time.Time
}

func (s retryState) add(err error, now time.Time) retryState {
	next := retryState{failures: s.failures + 1, unanswered: s.unanswered}
	if errors.Is(err, errNoAnswer) {
		next.unanswered++
	}
	var r *refusal
	if errors.As(err, &r) && r.basis == maybeStartup {
		next.doubt, next.doubtSince = r, now
		if s.doubt != nil && errors.Is(s.doubt.kind, r.kind) && s.doubt.verb == r.verb {
			next.doubtSince = s.doubtSince
		}
	}
	return next
}

// nextCheck returns how long to wait before testing a doubted refusal again. It returns false if there is no doubt, or none left.
func (s retryState) nextCheck(now time.Time) (wait time.Duration, doubted bool) {
	if s.doubt == nil {
		return 0, false
	}
	lasted := now.Sub(s.doubtSince)
	for _, check := range []time.Duration{500 * time.Millisecond, 2 * time.Second, doubtPeriod} {
		if lasted < check {
			return check - lasted, true
		}
	}
	return 0, false
}

// backoff is a random time below a bound that doubles from 10 ms to 1 s.
func (s retryState) backoff() time.Duration {
	bound := min(10*time.Millisecond<<min(s.failures-1, 7), time.Second)
	return bound/10 + rand.N(bound-bound/10)
}

// requestLimit doubles after each request that ran into it, so that a server which is only slow gets to answer in the end.
func (s retryState) requestLimit() time.Duration {
	return firstRequestLimit << min(s.unanswered, 3)
}

// retryable reports whether the same update is expected to succeed later.
func retryable(err error) bool {
	var refused *refusal
	switch {
	case errors.Is(err, errRaced), errors.Is(err, errNoAnswer):
		return true
	case errors.As(err, &refused), errors.Is(err, ErrInvalid), errors.Is(err, context.Canceled):
		return false
	case errors.Is(err, context.DeadlineExceeded):
		// The timeout of one HTTP request passes. A bare context error is the client's last word.
		var request *url.Error
		return errors.As(err, &request) || brokenReply(err)
	}
	if code := statusCode(err); code != 0 {
		return apierrors.IsConflict(err) || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout ||
			code >= http.StatusInternalServerError && code != http.StatusNotImplemented
	}
	// client-go's rate limiter fails at once if its queue is longer than the request's time limit.
	return brokenConnection(err) || brokenReply(err) || mentions(err, "would exceed context deadline")
}

func brokenConnection(err error) bool {
	var netErr net.Error
	return errors.As(err, &netErr) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
}

// brokenReply reports whether a reply began and did not end. It has to read the text, since net/http
// exports no type for an HTTP/2 reset. A reply without a length that is cut short fails only in the decoder.
func brokenReply(err error) bool {
	return mentions(err, "when reading response body", "stream error: stream ID", "unexpected end of JSON input")
}

// ambiguous reports whether a write that failed so may have been stored all the same.
func ambiguous(err error) bool {
	code := statusCode(err)
	return retryable(err) && !errors.Is(err, errRaced) && (code == 0 || code >= http.StatusInternalServerError)
}

// maxRetryAfter keeps one absurd reply from silencing a Writer for good.
const maxRetryAfter = 10 * time.Minute

// Transport lets a [Writer] see the server's Retry-After header. Install it with
// config.Wrap(update.Transport) before you make the client. It changes only this package's requests.
//
// Without it, client-go waits inside the request and tells nobody. That wait ends early when the caller's context ends or the
// request reaches its time limit, and the next request is then sent too soon. With it, the Writer sends nothing for as long as
// the server asked, up to 10 minutes. [Status] remembers nothing between calls, so keep a Writer if the wait must outlast one.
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
