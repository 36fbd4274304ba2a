// Package manual tests the Go code in the project's Markdown pages, from modules outside the checkout.
//
// A Go block that starts with a package clause is a whole file, and the text before it ends with its name, as "`main.go`:". A
// console block has one go command after "$ ", and then its output. A page's files are saved and its commands run in order.
//
// Any other Go block holds declarations. Those of one page must compile together, and the tests among them must pass.
package manual

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// userModule is a module outside the checkout, so Go refuses it the library's internal packages.
// It has the name from the quick start, and the test module's dependencies.
type userModule struct {
	t   *testing.T
	dir string
}

func newUserModule(t *testing.T) userModule {
	m := userModule{t: t, dir: t.TempDir()}
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(root, "test", name))
		require.NoError(t, err)
		m.save(name, string(content))
	}
	checkout, err := filepath.Abs(root)
	require.NoError(t, err)
	_, err = m.run("mod", "edit", "-module=example.com/web-operator", "-replace="+module+"="+checkout,
		"-replace="+module+"/conditions/librarygo="+checkout+"/conditions/librarygo")
	require.NoError(t, err)
	return m
}

func (m userModule) save(name, content string) {
	path := filepath.Join(m.dir, name)
	require.NoError(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(m.t, os.WriteFile(path, []byte(content), 0o600))
}

// run runs the go command, and returns its standard output.
func (m userModule) run(args ...string) (string, error) {
	var stderr strings.Builder
	command := exec.CommandContext(m.t.Context(), "go", args...)
	command.Dir, command.Stderr, command.Env = m.dir, &stderr, append(os.Environ(), "GOWORK=off")
	stdout, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s%s", strings.Join(args, " "), err, stdout, &stderr)
	}
	return string(stdout), nil
}

// compile builds the declarations of each page as a package of its own, and runs the tests among them.
func compile(t *testing.T, pages map[string]string) error {
	m, compiled := newUserModule(t), 0
	for path, page := range pages {
		code, err := declarations(path, page)
		if err != nil {
			return err
		}
		if code != "" {
			compiled++
			m.save(fmt.Sprintf("page%d/page_test.go", compiled), code)
		}
	}
	if compiled == 0 {
		return errors.New("no page has a Go block")
	}
	_, err := m.run("test", "-vet=off", "./...")
	return err
}

// follow does what a page's reader would: it saves the files and runs the commands, in order.
// It then builds the result, for the sake of files that come after the last command.
func follow(t *testing.T, page string) error {
	m := newUserModule(t)
	testTime := regexp.MustCompile(`\t[\d.]+s\n`)
	for _, b := range blocks(page) {
		switch {
		case b.isFile() && b.name == "":
			return fmt.Errorf("line %d: the page does not name this file", b.line)
		case b.isFile():
			m.save(b.name, b.text)
		case b.language == "console":
			command, want, _ := strings.Cut(b.text, "\n")
			got, err := m.run(strings.Fields(strings.TrimPrefix(command, "$ go "))...)
			if err != nil {
				return err
			}
			if diff := cmp.Diff(testTime.ReplaceAllString(want, "\n"), testTime.ReplaceAllString(got, "\n")); diff != "" {
				return fmt.Errorf("line %d: the output differs (-page +got):\n%s\nIt was:\n%s", b.line, diff, got)
			}
		}
	}
	_, err := m.run("build", "-o", os.DevNull, ".")
	return err
}

// withSharedResource adds to the README the declaration of the resource that it shows.
func withSharedResource(pages map[string]string) map[string]string {
	pages = maps.Clone(pages)
	for _, b := range blocks(pages["docs/custom-resources.md"]) {
		if !strings.Contains(pages["README.md"], b.text) {
			pages["README.md"] += fence(b.language, b.text)
		}
	}
	return pages
}

func TestDeclarationsCompile(t *testing.T) {
	require.NoError(t, compile(t, withSharedResource(pages(t, root))))
}

func TestTheReadmesExamples(t *testing.T) {
	code, err := declarations("README.md", withSharedResource(pages(t, root))["README.md"])
	require.NoError(t, err)
	m := newUserModule(t)
	require.NoError(t, os.CopyFS(m.dir, os.DirFS("testdata")))
	m.save("page.go", code)
	m.save("README.md", pages(t, root)["README.md"])
	_, err = m.run("test", ".")
	require.NoError(t, err)
}

func TestTheReadmesFirstCommand(t *testing.T) {
	first := blocks(pages(t, root)["README.md"])[0]
	command, want, _ := strings.Cut(first.text, "\n")
	got, err := userModule{t, root}.run(strings.Fields(strings.TrimPrefix(command, "$ go "))...)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

// The diff is put into a function, once as it is before and once as it is after.
func TestTheChangeForLibraryGoCompiles(t *testing.T) {
	const start = `func f(name string, relatedObjects []configv1.ObjectReference, configClient interface{ ConfigV1() configclient.ConfigV1Interface },
		configInformers configinformers.SharedInformerFactory, operatorClient v1helpers.OperatorClient, versionGetter status.VersionGetter,
		recorder events.Recorder, clock clock.PassiveClock, kubeClient kubernetes.Interface) factory.Controller {
`
	programs := map[string]string{}
	for _, path := range []string{"README.md", "docs/library-go.md"} {
		all := blocks(pages(t, root)[path])
		_, change, _ := strings.Cut(all[slices.IndexFunc(all, func(b block) bool { return b.language == "diff" })].text, "\n\n")
		for _, sign := range []byte("-+") {
			programs[path+string(sign)] = fence("go", start+side(change, sign)+"return statusController\n}")
		}
	}
	require.NoError(t, compile(t, programs))
}

func TestProgramsPrintWhatThePageShows(t *testing.T) { followAll(t, pages(t, root)) }

func followAll(t *testing.T, pages map[string]string) {
	var followed []string
	for path, page := range pages {
		if slices.ContainsFunc(blocks(page), block.isFile) {
			followed = append(followed, path)
			t.Run(path, func(t *testing.T) {
				t.Parallel()
				require.NoError(t, follow(t, page))
			})
		}
	}
	assert.Subset(t, followed, []string{"docs/quickstart.md"})
}

func fence(language, text string) string { return "```" + language + "\n" + text + "\n```\n" }

func TestBadDeclarationsAreRefused(t *testing.T) {
	for _, tc := range []struct{ name, code, want string }{
		{"a name is not defined", "func f() string { return release }", "bad.md:2: undefined: release"},
		{"a name is defined only on another page", "func f() { other() }", "undefined: other"},
		{"a field does not exist", "var _ = conditions.Policy{Colour: 1}", "unknown field Colour"},
		{"an internal package is used", "var _ = timer.Timer{}", "undefined: timer"},
		{"an internal package is imported", `import _ "` + module + `/internal/timer"`, "use of internal package"},
		{"a test fails", `func TestIt(t *testing.T) { t.Error("it is wrong") }`, "it is wrong"},
		{"statements stand outside a function", "x := 1", "expected declaration"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			err := compile(t, map[string]string{"bad.md": fence("go", tc.code), "good.md": fence("go", "func other() {}")})
			require.ErrorContains(t, err, tc.want)
		})
	}
}

func TestBadProgramsAreRefused(t *testing.T) {
	program := fence("go", "package main\nimport \"fmt\"\nfunc main() { fmt.Println(1) }")
	for _, tc := range []struct{ name, page, want string }{
		{"the output differs", "`main.go`:\n" + program + fence("console", "$ go run .\n2"), "the output differs"},
		{"a file has no name", program, "does not name this file"},
		{"the last file does not compile", "`main.go`:\n" + fence("go", "package main\nfunc main() { missing() }"), "undefined: missing"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			require.ErrorContains(t, follow(t, tc.page), tc.want)
		})
	}
}
