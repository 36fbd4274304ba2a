package timer

import (
	"hash/fnv"
	"strconv"
	"strings"
)

// Owner is whose timer it is, in a form that fits a condition type.
type Owner struct {
	Source string
	// Part is empty for the source itself.
	Part string
}

// OfPart returns the owner for a part of this source. Only a hash of the name is kept: types leave
// the cluster as metric labels, and the name may be a customer's.
func (o Owner) OfPart(name string) Owner { return Owner{o.Source, partTag + Hash(name)} }

const partTag = "part-"

// Compare orders owners by source, then part.
func (o Owner) Compare(other Owner) int {
	if o.Source != other.Source {
		return strings.Compare(o.Source, other.Source)
	}
	return strings.Compare(o.Part, other.Part)
}

// Operator returns the owner of the timers that belong to no source. No source has its key.
func Operator() Owner { return Owner{Source: "the_operator"} }

// SourceOwner returns the owner for a source. A name that does not fit a type as it is becomes a
// readable start, an underscore and a hash. No key has a capital, so no timer is picked up by
// tools that match types ending in "Degraded".
func SourceOwner(name string) Owner {
	if fitsType(name) {
		return Owner{Source: name}
	}
	return Owner{Source: readableStart(name) + "_" + Hash(name)}
}

func fitsType(name string) bool {
	const longest = 63 // the name part of a metav1.Condition type
	for i := range len(name) {
		if isKeyByte(name[i]) {
			continue
		}
		inner := i > 0 && i < len(name)-1
		separator := name[i] == '-' || name[i] == '.'
		if !inner || !separator {
			return false
		}
	}
	return len(name) <= longest
}

func readableStart(name string) string {
	const length = 40
	var start strings.Builder
	for _, c := range []byte(name[:min(len(name), length)]) {
		switch {
		case isKeyByte(c):
			start.WriteByte(c)
		case 'A' <= c && c <= 'Z':
			start.WriteByte(c - 'A' + 'a')
		case start.Len() > 0:
			start.WriteByte('-')
		}
	}
	if start.Len() == 0 {
		return "x"
	}
	return start.String()
}

func isKeyByte(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' }

// Hash is 64-bit FNV-1a, in hex.
func Hash(name string) string {
	h := fnv.New64a()
	h.Write([]byte(name))
	return strconv.FormatUint(h.Sum64(), 16)
}

func isHash(s string) bool {
	n, err := strconv.ParseUint(s, 16, 64)
	return err == nil && strconv.FormatUint(n, 16) == s
}
