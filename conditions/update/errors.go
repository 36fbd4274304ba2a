package update

import (
	"errors"
	"fmt"
)

// The errors that retrying cannot mend. Test for them with errors.Is. The first three are all 404s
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
	// ErrUnauthorized means that the server does not accept the client's credentials.
	ErrUnauthorized = errors.New("unauthorized")
	// ErrForbidden means that RBAC or admission control does not allow the request. The message says
	// which, and names the RBAC rule that is missing.
	ErrForbidden = errors.New("forbidden")
	// ErrInvalid means that the status breaks the schema or cannot be encoded.
	ErrInvalid = errors.New("invalid status")
	// ErrTooLarge means that the object is more than the server stores.
	ErrTooLarge = errors.New("status too large")
	// ErrPanic means that the mutation panicked. The message has the value and the stack.
	ErrPanic = errors.New("the mutation panicked")
)

// refusal is the server's no, with one of the Err variables as its kind.
type refusal struct {
	kind   error
	basis  basis
	verb   verb
	remedy string
	cause  error
}

// basis says what a refusal rests on, which decides what is done about it.
type basis int

const (
	// certain is returned at once.
	certain basis = iota
	// maybeStartup is what a starting server also says to a correct request. It is checked again.
	maybeStartup
	// content depends on the status that was sent, so a part of the batch may be accepted.
	content
)

func (r *refusal) Error() string   { return fmt.Sprintf("%v: %s: %v", r.kind, r.remedy, r.cause) }
func (r *refusal) Unwrap() []error { return []error{r.kind, r.cause} }

// unconfirmed is a refusal that is still doubted. Its message leaves out the remedy, which may be wrong.
type unconfirmed struct{ refusal *refusal }

func (u unconfirmed) Error() string {
	return fmt.Sprintf("%v (a starting server says this too, so the cause is named only after %s)", u.refusal.cause, doubtPeriod)
}

func (u unconfirmed) Unwrap() error { return u.refusal }

// blamesContent reports whether another status might have been accepted.
func blamesContent(err error) bool {
	var r *refusal
	if errors.As(err, &r) {
		return r.basis == content && r.verb == verbUpdate
	}
	return errors.Is(err, ErrInvalid) // it could not be encoded
}
