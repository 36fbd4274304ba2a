package test

import (
	"fmt"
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

// buildOperator returns the example's binary, which has the race detector if the tests have it.
func buildOperator(t *testing.T) string {
	binary, err := buildOnce()
	require.NoError(t, err)
	return binary
}

var buildOnce = sync.OnceValues(func() (string, error) {
	binary := filepath.Join(scratch, "operator")
	args := []string{"build", "-C", "../examples/operator", "-o", binary}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the example: %w\n%s", err, output)
	}
	return binary, nil
})

// process is a program that a test has started. It ends with the test at the latest.
type process struct {
	*os.Process
	// wait returns when it has ended, with its exit status as an error.
	wait func() error
	// log is the file with its output.
	log string
}

func launch(t *testing.T, binary string, args ...string) process {
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	command := exec.Command(binary, args...)
	command.Stdout, command.Stderr = log, log
	require.NoError(t, command.Start())
	require.NoError(t, log.Close())
	p := process{Process: command.Process, wait: sync.OnceValue(command.Wait), log: log.Name()}
	t.Cleanup(func() {
		_, _ = p.Kill(), p.wait() // it may have ended already
		assert.NotContains(t, p.output(t), "DATA RACE")
		if t.Failed() {
			t.Logf("the log of %q:\n%s", args, p.output(t))
		}
	})
	return p
}

func (p process) output(t *testing.T) string {
	content, err := os.ReadFile(p.log)
	require.NoError(t, err)
	return string(content)
}

// stop ends the process as the kubelet would, and requires a clean exit.
func (p process) stop(t *testing.T) {
	assert.NoError(t, p.Signal(syscall.SIGTERM))
	assert.NoError(t, p.wait())
}

// startProcess returns a function that stops the process, which also happens when the test ends.
func startProcess(t *testing.T, binary string, args ...string) (stop func()) {
	p := launch(t, binary, args...)
	stop = sync.OnceFunc(func() { p.stop(t) })
	t.Cleanup(stop)
	return stop
}
