// Package corpus finds the recorded cluster objects that some tests run against.
// They are public data kept outside the repository; see docs/contributing.md.
package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

// Glob returns the corpus files that match, and fails the test if none does.
// It skips the test if STEADYSTATE_CORPUS is not set.
func Glob(t testing.TB, pattern string) []string {
	t.Helper()
	root := os.Getenv("STEADYSTATE_CORPUS")
	if root == "" {
		t.Skip("STEADYSTATE_CORPUS is not set")
	}
	paths, err := filepath.Glob(filepath.Join(root, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing in %s matches %s (error: %v)", root, pattern, err)
	}
	return paths
}
