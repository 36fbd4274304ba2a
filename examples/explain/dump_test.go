package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/examples/internal/cli"
	fx "github.com/steadystate/steadystate/internal/fixture"
)

func TestADump(t *testing.T) {
	const (
		version = `{"kind":"ClusterVersion","metadata":{"name":"version"},"status":{"desired":{"version":"4.1"}}}`
		stored  = `{"kind":"ClusterOperator","metadata":{"name":"openshift-samples"},"status":{"versions":[{"name":"operator","version":"4.1"}],` +
			`"conditions":[{"type":"Available","status":"True","lastTransitionTime":"2030-01-01T00:00:00Z"}]}}`
		config = `{"apiVersion":"samples.operator.openshift.io/v1","kind":"Config","spec":{}`
	)
	users := fx.Jenkins(fx.NotFound("2"))
	users.Namespace = "team"
	mustGather := map[string]string{
		"timestamp":                           "2030-01-01 03:00:00 +0000 UTC\n",
		"cluster-scoped-resources/all.json":   version + stored + config + `,"status":{"conditions":[{"type":"SamplesExist","status":"True"}]}}`,
		"namespaces/team/imagestreams.yaml":   document(t, users),
		"namespaces/openshift/templates.yaml": "kind: Template\nmetadata: {uid: 0t}\nobjects:\n- {kind: ImageStream, metadata: {name: '${NAME}'}}\n",
	}
	insights := map[string]string{"config/version.json": version, "config/clusteroperator/samples.json": stored + config + "}"}
	withFailure := map[string]string{"conditional/jenkins.json": document(t, fx.Jenkins(fx.NotFound("2")))}
	tests := []struct {
		name  string
		files []map[string]string
		args  string
		want  []string
	}{
		{"a must-gather gives the release, the time and the namespace", []map[string]string{mustGather}, "", []string{"openshift-samples is healthy at 4.1.\n", "False      3h\n"}},
		{"a failed sample is found", []map[string]string{mustGather, withFailure}, "", []string{"openshift-samples is degraded at 4.1: 1 failed import."}},
		{"another namespace can be asked for", []map[string]string{mustGather}, "-n team", []string{"team/jenkins:2"}},
		{"flags beat the dump", []map[string]string{mustGather}, "--release 4.2 --now 2030-02-01T00:00:00Z", []string{"example is healthy at 4.2.\n\n"}},
		{"an Insights archive shows what was stored", []map[string]string{insights}, "", []string{"openshift-samples is healthy at 4.1.", "the cluster stored"}},
		{"unless it has streams", []map[string]string{insights, withFailure}, "", []string{"openshift-samples is degraded at 4.1: 1 failed import."}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			root := t.TempDir()
			for _, files := range tt.files {
				for name, content := range files {
					require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
					require.NoError(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o600))
				}
			}
			stdout, stderr, status := explainWith("", append(strings.Fields(tt.args), root)...)
			require.Equal(t, 0, status, stderr)
			assert.Empty(t, stderr)
			assert.NotContains(t, stdout, "should write")
			for _, want := range tt.want {
				assert.Contains(t, stdout, want)
			}
		})
	}
}

func TestASkipEntryWithANamespaceLeavesOtherNamespacesAlone(t *testing.T) {
	namesake := fx.Jenkins()
	namesake.Namespace = "team"
	stdout, stderr, _ := explainWith(document(t, namesake), "--release", "1", "--skip", "team/jenkins", "-", sample)
	assert.Empty(t, stderr)
	assert.Contains(t, stdout, "oc import-image --namespace=openshift jenkins:2")
	assert.NotContains(t, stdout, "--namespace=team")
}

func TestAnUnreadStreamIsNamedBeforeTheAnswer(t *testing.T) {
	const stream = `{"kind":"ImageStream","metadata":{"name":"a"},"spec":{},"status":{}}`
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "a.json"), []byte(stream), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "b.json"), []byte(stream[:len(stream)-3]), 0o600))
	var stdout strings.Builder
	status := run(cli.Command{Stdout: &stdout, Stderr: io.Discard}, []string{"--release", "1", folder})
	assert.Equal(t, cli.OK, status)
	assert.Regexp(t, `\AThe input is incomplete.*\n.*b\.json\n\nexample is healthy`, stdout.String())
}
