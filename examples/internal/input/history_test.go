package input

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

func operatorJSON(name, uid string, revision int) string {
	return fmt.Sprintf(`{"apiVersion":"config.openshift.io/v1","kind":"ClusterOperator",`+
		`"metadata":{"creationTimestamp":"2030-01-01T00:00:00Z","name":%q,"resourceVersion":"%d","uid":%q},"spec":{},`+
		`"status":{"conditions":[{"message":"a: b","status":"True","type":"Available"}],"extension":null,`+
		`"versions":[{"name":"operand","version":"1.0.0"},{"name":"operator","version":"1.0.0"}]}}`+"\n", name, revision, uid)
}

func event(typ, object string) string {
	return `{"type":"` + typ + `","object":` + strings.TrimSpace(object) + "}\n"
}

func asYAML(t *testing.T, value string) string {
	t.Helper()
	converted, err := yaml.JSONToYAML([]byte(value))
	require.NoError(t, err)
	return string(converted)
}

func sequence(h *History) string {
	var parts []string
	for _, s := range h.Operators {
		part := s.Object.Name + s.Object.ResourceVersion
		if s.Deleted {
			part = "-" + part
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func TestHistory(t *testing.T) {
	a1, b2, a3 := operatorJSON("a", "ua", 1), operatorJSON("b", "ub", 2), operatorJSON("a", "ua", 3)
	tests := []struct {
		name                    string
		values                  []string
		want, recorded, warning string
		remaining               int
	}{
		{"states keep their order", []string{b2, a1, a3}, "b2 a1 a3", "a", "", 2},
		{"a watch that starts again repeats nothing", []string{a1, b2, a1, b2}, "a1 b2", "", "", 2},
		{"events mark a deletion", []string{event("ADDED", a1), event("ADDED", b2), event("DELETED", a3)}, "a1 b2 -a3", "a", "", 1},
		{"a new UID shows one", []string{a1, operatorJSON("a", "new", 4)}, "a1 -a1 a4", "a", "", 1},
		{"a bookmark is no state", []string{event("ADDED", a1), event("BOOKMARK", `{"kind":"ClusterOperator","metadata":{}}`)}, "a1", "", "", 1},
		{"a failed watch is a warning", []string{event("ADDED", a1), event("ERROR", `{"kind":"Status","message":"too old"}`)}, "a1", "", "missing: too old", 1},
	}
	for _, tt := range tests {
		var documents []string
		for _, value := range tt.values {
			documents = append(documents, asYAML(t, value))
		}
		for format, content := range map[string]string{"JSON": strings.Join(tt.values, ""), "YAML": strings.Join(documents, "---\n")} {
			t.Run(tt.name+" in "+format, func(t *testing.T) {
				h, err := Reader{Stdin: strings.NewReader(content)}.ReadHistory([]string{"-"})
				require.NoError(t, err)
				assert.Empty(t, cmp.Diff(tt.want, sequence(h)))
				assert.Equal(t, tt.warning == "", len(h.Warnings) == 0, h.Warnings)
				assert.Contains(t, strings.Join(h.Warnings, ""), tt.warning)

				set, err := read(content)
				require.NoError(t, err)
				assert.Equal(t, tt.recorded, strings.Join(set.Recorded, " "))
				assert.Len(t, All[configv1.ClusterOperator](set), tt.remaining)
			})
		}
	}
}

func TestARecordingKilledAtAnyByteKeepsWhatIsWhole(t *testing.T) {
	a1, a2, a3 := operatorJSON("a", "ua", 1), operatorJSON("a", "ua", 2), operatorJSON("a", "ua", 3)
	e1, e2, e3 := event("ADDED", a1), event("MODIFIED", a2), event("MODIFIED", a3)
	tests := []struct{ name, whole, last string }{
		{"JSON", a1 + a2, a3},
		{"JSON events", e1 + e2, e3},
		{"YAML", asYAML(t, a1) + "---\n" + asYAML(t, a2) + "---\n", asYAML(t, a3)},
		{"YAML events", asYAML(t, e1) + "---\n" + asYAML(t, e2) + "---\n", asYAML(t, e3)},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			for n := 1; n < len(tt.last)-1; n++ {
				if underRace && midWord(tt.last, n) {
					continue
				}
				content := tt.whole + tt.last[:n]
				h, err := Reader{Stdin: strings.NewReader(content)}.ReadHistory([]string{"-"})
				require.NoError(t, err, tt.last[:n])
				require.Equal(t, "a1 a2", sequence(h), tt.last[:n])
				require.Len(t, h.Warnings, 1, tt.last[:n])

				if underRace && tt.last[n-1] != '\n' && tt.last[n-1] != ',' {
					continue
				}
				set, err := read(content)
				require.NoError(t, err, tt.last[:n])
				require.Equal(t, h.Warnings, set.Warnings)
			}
		})
	}
}

// midWord is whether a cut at n is inside a word or an indent, and past its first character.
func midWord(s string, n int) bool {
	around := s[max(n-2, 0) : n+1]
	return around == "   " || !strings.ContainsAny(around, " \n:,\"'{}[]")
}

func TestRecordingsAreMergedByResourceVersion(t *testing.T) {
	root := writeFolder(t, map[string]string{
		"a-snapshot.json": operatorJSON("a", "ua", 2),
		"later.json":      operatorJSON("a", "ua", 3) + operatorJSON("a", "ua", 10),
		"sooner.json":     operatorJSON("a", "ua", 1) + operatorJSON("a", "ua", 2) + operatorJSON("a", "ua", 3),
		"version.json":    `{"kind":"ClusterVersion","metadata":{"name":"version"}}`,
	})
	h, err := Reader{}.ReadHistory([]string{root})
	require.NoError(t, err)
	assert.Equal(t, "a1 a2 a3 a10", sequence(h))
	assert.Len(t, h.Versions, 1)
	assert.Equal(t, "version", h.ClusterVersion().Name)
}

func writeFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	}
	return root
}
