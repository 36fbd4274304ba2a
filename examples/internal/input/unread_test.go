package input

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUnread(t *testing.T) {
	const gather = "cluster-scoped-resources/config.openshift.io/clusteroperators"
	a, b := operatorJSON("a", "ua", 1), operatorJSON("b", "ub", 2)
	cut := b[:len(b)-20]
	withOperators, without := tarred(t, "a.json", a, "x.log", "x", "b.json", b), tarred(t, "x.log", "x", "y.log", "y")
	tests := []struct {
		name  string
		files map[string]string
		want  string
	}{
		{"an operator that is cut off", map[string]string{"a.json": a, "b.json": cut}, "b.json"},
		{"one that does not say its kind", map[string]string{"b.json": strings.Replace(cut, `"kind":"ClusterOperator",`, "", 1)}, "b.json"},
		{"a paste with a stray line", map[string]string{"b.txt": asYAML(t, b) + "Thanks, and regards\n"}, "b.txt"},
		{"a large file", map[string]string{"all.json": strings.Repeat(secretJSON, 2*largeFile/len(secretJSON)) + cut}, "all.json"},
		{"an empty file that is named for the kind", map[string]string{"clusteroperators.yaml": ""}, "clusteroperators.yaml"},
		{"a member of an archive", map[string]string{"m.tar": tarred(t, "b.json", cut)}, "m.tar/b.json"},
		{"an archive that is cut off after an operator", map[string]string{"m.tar": withOperators[:1100]}, "m.tar"},
		{"not one that showed none", map[string]string{"a.json": a, "m.tar": without[:1100]}, ""},
		{"not one that cannot be opened", map[string]string{"a.json": a, "m.tar.xz": "\xfd7zXZ\x00\x00"}, ""},
		{"not a saved error of some other command", map[string]string{"routes.yaml": "error: You must be logged in\n"}, ""},
		{"not an operator that a must-gather's list has", map[string]string{gather + ".json": a + b, gather + "/b.json": cut}, ""},
		{"but one that the list lacks", map[string]string{gather + ".json": a, gather + "/b.json": cut}, gather + "/b.json"},
		{"not a must-gather's list, if its operators have files", map[string]string{gather + ".json": cut, gather + "/b.json": b}, ""},
		{"but a file that merely has a folder's name", map[string]string{"dump.json": cut, "dump/a.json": a}, "dump.json"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			root := writeFolder(t, tt.files)
			set, err := Reader{}.Read([]string{root}, ClusterOperator)
			require.NoError(t, err)
			assert.NotEmpty(t, set.Warnings)
			assert.Equal(t, tt.want, strings.TrimPrefix(filepath.ToSlash(strings.Join(set.Unread, " ")), filepath.ToSlash(root)+"/"))
		})
	}
}
