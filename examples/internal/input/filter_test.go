package input

import (
	"bufio"
	"encoding/binary"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/examples/internal/input/decode"
	"github.com/steadystate/steadystate/examples/internal/input/filter"
)

const (
	secretItem = "- apiVersion: v1\n  data:\n    a: |\n      kind: ImageStream\n      ---\n  kind: Secret\n  metadata:\n    name: unwanted\n"
	secretJSON = `{"data":{"kind":"ImageStream","a":"]}\\\"\\"},"kind":"Secret","metadata":{"name":"unwanted"},"items":[{}]}`
)

// The buffer is of every size that holds a line, so that a chunk ends at every place where one can.
func TestTheFilterKeepsWhatIsWantedAndNothingElse(t *testing.T) {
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
		{"a list of other workloads' pods", "items:\n- kind: Pod\n  ownerReferences: []\nkind: PodList\nmetadata: {name: unwanted}\n---\n" + streamYAML, a},
		{"pods of other workloads", pod("web-1", "web-5d") + pod("unwanted", "db") + "---\nkind: Pod\nmetadata: {name: lone}\n", "Pod/web-1 Pod/lone"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			for size := 40; size <= len(tt.content)+1; size += step(size) {
				kinds := []Kind{ImageStream, Pod}
				kept := filtered(t, filter.NewSelector(kinds, []string{"web"}), tt.content, size)
				require.NotContains(t, string(kept), "unwanted", "size %d", size)
				records, warnings, err := decode.File(kept, decode.Options{Named: true, Kinds: kinds})
				require.NoError(t, err, "size %d: %s", size, kept)
				objects, _ := newest(records)
				require.Equal(t, tt.want, summary(&Set{objects: objects}), "size %d", size)
				require.Empty(t, warnings)
			}
		})
	}
}

// step tries each of the small sizes in any case, which between them end a chunk at most places.
func step(size int) int {
	if underRace && size > 100 {
		return 9
	}
	return 1
}

func pod(name, owner string) string {
	return "---\nkind: Pod\nmetadata:\n  name: " + name + "\n  ownerReferences:\n  - name: " + owner + "\n"
}

func TestALargeFile(t *testing.T) {
	padding := strings.Repeat(strings.Replace(secretItem, "unwanted", "😀", 1), 2*smallFile/len(secretItem))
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

// The bytes allocated should be a few buffers, however large the input is.
func BenchmarkUnwantedObjects(b *testing.B) {
	const size = 32 << 20
	bulk := strings.Repeat("x", 2000)
	for _, bb := range []struct{ name, start, unwanted, end string }{
		{"YAML", "items:\n", secretItem + "    note: " + bulk + "\n", "kind: SecretList\n---\n" + streamYAML},
		{"JSON", `{"items":[`, strings.Replace(secretJSON, "unwanted", bulk, 1) + ",", streamJSON + "]}"},
	} {
		b.Run(bb.name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(size)
			for b.Loop() {
				set, err := Reader{Stdin: repeated(bb.start, bb.unwanted, size, bb.end)}.Read([]string{"-"}, ImageStream)
				require.NoError(b, err)
				require.Equal(b, "ImageStream/a:x", summary(set))
			}
		})
	}
}

// filtered passes content through the filter in chunks of at most size bytes.
func filtered(t *testing.T, selector filter.Selector, content string, size int) []byte {
	kept, err := selector.Filter(bufio.NewReaderSize(strings.NewReader(content), size), nil, func(int) error { return nil })
	require.NoError(t, err)
	return kept.Text
}

func FuzzFilter(f *testing.F) {
	for _, seed := range []string{ocList, secretItem, secretJSON, "[" + streamJSON + "]", "-\n- ", `{"items":[[],"\\`} {
		f.Add([]byte(seed), uint8(0))
	}
	f.Fuzz(func(t *testing.T, data []byte, size uint8) {
		kept := filtered(t, filter.NewSelector([]Kind{ImageStream}, nil), string(data), int(size))
		require.LessOrEqual(t, len(kept), 2*len(data))
	})
}
