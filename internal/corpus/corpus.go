// Package corpus finds the recorded cluster objects that some tests run against.
// They are public data kept outside the repository; see docs/contributing.md.
package corpus

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// Glob returns the corpus files that match, and fails the test if none does.
// It skips the test if STEADYSTATE_CORPUS is not set, and then adds the test's
// folder and name to the file in STEADYSTATE_SKIPPED, if that is set.
func Glob(t testing.TB, pattern string) []string {
	t.Helper()
	root := os.Getenv("STEADYSTATE_CORPUS")
	if root == "" {
		if err := noteSkipped(t.Name()); err != nil {
			t.Fatal(err)
		}
		t.Skip("STEADYSTATE_CORPUS is not set")
	}
	paths, err := filepath.Glob(filepath.Join(root, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing in %s matches %s (error: %v)", root, pattern, err)
	}
	return paths
}

func noteSkipped(test string) error {
	path := os.Getenv("STEADYSTATE_SKIPPED")
	if path == "" {
		return nil
	}
	folder, err := os.Getwd()
	if err != nil {
		return err
	}
	list, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(list, folder, test)
	return errors.Join(err, list.Close())
}
