package update

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// The errors that are not retried. Test for them with errors.Is. The first three are all 404s
// from the server, so apierrors.IsNotFound and client.IgnoreNotFound do not tell them apart.
var (
	// ErrNoStatusSubresource means that the object exists but its CRD has no status subresource.
	ErrNoStatusSubresource = errors.New("no status subresource")
	// ErrNoCRD means that the server does not serve this kind of object.
	ErrNoCRD = errors.New("resource not served")
	// ErrGone means that the object does not exist. See [CreateIfMissing].
	ErrGone = errors.New("object not found")
	// ErrReplaced means that the object given to [SameUID] was deleted and another has its name.
	// It matches ErrGone too.
	ErrReplaced = fmt.Errorf("%w, and another has its name", ErrGone)
	// ErrForbidden means that the request is not allowed. The message names the RBAC rule.
	ErrForbidden = errors.New("forbidden")
	// ErrInvalid means that the status breaks the schema or cannot be encoded.
	ErrInvalid = errors.New("invalid status")
	// ErrTooLarge means that the object is more than the server stores.
	ErrTooLarge = errors.New("status too large")
	// ErrPanic means that the mutation panicked. The message has the value and the stack.
	ErrPanic = errors.New("the mutation panicked")
)

// verb is an RBAC verb.
type verb string

const (
	verbGet    verb = "get"
	verbCreate verb = "create"
	verbUpdate verb = "update"
)

// diagnose wraps an error that cannot pass with its kind and remedy, and returns any other as it is.
func diagnose(err error, name string, v verb) error {
	switch {
	case meta.IsNoMatchError(err), apierrors.IsNotFound(err) && apierrors.IsUnexpectedServerError(err):
		return fmt.Errorf("%w: install the CRD of %q, at the version that the client uses: %w", ErrNoCRD, name, err)
	case apierrors.IsNotFound(err) && v == verbCreate:
		return fmt.Errorf("%w: %q cannot be created; create its namespace first: %w", ErrGone, name, err)
	case apierrors.IsNotFound(err):
		return fmt.Errorf("%w: create %q first, or use CreateIfMissing: %w", ErrGone, name, err)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w: %q needs the RBAC rule %s: %w", ErrForbidden, name, rbacRule(err, v), err)
	case tooLarge(err):
		return fmt.Errorf("%w: shorten the messages and lists in %q to stay under 1.5 MiB: %w", ErrTooLarge, name, err)
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return fmt.Errorf("%w: correct what the server names in %q: %w", ErrInvalid, name, err)
	}
	return err
}

func rbacRule(err error, v verb) string {
	group, resource := "GROUP", "RESOURCE"
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		if details := status.Status().Details; details != nil && details.Kind != "" {
			group, resource = details.Group, strings.TrimSuffix(details.Kind, "/status")
		}
	}
	note := ""
	switch v {
	case verbUpdate:
		resource += "/status"
	case verbCreate:
		note = ", without resourceNames"
	case verbGet:
	}
	return fmt.Sprintf("{apiGroups: [%q], resources: [%q], verbs: [%q]}%s", group, resource, v, note)
}

// tooLarge has to read the text: when etcd refuses a size, the reply is a 500 with no reason.
func tooLarge(err error) bool {
	if apierrors.IsRequestEntityTooLargeError(err) {
		return true
	}
	message := err.Error()
	return statusCode(err) == http.StatusInternalServerError &&
		(strings.Contains(message, "request is too large") || strings.Contains(message, "message larger than max") || strings.Contains(message, "code = ResourceExhausted"))
}

// retryable reports whether the same update may succeed later.
func retryable(err error) bool {
	// The timeout of one HTTP request passes. A bare context error is the client's last word.
	var request *url.Error
	timedOut := errors.Is(err, context.DeadlineExceeded) && !errors.As(err, &request)
	if timedOut || errors.Is(err, context.Canceled) || errors.Is(err, ErrTooLarge) || errors.Is(err, ErrInvalid) {
		return false
	}
	if code := statusCode(err); code != 0 {
		return apierrors.IsConflict(err) || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout ||
			code >= http.StatusInternalServerError && code != http.StatusNotImplemented
	}
	var netErr net.Error
	return errors.Is(err, errRaced) || errors.As(err, &netErr) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
}

// ambiguous reports whether a write that failed so may have been stored all the same.
func ambiguous(err error) bool {
	code := statusCode(err)
	return retryable(err) && !errors.Is(err, errRaced) && (code == 0 || code >= http.StatusInternalServerError)
}

func statusCode(err error) int32 {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status().Code
	}
	return 0
}
