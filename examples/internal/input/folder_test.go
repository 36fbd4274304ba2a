package input

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFolder(t *testing.T) {
	const a = "ImageStream/a:x"
	archive := gzipped(t, tarred(t, "a.yaml", streamYAML))
	tests := []struct {
		name                      string
		files                     map[string]string
		want, warning, passedOver string
	}{
		{"any depth and case", map[string]string{"deep/er/a.YML": streamYAML}, a, "", ""},
		{"a .txt", map[string]string{"a.txt": "$ oc get is -o yaml\n" + streamYAML}, a, "", ""},
		{"an archive", map[string]string{"must-gather.tgz": archive}, a, "", ""},
		{"an operator known only by its folder", map[string]string{"clusteroperator/o.json": `{"metadata":{"name":"o"}}`}, "ClusterOperator/o", "", ""},
		{"other kinds are not even parsed", map[string]string{"r.yaml": role + "  {{{", "p.json": `{"kind":"Pod",,`}, "", "", ""},
		{"an owner is not the object", map[string]string{"r.yaml": "kind: Role\nmetadata:\n  ownerReferences:\n  - kind: ClusterOperator\n {{"}, "", "", ""},
		{"a Template that a server stored", map[string]string{"t.json": `{"kind":"Template","metadata":{"uid":"0t"},"objects":[` + streamJSON + `]}`}, "", "", ""},
		{"a wanted object that is cut off", map[string]string{"a.json": streamJSON[:80]}, "", "a.json: skipped: cut off", ""},
		{"an empty file that is named for a kind", map[string]string{"clusteroperators.yaml": ""}, "", "clusteroperators.yaml: skipped: empty", ""},
		{"UTF-16 without a byte order mark", map[string]string{"a.json": inUTF16(streamJSON, binary.LittleEndian)}, "", "a.json: skipped: not text", ""},
		{"a misspelt kind", map[string]string{"a.yaml": strings.Replace(streamYAML, "ImageStream", "imagestream", 1)}, "", "did you mean ImageStream?", ""},
		{"a saved error", map[string]string{"co.yaml": "error: You must be logged in\n"}, "", "You must be logged in", ""},
		{"xz is named", map[string]string{"dump.tar.xz": "\xfd7zXZ\x00\x00"}, "", "dump.tar.xz: skipped: packed with xz", ""},
		{"an archive that is cut off", map[string]string{"a.tgz": archive[:len(archive)-4]}, a, "a.tgz: read only in part", ""},
		{
			"logs, notes and a must-gather's own archives",
			map[string]string{"a.log": streamYAML, "a.log.gz": archive, "insights-data/i.tar.gz": archive, "notes.txt": "the metadata of a ClusterOperator"},
			"", "", "a.log, a.log.gz, insights-data/i.tar.gz, notes.txt",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			set, err := Reader{}.Read([]string{writeFolder(t, tt.files)}, ImageStream, ClusterOperator)
			require.NoError(t, err)
			assert.Empty(t, cmp.Diff(tt.want, summary(set)))
			assert.Equal(t, tt.warning == "", len(set.Warnings) == 0, set.Warnings)
			assert.Contains(t, strings.Join(set.Warnings, ""), tt.warning)
			assert.Equal(t, tt.passedOver, set.PassedOver())
		})
	}
}

func TestLinks(t *testing.T) {
	elsewhere := writeFolder(t, map[string]string{"folder/a.yaml": streamYAML, "b.yaml": strings.Replace(streamYAML, "name: a", "name: b", 1)})
	root, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(root, link))
	require.NoError(t, os.Symlink(root, filepath.Join(root, "loop")))
	require.NoError(t, os.Symlink(filepath.Join(elsewhere, "folder"), filepath.Join(root, "latest")))
	require.NoError(t, os.Symlink(filepath.Join(elsewhere, "b.yaml"), filepath.Join(root, "other")))
	require.NoError(t, os.Symlink("absent", filepath.Join(root, "dangling.yaml")))

	set, err := Reader{}.Read([]string{link}, ImageStream)
	require.NoError(t, err)
	assert.Equal(t, "ImageStream/a:x ImageStream/b:x", summary(set))
	assert.Equal(t, []string{filepath.Join(link, "dangling.yaml") + ": skipped: no such file or directory"}, set.Warnings)

	_, err = Reader{}.Read([]string{filepath.Join(root, "absent")})
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestANamedFileBeatsAFoldersCopy(t *testing.T) {
	named := strings.NewReader(strings.Replace(streamYAML, "name: x", "name: named", 1))
	set, err := Reader{Stdin: named}.Read([]string{"-", writeFolder(t, map[string]string{"a.yaml": streamYAML})}, ImageStream)
	require.NoError(t, err)
	assert.Equal(t, "ImageStream/a:named", summary(set))
}

func TestTheDumpsOwnTime(t *testing.T) {
	operator := operatorJSON("a", "ua", 1)
	tests := []struct {
		name  string
		files map[string]string
		want  string
	}{
		{"a must-gather logs it", map[string]string{"timestamp": "2021-08-03 12:11:56.9 +0200 CEST m=+1.6\n2021-08-03 12:14:13 +0200 CEST m=+138.3\n"}, "2021-08-03T10:14:13Z"},
		{"also when packed", map[string]string{"m.tar": tarred(t, "./m/timestamp", "2021-08-03 12:14:13 +0200 CEST\n")}, "2021-08-03T10:14:13Z"},
		{"an Insights archive has it in its name", map[string]string{"insights-2030-02-03-040506.tar.gz": gzipped(t, tarred(t, "config/clusteroperator/a.json", operator))}, "2030-02-03T04:05:06Z"},
		{"unpacked, it has the times in its objects", map[string]string{"config/clusteroperator/a.json": operator}, "2030-01-01T00:00:00Z"},
		{"other files have none", map[string]string{"a.json": operator}, "0001-01-01T00:00:00Z"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			set, err := Reader{}.Read([]string{writeFolder(t, tt.files)}, ClusterOperator)
			require.NoError(t, err)
			assert.Equal(t, tt.want, set.Gathered.UTC().Format(time.RFC3339))
			assert.Equal(t, !set.Gathered.IsZero(), set.Dump)
		})
	}
}

func TestTwoClusters(t *testing.T) {
	version := func(uid, id string) string {
		return `{"kind":"ClusterVersion","metadata":{"name":"version","uid":"` + uid + `"},"spec":{"clusterID":"` + id + `"}}`
	}
	owned := func(name, uid string) string {
		return `{"kind":"ClusterOperator","metadata":{"name":"` + name + `","ownerReferences":[{"kind":"ClusterVersion","uid":"` + uid + `"}]}}`
	}
	a, b, c := operatorJSON("a", "ua", 1), operatorJSON("b", "ub", 2), operatorJSON("c", "uc", 3)
	tests := []struct{ name, one, other, refusal, warning string }{
		{"by their IDs", version("", "1"), version("", "2"), "the cluster ID is 1 in one and 2 in the other", ""},
		{"by the UID, if the IDs were masked", version("u1", "x"), version("u2", "x"), "UID is u1 in one and u2", ""},
		{"by the operators' owners", owned("a", "u1"), owned("b", "u2"), "UID is u1 in one and u2", ""},
		{"by an owner and a ClusterVersion", owned("a", "u1"), version("u2", "x"), "UID is u1 in one and u2", ""},
		{"by the operators' own UIDs", a + b, operatorJSON("a", "x", 8) + operatorJSON("b", "y", 9), "2 ClusterOperators have another UID", ""},
		{"one recreated operator is only a warning", a + b + c, operatorJSON("a", "x", 8) + b + c, "", "a has another UID"},
		{"two dumps of one cluster are merged", version("u1", "1") + a, version("u1", "1") + owned("b", "u1") + operatorJSON("a", "ua", 8), "", ""},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			root := writeFolder(t, map[string]string{"east/dump.json": tt.one, "west/dump.json": tt.other})
			set, err := Reader{}.Read([]string{root}, ClusterOperator, ClusterVersion)
			if tt.refusal != "" {
				require.ErrorContains(t, err, filepath.Join(root, "east", "dump.json")+" and "+filepath.Join(root, "west", "dump.json"))
				require.ErrorContains(t, err, tt.refusal)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, tt.warning == "", len(set.Warnings) == 0, set.Warnings)
			assert.Contains(t, strings.Join(set.Warnings, ""), tt.warning)
		})
	}
}
