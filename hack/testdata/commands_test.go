package compat

import (
	"flag"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

var commands = flag.String("commands", "", "the folder of today's explain and audit")

const (
	jenkins = "--release 2 --now 2024-05-01T10:05:00Z explain/testdata/jenkins.yaml "
	upgrade = "--now 2030-01-01T00:00:00Z audit/testdata/upgrade.yaml "
)

// Between them, these use every flag of every release. A release is asked only those whose flags it has.
var commandLines = map[string][]string{
	"explain": {
		jenkins,
		jenkins + "-o json",
		jenkins + "-o yaml --name other --namespace openshift",
		jenkins + "--output json -n openshift",
		jenkins + "-o json --tags",
		jenkins + "-o json --skip jenkins:2",
		jenkins + "-o json --skip jenkins --expect ruby",
		jenkins + "-o json --on-import-failure degrade",
		jenkins + "-o json --on-import-failure report",
		jenkins + "-o json --skip jenkins --operand apps/deployment/web=registry.example.com/web:2",
		jenkins + "--on-import-failure ignore",
		"--release 2 absent.yaml",
	},
	"audit": {
		upgrade,
		upgrade + "-o json",
		upgrade + "-o json --release 9",
		upgrade + "--output json -n ignored --namespace ignored",
		"--history -o json audit/testdata/recording.yaml",
		"explain/testdata/jenkins.yaml",
	},
}

func TestCommands(t *testing.T) {
	for name, lines := range commandLines {
		released, today := filepath.Join(t.TempDir(), name), filepath.Join(*commands, name)
		output, err := exec.Command("go", "build", "-o", released, "../examples/"+name).CombinedOutput()
		require.NoError(t, err, "%s", output)
		help, _ := run(t, released, "--help")
		flags := matches(`(?m)^  -([a-z-]+)`, help)
		require.NotEmpty(t, flags)

		var used []string
		for _, line := range lines {
			needed := matches(`(?:^| )--?([a-z-]+)`, line)
			if slices.ContainsFunc(needed, func(flag string) bool { return !slices.Contains(flags, flag) }) {
				continue
			}
			used = append(used, needed...)
			t.Run(name+" "+line, func(t *testing.T) {
				then, thenStatus := run(t, released, line)
				now, nowStatus := run(t, today, line)
				assert.Equal(t, thenStatus, nowStatus, "the exit status")
				if slices.Contains(needed, "o") || slices.Contains(needed, "output") {
					assert.True(t, holds(parse(t, now), parse(t, then)), "then:\n%s\nnow:\n%s", then, now)
				}
			})
		}
		assert.Subset(t, used, flags, "every flag of %s is tried", name)
	}
}

func run(t *testing.T, program, line string) (stdout string, status int) {
	cmd := exec.Command(program, strings.Fields(line)...)
	cmd.Dir = "../examples"
	output, err := cmd.Output()
	require.NotNil(t, cmd.ProcessState, "%v", err)
	return string(output), cmd.ProcessState.ExitCode()
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func parse(t *testing.T, output string) (value any) {
	require.NoError(t, yaml.Unmarshal([]byte(output), &value))
	require.NotEmpty(t, value)
	return value
}

// holds is whether now has all that then had. It may have more fields and entries, and other messages.
func holds(now, then any) bool {
	switch then := then.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for key, value := range then {
			if field, found := fields[key]; !found || key != "message" && !holds(field, value) {
				return false
			}
		}
		return true
	case []any:
		entries, isList := now.([]any)
		for _, value := range then {
			if !slices.ContainsFunc(entries, func(entry any) bool { return holds(entry, value) }) {
				return false
			}
		}
		return isList
	default:
		return now == then
	}
}
