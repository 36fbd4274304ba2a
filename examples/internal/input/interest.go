package input

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// interest tells from an object's text, without parsing it, whether it may be wanted.
type interest struct {
	kinds     []Kind
	workloads []string
	// clues are words of which a wanted object has at least one, even if it does not say its kind.
	clues []string
}

func newInterest(wanted []Kind, workloads []string) interest {
	in := interest{kinds: wanted, workloads: workloads}
	for _, info := range kinds {
		if !slices.Contains(wanted, info.kind) {
			continue
		}
		in.clues = append(in.clues, string(info.kind), string(info.kind)+"List")
		for _, mark := range info.marks {
			in.clues = append(in.clues, strings.Split(mark, ".")[1])
		}
		if info.kind == ClusterOperator {
			in.clues = append(in.clues, "versions", "Progressing") // see isBareOperator
		}
	}
	return in
}

// wants also holds for a list of a wanted kind.
func (in interest) wants(kind Kind) bool {
	return slices.Contains(in.kinds, Kind(strings.TrimSuffix(string(kind), "List")))
}

func (in interest) hasClue(text []byte) bool {
	return hasWord(text, "metadata") && slices.ContainsFunc(in.clues, func(clue string) bool { return hasWord(text, clue) })
}

// isOthersPod relies on a pod's owner having the name of its workload, or one that starts with it.
// It also holds for what is left of a list of such pods.
func (in interest) isOthersPod(kind Kind, text []byte) bool {
	owned := kind == Pod && hasWord(text, "ownerReferences") || kind == Pod+"List" && !hasWord(text, "spec")
	return owned && len(in.workloads) > 0 &&
		!slices.ContainsFunc(in.workloads, func(name string) bool { return bytes.Contains(text, []byte(name)) })
}

// inPath is whether a file or its folder is named for a wanted kind, as in clusteroperators/dns.yaml.
func (in interest) inPath(inner string) bool {
	stem, _, _ := strings.Cut(path.Base(inner), ".")
	return slices.ContainsFunc(in.kinds, func(kind Kind) bool {
		namedFor := func(name string) bool { return strings.EqualFold(strings.TrimSuffix(name, "s"), string(kind)) }
		return kind != SamplesConfig && (namedFor(stem) || namedFor(path.Base(path.Dir(inner)))) // much is named config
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
