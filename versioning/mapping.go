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
// version that has it. Otherwise it returns an error; it never guesses.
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
	slices.Sort(candidates)
	switch len(candidates) {
	case 0:
		return "", fmt.Errorf("no version in the mapping has the image %q (wanted version %q)", image, wanted)
	case 1:
		return candidates[0], nil
	}
	return "", fmt.Errorf("the image %q is not that of version %q, and could be any of %q", image, wanted, candidates)
}
