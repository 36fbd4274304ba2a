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

var (
	pure    = []string{"conditions", "conditions/operatorstatus", "imageimport", "imageimport/samples", "versioning", "internal/clusterversion", "internal/recording", "internal/text", "internal/timer", "internal/message", "internal/applied", "internal/decide"}
	library = append([]string{"conditions/update", "conditions/reporter", "conditions/conditionstest"}, pure...)
)

func parsePackage(t *testing.T, dir string) (files []*ast.File) {
	paths, err := filepath.Glob(filepath.Join(root, dir, "*.go"))
	require.NoError(t, err)
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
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
	for _, dir := range library {
		t.Run(dir, func(t *testing.T) {
			for _, file := range parsePackage(t, dir) {
				for _, path := range imports(file) {
					own, isOwn := strings.CutPrefix(path, module+"/")
					assert.True(t, !strings.Contains(strings.Split(path, "/")[0], ".") || isOwn && slices.Contains(library, own) ||
						under(path, "github.com/openshift/api", "k8s.io/api", "k8s.io/apimachinery") ||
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

// impurities lists a file's ways to a clock, I/O, the environment, goroutines or global state.
func impurities(file *ast.File) (found []string) {
	for _, path := range imports(file) {
		own, isOwn := strings.CutPrefix(path, module+"/")
		allowed := isOwn && slices.Contains(pure, own) || under(path, "bytes", "cmp", "encoding/json", "errors", "fmt", "hash/fnv", "maps", "slices", "sort", "strconv", "strings", "time", "unicode",
			"github.com/openshift/api", "k8s.io/api", "k8s.io/apimachinery/pkg/apis/meta/v1", "k8s.io/apimachinery/pkg/labels",
			"k8s.io/apimachinery/pkg/runtime", "k8s.io/apimachinery/pkg/util/json", "k8s.io/apimachinery/pkg/types", "k8s.io/apimachinery/pkg/util/intstr", "k8s.io/apimachinery/pkg/util/validation")
		if !allowed {
			found = append(found, "import "+path)
		}
	}
	for _, decl := range file.Decls {
		if general, ok := decl.(*ast.GenDecl); ok && general.Tok == token.VAR {
			found = append(found, "global variable")
		}
	}
	forbidden := map[string][]string{
		"time":   {"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker", "Local", "LoadLocation"},
		"metav1": {"Now", "NowMicro"},
		"fmt":    {"Print", "Printf", "Println", "Scan", "Scanf", "Scanln"},
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.GoStmt:
			found = append(found, "go statement")
		case *ast.SelectorExpr:
			if pkg, ok := n.X.(*ast.Ident); ok && slices.Contains(forbidden[pkg.Name], n.Sel.Name) {
				found = append(found, pkg.Name+"."+n.Sel.Name)
			}
		}
		return true
	})
	return found
}

func TestPurity(t *testing.T) {
	for _, dir := range pure {
		t.Run(dir, func(t *testing.T) {
			for _, file := range parsePackage(t, dir) {
				assert.Empty(t, impurities(file))
			}
		})
	}
	t.Run("the check catches each kind", func(t *testing.T) {
		file, err := parser.ParseFile(token.NewFileSet(), "", `package p; import "os"; var x int; func f() { go time.Now() }`, 0)
		require.NoError(t, err)
		assert.Equal(t, []string{"import os", "global variable", "go statement", "time.Now"}, impurities(file))
	})
}

func TestEveryPackageHasADocCommentAndExamples(t *testing.T) {
	for _, dir := range library {
		t.Run(dir, func(t *testing.T) {
			assert.True(t, slices.ContainsFunc(parsePackage(t, dir), func(file *ast.File) bool { return file.Doc != nil }))
			if !under(dir, "internal") {
				examples, err := os.ReadFile(filepath.Join(root, dir, "example_test.go"))
				require.NoError(t, err)
				assert.Contains(t, string(examples), "// Output:")
			}
		})
	}
}

func TestLinkedModules(t *testing.T) {
	args := []string{"list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}"}
	for _, dir := range library {
		args = append(args, module+"/"+dir)
	}
	output, err := exec.CommandContext(t.Context(), "go", args...).Output()
	require.NoError(t, err)
	modules := slices.Compact(slices.Sorted(strings.FieldsSeq(string(output))))
	t.Logf("%d modules, this one included", len(modules))
	assert.Contains(t, modules, "github.com/openshift/api")
	assert.LessOrEqual(t, len(modules), 22, modules)
}
