package update

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The errors that retrying cannot mend. Test for them with errors.Is. The first three are all 404s
// from the server, but only ErrGone satisfies apierrors.IsNotFound, so that client.IgnoreNotFound hides no other.
var (
	// ErrNoStatusSubresource means that the object exists but its CRD has no status subresource.
	ErrNoStatusSubresource = errors.New("no status subresource")
	// ErrNoCRD means that the server does not serve this kind of object.
	ErrNoCRD = errors.New("resource not served")
	// ErrGone means that the object does not exist. See [CreateIfMissing].
	ErrGone = errors.New("object not found")
	// ErrUnauthorized means that the server does not accept the client's credentials.
	ErrUnauthorized = errors.New("unauthorized")
	// ErrForbidden means that RBAC or admission control does not allow the request. The message says which, and names
	// the RBAC rule that is missing. A webhook or policy may choose any code, so apierrors.IsForbidden can be false.
	ErrForbidden = errors.New("forbidden")
	// ErrInvalid means that the status breaks the schema or cannot be encoded.
	ErrInvalid = errors.New("invalid status")
	// ErrTooLarge means that the object is more than the server stores, about 1.5 MiB.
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

func (r *refusal) Error() string { return fmt.Sprintf("%v: %s: %v", r.kind, r.remedy, r.cause) }

func (r *refusal) Unwrap() []error {
	if apierrors.IsNotFound(r.cause) && !errors.Is(r.kind, ErrGone) {
		return []error{r.kind}
	}
	return []error{r.kind, r.cause}
}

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

// verb is an RBAC verb.
type verb string

const (
	verbGet    verb = "get"
	verbCreate verb = "create"
	verbUpdate verb = "update"
)

// diagnose turns the server's no into a refusal with a remedy, and returns any other error as it is.
func diagnose(err error, name string, v verb) error {
	refuse := func(kind error, b basis, remedy string) error {
		return &refusal{kind: kind, basis: b, verb: v, remedy: remedy, cause: err}
	}
	switch {
	case err == nil:
		return nil
	case deniedByAdmission(err):
		return refuse(ErrForbidden, content, fmt.Sprintf("admission control refuses to %s %q; do what its message asks", v, name))
	case notServed(err):
		return refuse(ErrNoCRD, maybeStartup, fmt.Sprintf("install the CRD of %q, at the version that the client uses", name))
	case apierrors.IsNotFound(err) && v == verbCreate:
		return refuse(ErrGone, maybeStartup, fmt.Sprintf("%q cannot be created; create its namespace first", name))
	case apierrors.IsNotFound(err):
		return refuse(ErrGone, basisOfNotFound(err), fmt.Sprintf("create %q first, or use CreateIfMissing", name))
	case apierrors.IsUnauthorized(err):
		return refuse(ErrUnauthorized, maybeStartup, fmt.Sprintf("renew the token or certificate of the client that writes %q", name))
	case apierrors.IsForbidden(err) && mentions(err, fmt.Sprintf("cannot %s resource", v)):
		return refuse(ErrForbidden, maybeStartup, fmt.Sprintf("%q needs the RBAC rule %s", name, rbacRule(err, v)))
	case apierrors.IsForbidden(err):
		return refuse(ErrForbidden, maybeStartup, fmt.Sprintf("unless the server names another cause, allow %s for %q", rbacRule(err, v), name))
	case tooLarge(err):
		return refuse(ErrTooLarge, content, fmt.Sprintf("shorten the messages and lists in %q to stay under 1.5 MiB", name))
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		return refuse(ErrInvalid, content, fmt.Sprintf("correct what the server names in %q", name))
	}
	return err
}

// noSubresource is the refusal for a 404 on the write of an object that exists.
func noSubresource(err error, name string) error {
	remedy := fmt.Sprintf("%q exists but its status cannot be written; add `subresources: {status: {}}` to its CRD", name)
	return &refusal{kind: ErrNoStatusSubresource, basis: maybeStartup, verb: verbUpdate, remedy: remedy, cause: err}
}

// notServed recognises the 404 for a path that the server does not know. It is plain text for an
// unknown group, and a Status with empty details for an unknown resource of a built-in one.
func notServed(err error) bool {
	details := statusOf(err).Details
	aboutNothing := details != nil && details.Kind == ""
	unknownPath := apierrors.IsUnexpectedServerError(err) || aboutNothing
	notFound := apierrors.IsNotFound(err) && unknownPath
	return notFound || meta.IsNoMatchError(err)
}

// basisOfNotFound trusts a 404 that says what is missing: it comes from storage, which a restart does not change.
func basisOfNotFound(err error) basis {
	if statusOf(err).Details == nil {
		return maybeStartup
	}
	return certain
}

// admissionDenial is how a webhook's or a policy's refusal starts. Further on, the same words may be
// a part of the status that a schema error quotes.
var admissionDenial = regexp.MustCompile(`^(admission webhook "|\S+ "[^"]*" is forbidden: ValidatingAdmissionPolicy '|policy ['"].* denied request: )`)

// deniedByAdmission has to read the text, since the code tells nothing: a 403 may be RBAC's, and webhooks and policies choose
// their own, by default 400 and 422. One that chooses a code which means "try again", such as 429, is taken at its word.
func deniedByAdmission(err error) bool {
	if apierrors.IsForbidden(err) {
		return mentions(err, "admission webhook", "ValidatingAdmissionPolicy", " denied request: ", "exceeded quota", "because it is being terminated")
	}
	return admissionDenial.MatchString(statusOf(err).Message) && !retryable(err)
}

func rbacRule(err error, v verb) string {
	group, resource := "GROUP", "RESOURCE"
	if details := statusOf(err).Details; details != nil && details.Kind != "" {
		group, resource = details.Group, strings.TrimSuffix(details.Kind, "/status")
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
	return apierrors.IsRequestEntityTooLargeError(err) ||
		statusCode(err) == http.StatusInternalServerError && mentions(err, "request is too large", "message larger than max", "code = ResourceExhausted")
}

func mentions(err error, phrases ...string) bool {
	message := err.Error()
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// statusOf returns the server's reply, or zero if the error is not one.
func statusOf(err error) metav1.Status {
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status()
	}
	return metav1.Status{}
}

func statusCode(err error) int32 { return statusOf(err).Code }
