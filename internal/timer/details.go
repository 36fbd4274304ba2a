package timer

import (
	"strconv"
	"strings"
	"time"
)

// Details are the figures that a timer remembers. They are stored at the end of its message, as
// " [name=value name=value]". A type or a reason would not do: each new one is a new metric series.
type Details struct {
	// Low is the least that was seen to remain of a change. Zero is not known.
	Low int
	// High is the most that was seen to be done of it. Zero is not known.
	High int
	// Revision is the [Hash] of the name of that change, if it has one.
	Revision string
	// Longest is the longest delay among the waits that the timer stands for. On a progress timer it
	// is the longest grace.
	Longest time.Duration
	// Release is the [Hash] of the release that the timer is about.
	Release string
	// Restarts counts the fresh starts that the timer has asked for.
	Restarts int
	// Required marks the timers of a part that can hold the version although its source cannot.
	Required bool
	// Reworded is when only the messages of a resource last changed. It can be on any of its timers.
	Reworded time.Time
}

var storedFreezes = map[Freeze]string{WhileBlind: "blind", WhileAsked: "asked"}

// encodeDetails spells the details, and what of the state a condition's status cannot say.
func encodeDetails(t Timer) string {
	d := t.Details
	var fields []string
	if d.Low > 0 {
		fields = append(fields, "remaining="+strconv.Itoa(d.Low))
	}
	if d.High > 0 {
		fields = append(fields, "done="+strconv.Itoa(d.High))
	}
	if d.Revision != "" {
		fields = append(fields, "revision="+d.Revision)
	}
	if d.Longest > 0 {
		fields = append(fields, "longest="+strconv.FormatInt(int64(d.Longest/time.Second), 10))
	}
	if d.Release != "" {
		fields = append(fields, "release="+d.Release)
	}
	if d.Restarts > 0 {
		fields = append(fields, "restarts="+strconv.Itoa(d.Restarts))
	}
	if t.RanOut() && !t.Fired() {
		fields = append(fields, "overdue=1")
	}
	if name := storedFreezes[t.freeze]; name != "" && !t.Fired() {
		fields = append(fields, "paused="+name)
	}
	if d.Required {
		fields = append(fields, "required=1")
	}
	if !d.Reworded.IsZero() {
		fields = append(fields, "reworded="+strconv.FormatInt(d.Reworded.Unix(), 10))
	}
	if len(fields) == 0 {
		return ""
	}
	return " [" + strings.Join(fields, " ") + "]"
}

// withDetails returns t with what its message says. It passes over fields that it does not understand.
func withDetails(t Timer, message string) Timer {
	message, hasDetails := strings.CutSuffix(message, "]")
	if !hasDetails {
		return t
	}
	_, fields, _ := strings.Cut(message, " [")
	for field := range strings.FieldsSeq(fields) {
		name, value, _ := strings.Cut(field, "=")
		switch name {
		case "remaining":
			t.Low = number(value)
		case "done":
			t.High = number(value)
		case "reworded":
			t.Reworded = time.Unix(int64(number(value)), 0).UTC()
		case "required":
			t.Required = number(value) > 0
		case "paused":
			t = t.Freeze(freezeNamed(value))
		case "longest":
			t.Longest = seconds(value)
		case "release":
			t.Release = hashOrNone(value)
		case "revision":
			t.Revision = hashOrNone(value)
		case "restarts":
			t.Restarts = number(value)
		case "overdue":
			if number(value) > 0 {
				t = t.Suppress()
			}
		}
	}
	return t
}

func freezeNamed(name string) Freeze {
	for freeze, stored := range storedFreezes {
		if stored == name {
			return freeze
		}
	}
	return Running
}

func hashOrNone(s string) string {
	if !isHash(s) {
		return ""
	}
	return s
}

// number returns 0 for anything but a positive number.
func number(s string) int {
	n, err := strconv.Atoi(s)
	if err != nil {
		return 0
	}
	return max(n, 0)
}

// seconds returns 0 for anything but a whole number of seconds below 2^32.
func seconds(s string) time.Duration {
	n, err := strconv.ParseUint(s, 10, 32)
	if err != nil {
		return 0
	}
	return time.Duration(n) * time.Second
}
