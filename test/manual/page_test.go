package manual

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	root   = "../.."
	module = "github.com/steadystate/steadystate"
)

// packages are those that a page may use without an import, by the name that it calls them.
var packages = map[string]string{
	"context": "context", "errors": "errors", "fmt": "fmt", "json": "encoding/json", "log": "log",
	"maps": "maps", "slices": "slices", "synctest": "testing/synctest", "testing": "testing", "time": "time",

	"conditions":     module + "/conditions",
	"conditionstest": module + "/conditions/conditionstest",
	"contract":       module + "/conditions/contract",
	"imageimport":    module + "/imageimport",
	"librarygo":      module + "/conditions/librarygo",
	"operatorstatus": module + "/conditions/operatorstatus",
	"reporter":       module + "/conditions/reporter",
	"samples":        module + "/imageimport/samples",
	"update":         module + "/conditions/update",
	"versioning":     module + "/versioning",

	"apierrors":         "k8s.io/apimachinery/pkg/api/errors",
	"appsv1":            "k8s.io/api/apps/v1",
	"appsv1informers":   "k8s.io/client-go/informers/apps/v1",
	"configv1informers": "github.com/openshift/client-go/config/informers/externalversions/config/v1",
	"clock":             "k8s.io/utils/clock",
	"kubernetes":        "k8s.io/client-go/kubernetes",
	"configinformers":   "github.com/openshift/client-go/config/informers/externalversions",
	"builder":           "sigs.k8s.io/controller-runtime/pkg/builder",
	"batchv1":           "k8s.io/api/batch/v1",
	"client":            "sigs.k8s.io/controller-runtime/pkg/client",
	"configclient":      "github.com/openshift/client-go/config/clientset/versioned/typed/config/v1",
	"configv1":          "github.com/openshift/api/config/v1",
	"corev1":            "k8s.io/api/core/v1",
	"ctrl":              "sigs.k8s.io/controller-runtime",
	"dynamic":           "k8s.io/client-go/dynamic",
	"events":            "github.com/openshift/library-go/pkg/operator/events",
	"factory":           "github.com/openshift/library-go/pkg/controller/factory",
	"imagev1":           "github.com/openshift/api/image/v1",
	"intstr":            "k8s.io/apimachinery/pkg/util/intstr",
	"metav1":            "k8s.io/apimachinery/pkg/apis/meta/v1",
	"operatorv1":        "github.com/openshift/api/operator/v1",
	"require":           "github.com/stretchr/testify/require",
	"rest":              "k8s.io/client-go/rest",
	"runtime":           "k8s.io/apimachinery/pkg/runtime",
	"status":            "github.com/openshift/library-go/pkg/operator/status",
	"unstructured":      "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured",
	"v1helpers":         "github.com/openshift/library-go/pkg/operator/v1helpers",
}

var (
	fenced   = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	fileName = regexp.MustCompile("`(\\w+\\.go)`:\\s*$")
)

// block is one fenced block of a page.
type block struct {
	language, text string
	line           int    // where text starts in the page
	name           string // the file name that the page gives just before it, if any
}

func (b block) isFile() bool { return b.language == "go" && strings.HasPrefix(b.text, "package ") }

func blocks(page string) (found []block) {
	for _, at := range fenced.FindAllStringSubmatchIndex(page, -1) {
		b := block{language: page[at[2]:at[3]], text: page[at[4]:at[5]], line: 1 + strings.Count(page[:at[4]], "\n")}
		if name := fileName.FindStringSubmatch(page[:at[0]]); name != nil {
			b.name = name[1]
		}
		found = append(found, b)
	}
	return found
}

// pages returns a checkout's Markdown files, by their path in it.
func pages(t *testing.T, checkout string) map[string]string {
	found, project := map[string]string{}, os.DirFS(checkout)
	require.NoError(t, fs.WalkDir(project, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case filepath.Ext(path) != ".md":
			return nil
		}
		content, err := fs.ReadFile(project, path)
		found[path] = string(content)
		return err
	}))
	return found
}

// declarations makes one Go file of a page's blocks that are not files themselves. It is empty if there are none.
// Line directives make the compiler name the page and its line.
func declarations(path, page string) (string, error) {
	var code strings.Builder
	for _, b := range blocks(page) {
		if b.language == "go" && !b.isFile() {
			fmt.Fprintf(&code, "//line %s:%d\n%s\n", path, b.line, b.text)
		}
	}
	if code.Len() == 0 {
		return "", nil
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, "package page\n"+code.String(), 0)
	if err != nil {
		return "", err
	}
	return "package page\n" + importsFor(file) + code.String(), nil
}

// importsFor imports each known package whose name the file uses and does not declare.
func importsFor(file *ast.File) string {
	lines := map[string]bool{}
	ast.Inspect(file, func(node ast.Node) bool {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if name, ok := selector.X.(*ast.Ident); ok && name.Obj == nil && packages[name.Name] != "" {
				lines[fmt.Sprintf("import %s %q\n", name.Name, packages[name.Name])] = true
			}
		}
		return true
	})
	return strings.Join(slices.Sorted(maps.Keys(lines)), "")
}
