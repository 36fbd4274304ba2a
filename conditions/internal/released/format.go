package released

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/steadystate/steadystate/internal/text"
)

// This file reads and writes timers in format 1, which docs/compatibility.md specifies:
//
//	steadystate.KIND[.SECONDSs][.recovering]/SOURCE
const (
	timerPrefix   = "steadystate"
	recoveringTag = ".recovering"
	maxKeyLength  = 63 // the name part of a metav1.Condition type
)

// IsTimer reports whether a condition type is one of this library's timers. Use it to leave
// timers out of what you show. To learn what they mean, use [Policy.Explain].
func IsTimer[T ~string](typ T) bool { return strings.HasPrefix(string(typ), timerPrefix) }

// appendStored adds the timer's conditions to list: one, and a second during a recovery window.
func (t *timer) appendStored(list []condition) []condition {
	if t.typ == "" {
		t.typ = t.spell("")
	}
	c := condition{
		Type:               t.typ,
		Status:             configv1.ConditionTrue,
		LastTransitionTime: metav1.Time{Time: t.since},
		Reason:             t.reason,
		Message:            "Timer: the delay has passed",
	}
	if !t.fired {
		c.Status, c.Message = configv1.ConditionFalse, "Timer: waiting for the delay to pass"
		if t.kind != progressTimer {
			c.Reason = reasonWaiting
		}
	}
	list = append(list, c)
	if t.gone.IsZero() {
		return list
	}
	return append(list, condition{
		Type:               t.spell(recoveringTag),
		Status:             configv1.ConditionFalse,
		LastTransitionTime: metav1.Time{Time: t.gone},
		Reason:             reasonWaiting,
		Message:            "Timer: waiting to see that the fault stays away",
	})
}

func (t *timer) spell(tag string) conditionType {
	if t.delay != usualDelay {
		tag = "." + strconv.FormatInt(int64(t.delay/time.Second), 10) + "s" + tag
	}
	return conditionType(timerPrefix + "." + string(t.kind) + tag + "/" + t.key)
}

// readTimers returns the timers that it understands, sorted by source key.
func readTimers(list []condition, now time.Time) []timer {
	var timers []timer
	for i := range list {
		if !IsTimer(list[i].Type) {
			continue
		}
		if timers == nil {
			timers = make([]timer, 0, len(list)-i)
		}
		if next := timers[:len(timers)+1]; next[len(timers)].read(&list[i], now) {
			timers = next
		}
	}
	slices.SortStableFunc(timers, func(a, b timer) int {
		if a.key != b.key {
			return strings.Compare(a.key, b.key)
		}
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.delay, b.delay), a.gone.Compare(b.gone))
	})

	// A recovery window sorts right after the timer that it belongs to.
	merged := timers[:0]
	for i := range timers {
		switch t, last := &timers[i], len(merged)-1; {
		case last >= 0 && merged[last].key == t.key && merged[last].timerID == t.timerID:
			merged[last].gone = t.gone
		case t.gone.IsZero():
			merged = append(merged, *t)
		}
	}
	return merged
}

// read parses one condition. For a recovery window it sets gone as well.
func (t *timer) read(c *condition, now time.Time) bool {
	rest, ok := strings.CutPrefix(string(c.Type), timerPrefix+".")
	if !ok {
		return false
	}
	rest, key, _ := strings.Cut(rest, "/")
	rest, recovering := strings.CutSuffix(rest, recoveringTag)
	kind, delay, hasDelay := strings.Cut(rest, ".")

	*t = timer{
		timerID: timerID{timerKind(kind), usualDelay},
		key:     key,
		typ:     c.Type,
		fired:   c.Status == configv1.ConditionTrue,
		since:   storedTime(c.LastTransitionTime.Time),
		reason:  text.Token(c.Reason, reasonUnknown),
	}
	if t.kind.turns() == "" || t.since.IsZero() || !t.fired && c.Status != configv1.ConditionFalse {
		return false
	}
	if hasDelay {
		seconds, _ := strconv.ParseUint(strings.TrimSuffix(delay, "s"), 10, 32)
		if delay != strconv.FormatUint(seconds, 10)+"s" || t.kind == errorTimer || t.kind == progressTimer || t.kind == absenceTimer {
			return false
		}
		t.delay = time.Duration(seconds) * time.Second
	}
	if t.since.After(now) { // written by a clock that ran ahead: it must not postpone the verdict
		t.since = now
	}
	if recovering {
		t.gone = t.since
	}
	return !recovering || t.kind.recovers()
}

// sourceKey returns a source's name in a form that fits a condition type. A name that does not
// fit as it is becomes a readable start, an underscore and a hash. No key has a capital, so no
// timer is picked up by tools that match types ending in "Degraded".
func sourceKey(name string) string {
	plain := len(name) <= maxKeyLength
	for i := 0; plain && i < len(name); i++ {
		inner := i > 0 && i < len(name)-1
		plain = isKeyByte(name[i]) || inner && (name[i] == '-' || name[i] == '.')
	}
	if plain {
		return name
	}

	const readable = 40
	key := make([]byte, 0, maxKeyLength)
	for _, c := range []byte(name[:min(len(name), readable)]) {
		switch {
		case isKeyByte(c):
			key = append(key, c)
		case 'A' <= c && c <= 'Z':
			key = append(key, c-'A'+'a')
		case len(key) > 0:
			key = append(key, '-')
		}
	}
	if len(key) == 0 {
		key = append(key, 'x')
	}
	return string(strconv.AppendUint(append(key, '_'), hashName(name), 16))
}

func isKeyByte(c byte) bool { return 'a' <= c && c <= 'z' || '0' <= c && c <= '9' }

// hashInKey returns the hash of the name that a key was made from.
func hashInKey(key string) uint64 {
	if _, digits, hashed := strings.Cut(key, "_"); hashed {
		hash, _ := strconv.ParseUint(digits, 16, 64)
		return hash
	}
	return hashName(key)
}

// hashName is 64-bit FNV-1a.
func hashName(name string) uint64 {
	h := uint64(14695981039346656037)
	for i := range len(name) {
		h = (h ^ uint64(name[i])) * 1099511628211
	}
	return h
}
