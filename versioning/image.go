package versioning

import "strings"

// sameImage reports whether two pull specs name one image. A digest decides alone, whatever the
// registry, name or tag beside it. Tags can move, so they match only if the names do too.
func sameImage(a, b string) bool {
	nameA, digestA, _ := strings.Cut(strings.TrimSpace(a), "@")
	nameB, digestB, _ := strings.Cut(strings.TrimSpace(b), "@")
	if digestA != "" || digestB != "" {
		return digestA == digestB
	}
	return nameA != "" && nameB != "" && withTag(nameA) == withTag(nameB)
}

// withTag spells out the default tag. A colon before the last slash belongs to a port.
func withTag(name string) string {
	if strings.LastIndexByte(name, ':') > strings.LastIndexByte(name, '/') {
		return name
	}
	return name + ":latest"
}
