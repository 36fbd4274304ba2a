package versioning

import (
	"fmt"
	"slices"
)

// Mapping maps a version to its image, as a version-mapping ConfigMap does. Upgrades merge
// that ConfigMap, so old versions stay in it and several versions can share one image.
type Mapping map[string]string

// Resolve returns the version of a running image: wanted if that is its image, or else the only
// version that has it. Otherwise it returns a [*ResolveError]; it never guesses.
//
// The same digest is the same image, also behind a mirror or spelt name:tag@digest.
func (m Mapping) Resolve(image, wanted string) (string, error) {
	if sameImage(m[wanted], image) {
		return wanted, nil
	}
	var candidates []string
	for version, mapped := range m {
		if sameImage(mapped, image) {
			candidates = append(candidates, version)
		}
	}
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	slices.Sort(candidates)
	return "", &ResolveError{Image: image, Wanted: wanted, Candidates: candidates}
}

// ResolveError says that an image has no version in a [Mapping], or several and not the wanted one.
type ResolveError struct {
	Image, Wanted string
	// Candidates are the versions that have the image, sorted.
	Candidates []string
}

func (e *ResolveError) Error() string {
	if len(e.Candidates) == 0 {
		return fmt.Sprintf("no version in the mapping has the image %q (wanted version %q)", e.Image, e.Wanted)
	}
	return fmt.Sprintf("the image %q is not that of version %q, and could be any of %q", e.Image, e.Wanted, e.Candidates)
}
