package imageimport

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Cause is why an import failed, as far as the server's reason and message tell.
// It chooses the remedy in a report, and changes nothing else.
type Cause string

// The causes of an import error. Later releases may recognise more messages and add causes.
const (
	CauseNotFound      Cause = "NotFound"      // the registry lacks the image
	CauseUnauthorized  Cause = "Unauthorized"  // the registry refuses access
	CauseRateLimited   Cause = "RateLimited"   // the registry has had too many requests
	CauseTLS           Cause = "TLS"           // its certificate is not accepted
	CausePlainHTTP     Cause = "PlainHTTP"     // it does not speak TLS
	CauseUnreachable   Cause = "Unreachable"   // it does not answer
	CauseRegistryError Cause = "RegistryError" // it answers with an error of its own
	CauseProxy         Cause = "Proxy"         // the cluster's proxy is down or refuses the request
	CauseBlocked       Cause = "Blocked"       // the cluster's image configuration forbids the registry
	CauseInvalidName   Cause = "InvalidName"   // the source is no image name, or its host no registry
	CauseInvalidImage  Cause = "InvalidImage"  // what the registry serves is no usable image
	CauseQuota         Cause = "Quota"         // a limit of the namespace forbids the image
	CauseUnknown       Cause = "Unknown"

	CauseClientCertificate Cause = "ClientCertificate" // the registry wants a client certificate
)

// Remedy tells an admin what to do about the cause, in one sentence without a full stop.
func (c Cause) Remedy() string {
	const imageConfig = "image.config.openshift.io/cluster"
	switch c {
	case CauseNotFound:
		return "The image was not found: correct its name, or publish or mirror it"
	case CauseUnauthorized:
		return "Access was refused: add credentials for the registry to the pull secret and check the image's name"
	case CauseRateLimited:
		return "The registry's rate limit was reached: retry later, log in to it or use a mirror"
	case CauseTLS:
		return "TLS failed: add the registry's CA certificate to additionalTrustedCA in " + imageConfig +
			", or replace its certificate if that has expired or is for another name"
	case CauseClientCertificate:
		return "The registry wants a client certificate, which imports do not present: " +
			"let the cluster in with a pull secret instead, or use a mirror"
	case CausePlainHTTP:
		return "The registry speaks plain HTTP: give it TLS, set importPolicy.insecure on the tag, " +
			"or add it to registrySources.insecureRegistries in " + imageConfig
	case CauseUnreachable:
		return "The registry is unreachable: check the network, DNS and proxy and retry, or use a mirror"
	case CauseRegistryError:
		return "The registry has a fault of its own: look at its log or status page, or use a mirror"
	case CauseProxy:
		return "The proxy did not pass the request on: check its address and credentials in proxy.config.openshift.io/cluster " +
			"and that it allows the registry, or add the registry to noProxy"
	case CauseBlocked:
		return "The cluster forbids the registry: allow it in registrySources and allowedRegistriesForImport in " + imageConfig + ", or import from another"
	case CauseInvalidName:
		return "The source names no image in a registry: correct it"
	case CauseInvalidImage:
		return "The registry holds no usable container image under that name: push it again, or choose another"
	case CauseQuota:
		return "A limit of the namespace was reached: raise its LimitRange or ResourceQuota, or delete tags that are not needed"
	default:
		return "The cause is not known: check the image's name and the registry's log"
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
	default:
		if strings.Contains(image, "/") {
			message = strings.ReplaceAll(message, image, "")
		}
		return classifyMirrored(strings.ToLower(message))
	}
}

// nextError matches the start of each error but the first in a list such as "[a, b]". These are all
// the forms that the importer gives them (pkg/image/apiserver/importer/importer.go in openshift-apiserver).
var nextError = regexp.MustCompile(`, (dockerimage\.|you may not have|incorrect username|the repository |unable to |forbidden: |from\.name: |(\S+/\S+)?: )`)

// classifyMirrored takes an error, or a list that has one for each mirror and then one for the source. A mirror's
// own fault comes first. If the mirrors only lack the image and the source is out of reach, as it is
// for a disconnected cluster, the remedy is to mirror the image.
func classifyMirrored(message string) Cause {
	starts := nextError.FindAllStringIndex(message, -1)
	if len(starts) == 0 || !strings.HasSuffix(message, "]") {
		return classifyMessage(message)
	}
	for _, start := range starts {
		if mirror := classifyMessage(message[:start[0]]); mirror != CauseNotFound {
			return mirror
		}
	}
	source := classifyMessage(message[starts[len(starts)-1][0]:])
	if slices.Contains([]Cause{CauseUnreachable, CauseProxy, CauseBlocked}, source) {
		return CauseNotFound
	}
	return source
}

// clientCertificateAlert matches a TLS alert from the registry, which is about the client's
// certificate and not its own: "remote error: tls: bad certificate". Alert 116 is "certificate required".
var clientCertificateAlert = regexp.MustCompile(`remote error: (tls: )?((\w+ )?certificate|alert\(116\))`)

// classifyMessage tries the causes in order, since a message can fit several. A proxy's error
// quotes the words of others, and plain HTTP is reported by the TLS client.
func classifyMessage(message string) Cause {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
	}
	switch {
	case says("proxyconnect", "proxy authentication required", `/": forbidden`): // the last is Go's wording of a refused CONNECT
		return CauseProxy
	case says("is http only", "http response to https", "does not look like a tls handshake", "oversized record received"):
		return CausePlainHTTP
	case clientCertificateAlert.MatchString(message), says("no required ssl certificate"): // the last is nginx's
		return CauseClientCertificate
	case says("remote error: tls: "): // the registry broke the handshake off, so trusting its CA cannot help
		return CauseRegistryError
	case says("x509:", "tls: ", "certificate signed"):
		return CauseTLS
	case says("http 429", "toomanyrequests", "too many requests", "rate limit"):
		return CauseRateLimited
	case says("unauthorized:", ": unauthorized", "401 unauthorized", "403 forbidden", "authentication required", "incorrect username",
		"may not have access", "denied:", ": denied", "no basic auth credentials"):
		return CauseUnauthorized
	case says("i/o timeout", "timeout exceeded", "handshake timeout", "gateway time", "timed out", "deadline exceeded", "no such host", "no route to host",
		"connection refused", "connection reset", "is unreachable", "server misbehaving", "service unavailable", "bad gateway", "please try again", ": eof"):
		return CauseUnreachable
	case says("internal server error", "http status: 5", "error parsing http") && !says("http 404"):
		return CauseRegistryError
	case says("registry ") && says(" blocked", "not allowed by whitelist"), says("importing images from registry"):
		return CauseBlocked
	case says("exceeded quota", "exceeds the maximum limit"):
		return CauseQuota
	case says("invalid name", "invalid reference format", "repository name is not valid", "does not support the v2 registry api",
		"does not support v2 api", "unable to parse", "invalid checksum digest", "unsupported digest"):
		return CauseInvalidName
	case says("unknown blob", "manifest invalid", "missing signature key", "no manifests in manifest list", "unsupported manifest", "unsupported image manifest"):
		return CauseInvalidImage
	case says("not found", "http 404", "manifest unknown", "name unknown", "deleted or has expired"):
		return CauseNotFound
	}
	return CauseUnknown
}
