package manual

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var release = flag.String("release", "", "a folder that holds the last release; make compat sets it")

func TestTheLastReleasesManual(t *testing.T) {
	if *release == "" {
		t.Skip("make compat runs this")
	}
	changelog, manual := pages(t, root)["CHANGELOG.md"], pages(t, *release)
	maps.DeleteFunc(manual, func(path, _ string) bool { return path != "README.md" && filepath.Dir(path) != "docs" })

	t.Run("each name that it shows is still there, or in the changelog", func(t *testing.T) {
		shown, explained := words(slices.Collect(maps.Values(manual))...), words(changelog)
		today := exportedNames(t, root)
		for qualified, name := range exportedNames(t, *release) {
			owner := strings.TrimSuffix(qualified, "."+name)
			wentWithItsType := strings.Contains(owner, ".") && today[owner] == ""
			if today[qualified] == "" && shown[name] && !wentWithItsType {
				assert.True(t, explained[name], "CHANGELOG.md has no step for %s", qualified)
			}
		}
	})

	upgraded := map[string]string{}
	for path, page := range manual {
		upgraded[path] = afterSteps(page, changelog)
	}
	t.Run("its declarations compile, and its tests pass", func(t *testing.T) {
		require.NoError(t, compile(t, withSharedResource(upgraded)))
	})
	t.Run("its programs print the same", func(t *testing.T) { followAll(t, upgraded) })
}

// afterSteps follows the changelog as a user would. A diff block is a step, or several with a line "@@" between them.
func afterSteps(page, changelog string) string {
	for _, b := range blocks(changelog) {
		if b.language != "diff" {
			continue
		}
		for step := range strings.SplitSeq(b.text, "@@\n") {
			page = strings.ReplaceAll(page, side(step, '-'), side(step, '+'))
		}
	}
	return page
}

// side returns the code before a step, for '-', or after it, for '+'.
func side(step string, sign byte) string {
	var code strings.Builder
	for line := range strings.Lines(step) {
		if line[0] == sign || line[0] == ' ' {
			code.WriteString(line[1:])
		}
	}
	return code.String()
}

func TestAStepChangesOnlyWhatItShows(t *testing.T) {
	changelog := fence("diff", " a\n-b\n+c\n@@\n-d")
	assert.Equal(t, "a\nc\nb\n", afterSteps("a\nb\nd\nb\n", changelog))
}

// words returns those in the code spans and blocks of the pages.
func words(pages ...string) map[string]bool {
	found := map[string]bool{}
	for _, code := range regexp.MustCompile("(?s)```.*?```|`[^`]*`").FindAllString(strings.Join(pages, "\n"), -1) {
		for _, word := range regexp.MustCompile(`\w+`).FindAllString(code, -1) {
			found[word] = true
		}
	}
	return found
}

// exportedNames returns the public names of a checkout, by a form that includes their package and their type.
func exportedNames(t *testing.T, checkout string) map[string]string {
	names := map[string]string{}
	for _, pattern := range []string{"conditions", "conditions/*", "imageimport", "imageimport/*", "versioning"} {
		paths, err := filepath.Glob(filepath.Join(checkout, pattern, "*.go"))
		require.NoError(t, err)
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			source, err := os.ReadFile(path)
			require.NoError(t, err)
			file, err := parser.ParseFile(token.NewFileSet(), path, source, 0)
			require.NoError(t, err)
			for _, declared := range declaredNames(file) {
				if !slices.ContainsFunc(declared, func(name string) bool { return !ast.IsExported(name) }) {
					names[file.Name.Name+"."+strings.Join(declared, ".")] = declared[len(declared)-1]
				}
			}
		}
	}
	require.NotEmpty(t, names)
	return names
}

// declaredNames returns each name of a file. That of a field or a method comes after its type's.
func declaredNames(file *ast.File) (names [][]string) {
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.FuncDecl:
			name := []string{n.Name.Name}
			if n.Recv != nil {
				receiver, _, _ := strings.Cut(strings.TrimPrefix(types.ExprString(n.Recv.List[0].Type), "*"), "[")
				name = []string{receiver, n.Name.Name}
			}
			names = append(names, name)
			return false
		case *ast.ValueSpec:
			for _, name := range n.Names {
				names = append(names, []string{name.Name})
			}
		case *ast.TypeSpec:
			names = append(names, []string{n.Name.Name})
			if fields, isStruct := n.Type.(*ast.StructType); isStruct {
				for _, field := range fields.Fields.List {
					for _, name := range field.Names {
						names = append(names, []string{n.Name.Name, name.Name})
					}
				}
			}
		}
		return true
	})
	return names
}
