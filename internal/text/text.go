// Package text makes strings from a cluster safe to store and to print.
package text

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean returns s as valid UTF-8, trimmed, without secrets, and with a space for every control character
// but newline. Call it before [Cut], which could leave half of a secret that no longer looks like one.
func Clean(s string) string {
	if !printableASCII(s) {
		s = strings.Map(func(r rune) rune {
			if Unsafe(r) {
				return ' '
			}
			return r // Map turns an invalid byte into U+FFFD.
		}, strings.ReplaceAll(s, "\r\n", "\n"))
	}
	return strings.TrimSpace(Redact(s))
}

// Line is Clean for text that must stay on one line.
func Line(s string) string { return strings.ReplaceAll(Clean(s), "\n", " ") }

// Unsafe reports whether a terminal would act on r instead of showing it. A newline is safe.
func Unsafe(r rune) bool {
	return r != '\n' && unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func printableASCII(s string) bool {
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// Cut shortens s to at most limit bytes, between characters. It takes out the middle, since a wrapped
// error starts with what was tried and ends with why that failed.
func Cut(s string, limit int) string {
	const mark = " ... "
	if len(s) <= limit {
		return s
	}
	kept := max(limit-len(mark), 0)
	head, tail := kept-kept/3, len(s)-kept/3
	for head > 0 && !utf8.RuneStart(s[head]) {
		head--
	}
	for tail < len(s) && !utf8.RuneStart(s[tail]) {
		tail++
	}
	return strings.TrimSpace(s[:head] + mark + s[tail:])
}

// List names the first few items and counts the rest: "a, b and 3 more".
func List(items []string, few int) string {
	if len(items) <= few {
		return strings.Join(items, ", ")
	}
	return strings.Join(items[:few], ", ") + " and " + strconv.Itoa(len(items)-few) + " more"
}

// Token returns s as one CamelCase word of at most 128 ASCII letters and digits, or fallback if s has no letter to start it with.
func Token(s, fallback string) string {
	const limit = 128
	if IsToken(s) && len(s) <= limit {
		return s
	}
	var word []byte
	capital := true
	for i := 0; i < len(s) && len(word) < limit; i++ {
		c := s[i]
		keep := isUpper(c) || isLower(c) || isDigit(c) && len(word) > 0
		if keep {
			if capital && isLower(c) {
				c -= 'a' - 'A'
			}
			word = append(word, c)
		}
		capital = !keep
	}
	if len(word) == 0 {
		return fallback
	}
	return string(word)
}

// IsToken reports whether s is one CamelCase word.
func IsToken(s string) bool {
	for i := range len(s) {
		if !isUpper(s[i]) && !isLower(s[i]) && !isDigit(s[i]) {
			return false
		}
	}
	return s != "" && isUpper(s[0])
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// Reason returns s if it has at most 256 bytes and Kubernetes allows it as a condition's reason,
// as it does "Prefix_Reason". Otherwise it returns Token(s, fallback).
func Reason(s, fallback string) string {
	if s == "" || len(s) > 256 {
		return Token(s, fallback)
	}
	for i := range len(s) {
		c, first, last := s[i], i == 0, i == len(s)-1
		allowed := isUpper(c) || isLower(c) || !first && (isDigit(c) || c == '_') || !first && !last && (c == ',' || c == ':')
		if !allowed {
			return Token(s, fallback)
		}
	}
	return s
}

// ExactReason is Reason for a ClusterOperator, whose schema has no pattern. It also keeps
// what library-go makes there, such as "_DeploymentsAvailable" and "setup-job_JobRunning".
func ExactReason(s, fallback string) string {
	odd := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_,:-.", r)
	}
	if len(s) <= 256 && IsToken(s) {
		return s
	}
	if len(s) > 256 || strings.ContainsFunc(s, odd) || !strings.ContainsFunc(s, unicode.IsLetter) {
		return Token(s, fallback)
	}
	return s
}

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
	if !strings.ContainsAny(s, ":<~JE") && !strings.Contains(s, "earer") { // no form can match, which is quicker to tell
		return s
	}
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
