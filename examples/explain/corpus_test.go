package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	imagev1 "github.com/openshift/api/image/v1"
	samplesv1 "github.com/openshift/api/samples/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/steadystate/steadystate/conditions"
	"github.com/steadystate/steadystate/conditions/conditionstest"
	"github.com/steadystate/steadystate/examples/internal/input"
	"github.com/steadystate/steadystate/imageimport/samples"
	"github.com/steadystate/steadystate/internal/fixture"
	"github.com/steadystate/steadystate/versioning"
)

func TestCorpusStreams(t *testing.T) {
	index := fixture.Corpus(t, "imagestreams/INDEX.tsv")[0]
	data, err := os.ReadFile(index)
	require.NoError(t, err)
	// The index's verdicts are model-labelled from the truth table, as in "2=failed(InternalError)+noimage".
	label := regexp.MustCompile(`([\w.-]+)=(?:alias\([^:]+:)?([a-z-]+)(?:\((\w+)\))?\)?(\+noimage)?`)
	states := map[string]string{"imported": "Imported", "failed": "Failed", "status-only": "NotImported", "copy": "NotImported"}
	for _, row := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
		columns := strings.Split(row, "\t")
		t.Run(columns[0], func(t *testing.T) {
			tags := tagsOf(t, filepath.Join(filepath.Dir(index), columns[0]))
			labels := label.FindAllStringSubmatch(columns[3], -1)
			require.Len(t, tags, len(labels))
			for i, want := range labels {
				assert.Equal(t, []string{want[1], states[want[2]]}, []string{tags[i].Tag, string(tags[i].State)})
				assert.Equal(t, want[4] == "", tags[i].Usable)
				assert.Contains(t, tags[i].Reason, want[3])
			}
		})
	}
}

func tagsOf(t *testing.T, path string) (tags []tagJSON) {
	stdout, stderr, status := explainWith("", "--release", "1", "--tags", "-o", "json", path)
	require.Equal(t, 0, status, stderr)
	require.NoError(t, json.Unmarshal([]byte(stdout), &tags))
	return tags
}

// Each tag has a command of its own, since the server refuses a whole request for one tag's registry.
func TestCorpusRetries(t *testing.T) {
	stdout, stderr, status := explainWith("", "--release", "4.22.1", "--name", "example", fixture.Corpus(t, "retries/refused-whole.json")[0])
	require.Equal(t, 0, status, stderr)
	for _, tag := range []string{"allowed", "barred"} {
		assert.Contains(t, stdout, "oc import-image --namespace=openshift-example --import-mode=Legacy two:"+tag+"\n")
	}

	recording, err := os.ReadFile(fixture.Corpus(t, "retries/failed-retry-adds-spec-tags.jsonl")[0])
	require.NoError(t, err)
	lines := strings.Split(string(recording), "\n")
	before, _, _ := explainWith(lines[0], "--release", "1", "-")
	assert.Contains(t, before, "--from=127.0.0.1:25500/rt/repo2:a pinned-repo-tag-fails:a\n")
	after, _, _ := explainWith(lines[1], "--release", "1", "-")
	assert.Contains(t, after, "--import-mode=Legacy pinned-repo-tag-fails:a\n", "the failed retry has made it a spec tag")
}

func TestCorpusMustGathers(t *testing.T) {
	for _, folder := range fixture.Corpus(t, "must-gather-*") {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			inside := func(pattern string) string { return fixture.Corpus(t, filepath.Base(folder)+"/*/"+pattern)[0] }
			data, err := os.ReadFile(inside("cluster-scoped-resources/config.openshift.io/clusteroperators/openshift-samples.yaml"))
			require.NoError(t, err)
			var own configv1.ClusterOperator
			require.NoError(t, yaml.Unmarshal(data, &own))
			release := conditions.Version(own.Status)

			got, _ := operator(t, "", "--release", release, "--name", own.Name, "-o", "json", folder)
			assert.Equal(t, own.Status.Versions, got.Versions)
			for _, want := range own.Status.Conditions {
				assert.Equal(t, want.Status, find(got, want.Type).Status)
				assert.Equal(t, want.LastTransitionTime, find(got, want.Type).LastTransitionTime)
			}

			unasked, _ := operator(t, "", "-o", "json", folder)
			assert.Empty(t, cmp.Diff(got, unasked), "the dump gives the release and the name")

			fresh, _ := operator(t, "", "--release", release, "-o", "json", inside("namespaces/openshift"))
			assert.Equal(t, state{Available: true, Version: release}, conditionstest.StateOf(fresh), "the streams alone")
			next, _ := operator(t, "", "--release", "next", "--name", own.Name, "-o", "json", folder)
			assert.Equal(t, state{Available: true, Progressing: true, Version: release}, conditionstest.StateOf(next), "the old release's samples")

			set, err := input.Reader{}.Read([]string{folder}, input.ImageStream, input.SamplesConfig, input.Deployment, input.DaemonSet)
			require.NoError(t, err)
			config := input.All[samplesv1.Config](set)[0]
			result := samples.Evaluate(samples.Observe(&config, input.All[imagev1.ImageStream](set), release), time.Now())
			assert.Empty(t, cmp.Diff(config.Status, result.Status), "the Config's own status")

			for _, d := range input.All[appsv1.Deployment](set) {
				assert.Empty(t, versioning.Operand{Name: d.Name, Version: release, Image: d.Spec.Template.Spec.Containers[0].Image}.Applied(&d, nil).Deployment(&d).Findings)
			}
			for _, d := range input.All[appsv1.DaemonSet](set) {
				assert.Empty(t, versioning.Operand{Name: d.Name, Version: release, Image: d.Spec.Template.Spec.Containers[0].Image}.Applied(&d, nil).DaemonSet(&d).Findings)
			}
		})
	}
}

func TestCorpusInsightsArchive(t *testing.T) {
	stdout, stderr, status := explainWith("", fixture.Corpus(t, "insights-archive-ccx")[0])
	assert.Equal(t, 0, status)
	assert.Empty(t, stderr)
	assert.Contains(t, stdout, "openshift-samples is healthy at 4.17.0-rc.0.")
	assert.NotContains(t, stdout, "should write")
}
