// Package cli holds what the example commands share: flags, exit statuses and safe output.
package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"github.com/steadystate/steadystate/examples/internal/input"
	"github.com/steadystate/steadystate/examples/internal/input/files"
	"github.com/steadystate/steadystate/internal/text"
)

// The exit statuses.
const (
	OK       = 0
	Findings = 1
	BadInput = 2
)

// Command is one run of a command.
type Command struct {
	Name, Usage    string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Workloads, if set, are the only ones whose pods are needed.
	Workloads []string
}

// Read reads the paths and prints the warnings.
func (c Command) Read(paths []string, kinds ...input.Kind) (*input.Set, error) {
	set, err := input.Reader{Stdin: c.Stdin, Workloads: c.Workloads}.Read(paths, kinds...)
	if err != nil {
		return nil, err
	}
	c.warnOf(set)
	return set, nil
}

// ReadHistory reads the paths as recordings of oc get -w, and prints the warnings.
func (c Command) ReadHistory(paths []string) (*input.History, error) {
	history, err := input.Reader{Stdin: c.Stdin}.ReadHistory(paths)
	if err != nil {
		return nil, err
	}
	c.warnOf(history.Set)
	return history, nil
}

func (c Command) warnOf(set *input.Set) {
	for _, warning := range set.Warnings {
		c.Warn(warning)
	}
	if set.Empty() && set.PassedOver() != "" {
		c.Warn("passed over, as not YAML or JSON objects by name or content: " + set.PassedOver() + "; name a file to read it anyway")
	}
}

// OnTerminal is whether the output goes to a terminal.
func (c Command) OnTerminal() bool {
	file, isFile := c.Stdout.(*os.File)
	if !isFile {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// Warn prints a warning on standard error.
func (c Command) Warn(message string) { c.complain("warning: " + message) }

// Fail prints err and returns the exit status for it.
func (c Command) Fail(err error) int {
	if errors.Is(err, flag.ErrHelp) {
		return OK
	}
	c.complain(err.Error())
	return BadInput
}

func (c Command) complain(message string) {
	_, _ = fmt.Fprintf(c.Stderr, "%s: %s\n", c.Name, text.Cut(text.Line(message), 2000))
}

// Incomplete is the line that goes before an answer if files were unread, and empty otherwise.
func Incomplete(unread []string) string {
	if len(unread) == 0 {
		return ""
	}
	return "The input is incomplete, so a fault may be missing below. Could not read:\n  " + text.Line(text.List(unread, 3)) + "\n\n"
}

// NothingIn is the error for input that holds none of what the command needs.
func NothingIn(paths []string, what string) error {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = files.Name(path)
	}
	return fmt.Errorf("%s: no %s found", text.List(names, 5), what)
}
