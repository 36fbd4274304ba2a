package versioning

import "strings"

// reference is a pull spec, with what the container runtime assumes spelt out.
type reference struct {
	repository, tag, digest string
}

func parseReference(image string) reference {
	name, digest, _ := strings.Cut(strings.TrimSpace(image), "@")
	ref := reference{repository: name, digest: digest}
	// A colon before the last slash belongs to a port.
	if colon := strings.LastIndexByte(name, ':'); colon > strings.LastIndexByte(name, '/') {
		ref.repository, ref.tag = name[:colon], name[colon+1:]
	} else if digest == "" {
		ref.tag = "latest"
	}
	ref.repository = withRegistry(ref.repository)
	return ref
}

// withRegistry gives all spellings of a repository one form: "nginx" is "docker.io/library/nginx".
func withRegistry(repository string) string {
	const hub = "docker.io"
	if repository == "" {
		return ""
	}
	host, path, hasSlash := strings.Cut(repository, "/")
	host = strings.ToLower(host)
	switch {
	case !hasSlash || !strings.ContainsAny(host, ".:") && host != "localhost":
		host, path = hub, repository
	case host == "index."+hub || host == "registry-1."+hub:
		host = hub
	}
	if host == hub && !strings.Contains(path, "/") {
		path = "library/" + path
	}
	return host + "/" + path
}

// likeness is how much a running image resembles the wanted one. More is closer.
type likeness int

const (
	otherDigest likeness = iota // certainly other code
	otherTag
	respelt // what an admission webhook makes of it: moved to a mirror, or pinned to a digest
	identical
)

// compareImages lets a digest decide alone, whatever the registry, name or tag beside it.
// Tags can move, so they are identical only if the repositories are too.
func compareImages(running, wanted string) likeness {
	have, want := parseReference(running), parseReference(wanted)
	switch {
	case have.digest != "" && have.digest == want.digest:
		return identical
	case have.digest != "" && want.digest != "":
		return otherDigest
	case want.digest != "" || have.repository == "" || want.repository == "":
		return otherTag
	case have == want:
		return identical
	case have.tag == want.tag || have.tag == "":
		return respelt
	}
	return otherTag
}

func sameImage(a, b string) bool { return compareImages(a, b) == identical }
