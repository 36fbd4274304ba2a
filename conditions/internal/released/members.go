package released

import (
	"errors"
	"fmt"
)

const maxSources = 1024

// memberSet is the sources of one evaluation, by position. It is a hash table chained through
// its slots, so that it takes one small allocation however many sources there are.
type memberSet struct {
	declared []string
	reports  []Report
	slots    []slot
}

// slot holds positions counted from 1, so that 0 is none.
type slot struct {
	report uint16 // this source's report
	bucket uint16 // the first source whose name hashes to this slot
	next   uint16 // the source after this one in its bucket
	hash   uint16 // part of its name's hash, which saves comparing most names
	timers uint32 // the first of this source's stored timers
}

// matchReports pairs the declared sources with their reports.
func matchReports(declared []string, reports []Report) (memberSet, error) {
	set, size := memberSet{declared: declared, reports: reports}, len(declared)
	if size == 0 {
		size = len(reports)
	}
	if size == 0 {
		return set, errors.New("no source is declared and none reported")
	}
	if size > maxSources {
		return set, fmt.Errorf("%d sources are more than the limit of %d", size, maxSources)
	}

	set.slots = make([]slot, size)
	for i := range size {
		name := set.name(i)
		hash := hashName(name)
		if name == "" {
			return set, errors.New("a source has no name")
		}
		if set.find(hash, func(other string) bool { return other == name }) != nil {
			return set, fmt.Errorf("source %q is given twice", name)
		}
		bucket := set.bucket(hash)
		set.slots[i].hash, set.slots[i].next, *bucket = uint16(hash), *bucket, uint16(i+1)
	}
	for i := range reports {
		name := reports[i].Source
		var own *slot
		if i < size && set.name(i) == name { // reports mostly come in the declared order
			own = &set.slots[i]
		} else {
			own = set.find(hashName(name), func(other string) bool { return other == name })
		}
		switch {
		case own == nil:
			return set, fmt.Errorf("source %q is not among the policy's sources", name)
		case own.report != 0:
			return set, fmt.Errorf("source %q reported twice", name)
		}
		own.report = uint16(i + 1)
	}
	return set, nil
}

func (set *memberSet) name(i int) string {
	if len(set.declared) > 0 {
		return set.declared[i]
	}
	return set.reports[i].Source
}

// report returns nil for a source that is absent.
func (set *memberSet) report(i int) *Report {
	if position := set.slots[i].report; position != 0 {
		return &set.reports[position-1]
	}
	return nil
}

func (set *memberSet) bucket(hash uint64) *uint16 {
	return &set.slots[uint32(hash)%uint32(len(set.slots))].bucket
}

// find returns the slot of the source whose name has that hash and matches, or nil.
func (set *memberSet) find(hash uint64, matches func(name string) bool) *slot {
	for i := *set.bucket(hash); i != 0; i = set.slots[i-1].next {
		if set.slots[i-1].hash == uint16(hash) && matches(set.name(int(i-1))) {
			return &set.slots[i-1]
		}
	}
	return nil
}
