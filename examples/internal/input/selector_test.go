package input

import (
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	largeFile  = 256 << 10
	secretItem = "- apiVersion: v1\n  data:\n    a: |\n      kind: ImageStream\n      ---\n  kind: Secret\n  metadata:\n    name: unwanted\n"
	secretJSON = `{"data":{"kind":"ImageStream","a":"]}\\\"\\"},"kind":"Secret","metadata":{"name":"unwanted"},"items":[{}]}`
)

func TestAFileInAFolderIsReadInAnyLayout(t *testing.T) {
	const a = "ImageStream/a:x"
	secret := "apiVersion: v1\nkind: Secret\nmetadata:\n  name: unwanted\nitems:\n- a\n"
	list := strings.Replace(strings.Replace(ocList, "items:\n", "items:\n"+secretItem, 1), "kind: List", secretItem+"kind: List", 1)
	indented := "kind: List\nitems:\n\n  - kind: 'Secret'\n    name: unwanted\n  # next\n  -   kind: \"ImageStream\"\n      metadata: {name: a}\n"
	tests := []struct{ name, content, want string }{
		{"YAML documents", secret + "---\n" + streamYAML + "--- \n" + secret, a},
		{"a YAML list", list, a},
		{"with CRLF", strings.ReplaceAll(list, "\n", "\r\n"), a},
		{"a list by hand", indented, "ImageStream/a"},
		{"a sequence", secretItem + "- kind: ImageStream\n  metadata: {name: a}\n", "ImageStream/a"},
		{"an indented document", "  spec:\n    tags:\n    - name: x\n  metadata: {name: a}\n", a},
		{"documents joined without ---", secret + "$ oc get is\n" + ocList, a},
		{"a typed list", "kind: ImageStreamList\nitems:\n- metadata: {name: a}\n", "ImageStream/a"},
		{"YAML events", "object:\n  kind: ImageStream\n  metadata: {name: a}\ntype: ADDED\n", "ImageStream/a"},
		{"JSON values", secretJSON + streamJSON + "\n" + secretJSON, a},
		{"a JSON list", `{"items":[` + secretJSON + "," + streamJSON + ",\n" + secretJSON + "," + bare + "," + secretJSON + `],"kind":"List"}`, a},
		{"a JSON array", "[" + secretJSON + "," + streamJSON + "]", a},
		{"a typed JSON list", `{"kind":"ImageStreamList","items":[{"metadata":{"name":"a"}}]}{"kind":"SecretList","items":[` + secretJSON + "]}", "ImageStream/a"},
		{"JSON, then YAML", secretJSON + "\n---\n" + streamYAML, a},
		{"pods of other workloads", pod("unwanted", "db"), ""},
		{"a pod of the workload", pod("web-1", "web-5d"), "Pod/web-1"},
		{"a broken file of another kind", "kind: Event\nmetadata: {\ninvolvedObject:\n  kind: ImageStream\n", ""},
		{"an object without a kind, after one with", secret + "---\nspec: {tags: [{name: x}]}\nmetadata: {name: a}\n", a},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.WriteFile(filepath.Join(dir, "some.yaml"), []byte(tt.content), 0o600))
			set, err := Reader{Workloads: []string{"web"}}.Read([]string{dir}, ImageStream, Pod)
			require.NoError(t, err)
			assert.Equal(t, tt.want, summary(set))
			assert.Empty(t, set.Warnings)
		})
	}
}

func pod(name, owner string) string {
	return "---\nkind: Pod\nmetadata:\n  name: " + name + "\n  ownerReferences:\n  - name: " + owner + "\n"
}

func TestALargeFile(t *testing.T) {
	padding := strings.Repeat(strings.Replace(secretItem, "unwanted", "😀", 1), 2*largeFile/len(secretItem))
	list := strings.Replace(ocList, "items:\n", "items:\n"+padding, 1)
	t.Run("may be UTF-16", func(t *testing.T) {
		set, err := read(inUTF16("\uFEFF"+list, binary.LittleEndian))
		require.NoError(t, err)
		assert.Equal(t, "ImageStream/a:x", summary(set))
	})
	t.Run("keeps its line numbers", func(t *testing.T) {
		_, err := read("items:\n" + strings.Repeat("- kind: Secret\n  type: Opaque\n", 100000) + "- kind: ImageStream\n")
		require.ErrorContains(t, err, "line 200002: ImageStream")
	})
	t.Run("is still found to be cut off", func(t *testing.T) {
		_, err := read(upTo(list, "tag: x\n"))
		require.ErrorContains(t, err, "cut off")
	})
	t.Run("has a limit", func(t *testing.T) {
		if underRace {
			t.Skip("the race detector multiplies the memory that this takes")
		}
		huge := repeated(streamYAML, "  - name: "+strings.Repeat("x", 999)+"\n", 512<<20, "")
		_, err := Reader{Stdin: huge}.Read([]string{"-"}, ImageStream)
		require.ErrorContains(t, err, "larger than 256 MiB")
	})
}

// repeated reads as start, about size bytes of middle, and end, without holding them.
func repeated(start, middle string, size int, end string) io.Reader {
	block := strings.Repeat(middle, 1<<20/len(middle))
	readers := []io.Reader{strings.NewReader(start)}
	for range size / len(block) {
		readers = append(readers, strings.NewReader(block))
	}
	return io.MultiReader(append(readers, strings.NewReader(end))...)
}
