package test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// kubeconfig writes one for the user and returns its path.
func (c *cluster) kubeconfig(t *testing.T, user envtest.User) string {
	authenticated, err := c.env.AddUser(user, nil)
	require.NoError(t, err)
	content, err := authenticated.KubeConfig()
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func (c *cluster) kubectl(t *testing.T, args ...string) string {
	admin := c.kubeconfig(t, envtest.User{Name: "admin", Groups: []string{"system:masters"}})
	output, err := exec.CommandContext(t.Context(), filepath.Join(os.Getenv("KUBEBUILDER_ASSETS"), "kubectl"),
		append([]string{"--kubeconfig", admin, "--cache-dir", t.TempDir()}, args...)...).CombinedOutput()
	require.NoError(t, err, string(output))
	return string(output)
}

// buildOperator builds the example, with the race detector if the tests have it.
func buildOperator(t *testing.T) string {
	binary := filepath.Join(t.TempDir(), "operator")
	args := []string{"build", "-C", "../examples/operator", "-o", binary}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	output, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	require.NoError(t, err, string(output))
	return binary
}

// startProcess returns a function that ends the process as the kubelet would, and requires a clean exit.
func startProcess(t *testing.T, binary string, args ...string) (stop func()) {
	var output bytes.Buffer
	process := exec.Command(binary, args...)
	process.Stdout, process.Stderr = &output, &output
	require.NoError(t, process.Start())
	stop = sync.OnceFunc(func() {
		assert.NoError(t, process.Process.Signal(syscall.SIGTERM))
		assert.NoError(t, process.Wait())
	})
	t.Cleanup(func() {
		if stop(); t.Failed() {
			t.Logf("the log of %q:\n%s", args, output.String())
		}
	})
	return stop
}
