package input

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"encoding/base64"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/examples/internal/input/files"
)

func gzipped(t *testing.T, content string) string {
	t.Helper()
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, content)
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.String()
}

// tarred and zipped take names and contents in turn.
func tarred(t *testing.T, members ...string) string {
	t.Helper()
	var out strings.Builder
	w := tar.NewWriter(&out)
	for i := 0; i < len(members); i += 2 {
		require.NoError(t, w.WriteHeader(&tar.Header{Name: members[i], Size: int64(len(members[i+1]))}))
		_, err := io.WriteString(w, members[i+1])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.String()
}

func zipped(t *testing.T, members ...string) string {
	t.Helper()
	var out strings.Builder
	w := zip.NewWriter(&out)
	for i := 0; i < len(members); i += 2 {
		member, err := w.Create(members[i])
		require.NoError(t, err)
		_, err = io.WriteString(member, members[i+1])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return out.String()
}

func TestArchives(t *testing.T) {
	bzipped, err := base64.StdEncoding.DecodeString("QlpoOTFBWSZTWecqUzIAACKfgBAEABAAIAgKLqtcSiAAUKADEaaaNBqegobQg0bU5iwza/A1UglG1EmlKussbl/hhEq4zMqwmEyQlJ9xDPdPj13oqFn8XckU4UJDnKlMyA==")
	require.NoError(t, err)
	members := []string{"m/pod.log", "{", "m/._a.yaml", "\x00\x05", "m/role.yaml", role, "m/a.yaml", streamYAML}
	for name, content := range map[string]string{
		"tar":                  tarred(t, members...),
		"tar.gz":               gzipped(t, tarred(t, members...)),
		"tar.gz with padding":  gzipped(t, tarred(t, members...)) + strings.Repeat("\x00", 512),
		"gz":                   gzipped(t, streamYAML),
		"bz2":                  string(bzipped),
		"zip":                  zipped(t, members...),
		"a tar.gz in a zip":    zipped(t, "case/m.tar.gz", gzipped(t, tarred(t, members...))),
		"a zip in a tar":       tarred(t, "m.zip", zipped(t, members...)),
		"a name that climbs":   tarred(t, "../../a.yaml", streamYAML),
		"a name from Windows":  zipped(t, `m\a.yaml`, streamYAML),
		"a packed file inside": tarred(t, "a.yaml.gz", gzipped(t, streamYAML)),
	} {
		t.Run(name, func(t *testing.T) {
			for _, path := range []string{"-", filepath.Join(writeFolder(t, map[string]string{"download": content}), "download")} {
				set, err := Reader{Stdin: strings.NewReader(content)}.Read([]string{path}, ImageStream)
				require.NoError(t, err)
				assert.Equal(t, "ImageStream/a:x", summary(set))
				assert.Empty(t, set.Warnings)
			}
		})
	}
}

func TestADamagedArchiveIsRefused(t *testing.T) {
	archive := tarred(t, "a.yaml", streamYAML, "b.yaml", streamYAML)
	packed, zipFile := gzipped(t, archive), zipped(t, "a.yaml", streamYAML)
	for name, content := range map[string]string{
		"a tar cut in a member": archive[:1536+len("apiVersion: image.openshift.io/v1\n")],
		"a tar cut in a header": archive[:1100],
		"a cut tar.gz":          packed[:len(packed)/2],
		"a wrong checksum":      packed[:len(packed)-8] + "12345678",
		"a cut gz":              gzipped(t, streamYAML)[:60],
		"a cut zip":             zipFile[:len(zipFile)-10],
	} {
		t.Run(name, func(t *testing.T) {
			_, err := read(content)
			require.ErrorContains(t, err, "standard input: the archive is cut off or damaged")
		})
	}
}

func TestABombIsRefusedEarly(t *testing.T) {
	// gzip reads members in a row as one stream, so these unpack to 2 GiB without taking long to make.
	flood := func(start, filler string) string {
		return gzipped(t, start) + strings.Repeat(gzipped(t, strings.Repeat(filler, 256<<10/len(filler))), 8<<10)
	}
	var header strings.Builder
	require.NoError(t, tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "a.log", Size: 2 << 30}))
	nested := streamYAML
	for range 7 {
		nested = gzipped(t, nested)
	}
	log := flood(header.String(), "\x00")
	tests := []struct{ name, content string }{
		{"a log that nobody reads", log},
		{"an unwanted object", flood(role, " ")},
		{"wanted objects", flood("", "---\n"+streamYAML)},
		{"a bomb in another", gzipped(t, tarred(t, "inner.tgz", log))},
		{"layer upon layer of gzip", nested},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			_, err := Reader{}.Read([]string{writeFolder(t, map[string]string{"bomb.gz": tt.content})}, ImageStream)
			require.ErrorContains(t, err, "bomb.gz: ")
			require.ErrorContains(t, err, "refused as an archive bomb")
		})
	}
	t.Run("little of it is read", func(t *testing.T) {
		stdin := strings.NewReader(log)
		_, err := Reader{Stdin: stdin}.Read([]string{"-"}, ImageStream)
		require.ErrorIs(t, err, files.ErrBomb)
		assert.Less(t, len(log)-stdin.Len(), 1<<20, "of %d", len(log))
	})
}
