package project

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

func prose(page string) string {
	return regexp.MustCompile("(?ms)^```.*?^```$").ReplaceAllString(page, "")
}

// anchors lists a page's headings as GitHub spells them in links.
func anchors(page string) (found []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(prose(page), -1) {
		found = append(found, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return found
}

// brokenLinks lists the links of the page at path that lead to no file, or to no heading in it.
func brokenLinks(path string, pages map[string]string) (broken []string) {
	for _, link := range regexp.MustCompile(`\]\(([^):]+)\)`).FindAllStringSubmatch(prose(pages[path]), -1) {
		file, anchor, _ := strings.Cut(link[1], "#")
		target := path
		if file != "" {
			target = filepath.Join(filepath.Dir(path), file)
		}
		if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(pages[target]), anchor) {
			broken = append(broken, link[1])
		}
	}
	return broken
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages := files(t, ".md")
	for path := range pages {
		assert.Empty(t, brokenLinks(path, pages), path)
	}
	t.Run("the check catches a missing file and a missing heading", func(t *testing.T) {
		path := filepath.Join(root, "README.md")
		page := "## A: `b`, c?\n```sh\n# comment\n```\n[](#a-b-c) [](README.md#a-b-c) [](LICENSE) [](gone.md) [](README.md#gone) [](#comment)"
		assert.Equal(t, []string{"gone.md", "README.md#gone", "#comment"}, brokenLinks(path, map[string]string{path: page}))
	})
}
