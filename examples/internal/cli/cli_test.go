//go:build go1.25

package cli

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/steadystate/steadystate/examples/internal/input"
)

func TestFlagsAreSpeltAsWithOC(t *testing.T) {
	tests := []struct{ args, want string }{
		{"-ojson p", "json|||[p]"},
		{"p -o=json", "json|||[p]"},
		{"--output json p", "json|||[p]"},
		{"--output=json -n ns p", "json|ns||[p]"},
		{"-tags -nns -", "|ns||[-]"},
		{"-name x -namespace ns p", "|ns|x|[p]"},
		{"--name -ojson p", "||-ojson|[p]"},
		{"-- -ojson", "|||[-ojson]"},
	}
	for _, tt := range tests {
		t.Run(tt.args, func(t *testing.T) {
			flags := flag.NewFlagSet("", flag.ContinueOnError)
			format, namespace, name := flags.String("o", "", ""), flags.String("namespace", "", ""), flags.String("name", "", "")
			flags.Bool("tags", false, "")
			paths, err := Command{}.Parse(flags, strings.Fields(tt.args))
			require.NoError(t, err)
			assert.Equal(t, tt.want, fmt.Sprintf("%s|%s|%s|%v", *format, *namespace, *name, paths))
		})
	}
	t.Run("a command without namespaces ignores one", func(t *testing.T) {
		paths, err := Command{}.Parse(flag.NewFlagSet("", flag.ContinueOnError), []string{"-n", "ns", "p"})
		require.NoError(t, err)
		assert.Equal(t, []string{"p"}, paths)
	})
}

func TestWhatWasPassedOverIsNamedIfNothingWasFound(t *testing.T) {
	root := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(root, "operators.out"), nil, 0o600))
	var stderr strings.Builder
	_, err := Command{Stderr: &stderr}.Read([]string{root}, input.ClusterOperator)
	require.NoError(t, err)
	assert.Contains(t, stderr.String(), "operators.out; name a file to read it anyway")
}

func TestShellCommand(t *testing.T) {
	command, ok := ShellCommand("oc", "--to=a/b:1", "", "a b", "$(id)", "it's", "=x", "~")
	assert.True(t, ok)
	assert.Equal(t, `oc --to=a/b:1 '' 'a b' '$(id)' 'it'\''s' '=x' '~'`, command)
	for _, word := range []string{"a\nb", "a\x1b", "a\u202e", `a\`, "a\u2019"} {
		_, ok := ShellCommand("oc", word)
		assert.False(t, ok, "%q", word)
	}
}
