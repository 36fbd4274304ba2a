// Package project holds the tests of the project's own rules: what may be imported, what must be
// pure, how much a user links, and that the manual's links lead somewhere.
package project

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	root   = "../.."
	module = "github.com/steadystate/steadystate"
)

// libraryPackages returns the folders of the public packages and of the internal ones that they import.
func libraryPackages(t *testing.T) (dirs []string) {
	for _, path := range goList(t, "{{.ImportPath}}") {
		if dir, isOwn := strings.CutPrefix(path, module+"/"); isOwn {
			dirs = append(dirs, dir)
		}
	}
	require.Contains(t, dirs, "internal/timer")
	return dirs
}

// goList prints the format for each package that the public packages link, and returns the distinct results.
func goList(t *testing.T, format string) []string {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-f", format, "./conditions/...", "./imageimport/...", "./versioning/...")
	list.Dir = root
	output, err := list.Output()
	require.NoError(t, err)
	return slices.Compact(slices.Sorted(strings.FieldsSeq(string(output))))
}

func parsePackage(t *testing.T, fset *token.FileSet, dir string) (files []*ast.File) {
	paths, err := filepath.Glob(filepath.Join(root, dir, "*.go"))
	require.NoError(t, err)
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			file, err := parser.ParseFile(fset, path, nil, parser.ParseComments)
			require.NoError(t, err)
			files = append(files, file)
		}
	}
	require.NotEmpty(t, files)
	return files
}

func imports(file *ast.File) (paths []string) {
	for _, spec := range file.Imports {
		paths = append(paths, strings.Trim(spec.Path.Value, `"`))
	}
	return paths
}

func under(path string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return path == prefix || strings.HasPrefix(path, prefix+"/") })
}

func TestImports(t *testing.T) {
	for _, dir := range libraryPackages(t) {
		t.Run(dir, func(t *testing.T) {
			for _, file := range parsePackage(t, token.NewFileSet(), dir) {
				for _, path := range imports(file) {
					assert.True(t, !strings.Contains(strings.Split(path, "/")[0], ".") ||
						under(path, module+"/conditions", module+"/imageimport", module+"/versioning", module+"/internal") ||
						under(path, "github.com/openshift/api", "k8s.io/api", "k8s.io/apimachinery") ||
						dir == "conditions/update" && path == "k8s.io/klog/v2" || // apimachinery links it
						dir == "conditions/conditionstest" && under(path, "github.com/google/go-cmp"), path)
				}
			}
		})
	}
}

func TestRootModule(t *testing.T) {
	goMod, err := os.ReadFile(filepath.Join(root, "go.mod"))
	require.NoError(t, err)
	for _, word := range []string{"replace", "client-go", "controller-runtime", "library-go"} {
		assert.NotContains(t, string(goMod), word)
	}
}

func TestEveryPackageHasADocCommentAndExamples(t *testing.T) {
	for _, dir := range libraryPackages(t) {
		t.Run(dir, func(t *testing.T) {
			assert.True(t, slices.ContainsFunc(parsePackage(t, token.NewFileSet(), dir), func(file *ast.File) bool { return file.Doc != nil }))
			if !under(dir, "internal") {
				examples, err := os.ReadFile(filepath.Join(root, dir, "example_test.go"))
				require.NoError(t, err)
				assert.Contains(t, string(examples), "// Output:")
			}
		})
	}
}

func TestLinkedModules(t *testing.T) {
	modules := goList(t, "{{with .Module}}{{.Path}}{{end}}")
	t.Logf("%d modules, this one included", len(modules))
	assert.Contains(t, modules, "github.com/openshift/api")
	assert.LessOrEqual(t, len(modules), 22, modules)
}
