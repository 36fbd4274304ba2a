package timer

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/steadystate/steadystate/internal/status"
	"github.com/steadystate/steadystate/internal/text"
)

var errUnreadable = errors.New("not a timer")

// Decode returns the timers among the conditions. A line that it cannot read is dropped, so only that wait starts
// again. A time after now counts as now: a clock that ran ahead must not keep a fault from showing.
func Decode(list []configv1.ClusterOperatorStatusCondition, now time.Time) All {
	lines := storedLines(list)
	timers := make(All, 0, len(lines))
	for _, line := range lines {
		single, err := decodeLine(line, now)
		if err == nil {
			timers = append(timers, single)
		}
	}
	return byOwner(timers)
}

// storedLines prefers today's format. Code that writes an earlier one removes today's, and the other way round.
func storedLines(list []condition) []string {
	var lines []string
	for _, c := range list {
		if strings.HasPrefix(string(c.Type), timersType) {
			lines = append(lines, strings.Split(c.Message, "\n")...)
		}
	}
	if lines == nil {
		return migrate(list)
	}
	return lines
}

// byOwner sorts single timers, and joins those of each owner. Of duplicates, the first counts.
func byOwner(singles All) All {
	slices.SortStableFunc(singles, func(a, b Owned) int { return cmp.Or(a.Owner.Compare(b.Owner), a.Set[0].Compare(b.Set[0].ID)) })
	singles = slices.CompactFunc(singles, func(a, b Owned) bool { return a.Owner == b.Owner && a.Set[0].ID == b.Set[0].ID })
	joined := singles[:0]
	for _, single := range singles {
		last := len(joined) - 1
		if last >= 0 && joined[last].Owner == single.Owner {
			joined[last].Set = append(joined[last].Set, single.Set...)
		} else {
			joined = append(joined, single)
		}
	}
	return joined
}

// decodeLine reads `SOURCE[ PART]: KIND name=value ...`.
func decodeLine(line string, now time.Time) (Owned, error) {
	owned, rest, err := decodeOwner(line)
	if err != nil {
		return Owned{}, err
	}
	kindName, rest, _ := strings.Cut(rest, " ")
	t := Timer{ID: kindNamed(kindName).Usual()}
	for field := range strings.SplitSeq(rest, " ") {
		name, value, _ := strings.Cut(field, "=")
		t, err = t.withField(name, value, now)
		if err != nil {
			return Owned{}, err
		}
	}
	if !t.possible() {
		return Owned{}, errUnreadable
	}
	reason := t.Reason
	t.Reason = ""
	if t.keepsReason() {
		t.Reason = text.ExactReason(reason, "Unknown")
	}
	if !t.cleared.IsZero() {
		t = t.Clear(t.cleared).Freeze(t.freeze)
	}
	owned.Set = Set{t}
	return owned, nil
}

// decodeOwner also returns what follows the colon.
func decodeOwner(line string) (owned Owned, rest string, err error) {
	owned.Names.Source, owned.Owner.Source, rest = cutName(line)
	if owned.Names.Source != "" {
		owned.Owner = SourceOwner(owned.Names.Source)
	}
	rest, isPart := strings.CutPrefix(rest, " ")
	if isPart {
		owned.Names.Part, owned.Owner.Part, rest = cutName(rest)
	}
	if owned.Names.Part != "" {
		owned.Owner = owned.Owner.OfPart(owned.Names.Part)
	}
	rest, hasColon := strings.CutPrefix(rest, ": ")
	hash, tagged := strings.CutPrefix(owned.Owner.Part, partTag)
	knownPart := tagged && isHash(hash)
	if !hasColon || !isKey(owned.Owner.Source) || isPart != knownPart {
		return Owned{}, "", errUnreadable
	}
	return owned, rest, nil
}

// cutName takes a quoted name from the start of s, or else a bare key.
func cutName(s string) (name, key, rest string) {
	if !strings.HasPrefix(s, `"`) {
		end := max(strings.IndexAny(s, " :"), 0)
		return "", s[:end], s[end:]
	}
	quoted, _ := strconv.QuotedPrefix(s) // after an error there is neither a name nor a key
	name, _ = strconv.Unquote(quoted)
	return name, "", s[len(quoted):]
}

// withField passes over a name that it does not know, which a later release may have added.
func (t Timer) withField(name, value string, now time.Time) (_ Timer, err error) {
	switch name {
	case "delay":
		t.Delay, err = parseDelay(value)
	case "since":
		t.since, err = parseTime(value, now)
	case "fired":
		t.since, err = parseTime(value, now)
		t.state = Firing
	case "overdue":
		t.state = Overdue
	case "gone":
		t.cleared, err = parseTime(value, now)
	case "returned":
		t.Returned, err = parseTime(value, now)
	case "frozen":
		t.freeze = freezeNamed(value)
	case "reason":
		t.Reason = value
	case "remaining":
		t.Low, err = parseCount(value)
	case "done":
		t.High, err = parseCount(value)
	case "revision":
		t.Revision, err = parseHash(value)
	case "longest":
		t.Longest, err = parseDelay(value)
	case "release":
		t.Release, err = parseHash(value)
	case "restarts":
		t.Restarts, err = parseCount(value)
	case "required":
		t.Required = true
	}
	return t, err
}

// possible reports whether the library could have written the timer.
func (t Timer) possible() bool {
	spec := t.Kind.Spec()
	possibleDelay := spec.PerDelay || t.Delay == UsualDelay
	canFire := spec.Turns != "" && !t.Kind.IsStreak()
	possibleState := canFire || !t.Fired()
	possibleRecovery := spec.Recovers || t.Kind == Outage || t.cleared.IsZero()
	return t.Kind != None && !t.since.IsZero() && possibleDelay && possibleState && possibleRecovery
}

func parseTime(s string, now time.Time) (time.Time, error) {
	t, err := time.Parse(time.RFC3339, s)
	if err != nil || t.UTC().Year() <= 1 {
		return time.Time{}, errUnreadable
	}
	return status.Earliest(status.WholeSeconds(t), now), nil
}

func parseDelay(s string) (time.Duration, error) {
	d, err := time.ParseDuration(s)
	if err != nil || d < 0 || d > LongestDelay || d%time.Second != 0 {
		return 0, errUnreadable
	}
	return d, nil
}

func parseCount(s string) (int, error) {
	n, err := strconv.ParseUint(s, 10, strconv.IntSize-1)
	return int(n), err
}

func parseHash(s string) (string, error) {
	if !isHash(s) {
		return "", errUnreadable
	}
	return s, nil
}

func freezeNamed(name string) Freeze {
	for freeze, stored := range storedFreezes {
		if stored == name {
			return freeze
		}
	}
	return Running
}

// Formats 1 to 3 have a condition for each timer. Its status is True once it has fired, and its time is the timer's.
// Its message may end in " [name=value ...]". A second condition, marked ".recovering", has the time at which the fault went away.
var (
	oldType    = regexp.MustCompile(`^steadystate\.([a-z-]+)(?:\.(\d+s))?(\.recovering)?(?:\.(part-\w+))?/(\S+)$`)
	oldDetails = regexp.MustCompile(` \[(.*)\]$`)
	oldLongest = regexp.MustCompile(`longest=\d+`)
)

// migrate returns the timers of formats 1 to 3 as lines of today's format.
func migrate(list []condition) []string {
	type old struct {
		start string // the line, as far as it tells timers apart
		condition
	}
	var timers []old
	gone := map[string]time.Time{}
	for _, c := range list {
		if !Is(string(c.Type)) || c.Status == configv1.ConditionUnknown {
			continue
		}
		match := oldType.FindStringSubmatch(string(c.Type))
		if match == nil {
			continue
		}
		kind, delay, recovering, part, source := match[1], match[2], match[3] != "", match[4], match[5]
		start := string(fields(strings.TrimSpace(source+" "+part)+": "+kind).text("delay", delay))
		if recovering {
			gone[start] = c.LastTransitionTime.Time
		} else {
			timers = append(timers, old{start, c})
		}
	}

	var lines []string
	for _, t := range timers {
		since := "since"
		if t.Status == configv1.ConditionTrue {
			since = "fired"
		}
		line := fields(t.start).time(since, t.LastTransitionTime.Time).time("gone", gone[t.start]).text("reason", t.Reason)
		lines = append(lines, string(line)+" "+migrateDetails(t.Message))
	}
	return lines
}

func migrateDetails(message string) string {
	match := oldDetails.FindStringSubmatch(message)
	if match == nil {
		return ""
	}
	return strings.ReplaceAll(oldLongest.ReplaceAllString(match[1], "${0}s"), "paused=", "frozen=")
}
