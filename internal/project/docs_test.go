package project

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// files returns the project's files with that ending, by path.
func files(t *testing.T, extension string) map[string]string {
	found := map[string]string{}
	require.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), "."):
			return filepath.SkipDir
		case filepath.Ext(path) != extension:
			return nil
		}
		content, err := os.ReadFile(path)
		found[path] = string(content)
		return err
	}))
	return found
}

// TestSnippetsAreCompiled holds each Go snippet of the manual to be a piece of a file that make test compiles.
func TestSnippetsAreCompiled(t *testing.T) {
	squeeze := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	var compiled strings.Builder
	for _, code := range files(t, ".go") {
		compiled.WriteString(squeeze(code) + "\n")
	}
	snippets := 0
	for path, page := range files(t, ".md") {
		for _, match := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(page, -1) {
			snippets++
			assert.True(t, strings.Contains(compiled.String(), squeeze(match[1])), "%s has a snippet that is in no Go file:\n%s", path, match[1])
		}
	}
	assert.Positive(t, snippets)
}

func TestLinksLeadSomewhere(t *testing.T) {
	for path, page := range files(t, ".md") {
		for _, match := range regexp.MustCompile(`\]\(([^):#]+)[)#]`).FindAllStringSubmatch(page, -1) {
			_, err := os.Stat(filepath.Join(filepath.Dir(path), match[1]))
			assert.NoError(t, err, path)
		}
	}
}
