package text

import (
	"regexp"
	"slices"
	"strings"
)

const redacted = "[redacted]"

// secret is one form in which an error can quote a credential.
type secret struct {
	// hints are what a text must contain for the pattern to be worth trying. Almost no text does.
	hints   []string
	pattern *regexp.Regexp
	// without returns what may stay of a match, given its submatches.
	without func(match []string) string
}

var secrets = []secret{
	{[]string{"response body"}, regexp.MustCompile(`(HTTP \d+ response body: [^"\n]*)"((?:[^"\\]|\\.)*)"?`),
		func(match []string) string { return match[1] + `"` + errorCode(match[2]) + `"` }},
	{[]string{"<Error>"}, regexp.MustCompile(`(?s)<Error>.*?(</Error>|$)`),
		func(match []string) string { return errorCode(match[0]) }},
	{[]string{"://"}, regexp.MustCompile(`(://)([^\s"<>]*[^\s"<>\\'.,:;)\]])`),
		func(match []string) string { return match[1] + bareAddress(match[2]) }},
	{[]string{"earer", "EARER", "ation: Basic"}, regexp.MustCompile(`((?i:\bbearer):? +|ation: Basic +)(\w[\w.~+/-]*=*)`), withoutToken},
	// OpenShift's access tokens and the JSON Web Tokens of service accounts can be told by themselves.
	{[]string{"sha256~", "eyJ"}, regexp.MustCompile(`sha256~[\w-]{20,}|\beyJ[\w-]+\.[\w-]+\.[\w-]*`),
		func([]string) string { return redacted }},
}

// Redact removes a URL's user, password and query, a bearer token, and a storage service's response
// but for its error code. Everyone who may read a ClusterOperator sees its messages, and Insights archives them.
func Redact(s string) string {
	for _, form := range secrets {
		if slices.ContainsFunc(form.hints, func(hint string) bool { return strings.Contains(s, hint) }) {
			s = form.pattern.ReplaceAllStringFunc(s, func(match string) string { return form.without(form.pattern.FindStringSubmatch(match)) })
		}
	}
	return s
}

// RedactError returns an error that matches err, and whose text has no secret.
func RedactError(err error) error { return redactedError{err} }

type redactedError struct{ cause error }

func (e redactedError) Error() string { return Redact(e.cause.Error()) }
func (e redactedError) Unwrap() error { return e.cause }

// storageCode finds the error code in a response of S3, Google Cloud Storage or Azure, or takes a body that is only a code.
var storageCode = regexp.MustCompile(`<Code>(\w{1,64})</Code>|^((?:[A-Z][a-z]+)+)$`)

func errorCode(body string) string {
	match := storageCode.FindStringSubmatch(body)
	if match == nil {
		return redacted
	}
	return match[1] + match[2]
}

// plainHost matches the start of an address without a user: a host, perhaps a port, and then a path or a query.
var plainHost = regexp.MustCompile(`^([^:@/?#]*|\[[^\]]*\])(:\d+)?[/?#]`)

// bareAddress takes what follows "://". It does not use net/url, because an error often quotes a URL
// that could not be parsed, such as one with a slash in its password.
func bareAddress(address string) string {
	// The @ of "nginx@sha256:0a1b" follows an image's name, and not a user's.
	beforeDigest, _, _ := strings.Cut(address, "@sha256:")
	if !plainHost.MatchString(address) {
		address = address[strings.LastIndex(beforeDigest, "@")+1:]
	}
	if query := strings.IndexAny(address, "?#"); query >= 0 {
		return address[:query]
	}
	return address
}

// aboutTokens matches the words that follow "bearer" in prose and in a challenge, as in "invalid bearer token".
var aboutTokens = regexp.MustCompile(`^(?i)(tokens?|auth[a-z]*|credentials?|header|scheme|challenge|realm=|error=)\.?$`)

func withoutToken(match []string) string {
	if aboutTokens.MatchString(match[2]) {
		return match[0]
	}
	return match[1] + redacted
}
