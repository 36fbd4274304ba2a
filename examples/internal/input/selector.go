package input

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/steadystate/steadystate/examples/internal/input/decode"
)

// selector tells from a file's name and text whether it is worth parsing. Most of a must-gather is not.
type selector struct {
	kinds []Kind
	// workloads, if set, are the only ones whose pods are wanted.
	workloads []string
}

// mayWant goes by the kinds that YAML gives at its margin, as in a must-gather, or else by the words of the text.
func (sel selector) mayWant(text []byte) bool {
	mentions := func(name string) bool { return bytes.Contains(text, []byte(name)) }
	othersPods := len(sel.workloads) > 0 && !slices.ContainsFunc(sel.workloads, mentions) && mentions("ownerReferences")
	wanted := func(name string) bool {
		kind := Kind(strings.TrimSuffix(name, "List"))
		if kind == Pod && othersPods {
			return false
		}
		holdsAnything := kind == "" || kind == decode.Template
		return holdsAnything || slices.ContainsFunc(sel.kinds, func(k Kind) bool { return k.Resembles(string(kind)) })
	}

	var said []string
	documents := 0
	for line := range bytes.Lines(text) {
		if kind, found := bytes.CutPrefix(line, []byte("kind:")); found {
			said = append(said, strings.Trim(string(kind), " \"'\r\n"))
		}
		startsAnother := len(said) > 0 && bytes.HasPrefix(line, []byte("---"))
		if startsAnother || bytes.HasPrefix(line, []byte("metadata:")) {
			documents++
		}
	}
	allSaid := len(said) > 0 && documents <= len(said)
	if allSaid && !slices.ContainsFunc(said, wanted) {
		return false
	}
	return sel.hasKeyword(text)
}

// hasKeyword reports whether the text may hold a wanted object, going by its words alone.
func (sel selector) hasKeyword(text []byte) bool {
	return bytes.Contains(text, []byte("metadata")) && slices.ContainsFunc(sel.kinds, func(kind Kind) bool {
		return slices.ContainsFunc(kind.Keywords(), func(word string) bool { return bytes.Contains(text, []byte(word)) })
	})
}

// matchesPath reports whether a file or its folder is named for a wanted kind, as in clusteroperators/dns.yaml.
func (sel selector) matchesPath(inner string) bool {
	stem, _, _ := strings.Cut(path.Base(inner), ".")
	return slices.ContainsFunc(sel.kinds, func(kind Kind) bool {
		namedFor := func(name string) bool { return strings.EqualFold(strings.TrimSuffix(name, "s"), string(kind)) }
		inPath := namedFor(stem) || namedFor(path.Base(path.Dir(inner)))
		return inPath && kind != SamplesConfig // much is named config
	})
}
