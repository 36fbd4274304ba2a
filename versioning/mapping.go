package versioning

import (
	"fmt"
	"slices"
	"strings"
)

// Mapping maps a version to its image, as a version-mapping ConfigMap does. Upgrades merge
// that ConfigMap, so old versions stay in it and several versions can share one image.
type Mapping map[string]string

// Operand returns the operand that publishes the wanted version once that version's image runs. It can
// publish no other version. Like any operand, it needs [Operand.Applied].
//
// If the mapping has no image for that version, Image is empty and every report has an error that
// names the key. That holds the version, and is Degraded if it lasts.
func (m Mapping) Operand(name, wanted string) Operand {
	operand := Operand{Name: name, Version: wanted, Image: strings.TrimSpace(m[wanted])}
	if operand.Image == "" {
		operand.mappingErr = fmt.Errorf("the version mapping has no image under the key %q", wanted)
	}
	return operand
}

// Resolve returns the version of a running image: wanted if that is its image, or else the only
// version that has it. Otherwise it returns a [*ResolveError]; it never guesses.
//
// It says what runs now, which in an upgrade is the old version. To publish a version, use [Mapping.Operand].
//
// The same digest is the same image, also behind a mirror or spelt name:tag@digest.
func (m Mapping) Resolve(image, wanted string) (string, error) {
	if sameImage(image, m[wanted]) {
		return wanted, nil
	}
	var candidates []string
	for version, mapped := range m {
		if sameImage(image, mapped) {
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
