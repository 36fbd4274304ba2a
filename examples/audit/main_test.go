package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/conditions/contract"
	"github.com/steadystate/steadystate/examples/internal/cli"
	"github.com/steadystate/steadystate/internal/fixture"
)

func auditWith(stdin string, args ...string) (stdout, stderr string, status int) {
	var out, errOut strings.Builder
	status = run(cli.Command{Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &errOut}, args)
	return out.String(), errOut.String(), status
}

func TestWholeOutput(t *testing.T) {
	tests := []struct{ name, args, golden string }{
		{"a snapshot for people", "testdata/upgrade.yaml --now 2024-05-01T10:30:00Z", "upgrade.txt"},
		{"a snapshot for programs", "testdata/upgrade.yaml --now 2024-05-01T10:30:00Z -o json", "upgrade.golden"},
		{"a history for people", "--history testdata/recording.yaml", "recording.txt"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			want, err := os.ReadFile(filepath.Join("testdata", tt.golden))
			require.NoError(t, err)
			stdout, stderr, status := auditWith("", strings.Fields(tt.args)...)
			assert.Empty(t, cmp.Diff(string(want), stdout))
			assert.Empty(t, stderr)
			assert.Equal(t, 1, status)
		})
	}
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
	degraded := strings.Replace(ready, "Degraded, status: False", "Degraded, status: True", 1)
	owned := strings.Replace(ready, "metadata: {", "metadata: {ownerReferences: [{kind: ClusterVersion}], ", 1)
	outsider := strings.NewReplacer("dns", "aro", "4.10", "v7").Replace(degraded)
	broken := strings.NewReplacer("Progressing", "Other").Replace
	version := func(typ, status string) string {
		return "---\nkind: ClusterVersion\nmetadata: {name: version}\nstatus:\n  desired: {version: 4.10}\n" +
			"  conditions: [{type: " + typ + ", status: " + status + ", reason: Because}]\n"
	}
	tests := []struct {
		name, stdin, args string
		status            int
		says              string
	}{
		{"warnings alone pass", ready, "--release 4.10 -", 0, "Ready"},
		{"another release", ready, "--release 4.1 -", 1, "not at 4.1 yet"},
		{"--release wins over the ClusterVersion", "", "--release 4.20.0 testdata/upgrade.yaml", 1, "dns: not at 4.20.0"},
		{"no release at all", ready, "-", 0, "versions are not checked"},
		{"an error on a Ready operator", strings.Replace(ready, "Progressing", "Other", 1), "--release 4.10 -", 1, "missing-condition"},
		{"an operator without a status", "kind: ClusterOperator\nmetadata: {name: new}", "--release 1 -o json -", 1, `"verdict": "NotAvailable"`},
		{"a name that a shell would act on is in no command", strings.Replace(ready, "Available, status: True", "Available, status: False", 1), "-", 1, "oc describe clusteroperator NAME\n"},
		{"a failing ClusterVersion", ready + version("Failing", "True"), "-", 1, "The cluster is failing at 4.10"},
		{"the same for programs", ready + version("Failing", "True"), "-o json -", 1, "Failing=True (Because)"},
		{"a ClusterVersion that is not upgradeable", ready + version("Upgradeable", "False"), "-", 0, "Upgradeable=False (Because)"},
		{"a fault with no upgrade blocks none", degraded + version("Failing", "False"), "-", 1, "no upgrade is running\nOperator health: 0 healthy, 0 unavailable, 1 available but degraded\n\nNeeds attention:"},
		{"an operator outside the release", owned + "---\n" + outsider + version("Failing", "False"), "-", 0, "not counted:\n  aro"},
		{"its errors are counted apart", owned + "---\n" + broken(outsider), "-", 1, "0 available but degraded\nOutside the release: 1 operator broke the contract\n"},
		{"a history's headline leaves it out", broken(owned) + "---\n" + broken(outsider), "--history -", 1, "1 of 1 operator broke the contract"},
		{"and does not deny its errors", owned + "---\n" + broken(outsider), "--history -", 1, "No operator of the release broke the contract"},
		{"an old upgrade", "", "testdata/upgrade.yaml", 1, "say with --now"},
		{"a recording without --history", "", "testdata/recording.yaml", 0, "use --history"},
		{"one state is a history too", ready, "--history -", 0, "the recording has no upgrade"},
		{"a history without times", "kind: ClusterOperator\nmetadata: {name: new}", "--history -", 1, "missing-condition"},
		{"a history without operators", version("Failing", "False"), "--history -", 2, "no ClusterOperator found"},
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

// operatorAt is a healthy operator whose conditions date from 10:00, as last written at a minute after that.
func operatorAt(version string, minute int) string {
	const at = `"lastTransitionTime":"2024-05-01T10:00:00Z"`
	return fmt.Sprintf(`{"kind":"ClusterOperator","metadata":{"name":"dns","resourceVersion":"%[2]d",`+
		`"managedFields":[{"manager":"m","time":"2024-05-01T10:%02[2]d:00Z","fieldsV1":{"f:status":{}}}]},`+
		`"status":{"versions":[{"name":"operator","version":%[1]q}],"conditions":[{"type":"Available","status":"True",`+at+`},`+
		`{"type":"Degraded","status":"False",`+at+`},{"type":"Progressing","status":"False",`+at+`}]}}`+"\n", version, minute)
}

func TestAnUnreadOperatorIsNoSuccess(t *testing.T) {
	healthy := operatorAt("1", 1)
	degraded := strings.Replace(healthy, `"Degraded","status":"False"`, `"Degraded","status":"True"`, 1)
	const incomplete = "The input is incomplete"
	tests := []struct {
		name, readable, args string
		status               int
		starts               string
	}{
		{"the rest is healthy", healthy, "", 2, incomplete},
		{"in a history too", healthy, "--history", 2, incomplete},
		{"programs still get the rest", healthy, "-o json", 2, "[\n  {"},
		{"a fault in the rest keeps its status", degraded, "", 1, incomplete},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			folder := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(folder, "dns.json"), []byte(tt.readable), 0o600))
			require.NoError(t, os.WriteFile(filepath.Join(folder, "etcd.json"), []byte(degraded[:len(degraded)-9]), 0o600))
			stdout, stderr, status := auditWith("", append(strings.Fields(tt.args), folder)...)
			assert.Equal(t, tt.status, status)
			assert.True(t, strings.HasPrefix(stdout, tt.starts), stdout)
			assert.Contains(t, stderr, "etcd.json: skipped: cut off")
		})
	}
}

func TestManagedFieldsDateAChangeOfVersion(t *testing.T) {
	stdout, stderr, _ := auditWith(operatorAt("1", 1)+operatorAt("2", 5)+operatorAt("1", 9), "--history", "-")
	assert.Contains(t, stdout, "at 2024-05-01T10:09:00Z the version of operator went back", stderr)
}

func TestWatchesThatEndApartGetAWarning(t *testing.T) {
	const settled = `{"kind":"ClusterVersion","metadata":{"name":"version"},"status":{"desired":{"version":"2"}}}`
	for version, warned := range map[string]bool{"1": true, "2": false, "3": true} {
		t.Run("the operator ends at "+version, func(t *testing.T) {
			_, stderr, _ := auditWith(operatorAt(version, 1)+settled, "--history", "-")
			assert.Equal(t, warned, strings.Contains(stderr, "unlike dns: if one watch stopped before the other"), stderr)
		})
	}
}

// verdicts also requires that no operator breaks the contract.
func verdicts(t *testing.T, paths ...string) map[contract.Outcome]int {
	stdout, stderr, _ := auditWith("", append(paths, "-o", "json")...)
	var entries []entry
	require.NoError(t, json.Unmarshal([]byte(stdout), &entries), stderr)
	counts := map[contract.Outcome]int{}
	for _, e := range entries {
		counts[e.Verdict]++
		require.NotNil(t, e.Violations, "a list, never null")
		for _, v := range e.Violations {
			assert.Equal(t, contract.SeverityWarning, v.Severity, "%s: %s", e.Name, v.Message)
		}
	}
	return counts
}

func TestCorpusAgreesWithOc(t *testing.T) {
	for _, path := range fixture.Corpus(t, "upgrades/*.output") {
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
				assert.Equal(t, map[contract.Outcome]int{contract.OutcomeReady: 33}, got)
				return
			}
			assert.Equal(t, []int{oc("Healthy"), oc("Unavailable"), oc("Available but degraded")},
				[]int{got[contract.OutcomeReady] + got[contract.OutcomeUpdating], got[contract.OutcomeNotAvailable], got[contract.OutcomeDegraded]})
		})
	}
}

func TestCorpusHealthyClusters(t *testing.T) {
	for folder, operators := range map[string]int{"must-gather-aws": 31, "must-gather-metal": 32, "insights-archive-ccx": 33, "insights-testdata": 30} {
		t.Run(folder, func(t *testing.T) {
			assert.Equal(t, map[contract.Outcome]int{contract.OutcomeReady: operators}, verdicts(t, fixture.Corpus(t, folder)...))
		})
	}
}

func TestCorpusProgressAgreesWithOc(t *testing.T) {
	completion := regexp.MustCompile(`(\d+) operators updated, (\d+) updating, (\d+) waiting`)
	for _, path := range fixture.Corpus(t, "upgrades/*.output") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			printed, err := os.ReadFile(path)
			require.NoError(t, err)
			prefix := strings.TrimSuffix(path, ".output")
			// Before any of the clusters existed, so that no operator is out of time.
			stdout, _, _ := auditWith("", prefix+"-co.yaml", prefix+"-cv.yaml", "--now", "2020-01-01T00:00:00Z")
			want := "no upgrade is running"
			if oc := completion.FindStringSubmatch(string(printed)); oc != nil {
				want = "Progress: " + oc[1] + " of 33 updated, " + oc[2] + " updating, " + oc[3] + " waiting"
			}
			assert.Contains(t, stdout, want)
			assert.NotRegexp(t, `waiting, \d+ blocked`, stdout, "oc's three figures add up to 33")
			assert.Equal(t, strings.Contains(string(printed), "Stalled"), strings.Contains(stdout, "Blocking the upgrade"))
			_, belowHeadline, _ := strings.Cut(stdout, "\n")
			for line := range strings.Lines(belowHeadline) {
				assert.True(t, len(strings.TrimRight(line, "\n")) <= pageWidth || len(strings.Fields(line)) == 1, line)
			}
		})
	}
}

func TestCorpusHistory(t *testing.T) {
	operators, version := fixture.Corpus(t, "history/clusteroperators.json")[0], fixture.Corpus(t, "history/clusterversion.json")[0]
	whole, err := os.ReadFile(operators)
	require.NoError(t, err)
	tests := []struct {
		name, stdin string
		paths       []string
	}{
		{"both recordings", "", []string{operators, version}},
		{"their folder, which also has a snapshot", "", []string{filepath.Dir(operators)}},
		{"the operators alone", "", []string{operators}},
		{"killed in the middle of the last object", string(whole[:len(whole)-500]), []string{"-", version}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			stdout, stderr, status := auditWith(tt.stdin, append(tt.paths, "--history", "-o", "json")...)
			var entries []entry
			require.NoError(t, json.Unmarshal([]byte(stdout), &entries), stderr)
			got := map[string][]string{}
			for _, e := range entries {
				got[e.Name] = nil
				for _, v := range e.Violations {
					got[e.Name] = append(got[e.Name], string(v.Rule)+" "+string(v.Condition)+" "+v.Since.Format("04:05")+"-"+v.Until.Format("04:05"))
				}
			}
			assert.Equal(t, 1, status)
			assert.Empty(t, cmp.Diff(map[string][]string{
				"careful": nil, "machine-config": nil,
				"example": {"degraded-in-upgrade Degraded 03:02-03:52"},
				"careless": {
					"restamped-time Available 02:48-02:48", "version-flip  02:41-02:41",
					"unavailable-in-upgrade Available 02:37-02:41", "progressing-in-node-update Progressing 04:03-04:08",
				},
			}, got))
		})
	}
}

func TestCorpusAnOperatorThatJoinsInAnUpgrade(t *testing.T) {
	stdout, stderr, status := auditWith("", append(fixture.Corpus(t, "joining"), "--history")...)
	assert.Contains(t, stdout, "No operator broke the contract on the way", stderr)
	assert.Zero(t, status)
}

func TestNoSecretIsPrinted(t *testing.T) {
	const operator = `{"apiVersion": "config.openshift.io/v1", "kind": "ClusterOperator", "metadata": {"name": "x"}, "status": {"conditions": [
		{"type": "Available", "status": "False", "message": "Get https://admin:hunter2@s3.example/blob?Signature=hunter2: i/o timeout"}]}}`
	for _, args := range [][]string{{"-"}, {"-o", "json", "-"}} {
		stdout, stderr, _ := auditWith(operator, args...)
		assert.Contains(t, stdout, "s3.example/blob")
		assert.NotContains(t, stdout+stderr, "hunter2")
	}
}
