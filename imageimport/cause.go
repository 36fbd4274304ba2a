package imageimport

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Cause is why an import failed, as far as the server's reason and message tell.
type Cause string

// The causes of an import error. Later releases may recognise more messages.
const (
	CauseNotFound     Cause = "NotFound"
	CauseUnauthorized Cause = "Unauthorized"
	CauseRateLimited  Cause = "RateLimited"
	CauseTLS          Cause = "TLS"
	CauseUnreachable  Cause = "Unreachable"
	CauseUnknown      Cause = "Unknown"
)

// Remedy tells an admin what to do about the cause.
func (c Cause) Remedy() string {
	switch c {
	case CauseNotFound:
		return "The image was not found: correct its name, or publish or mirror it"
	case CauseUnauthorized:
		return "Access was refused: add credentials for the registry to the pull secret and check the image's name"
	case CauseRateLimited:
		return "The registry's rate limit was reached: retry later, log in to it or use a mirror"
	case CauseTLS:
		return "TLS failed: add the registry's CA certificate to additionalTrustedCA in image.config.openshift.io/cluster"
	case CauseUnreachable:
		return "The registry is unreachable: check the network, DNS and proxy and retry, or use a mirror"
	default:
		return "Run oc import-image to retry and see the whole error"
	}
}

// classify goes by the reason where that is specific. InternalError is the server's catch-all,
// so then only the message can tell, less the image's own name.
func classify(reason, message, image string) Cause {
	switch metav1.StatusReason(reason) {
	case metav1.StatusReasonNotFound:
		return CauseNotFound
	case metav1.StatusReasonUnauthorized:
		return CauseUnauthorized
	case metav1.StatusReasonTooManyRequests:
		return CauseRateLimited
	}
	if strings.Contains(image, "/") {
		message = strings.ReplaceAll(message, image, "")
	}
	message = strings.ToLower(message)
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	}
	// With mirrors, one message holds several errors. "Not found" is what the others say when only
	// one has the image, so it comes last.
	switch {
	case says("x509:", "tls: ", "certificate signed", "is http only", "http response to https"):
		return CauseTLS
	case says("toomanyrequests", "too many requests", "rate limit"):
		return CauseRateLimited
	case says("unauthorized:", "401 unauthorized", "403 forbidden", "authentication required", "incorrect username", "may not have access", "denied:"):
		return CauseUnauthorized
	case says("i/o timeout", "timeout exceeded", "handshake timeout", "gateway time", "timed out", "deadline exceeded", "no such host", "no route to host",
		"connection refused", "connection reset", "is unreachable", "server misbehaving", "service unavailable", "bad gateway", "please try again", ": eof"):
		return CauseUnreachable
	case says("not found", "manifest unknown", "name unknown"):
		return CauseNotFound
	}
	return CauseUnknown
}
