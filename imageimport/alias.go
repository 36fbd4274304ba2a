package imageimport

import (
	"strings"

	imagev1 "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"
)

// aliasTarget returns the tag that from names, and whether it is a tag of the same stream.
func aliasTarget(stream *imagev1.ImageStream, from *corev1.ObjectReference) (string, bool) {
	if from.Kind != "ImageStreamTag" || from.Namespace != "" && from.Namespace != stream.Namespace {
		return "", false
	}
	if name, tag, qualified := strings.Cut(from.Name, ":"); qualified {
		return tag, name == stream.Name
	}
	return from.Name, true
}

// followAlias gives start, and every alias on its chain, the verdict at the chain's end.
// Each alias is followed once and without recursion, so a chain of any length costs its length.
func (t *table) followAlias(start *entry) {
	end := start
	for end != nil && end.verdict == undecided {
		target, _ := aliasTarget(t.stream, end.spec.From)
		end.verdict, end.origin = following, t.find(target)
		end = end.origin
	}

	outcome, origin := unresolvable, (*entry)(nil)
	if end != nil && end.verdict != following && end.verdict != unresolvable {
		outcome, origin = end.verdict, end
		if end.origin != nil {
			origin = end.origin
		}
	}
	for e := start; e != nil && e.verdict == following; {
		next := e.origin
		e.verdict, e.origin = outcome, origin
		e = next
	}
}
