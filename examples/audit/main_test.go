package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/internal/corpus"
	"github.com/steadystate/steadystate/versioning"
)

func auditWith(stdin string, args ...string) (stdout, stderr string, status int) {
	var out, errOut strings.Builder
	status = run(cli.Command{Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &errOut}, args)
	return out.String(), errOut.String(), status
}

func TestForPeople(t *testing.T) {
	want, err := os.ReadFile("testdata/upgrade.txt")
	require.NoError(t, err)
	stdout, stderr, status := auditWith("", "testdata/upgrade.yaml", "--now", "2024-05-01T10:30:00Z")
	assert.Empty(t, cmp.Diff(string(want), stdout))
	assert.Empty(t, stderr)
	assert.Equal(t, 1, status)
}

func TestExitStatus(t *testing.T) {
	const ready = `kind: ClusterOperator
metadata: {name: "dns\e[2J"}
status:
  versions: [{name: operator, version: 4.10}]
  conditions:
  - {type: Available, status: True, lastTransitionTime: 2024-01-01T00:00:00Z}
  - {type: Degraded, status: False, lastTransitionTime: 2024-01-01T00:00:00Z}
  - {type: Progressing, status: False, lastTransitionTime: 2024-01-01T00:00:00Z}
`
	tests := []struct {
		name, stdin, args string
		status            int
		says              string
	}{
		{"warnings alone pass", ready, "--release 4.10 -", 0, "Ready"},
		{"another release", ready, "--release 4.1 -", 1, "Updating"},
		{"--release wins over the ClusterVersion", "", "--release 4.20.0 testdata/upgrade.yaml", 1, "dns: not at 4.20.0"},
		{"no release at all", ready, "-", 0, "versions are not checked"},
		{"an error on a Ready operator", strings.Replace(ready, "Progressing", "Other", 1), "--release 4.10 -", 1, "missing-condition"},
		{"an operator without a status", "kind: ClusterOperator\nmetadata: {name: new}", "--release 1 -o json -", 1, `"verdict": "NotAvailable"`},
		{"no operator", "kind: Secret", "-", 2, "standard input: no ClusterOperator found"},
		{"an unknown format", ready, "-o yaml -", 2, "use json"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			stdout, stderr, status := auditWith(tt.stdin, strings.Fields(tt.args)...)
			assert.Equal(t, tt.status, status)
			assert.Contains(t, stdout+stderr, tt.says)
			assert.NotContains(t, stdout+stderr, "\x1b")
		})
	}
}

// verdicts also requires that no operator breaks the contract.
func verdicts(t *testing.T, paths ...string) map[versioning.Outcome]int {
	stdout, stderr, _ := auditWith("", append(paths, "-o", "json")...)
	var entries []entry
	require.NoError(t, json.Unmarshal([]byte(stdout), &entries), stderr)
	counts := map[versioning.Outcome]int{}
	for _, e := range entries {
		counts[e.Verdict]++
		require.NotNil(t, e.Violations, "a list, never null")
		for _, v := range e.Violations {
			assert.Equal(t, conditions.SeverityWarning, v.Severity, "%s: %s", e.Name, v.Message)
		}
	}
	return counts
}

func TestCorpusAgreesWithOc(t *testing.T) {
	for _, path := range corpus.Glob(t, "upgrades/*.output") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			printed, err := os.ReadFile(path)
			require.NoError(t, err)
			oc := func(what string) (n int) {
				if match := regexp.MustCompile(`Operator Health:.*?(\d+) ` + what).FindSubmatch(printed); match != nil {
					n, _ = strconv.Atoi(string(match[1]))
				}
				return n
			}
			prefix := strings.TrimSuffix(path, ".output")
			got := verdicts(t, prefix+"-co.yaml", prefix+"-cv.yaml")
			if strings.Contains(string(printed), "not updating") {
				assert.Equal(t, map[versioning.Outcome]int{versioning.OutcomeReady: 33}, got)
				return
			}
			assert.Equal(t, []int{oc("Healthy"), oc("Unavailable"), oc("Available but degraded")},
				[]int{got[versioning.OutcomeReady] + got[versioning.OutcomeUpdating], got[versioning.OutcomeNotAvailable], got[versioning.OutcomeDegraded]})
		})
	}
}

func TestCorpusHealthyClusters(t *testing.T) {
	for folder, operators := range map[string]int{"must-gather-aws": 31, "must-gather-metal": 32, "insights-archive-ccx": 33, "insights-testdata": 30} {
		t.Run(folder, func(t *testing.T) {
			assert.Equal(t, map[versioning.Outcome]int{versioning.OutcomeReady: operators}, verdicts(t, corpus.Glob(t, folder)...))
		})
	}
}
