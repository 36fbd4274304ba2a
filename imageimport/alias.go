package imageimport

import (
	"maps"
	"strings"

	imagev1 "github.com/openshift/api/image/v1"
)

// aliasTarget returns the tag that spec follows, if that is a tag of the same stream.
func aliasTarget(stream *imagev1.ImageStream, spec *imagev1.TagReference) (string, bool) {
	if spec == nil || spec.From == nil {
		return "", false
	}
	from := spec.From
	if from.Kind != "ImageStreamTag" || from.Namespace != "" && from.Namespace != stream.Namespace {
		return "", false
	}
	if name, tag, qualified := strings.Cut(from.Name, ":"); qualified {
		return tag, name == stream.Name
	}
	return from.Name, true
}

// chainEnds takes each alias's target, and returns the name at the end of each alias's chain.
// An alias that leads into a circle is left out. Each alias is followed once, so a chain of any
// length costs its length.
func chainEnds(targets map[string]string) map[string]string {
	isAlias := func(name string) bool {
		_, found := targets[name]
		return found
	}
	ends, followed := map[string]string{}, map[string]bool{}
	for name := range targets {
		var chain []string
		for ; isAlias(name) && !followed[name]; name = targets[name] {
			chain, followed[name] = append(chain, name), true
		}
		if end, joinsEarlierChain := ends[name]; joinsEarlierChain {
			name = end
		}
		for _, alias := range chain {
			ends[alias] = name
		}
	}
	maps.DeleteFunc(ends, func(_, end string) bool { return isAlias(end) })
	return ends
}

// aliasPhase is the origin's phase, unless the origin's image never reached the alias. The
// server can miss an alias of an alias, and no import will make up for that.
func aliasPhase(alias, origin streamTag) phase {
	if origin.phase != imported {
		return origin.phase
	}
	if !alias.usable() {
		return unfilled
	}
	has, wanted := alias.status.Items[0], origin.status.Items[0]
	if has.Image != wanted.Image && has.Generation < wanted.Generation {
		return unfilled
	}
	return imported
}
