package timer

import (
	"hash/fnv"
	"slices"
	"sort"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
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

// Set is the timers of one owner, sorted by ID.
type Set []Timer

// Get returns the timer with that ID, and whether there is one. If not, the timer is zero.
func (s Set) Get(id ID) (Timer, bool) {
	i, found := s.index(id)
	if !found {
		return Timer{}, false
	}
	return s[i], true
}

func (s Set) index(id ID) (int, bool) {
	return sort.Find(len(s), func(i int) int { return id.Compare(s[i].ID) })
}

// Turned reports whether one of the timers makes that condition unhealthy.
func (s Set) Turned(typ configv1.ClusterStatusConditionType) bool {
	return slices.ContainsFunc(s, func(t Timer) bool { return t.Turned(typ) })
}

// Owned is a set with its owner.
type Owned struct {
	Owner Owner
	Names Names
	Set   Set
}

// All is the timers of a status, sorted by owner.
type All []Owned

// Of returns the owner's timers.
func (a All) Of(owner Owner) Set {
	i, found := a.index(owner)
	if !found {
		return nil
	}
	return a[i].Set
}

// PartsOf returns the timers of a source's parts, which sort right after it.
func (a All) PartsOf(source Owner) All {
	first, found := a.index(source)
	if found {
		first++
	}
	end := first
	for end < len(a) && a[end].Owner.Source == source.Source {
		end++
	}
	return a[first:end]
}

func (a All) index(owner Owner) (int, bool) {
	return sort.Find(len(a), func(i int) int { return owner.Compare(a[i].Owner) })
}
