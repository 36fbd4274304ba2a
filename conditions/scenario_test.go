package conditions_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"

	gocmp "github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
)

var rewrite = flag.Bool("rewrite", false, "rewrite the output in testdata/scenarios")

// TestScenarios plays each script and compares what every step changes with what was
// recorded. testdata/scenarios/README.md describes the commands.
func TestScenarios(t *testing.T) {
	paths, err := filepath.Glob("testdata/scenarios/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			recorded, err := os.ReadFile(path)
			require.NoError(t, err)
			got := play(t, string(recorded))
			if *rewrite {
				require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
				return
			}
			assert.Empty(t, gocmp.Diff(string(recorded), got), "if the change is meant, run the test with -rewrite")
		})
	}
}

// scenario is the operator that a script drives.
type scenario struct {
	t       *testing.T
	out     strings.Builder
	policy  conditions.Policy
	now     time.Time
	reports map[string]report
	last    conditions.Result
}

// play returns the script with fresh output, which is the indented lines.
func play(t *testing.T, script string) string {
	s := &scenario{t: t}
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, " ") {
			continue
		}
		s.out.WriteString(line)
		if words := strings.Fields(line); len(words) > 0 && words[0] != "#" {
			s.do(words[0], words[1:])
		}
	}
	return s.out.String()
}

func (s *scenario) do(command string, args []string) {
	switch command {
	case "new":
		s.now, s.reports, s.last = t0, map[string]report{}, conditions.Result{}
		s.policy = conditions.Policy{Release: "1", Sources: args}
		return
	case "installed":
		s.do("new", args)
		s.last = evaluate(s.t, conditions.Policy{Release: "1"}, status{}, t0, healthy("any"))
		for _, name := range args {
			s.reports[name] = healthy(name)
		}
		return
	case "edit":
		s.edit(args)
		return
	case "policy":
		s.restart(args)
		return
	case "explain":
		s.explain()
		return
	case "skip":
		s.now = s.now.Add(s.duration(args[0]))
		return
	case "report":
		for text := range strings.SplitSeq(strings.Join(args, " "), ";") {
			pieces := strings.Split(text, "+")
			r := s.report(strings.Fields(pieces[0]))
			for _, part := range pieces[1:] {
				r.Parts = append(r.Parts, s.report(strings.Fields(part)))
			}
			s.reports[r.Source] = r
		}
	case "advance":
		end := s.now.Add(s.duration(args[0]))
		for !s.last.Next.IsZero() && s.last.Next.Before(end) {
			s.now = slices.MaxFunc([]time.Time{s.now, s.last.Next}, time.Time.Compare)
			s.evaluate()
		}
		s.now = end
	case "restart":
		s.restart(args)
	default:
		s.t.Fatalf("unknown command %q", command)
	}
	s.evaluate()
}

func (s *scenario) restart(args []string) {
	clear(s.reports)
	s.policy.Started = s.now
	for _, arg := range args {
		switch key, value, _ := strings.Cut(arg, "="); key {
		case "release":
			s.policy.Release = value
		case "sources":
			s.policy.Sources = strings.Split(value, ",")
		case "silent":
			s.policy.MayStaySilent = strings.Split(value, ",")
		case "early":
			s.policy.AvailableEarly = true
		case "keep":
			s.policy.KeepVersions = true
		default:
			s.t.Fatalf("unknown setting %q", arg)
		}
	}
}

// edit changes the stored status as other code would.
func (s *scenario) edit(args []string) {
	for _, arg := range args {
		key, value, _ := strings.Cut(arg, "=")
		if key == "version" {
			s.last.Status.Versions = versions{{Name: "operator", Version: value}}
			continue
		}
		s.last.Status.Conditions, _ = conditions.Set(s.last.Status.Conditions, cond(key, value, s.now), s.now)
	}
}

func (s *scenario) report(words []string) report {
	r := report{Source: words[0]}
	for _, word := range words[1:] {
		switch key, value, _ := strings.Cut(word, "="); {
		case unicode.IsUpper(rune(word[0])):
			r.Findings = append(r.Findings, s.finding(word))
		case key == "error":
			r.Err = errors.New("no access")
		case key == "omits":
			r.OmitsHealthyParts = true
		case key == "version":
			r.Versions = versions{{Name: r.Source, Version: value}}
		case key == "unavailable":
			r.Delays.Unavailable = s.duration(value)
		case key == "degraded":
			r.Delays.Degraded = s.duration(value)
		case key == "recovery":
			r.Delays.Recovery = s.duration(value)
		case key == "role":
			r.Role = conditions.Role(value)
		case key == "remaining":
			var err error
			r.Remaining, err = strconv.Atoi(value)
			require.NoError(s.t, err)
		case key == "done":
			var err error
			r.Completed, err = strconv.Atoi(value)
			require.NoError(s.t, err)
		case key == "revision":
			r.Revision = value
		case key == "expires":
			r.Expires = t0.Add(s.duration(value))
		case key == "stall":
			r.Delays.Stall = s.duration(value)
		default:
			s.t.Fatalf("unknown part of a report %q", word)
		}
	}
	return r
}

func (s *scenario) finding(word string) conditions.Finding {
	fields := strings.Split(word, ",")
	effect, reason, _ := strings.Cut(fields[0], ":")
	f := conditions.Finding{Effect: conditions.Effect(effect), Reason: reason, Message: "it is " + strings.ToLower(cmp.Or(reason, effect))}
	for _, field := range fields[1:] {
		switch key, value, _ := strings.Cut(field, "="); key {
		case "delay":
			f.Delay = s.duration(value)
		case "grace":
			f.Grace = s.duration(value)
		case "afterstall":
			f.AfterStall = true
		case "since":
			f.Since = t0.Add(s.duration(value))
		case "timing":
			f.Timing = conditions.Timing(value)
		case "remedy":
			f.Remedy = value
		case "exact":
			f.ExactReason = true
		case "on":
			f.On = configv1.ClusterStatusConditionType(value)
		case "normal":
			f.NormalInRollout = true
		default:
			s.t.Fatalf("unknown part of a finding %q", field)
		}
	}
	return f
}

func (s *scenario) duration(text string) time.Duration {
	switch text {
	case "never":
		return conditions.Never
	case "none":
		return conditions.NoDelay
	}
	d, err := time.ParseDuration(text)
	require.NoError(s.t, err)
	return d
}

// evaluate prints what has changed.
func (s *scenario) evaluate() {
	before := s.last.Status
	s.last = evaluate(s.t, s.policy, before, s.now, slices.Collect(maps.Values(s.reports))...)
	fmt.Fprintf(&s.out, "  at %s", s.now.Sub(t0))
	if !s.last.Next.IsZero() {
		fmt.Fprintf(&s.out, ", next at %s", s.last.Next.Sub(t0))
	}
	if !s.last.Changed {
		s.out.WriteString(": no change")
	}
	s.out.WriteString("\n")
	if !slices.Equal(before.Versions, s.last.Status.Versions) {
		fmt.Fprintf(&s.out, "    versions %v\n", s.last.Status.Versions)
	}
	for _, c := range s.last.Status.Conditions {
		if !conditions.IsTimer(c.Type) && c != find(before, c.Type) {
			fmt.Fprintf(&s.out, "    %s=%s %s %q\n", c.Type, c.Status, c.Reason, c.Message)
		}
	}
	was, is := timerLines(before), timerLines(s.last.Status)
	for _, id := range slices.Sorted(maps.Keys(was)) {
		if is[id] == "" {
			fmt.Fprintf(&s.out, "    - %s\n", id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(is)) {
		if is[id] != was[id] {
			fmt.Fprintf(&s.out, "    + %s%s\n", id, is[id])
		}
	}
}

var (
	timerLine  = regexp.MustCompile(`(?m)^(.*?)( (?:since|fired)=.*)$`)
	storedTime = regexp.MustCompile(`\d{4}-\S+Z`)
)

// timerLines returns the end of each line of the timers by its start. Times count from the start of the scenario.
func timerLines(s status) map[string]string {
	lines := map[string]string{}
	for _, match := range timerLine.FindAllStringSubmatch(find(s, "steadystate.timers").Message, -1) {
		lines[match[1]] = storedTime.ReplaceAllStringFunc(match[2], func(stored string) string {
			at, _ := time.Parse(time.RFC3339, stored)
			return elapsed(at)
		})
	}
	return lines
}

func (s *scenario) explain() {
	explanations, err := s.policy.Explain(s.last.Status, s.now, slices.Collect(maps.Values(s.reports))...)
	require.NoError(s.t, err)
	for _, e := range explanations {
		fmt.Fprintf(&s.out, "  source=%q part=%q blind=%t holds=%t %q\n", e.Source, e.Part, e.Blind, e.HoldsVersion, e.Why)
		for _, w := range e.Waits {
			fmt.Fprintf(&s.out, "    %s %s for %q (%s) since %s until %s: %s\n", w.Kind, w.State, w.Condition, w.Reason, elapsed(w.Since), elapsed(w.Deadline), w.Then)
		}
	}
}

func elapsed(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.Sub(t0).String()
}
