package filter

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/steadystate/steadystate/examples/internal/input/decode"
)

// Selector tells from an object's text, without parsing it, whether it may be wanted.
type Selector struct {
	kinds     []decode.Kind
	workloads []string
	// keywords are words of which a wanted object has at least one, even if it does not say its kind.
	keywords []string
}

// NewSelector selects some kinds. If workloads are named, it leaves out the pods of all others.
func NewSelector(kinds []decode.Kind, workloads []string) Selector {
	sel := Selector{kinds: kinds, workloads: workloads}
	for _, kind := range kinds {
		sel.keywords = append(sel.keywords, kind.Keywords()...)
	}
	return sel
}

// wants also holds for a list of a wanted kind, and for a misspelt kind, of which the decoder warns.
func (sel Selector) wants(kind decode.Kind) bool {
	name := strings.TrimSuffix(string(kind), "List")
	return slices.ContainsFunc(sel.kinds, func(wanted decode.Kind) bool { return wanted.Resembles(name) })
}

// HasKeyword is whether text may hold a wanted object, going by its words alone.
func (sel Selector) HasKeyword(text []byte) bool {
	return hasWord(text, "metadata") && slices.ContainsFunc(sel.keywords, func(keyword string) bool { return hasWord(text, keyword) })
}

// isOthersPod relies on a pod's owner having the name of its workload, or one that starts with it.
// It also holds for what is left of a list of such pods.
func (sel Selector) isOthersPod(kind decode.Kind, text []byte) bool {
	owned := kind == decode.Pod && hasWord(text, "ownerReferences") || kind == decode.Pod+"List" && !hasWord(text, "spec")
	return owned && len(sel.workloads) > 0 &&
		!slices.ContainsFunc(sel.workloads, func(name string) bool { return bytes.Contains(text, []byte(name)) })
}

// MatchesPath is whether a file or its folder is named for a wanted kind, as in clusteroperators/dns.yaml.
func (sel Selector) MatchesPath(inner string) bool {
	stem, _, _ := strings.Cut(path.Base(inner), ".")
	return slices.ContainsFunc(sel.kinds, func(kind decode.Kind) bool {
		namedFor := func(name string) bool { return strings.EqualFold(strings.TrimSuffix(name, "s"), string(kind)) }
		return kind != decode.SamplesConfig && (namedFor(stem) || namedFor(path.Base(path.Dir(inner)))) // much is named config
	})
}

// hasWord is whether word is in text with no letter after it.
func hasWord(text []byte, word string) bool {
	for {
		_, after, found := bytes.Cut(text, []byte(word))
		if !found || len(after) == 0 || !isLetter(after[0]) {
			return found
		}
		text = after
	}
}

func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func isWord(text []byte) bool {
	return len(text) > 0 && !slices.ContainsFunc(text, func(c byte) bool { return !isLetter(c) && (c < '0' || c > '9') })
}
