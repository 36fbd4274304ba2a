package timer

import (
	"slices"
	"strconv"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/text"
)

// All timers are lines in the message of one condition. docs/internals/format.md has the whole format:
//
//	certificates: degraded since=2030-01-01T12:00:00Z gone=2030-01-01T12:01:00Z
//	routers "default": unavailable fired=2030-01-01T12:01:00Z reason=NoPods

type condition = configv1.ClusterOperatorStatusCondition

const (
	prefix = "steadystate"
	// timersType has the first lines. If they are more than a message holds, they go on in timersType-2 and so on.
	timersType     = prefix + ".timers"
	longestMessage = 32 << 10
	longestName    = 128
)

// Is reports whether a condition type belongs to the library, in this format or any other.
func Is(typ string) bool { return strings.HasPrefix(typ, prefix) }

// Encode returns the conditions that hold the timers, without their times. There is none if there is no timer.
// Their status is Unknown because the cluster-version operator makes no metric of such a condition.
func Encode(timers All) []configv1.ClusterOperatorStatusCondition {
	var lines []string
	for _, owned := range timers {
		owner := spellOwner(owned)
		for _, t := range owned.Set {
			lines = append(lines, encodeLine(owner, t))
		}
	}
	slices.Sort(lines)

	var list []condition
	for len(lines) > 0 {
		typ, count := timersType, linesThatFit(lines)
		if len(list) > 0 {
			typ += "-" + strconv.Itoa(len(list)+1)
		}
		list = append(list, condition{
			Type: configv1.ClusterStatusConditionType(typ), Status: configv1.ConditionUnknown, Reason: "Bookkeeping",
			Message: strings.Join(lines[:count], "\n"),
		})
		lines = lines[count:]
	}
	return list
}

// linesThatFit counts those that fit in one message. A line is always far shorter than a message.
func linesThatFit(lines []string) int {
	size := 0
	for i, line := range lines {
		size += len(line) + len("\n")
		if size > longestMessage {
			return i
		}
	}
	return len(lines)
}

func spellOwner(owned Owned) string {
	source := spellName(owned.Names.Source, owned.Owner.Source)
	if owned.Owner.Part == "" {
		return source
	}
	return source + " " + spellName(owned.Names.Part, owned.Owner.Part)
}

// spellName quotes a name. Its key stands in for a name that is unknown, long, or not fit to be shown.
func spellName(name, key string) string {
	if name == key || name == "" || len(name) > longestName || text.Line(name) != name {
		return key
	}
	return strconv.Quote(name)
}

// storedFreezes are those whose end can start a wait again. The others follow from the reports.
var storedFreezes = map[Freeze]string{WhileBlind: "blind", WhileAsked: "asked"}

func encodeLine(owner string, t Timer) string {
	line := fields(make([]byte, 0, 160))
	line = append(append(append(line, owner...), ": "...), t.Kind.Spec().Name...)
	if t.Delay != UsualDelay {
		line = line.text("delay", t.Delay.String())
	}
	if t.Fired() {
		line = line.time("fired", t.since)
	} else {
		line = line.time("since", t.since)
	}
	line = line.time("gone", t.cleared).time("returned", t.Returned)
	if t.keepsReason() {
		line = line.text("reason", t.Reason)
	}
	line = line.number("remaining", t.Low).number("done", t.High).text("revision", t.Revision)
	if t.Longest > 0 {
		line = line.text("longest", t.Longest.String())
	}
	line = line.text("release", t.Release).number("restarts", t.Restarts).flag("required", t.Required)
	if !t.Fired() {
		line = line.flag("overdue", t.RanOut()).text("frozen", storedFreezes[t.freeze])
	}
	return string(line)
}

// keepsReason reports whether the timer's reason is stored. That of a fault which only waits is not, so that
// it can change without a write.
func (t Timer) keepsReason() bool { return t.Fired() || t.Kind == Progress }

// fields is a line. Each method adds " name=value", unless the value is zero.
type fields []byte

func (f fields) start(name string) fields { return append(append(append(f, ' '), name...), '=') }

func (f fields) text(name, value string) fields {
	if value == "" {
		return f
	}
	return append(f.start(name), value...)
}

func (f fields) time(name string, value time.Time) fields {
	if value.IsZero() {
		return f
	}
	return value.UTC().AppendFormat(f.start(name), time.RFC3339)
}

func (f fields) number(name string, value int) fields {
	if value == 0 {
		return f
	}
	return f.text(name, strconv.Itoa(value))
}

func (f fields) flag(name string, value bool) fields {
	if !value {
		return f
	}
	return f.text(name, "true")
}
