package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/examples/internal/cli"
	fx "github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/internal/text"
)

type state = conditionstest.State

const sample = "testdata/jenkins.yaml"

func explainWith(stdin string, args ...string) (stdout, stderr string, status int) {
	var out, errOut strings.Builder
	status = run(cli.Command{Stdin: strings.NewReader(stdin), Stdout: &out, Stderr: &errOut}, args)
	return out.String(), errOut.String(), status
}

// operator runs explain and returns the ClusterOperator, and the output to feed back.
func operator(t *testing.T, stdin string, args ...string) (configv1.ClusterOperatorStatus, string) {
	t.Helper()
	stdout, stderr, status := explainWith(stdin, args...)
	require.Equal(t, 0, status, stderr)
	var co configv1.ClusterOperator
	require.NoError(t, yaml.UnmarshalStrict([]byte(stdout), &co))
	return co.Status, stdout
}

func document[V any](t *testing.T, obj V) string {
	encoded, err := json.Marshal(obj)
	require.NoError(t, err)
	return "\n---\n" + string(encoded) + "\n"
}

func find(status configv1.ClusterOperatorStatus, typ configv1.ClusterStatusConditionType) configv1.ClusterOperatorStatusCondition {
	c, _ := conditions.Find(status.Conditions, typ)
	return c
}

func TestBug1663406(t *testing.T) {
	pending, failed, repaired := document(t, fx.Jenkins()), document(t, fx.Jenkins(fx.NotFound("2"))), document(t, fx.Jenkins(fx.Has("2", 2)))
	done := state{Available: true, Version: "4.0"}
	endings := map[string]struct{ stream, skip string }{"skipped late": {failed, "jenkins"}, "repaired by hand": {repaired, ""}}
	for name, ending := range endings {
		for _, format := range []string{"json", "yaml"} {
			t.Run(name+" in "+format, func(t *testing.T) {
				previous := ""
				step := func(minute int, stream, skip string, want state) configv1.ClusterOperatorStatus {
					now := fx.FailedAt.Add(time.Duration(minute) * time.Minute).Format(time.RFC3339)
					status, output := operator(t, previous+stream, "-", "--release", "4.0", "--now", now, "--skip", skip, "-o", format)
					assert.Empty(t, cmp.Diff(want, conditionstest.StateOf(status)))
					previous = output
					return status
				}
				step(-1, pending, "", state{Progressing: true})
				status := step(2, failed, "", state{Progressing: true, Degraded: true})
				assert.Equal(t, "Error installing 4.0: openshift/jenkins:2: import failed", find(status, "Progressing").Message)
				assert.Contains(t, find(status, "Degraded").Message, "openshift/jenkins:2: import failed: Internal error occurred: unknown: Not Found")
				assert.Len(t, step(3, ending.stream, ending.skip, done).Conditions, 4)
			})
		}
	}
}

func TestFlags(t *testing.T) {
	web, otherWeb := fx.Deployment("web", "r/web:1", 1), fx.DaemonSet("web", "r/web:0", 1)
	otherWeb.Namespace = "other"
	workloads := document(t, web) + document(t, otherWeb) + document(t, fx.StatefulSet("imports", "r/db:1", 1))
	config := func(spec, status string) string {
		return "apiVersion: samples.operator.openshift.io/v1\nkind: Config\nspec: {" + spec + "}\nstatus: {" + status + "}\n"
	}
	const exist = `conditions: [{type: SamplesExist, status: "True"}]`
	done, installing, failing := state{Available: true, Version: "1"}, state{Progressing: true}, state{Progressing: true, Degraded: true}
	tests := []struct {
		name, stdin, args string
		want              state
		reason            string
	}{
		{"block", "", sample, failing, "FailedImageImports"},
		{"degrade", "", sample + " --on-import-failure degrade", state{Available: true, Degraded: true, Version: "1"}, "AsExpected"},
		{"report", "", "--on-import-failure=report " + sample, done, "FailedImageImports"},
		{"a skipped tag", "", sample + " --skip a,jenkins:2", done, "AsExpected"},
		{"a tag as explain prints it", "", sample + " --skip openshift/jenkins:2", done, "AsExpected"},
		{"a tag of another namespace", "", sample + " --skip other/jenkins:2", failing, "FailedImageImports"},
		{"oc's spellings", "", sample + " -n other --expect ruby --output=yaml", installing, "ImportingImages"},
		{"an expected stream", "", sample + " --skip jenkins --expect ruby", installing, "ImportingImages"},
		{"another namespace", "", sample + " --namespace other --expect ruby", installing, "ImportingImages"},
		{"an operand by kind", workloads, "- --operand deploy/web=r/web:1", done, "AsExpected"},
		{"an operand by namespace", workloads, "- --operand other/web=r/web:1", installing, "NotApplied"},
		{"two operands of one name", workloads, "- --operand other/ds/web=r/web:0 --operand web=r/web:1 --namespace operands", done, "AsExpected"},
		{"an operand named like the imports", workloads, "- " + sample + " --skip jenkins --operand imports=r/db:1", done, "AsExpected"},
		{"an absent operand", workloads, "- --operand nope=r/web:1", installing, "WorkloadAbsent"},
		{"a Config's skip list", config("skippedImagestreams: [jenkins]", exist), "- " + sample, done, "AsExpected"},
		{"a Config and --skip", config("", exist), "- --skip jenkins:2 " + sample, done, "AsExpected"},
		{"a Config without a skip", config("", exist), "- " + sample, failing, "FailedImageImports"},
		{"a removed Config", config("managementState: Removed", "managementState: Removed"), "- " + sample, done, "CurrentlyRemoved"},
		{"an unmanaged Config", config("managementState: Unmanaged", exist), "- " + sample, done, "CurrentlyUnmanaged"},
		{"a Config whose samples are not written", config("", ""), "-", installing, "WritingSamples"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			status, _ := operator(t, tt.stdin, strings.Fields("--release 1 -o json "+tt.args)...)
			assert.Empty(t, cmp.Diff(tt.want, conditionstest.StateOf(status)))
			assert.Equal(t, tt.reason, find(status, "Progressing").Reason)
		})
	}
}

func TestTheOrderOfOperandsDoesNotMatter(t *testing.T) {
	workloads := document(t, fx.Deployment("web", "new", 1)) + document(t, fx.DaemonSet("web", "old", 1))
	const common = "- --release 1 --now 2030-01-01T00:00:00Z -o json"
	_, one := operator(t, workloads, strings.Fields(common+" --operand deploy/web=new --operand ds/web=new")...)
	_, other := operator(t, workloads, strings.Fields(common+" --operand ds/web=new --operand deploy/web=new")...)
	assert.Empty(t, cmp.Diff(one, other))
}

func TestBadUsage(t *testing.T) {
	twice := document(t, fx.Deployment("web", "i", 1)) + document(t, fx.DaemonSet("web", "i", 1))
	tests := []struct{ stdin, args, want string }{
		{"", sample, "--release is required"},
		{"", "--release= " + sample, "-release: it is empty"},
		{"", "--release 1", "give a file"},
		{"", "--release 1 --nope " + sample, "not defined: -nope"},
		{"", "--release 1 -o wide " + sample, "use json or yaml"},
		{"", "--release 1 --now noon " + sample, "RFC 3339"},
		{"", "--release 1 --on-import-failure ignore " + sample, "use block, degrade or report"},
		{"", "--release 1 --expect a:1 " + sample, "without a namespace or a tag"},
		{"", "--release 1 --operand web " + sample, "name=IMAGE"},
		{"", "--release 1 --namespace other " + sample, sample + ": no ImageStream in the namespace other"},
		{"", "--release 1 -- --tags", "--tags: no such file"},
		{"", "--release 1 -", "standard input: empty"},
		{"kind: Secret", "--release 1 -", "standard input: no ImageStream"},
		{"kind: Secret", "--release 1 --operand web=i -", "standard input: no Deployment"},
		{twice, "--release 1 --operand web=i -", "use one of operands/deployment/web, operands/daemonset/web"},
		{twice, "--release 1 --operand ds/web=i --operand ds/web=j -", "given twice"},
	}
	for _, tt := range tests {
		t.Run(tt.want, func(t *testing.T) {
			stdout, stderr, status := explainWith(tt.stdin, strings.Fields(tt.args)...)
			assert.Equal(t, 2, status)
			assert.Empty(t, stdout)
			assert.Contains(t, stderr, tt.want)
		})
	}
}

func TestOutput(t *testing.T) {
	forPeople, err := os.ReadFile("testdata/jenkins.txt")
	require.NoError(t, err)
	stdout, stderr, _ := explainWith("", "--release", "4.21.0", "--now", "2024-05-01T10:05:00Z", "--skip", "jenkin", sample)
	assert.Empty(t, cmp.Diff(string(forPeople), stdout))
	assert.Equal(t, "explain: warning: the skip entry \"jenkin\" matches nothing, so it has no effect; check its spelling\n", stderr)

	stdout, _, _ = explainWith("", "--release", "1", "--tags", "-o", "json", "--skip", "jenkins:1", sample)
	const failure = `"state": "Failed", "usable": false, "reason": "InternalError", "message": "Internal error occurred: unknown: Not Found"}`
	assert.JSONEq(t, `[
		{"namespace": "openshift", "stream": "jenkins", "tag": "1", "state": "Skipped", "usable": true, "reason": "Skipped", "message": "on the skip list"},
		{"namespace": "openshift", "stream": "jenkins", "tag": "2", `+failure+`,
		{"namespace": "openshift", "stream": "jenkins", "tag": "latest", `+failure+`]`, stdout)

	stdout, _, status := explainWith("", "--help")
	assert.Equal(t, 0, status)
	assert.Contains(t, stdout, "-on-import-failure")
}

func TestNoControlSequenceReachesTheTerminal(t *testing.T) {
	const evil = "<\x1b]0;x\a\u009b2J\r\u202e\x7f\u0085>"
	previous := `{"kind":"ClusterOperator","metadata":{"name":"example"},"status":{"versions":[{"name":"operator","version":"<\u001b\u009b\u202e>"}]}}`
	stream := fx.Stream(evil, fx.Wants(evil, 2), fx.Failed(evil, 2, evil, evil))
	encoded, err := json.Marshal(stream)
	require.NoError(t, err)
	for _, args := range []string{"", "--tags", "-o json", "-o yaml", "--tags -o json", "--tags -o yaml", "-o " + "\x1b"} {
		t.Run(args, func(t *testing.T) {
			stdout, stderr, _ := explainWith(previous+string(encoded), append(strings.Fields(args), "--release", "1", "--skip", evil+"x", "-")...)
			assert.Equal(t, strings.HasSuffix(args, "\x1b"), stdout == "", stderr)
			assert.False(t, slices.ContainsFunc([]rune(stdout+stderr), func(r rune) bool { return r != '\n' && text.Unsafe(r) }), "%q", stdout+stderr)
		})
	}
}

func TestNoSecretIsPrinted(t *testing.T) {
	stream := fx.Jenkins(fx.NotFound("2"))
	for _, tag := range stream.Status.Tags {
		for i := range tag.Conditions {
			tag.Conditions[i].Message = `Get "https://s3.example/blob?Signature=hunter2": i/o timeout`
		}
	}
	for _, format := range []string{"", "json"} {
		stdout, stderr, _ := explainWith(document(t, stream), "--release=4.21.0", "--now", fx.FailedAt.Add(time.Hour).Format(time.RFC3339), "--output="+format, "-")
		assert.Contains(t, stdout, "s3.example/blob")
		assert.NotContains(t, stdout+stderr, "hunter2")
	}
}
