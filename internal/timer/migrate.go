package timer

import (
	"regexp"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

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
