package project

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// impure lists the packages that store a status or help tests. Every other package of the library is pure.
var impure = []string{"conditions/update", "conditions/reporter", "conditions/conditionstest"}

var pureImports = []string{
	"bytes", "cmp", "encoding/base64", "encoding/hex", "encoding/json", "errors", "fmt", "hash/fnv", "iter", "maps",
	"math", "math/bits", "path", "reflect", "regexp", "slices", "sort", "strconv", "strings", "time", "unicode", "unicode/utf8",
	"k8s.io/apimachinery/pkg/api/equality", "k8s.io/apimachinery/pkg/apis/meta/v1", "k8s.io/apimachinery/pkg/labels",
	"k8s.io/apimachinery/pkg/runtime", "k8s.io/apimachinery/pkg/runtime/schema", "k8s.io/apimachinery/pkg/types",
	"k8s.io/apimachinery/pkg/util/intstr", "k8s.io/apimachinery/pkg/util/json", "k8s.io/apimachinery/pkg/util/sets",
	"k8s.io/apimachinery/pkg/util/validation", "k8s.io/apimachinery/pkg/util/validation/field",
	"k8s.io/apimachinery/pkg/api/errors", "k8s.io/apimachinery/pkg/apis/meta/v1/validation",
}

// impureNames lists what is not pure in the packages that may be imported.
var impureNames = map[string][]string{
	"time":   {"Now", "Since", "Until", "Sleep", "After", "AfterFunc", "Tick", "NewTimer", "NewTicker", "Local", "LoadLocation"},
	"metav1": {"Now", "NowMicro"},
	"fmt":    {"Print", "Printf", "Println", "Scan", "Scanf", "Scanln"},
}

// mutators lists the functions that change their first argument.
var mutators = []string{
	"clear", "copy", "delete", "maps.Copy", "maps.DeleteFunc", "maps.Insert",
	"slices.Compact", "slices.CompactFunc", "slices.Delete", "slices.DeleteFunc", "slices.Insert", "slices.Reverse",
	"slices.Sort", "slices.SortFunc", "slices.SortStableFunc", "sort.Slice", "sort.SliceStable", "sort.Strings",
}

func isPureImport(path string) bool {
	if own, isOwn := strings.CutPrefix(path, module+"/"); isOwn {
		return !slices.Contains(impure, own)
	}
	return slices.Contains(pureImports, path) || under(path, "github.com/openshift/api", "k8s.io/api")
}

// impurities lists a package's ways to a clock, I/O, the environment, goroutines or changing global state.
// A table in a global variable is pure as long as nothing changes it.
func impurities(fset *token.FileSet, files []*ast.File) (found []string) {
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{}}
	config := types.Config{Error: func(error) {}}
	pkg, _ := config.Check("", fset, files, info) // the imports are not loaded, but the package's own names resolve

	for _, file := range files {
		for _, path := range imports(file) {
			if !isPureImport(path) {
				found = append(found, "import "+path)
			}
		}
		for node := range ast.Preorder(file) {
			switch n := node.(type) {
			case *ast.GoStmt:
				found = append(found, "go statement")
			case *ast.SelectorExpr:
				if slices.Contains(impureNames[types.ExprString(n.X)], n.Sel.Name) {
					found = append(found, types.ExprString(n))
				}
			}
			for _, target := range changedBy(node, info) {
				if variable, ok := info.Uses[baseName(target)].(*types.Var); ok && variable.Parent() == pkg.Scope() {
					found = append(found, "changes "+variable.Name())
				}
			}
		}
	}
	return found
}

// changedBy returns what a node writes to, or hands out a pointer to.
func changedBy(node ast.Node, info *types.Info) []ast.Expr {
	switch n := node.(type) {
	case *ast.AssignStmt:
		return n.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{n.X}
	case *ast.UnaryExpr:
		if n.Op == token.AND {
			return []ast.Expr{n.X}
		}
	case *ast.CallExpr:
		if slices.Contains(mutators, types.ExprString(n.Fun)) {
			return n.Args[:1]
		}
	case *ast.ExprStmt: // a method whose result is not used is called for its effect
		if call, ok := n.X.(*ast.CallExpr); ok {
			return []ast.Expr{call.Fun}
		}
	case *ast.SelectorExpr:
		if selection := info.Selections[n]; selection != nil && selection.Kind() == types.MethodVal {
			if _, ok := selection.Obj().(*types.Func).Signature().Recv().Type().(*types.Pointer); ok {
				return []ast.Expr{n.X}
			}
		}
	}
	return nil
}

// baseName returns the name with which an expression begins, such as table in table[i].field.
func baseName(expr ast.Expr) *ast.Ident {
	for node := range ast.Preorder(expr) {
		switch n := node.(type) {
		case *ast.Ident:
			return n
		case *ast.CompositeLit, *ast.CallExpr:
			return nil
		}
	}
	return nil
}

func TestPurity(t *testing.T) {
	for _, dir := range libraryPackages(t) {
		if !slices.Contains(impure, dir) {
			t.Run(dir, func(t *testing.T) {
				fset := token.NewFileSet()
				assert.Empty(t, impurities(fset, parsePackage(t, fset, dir)))
			})
		}
	}
}

func TestThePurityCheck(t *testing.T) {
	for _, test := range []struct {
		name, code string
		want       []string
	}{
		{"a table that is only read is pure", `var x = map[int]int{}; func f(y []int) { y[x[1]] = x[2] }`, nil},
		{"a local variable may hide a global one", `var x int; func f() { x := 1; x++ }`, nil},
		{"the environment is not", `import "os"`, []string{"import os"}},
		{"nor is chance", `import "math/rand"`, []string{"import math/rand"}},
		{"nor is a package that stores", `import "` + module + `/conditions/update"`, []string{"import " + module + "/conditions/update"}},
		{"nor are goroutines and the clock", `func f() { go time.Now() }`, []string{"go statement", "time.Now"}},
		{"a global is counted up", `var x int; func f() { x++ }`, []string{"changes x"}},
		{"a row of a table is assigned", `var x []struct{ y int }; func f() { x[0].y = 1 }`, []string{"changes x"}},
		{"a row is deleted", `var x map[int]int; func f() { delete(x, 1) }`, []string{"changes x"}},
		{"a pointer to a global is handed out", `var x int; func f() *int { return &x }`, []string{"changes x"}},
		{"a method takes a pointer to it", `type T int; func (*T) m() int; var x T; func f() int { return x.m() }`, []string{"changes x"}},
		{"a method is called for its effect", `import "bytes"; var x bytes.Buffer; func f() { x.Reset() }`, []string{"changes x"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			fset := token.NewFileSet()
			file, err := parser.ParseFile(fset, "", "package p; "+test.code, 0)
			require.NoError(t, err)
			assert.Equal(t, test.want, impurities(fset, []*ast.File{file}))
		})
	}
}
