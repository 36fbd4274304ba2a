// Package cli holds what the example commands share: flags, exit statuses and safe output.
package cli

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/steadystate/steadystate/examples/internal/input"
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
}

// Parse reads the flags, which may stand before or after the paths, and returns the paths.
func (c Command) Parse(flags *flag.FlagSet, args []string) ([]string, error) {
	flags.SetOutput(io.Discard)
	var paths []string
	for len(args) > 0 {
		err := flags.Parse(args)
		if errors.Is(err, flag.ErrHelp) {
			_, _ = io.WriteString(c.Stdout, c.Usage+"\n")
			flags.SetOutput(c.Stdout)
			flags.PrintDefaults()
		}
		if err != nil {
			return nil, fmt.Errorf("%w; see --help", err)
		}
		rest := flags.Args()
		if used := len(args) - len(rest); len(rest) == 0 || used > 0 && args[used-1] == "--" {
			paths = append(paths, rest...)
			break
		}
		paths, args = append(paths, rest[0]), rest[1:]
	}
	if len(paths) == 0 {
		return nil, errors.New("give a file, a folder, or - for standard input; see --help")
	}
	return paths, nil
}

// Read reads the paths and prints the warnings.
func (c Command) Read(paths []string, kinds ...input.Kind) (*input.Set, error) {
	set, err := input.Read(paths, c.Stdin, kinds...)
	if err != nil {
		return nil, err
	}
	for _, warning := range set.Warnings {
		c.Warn(warning)
	}
	return set, nil
}

// ReadHistory reads the paths as recordings of oc get -w, and prints the warnings.
func (c Command) ReadHistory(paths []string) (*input.History, error) {
	history, err := input.ReadHistory(paths, c.Stdin)
	if err != nil {
		return nil, err
	}
	for _, warning := range history.Warnings {
		c.Warn(warning)
	}
	return history, nil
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

// NothingIn is the error for input that holds none of what the command needs.
func NothingIn(paths []string, what string) error {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = input.Name(path)
	}
	return fmt.Errorf("%s: no %s found", text.List(names, 5), what)
}

// TimeFlag defines --now.
func TimeFlag(flags *flag.FlagSet, now *time.Time, usage string) {
	flags.Func("now", usage, func(value string) (err error) {
		if *now, err = time.Parse(time.RFC3339, value); err != nil || now.IsZero() {
			return errors.New("use RFC 3339, such as 2030-01-02T15:04:05Z")
		}
		return nil
	})
}

// ListFlag defines a flag that takes names with commas between them, and may be repeated.
func ListFlag(flags *flag.FlagSet, list *[]string, name, usage string) {
	flags.Func(name, usage, func(value string) error {
		for item := range strings.SplitSeq(value, ",") {
			if item = strings.TrimSpace(item); item != "" {
				*list = append(*list, item)
			}
		}
		return nil
	})
}
