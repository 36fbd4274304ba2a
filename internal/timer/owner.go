package timer

import (
	"hash/fnv"
	"strconv"
	"strings"
)

// Owner is whose timer it is. Its keys are short whatever the names are, and the same in every format.
type Owner struct {
	Source string
	// Part is empty for the source itself.
	Part string
}

// Names are those that an owner's keys were made from, as far as they are known. They are for people.
type Names struct{ Source, Part string }

// OfPart returns the owner for a part of this source.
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

// SourceOwner returns the owner for a source. A name like a DNS label is its own key. Any other becomes a
// readable start, an underscore and a hash.
func SourceOwner(name string) Owner {
	if isOwnKey(name) {
		return Owner{Source: name}
	}
	return Owner{Source: readableStart(name) + "_" + Hash(name)}
}

const longestKey = 63

// isKey reports whether s could be a source's key.
func isKey(s string) bool { return s != "" && isOwnKey(strings.Replace(s, "_", "0", 1)) }

func isOwnKey(name string) bool {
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
	return len(name) <= longestKey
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

func isKeyByte(c byte) bool {
	letter, digit := 'a' <= c && c <= 'z', '0' <= c && c <= '9'
	return letter || digit
}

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
