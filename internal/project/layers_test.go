package project

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// noImports lets a package be checked alone. Its own names still resolve.
type noImports struct{}

func (noImports) Import(string) (*types.Package, error) { return nil, errors.New("not loaded") }

// fileUses returns, for each file of a package, the other files whose names it uses.
func fileUses(t *testing.T, dir string) map[string]map[string]string {
	fset := token.NewFileSet()
	var parsed []*ast.File
	for path, code := range files(t, ".go") {
		if filepath.Dir(path) == filepath.Join(root, dir) && !strings.HasSuffix(path, "_test.go") {
			file, err := parser.ParseFile(fset, filepath.Base(path), code, 0)
			require.NoError(t, err)
			parsed = append(parsed, file)
		}
	}
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: noImports{}, Error: func(error) {}}
	_, _ = config.Check(dir, fset, parsed, info) // it complains about the imports

	uses := map[string]map[string]string{}
	for name, object := range info.Uses {
		from, to := fset.Position(name.Pos()).Filename, fset.Position(object.Pos()).Filename
		if to == "" || from == to {
			continue
		}
		if uses[from] == nil {
			uses[from] = map[string]string{}
		}
		uses[from][to] = name.Name
	}
	return uses
}

func TestTheFilesOfTheStateMachineDependInOneDirection(t *testing.T) {
	uses := fileUses(t, "conditions")
	require.Contains(t, uses["evaluate.go"], "step.go")
	// Files that use none of those left, or that none of them uses, are in no cycle.
	for removed := true; removed; {
		removed = false
		for file := range uses {
			maps.DeleteFunc(uses[file], func(used, _ string) bool { return uses[used] == nil })
			isUsed := slices.ContainsFunc(slices.Collect(maps.Values(uses)), func(other map[string]string) bool { return other[file] != "" })
			if len(uses[file]) == 0 || !isUsed {
				delete(uses, file)
				removed = true
			}
		}
	}
	assert.Empty(t, uses, "these files depend on each other")
}

// TestEachRuleHasAFunction holds the rules of the manual against the comments that name them.
func TestEachRuleHasAFunction(t *testing.T) {
	var inManual, inCode []string
	page := files(t, ".md")[filepath.Join(root, "docs", "rules.md")]
	for _, match := range regexp.MustCompile(`(?m)^\*\*(.+?)\.\*\*`).FindAllStringSubmatch(page, -1) {
		inManual = append(inManual, match[1])
	}
	for path, code := range files(t, ".go") {
		if filepath.Dir(path) == filepath.Join(root, "conditions") {
			code = strings.ReplaceAll(code, "\n// ", " ")
			for _, match := range regexp.MustCompile(` is the rule "([^"]+)"`).FindAllStringSubmatch(code, -1) {
				inCode = append(inCode, match[1])
			}
		}
	}
	require.NotEmpty(t, inCode)
	assert.ElementsMatch(t, inManual, inCode)
}
